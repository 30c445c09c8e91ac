package plots

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/dirigo/dirigo/density"
	"github.com/dirigo/dirigo/internal/output/figure"
	"github.com/dirigo/dirigo/internal/output/polyline"
	"github.com/dirigo/dirigo/internal/parallel"
	"github.com/dirigo/dirigo/mcmc"
)

// chainTrace holds the MCMC draws of one quantity, by chain.
type chainTrace struct {
	name   string
	chains [][]float64
	mcmc.Summary
}

// newChainTrace reads each chain up to its first NaN. It returns false if the draws are empty or constant,
// or if R-hat or ESS is undefined.
func newChainTrace(name string, draw func(chain, i int) float64) (chainTrace, bool) {
	t := chainTrace{name: name, chains: make([][]float64, mcmc.Chains)}
	for chain := range t.chains {
		for x := draw(chain, 0); !math.IsNaN(x); x = draw(chain, len(t.chains[chain])) {
			t.chains[chain] = append(t.chains[chain], x)
		}
	}
	all := slices.Concat(t.chains...)
	if len(all) == 0 || slices.Min(all) == slices.Max(all) {
		return t, false
	}
	t.Summary = mcmc.Summarise(t.chains)
	return t, !math.IsNaN(t.RHat + t.ESS)
}

// DrawRankPlots returns rank plots of the concentrations and of the distances with the largest R-hat. The
// figure has no panels if no draws were stored.
func (c *Cohort) DrawRankPlots(ctx context.Context) (figure.Figure, error) {
	if c.Draws == nil {
		return figure.Figure{}, nil
	}
	var traces []chainTrace
	for k, draw := range []func(chain, i int) float64{c.Draws.Alpha0, c.Draws.Alpha00} {
		if t, ok := newChainTrace([]string{"alpha0", "alpha00"}[k], draw); ok {
			traces = append(traces, t)
		}
	}
	getDistanceTrace := func(subject int) (chainTrace, bool) {
		name := c.Subjects[subject].Name + ", distance"
		return newChainTrace(name, func(chain, i int) float64 { return c.Draws.Distance(chain, i, subject) })
	}
	rhats := make([]float64, len(c.Subjects))
	subjects := slices.Clone(c.Ranked)
	err := parallel.RunTasks(ctx, c.opts.Threads, len(subjects), func(_, k int) error {
		if t, ok := getDistanceTrace(subjects[k]); ok {
			rhats[subjects[k]] = t.RHat
		}
		return nil
	})
	slices.SortStableFunc(subjects, func(i, j int) int { return cmp.Compare(rhats[j], rhats[i]) })
	for _, i := range subjects[:min(len(subjects), 6-len(traces))] {
		if t, ok := getDistanceTrace(i); ok {
			traces = append(traces, t)
		}
	}
	f := newRankFigure(traces)
	f.Caption += " No result rests on the alphas, so the fit's own R-hat and ESS leave them out."
	if len(subjects) > 1 {
		f.Caption += " The distances shown are those with the largest R-hat."
	}
	return f, err
}

// newRankFigure draws the rank plots of Vehtari and others (2021), with the chains laid over each other.
func newRankFigure(traces []chainTrace) figure.Figure {
	const binCount = 10
	f := figure.Figure{
		Name:        "ranks",
		Title:       "Do the chains agree?",
		ColumnCount: min(len(traces), 3),
		Caption:     "Each chain's draws, by their rank among those of all chains. Chains that agree stay near the level line.",
	}
	x := figure.Axis{Label: "rank, as a share of all draws", Max: 1}
	for _, t := range traces {
		pooled := slices.Sorted(slices.Values(slices.Concat(t.chains...)))
		p := figure.Panel{Title: t.name, X: x, Y: figure.Axis{Max: 2}, AspectRatio: 1.9}
		for chain, draws := range t.chains {
			ranks := make([]float64, len(draws))
			for i, draw := range draws {
				lowerRank, _ := slices.BinarySearch(pooled, draw)
				upperRank, _ := slices.BinarySearch(pooled, math.Nextafter(draw, math.Inf(1)))
				ranks[i] = float64(lowerRank+upperRank) / float64(2*len(pooled))
			}
			edges, heights := computeUniformHistogram(x, binCount, ranks)
			style := figure.GetSeriesStyle(chain)
			style.Width = 1.4
			p.Y.Max = max(p.Y.Max, 1.3*slices.Max(heights))
			p.AddMarks(figure.NewStepLine(edges, heights, style).WithLegend(fmt.Sprintf("chain %d", chain+1)))
		}
		p.AddMarks(
			figure.NewHorizontalLine(1, figure.Style{Color: figure.Foreground, Width: 0.8}),
			figure.NewText(
				1,
				0.92*p.Y.Max,
				fmt.Sprintf("R-hat %.3f, ESS %.0f", t.RHat, t.ESS),
				figure.AnchorEnd,
				figure.Foreground,
			),
		)
		f.Panels = append(f.Panels, p)
	}
	return f
}

// DrawMisfits plots each subject's Kolmogorov-Smirnov distance between its empirical and fitted CDFs.
func (c *Cohort) DrawMisfits() figure.Figure {
	var sizes []float64
	yMax := 0.0
	for _, i := range c.GetPlottedSubjects() {
		sizes = append(sizes, c.Subjects[i].N)
		yMax = max(yMax, c.Subjects[i].Misfit, getKSCriticalValue(c.Subjects[i].N))
	}
	p := figure.Panel{
		X:           figure.NewAxis("number of values", figure.Scale{Kind: density.Log}, sizes...),
		Y:           figure.NewZeroBasedAxis("largest gap", min(1.1*yMax, 1)),
		AspectRatio: 1.6,
	}
	criticalLine := figure.Mark{Style: referenceLineStyle}
	hasEqualSizes := slices.Min(sizes) == slices.Max(sizes)
	for k := range 41 {
		n := p.X.DenormalizePosition(float64(k) / 40)
		criticalLine.X, criticalLine.Y = append(criticalLine.X, n), append(criticalLine.Y, getKSCriticalValue(n))
	}
	if hasEqualSizes {
		p.X = figure.NewAxis("subject, in the order of the data", figure.Scale{}, 0, float64(len(c.Subjects)+1))
		criticalLine = figure.NewHorizontalLine(getKSCriticalValue(sizes[0]), referenceLineStyle)
	}
	for _, i := range c.GetPlottedSubjects() {
		s := &c.Subjects[i]
		mark := figure.NewDot(s.N, s.Misfit, getDotStyle(s.FitsPoorly, len(c.Ranked))).
			WithTableRow(i, s.Name).
			WithLegend("subjects")
		if hasEqualSizes {
			mark.X[0] = float64(i + 1)
		}
		if s.FitsPoorly {
			mark.Legend = "fitted poorly"
		}
		p.AddMarks(mark)
	}
	p.AddMarks(criticalLine.WithLegend("exceeded by chance once in 20"))
	return figure.Figure{
		Name:    "misfit",
		Title:   "Does the model fit each subject?",
		Panels:  []figure.Panel{p},
		Caption: "The largest gap between each subject's empirical and fitted distribution functions. The line is Kolmogorov's 95% limit for a fit that is exactly right.",
	}
}

// getKSCriticalValue returns Stephens's approximation to the 95% critical value of the Kolmogorov-Smirnov
// statistic for n values.
func getKSCriticalValue(n float64) float64 { return 1.358 / (math.Sqrt(n) + 0.12 + 0.11/math.Sqrt(n)) }

// DrawWorstFits plots the empirical and fitted CDFs of the four subjects with the largest misfit relative
// to its critical value.
func (c *Cohort) DrawWorstFits() figure.Figure {
	subjects := slices.Clone(c.Ranked)
	getRelativeMisfit := func(i int) float64 { return c.Subjects[i].Misfit / getKSCriticalValue(c.Subjects[i].N) }
	slices.SortStableFunc(
		subjects,
		func(i, j int) int { return cmp.Compare(getRelativeMisfit(j), getRelativeMisfit(i)) },
	)
	subjects = subjects[:min(len(subjects), 4)]
	f := figure.Figure{
		Name:        "worst-fits",
		Title:       "The fit against the values",
		ColumnCount: min(len(subjects), 2),
		Compact:     true,
		Caption:     "Empirical and fitted distribution functions.",
	}
	if len(c.Ranked) > len(subjects) {
		f.Title = "The subjects fitted least well"
		f.Caption = "Empirical and fitted distribution functions, where the gap between them is largest for the number of values."
	}
	t := c.model.GetPreprocessor().Transform
	for _, i := range subjects {
		s := &c.Subjects[i]
		empiricalCDF := figure.Mark{Style: figure.Style{Color: figure.Foreground, Width: 1.2}, Legend: "values"}
		cumulative := 0.0
		for _, interval := range c.data[i].Intervals {
			if !math.IsInf(interval.Lower, 0) {
				empiricalCDF.X = append(empiricalCDF.X, t.ApplyInverse(interval.Lower))
				empiricalCDF.Y = append(empiricalCDF.Y, cumulative)
			}
			cumulative += interval.Count / c.data[i].N
			if !math.IsInf(interval.Upper, 0) {
				empiricalCDF.X = append(empiricalCDF.X, t.ApplyInverse(interval.Upper))
				empiricalCDF.Y = append(empiricalCDF.Y, cumulative)
			}
		}
		cdf := polyline.ComputeCDF(c.Grid, s.Density).AddPointMasses(s.PointMasses)
		x := c.getSubjectAxis(i)
		x.Min = max(x.Min, min(cdf.FindQuantile(0.002), x.DenormalizePosition(0.8)))
		x.Max = min(x.Max, max(cdf.FindQuantile(0.998), x.DenormalizePosition(0.2)))
		f.Panels = append(
			f.Panels,
			figure.Panel{
				Title:       s.Name,
				X:           x,
				Y:           figure.Axis{Label: "share below", Max: 1.02},
				AspectRatio: 2.1,
				Marks: []figure.Mark{
					newCurveMark(cdf, figure.Style{Color: figure.SkyBlue, Width: 3.5}).WithLegend("fitted"),
					empiricalCDF,
				},
			},
		)
	}
	return f
}
