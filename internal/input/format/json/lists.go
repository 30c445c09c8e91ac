package json

import (
	"bytes"
	"encoding/json/jsontext"
	"fmt"
	"slices"
	"strings"

	"github.com/dirigo/dirigo/internal/input/raw"
)

// The cells of a list that is not expanded into rows.
const (
	NumberList = "[a list of numbers]"
	otherList  = "[a list]"
)

// A nestedList is a member whose elements may become rows. Each such row repeats the members of the enclosing objects.
type nestedList struct {
	path       string
	contents   jsontext.Value
	hasObjects bool
	isSelected bool // it is, or it contains, one of Reader.ExpectedColumns

	decoder                 *jsontext.Decoder
	spanCount, bufferLength int // of the enclosing objects' cells
}

// readList reads the list at r.path, and appends its placeholder to r.cellBuffer.
func (r *Reader) readList() error {
	contents, err := r.decoder.ReadValue()
	if err != nil {
		return err
	}
	first := bytes.TrimLeft(contents[1:], " \t\r\n")[0]
	list := nestedList{path: string(r.path), hasObjects: first == '{'}
	list.isSelected = slices.ContainsFunc(r.ExpectedColumns, func(name string) bool {
		if !list.hasObjects {
			return raw.FoldName(name) == raw.FoldName(list.path)
		}
		outerName, _, _ := strings.Cut(name, ".")
		return bytes.Contains(contents, []byte(`"`+outerName+`"`)) && !r.hasCell(name)
	})
	if list.isSelected || list.hasObjects && !r.IsArray && r.rowCount == 1 {
		list.contents = contents.Clone()
		r.candidateLists = append(r.candidateLists, list)
	}
	placeholder := otherList
	if first == '-' || first-'0' < 10 {
		placeholder = NumberList
	} else if first == ']' {
		placeholder = ""
	}
	r.cellBuffer = append(r.cellBuffer, placeholder...)
	return nil
}

// hasCell reports whether the current row has a member with the given path.
func (r *Reader) hasCell(path string) bool {
	column, ok := r.columnsByPath[path]
	return ok && slices.ContainsFunc(r.cellSpans, func(span cellSpan) bool { return span.column == column })
}

// openList starts to expand a list of the object just read: the selected one, or else the list of objects in a file
// that is a single object. It reports whether there is such a list.
func (r *Reader) openList() (bool, error) {
	if len(r.candidateLists) == 0 {
		return false, nil
	}
	lists := slices.DeleteFunc(slices.Clone(r.candidateLists), func(list nestedList) bool {
		return !list.isSelected || list.hasObjects && !slices.ContainsFunc(r.ExpectedColumns,
			func(name string) bool { return !r.hasCell(name) })
	})
	if len(lists) == 0 && len(r.openLists) == 0 && !r.IsArray && r.rowCount == 1 && r.decoder.PeekKind() == 0 {
		lists = r.candidateLists
	}
	r.candidateLists = nil
	switch {
	case len(lists) == 0:
		return false, nil
	case len(lists) > 1:
		return false, fmt.Errorf(
			"the lists %s and %s may each hold the rows; name columns of only one, or extract it with jq",
			raw.QuoteText(lists[0].path),
			raw.QuoteText(lists[1].path),
		)
	case len(r.openLists) >= maxListDepth:
		return false, fmt.Errorf(
			"the JSON nests more than %d lists, which is the limit; flatten the rows",
			maxListDepth,
		)
	}
	list := lists[0]
	list.decoder = jsontext.NewDecoder(bytes.NewBuffer(list.contents), jsontext.AllowDuplicateNames(true))
	if column, ok := r.columnsByPath[list.path]; ok {
		r.cellSpans = slices.DeleteFunc(r.cellSpans, func(span cellSpan) bool { return span.column == column })
	}
	list.spanCount, list.bufferLength = len(r.cellSpans), len(r.cellBuffer)
	r.openLists = append(r.openLists, list)
	_, err := list.decoder.ReadToken()
	return list.decoder.PeekKind() != ']', err // an empty list leaves one row, with an empty cell
}

// readElement reads the next element of the innermost open list, and reports false if every list is exhausted.
func (r *Reader) readElement() (bool, error) {
	for len(r.openLists) > 0 && r.openLists[len(r.openLists)-1].decoder.PeekKind() == ']' {
		r.openLists = r.openLists[:len(r.openLists)-1]
	}
	if len(r.openLists) == 0 {
		return false, nil
	}
	list := &r.openLists[len(r.openLists)-1]
	r.cellSpans, r.cellBuffer = r.cellSpans[:list.spanCount], r.cellBuffer[:list.bufferLength]
	r.memberCount = 0
	fileDecoder := r.decoder
	r.decoder = list.decoder
	defer func() { r.decoder = fileDecoder }()
	if r.decoder.PeekKind() == '{' {
		return true, r.readObject(0)
	}
	r.path = append(r.path[:0], list.path...)
	return true, r.readMemberValue()
}

// qualifyPath prefixes r.path with the innermost open list's path if an enclosing object has a member of that name.
func (r *Reader) qualifyPath() []byte {
	if len(r.openLists) == 0 {
		return r.path
	}
	list := &r.openLists[len(r.openLists)-1]
	column, ok := r.columnsByPath[string(r.path)]
	if ok &&
		slices.ContainsFunc(r.cellSpans[:list.spanCount], func(span cellSpan) bool { return span.column == column }) {
		return append([]byte(list.path+"."), r.path...)
	}
	return r.path
}
