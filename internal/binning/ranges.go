package binning

import (
	"cmp"
	"math"
	"slices"

	"github.com/dirigo/dirigo/internal/numeric/kernels"
	"github.com/dirigo/dirigo/internal/preprocess"
)

// A cellRange is an interval in units of cells: cell k is [k, k+1).
type cellRange struct{ from, to, count float64 }

// visitCells calls visit with every cell that r overlaps, and the length of the overlap.
func (r cellRange) visitCells(visit func(cell int64, length float64)) {
	for k := math.Floor(r.from); k < r.to; k++ {
		visit(int64(k), min(r.to, k+1)-max(r.from, k))
	}
}

// getSamplerCount returns the total count that the sampler uses. If most values are in wide bins, the
// unidentified shape within bins dominates the uncertainty, and a larger count would only slow mixing.
func getSamplerCount(d *preprocess.Data, width float64) float64 {
	binnedCount := 0.0
	for _, interval := range d.Intervals {
		if interval.Upper-interval.Lower > maxNarrowWidth*width {
			binnedCount += interval.Count
		}
	}
	if binnedCount > d.N/2 {
		return min(d.GetEffectiveCount(), MaxValueCount, 500*float64(max(len(d.Intervals), 2)))
	}
	return min(d.GetEffectiveCount(), MaxValueCount)
}

// maxNarrowWidth is the width, in cells, up to which an interval's count is distributed uniformly over its
// cells instead of being imputed by the sampler.
const maxNarrowWidth = 1.5

// classifyRanges partitions d into narrow ranges (see maxNarrowWidth) and wide ranges, and returns the ranges
// outside the truncation window.
func classifyRanges(
	preprocessor *preprocess.Preprocessor,
	d *preprocess.Data,
	width, margin float64,
) (narrow, wide, truncated []cellRange) {
	toCellUnits := func(z float64) float64 { return z/width + 0.5 }
	// The bounds of wide ranges are rounded to eighths of a cell, so that nearly equal ranges merge.
	newRoundedRange := func(from, to, count float64) cellRange {
		return cellRange{math.Round(8*toCellUnits(from)) / 8, math.Round(8*toCellUnits(to)) / 8, count}
	}
	minimum, maximum := d.GetFiniteRange()
	scale := getSamplerCount(d, width) / d.N
	narrow = make([]cellRange, 0, len(d.Intervals))
	for _, interval := range d.Intervals {
		from, to := max(interval.Lower, minimum-margin), min(interval.Upper, maximum+margin)
		if to-from <= maxNarrowWidth*width {
			narrow = append(
				narrow,
				cellRange{toCellUnits(from), max(toCellUnits(to), toCellUnits(from)+1e-6), scale * interval.Count},
			)
		} else {
			wide = append(wide, newRoundedRange(from, to, scale*interval.Count))
		}
	}
	slices.SortFunc(
		wide,
		func(a, b cellRange) int { return cmp.Or(cmp.Compare(a.from, b.from), cmp.Compare(a.to, b.to)) },
	)
	lower, _ := preprocessor.GetWindow()
	if lower > minimum-margin {
		truncated = append(truncated, newRoundedRange(lower-margin, lower, 0))
	}
	_, upper := preprocessor.GetWindow()
	if upper < maximum+margin {
		truncated = append(truncated, newRoundedRange(upper, upper+margin, 0))
	}
	return narrow, wide, truncated
}

// A cellMass is a cell's count with spans distributed uniformly, and the largest contribution of one interval.
type cellMass struct{ count, maxContribution float64 }

// buildCells returns the cells of the given width and their masses, or nil if they would exceed maxCellCount.
func buildCells(preprocessor *preprocess.Preprocessor, d *preprocess.Data, width, margin float64) (*Cells, []cellMass) {
	narrow, wide, truncated := classifyRanges(preprocessor, d, width, margin)
	var usedCells []int64
	for _, r := range slices.Concat(narrow, wide, truncated) {
		if r.to-r.from > maxCellCount {
			return nil, nil
		}
		r.visitCells(func(cell int64, _ float64) {
			if len(usedCells) == 0 || usedCells[len(usedCells)-1] != cell {
				usedCells = append(usedCells, cell)
			}
		})
	}
	slices.Sort(usedCells)
	usedCells = slices.Compact(usedCells)
	if len(usedCells) > maxCellCount {
		return nil, nil
	}
	size := kernels.PadLength(len(usedCells))
	c := &Cells{Width: width, Centers: make([]float32, size), Counts: make([]int32, size)}
	masses := make([]cellMass, size)
	for j := range c.Centers {
		c.Centers[j] = float32(float64(usedCells[min(j, len(usedCells)-1)]) * width)
	}
	distributeCount := func(r cellRange) (first int) {
		first, _ = slices.BinarySearch(usedCells, int64(math.Floor(r.from)))
		r.visitCells(func(cell int64, length float64) {
			mass := &masses[first+int(cell-usedCells[first])]
			count := r.count * length / (r.to - r.from)
			mass.count += count
			mass.maxContribution = max(mass.maxContribution, count)
		})
		return first
	}
	newSpan := func(r cellRange) Span {
		s := Span{FirstCell: distributeCount(r)}
		r.visitCells(func(_ int64, length float64) { s.Coverage = append(s.Coverage, float32(length)) })
		return s
	}
	for _, r := range narrow {
		distributeCount(r)
	}
	var rounder cumulativeRounder
	for j, mass := range masses {
		c.Counts[j] = int32(rounder.roundNext(mass.count))
	}
	for i, r := range wide {
		s := newSpan(r)
		if i == 0 || r.from != wide[i-1].from || r.to != wide[i-1].to {
			c.Spans = append(c.Spans, s)
		}
		c.Spans[len(c.Spans)-1].Count += rounder.roundNext(r.count)
	}
	for _, r := range truncated {
		c.TruncatedSpans = append(c.TruncatedSpans, newSpan(r))
	}
	c.N = rounder.roundedTotal
	return c, masses
}

// A cumulativeRounder rounds fractional counts to integers, preserving the running total.
type cumulativeRounder struct {
	total        float64
	roundedTotal int
}

func (r *cumulativeRounder) roundNext(count float64) int {
	r.total += count
	rounded := int(r.total+0.4999) - r.roundedTotal // not 0.5, at which an evenly split count would tie
	r.roundedTotal += rounded
	return rounded
}
