package raw

import (
	"bytes"

	"github.com/dirigo/dirigo/internal/input/numeral"
)

// A CellClass is the type of a cell's contents.
type CellClass int

// The cell classes.
const (
	MissingCell CellClass = iota
	NumberCell
	TextCell
)

// ClassifyCell returns the class of a trimmed cell. A number may use either decimal mark.
func ClassifyCell(cell []byte) CellClass {
	if _, ok := numeral.ParsePlain(cell, '.'); ok {
		return NumberCell
	}
	if GetMissingReason(cell) != "" {
		return MissingCell
	}
	_, form := numeral.ParseLocalized(cell, 0)
	if form != numeral.NotNumeric {
		return NumberCell
	}
	return TextCell
}

// GetMissingReason returns the standard missing-value code that a trimmed cell matches, such as "empty" or "NA", or
// "" if there is none.
func GetMissingReason(cell []byte) string {
	if len(cell) == 0 || string(cell) == "[]" {
		return "empty"
	}
	if len(cell) <= 6 {
		for _, word := range [...]string{"NA", "NaN", "null", "N/A", "#N/A", "#NULL!", "None", "<NA>", `\N`} {
			if len(word) == len(cell) && bytes.EqualFold(cell, []byte(word)) {
				return word
			}
		}
	}
	return ""
}
