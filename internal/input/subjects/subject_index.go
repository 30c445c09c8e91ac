package subjects

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"math/bits"
	"strings"

	"github.com/dirigo/dirigo/internal/input/option"
	"github.com/dirigo/dirigo/internal/input/raw"
	"github.com/dirigo/dirigo/internal/input/schema"
)

// subjectIndex maps each row to its subjects by a key built from keyColumns. Only a new key takes the slow path.
type subjectIndex struct {
	reader           *reader
	mapping          *schema.Mapping
	file             schema.File
	keyColumns       []int
	entries          map[string]*indexEntry
	cache            []*indexEntry // direct-mapped, indexed by a hash of the key
	keyBuffer        []byte
	pooledColumns    map[int]bool // the invariants that were found not to apply
	firstSubjectName string
}

// An indexEntry holds the subject of a key, or one subject per column of a wide table. A subject is nil if a filter
// excludes it.
type indexEntry struct {
	head, tail   uint64 // the key's first and last eight bytes
	key          []byte
	firstSubject *subjectBuilder
	subjects     []*subjectBuilder

	// For a wide table: the number of rows, and the position of each subject's last non-empty cell.
	rowCount   int
	lastFilled []int
}

// findEntry returns the current row's entry, and adds it if its key is new.
func (idx *subjectIndex) findEntry() (*indexEntry, error) {
	row := &idx.mapping.Table.Current
	var key []byte
	if len(idx.keyColumns) == 1 && !row.IsTyped(idx.keyColumns[0]) && idx.keyColumns[0] < len(row.Cells) {
		key = row.Cells[idx.keyColumns[0]]
	} else {
		key = idx.buildCompoundKey(row)
	}
	entry := idx.lookupKey(key)
	if entry != nil {
		return entry, nil
	}
	return idx.addEntry(key)
}

// lookupKey returns the entry for key, or nil if there is none.
func (idx *subjectIndex) lookupKey(key []byte) *indexEntry {
	var head, tail uint64
	switch {
	case len(key) >= 8:
		head = binary.LittleEndian.Uint64(key)
		tail = binary.LittleEndian.Uint64(key[len(key)-8:])
	case cap(key) >= 8:
		head = binary.LittleEndian.Uint64(key[:8]) & (1<<(8*len(key)&63) - 1)
	default:
		for i, c := range key {
			head |= uint64(c) << (8 * i)
		}
	}
	high, low := bits.Mul64(head^0x9e3779b97f4a7c15, tail^0xd1b54a32d192ed03)
	slot := &idx.cache[(high^low)>>16&uint64(len(idx.cache)-1)]
	entry := *slot
	if entry != nil && entry.head == head && entry.tail == tail && len(entry.key) == len(key) &&
		(len(key) <= 16 || bytes.Equal(entry.key, key)) {
		return entry
	}
	entry = idx.entries[string(key)]
	if entry != nil {
		entry.head = head
		entry.tail = tail
		*slot = entry
	}
	return entry
}

func (idx *subjectIndex) buildCompoundKey(row *raw.Row) []byte {
	key := idx.keyBuffer[:0]
	for _, column := range idx.keyColumns {
		switch {
		case row.IsTyped(column):
			key = binary.LittleEndian.AppendUint64(append(key, 0xfe), math.Float64bits(row.Numbers[column]))
		case column < len(row.Cells):
			key = append(append(key, row.Cells[column]...), 0xff) // neither byte is ever in UTF-8
		case len(idx.keyColumns) > 1:
			key = append(key, 0xff)
		}
	}
	idx.keyBuffer = key
	return key
}

func (idx *subjectIndex) addEntry(key []byte) (*indexEntry, error) {
	m := idx.mapping
	if len(idx.entries) >= 2*raw.MaxSubjects || m.IsWide && len(idx.entries)*len(m.WideColumns) >= 2*raw.MaxSubjects {
		return nil, idx.newSubjectLimitError()
	}
	entry := &indexEntry{key: bytes.Clone(key)}
	name, err := idx.getSubjectName()
	if err != nil {
		return nil, err
	}
	names := []string{name}
	if m.IsWide {
		names = m.Table.GetColumnNames(m.WideColumns)
	}
	for _, name := range names {
		s, err := idx.getOrAddSubject(name)
		if err != nil {
			return nil, err
		}
		entry.subjects = append(entry.subjects, s)
	}
	entry.firstSubject = entry.subjects[0]
	// Do not store the key of a row with no subject, which is validated each time, or of a row named by its number.
	if names[0] != "" && (len(m.Subject) > 0 || !idx.reader.layout.RowPerSubject) {
		idx.entries[string(key)] = entry
		if len(idx.cache) < min(16*len(idx.entries), 1<<16) {
			idx.cache = make([]*indexEntry, 4*len(idx.cache))
		}
	}
	return entry, nil
}

// getSubjectName returns the name of the current row's subject, or "" if it has none.
func (idx *subjectIndex) getSubjectName() (string, error) {
	m := idx.mapping
	switch {
	case len(m.Subject) == 0 && idx.reader.layout.RowPerSubject && idx.file.IsOnlyFile:
		return fmt.Sprint("row ", m.Table.GetRowNumber()), nil
	case len(m.Subject) == 0 && idx.reader.layout.RowPerSubject:
		return fmt.Sprint(idx.file.Subject, " row ", m.Table.GetRowNumber()), nil
	case len(m.Subject) == 0:
		return idx.file.Subject, nil
	}
	var parts []string
	for _, f := range m.Subject {
		text, err := idx.getFieldValue(f, "")
		if err != nil {
			return "", err
		}
		reason := raw.GetMissingReason([]byte(text))
		switch {
		case m.Table.HasSeriesLabels || reason == "" || reason == "empty":
		case reason == "NA" || reason == "None" || text == "Nan": // these may be names
			idx.reader.addWarning("%s was read as a subject's name; if it means that there is none, add %v",
				raw.QuoteText(text), option.Where.With(raw.QuoteText(f.Name+"!="+text)))
		default:
			return "", nil
		}
		if len(m.Subject) == 1 && (text != "" || !m.Table.HasSeriesLabels) {
			return text, nil
		}
		if text != "" {
			parts = append(parts, f.Name+"="+text)
		}
	}
	if parts == nil && m.Table.HasSeriesLabels { // an empty label is a valid value
		return m.Subject[0].Name + `=""`, nil
	}
	return strings.Join(parts, ","), nil
}

func (idx *subjectIndex) newSubjectLimitError() error {
	return idx.mapping.Table.Errorf(
		-1,
		"there are more than %d subjects, which is the limit; check that %v names the right column, "+
			"or score the subjects in batches",
		raw.MaxSubjects,
		option.Subject,
	)
}
