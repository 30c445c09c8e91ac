package simplex

import (
	"cmp"
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/dirigo/dirigo/internal/numeric/special"
)

// AnalysisOptions select what [Analyze] computes. The zero value gives the estimates from counts.
type AnalysisOptions struct {
	FitOptions
	Frequencies bool // the rows are frequencies, and not counts
	// Hierarchical, if not nil, replaces the maximum-likelihood estimates by posterior medians.
	Hierarchical *HierarchicalOptions
	// SampleMeans adds each sample's posterior mean frequencies. It applies only to counts.
	SampleMeans bool
	// Inference adds the intervals, the test of sigma = 0 and each sample's goodness-of-fit p-value.
	Inference bool
	Level     float64 // of the intervals; default 0.95
}

// An Analysis is a fit with the quantities derived from it. Those that were not requested are nil.
type Analysis struct {
	Fit *Fit
	// Hierarchy is nil also if only one category was observed, since nothing is then uncertain.
	Hierarchy *Hierarchy
	Alpha     []float64 // the estimate, or the posterior median
	Sigma     float64
	Intervals *Intervals
	// Theta is nil unless a plain Dirichlet was fitted to counts. It is NaN if there is only one sample
	// or one observed category.
	Theta           *Theta
	Gain            *Gain
	Means           [][]float64 // by sample and category
	SampleIntervals [][]Interval
	// PValues are those of [Fit.Misfit], and QValues their Benjamini-Hochberg adjustment.
	PValues, QValues []float64
}

// Analyze fits a tilted Dirichlet to rows, one for each sample, and derives what opts requests.
func Analyze(ctx context.Context, rows [][]float64, opts AnalysisOptions) (*Analysis, error) {
	opts.Level = cmp.Or(opts.Level, 0.95)
	fitRows := FitCounts
	if opts.Frequencies {
		fitRows = FitFrequencies
		opts.SampleMeans = false
	}
	fit, err := fitRows(ctx, rows, opts.FitOptions)
	if err != nil {
		return nil, err
	}
	a := &Analysis{Fit: fit, Alpha: fit.Alpha, Sigma: fit.Sigma}
	isDegenerate := !opts.Frequencies && a.hasOnePositiveAlpha() && fit.LogLik == 0
	if opts.Hierarchical == nil || isDegenerate {
		err = a.addLikelihoodInference(ctx, opts)
	} else {
		err = a.addHierarchicalInference(ctx, opts)
	}
	if err != nil {
		return nil, err
	}
	if !opts.Frequencies && (opts.Tilt == nil || opts.Tilt.String() == None().String()) {
		a.Theta = new(ComputeTheta(a.Alpha, a.Intervals))
		if len(rows) < 2 || a.hasOnePositiveAlpha() {
			a.Theta = &Theta{math.NaN(), Interval{math.NaN(), math.NaN()}}
		}
	}
	return a, nil
}

// addLikelihoodInference adds the empirical Bayes means, profile-likelihood intervals and bootstrap tests.
func (a *Analysis) addLikelihoodInference(ctx context.Context, opts AnalysisOptions) (err error) {
	if opts.SampleMeans {
		a.Means, err = a.Fit.Means(ctx)
	}
	if opts.SampleMeans && opts.Inference && err == nil {
		a.SampleIntervals, err = a.Fit.SampleIntervals(ctx, opts.Level)
	}
	if !opts.Inference || err != nil {
		return err
	}
	a.Intervals, err = a.Fit.Intervals(ctx, opts.Level)
	if err != nil {
		return err
	}
	if opts.FreeSigma {
		gain, err := a.Fit.Gain(ctx)
		if err != nil {
			return err
		}
		a.Gain = &gain
	}
	return a.addGoodnessOfFit(ctx)
}

// addHierarchicalInference samples the posterior of alpha and sigma by MCMC, and summarizes it.
func (a *Analysis) addHierarchicalInference(ctx context.Context, opts AnalysisOptions) (err error) {
	a.Hierarchy, err = a.Fit.Hierarchical(ctx, *opts.Hierarchical)
	if err != nil {
		return err
	}
	a.Alpha, a.Sigma, a.Intervals, err = a.Hierarchy.Summary(opts.Level)
	if err != nil {
		return err
	}
	sampleLevel := 0.0 // no intervals
	if opts.Inference {
		sampleLevel = opts.Level
		err = a.addGoodnessOfFit(ctx)
	}
	if opts.SampleMeans && err == nil {
		a.Means, a.SampleIntervals, err = a.Hierarchy.Samples(ctx, sampleLevel)
	}
	return err
}

func (a *Analysis) addGoodnessOfFit(ctx context.Context) (err error) {
	a.PValues, err = a.Fit.Misfit(ctx)
	a.QValues = special.AdjustBenjaminiHochberg(a.PValues)
	return err
}

func (a *Analysis) hasOnePositiveAlpha() bool {
	return floats.Count(func(alpha float64) bool { return alpha > 0 }, a.Alpha) == 1
}
