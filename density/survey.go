package density

import (
	"cmp"
	"math"
	"slices"
)

// Findings describe how a subject's values were recorded.
type Findings struct {
	Rounding float64 // the step between possible values; 0 if none is detected
	// A point mass at the minimum or maximum indicates an instrument's limit or a timeout. A fit treats it as
	// censored.
	Below, Above Pile
}

// A Pile is a point mass: Count values that all equal Value. A Count of 0 means that there is none.
type Pile struct {
	Value, Count float64
}

// Survey detects rounding and censoring in each subject. A limit that the subjects share is detected from the
// pooled values, even if no subject alone has a point mass there. A lower limit must be the minimum over all
// subjects.
func Survey(subjects []Subject) []Findings {
	findings := make([]Findings, len(subjects))
	var lowest, highest []Interval // the minLevelCount lowest and highest levels of every subject
	extremes := make([][2]Interval, len(subjects))
	var levels []Interval
	minimum := math.Inf(1)
	for i, subject := range subjects {
		if subject.Sample == nil {
			continue
		}
		levels = slices.AppendSeq(levels[:0], subject.Sample.iterateValues())
		if len(levels) == 0 {
			continue
		}
		if subject.Sample.shift == 0 {
			findings[i].Rounding = detectRoundingStep(levels)
		}
		outerCount := min(len(levels), minLevelCount)
		extremes[i] = [2]Interval{levels[0], levels[len(levels)-1]}
		minimum = min(minimum, levels[0].Lower)
		findings[i].Below = detectPointMass(levels)
		lowest = append(lowest, levels[:outerCount]...)
		slices.Reverse(levels)
		findings[i].Above = detectPointMass(levels)
		highest = append(highest, levels[:outerCount]...)
	}
	below, above := detectPointMass(mergeLevels(lowest, 1)), detectPointMass(mergeLevels(highest, -1))
	for i, end := range extremes {
		// A point mass above the global minimum is a true mode, as in latency data, and not a limit.
		if findings[i].Below.Count > 0 && end[0].Lower > minimum {
			findings[i].Below = Pile{}
		}
		if below.Count > 0 && end[0].Lower == below.Value {
			findings[i].Below = Pile{below.Value, end[0].Count}
		}
		if above.Count > 0 && end[1].Lower == above.Value {
			findings[i].Above = Pile{above.Value, end[1].Count}
		}
	}
	return findings
}

// minLevelCount is the minimum number of distinct values for detecting a point mass. With fewer, as on a rating scale,
// a high count at an extreme does not indicate censoring.
const minLevelCount = 16

// detectPointMass returns levels[0] if its count is significantly above the mean of the next three, and otherwise
// the zero Pile.
func detectPointMass(levels []Interval) Pile {
	if len(levels) < minLevelCount {
		return Pile{}
	}
	neighborMean := (levels[1].Count + levels[2].Count + levels[3].Count) / 3
	first := levels[0]
	if first.Count >= 3*neighborMean+3*math.Sqrt(neighborMean) && first.Count >= 2*levels[1].Count {
		return Pile{first.Lower, first.Count}
	}
	return Pile{}
}

// mergeLevels sorts levels in increasing (direction 1) or decreasing (-1) order, and merges equal ones.
func mergeLevels(levels []Interval, direction float64) []Interval {
	slices.SortFunc(levels, func(a, b Interval) int {
		return cmp.Or(
			cmp.Compare(direction*a.Lower, direction*b.Lower),
			cmp.Compare(direction*a.Upper, direction*b.Upper),
		)
	})
	var out []Interval
	for _, level := range levels {
		last := len(out) - 1
		if last >= 0 && out[last].Lower == level.Lower && out[last].Upper == level.Upper {
			out[last].Count += level.Count
		} else {
			out = append(out, level)
		}
	}
	return out
}

// detectRoundingStep returns the minimum gap between distinct values when many values are tied, and otherwise
// the gaps' greatest common divisor, if they have one.
func detectRoundingStep(levels []Interval) float64 {
	if len(levels) < 2 {
		return 0
	}
	minGap := math.Inf(1)
	n := levels[0].Count
	maxCount := levels[0].Count
	for i := 1; i < len(levels); i++ {
		minGap = min(minGap, levels[i].Lower-levels[i-1].Lower)
		n += levels[i].Count
		maxCount = max(maxCount, levels[i].Count)
	}
	// Ties at the most frequent value are excluded: one point mass does not indicate rounding.
	ties := n - maxCount - float64(len(levels)-1)
	if ties >= max(2, (n-maxCount)/4) {
		return minGap
	}
	if len(levels) < 8 { // too few gaps for a common divisor to be significant
		return 0
	}
	if levels[len(levels)-1].Count == maxCount && maxCount > 2 { // a censoring limit need not be a multiple of the step
		levels = levels[:len(levels)-1]
	}
divisors:
	for divisor := 1.0; divisor <= 32; divisor++ {
		for i := 1; i < len(levels); i++ {
			steps := (levels[i].Lower - levels[i-1].Lower) / minGap * divisor
			if steps > 1e7 || math.Abs(steps-math.Round(steps)) > 1e-3 {
				continue divisors
			}
		}
		return minGap / divisor
	}
	return 0
}
