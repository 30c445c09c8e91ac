package dpmix

import (
	"cmp"
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/dirigo/dirigo/density"
	"github.com/dirigo/dirigo/internal/binning"
	"github.com/dirigo/dirigo/internal/grid"
	"github.com/dirigo/dirigo/internal/numeric/random"
	"github.com/dirigo/dirigo/internal/parallel"
	"github.com/dirigo/dirigo/internal/preprocess"
	"github.com/dirigo/dirigo/internal/sampling"
	"github.com/dirigo/dirigo/mcmc"
)

// A Result holds the densities of some subjects, and their distances to the common one.
type Result struct {
	Model       *Model
	Grid        []float64 // increasing, in the data's units; fine and wide enough for the trapezoid rule
	Common      []float64 // the mean of the fitted subjects' densities, without their point masses
	Subjects    []Estimate
	Diagnostics mcmc.Diagnostics
	Draws       *Draws // only with RunOptions.KeepDraws

	QuantileLevels []float64 // the levels of each Estimate.Quantiles
}

// A subjectSubset is some of the subjects, with their indices in the input.
type subjectSubset struct {
	subjects []density.Subject
	indices  []int
}

func (subset *subjectSubset) addSubject(index int, s density.Subject) {
	subset.subjects = append(subset.subjects, s)
	subset.indices = append(subset.indices, index)
}

// partitionSubjects separates the subjects to fit from those to score. A nil isReference selects all for fitting.
func partitionSubjects(
	subjects []density.Subject,
	isReference func(density.Subject) bool,
) (fitted, scored subjectSubset) {
	for i, s := range subjects {
		if isReference == nil || isReference(s) {
			fitted.addSubject(i, s)
		} else {
			scored.addSubject(i, s)
		}
	}
	return fitted, scored
}

// A cohort holds the read-only data of the fitted subjects, which the chains share.
type cohort struct {
	model       *Model
	prior       resolvedPrior
	names       []string
	indices     []int // in the input, of the subjects that have data
	data        []*preprocess.Data
	cells       []*binning.Cells
	pooled      *binning.Cells
	calculators []grid.DistanceCalculator
}

// Fit fits the subjects jointly: with two levels, or with one if only one of them has data. Result.Subjects
// follows their order. A run that has not converged is not an error; see Result.Diagnostics.
func Fit(ctx context.Context, subjects []density.Subject, opts Options) (*Result, error) {
	if err := opts.Validate(); err != nil {
		return nil, err
	}
	fitted, _ := partitionSubjects(subjects, opts.Reference)
	preprocessor, data, err := preprocess.New(fitted.subjects, opts.Scale, opts.Limits)
	if err != nil {
		return nil, err
	}
	return FitPreprocessed(ctx, subjects, preprocessor, data, opts)
}

// FitPreprocessed is [Fit] for a caller that has validated opts and preprocessed the subjects that opts.Reference
// selects; data holds those, in order, and is not modified. Its parameter types are internal: it serves the
// other packages of this module.
func FitPreprocessed(
	ctx context.Context,
	subjects []density.Subject,
	preprocessor *preprocess.Preprocessor,
	data []*preprocess.Data,
	opts Options,
) (*Result, error) {
	fitted, scored := partitionSubjects(subjects, opts.Reference)
	if preprocessor == nil || len(data) != len(fitted.subjects) {
		return nil, errors.New(
			"FitPreprocessed requires a preprocessor, and one element of data per fitted subject; use Fit",
		)
	}
	if preprocess.AreConstant(fitted.subjects) {
		return nil, errConstant
	}
	support, data, err := preprocessor.FitSupport(fitted.subjects, data, opts.Scale, opts.Bounds)
	if err != nil {
		return nil, err
	}
	c, err := newCohort(ctx, support, fitted, data, opts)
	if err != nil {
		return nil, err
	}
	c.model.sharedPreprocessor = preprocessor
	if len(c.data) == 1 && len(scored.subjects) > 0 {
		return nil, errOneLevel
	}
	run, chains, err := c.runChains(ctx, opts)
	if err != nil {
		return nil, err
	}
	err = parallel.RunTasks(ctx, opts.Threads, len(c.data), func(_, i int) error {
		addSpikeDraws(opts.Seed, c.names[i], c.data[i], getDrawBuffers(chains, i))
		return nil
	})
	if err != nil {
		return nil, err
	}
	c.model.storePosterior(c, run, chains)
	c.model.simulateWholeDistances(opts.Seed)
	summarizer, err := c.model.newEstimator(ctx, scored.subjects, opts.RunOptions)
	if err != nil {
		return nil, err
	}
	result := summarizer.newResult(len(subjects))
	result.Diagnostics = run.Diagnostics
	for i, d := range data {
		result.Subjects[fitted.indices[i]] = summarizer.newEmptyEstimate(fitted.subjects[i], d)
	}
	err = parallel.RunTasks(ctx, opts.Threads, len(c.indices), func(worker, i int) error {
		distanceIndex := c.getSubjectOffset(i, len(opts.At))
		result.Subjects[c.indices[i]] = summarizer.estimateSubject(
			worker,
			subjects[c.indices[i]],
			c.data[i],
			c.cells[i].N,
			c.model.grid,
			getDrawBuffers(chains, i),
			run.Summaries[distanceIndex].Mean,
		)
		summarizer.storeDraws(result, c.indices[i], c.data[i], run, distanceIndex)
		return nil
	})
	if err != nil {
		return nil, err
	}
	if result.Draws != nil {
		result.Draws.concentrations = [2][]float32{extractColumn(run, alpha0Index), extractColumn(run, alpha00Index)}
	}
	return result, summarizer.scoreSubjects(ctx, result, scored)
}

func newCohort(
	ctx context.Context,
	preprocessor *preprocess.Preprocessor,
	fitted subjectSubset,
	data []*preprocess.Data,
	opts Options,
) (*cohort, error) {
	c := &cohort{}
	for i, d := range data {
		if hasValues(d) {
			c.indices = append(c.indices, fitted.indices[i])
			c.names = append(c.names, fitted.subjects[i].Name)
			c.data = append(c.data, d)
		}
	}
	if len(c.data) == 0 {
		return nil, preprocess.ErrNoValues
	}
	c.cells = make([]*binning.Cells, len(c.data))
	requirements := make([][]binning.ResolutionRequirement, len(c.data))
	err := parallel.RunTasks(ctx, opts.Threads, len(c.data), func(_, i int) error {
		c.cells[i] = binning.NewCells(preprocessor, c.data[i])
		requirements[i] = listRequirements(preprocessor, c.cells[i], c.data[i])
		return nil
	})
	if err != nil {
		return nil, err
	}
	pool := binning.PoolSubjects(c.cells)
	c.pooled = binning.NewCells(preprocessor, pool)
	c.prior = opts.Prior.applyDefaults(
		opts.Model,
		len(c.data),
		preprocessor.WithinSubjectSD,
		computeMedianPeakWidth(c.cells),
	)
	c.model = &Model{preprocessor: preprocessor, grid: grid.New(preprocessor, slices.Concat(requirements...))}
	c.model.Kind = cmp.Or(opts.Model, Finite)
	c.model.Metric = cmp.Or(opts.Metric, density.Hellinger)
	c.model.Subjects = len(c.data)
	c.model.Frequentist = opts.Frequentist
	c.model.setCensoringLimits(c.data)
	lower, upper := c.model.getUncensoredRange()
	for p := 0.1; p < 0.95; p += 0.1 {
		z := pool.ComputeQuantile(p)
		if z >= lower && z <= upper {
			c.model.deciles = append(c.model.deciles, float32(z))
		}
	}
	c.model.initializeDerivedFields()
	for _, d := range c.data {
		c.calculators = append(c.calculators, c.model.newDistanceCalculator(c.model.coarseGrid, d))
	}
	return c, nil
}

// computeMedianPeakWidth returns the median over subjects of the width of their sharpest peak, which is
// infinite for a subject without one. A majority of tied values counts as a peak.
func computeMedianPeakWidth(subjects []*binning.Cells) float64 {
	widths := make([]float64, len(subjects))
	for i, cells := range subjects {
		widths[i] = math.Inf(1)
		if cells.IsPeaked || cells.N >= 5 && 2*int(slices.Max(cells.Counts)) > cells.N {
			widths[i] = 2 * cells.Width
		}
	}
	return preprocess.ComputeUpperMedian(widths)
}

// runChains runs the MCMC chains. With opts.Frequentist, it first fixes the population at its
// maximum-likelihood estimate.
func (c *cohort) runChains(ctx context.Context, opts Options) (*sampling.Result, []*fitChain, error) {
	schedule := c.getFitSchedule(opts)
	var estimate *population
	if opts.Frequentist {
		rng := random.NewStream(opts.Seed, "maximum likelihood")
		s := c.initializeSampler(rng, 1)
		for i := 0; i < 3*schedule.Warmup && ctx.Err() == nil; i++ {
			s.Step(rng, min(1, float64(i)/float64(schedule.Warmup)))
		}
		estimate = new(s.runStochasticEM(rng, func() bool { return ctx.Err() != nil }))
	}
	chains := make([]*fitChain, mcmc.Chains)
	schedule.IsPrecise = c.newPrecisionTest(chains, len(opts.At))
	run, err := sampling.RunChains(ctx, c.listQuantities(opts), func(k int, rng *rand.Rand) sampling.Chain {
		s := c.initializeSampler(rng, k)
		if estimate != nil {
			s.components = slices.Clone(estimate.components)
			s.isPopulationFixed = true
			s.alpha00 = math.NaN()
		}
		chains[k] = newFitChain(c, s, opts.At)
		return chains[k]
	}, schedule)
	return run, chains, err
}

func (c *cohort) initializeSampler(rng *rand.Rand, chain int) *sampler {
	s := newSampler(rng, c.cells, &c.prior, c.model.preprocessor.WithinSubjectSD)
	if c.prior.isOneLevel {
		s.initializeOneLevel()
	} else {
		s.initializeTwoLevel(rng, c.pooled, chain, c.model.preprocessor.WithinSubjectSD)
	}
	return s
}
