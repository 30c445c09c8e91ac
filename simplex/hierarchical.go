package simplex

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/dirigo/dirigo/internal/numeric/random"
	"github.com/dirigo/dirigo/internal/parallel"
	"github.com/dirigo/dirigo/internal/sampling"
	"github.com/dirigo/dirigo/internal/tilted"
	"github.com/dirigo/dirigo/internal/tilted/importance"
	"github.com/dirigo/dirigo/internal/tilted/likelihood"
	"github.com/dirigo/dirigo/mcmc"
)

// HierarchicalOptions give the priors and the iteration limit of a hierarchical fit. The zero value works.
//
// The free alphas are their sum A times proportions that are uniform on the simplex, and
// A/(A + Total) is uniform on (0, 1). Under [Selection], (1+σ)/(2+σ) is uniform on (0, 1), so that
// either sign has probability ½. Under [ExpSelection], σ is normal about 0.
type HierarchicalOptions struct {
	Total         float64 // the prior median of A; default the number of free alphas
	SigmaSD       float64 // the prior standard deviation of σ under ExpSelection; default 5m
	MaxIterations int     // of each chain; default 20,000
	Progress      func(done, expected int)
}

// A Hierarchy is the posterior distribution of a fit's parameters.
type Hierarchy struct {
	mcmc.Diagnostics
	// Alpha and Sigma hold the draws, chain after chain.
	Alpha [][]float64
	Sigma []float64

	fit *Fit
}

// maxHierarchicalParameters limits the number of parameters, as the sampler keeps a dense matrix of them.
const maxHierarchicalParameters = 2000

// Hierarchical assigns priors to the estimated parameters, and samples their posterior by Hamiltonian Monte Carlo
// until convergence or opts.MaxIterations. For counts it also applies when there is no finite estimate.
func (f *Fit) Hierarchical(ctx context.Context, opts HierarchicalOptions) (*Hierarchy, error) {
	if !(opts.Total >= 0 && opts.Total < 1e9 && opts.SigmaSD >= 0 && opts.SigmaSD < 1e9) {
		return nil, fmt.Errorf(
			"the prior scales must be positive and below 1e9; got Total = %g and SigmaSD = %g",
			opts.Total,
			opts.SigmaSD,
		)
	}
	objective := f.newObjective(ctx, f.opts.FreeSigma)
	d := objective.GetDimension()
	switch {
	case len(f.freeIndices) < 2:
		return nil, errors.New("a hierarchical fit needs at least 2 observed categories")
	case d == 0:
		return nil, errors.New("every parameter is fixed; a hierarchical fit needs a free alpha or sigma")
	case d > maxHierarchicalParameters:
		return nil, fmt.Errorf(
			"a hierarchical fit takes up to %d parameters, not %d; merge rare categories, or make the alphas equal",
			maxHierarchicalParameters,
			d,
		)
	case f.untiltedMaximum == nil && !f.isCounts:
		return nil, errors.New(
			"the samples do not vary, so the posterior of alpha is improper; give more samples, or fix an alpha",
		)
	}
	start := f.applyFixedAlpha(slices.Repeat([]float64{1}, len(f.freeIndices)))
	if f.Status != NoFiniteEstimate {
		start = f.getInitialAlpha()
	}
	objective.Family = f.newFamily(start, 1)
	freeCount := len(slices.DeleteFunc(slices.Clone(objective.CoordinateIndices), func(c int) bool { return c < 0 }))
	opts.Total = cmp.Or(opts.Total, float64(freeCount))
	opts.SigmaSD = cmp.Or(opts.SigmaSD, float64(5*len(f.freeIndices)))
	transformedSigma := 0.0
	if objective.FreeSigma {
		objective.Family = &likelihood.FamilyWithPrior{Family: objective.Family, SigmaSD: opts.SigmaSD}
	} else if objective.Family != nil {
		transformedSigma = objective.Family.TransformSigma(f.Sigma)
	}
	objective.AddPrior = func(point *likelihood.Point) { objective.AddAlphaPrior(point, opts.Total) }
	mode := objective.MaximizeFrom(start, transformedSigma)
	root := objective.ComputeCovarianceRoot(mode)
	if objective.Err != nil {
		return nil, objective.Err
	}
	quantities := make([]sampling.Quantity, objective.GetDimension()+1)
	for k, c := range slices.Backward(objective.CoordinateIndices) {
		if c >= 0 {
			quantities[c].Name = fmt.Sprintf("alpha[%d]", f.freeIndices[k]+1)
		}
	}
	quantities[objective.FreeAlphaCount].Name = "sigma"
	quantities[objective.GetDimension()].Name = "the sum of alpha"
	if objective.FreeAlphaCount == 0 {
		quantities = quantities[:1]
	}
	result, err := sampling.RunChains(
		ctx,
		quantities,
		func(_ int, rng *rand.Rand) sampling.Chain { return likelihood.NewHMCChain(*objective, mode, root, rng) },
		sampling.Options{
			Seed: f.opts.Seed, StreamName: "hierarchy", Threads: f.opts.Threads, Progress: opts.Progress,
			Warmup: 150, MinDraws: 500, MaxIterations: cmp.Or(opts.MaxIterations, 20_000),
		},
	)
	if err != nil {
		return nil, err
	}
	h := &Hierarchy{Diagnostics: result.Diagnostics, fit: f}
	h.collectDraws(objective, mode, result)
	return h, nil
}

// collectDraws turns the draws, which are offsets from the mode, into parameters.
func (h *Hierarchy) collectDraws(objective *likelihood.Objective, mode *likelihood.Point, result *sampling.Result) {
	for chain := range mcmc.Chains {
		for i := range result.CountDrawsPerChain() {
			alpha := slices.Clone(mode.Alpha)
			sigma := h.fit.Sigma
			for k, c := range objective.CoordinateIndices {
				if c >= 0 {
					alpha[k] = math.Exp(mode.X[c] + result.GetDraw(chain, i, c))
				}
			}
			if objective.FreeSigma {
				sigma = objective.Family.ComputeSigma(
					mode.TransformedSigma + result.GetDraw(chain, i, objective.FreeAlphaCount),
				)
			}
			h.Alpha = append(h.Alpha, h.fit.scatterValues(make([]float64, h.fit.categoryCount), alpha))
			h.Sigma = append(h.Sigma, sigma)
		}
	}
}

// Summary returns the posterior medians, and central intervals at a level such as 0.95. The priors
// have heavy tails, so the means need not exist.
func (h *Hierarchy) Summary(level float64) (alpha []float64, sigma float64, intervals *Intervals, err error) {
	if err := checkLevels(level); err != nil {
		return nil, 0, nil, err
	}
	if len(h.Alpha) == 0 {
		return nil, 0, nil, errNoDraws
	}
	summarizeDraws := func(value func(draw int) float64) (float64, Interval) {
		draws := make([]float64, len(h.Alpha))
		for d := range draws {
			draws[d] = value(d)
		}
		slices.Sort(draws)
		getQuantile := func(p float64) float64 { return stat.Quantile(p, stat.Empirical, draws, nil) }
		return getQuantile(0.5), Interval{getQuantile((1 - level) / 2), getQuantile((1 + level) / 2)}
	}
	alpha = make([]float64, len(h.Alpha[0]))
	intervals = &Intervals{Alpha: make([]Interval, len(h.Alpha[0]))}
	for i := range alpha {
		alpha[i], intervals.Alpha[i] = summarizeDraws(func(d int) float64 { return h.Alpha[d][i] })
	}
	_, intervals.Total = summarizeDraws(func(d int) float64 { return floats.Sum(h.Alpha[d]) })
	sigma, intervals.Sigma = summarizeDraws(func(d int) float64 { return h.Sigma[d] })
	return alpha, sigma, intervals, nil
}

var errNoDraws = errors.New("the hierarchy has no draws; increase the iteration limit")

// Samples returns each sample's posterior mean frequencies, and central intervals if level is not 0.
// Both account for the uncertainty in alpha and sigma: they mix the posteriors at 400 of the draws.
func (h *Hierarchy) Samples(ctx context.Context, level float64) (means [][]float64, intervals [][]Interval, err error) {
	f := h.fit
	switch {
	case f == nil || len(h.Alpha) == 0:
		return nil, nil, errNoDraws
	case !f.isCounts:
		return nil, nil, errNotCounts
	case level != 0:
		intervals = make([][]Interval, len(f.rows))
		err = checkLevels(level)
	}
	if err != nil {
		return nil, nil, err
	}
	const drawsPerParameter = 10 // draws of the frequencies for each of the parameters
	usedDrawCount := min(400, len(h.Alpha))
	means = tilted.NewMatrix(len(f.rows), f.categoryCount)
	err = parallel.RunTasks(ctx, f.opts.Threads, len(f.rows), func(_, r int) error {
		rng := random.NewStream(f.opts.Seed, fmt.Sprint("sample ", r))
		counts := f.scatterValues(make([]float64, f.categoryCount), f.rows[r])
		var draws *importance.WeightedSample
		if level != 0 {
			draws = importance.NewWeightedSample(len(f.freeIndices), usedDrawCount*drawsPerParameter)
		}
		for u := range usedDrawCount {
			d := u * len(h.Alpha) / usedDrawCount
			posterior, err := New(
				floats.AddTo(make([]float64, f.categoryCount), h.Alpha[d], counts),
				replaceSigma(f.opts.Tilt, h.Sigma[d]),
			)
			if err != nil {
				return err
			}
			floats.AddScaled(means[r], 1/float64(usedDrawCount), posterior.Mean())
			if level != 0 {
				fillSample(draws, posterior.Sampler(rng), u*drawsPerParameter, drawsPerParameter)
			}
		}
		if level != 0 {
			endpoints := draws.ComputeQuantiles([]float64{(1 - level) / 2, (1 + level) / 2})
			intervals[r] = f.scatterIntervals(endpoints)
		}
		return nil
	})
	return means, intervals, err
}
