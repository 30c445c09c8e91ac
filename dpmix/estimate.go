package dpmix

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/dirigo/dirigo/density"
	"github.com/dirigo/dirigo/internal/binning"
	"github.com/dirigo/dirigo/internal/grid"
	"github.com/dirigo/dirigo/internal/parallel"
	"github.com/dirigo/dirigo/internal/preprocess"
	"github.com/dirigo/dirigo/mcmc"
)

// An Estimate is the posterior summary of one subject. Undefined fields are NaN or nil.
type Estimate struct {
	N        float64 // the number of values, censored ones included
	Censored float64 // values known only to lie beyond a limit
	Outside  float64 // values excluded by the truncation window
	// EffectiveN is N reduced for serial dependence; see [density.Sample.GetEffectiveN].
	EffectiveN float64
	// PointMasses are in increasing order of value. Their shares and the integral of Density sum to 1.
	PointMasses []density.PointMass
	// The posterior mean density and its pointwise 95% band, on Result.Grid. The band is widened for
	// serial dependence and for lack of fit.
	Density, Lower, Upper []float64
	// Quantiles are the fitted distribution's at Result.QuantileLevels, and Deciles at 0.1, 0.2, … 0.9
	// whatever those levels are. One beyond a censoring limit is NaN.
	Quantiles, Deciles []float64
	// Distance is the posterior mean distance to the common density, and PDistance the share of
	// simulated new subjects that are at least as far.
	Distance, PDistance float64
	// Misfit is the Kolmogorov–Smirnov distance between the values and Density. FitsPoorly reports that it
	// exceeds both 0.02 and the critical value at level 0.001.
	Misfit     float64
	FitsPoorly bool
}

// newEmptyEstimate returns an estimate that holds only counts and point masses.
func (summarizer *estimator) newEmptyEstimate(subject density.Subject, d *preprocess.Data) Estimate {
	e := Estimate{
		N:           d.GetTotalCount(),
		EffectiveN:  summarizer.opts.GetEffectiveN(subject.Sample, d.GetTotalCount()),
		PointMasses: newPointMasses(d),
		Censored:    d.CensoredCount,
		Outside:     d.TruncatedCount,
		Distance:    math.NaN(),
		PDistance:   math.NaN(),
		Misfit:      math.NaN(),
	}
	for _, pile := range d.PointMasses {
		if summarizer.model.isSaturationLimit(pile.Value) {
			e.Censored += pile.Count
		}
	}
	return e
}

// GetEffectiveN returns the effective sample size of n of a sample's values, or n if Independent is set.
func (o RunOptions) GetEffectiveN(sample *density.Sample, n float64) float64 {
	if o.Independent || n == 0 {
		return n
	}
	return n * (sample.GetEffectiveN() / sample.N())
}

// An estimator summarizes draws as estimates on one grid.
type estimator struct {
	model     *Model
	opts      RunOptions
	grid      *grid.Grid // the model's, refined for the scored subjects if necessary
	commonCDF grid.CDF
	simulated []grid.CDF // posterior predictive subjects, for goodness of fit
	workers   []bandWorker
}

func (m *Model) newEstimator(ctx context.Context, scored []density.Subject, opts RunOptions) (*estimator, error) {
	unmet := make([][]binning.ResolutionRequirement, len(scored))
	err := parallel.RunTasks(ctx, opts.Threads, len(scored), func(_, i int) error {
		if !opts.NoCurves {
			d := m.preprocessor.ReadContinuous(scored[i].Sample)
			if hasValues(d) && !m.needsSeparateFit(scored[i], d) {
				unmet[i] = m.grid.FilterUnmet(listRequirements(m.preprocessor, binning.NewCells(m.preprocessor, d), d))
			}
		}
		return nil
	})
	r := &estimator{
		model:     m,
		opts:      opts,
		grid:      m.grid.Refine(slices.Concat(unmet...)),
		commonCDF: m.grid.NewCDF(m.common),
	}
	r.workers = make([]bandWorker, parallel.GetWorkerCount(opts.Threads, math.MaxInt))
	if m.Metric == density.GoodnessOfFit && m.Subjects > 1 {
		r.simulated = m.simulateCDFs(opts.Seed, 1000)
	}
	return r, err
}

// hasValues reports whether the counts, which may be fractions, round to at least one value.
func hasValues(d *preprocess.Data) bool { return d.N >= 0.6 }

func (summarizer *estimator) newResult(subjectCount int) *Result {
	result := &Result{
		Model:    summarizer.model,
		Grid:     slices.Clone(summarizer.grid.X),
		Subjects: make([]Estimate, subjectCount),
	}
	result.Common = summarizer.grid.ComputeDensity(
		summarizer.grid.ResampleCurve(summarizer.model.grid, summarizer.model.common),
	)
	floats.Scale(summarizer.model.commonPointMasses.getContinuousShare(), result.Common)
	result.QuantileLevels = summarizer.opts.GetQuantileLevels()
	if summarizer.opts.KeepDraws {
		result.Draws = &Draws{subjects: make([][][]float32, subjectCount), pointCount: len(summarizer.opts.At)}
	}
	return result
}

// estimateSubject summarizes a subject's draws. Everything but its curves is computed on subjectGrid, which
// does not depend on the other scored subjects.
func (summarizer *estimator) estimateSubject(
	worker int,
	subject density.Subject,
	d *preprocess.Data,
	samplerCount int,
	subjectGrid *grid.Grid,
	drawBuffers [mcmc.Chains]*drawBuffer,
	distance float64,
) Estimate {
	e := summarizer.newEmptyEstimate(subject, d)
	w := &summarizer.workers[worker]
	mean := w.summarizeDraws(subjectGrid, drawBuffers, !summarizer.opts.NoCurves && subjectGrid == summarizer.grid)
	cdf := subjectGrid.NewCDF(mean)
	e.Quantiles = summarizer.model.computeQuantiles(cdf, d, summarizer.opts.GetQuantileLevels())
	e.Deciles = summarizer.model.computeQuantiles(cdf, d, RunOptions{}.GetQuantileLevels())
	cuts := grid.NewCutPoints(d.RestoreSpike(), cdf.GetQuantile)
	share := pointMasses(e.PointMasses).getContinuousShare()
	n := min(float64(samplerCount), d.N)
	misfit := cuts.ComputeKSDistance(cdf)
	e.Misfit = share * misfit
	e.FitsPoorly = e.Misfit > 0.02 && misfit > 1.95/math.Sqrt(n)
	switch {
	case summarizer.model.Subjects == 1:
		e.Distance = 0
	case summarizer.model.Metric == density.GoodnessOfFit:
		e.Distance, e.PDistance = summarizer.testGoodnessOfFit(subject.Name, d.RestoreSpike())
	default:
		e.Distance = distance
		if summarizer.model.hasSeparatedParts(d) {
			e.Distance = summarizer.model.computeWholeDistance(subjectGrid, d, drawBuffers)
		}
		e.PDistance = computePValue(summarizer.model.nullDistances, e.Distance)
	}
	if !summarizer.opts.NoCurves {
		if subjectGrid != summarizer.grid {
			mean = w.summarizeDraws(summarizer.grid, drawBuffers, true)
		}
		e.Density = summarizer.grid.ComputeDensity(mean)
		e.Lower = summarizer.grid.ComputeDensity(w.lower)
		e.Upper = summarizer.grid.ComputeDensity(w.upper)
		dependence := n / (d.N * e.EffectiveN / e.N)
		e.adjustBand(max(1, dependence, cuts.ComputeDispersion(cdf, n)))
		e.addDiscretizationError(summarizer.grid.X)
	}
	return e
}

// computeQuantiles returns, in the data's units, the quantiles of a subject with data d and the continuous part cdf.
// One beyond a censoring limit is NaN.
func (m *Model) computeQuantiles(cdf grid.CDF, d *preprocess.Data, levels []float64) []float64 {
	lower, upper := d.GetUncensoredRange()
	masses := newPointMasses(d)
	quantiles := make([]float64, len(levels))
	for i, level := range levels {
		x, z := masses.computeQuantile(m.preprocessor.Transform, cdf, level)
		if z > upper && d.IsRightCensored || z < lower && d.IsLeftCensored || math.IsNaN(z) && m.isSaturationLimit(x) {
			x = math.NaN()
		}
		quantiles[i] = x
	}
	return quantiles
}
