package subjects

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/dirigo/dirigo/density"
	"github.com/dirigo/dirigo/internal/input/option"
	"github.com/dirigo/dirigo/internal/input/raw"
	"github.com/dirigo/dirigo/internal/input/schema"
)

// A subjectBuilder accumulates the values of one subject in one cohort.
type subjectBuilder struct {
	builder     density.Builder
	name        string
	cohortIndex int
	attributes  map[string]string
	sampleSize  string            // Layout.N for this subject
	invariants  map[string]string // the value of each schema.Invariant, by name
	previousBin *density.Interval

	fileCount           int
	firstPath, lastPath string
	histogram           *bufferedHistogram
	events              *eventBuilder // nil unless a panel is read

	countBeforeGate, countAfterGate int
}

type subjectKey struct {
	cohort int
	name   string
}

// getFieldValue returns a field's value in the current row, whose subject is name.
func (idx *subjectIndex) getFieldValue(f schema.Field, name string) (string, error) {
	switch f.Source {
	case schema.FromPath:
		text, _ := idx.file.GetAttribute(f.Name)
		return text, nil
	case schema.FromKeyword:
		return raw.NormalizeLabel([]byte(idx.mapping.Table.Keywords[strings.ToUpper(f.Name)])), nil
	case schema.FromSubject:
		return name, nil
	case schema.FromSheet:
		sheet := idx.reader.resolver.SampleSheet
		for _, part := range idx.mapping.Subject {
			if part.Source != schema.FromSheet && raw.FoldName(part.Name) == raw.FoldName(sheet.GetKeyName()) {
				name, _ = idx.getFieldValue(part, name)
			}
		}
		if idx.mapping.SheetKey != nil {
			name, _ = idx.getFieldValue(*idx.mapping.SheetKey, name)
		}
		text, err := sheet.GetCell(name, f.Column)
		if err != nil {
			return "", fmt.Errorf("%s: %w", idx.file.Path, err)
		}
		return text, nil
	}
	return idx.mapping.Table.GetText(f.Column), nil
}

// getOrAddSubject returns the named subject in the current row's cohort, or nil if a filter excludes it.
func (idx *subjectIndex) getOrAddSubject(name string) (*subjectBuilder, error) {
	r := idx.reader
	m := idx.mapping
	for _, f := range m.ExternalFilters {
		if name == "" && f.Source != schema.FromPath {
			continue
		}
		if text, err := idx.getFieldValue(f.Field, name); err != nil || !f.AcceptsCell([]byte(text)) {
			r.data.provenance.filteredSubjects[name] = true
			return nil, err
		}
	}
	if name == "" {
		if slices.ContainsFunc(
			slices.Concat([]int{m.Value, m.Lower, m.Upper, m.Center, m.Bin}, m.WideColumns, m.Channels),
			func(column int) bool {
				return column >= 0 && raw.GetMissingReason(m.Table.GetCell(column)) == ""
			},
		) {
			column := -1
			if m.Subject[0].Source == schema.FromTable {
				column = m.Subject[0].Column
			}
			return nil, m.Table.Errorf(column, "the row has a value but no subject; fill in every cell of %s, "+
				"merged ones too, or exclude the row with %v", raw.QuoteText(m.Subject[0].Name), option.Where)
		}
		return nil, nil
	}
	cohort, err := idx.getOrAddCohort(name)
	if err != nil {
		return nil, err
	}
	s := r.subjects[subjectKey{cohort, name}]
	if s == nil {
		if len(r.orderedSubjects) == raw.MaxSubjects {
			return nil, idx.newSubjectLimitError()
		}
		idx.detectSplitUnit(name)
		s = &subjectBuilder{name: name, cohortIndex: cohort}
		r.subjects[subjectKey{cohort, name}], r.orderedSubjects = s, append(r.orderedSubjects, s)
	}
	idx.firstSubjectName = cmp.Or(idx.firstSubjectName, name)
	r.hasMultiSubjectFile = r.hasMultiSubjectFile || name != idx.firstSubjectName
	if s.lastPath != idx.file.Path &&
		!slices.ContainsFunc(m.Subject, func(f schema.Field) bool { return f.Source == schema.FromPath }) {
		s.fileCount++
		s.firstPath, s.lastPath = cmp.Or(s.firstPath, idx.file.Path), idx.file.Path
	}
	for _, invariant := range m.Invariants {
		if err := idx.checkInvariant(s, invariant); err != nil {
			return nil, err
		}
	}
	return s, idx.setAttributes(s)
}

// checkInvariant returns an error if the subject has values of two measures or identifiers, which must not be pooled.
func (idx *subjectIndex) checkInvariant(s *subjectBuilder, f schema.Invariant) error {
	t := idx.mapping.Table
	current := t.GetText(f.Column)
	if s.invariants == nil {
		s.invariants = map[string]string{}
	}
	previous := cmp.Or(s.invariants[f.Name], current)
	s.invariants[f.Name] = previous
	if current == "" || current == previous {
		return nil
	}
	if idx.mapping.Value >= 0 {
		x, missing, err := t.ParseNumber(idx.mapping.Value)
		if missing != "" || err != nil {
			x = math.NaN()
		}
		if !f.IsViolatedBy(x) || idx.pooledColumns[f.Column] {
			idx.pooledColumns[f.Column] = true // decided once, so that no single outlier among many subjects decides
			return nil
		}
	}
	if f.IsIdentifier {
		return idx.mapping.NewIdentifierQuestion()
	}
	return raw.NewAmbiguousInputError(
		option.Where,
		[]string{f.Name + "=" + previous, f.Name + "=" + current},
		"%v",
		t.Errorf(
			f.Column,
			"the subject %s has values of both %s and %s; choose one with %v, fit each with %v, or pool them with %v",
			raw.QuoteText(
				s.name,
			),
			raw.QuoteText(previous),
			raw.QuoteText(current),
			option.Where,
			option.By.With(raw.QuoteText(f.Name)),
			option.Ignore.With(raw.QuoteText(f.Name)),
		),
	)
}

func (idx *subjectIndex) getOrAddCohort(name string) (int, error) {
	r := idx.reader
	var values []string
	for _, f := range idx.mapping.By {
		text, err := idx.getFieldValue(f, name)
		if err != nil {
			return 0, err
		}
		values = append(values, text)
	}
	key := strings.Join(values, "\xff")
	index, ok := r.cohorts[key]
	if !ok {
		index = len(r.data.Cohorts)
		r.cohorts[key] = index
		r.data.Cohorts = append(r.data.Cohorts, Cohort{Values: values})
	}
	return index, nil
}

func (idx *subjectIndex) setAttributes(s *subjectBuilder) error {
	for _, f := range idx.mapping.Attributes {
		text, err := idx.getFieldValue(f, s.name)
		if err != nil {
			return err
		}
		if previous, ok := s.attributes[f.Name]; ok && previous != text {
			return idx.newAttributeConflictError(f, s, previous, text)
		}
		if s.attributes == nil {
			s.attributes = map[string]string{}
		}
		s.attributes[f.Name] = text
	}
	if idx.mapping.SampleSize == nil {
		s.sampleSize = idx.reader.layout.N
		return nil
	}
	text, err := idx.getFieldValue(*idx.mapping.SampleSize, s.name)
	if err == nil && s.sampleSize != "" && text != "" && s.sampleSize != text {
		err = idx.newAttributeConflictError(*idx.mapping.SampleSize, s, s.sampleSize, text)
	}
	s.sampleSize = max(s.sampleSize, text)
	return err
}

func (idx *subjectIndex) newAttributeConflictError(f schema.Field, s *subjectBuilder, previous, current string) error {
	column := -1
	if f.Source == schema.FromTable {
		column = f.Column
	}
	return idx.mapping.Table.Errorf(column, "%s is %s here and %s earlier for the subject %s, which needs one value; "+
		"correct it, or tell the two apart with a second %v", raw.QuoteText(f.Name), raw.QuoteText(current), raw.QuoteText(previous), raw.QuoteText(s.name), option.Subject.With(raw.QuoteText(f.Name)))
}

// addEmptyFile adds a file that has no rows as a subject with no data.
func (r *reader) addEmptyFile(m *schema.Mapping, file schema.File) error {
	_, err := (&subjectIndex{reader: r, mapping: m, file: file}).getOrAddSubject(file.Subject)
	return err
}
