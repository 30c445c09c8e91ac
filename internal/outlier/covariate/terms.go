// Package covariate predicts a subject's location and spread from its covariates, by a robust penalized regression
// on the references. Each prediction leaves out the subject's own unit, and has its own standard deviation.
//
// Nothing is random, and no result depends on the order of the rows or on the names of units and levels.
package covariate

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const (
	harmonicCount    = 12  // cosines in a smooth term
	maxColumnCount   = 400 // of the design matrix; a solution costs its cube
	maxCodeCount     = 5   // this many distinct integers, or fewer, are the codes of levels
	maxExtrapolation = 0.1 // the fraction of a covariate's range beyond which nothing is predicted
)

var (
	termPattern    = regexp.MustCompile(`^(s|factor)\((.+)\)$`)
	missingPattern = regexp.MustCompile(`(?i)^(|na|n/a|#n/a|nan|null|\.|\?)$`)
	batchPattern   = regexp.MustCompile(
		`(?i)(^|[^a-z])(batch|plate|run|lot|site|lab|cent(er|re)|instrument|machine|operator|date)(id|no)?($|[^a-z])`,
	)
)

// A Term is one covariate: a smooth function of a number, or an effect for each level.
type Term struct {
	Column string   `json:"column"`
	Levels []string `json:"levels,omitempty"` // nil for a numeric term
	Min    float64  `json:"min,omitzero"`
	Max    float64  `json:"max,omitzero"`
}

// ParseTerm splits COL, s(COL) or factor(COL) into the column and the function's name, which may be empty.
func ParseTerm(text string) (column, function string) {
	match := termPattern.FindStringSubmatch(strings.TrimSpace(text))
	if match == nil {
		return strings.TrimSpace(text), ""
	}
	return match[2], match[1]
}

// IsMissing reports whether a cell states no value.
func IsMissing(cell string) bool { return missingPattern.MatchString(strings.TrimSpace(cell)) }

func parseNumber(cell string) (float64, bool) {
	x, err := strconv.ParseFloat(strings.TrimSpace(cell), 64)
	return x, err == nil && math.Abs(x) < 1e100
}

// newTerm infers a term's kind, and its levels or range, from the references.
func newTerm(text string, references []*Row) (Term, error) {
	column, function := ParseTerm(text)
	var levels []string
	var numbers []float64
	isSeen := map[string]bool{}
	for _, row := range references {
		cell := row.Attributes[column]
		if IsMissing(cell) || isSeen[cell] {
			continue
		}
		isSeen[cell], levels = true, append(levels, cell)
		x, isNumber := parseNumber(cell)
		if isNumber {
			numbers = append(numbers, x)
		}
	}
	if len(levels) == 0 {
		return Term{}, fmt.Errorf("the covariate %q is missing for every reference", column)
	}
	isFractional := func(x float64) bool { return x != math.Round(x) }
	isMeasurement := 2*len(numbers) > len(levels) && !batchPattern.MatchString(column) &&
		(len(numbers) > maxCodeCount || len(numbers) > 2 && slices.ContainsFunc(numbers, isFractional))
	if function == "factor" || function == "" && !isMeasurement {
		return Term{Column: column, Levels: levels}, nil
	}
	if len(numbers) == 0 || slices.Min(numbers) == slices.Max(numbers) {
		return Term{}, fmt.Errorf("the smooth term %s needs 2 distinct numbers among the references", text)
	}
	return Term{Column: column, Min: slices.Min(numbers), Max: slices.Max(numbers)}, nil
}

func (t *Term) getWidth() int {
	if t.Levels != nil {
		return len(t.Levels)
	}
	return 1 + harmonicCount
}

// encodeCell sets the term's columns, which are zero on entry. It returns why the references do not cover the cell,
// or "", and whether the columns can be used.
func (t *Term) encodeCell(cell string, columns []float64) (caveat string, isUsable bool) {
	if IsMissing(cell) {
		return t.Column + " is missing", false
	}
	if t.Levels != nil {
		level := slices.Index(t.Levels, cell)
		if level < 0 {
			return fmt.Sprintf("%s %s has no control sample", t.Column, cell), false
		}
		columns[level] = 1
		return "", true
	}
	x, isNumber := parseNumber(cell)
	if !isNumber {
		return fmt.Sprintf("%s %q is not a number", t.Column, cell), false
	}
	// A line plus cosines with prior SDs of 1/k² approximates a cubic smoothing spline (Demmler and Reinsch 1975).
	position := (x - t.Min) / (t.Max - t.Min)
	columns[0] = 2*position - 1
	for k := 1.0; k <= harmonicCount; k++ {
		columns[int(k)] = math.Cos(k*math.Pi*position) / (k * k)
	}
	if x < t.Min || x > t.Max {
		caveat = fmt.Sprintf("%s %s is outside the references' range of %.6g to %.6g", t.Column, cell, t.Min, t.Max)
	}
	return caveat, math.Abs(position-0.5) <= 0.5+maxExtrapolation
}

// A design is the terms of a regression, after its intercept.
type design []Term

// getOffset returns the first column of the term at index, or the column count if index is len(d).
func (d design) getOffset(index int) int {
	offset := 1
	for _, term := range d[:index] {
		offset += term.getWidth()
	}
	return offset
}

// encodeRow returns a row of the design matrix, or nil if a cell is unusable, and the cells' caveats.
func (d design) encodeRow(row *Row) (x []float64, caveat string) {
	x = make([]float64, d.getOffset(len(d)))
	x[0] = 1
	var caveats []string
	isRowUsable := true
	for k, term := range d {
		cellCaveat, isUsable := term.encodeCell(row.Attributes[term.Column], x[d.getOffset(k):])
		if cellCaveat != "" {
			caveats = append(caveats, cellCaveat)
		}
		isRowUsable = isRowUsable && isUsable
	}
	if !isRowUsable {
		x = nil
	}
	return x, strings.Join(caveats, "; ")
}

// describeCells lists the row's cells, as in "age 63, batch B"; with levelsOnly, only the categorical ones.
func (d design) describeCells(row *Row, levelsOnly bool) string {
	var cells []string
	for _, term := range d {
		if term.Levels != nil || !levelsOnly {
			cells = append(cells, term.Column+" "+row.Attributes[term.Column])
		}
	}
	return strings.Join(cells, ", ")
}

func (d design) validateSize() error {
	count := d.getOffset(len(d))
	if count > maxColumnCount {
		widest := slices.MaxFunc(d, func(a, b Term) int { return a.getWidth() - b.getWidth() })
		return fmt.Errorf(
			"the covariates need %d coefficients, %d of them for %q, and the limit is %d; merge its levels",
			count,
			widest.getWidth(),
			widest.Column,
			maxColumnCount,
		)
	}
	return nil
}
