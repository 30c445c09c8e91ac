package plots

import (
	"math"
	"slices"

	"github.com/dirigo/dirigo/internal/output/figure"
	"github.com/dirigo/dirigo/internal/output/polyline"
	"github.com/dirigo/dirigo/screen"
)

// maxAdjustedReferenceCount bounds the references behind each subject's adjusted band.
const maxAdjustedReferenceCount = 120

// isAdjusted reports whether a subject was tested against references with its covariates.
func isAdjusted(s *screen.Subject) bool { return s.Expected != nil && s.Expected.Covariates != "" }

// convertToBaseline returns a subject's values at the references' average covariates.
func convertToBaseline(s *screen.Subject, values []float64) []float64 {
	converted := slices.Clone(values)
	for k, x := range values {
		if !math.IsNaN(x) {
			converted[k] = s.Expected.ConvertToBaseline(x)
		}
	}
	return converted
}

// convertFromBaseline inverts convertToBaseline, which is increasing, by bisection.
func convertFromBaseline(s *screen.Subject, values []float64) []float64 {
	const stepCount = 100
	converted := slices.Clone(values)
	for k, target := range values {
		lower, upper := target, target
		width := 1e-6*math.Abs(target) + 1e-100
		for range 10 * stepCount {
			if s.Expected.ConvertToBaseline(lower) > target {
				lower -= width
			} else if s.Expected.ConvertToBaseline(upper) < target {
				upper += width
			} else {
				break
			}
			width *= 2
		}
		for range stepCount {
			middle := (lower + upper) / 2
			if s.Expected.ConvertToBaseline(middle) < target {
				lower = middle
			} else {
				upper = middle
			}
		}
		converted[k] = upper
	}
	return converted
}

// computeBaselineCDFs returns the distribution functions of the unflagged references, at the average covariates.
func (c *Cohort) computeBaselineCDFs() (cdfs []polyline.Curve) {
	hasReferences := slices.ContainsFunc(c.Subjects, func(s screen.Subject) bool { return s.Reference })
	for i := range c.Subjects {
		s := &c.Subjects[i]
		if s.Reference == hasReferences && s.Verdict == screen.Typical && s.Density != nil &&
			len(cdfs) < maxAdjustedReferenceCount {
			cdfs = append(
				cdfs,
				polyline.Curve{X: convertToBaseline(s, c.Grid), Y: polyline.ComputeCDF(c.Grid, s.Density).Y},
			)
		}
	}
	return cdfs
}

// addAdjustedBand adds the pointwise 95% range of the references' densities, each mapped to subject s's
// covariates. It returns the band's peak.
func (c *Cohort) addAdjustedBand(p *figure.Panel, s *screen.Subject) (peak float64) {
	if len(c.baselineCDFs) == 0 {
		return 0
	}
	nodes := convertToBaseline(s, c.Grid)
	lower, upper := make([]float64, len(nodes)), make([]float64, len(nodes))
	densities := make([]float64, len(c.baselineCDFs))
	for j := range nodes {
		from, to := max(j-1, 0), min(j+1, len(nodes)-1)
		for k, cdf := range c.baselineCDFs {
			densities[k] = max(
				cdf.InterpolateAt(nodes[to])-cdf.InterpolateAt(nodes[from]),
				0,
			) / (c.Grid[to] - c.Grid[from])
		}
		slices.Sort(densities)
		lower[j] = computeQuantile(densities, 0.025)
		upper[j] = computeQuantile(densities, 0.975)
	}
	upperCurve := c.rescaleDensity(upper)
	band := figure.NewBand(c.Grid, c.rescaleDensity(lower).Y, upperCurve.Y, bandStyle)
	p.AddMarks(band.WithLegend("reference band (95%), for its covariates"))
	return findMaxHeight(p.X, upperCurve)
}
