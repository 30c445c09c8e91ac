package popgen

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/dirigo/dirigo/internal/numeric/random"
	"github.com/dirigo/dirigo/internal/sampling"
	"github.com/dirigo/dirigo/mcmc"
	"github.com/dirigo/dirigo/simplex"
)

// An Estimate is a value with its 95% interval.
type Estimate struct{ Value, Lower, Upper float64 }

// HiddenOptions control [HiddenFrequencies]. The zero value works.
type HiddenOptions struct {
	Options
	// Alpha and Tilt are the prior of each sample's frequencies. If both are nil and there are two or more samples,
	// alpha is estimated hierarchically, which shrinks the samples towards each other. Otherwise Alpha defaults to
	// 1/m for each of m alleles.
	Alpha []float64
	Tilt  simplex.Tilt

	MaxIterations int // of each chain; default 100,000
}

// Hidden is the posterior of allele frequencies that were seen only through phenotypes.
type Hidden struct {
	Frequencies [][]Estimate // by sample and allele: the posterior mean and interval
	Alpha       []float64    // as given; or, if learned, the posterior mean of α/Σα, scaled to the median of Theta
	Learned     bool
	Theta       Estimate // if Learned, the median and interval of the differentiation 1/(1 + Σα)
	MCError     float64  // the largest Monte Carlo error of a frequency's mean
	mcmc.Diagnostics
}

// HiddenFrequencies returns the posterior of the allele frequencies at a locus that has
// [Phenotypes]. It marginalizes the latent genotypes, so its intervals are wider than those that treat estimated
// allele counts as observed. When α is estimated, the proportions α/Σα and Theta have uniform priors.
func HiddenFrequencies(ctx context.Context, locus Locus, opts HiddenOptions) (*Hidden, error) {
	ph := locus.Phenotypes
	if err := locus.validateCounts(); err != nil {
		return nil, err
	}
	if ph == nil || len(locus.Counts) == 0 {
		return nil, errors.New("HiddenFrequencies needs a locus with Phenotypes and at least one row of Counts")
	}
	m := len(ph.alleles)
	h := &Hidden{
		Alpha:   slices.Clone(opts.Alpha),
		Learned: opts.Alpha == nil && opts.Tilt == nil && len(locus.Counts) > 1,
	}
	if h.Alpha == nil {
		h.Alpha = slices.Repeat([]float64{1 / float64(m)}, m)
	}
	if len(h.Alpha) != m || !(slices.Min(h.Alpha) >= 1e-6 && slices.Max(h.Alpha) <= 1e15) {
		return nil, fmt.Errorf("alpha needs a value from 1e-6 to 1e15 for each of the alleles %v", ph.alleles)
	}
	// The tilted uniform distribution has density g, so its draws are initial states in the support of g.
	tilted, err := simplex.NewSeeded(slices.Repeat([]float64{1}, m), opts.Tilt, opts.Seed)
	if err != nil {
		return nil, err
	}
	initialSampler := tilted.Sampler(random.NewStream(opts.Seed, "hidden starts"))
	logTilt := evaluateZeroLogTilt
	if opts.Tilt != nil {
		logTilt = tilted.LogDensity
	}
	var chains [mcmc.Chains]hiddenChain
	var quantities []sampling.Quantity
	for j, counts := range locus.Counts {
		expected := ph.estimateCopies(counts)
		for c := range chains {
			chains[c].samples = append(
				chains[c].samples,
				ph.newSampleState(counts, expected, initialSampler.Draw(nil), logTilt),
			)
		}
		quantities = append(quantities, ph.listQuantities(locus.Samples[j])...)
	}
	if h.Learned {
		quantities = append(quantities, ph.listQuantities("all the samples")...)
		quantities = append(quantities, sampling.Quantity{Name: "theta"})
	}
	newChain := func(i int, rng *rand.Rand) sampling.Chain {
		c := &chains[i]
		c.src = random.NewSource(rng)
		c.alpha = slices.Clone(h.Alpha)
		if h.Learned {
			c.logAlpha = slices.Repeat([]float64{float64(i)}, m)
			c.proposedLogAlpha = make([]float64, m)
		}
		return c
	}
	run, err := sampling.RunChains(ctx, quantities, newChain, sampling.Options{
		Seed:          opts.Seed,
		StreamName:    "hidden " + locus.Name,
		Threads:       opts.Threads,
		Progress:      opts.Progress,
		MaxIterations: opts.MaxIterations,
		MinDraws:      max(1000, 5000/len(locus.Counts)),
	})
	if err != nil {
		return nil, err
	}
	h.summarizeRun(run, len(locus.Counts))
	return h, nil
}

func (ph *Phenotypes) listQuantities(sample string) (quantities []sampling.Quantity) {
	for _, allele := range ph.alleles {
		quantities = append(
			quantities,
			sampling.Quantity{Name: fmt.Sprintf("the frequency of %s in %s", allele, sample)},
		)
	}
	return quantities
}

func (h *Hidden) summarizeRun(run *sampling.Result, sampleCount int) {
	computeEstimate := func(quantity int) Estimate {
		draws := run.GetDraws(quantity)
		slices.Sort(draws)
		computeQuantile := func(level float64) float64 { return stat.Quantile(level, stat.LinInterp, draws, nil) }
		return Estimate{computeQuantile(0.5), computeQuantile(0.025), computeQuantile(0.975)}
	}
	m := len(h.Alpha)
	h.Diagnostics = run.Diagnostics
	h.Frequencies = make([][]Estimate, sampleCount)
	h.Theta = Estimate{math.NaN(), math.NaN(), math.NaN()}
	for q := range sampleCount * m {
		e := computeEstimate(q)
		e.Value = run.Summaries[q].Mean
		h.MCError = max(h.MCError, run.Summaries[q].MCError())
		h.Frequencies[q/m] = append(h.Frequencies[q/m], e)
	}
	if h.Learned {
		h.Theta = computeEstimate((sampleCount + 1) * m)
		for i := range h.Alpha {
			h.Alpha[i] = run.Summaries[sampleCount*m+i].Mean * (1/h.Theta.Value - 1)
		}
	}
}

// imputationCount is the number of allele count vectors imputed for one sample of phenotypes.
const imputationCount = 200

// imputeAlleleCounts returns the allele counts of sample j: the observed counts or, for phenotypes, draws from
// their posterior under a uniform prior on the frequencies.
func (l Locus) imputeAlleleCounts(j int, seed uint64) [][]int {
	ph := l.Phenotypes
	counts := l.Counts[j]
	if ph == nil {
		return l.Counts[j : j+1]
	}
	const warmup, thin = 100, 3
	rng := random.NewStream(seed, fmt.Sprint("completions ", counts))
	src := random.NewSource(rng)
	m := len(ph.alleles)
	uniform := slices.Repeat([]float64{1}, m)
	s := ph.newSampleState(
		counts,
		ph.estimateCopies(counts),
		slices.Repeat([]float64{1 / float64(m)}, m),
		evaluateZeroLogTilt,
	)
	chain := hiddenChain{samples: []*sampleState{s}, src: src, alpha: uniform}
	var draws [][]int
	for i := 1; len(draws) < imputationCount; i++ {
		chain.Step(rng, float64(i)/warmup)
		if i > warmup && i%thin == 0 {
			copies := make([]int, m)
			for a, c := range s.alleleCounts {
				copies[a] = int(c)
			}
			draws = append(draws, copies)
		}
	}
	return draws
}
