package subjects

import (
	"fmt"
	"math"
	"slices"

	"github.com/dirigo/dirigo/internal/input/option"
	"github.com/dirigo/dirigo/internal/input/raw"
	"github.com/dirigo/dirigo/internal/input/schema"
)

// binSpacing is the spacing of a histogram's anchor positions, on a linear or a logarithmic scale.
type binSpacing struct {
	positions []float64
	isLog     bool
	step      float64 // the width of every bin on that scale, or 0 if each bin extends to the next
	isUneven  bool
}

// maxEvenGapRatio is the largest ratio between gaps that counts as even spacing. It allows for rounded positions.
const maxEvenGapRatio = 1.25

func inferBinSpacing(positions []float64, width float64, anchor binAnchor, listsAllBins bool) (binSpacing, error) {
	if width > 0 && len(positions) > 0 {
		return binSpacing{positions: positions, step: width}, nil
	}
	if len(positions) < 2 {
		return binSpacing{}, option.Errorf("one bin does not show its width; add %v", option.BinWidth)
	}
	best := binSpacing{positions: positions}
	logSpacing := binSpacing{positions: positions, isLog: true}
	// Uneven gaps that are all multiples of the minimum may come from even bins with the empty ones omitted.
	minGap := slices.Min(best.listGaps())
	mayOmitEmptyBins := !listsAllBins && width != schema.WidthFromGaps &&
		!slices.ContainsFunc(
			best.listGaps(),
			func(gap float64) bool { return math.Abs(math.Remainder(gap, minGap)) > 0.02*minGap },
		)
	if positions[0] > 0 && logSpacing.getGapRatio() < 0.9*best.getGapRatio() &&
		(logSpacing.getGapRatio() < 1.01 || logSpacing.getGapRatio() < maxEvenGapRatio && !mayOmitEmptyBins) {
		best = logSpacing
	}
	best.isUneven = best.getGapRatio() > maxEvenGapRatio
	if !best.isUneven || !mayOmitEmptyBins {
		return best, nil
	}
	if anchor == anchorCenter {
		return binSpacing{positions: positions, step: minGap}, nil
	}
	step := fmt.Sprintf("%.10g", minGap)
	return best, raw.NewAmbiguousInputError(
		option.BinWidth,
		[]string{step, "gaps"},
		"the edges are uneven: either empty bins are left out, or the bins differ in width; "+
			"add %v for the first, or %v for the second",
		option.BinWidth.With(step),
		option.BinWidth.With("gaps"),
	)
}

func (spacing binSpacing) listGaps() []float64 {
	gaps := make([]float64, len(spacing.positions)-1)
	for i := range gaps {
		gaps[i] = spacing.getGap(i)
	}
	return gaps
}

// getGap returns the distance from position i to the next. An index out of range gives the nearest gap.
func (spacing binSpacing) getGap(i int) float64 {
	if spacing.step > 0 {
		return spacing.step
	}
	i = max(0, min(i, len(spacing.positions)-2))
	if spacing.isLog {
		return math.Log(spacing.positions[i+1] / spacing.positions[i])
	}
	return spacing.positions[i+1] - spacing.positions[i]
}

// getGapRatio returns the ratio of the widest gap to the narrowest.
func (spacing binSpacing) getGapRatio() float64 {
	return slices.Max(spacing.listGaps()) / slices.Min(spacing.listGaps())
}

func (spacing binSpacing) shiftPosition(x, offset float64) float64 {
	if spacing.isLog {
		return x * math.Exp(offset)
	}
	return x + offset
}

// getEdges returns the edges of the bin at position i. If uneven bins are given by one edge, the outermost is
// unbounded.
func (spacing binSpacing) getEdges(i int, anchor binAnchor) (lower, upper float64) {
	x := spacing.positions[i]
	last := len(spacing.positions) - 1
	isContiguous := spacing.step == 0
	switch {
	case anchor == anchorLower && isContiguous && i < last:
		return x, spacing.positions[i+1]
	case anchor == anchorLower && spacing.isUneven:
		return x, math.Inf(1)
	case anchor == anchorLower:
		return x, spacing.shiftPosition(x, spacing.getGap(i))
	case anchor == anchorUpper && isContiguous && i > 0:
		return spacing.positions[i-1], x
	case anchor == anchorUpper && spacing.isUneven:
		return math.Inf(-1), x
	case anchor == anchorUpper:
		return spacing.shiftPosition(x, -spacing.getGap(i-1)), x
	}
	lower = spacing.shiftPosition(x, -spacing.getGap(i-1)/2)
	if isContiguous && i > 0 { // computed as the previous bin's upper edge, so that the two are bitwise equal
		lower = spacing.shiftPosition(spacing.positions[i-1], spacing.getGap(i-1)/2)
	}
	return lower, spacing.shiftPosition(x, spacing.getGap(i)/2)
}
