package table

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/dirigo/dirigo/internal/input/option"
	"github.com/dirigo/dirigo/internal/input/raw"
)

// maxFooterRows is the maximum number of summary rows at the end of a table.
const maxFooterRows = 30

var (
	summaryLabels = []string{"total", "totals", "grand total", "sum", "mean", "average", "avg", "median"}
	// statisticLabels may also be names or initials, so they mark a summary only next to one of summaryLabels.
	statisticLabels = []string{
		"sd", "std", "stdev", "stddev", "std dev", "std. dev.", "st dev", "standard deviation", "se", "sem", "var",
		"variance", "cv", "iqr", "range", "min", "max", "minimum", "maximum", "n", "count",
	}
	statisticWords = []string{"deviation", "dev", "error", "ci", "percentile", "quartile"}
)

func matchesLabel(cell []byte, labels []string) bool {
	cell = bytes.TrimSuffix(cell, []byte(":"))
	return slices.ContainsFunc(labels, func(word string) bool {
		return len(word) == len(cell) && strings.EqualFold(word, string(cell))
	})
}

// IsSummaryLabel reports whether a cell is a word such as "Total" or "mean:".
func IsSummaryLabel(cell []byte) bool { return matchesLabel(cell, summaryLabels) }

// IsStatisticLabel reports whether a cell is a summary label, or a word such as "SD" or "Max".
func IsStatisticLabel(cell []byte) bool {
	return IsSummaryLabel(cell) || matchesLabel(cell, statisticLabels)
}

// hasStatisticWord reports whether a cell has a word of a statistic's name, as "Std. Deviation" and "CV%" do.
func hasStatisticWord(cell []byte) bool {
	return slices.ContainsFunc(wordPattern.FindAll(cell, -1), func(word []byte) bool {
		return len(word) > 1 && IsStatisticLabel(word) || matchesLabel(word, statisticWords)
	}) || IsStatisticLabel(cell)
}

// findSummaryColumn returns a numeric column after the first that has summary labels in the preview rows, such as a
// trial index with "Mean" below each subject's rows. It returns 0 if there is none.
func (t *Table) findSummaryColumn() int {
	for column := 1; column < len(t.Header) && (t.headerRow.Number > 0 || t.separator != 0); column++ {
		if t.GetKind(column) == Numbers && slices.ContainsFunc(t.pendingRows, func(row raw.Row) bool {
			return column < len(row.Cells) && len(row.Cells[column]) > 2 && row.Cells[column][0] > '9' &&
				IsSummaryLabel(row.Cells[column])
		}) {
			return column
		}
	}
	return 0
}

// HasInterleavedSummaries reports whether a row may be a summary whatever its first cell is.
func (t *Table) HasInterleavedSummaries() bool { return t.summaryColumn > 0 }

// skipSummaryRows reports whether the current row, which is not blank, is a summary. It then skips the summary rows
// that follow it.
func (t *Table) skipSummaryRows() bool {
	column := t.summaryColumn
	if !IsStatisticLabel(t.Current.GetCell(column)) {
		for column = 0; t.Current.IsCellEmpty(column); {
			column++
		}
	}
	if !IsStatisticLabel(t.Current.GetCell(column)) {
		return false
	}
	label := string(t.Current.GetCell(column))
	if t.GetKind(column) == Numbers && len(t.Header) > 1 { // the label cannot be a value of its column
		t.SummaryRowCount++
		t.addSummaryWarning([]string{label})
		return true
	}
	if t.seenStatistics[label] { // a label that repeats is a name
		return false
	}
	t.seenStatistics[label] = true
	t.Current = t.arena.cloneRow(&t.Current)
	following, isEnd := t.readAhead(maxFooterRows)
	labels := []string{label}
	for _, row := range following {
		if t.isCommentRow(&row) {
			continue
		}
		next := string(row.GetCell(column))
		isEnd = isEnd && hasStatisticWord(row.GetCell(column)) && !t.seenStatistics[next] &&
			!slices.Contains(labels, next)
		labels = append(labels, next)
	}
	if !isEnd || !slices.ContainsFunc(labels, func(label string) bool { return IsSummaryLabel([]byte(label)) }) {
		if IsSummaryLabel([]byte(label)) {
			t.addWarnings(t.Errorf(column, "%s was read as data; if the row is a summary, exclude it with %v",
				raw.QuoteText(label), option.Where))
		}
		t.pendingRows = append(following, t.pendingRows...)
		return false
	}
	t.SummaryRowCount += len(labels)
	t.addSummaryWarning(labels)
	return true
}

// addSummaryWarning warns of the first summary rows of a table. SummaryRowCount counts the others.
func (t *Table) addSummaryWarning(labels []string) {
	if t.SummaryRowCount == len(labels) {
		t.addWarnings(t.Errorf(-1, "%s and any summary rows below were left out", raw.FormatList(labels)))
	}
}

// readAhead reads up to maxCount non-blank rows, and reports whether the table ends after them.
func (t *Table) readAhead(maxCount int) (rows []raw.Row, isEnd bool) {
	var next raw.Row
	for len(rows) < maxCount {
		if err := t.readRow(&next); err != nil {
			t.sourceErr = err
			return rows, errors.Is(err, io.EOF)
		}
		if !next.IsBlank() {
			rows = append(rows, t.arena.cloneRow(&next))
		}
	}
	return rows, false
}

// trimFooter returns rows without the comments and summaries at their end, which would distort type inference. It
// returns all the rows if fewer than two would remain, or if the footer would exceed maxFooterRows.
func trimFooter(rows []raw.Row) []raw.Row {
	end := len(rows)
	for end > 0 && (hasCommentPrefix(rows[end-1].GetCell(0)) || IsStatisticLabel(rows[end-1].GetCell(0))) {
		if end < len(rows) && bytes.Equal(rows[end-1].GetCell(0), rows[end].GetCell(0)) && !rows[end].IsComment() {
			return rows // a label that repeats is a name
		}
		end--
	}
	if end < 2 || len(rows)-end > maxFooterRows {
		return rows
	}
	return rows[:end]
}
