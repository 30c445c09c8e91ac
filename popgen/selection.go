package popgen

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
)

// SelectionOptions control [Selection]. The zero value works.
type SelectionOptions struct {
	Options
	// Sample, if set, restricts the estimate of σ to the named sample. The allele set is still that of the whole
	// locus.
	Sample string

	assumeIndependent bool // disables the discount for shared ancestry, for tests against exact likelihoods
}

// Evidence is the result of [Selection] for one locus.
type Evidence struct {
	Alleles, Samples int // those with any gene copies
	// Effective is the effective number of independent samples; see [Selection].
	Effective   float64
	Exponential Sigma // under exp(σH)
	Linear      Sigma // under 1 + σH
}

// Sigma summarises the posterior of σ. Its fields are NaN for a locus with one allele or no data,
// and when Unresolved.
type Sigma struct {
	Median, Lower, Upper float64 // with the central 95% interval
	Negative             float64 // the probability that σ < 0
	// Log10BayesFactor compares the tilt with neutrality, and is positive in favour of the tilt.
	Log10BayesFactor float64
	Sensitivity      [4]float64 // the same under each of the [Alternatives]
	AtBound          bool       // the interval is truncated by the support of the prior
	Unresolved       bool       // the posterior was too narrow to integrate
}

// Selection returns the posterior of σ at each locus. Each sample's frequencies are a draw from a
// Dirichlet with equal α over the locus's observed alleles, tilted by selection; its counts are
// multinomial. The frequencies and α are integrated out, without simulation. The priors are
// [AlphaPrior], [ExponentialPrior] and [LinearPrior].
//
// Related populations are not independent draws: duplicating a sample adds no information about selection. The
// likelihood of J samples is therefore raised to the power 1/(1 + (J-1)ρ²), where ρ is the correlation of allele
// frequencies between samples. The model assumes ρ = 0. The likelihood is invariant to allele labels, so the
// correlation of its terms is about ρ².
func Selection(ctx context.Context, loci []Locus, opts SelectionOptions) ([]Evidence, error) {
	var (
		catalog           spectrumCatalog
		distinct          []locusLikelihood
		indexByKey        = map[string]int{}
		likelihoodIndices = make([]int, len(loci))
		sampleFound       = opts.Sample == ""
	)
	for l, locus := range loci {
		if err := cmp.Or(ctx.Err(), locus.validateCounts()); err != nil {
			return nil, err
		}
		sampleFound = sampleFound || slices.Contains(locus.Samples, opts.Sample)
		p := newLocusLikelihood(locus, &catalog, opts)
		key := p.encodeKey()
		if _, ok := indexByKey[key]; !ok {
			indexByKey[key] = len(distinct)
			distinct = append(distinct, p)
		}
		likelihoodIndices[l] = indexByKey[key]
	}
	if !sampleFound {
		return nil, fmt.Errorf("no sample is named %q", opts.Sample)
	}
	cache := &normalizerCache{spectra: catalog.spectra}
	evidence := make([]Evidence, len(distinct))
	err := opts.runTasks(ctx, len(distinct), func(i int) (err error) {
		evidence[i], err = distinct[i].computeEvidence(ctx, cache)
		return err
	})
	if err != nil {
		return nil, err
	}
	results := make([]Evidence, len(loci))
	for l, i := range likelihoodIndices {
		results[l] = evidence[i]
	}
	return results, nil
}

func newUndefinedSigma() Sigma {
	nan := math.NaN()
	s := Sigma{Median: nan, Lower: nan, Upper: nan, Negative: nan, Log10BayesFactor: nan}
	for i := range s.Sensitivity {
		s.Sensitivity[i] = nan
	}
	return s
}

func (f tiltFamily) summarizePosterior(tilted *adaptiveQuadrature, logNeutral valuesByPrior) Sigma {
	positions, cdf := tilted.computeMarginalCDF()
	quantile := func(level float64) float64 {
		x, _ := convertToTiltParameter(interpolateLinear(cdf, positions, level), f.bound)
		return x
	}
	lower, upper := quantile(0.025), quantile(0.975)
	s := Sigma{Median: f.convertToSigma(quantile(0.5)), Lower: f.convertToSigma(lower), Upper: f.convertToSigma(upper),
		Negative: interpolateLinear(positions, cdf, 0), AtBound: max(-lower, upper) > 0.8*f.bound}
	factors := tilted.computeLogIntegral()
	for i := range factors {
		factors[i] = (factors[i] - logNeutral[i]) / math.Ln10
	}
	s.Log10BayesFactor = factors[0]
	copy(s.Sensitivity[:], factors[1:])
	return s
}
