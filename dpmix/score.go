package dpmix

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"sync"

	"github.com/dirigo/dirigo/density"
	"github.com/dirigo/dirigo/internal/binning"
	"github.com/dirigo/dirigo/internal/grid"
	"github.com/dirigo/dirigo/internal/numeric/kernels"
	"github.com/dirigo/dirigo/internal/parallel"
	"github.com/dirigo/dirigo/internal/preprocess"
	"github.com/dirigo/dirigo/internal/sampling"
	"github.com/dirigo/dirigo/mcmc"
)

// Score estimates new subjects' densities, and their distances to the common one, without changing the model.
// A subject's estimate depends on the seed, its name and its values, and on no other subject.
func (m *Model) Score(ctx context.Context, subjects []density.Subject, opts RunOptions) (*Result, error) {
	if m.grid == nil {
		return nil, errNotFitted
	}
	if m.Subjects == 1 {
		return nil, errOneLevel
	}
	if err := opts.validateRunOptions(); err != nil {
		return nil, err
	}
	r, err := m.newEstimator(ctx, subjects, opts)
	if err != nil {
		return nil, err
	}
	result := r.newResult(len(subjects))
	result.Diagnostics = mcmc.Diagnostics{Converged: m.Converged, MaxRHat: 1, MinESS: math.Inf(1)}
	if !m.Converged {
		result.Diagnostics.Shortfall = "the saved model's own fit had not converged"
	}
	var all subjectSubset
	for i, s := range subjects {
		all.addSubject(i, s)
	}
	return result, r.scoreSubjects(ctx, result, all)
}

// scoreSubjects sets the scored subjects' estimates in result, and joins their diagnostics to it.
func (summarizer *estimator) scoreSubjects(ctx context.Context, result *Result, scored subjectSubset) error {
	subjects := scored.subjects
	if len(subjects) == 0 {
		return nil
	}
	var priors [mcmc.Chains][]priorVariants
	for k, chain := range summarizer.model.populations {
		for i := range chain {
			priors[k] = append(priors[k], chain[i].buildPriorVariants(summarizer.model.preprocessor.WithinSubjectSD))
		}
	}
	var mutex sync.Mutex
	done := 0
	diagnostics := make([]*mcmc.Diagnostics, len(subjects))
	separateGrids := make([][]float64, len(result.Subjects))
	err := parallel.RunTasks(ctx, summarizer.opts.Threads, len(subjects), func(worker, i int) (err error) {
		index := scored.indices[i]
		d := summarizer.model.preprocessor.ReadContinuous(subjects[i].Sample)
		if summarizer.model.needsSeparateFit(subjects[i], d) {
			diagnostics[i], separateGrids[index] = summarizer.fitSeparately(ctx, result, index, subjects[i], d)
		}
		if diagnostics[i] == nil {
			diagnostics[i], err = summarizer.scoreSubject(ctx, worker, result, index, subjects[i], d, &priors)
		}
		if summarizer.opts.Progress != nil {
			mutex.Lock()
			defer mutex.Unlock()
			done++
			summarizer.opts.Progress("scoring", done, len(subjects))
		}
		return err
	})
	for _, d := range diagnostics {
		if d != nil {
			result.Diagnostics = result.Diagnostics.Join(*d)
		}
	}
	if err == nil && !summarizer.opts.NoCurves {
		result.mergeGrids(separateGrids)
	}
	return err
}

func (summarizer *estimator) scoreSubject(
	ctx context.Context,
	worker int,
	result *Result,
	index int,
	s density.Subject,
	d *preprocess.Data,
	priors *[mcmc.Chains][]priorVariants,
) (*mcmc.Diagnostics, error) {
	m := summarizer.model
	result.Subjects[index] = summarizer.newEmptyEstimate(s, d)
	if !hasValues(d) {
		return nil, nil
	}
	cells := binning.NewCells(m.preprocessor, d)
	subjectGrid := m.grid.Refine(m.grid.FilterUnmet(listRequirements(m.preprocessor, cells, d)))
	coarseGrid := m.coarseGrid
	if subjectGrid != m.grid {
		coarseGrid = subjectGrid.Coarsen()
	}
	shared := scoreChain{
		data:       cells,
		evaluator:  m.newCurveEvaluator(coarseGrid, summarizer.opts.At),
		calculator: m.newDistanceCalculator(coarseGrid, d),
		common:     coarseGrid.ResampleCurve(m.grid, m.common),
	}
	schedule := summarizer.opts.getScoreSchedule(s.Name)
	var drawBuffers [mcmc.Chains]*drawBuffer
	run, err := sampling.RunChains(
		ctx,
		m.appendSubjectQuantities(nil, s.Name, len(summarizer.opts.At)),
		func(k int, rng *rand.Rand) sampling.Chain {
			c := shared
			c.subjectState = newSubjectState(cells)
			c.priors = priors[k]
			c.work = newWorkspace(rng)
			drawBuffers[k] = &c.draws
			c.initializeAtoms(6, 0)
			c.ResetResults()
			return &c
		},
		schedule,
	)
	if err != nil {
		return nil, err
	}
	addSpikeDraws(summarizer.opts.Seed, s.Name, d, drawBuffers)
	result.Subjects[index] = summarizer.estimateSubject(
		worker,
		s,
		d,
		cells.N,
		subjectGrid,
		drawBuffers,
		run.Summaries[0].Mean,
	)
	summarizer.storeDraws(result, index, d, run, 0)
	return new(run.Diagnostics), nil
}

// priorVariants are the prior of a scored subject, which may not belong to the fitted population and must not
// be shrunk as if it did. The prior is a mixture of four variants of the population: as fitted, with diffuse
// weights, with diffuse atoms, and with both. The index is a bit mask; each bit has the prior probability
// diffuseProbability.
type priorVariants [4]population

const (
	diffuseWeightsBit  = 1
	diffuseAtomsBit    = 2
	diffuseProbability = 0.1
)

func (p *population) buildPriorVariants(withinSD float64) (v priorVariants) {
	for i := range v {
		factor := 1.0
		broad := defaultBroadShare
		if i&diffuseWeightsBit != 0 {
			factor = min(1, 4/p.sumShares())
			broad = 0.6
		}
		v[i] = *p.scaleAlpha0(factor)
		v[i].components[0] = newBroadComponent(broad, withinSD, p.hasSlots())
		for k := range v[i].components {
			c := &v[i].components[k]
			if k > 0 && i&diffuseAtomsBit != 0 {
				c.kappa = min(c.kappa/4, 0.5)
				c.shape = min(c.shape, 2.5)
			}
			c.logNormalizer = c.computeLogNormalizer() // computed eagerly, since concurrent chains share it
		}
	}
	return v
}

// A scoreChain samples one subject's cut posterior: it cycles through the fitted population's draws, and does
// not update them.
type scoreChain struct {
	subjectState
	data       *binning.Cells
	priors     []priorVariants
	sweepCount int
	variant    int
	work       *workspace

	evaluator  *curveEvaluator
	calculator grid.DistanceCalculator
	common     []float32
	gaussians  []kernels.GaussianKernel
	thinner    thinner
	draws      drawBuffer
}

// sweepsPerPopulation is the number of sweeps that a chain makes with each draw of the population.
const sweepsPerPopulation = 4

// Step implements sampling.Chain.
func (c *scoreChain) Step(rng *rand.Rand, warmupFraction float64) {
	v := &c.priors[c.sweepCount/sweepsPerPopulation%len(c.priors)]
	if c.sweepCount%sweepsPerPopulation == 0 {
		c.cells = c.data.ScaleCounts(getTemperedCount(c.data.N, warmupFraction))
		c.assignComponents(rng, &v[c.variant])
	}
	c.sweepCount++
	c.updateVariant(rng, v)
	c.runSweep(rng, &v[c.variant], c.work)
}

// updateVariant makes a Metropolis step on one bit of the variant, with atoms and weights integrated out.
func (c *scoreChain) updateVariant(rng *rand.Rand, v *priorVariants) {
	flippedBit := 1 << (c.sweepCount % 2)
	from, to := &v[c.variant], &v[c.variant^flippedBit]
	logRatio := math.Log(diffuseProbability / (1 - diffuseProbability))
	n := 0.0
	if c.variant&flippedBit != 0 {
		logRatio = -logRatio
	}
	for l := range c.atoms {
		a := &c.atoms[l]
		n += a.stats.n
		if flippedBit == diffuseWeightsBit {
			logRatio += to.components[a.component].computeLogWeight(
				a.stats.n,
			) - from.components[a.component].computeLogWeight(
				a.stats.n,
			)
		} else {
			logRatio += to.components[a.component].computeLogMarginal(
				a.stats,
				c.varianceFloor,
			) - from.components[a.component].computeLogMarginal(
				a.stats,
				c.varianceFloor,
			)
		}
	}
	if flippedBit == diffuseWeightsBit {
		a := to.sumShares()
		b := from.sumShares()
		logRatio += kernels.Lgamma(a) - kernels.Lgamma(a+n) - kernels.Lgamma(b) + kernels.Lgamma(b+n)
	}
	if acceptMetropolis(rng, logRatio) {
		c.variant ^= flippedBit
	}
}

// assignComponents labels the atoms with the components of a new population. In decreasing order of count,
// each takes a free slot with probability proportional to its collapsed posterior, or is dropped if none is
// free.
func (s *subjectState) assignComponents(rng *rand.Rand, p *population) {
	slices.SortFunc(s.atoms, func(a, b atom) int { return cmp.Compare(b.stats.n, a.stats.n) })
	atoms := s.atoms
	s.atoms = s.atoms[:0]
	for _, a := range atoms {
		best := math.Inf(-1)
		for k := range p.components {
			c := &p.components[k]
			if c.slotCount > 0 && s.findAtomInSlot(k, c.slotCount-1) >= 0 {
				continue
			}
			// The Gumbel-max trick: the largest log weight plus Gumbel noise is a categorical draw.
			score := s.computeLogCollapsed(c, &a) + kernels.Log(float64(max(c.slotCount, 1))/rng.ExpFloat64())
			if score > best {
				best = score
				a.component = k
			}
		}
		if !math.IsInf(best, -1) {
			s.atoms = append(s.atoms, a)
		}
	}
}

// ResetResults implements sampling.Resetter.
func (c *scoreChain) ResetResults() {
	c.thinner = thinner{limit: 128}
	c.draws = drawBuffer{}
}

// Record implements sampling.Chain.
func (c *scoreChain) Record(_ *rand.Rand, draw []float64) {
	c.gaussians = c.appendKernels(c.gaussians[:0])
	keep, halve := c.thinner.shouldKeepDraw()
	c.draws.addDraw(c.gaussians, keep, halve)
	masses, pointCount := c.evaluator.evaluateCurve(c.gaussians)
	draw[0] = c.calculator.ComputeDistance(masses, c.common, c.evaluator.scratch)
	c.evaluator.recordDensities(draw[1:], pointCount)
}
