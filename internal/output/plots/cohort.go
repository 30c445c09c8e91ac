// Package plots builds each of Dirigo's figures as a figure.Figure, independent of the output format.
package plots

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/dirigo/dirigo/density"
	"github.com/dirigo/dirigo/dpmix"
	"github.com/dirigo/dirigo/internal/numeric/random"
	"github.com/dirigo/dirigo/internal/output/figure"
	"github.com/dirigo/dirigo/internal/output/polyline"
	"github.com/dirigo/dirigo/internal/parallel"
	"github.com/dirigo/dirigo/internal/preprocess"
	"github.com/dirigo/dirigo/screen"
)

// Options configures the figures of a result.
type Options struct {
	Value   string // the name of the measured variable
	Group   string // the attribute to group subjects by; default: references and others
	Seed    uint64
	Threads int
}

// Cohort builds the figures of one density fit.
type Cohort struct {
	*screen.Result
	// Ranked indexes the subjects with data: unusual ones first, then by p-value and distance.
	Ranked []int

	opts   Options
	model  *dpmix.Model
	data   []*preprocess.Data
	groups []subjectGroup
	xAxis  figure.Axis
	// The pointwise 95% band of new subjects simulated from the model, on the axis scale; empty for one subject.
	bandLower, bandUpper polyline.Curve
	baselineCDFs         []polyline.Curve // only with covariates
	referencePeak        float64          // the y range needed to show the common density and the band
}

type subjectGroup struct {
	name    string
	members []int
}

// NewCohort prepares the figures of a result, which must include density curves.
func NewCohort(ctx context.Context, result *screen.Result, opts Options) (*Cohort, error) {
	c := &Cohort{
		Result: result,
		opts:   opts,
		model:  result.Model.Mixture(),
		data:   make([]*preprocess.Data, len(result.Subjects)),
	}
	c.opts.Value = cmp.Or(opts.Value, "value")
	err := parallel.RunTasks(ctx, opts.Threads, len(c.data), func(_, i int) error {
		c.data[i] = c.model.GetPreprocessor().ReadSample(c.Subjects[i].Sample)
		return nil
	})
	if err != nil {
		return nil, err
	}
	c.rankSubjects()
	c.groupSubjects()
	c.chooseAxis()
	err = c.simulateBand()
	c.computeReferencePeak()
	return c, err
}

// IsSingleSubject reports whether the model was fitted to one subject, and so has no population level.
func (c *Cohort) IsSingleSubject() bool { return c.model.Subjects < 2 }

func (c *Cohort) isUnusual(i int) bool { return c.Subjects[i].Verdict == screen.Unusual }

func (c *Cohort) rankSubjects() {
	for i := range c.Subjects {
		if c.Subjects[i].Density != nil {
			c.Ranked = append(c.Ranked, i)
		}
	}
	slices.SortStableFunc(c.Ranked, func(i, j int) int {
		return cmp.Or(
			cmp.Compare(getRankKey(&c.Subjects[i]), getRankKey(&c.Subjects[j])),
			cmp.Compare(c.Subjects[j].Distance, c.Subjects[i].Distance),
		)
	})
}

// groupSubjects groups the subjects. Beyond maxGroups, the smallest groups are pooled into one.
func (c *Cohort) groupSubjects() {
	const maxGroups = 12
	hasReferences := slices.ContainsFunc(c.Ranked, func(i int) bool { return c.Subjects[i].Reference })
	members := map[string][]int{}
	for _, i := range c.Ranked {
		name := "all subjects"
		s := &c.Subjects[i]
		switch {
		case c.opts.Group != "":
			name = cmp.Or(s.Attributes[c.opts.Group], "(empty)")
		case s.Reference:
			name = "references"
		case hasReferences:
			name = "scored subjects"
		}
		members[name] = append(members[name], i)
	}
	for _, name := range slices.Sorted(maps.Keys(members)) {
		c.groups = append(c.groups, subjectGroup{name, members[name]})
	}
	if len(c.groups) > maxGroups {
		slices.SortStableFunc(c.groups, func(a, b subjectGroup) int { return len(b.members) - len(a.members) })
		pooled := subjectGroup{name: fmt.Sprintf("%d other groups", len(c.groups)-maxGroups+1)}
		for _, g := range c.groups[maxGroups-1:] {
			pooled.members = append(pooled.members, g.members...)
		}
		c.groups = append(c.groups[:maxGroups-1], pooled)
	}
}

// chooseAxis sets the x axis to the fit's scale, with a range that covers the central 99.2% of the
// common density and the central 80% of each subject (96% if unusual), so that extreme values do not
// widen it.
func (c *Cohort) chooseAxis() {
	t := c.model.GetPreprocessor().Transform
	axis := c.model.GetAxisTransform()
	scale := figure.Scale{Kind: axis.Scale, Origin: axis.Origin, Cofactor: axis.Cofactor}
	minimum, maximum := math.Inf(1), math.Inf(-1)
	common := polyline.ComputeCDF(c.Grid, c.Common)
	rangeValues := []float64{common.FindQuantile(0.004), common.FindQuantile(0.996)}
	for _, i := range c.Ranked {
		tailProbability := 0.1
		if c.isUnusual(i) {
			tailProbability = 0.02
		}
		rangeValues = append(
			rangeValues,
			t.ApplyInverse(c.data[i].ComputeQuantile(tailProbability)),
			t.ApplyInverse(c.data[i].ComputeQuantile(1-tailProbability)),
		)
		from, to := c.data[i].GetFiniteRange()
		minimum, maximum = min(minimum, from), max(maximum, to)
	}
	if c.IsSingleSubject() && len(c.Ranked) > 0 {
		d := c.data[c.Ranked[0]]
		rangeValues = append(
			rangeValues,
			t.ApplyInverse(d.ComputeQuantile(0.002)),
			t.ApplyInverse(d.ComputeQuantile(0.998)),
		)
	}
	// Clamp the range near the data: beyond it, or beyond a censoring limit, the tails are extrapolated.
	margin := 0.12 * (maximum - minimum)
	if margin > 0 && slices.ContainsFunc(c.Ranked, c.isInFit) {
		for k := range rangeValues {
			rangeValues[k] = max(t.ApplyInverse(minimum-margin), min(rangeValues[k], t.ApplyInverse(maximum+margin)))
		}
	}
	hasZeroBasedBin := func(i int) bool { // a bin that starts at 0 has no lower end on the log scale
		first := c.data[i].Intervals[0]
		return math.IsInf(first.Lower, 0) && !c.data[i].IsLeftCensored && first.Count > 0.05*c.data[i].N
	}
	if slices.ContainsFunc(c.Ranked, hasZeroBasedBin) {
		rangeValues = append(rangeValues, common.FindQuantile(0.03))
	}
	c.xAxis = figure.NewAxis(formatAxisLabel(c.opts.Value, axis.Scale), scale, rangeValues...)
}

// isInFit reports whether subject i contributed to the common density.
func (c *Cohort) isInFit(i int) bool {
	return c.Subjects[i].Reference || len(c.Ranked) == c.model.Subjects
}

func formatAxisLabel(value string, scale density.Scale) string {
	if scale == density.Log || scale == density.Asinh {
		return fmt.Sprintf("%s (%s scale)", value, scale)
	}
	return value
}

// convertToAxisScale converts the density f on grid from data units to the axis scale, so that area equals
// probability.
func convertToAxisScale(scale figure.Scale, grid, f []float64) polyline.Curve {
	heights := make([]float64, len(f))
	for j, x := range grid {
		heights[j] = f[j] * scale.GetJacobian(x)
	}
	return polyline.Curve{X: grid, Y: heights}
}

func (c *Cohort) rescaleDensity(f []float64) polyline.Curve {
	return convertToAxisScale(c.xAxis.Scale, c.Grid, f)
}

// simulateDensities returns the densities of n simulated subjects. An alpha0 of 0 selects the fitted value.
func (c *Cohort) simulateDensities(n int, alpha0 float64) ([]polyline.Curve, error) {
	rng := random.NewStream(c.opts.Seed, "figures: new subjects")
	curves := make([]polyline.Curve, n)
	for i := range curves {
		subject, err := c.model.Simulate(rng, alpha0)
		if err != nil {
			return nil, err
		}
		grid, f := subject.Density()
		curves[i] = convertToAxisScale(c.xAxis.Scale, grid, f)
	}
	return curves, nil
}

func (c *Cohort) simulateBand() error {
	if c.IsSingleSubject() {
		return nil
	}
	if slices.ContainsFunc(c.Subjects, func(s screen.Subject) bool { return isAdjusted(&s) }) {
		c.baselineCDFs = c.computeBaselineCDFs()
	}
	curves, err := c.simulateDensities(1500, 0)
	if err != nil {
		return err
	}
	c.bandLower.X = curves[0].X
	c.bandUpper.X = curves[0].X
	column := make([]float64, len(curves))
	for j := range c.bandLower.X {
		for i := range curves {
			column[i] = curves[i].Y[j]
		}
		slices.Sort(column)
		c.bandLower.Y = append(c.bandLower.Y, computeQuantile(column, 0.025))
		c.bandUpper.Y = append(c.bandUpper.Y, computeQuantile(column, 0.975))
	}
	smoothInPlace(c.bandLower.Y)
	smoothInPlace(c.bandUpper.Y)
	return nil
}

// computeReferencePeak sets the reference peak height, capped at four times the typical height so that a
// narrow spike, such as a constant subject adds to the common density, does not set the y range.
func (c *Cohort) computeReferencePeak() {
	common := c.rescaleDensity(c.Common)
	cdf := polyline.ComputeCDF(c.Grid, c.Common)
	var heights, peaks []float64
	for k := range 40 {
		heights = append(heights, common.InterpolateAt(cdf.FindQuantile((float64(k)+0.5)/40)))
	}
	for _, i := range c.GetPlottedSubjects() {
		peaks = append(peaks, findMaxHeight(c.xAxis, c.rescaleDensity(c.Subjects[i].Density)))
	}
	slices.Sort(heights)
	slices.Sort(peaks)
	typicalHeight := computeQuantile(heights, 0.6)
	if peaks != nil {
		typicalHeight = max(typicalHeight, peaks[(len(peaks)-1)/2])
	}
	c.referencePeak = min(findMaxHeight(c.xAxis, c.bandUpper, common), 4*typicalHeight)
}

// smoothInPlace applies a [1 2 1]/4 filter twice to y in place, to remove Monte Carlo noise. The grid is
// several times finer than any feature of the density.
func smoothInPlace(y []float64) {
	for range 2 {
		previous := y[0]
		for j := 1; j+1 < len(y); j++ {
			previous, y[j] = y[j], (previous+2*y[j]+y[j+1])/4
		}
	}
}

// computeQuantile returns the p-quantile of sorted by linear interpolation (type 7, the default in R).
func computeQuantile(sorted []float64, p float64) float64 {
	integerPart, fraction := math.Modf(p * float64(len(sorted)-1))
	j := int(integerPart)
	return sorted[j] + fraction*(sorted[min(j+1, len(sorted)-1)]-sorted[j])
}

// findMaxHeight returns the maximum height of the curves within the range of axis x.
func findMaxHeight(x figure.Axis, curves ...polyline.Curve) (yMax float64) {
	for _, f := range curves {
		for j, y := range f.Y {
			if f.X[j] >= x.Min && f.X[j] <= x.Max {
				yMax = max(yMax, y)
			}
		}
	}
	return yMax
}
