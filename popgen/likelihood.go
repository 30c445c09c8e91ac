package popgen

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/dirigo/dirigo/internal/numeric/special"
)

// A locusLikelihood holds the sufficient statistics of one locus for the posterior of σ.
type locusLikelihood struct {
	alleleCount int
	// For each sample, the index of its spectrum or, if its genotypes are latent, of each imputation's spectrum.
	sampleSpectra    [][]int
	likelihoodWeight float64 // the power to which each sample's likelihood is raised
}

// weightResolution quantizes likelihoodWeight, so that loci that differ only by rounding error share one result.
const weightResolution = 1 << 30

func newLocusLikelihood(locus Locus, catalog *spectrumCatalog, opts SelectionOptions) locusLikelihood {
	var (
		l               = locusLikelihood{likelihoodWeight: 1}
		observedAlleles = map[int]bool{}
		selectedCounts  [][]int
	)
	for j, counts := range locus.Counts {
		isSelected := (opts.Sample == "" || opts.Sample == locus.Samples[j]) && spectrum(counts).countCopies() > 0
		imputedCounts := locus.imputeAlleleCounts(j, opts.Seed)
		spectrumIndices := make([]int, len(imputedCounts))
		for c, counts := range imputedCounts {
			for i, count := range counts {
				if count > 0 {
					observedAlleles[i] = true
				}
			}
			spectrumIndices[c] = catalog.internSpectrum(counts)
		}
		if isSelected {
			slices.SortFunc(spectrumIndices, catalog.compareSpectra)
			l.sampleSpectra = append(l.sampleSpectra, spectrumIndices)
			selectedCounts = append(selectedCounts, imputedCounts[0])
		}
	}
	// Sorting by content makes the order of summation independent of the other loci.
	slices.SortFunc(l.sampleSpectra, func(a, b []int) int { return slices.CompareFunc(a, b, catalog.compareSpectra) })
	l.alleleCount = len(observedAlleles)
	if !opts.assumeIndependent && len(selectedCounts) > 1 && l.alleleCount > 1 {
		rho := computeSampleCorrelation(selectedCounts, l.alleleCount)
		l.likelihoodWeight = math.Round(weightResolution/(1+float64(len(selectedCounts)-1)*rho*rho)) / weightResolution
	}
	return l
}

func (c *spectrumCatalog) compareSpectra(a, b int) int {
	return slices.Compare(c.spectra[a], c.spectra[b])
}

func (l locusLikelihood) encodeKey() string {
	key := appendKey(nil, l.alleleCount, int(l.likelihoodWeight*weightResolution))
	for _, spectrumIndices := range l.sampleSpectra {
		key = appendKey(appendKey(key, len(spectrumIndices)), spectrumIndices...)
	}
	return string(key)
}

// computeSampleCorrelation returns the mean correlation between the frequencies of two samples, centered at 1/m: 0
// when the samples' common alleles are unrelated, and 1 when all samples are identical.
func computeSampleCorrelation(samples [][]int, m int) float64 {
	sums := make([]float64, len(samples[0]))
	within := 0.0
	for _, counts := range samples {
		n := float64(spectrum(counts).countCopies())
		for i, c := range counts {
			sums[i] += float64(c) / n
			within += float64(c) / n * float64(c) / n
		}
	}
	sampleCount := float64(len(samples))
	uniformFrequency := 1 / float64(m)
	between := (floats.Dot(sums, sums)-within)/(sampleCount*(sampleCount-1)) - uniformFrequency
	if between < 1e-12 {
		return 0
	}
	return min(1, between/(within/sampleCount-uniformFrequency))
}

// An alphaTerms caches the terms that are common to all quadrature points with the same u.
type alphaTerms struct {
	prior         *samplePosterior
	observedTerms []likelihoodTerm   // weighted by the number of samples with each spectrum
	imputedTerms  [][]likelihoodTerm // for each sample, weighted by the log posterior probability of each spectrum
	logNeutral    valuesByPrior      // the log-likelihood at σ = 0, with the prior of u
	scratch       []float64
}

type likelihoodTerm struct {
	*samplePosterior
	weight float64
}

func addTerm(
	terms []likelihoodTerm,
	getPosterior func(spectrumIndex int) *samplePosterior,
	spectrumIndex int,
) []likelihoodTerm {
	if len(terms) == 0 || terms[len(terms)-1].spectrumIndex != spectrumIndex {
		terms = append(terms, likelihoodTerm{samplePosterior: getPosterior(spectrumIndex)})
	}
	terms[len(terms)-1].weight++
	return terms
}

func (l locusLikelihood) computeAlphaTerms(cache *normalizerCache, u int) *alphaTerms {
	getPosterior := func(spectrumIndex int) *samplePosterior {
		return cache.getPosterior(posteriorKey{spectrumIndex, l.alleleCount, u})
	}
	r := &alphaTerms{
		prior:         getPosterior(priorSpectrumIndex),
		logNeutral:    computeLogAlphaPrior(u),
		observedTerms: make([]likelihoodTerm, 0, len(l.sampleSpectra)),
	}
	logLik := 0.0
	for _, spectrumIndices := range l.sampleSpectra {
		if len(spectrumIndices) == 1 {
			r.observedTerms = addTerm(r.observedTerms, getPosterior, spectrumIndices[0])
			logLik += r.observedTerms[len(r.observedTerms)-1].logNeutral
			continue
		}
		// The imputations were drawn under a uniform prior, under which all allele counts are equally probable. The
		// likelihood of the phenotypes is therefore proportional to the mean likelihood of the imputations.
		var terms []likelihoodTerm
		for _, spectrumIndex := range spectrumIndices {
			terms = addTerm(terms, getPosterior, spectrumIndex)
		}
		sum := math.Inf(-1)
		for i, t := range terms {
			terms[i].weight = math.Log(t.weight) + t.logNeutral
			sum = special.LogAddExp(sum, terms[i].weight)
		}
		for i := range terms {
			terms[i].weight -= sum
		}
		r.imputedTerms = append(r.imputedTerms, terms)
		logLik += sum
	}
	floats.AddConst(l.likelihoodWeight*logLik, r.logNeutral[:])
	return r
}

// computeLogLikelihoodRatio returns the log-likelihood ratio of the tilt against neutrality: the sum over samples of
// log Z(α + counts) - log Z(α).
func (r *alphaTerms) computeLogLikelihoodRatio(f *tiltFamily, sigma float64, v int) (logRatio float64) {
	prior := f.logNormalizer(r.prior, sigma, v)
	for _, t := range r.observedTerms {
		logRatio += t.weight * (f.logNormalizer(t.samplePosterior, sigma, v) - prior)
	}
	for _, terms := range r.imputedTerms {
		r.scratch = r.scratch[:0]
		for _, t := range terms {
			r.scratch = append(r.scratch, t.weight+f.logNormalizer(t.samplePosterior, sigma, v))
		}
		logRatio += floats.LogSumExp(r.scratch) - prior
	}
	return logRatio
}

// computeEvidence integrates the posterior under neutrality and under each tilt family.
func (l locusLikelihood) computeEvidence(ctx context.Context, cache *normalizerCache) (Evidence, error) {
	e := Evidence{
		Alleles:     l.alleleCount,
		Samples:     len(l.sampleSpectra),
		Effective:   l.likelihoodWeight * float64(len(l.sampleSpectra)),
		Exponential: newUndefinedSigma(),
		Linear:      newUndefinedSigma(),
	}
	if l.alleleCount < 2 || len(l.sampleSpectra) == 0 {
		return e, nil
	}
	var alphaTermCache memoCache[int, alphaTerms]
	getAlphaTerms := func(u int) *alphaTerms {
		return alphaTermCache.getOrCompute(u, func() *alphaTerms { return l.computeAlphaTerms(cache, u) })
	}
	neutral := adaptiveQuadrature{
		step:       gridPosition{u: 2 * baseStep},
		logDensity: func(position gridPosition) valuesByPrior { return getAlphaTerms(position.u).logNeutral },
	}
	resolved, err := neutral.buildGrid(ctx, gridPosition{})
	if err != nil {
		return e, err
	}
	computePosterior := func(f tiltFamily) (Sigma, error) {
		var sigmaTermCache memoCache[int, sigmaTerms]
		computeLogDensity := func(position gridPosition) (logDensity valuesByPrior) {
			r := getAlphaTerms(position.u)
			c := sigmaTermCache.getOrCompute(position.v, func() *sigmaTerms { return f.computeSigmaTerms(position.v) })
			logRatio := l.likelihoodWeight * r.computeLogLikelihoodRatio(&f, c.sigma, position.v)
			for i := range logDensity {
				logDensity[i] = r.logNeutral[i] + c.logPrior[i] + logRatio
			}
			return logDensity
		}
		tilted := adaptiveQuadrature{step: gridPosition{2 * baseStep, baseStep}, logDensity: computeLogDensity}
		start := gridPosition{u: neutral.mode.u / tilted.step.u * tilted.step.u}
		tiltedResolved, err := tilted.buildGrid(ctx, start)
		if !tiltedResolved || !resolved {
			s := newUndefinedSigma()
			s.Unresolved = true
			return s, err
		}
		return f.summarizePosterior(&tilted, neutral.computeLogIntegral()), nil
	}
	e.Exponential, err = computePosterior(newExponentialFamily())
	if err != nil {
		return e, err
	}
	e.Linear, err = computePosterior(newLinearFamily())
	return e, err
}
