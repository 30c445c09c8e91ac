package table

import (
	"math"
	"strconv"
	"strings"
)

// A CodeSet is a set of user-defined codes. A numeric code matches by value, so "999" matches 999.0.
type CodeSet struct {
	Names   []string
	numbers []float64 // NaN for a code that is text
}

// NewCodeSet returns the set of the given codes.
func NewCodeSet(names []string) CodeSet {
	var set CodeSet
	for _, name := range names {
		name = strings.TrimSpace(name)
		x, err := strconv.ParseFloat(name, 64)
		if err != nil {
			x = math.NaN()
		}
		set.Names = append(set.Names, name)
		set.numbers = append(set.numbers, x)
	}
	return set
}

// MatchNumber returns the code that equals x, or "".
func (s *CodeSet) MatchNumber(x float64) string {
	for i, code := range s.numbers {
		if code == x {
			return s.Names[i]
		}
	}
	return ""
}

// MatchText returns the code that equals cell, ignoring case, or "". The code "empty" matches an empty cell.
func (s *CodeSet) MatchText(cell []byte) string {
	for _, name := range s.Names {
		if len(cell) == 0 && (name == "" || name == "empty") {
			return "empty"
		}
		if strings.EqualFold(name, string(cell)) {
			return name
		}
	}
	return ""
}
