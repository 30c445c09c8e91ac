package simplex

import (
	"fmt"
	"strconv"
	"strings"
)

// ParseTilt reads a tilt: none, powers:2,3,2, selection:S, exp-selection:S, ordered,
// box:0.1..0.4,0..1,0.2..0.5 or formula:EXPR.
func ParseTilt(text string) (Tilt, error) {
	name, argument, hasArgument := strings.Cut(strings.TrimSpace(text), ":")
	name = strings.ToLower(strings.TrimSpace(name))
	switch {
	case name == "none" && !hasArgument:
		return None(), nil
	case name == "ordered" && !hasArgument:
		return Ordered(), nil
	case name == "formula":
		return Formula(argument)
	case name == "powers":
		r, err := parseNumbers(argument, ",", 0, "powers:2,3,2")
		return Powers(r...), err
	case name == "selection", name == "exp-selection":
		sigma, err := parseNumbers(argument, ",", 1, name+":-0.5")
		if err != nil {
			return nil, err
		}
		if name == "selection" {
			return Selection(sigma[0]), nil
		}
		return ExpSelection(sigma[0]), nil
	case name == "box":
		var lower, upper []float64
		for side := range strings.SplitSeq(argument, ",") {
			bounds, err := parseNumbers(side, "..", 2, "box:0.1..0.4,0..1,0.2..0.5")
			if err != nil {
				return nil, err
			}
			lower, upper = append(lower, bounds[0]), append(upper, bounds[1])
		}
		return Box(lower, upper), nil
	}
	return nil, fmt.Errorf("unknown tilt %q; the tilts are none, powers:R,R,..., selection:S, exp-selection:S, "+
		"ordered, box:LO..HI,... and formula:EXPR", text)
}

// parseNumbers parses a list of expected numbers, or of any length if expected is 0.
func parseNumbers(text, separator string, expected int, example string) ([]float64, error) {
	var numbers []float64
	for field := range strings.SplitSeq(text, separator) {
		x, err := strconv.ParseFloat(strings.TrimSpace(field), 64)
		if err != nil || expected > 0 && strings.Count(text, separator) != expected-1 {
			return nil, fmt.Errorf("cannot read %q in the tilt; write it like %s", text, example)
		}
		numbers = append(numbers, x)
	}
	return numbers, nil
}

func formatNumbers(xs ...float64) string {
	fields := make([]string, len(xs))
	for i, x := range xs {
		fields[i] = strings.ToLower(strconv.FormatFloat(x, 'g', -1, 64))
	}
	return strings.Join(fields, ",")
}
