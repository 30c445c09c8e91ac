// Package binning counts preprocessed data in cells of equal width, so that the cost of an MCMC sweep does not
// depend on the number of values.
package binning

import (
	"cmp"
	"math"
	"slices"

	"github.com/dirigo/dirigo/density"
	"github.com/dirigo/dirigo/internal/preprocess"
)

// MaxValueCount is the maximum count per subject that a sampler uses. Larger counts are scaled down to it: at
// that size a density is known to a Hellinger distance of about 0.003.
const MaxValueCount = 250_000

// maxCellCount is the maximum number of cells per subject; cells are widened to meet it.
const maxCellCount = 800

// Cells are a sparse histogram of a subject's data, with cells of equal width. The cost of a sweep is
// proportional to the number of cells, and independent of the counts.
type Cells struct {
	Width          float64
	Centers        []float32 // cell centers, increasing, padded to whole SIMD blocks with the last
	Counts         []int32   // values that lie in a single cell
	Spans          []Span    // interval-censored values that cover several cells
	TruncatedSpans []Span    // the ranges outside the truncation window; their counts are 0
	IsPeaked       bool      // the cells were narrowed to resolve a sharp peak
	N              int       // the total count
	gridStep       float64   // the grid spacing that resolves this subject's density
	margin         float64   // the distance beyond the values over which the density may be non-negligible
}

// A Span is an interval wider than a cell.
type Span struct {
	FirstCell int
	Coverage  []float32 // the covered fraction of each cell from FirstCell on
	Count     int
}

// NewCells bins d, which must not be empty. The cell width is an eighth of the subject's standard deviation,
// or less if the sample is small or the counts show a sharp peak.
func NewCells(preprocessor *preprocess.Preprocessor, d *preprocess.Data) *Cells {
	d = preprocessor.RestoreSaturation(d)
	sd := preprocessor.WithinSubjectSD
	subjectSD := d.ComputeRobustSD()
	if d.N >= 20 && subjectSD > 0 {
		sd = max(subjectSD, 1e-3*preprocessor.WithinSubjectSD)
		if slices.ContainsFunc(d.Intervals, func(interval density.Interval) bool { return interval.Count > d.N/2 }) {
			sd = max(subjectSD, preprocessor.WithinSubjectSD) // the subject's SD reflects only one rounding interval
		}
	}
	// The data hold no detail finer than the rounding step. With few levels, however, the cells must be narrow
	// enough for a density concentrated on one level.
	width := sd / 8
	minWidth := computeMedianIntervalWidth(d) / 1.3
	if minWidth > sd/5 {
		minWidth = max(minWidth/2.3, sd/5)
	}
	minWidth = max(minWidth, 2e-6*max(1, math.Abs(d.ComputeQuantile(0.5)))) // the resolution of single precision
	if d.GetEffectiveCount() <= 300 {
		width /= 2
	}
	// Rounding the width makes the cells invariant to the unit of measurement.
	width = math.Exp2(math.Round(4*math.Log2(max(width, minWidth))) / 4)
	margin := 4 * max(sd, preprocessor.WithinSubjectSD, minWidth)
	c, masses := buildCells(preprocessor, d, width, margin)
	for c == nil {
		width *= 2
		c, masses = buildCells(preprocessor, d, width, margin)
	}
	for range 5 {
		if c.Width/2 < minWidth || len(c.Centers) > maxCellCount/2 || !c.hasSharpPeak(masses) {
			break
		}
		finer, finerMasses := buildCells(preprocessor, d, c.Width/2, margin)
		if finer == nil {
			break
		}
		c = finer
		masses = finerMasses
		c.IsPeaked = true
	}
	c.gridStep = c.Width / 2
	c.margin = margin
	if !c.IsPeaked && width < sd/12 &&
		!slices.ContainsFunc(masses, func(mass cellMass) bool { return mass.maxContribution > 7 }) {
		c.gridStep = width // these cells are already finer than the density requires
	}
	return c
}

// computeMedianIntervalWidth returns the count-weighted median width of the uncensored intervals.
func computeMedianIntervalWidth(d *preprocess.Data) float64 {
	widths := preprocess.Data{Intervals: make([]density.Interval, 0, len(d.Intervals))}
	for _, interval := range d.Intervals {
		width := interval.Upper - interval.Lower
		if !preprocess.IsCensored(interval) {
			widths.Intervals = append(
				widths.Intervals,
				density.Interval{Lower: width, Upper: width, Count: interval.Count},
			)
			widths.N += interval.Count
		}
	}
	if widths.N == 0 {
		return 0
	}
	slices.SortFunc(widths.Intervals, func(a, b density.Interval) int { return cmp.Compare(a.Lower, b.Lower) })
	return widths.ComputeQuantile(0.5)
}

// hasSharpPeak reports whether some cell exceeds its neighbors by so much that a normal density through them
// would be narrower than the sampler's minimum SD, 0.7 cells. Square roots of counts have a standard deviation
// of ½, so the thresholds are about three standard errors. A peak of tied values is ignored, since no cell
// width would resolve it.
func (c *Cells) hasSharpPeak(masses []cellMass) bool {
	getNeighborCount := func(j, offset int) (maxCount float64) {
		for k := max(j-offset, 0); k <= min(j+offset, len(masses)-1); k++ {
			if math.Round(math.Abs(float64(c.Centers[k]-c.Centers[j]))/c.Width) == float64(offset) {
				maxCount = max(maxCount, masses[k].count)
			}
		}
		return maxCount
	}
	for j, mass := range masses {
		lowerBound := math.Sqrt(mass.count) - 2.6
		if mass.maxContribution < 0.8*mass.count &&
			(lowerBound > math.Sqrt(2.5*getNeighborCount(j, 2)) || lowerBound > math.Sqrt(1.3*getNeighborCount(j, 1))) {
			return true
		}
	}
	return false
}

// ScaleCounts returns the cells with their counts scaled down to a total of about n. It does not modify c.
func (c *Cells) ScaleCounts(n int) *Cells {
	if n >= c.N {
		return c
	}
	scaled := *c
	scale := float64(n) / float64(c.N)
	scaled.Counts = slices.Clone(c.Counts)
	scaled.Spans = slices.Clone(c.Spans)
	var rounder cumulativeRounder
	for j, count := range c.Counts {
		scaled.Counts[j] = int32(rounder.roundNext(scale * float64(count)))
	}
	for j, s := range c.Spans {
		scaled.Spans[j].Count = rounder.roundNext(scale * float64(s.Count))
	}
	scaled.N = rounder.roundedTotal
	return &scaled
}

// DistributeSpans returns the cells' counts, with each span's count distributed uniformly over its cells.
func (c *Cells) DistributeSpans() []float64 {
	counts := make([]float64, len(c.Centers))
	for j, count := range c.Counts {
		counts[j] = float64(count)
	}
	for _, s := range c.Spans {
		for j := range s.Coverage {
			counts[s.FirstCell+j] += float64(s.Count) / float64(len(s.Coverage))
		}
	}
	return counts
}

// A ResolutionRequirement is a range of the working scale, and the grid spacing that it requires.
type ResolutionRequirement struct {
	From, To float64
	Step     float64 // the node spacing between From and To
	Margin   float64 // the distance beyond them over which the density may be non-negligible
	IsSpike  bool    // the fine spacing is needed only between From and To
}

// GetRequirements returns a requirement for each range in which the subject has values.
func (c *Cells) GetRequirements() []ResolutionRequirement {
	var requirements []ResolutionRequirement
	for j, count := range c.DistributeSpans() {
		z := float64(c.Centers[j])
		last := len(requirements) - 1
		if count > 0 && last >= 0 && z-requirements[last].To < c.margin/4 {
			requirements[last].To = z
		} else if count > 0 {
			requirements = append(
				requirements,
				ResolutionRequirement{From: z, To: z, Step: c.gridStep, Margin: c.margin},
			)
		}
	}
	return requirements
}
