package schema

import (
	"maps"
	"slices"

	"github.com/dirigo/dirigo/internal/input/option"
	"github.com/dirigo/dirigo/internal/input/raw"
	"github.com/dirigo/dirigo/internal/input/table"
)

// hasIdentifierName reports whether a column is named like "Participant Private ID" or "WorkerId".
func hasIdentifierName(t *table.Table, column int) bool {
	words := t.ListWords(column)
	return len(words) > 1 && hasWord(t, column, table.SubjectNames) ||
		len(words) > 0 && slices.Contains([]string{"id", "pid", "uid"}, words[len(words)-1]) &&
			hasOneRunPerLevel(t, column)
}

// hasManyBlocks reports whether a column of labels has more runs of equal values than a design has conditions.
func hasManyBlocks(t *table.Table, column int) bool {
	const minBlockCount = 6
	if t.GetKind(column) != table.Labels {
		return false
	}
	runs := slices.Compact(t.GetPreviewCells(column))
	return len(runs) >= minBlockCount && len(runs) == len(slices.Compact(slices.Sorted(slices.Values(runs))))
}

// hasOneRunPerLevel reports whether equal values are adjacent in the preview rows, unlike the identifiers of stimuli.
func hasOneRunPerLevel(t *table.Table, column int) bool {
	return len(slices.Compact(t.GetPreviewCells(column))) == t.CountDistinct(column)
}

// mayGroupRows reports whether a column holds labels or integers that repeat, and are not timestamps.
func mayGroupRows(t *table.Table, column int) bool {
	return (t.GetKind(column) == table.Labels || isIntegerColumn(t, column)) && !isTimestampColumn(t, column) &&
		2*t.CountDistinct(column) <= len(t.PreviewRows)
}

// listLevels returns the distinct non-empty cells of a column in the preview rows.
func listLevels(t *table.Table, column int) []string {
	levels := slices.Compact(slices.Sorted(slices.Values(t.GetPreviewCells(column))))
	return slices.DeleteFunc(levels, func(level string) bool { return level == "" })
}

// A levelSet holds a column's distinct values in the previews of the files read so far.
type levelSet struct {
	levels       map[string]bool // nil once the column is known not to identify subjects
	variesInFile bool
	fileCount    int
}

// recordLevels tracks whether a column's levels are nested in the files, as subjects are. The levels of a condition
// recur in each file.
func (r *Resolver) recordLevels(t *table.Table, column int) {
	name := t.GetColumnName(column)
	if r.levelSets == nil {
		r.levelSets = map[string]*levelSet{}
	}
	if r.levelSets[name] == nil {
		r.levelSets[name] = &levelSet{levels: map[string]bool{}}
	}
	set := r.levelSets[name]
	if set.levels == nil || len(set.levels) > raw.MaxSubjects || !mayGroupRows(t, column) {
		set.levels = nil
		return
	}
	levels := listLevels(t, column)
	previousCount := len(set.levels)
	for _, level := range levels {
		set.levels[level] = true
	}
	set.fileCount++
	set.variesInFile = set.variesInFile || len(levels) > 1
	if 2*(len(set.levels)-previousCount) <= len(levels) {
		set.levels = nil
	}
}

// CheckFileSubjects returns an ambiguity error if each file was read as one subject, although a column divides the
// files into groups of rows that do not recur in other files. Call it after the last file.
func (r *Resolver) CheckFileSubjects(description string) error {
	var candidates []string
	for _, name := range slices.Sorted(maps.Keys(r.levelSets)) {
		set := r.levelSets[name]
		if set.levels != nil && set.variesInFile && set.fileCount > 1 {
			candidates = append(candidates, name)
		}
	}
	if candidates == nil {
		return nil
	}
	return newSubjectQuestion(description, candidates)
}

// NewIdentifierQuestion returns the ambiguity error for a file in which an identifier column varies.
func (m *Mapping) NewIdentifierQuestion() error {
	var candidates []string
	for _, invariant := range m.Invariants {
		if invariant.IsIdentifier && (m.Table.ExceedsPreview() || len(listLevels(m.Table, invariant.Column)) > 1) {
			candidates = append(candidates, invariant.Name)
		}
	}
	return newSubjectQuestion(m.Table.Name, candidates)
}

func newSubjectQuestion(fileName string, candidates []string) error {
	return raw.NewAmbiguousInputError(option.Subject, candidates,
		"%s: which column names the subjects? Add %v with one of %s; or %v if a file is one subject",
		fileName, option.Subject, raw.FormatList(candidates), option.Subject.With(None))
}
