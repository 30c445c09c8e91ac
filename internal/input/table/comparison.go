package table

import (
	"cmp"
	"strings"
	"time"

	"github.com/dirigo/dirigo/internal/input/numeral"
)

// A comparison is a parsed Condition whose operator is <, <=, > or >=.
type comparison struct {
	operator string
	number   float64
	instant  time.Time
	kind     boundKind
}

// A boundKind is the type of a comparison's right side.
type boundKind int

const (
	invalidBound boundKind = iota
	numberBound
	dateBound // compared with a cell's calendar date, so that <= includes the whole day
	timestampBound
	timeOfDayBound
)

// timeLayouts are the ISO 8601 forms. Others, such as 01/02/2024, are ambiguous.
var timeLayouts = []struct {
	layout string
	kind   boundKind
}{
	{time.DateOnly, dateBound},
	{"2006-01-02T15:04:05", timestampBound},
	{time.RFC3339, timestampBound},
	{"2006-01-02T15:04:05Z0700", timestampBound},
	{"2006-01-02T15:04:05Z07", timestampBound},
	{"2006-01-02T15:04", timestampBound},
	{"2006-01-02T15:04Z07:00", timestampBound},
	{time.TimeOnly, timeOfDayBound},
	{"15:04", timeOfDayBound},
}

// parseTime parses an ISO 8601 date, timestamp or time of day. A timestamp with no offset is in UTC.
func parseTime(text string) (time.Time, boundKind) {
	text = strings.Replace(text, " ", "T", 1)
	for _, form := range timeLayouts {
		if instant, err := time.Parse(form.layout, text); err == nil {
			return instant, form.kind
		}
	}
	return time.Time{}, invalidBound
}

func parseComparison(c Condition) comparison {
	parsed := comparison{operator: c.Operator}
	if x, ok := numeral.ParsePlain([]byte(c.Value), '.'); ok {
		parsed.number, parsed.kind = x, numberBound
		return parsed
	}
	parsed.instant, parsed.kind = parseTime(c.Value)
	return parsed
}

// evaluateCell reports whether cell satisfies the comparison. isValid is false if cell is not of the bound's type.
func (c *comparison) evaluateCell(cell []byte, decimalMark byte) (isSatisfied, isValid bool) {
	var order int
	if c.kind == numberBound {
		var x float64
		x, isValid = parseCellNumber(cell, decimalMark)
		order = cmp.Compare(x, c.number)
	} else {
		instant, kind := parseTime(string(cell))
		isValid = kind != invalidBound && (kind == timeOfDayBound) == (c.kind == timeOfDayBound)
		if c.kind == dateBound {
			instant = time.Date(instant.Year(), instant.Month(), instant.Day(), 0, 0, 0, 0, time.UTC)
		}
		order = instant.Compare(c.instant)
	}
	return isValid && strings.IndexByte(c.operator, "<=>"[order+1]) >= 0, isValid
}

// parseCellNumber parses a number, unless its value depends on a decimal mark that is unknown or contradicted.
func parseCellNumber(cell []byte, decimalMark byte) (float64, bool) {
	if x, ok := numeral.ParsePlain(cell, decimalMark); ok {
		return x, true
	}
	x, form := numeral.ParseLocalized(cell, decimalMark)
	isAmbiguous := form == numeral.AmbiguousComma && decimalMark != '.' && decimalMark != ',' ||
		form == numeral.AmbiguousPoint && decimalMark == unknownMark
	return x, form != numeral.NotNumeric && !isAmbiguous
}
