// Package json reads JSON Lines, or one JSON array of objects, as the rows of a table.
package json

import (
	"bytes"
	"cmp"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/dirigo/dirigo/internal/input/raw"
)

const (
	maxColumnCount = 10_000
	maxPathLength  = 1000 // members with a longer dotted path are ignored
	maxDepth       = 100
	maxListDepth   = 10
)

// A Reader yields one row per object. Its columns are the member names, in order of first appearance; the names of
// nested objects are joined with dots. A nested list that holds one of ExpectedColumns yields a row per element.
type Reader struct {
	IsArray bool // the rows are the elements of one array, and not JSON Lines

	ExpectedColumns []string // the names that the caller will look up

	candidateLists, openLists []nestedList

	text     *raw.Text
	decoder  *jsontext.Decoder
	rowCount int

	header        []string
	columnsByPath map[string]int
	isHeaderFinal bool
	memberColumns []int // the column of each member of the previous row, which the next row usually repeats

	// The current row.
	rowNumber   int
	memberCount int
	path        []byte
	cellBuffer  []byte
	cellSpans   []cellSpan
}

// A cellSpan locates a column's cell in Reader.cellBuffer.
type cellSpan struct{ column, start, end int }

// NewReader returns a Reader that starts at the next line of text.
func NewReader(text *raw.Text) *Reader {
	lines := &lineReader{text: text}
	decoder := jsontext.NewDecoder(lines, jsontext.AllowDuplicateNames(true))
	lines.decoder = decoder
	return &Reader{IsArray: decoder.PeekKind() == '[', text: text, decoder: decoder, columnsByPath: map[string]int{}}
}

// FinalizeHeader returns the column names found so far. Members with other names are ignored from then on.
func (r *Reader) FinalizeHeader() []string {
	r.isHeaderFinal = true
	return r.header
}

// Next reads the next object into row, and returns io.EOF after the last. The row's number is its line for
// JSON Lines, and its position in the array otherwise.
func (r *Reader) Next(row *raw.Row) error {
	if err := r.readRow(); err != nil {
		return r.locateError(err)
	}
	row.Number = r.rowNumber
	row.Cells = slices.Grow(row.Cells[:0], len(r.header))[:len(r.header)]
	clear(row.Cells)
	for _, span := range r.cellSpans {
		row.Cells[span.column] = r.cellBuffer[span.start:span.end]
	}
	return nil
}

// readRow reads the next element of an open list, or else the next object, and descends into its selected lists.
func (r *Reader) readRow() error {
	hasElement, err := r.readElement()
	if err == nil && !hasElement {
		if err := r.seekObject(); err != nil {
			return err
		}
		r.rowCount++
		r.rowNumber = r.text.GetLineNumber()
		if r.IsArray {
			r.rowNumber = r.rowCount
		}
		r.cellBuffer = r.cellBuffer[:0]
		r.cellSpans = r.cellSpans[:0]
		r.memberCount = 0
		err = r.readObject(0)
	}
	for err == nil {
		hasElement, err = r.openList()
		if err != nil || !hasElement {
			break
		}
		_, err = r.readElement()
	}
	return err
}

// seekObject advances to the start of the next row's object, or returns io.EOF.
func (r *Reader) seekObject() error {
	for {
		kind := r.decoder.PeekKind()
		isInArray := r.decoder.StackDepth() == 1
		if kind == '{' && isInArray == r.IsArray {
			return nil
		}
		isArrayStart := kind == '[' && r.decoder.InputOffset() == 0
		if _, err := r.decoder.ReadToken(); err != nil {
			return err
		}
		if !isArrayStart && kind != ']' {
			return fmt.Errorf(
				"unexpected %s; the file must hold one object per row, as JSON Lines or in one array",
				kind,
			)
		}
	}
}

// readObject reads an object whose members' paths start with the first prefixLength bytes of r.path.
func (r *Reader) readObject(prefixLength int) error {
	if _, err := r.decoder.ReadToken(); err != nil {
		return err
	}
	if r.decoder.StackDepth() > maxDepth {
		return fmt.Errorf("the JSON nests more than %d levels, which is the limit; flatten the rows", maxDepth)
	}
	for r.decoder.PeekKind() == '"' {
		var err error
		r.path, err = r.appendScalar(r.path[:prefixLength])
		if err != nil {
			return err
		}
		if err := r.readMemberValue(); err != nil {
			return err
		}
	}
	_, err := r.decoder.ReadToken() // the closing brace, or a syntax error
	return err
}

// readMemberValue reads the value of the member at r.path.
func (r *Reader) readMemberValue() (err error) {
	start := len(r.cellBuffer)
	switch r.decoder.PeekKind() {
	case '{':
		r.path = append(r.path, '.')
		return r.readObject(len(r.path))
	case '[':
		err = r.readList()
	default:
		r.cellBuffer, err = r.appendScalar(r.cellBuffer)
	}
	if err != nil {
		return err
	}
	column := r.getOrAddColumn(r.qualifyPath())
	switch {
	case column < 0:
		r.cellBuffer = r.cellBuffer[:start]
	case column >= maxColumnCount:
		return fmt.Errorf(
			"the objects have more than %d member names, which is the limit; use one row per value",
			maxColumnCount,
		)
	case start > raw.MaxLineBytes || len(r.cellSpans) > raw.MaxColumns:
		return fmt.Errorf(
			"the row exceeds the limit of %d MB or %d members; use one row per value",
			raw.MaxLineBytes>>20,
			raw.MaxColumns,
		)
	default:
		r.cellSpans = append(r.cellSpans, cellSpan{column, start, len(r.cellBuffer)})
	}
	return nil
}

// appendScalar appends the next value to dst: a string's contents, or a number or a literal as written.
func (r *Reader) appendScalar(dst []byte) ([]byte, error) {
	value, err := r.decoder.ReadValue()
	switch {
	case err != nil:
		return dst, err
	case value[0] != '"':
		return append(dst, value...), nil
	case bytes.IndexByte(value, '\\') < 0:
		return append(dst, value[1:len(value)-1]...), nil
	}
	return jsontext.AppendUnquote(dst, value)
}

// getOrAddColumn returns the column of the member at path, or -1 if the member is ignored.
func (r *Reader) getOrAddColumn(path []byte) int {
	member := r.memberCount
	r.memberCount++
	if member < len(r.memberColumns) && r.header[r.memberColumns[member]] == string(path) {
		return r.memberColumns[member]
	}
	column, ok := r.columnsByPath[string(path)]
	if !ok {
		if r.isHeaderFinal || len(path) > maxPathLength {
			return -1
		}
		column = len(r.header)
		r.header = append(r.header, string(path))
		r.columnsByPath[r.header[column]] = column
	}
	r.memberColumns = append(r.memberColumns[:min(len(r.memberColumns), member)], column)
	return column
}

// locateError adds the file name and the line number to a decoding error.
func (r *Reader) locateError(err error) error {
	if r.text.Err() != nil && errors.Is(err, r.text.Err()) {
		return r.text.Err()
	}
	if errors.Is(err, io.EOF) {
		return io.EOF
	}
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return r.text.Errorf("the JSON ends inside a value, so the file is cut short; copy or export it again")
	}
	if syntaxErr, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return r.text.Errorf("the JSON is invalid: %w; correct it", syntaxErr.Err)
	}
	return r.text.Errorf("%w", err)
}

// A lineReader returns at most one line per Read, so that the text's line number follows the decoder. It omits
// blank lines, which the decoder would buffer without limit.
type lineReader struct {
	text      *raw.Text
	decoder   *jsontext.Decoder
	byteCount int64
	remainder []byte // the unread part of the current line
	isInLine  bool   // the current line's newline is unread
}

func (l *lineReader) Read(p []byte) (int, error) {
	if l.byteCount-l.decoder.InputOffset() > raw.MaxBufferedBytes {
		return 0, fmt.Errorf(
			"a nested list exceeds the limit of %d MB; extract its rows with jq -c",
			raw.MaxBufferedBytes>>20,
		)
	}
	for !l.isInLine {
		if !l.text.Next() {
			return 0, cmp.Or(l.text.Err(), io.EOF)
		}
		l.remainder = l.text.Bytes()
		for len(l.remainder) > 0 && (l.remainder[0] == ' ' || l.remainder[0] == '\t') {
			l.remainder = l.remainder[1:]
		}
		l.isInLine = len(l.remainder) > 0
	}
	n := copy(p, l.remainder)
	l.remainder = l.remainder[n:]
	if n < len(p) {
		p[n] = '\n'
		n++
		l.isInLine = false
	}
	l.byteCount += int64(n)
	return n, nil
}
