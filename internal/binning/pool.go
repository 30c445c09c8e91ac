package binning

import (
	"cmp"
	"math"
	"slices"

	"github.com/dirigo/dirigo/density"
	"github.com/dirigo/dirigo/internal/preprocess"
)

// getCellsPerBin returns the median number of cells per span, or 1 unless most values lie in 3 or more spans.
func (c *Cells) getCellsPerBin() float64 {
	var lengths []float64
	binnedCount := 0
	for _, s := range c.Spans {
		lengths = append(lengths, float64(len(s.Coverage)-1))
		binnedCount += s.Count
	}
	if len(lengths) < 3 || binnedCount <= c.N/2 {
		return 1
	}
	return preprocess.ComputeLowerMedian(lengths, 1)
}

// PoolSubjects returns the subjects' values as one sample, to which each subject contributes a count of at
// most 100.
func PoolSubjects(subjects []*Cells) *preprocess.Data {
	const resolution = 1.0 / 256
	counts := map[int]float64{}
	for _, c := range subjects {
		scale := min(1, 100/float64(c.N))
		// Each count is distributed over its cell's width, to avoid aliasing between aligned cells, or over
		// the width of an input bin, so that bin edges do not appear as features.
		width := c.Width * c.getCellsPerBin()
		for j, count := range c.DistributeSpans() {
			partCount := math.Ceil(min(width/resolution, 64))
			for part := 0.5; part < partCount && count > 0; part++ {
				z := float64(c.Centers[j]) + width*(part/partCount-0.5)
				counts[int(math.Floor(z/resolution))] += scale * count / partCount
			}
		}
	}
	d := &preprocess.Data{}
	for k, count := range counts {
		d.Intervals = append(
			d.Intervals,
			density.Interval{Lower: float64(k) * resolution, Upper: float64(k+1) * resolution, Count: count},
		)
	}
	slices.SortFunc(d.Intervals, func(a, b density.Interval) int { return cmp.Compare(a.Lower, b.Lower) })
	for _, interval := range d.Intervals {
		d.N += interval.Count
	}
	return d
}
