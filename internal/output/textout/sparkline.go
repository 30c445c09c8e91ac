package textout

import (
	"math"
	"slices"
	"strings"

	"github.com/dirigo/dirigo/density"
	"github.com/dirigo/dirigo/internal/analysis"
	"github.com/dirigo/dirigo/internal/output/display"
	"github.com/dirigo/dirigo/internal/output/polyline"
	"github.com/dirigo/dirigo/internal/preprocess"
	"github.com/dirigo/dirigo/screen"
)

const sparklineCellCount = 14

// drawSparklines returns a line of block characters for the density of each subject at the indices shown. The
// lines share a range on the fit's scale, which header labels. The range covers the central 60% of each subject,
// and the region in which an unusual subject departs.
func drawSparklines(fit analysis.DensityFit, subjectIndices []int) (header string, lines []string) {
	common := polyline.ComputeCDF(fit.Grid, fit.Common)
	from, to := common.FindQuantile(0.01), common.FindQuantile(0.99)
	cdfs := make([]polyline.Curve, len(subjectIndices))
	regions := make([][2]float64, len(subjectIndices))
	for k, i := range subjectIndices {
		s := &fit.Subjects[i]
		if s.Density == nil {
			continue
		}
		cdfs[k] = polyline.ComputeCDF(fit.Grid, s.Density).AddPointMasses(s.PointMasses)
		from, to = min(from, cdfs[k].FindQuantile(0.2)), max(to, cdfs[k].FindQuantile(0.8))
		if s.Verdict == screen.Unusual {
			regions[k] = [2]float64{s.From, s.To}
			from = min(from, max(s.From, cdfs[k].FindQuantile(1e-4)))
			to = max(to, min(s.To, cdfs[k].FindQuantile(1-1e-4)))
		}
	}
	// The density is not identified beyond a censoring limit, so all the mass there goes into the end cell.
	transform := fit.Model.Mixture().GetAxisTransform()
	lowerLimit, upperLimit := fit.FindCensoringLimits(subjectIndices)
	var lowerPrefix, upperPrefix string
	if from < lowerLimit && lowerLimit < min(to, upperLimit) {
		from = lowerLimit
		lowerPrefix = "<"
	}
	if to > upperLimit && upperLimit > from {
		to = upperLimit
		upperPrefix = ">"
	}
	if transform.Scale == density.Log && from <= 0 { // a point mass at 0, or a scored subject with negative values
		transform = preprocess.Transform{Scale: density.Asinh, Cofactor: common.FindQuantile(0.1), Spread: 1}
	}
	edges := make([]float64, sparklineCellCount+1)
	for j := range edges {
		edges[j] = transform.ApplyInverse(
			transform.ApplyForward(
				from,
			) + (transform.ApplyForward(to)-transform.ApplyForward(from))*float64(
				j,
			)/sparklineCellCount,
		)
	}
	// A point mass at an end of the range belongs to the end cell.
	edges[0], edges[sparklineCellCount] = math.Nextafter(math.Nextafter(from, math.Inf(-1)), math.Inf(-1)), to
	if lowerPrefix != "" {
		edges[0] = math.Inf(-1)
	}
	if upperPrefix != "" {
		edges[sparklineCellCount] = math.Inf(1)
	}
	lines = make([]string, len(subjectIndices))
	for k, cdf := range cdfs {
		if cdf.X != nil {
			lines[k] = drawSparkline(cdf, edges, regions[k])
		}
	}
	digitCount := 2 + max(0, int(math.Log10(max(-from, to)/(to-from))+0.5))
	left := lowerPrefix + display.FormatNumber(display.RoundHalfAway(from, digitCount)) + " "
	right := " " + upperPrefix + display.FormatNumber(display.RoundHalfAway(to, digitCount))
	return left + strings.Repeat(".", max(2, sparklineCellCount-len(left+right))) + right, lines
}

// drawSparkline gives each cell a block whose height is its probability relative to the largest. A cell below
// 1/50 of the largest is blank, unless it holds more than 1/5 of the probability of region.
func drawSparkline(cdf polyline.Curve, edges []float64, region [2]float64) string {
	probabilities := make([]float64, len(edges)-1)
	for j := range probabilities {
		probabilities[j] = cdf.InterpolateAt(edges[j+1]) - cdf.InterpolateAt(edges[j])
	}
	var line strings.Builder
	blocks := []rune("▁▂▃▄▅▆▇█")
	largest := slices.Max(probabilities)
	regionProbability := cdf.InterpolateAt(region[1]) - cdf.InterpolateAt(region[0])
	for j, probability := range probabilities {
		overlapProbability := cdf.InterpolateAt(
			min(edges[j+1], region[1]),
		) - cdf.InterpolateAt(
			max(edges[j], region[0]),
		)
		if probability > largest/50 || regionProbability > 1e-4 && overlapProbability > regionProbability/5 {
			line.WriteRune(blocks[min(int(8*probability/largest), 7)])
		} else {
			line.WriteByte(' ')
		}
	}
	return line.String()
}
