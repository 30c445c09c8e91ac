package popgen

import (
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/dirigo/dirigo/internal/numeric/special"
	"github.com/dirigo/dirigo/simplex"
)

// memoCache caches the values of a pure function. It is safe for concurrent use, and is cleared when it reaches
// maxCacheEntries.
type memoCache[K comparable, V any] struct {
	mutex  sync.Mutex
	values map[K]*V
}

const maxCacheEntries = 100_000

func (m *memoCache[K, V]) getOrCompute(key K, compute func() *V) *V {
	m.mutex.Lock()
	value := m.values[key]
	m.mutex.Unlock()
	if value != nil {
		return value
	}
	value = compute()
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if m.values == nil || len(m.values) >= maxCacheEntries {
		m.values = map[K]*V{}
	}
	m.values[key] = value
	return value
}

// normalizerCache caches, across loci, the neutral likelihood and the posterior normalizing constant for each
// spectrum, allele count and α.
type normalizerCache struct {
	spectra          []spectrum
	posteriors       memoCache[posteriorKey, samplePosterior]
	unobservedGroups memoCache[unobservedGroupKey, []alleleGroup]
}

type (
	posteriorKey       struct{ spectrumIndex, alleleCount, u int }
	unobservedGroupKey struct{ alleleCount, u, nodeCount int }
)

// priorSpectrumIndex is the spectrum index that denotes the prior.
const priorSpectrumIndex = -1

// A samplePosterior is the Dirichlet(α + counts) of one sample.
type samplePosterior struct {
	posteriorKey
	cache              *normalizerCache
	counts             spectrum
	alpha              float64
	logNeutral         float64 // the log probability of the counts at σ = 0, up to a constant
	meanHomozygosity   float64 // E[H]
	meanHeterozygosity float64 // E[1 - H]

	gaussRules [5]struct { // Gauss rules of 4, 8, … 64 nodes, built on first use
		once sync.Once
		gaussRule
	}
	seriesBlocks memoCache[[2]int, []float64]
	logMGFCache  [2*vLimit/logMGFCacheStep + 1]atomic.Uint64 // bits of getLogMGF on the coarse grids; 0 until computed
}

func (n *normalizerCache) getPosterior(key posteriorKey) *samplePosterior {
	return n.posteriors.getOrCompute(key, func() *samplePosterior {
		total := math.Exp(convertToCoordinate(key.u))
		f := &samplePosterior{posteriorKey: key, cache: n, alpha: total / float64(key.alleleCount)}
		if key.spectrumIndex != priorSpectrumIndex {
			f.counts = n.spectra[key.spectrumIndex]
		}
		copies := float64(f.counts.countCopies())
		unobservedCount := float64(key.alleleCount - len(f.counts))
		size := total + copies
		f.logNeutral = -special.LogMultisetCoefficient(total, copies)
		f.meanHomozygosity = unobservedCount * f.alpha * (f.alpha + 1)
		f.meanHeterozygosity = unobservedCount * f.alpha * (size - f.alpha)
		for _, count := range f.counts {
			c := float64(count)
			f.logNeutral += special.LogMultisetCoefficient(f.alpha, c)
			f.meanHomozygosity += (f.alpha + c) * (f.alpha + c + 1)
			f.meanHeterozygosity += (f.alpha + c) * ((copies - c) + (total - f.alpha))
		}
		f.meanHomozygosity /= size * (size + 1)
		f.meanHeterozygosity /= size * (size + 1)
		return f
	})
}

// getMaxNodeCount returns the node count of the largest Gauss rule that is cheaper than the series. Each allele
// after the first two costs O(nodeCount³).
func (f *samplePosterior) getMaxNodeCount() int {
	if f.alleleCount == 2 {
		return 64
	}
	return 32
}

const logMGFCacheStep = baseStep / 2

// getLogMGF returns log E[exp(σH)], the log moment generating function of H, for the sigma at grid position v.
func (f *samplePosterior) getLogMGF(sigma float64, v int) float64 {
	switch {
	case v == 0:
		return 0
	case v%logMGFCacheStep != 0:
		return f.computeLogMGF(sigma, v)
	}
	slot := &f.logMGFCache[(v+vLimit)/logMGFCacheStep]
	if slot.Load() == 0 {
		slot.Store(math.Float64bits(f.computeLogMGF(sigma, v)))
	}
	return math.Float64frombits(slot.Load())
}

// computeLogMGF uses the smallest Gauss rule that is valid at sigma, or else the series. The prior always uses the
// series, because its error is multiplied by the number of samples.
func (f *samplePosterior) computeLogMGF(sigma float64, v int) float64 {
	for i := range f.gaussRules {
		nodeCount := 4 << i
		cachedRule := &f.gaussRules[i]
		if f.spectrumIndex == priorSpectrumIndex || nodeCount > f.getMaxNodeCount() {
			break
		}
		cachedRule.once.Do(func() { cachedRule.gaussRule = f.buildGaussRule(nodeCount) })
		if cachedRule.minSigma <= sigma && sigma <= cachedRule.maxSigma {
			return cachedRule.computeLogMGF(sigma)
		}
	}
	return f.evaluateSeries(v)
}

func (f *samplePosterior) buildGaussRule(nodeCount int) gaussRule {
	l := newLanczosWorkspace(nodeCount, f.alleleCount)
	var g alleleGroup
	unobservedCount := f.alleleCount - len(f.counts)
	if unobservedCount > 0 {
		unobservedGroups := f.cache.unobservedGroups.getOrCompute(
			unobservedGroupKey{f.alleleCount, f.u, nodeCount},
			func() *[]alleleGroup {
				groups := make([]alleleGroup, f.alleleCount)
				for i := 1; i < len(groups); i++ {
					groups[i] = l.addAllele(groups[i-1], f.alpha)
				}
				return &groups
			},
		)
		g = (*unobservedGroups)[unobservedCount]
	}
	for _, count := range f.counts {
		g = l.addAllele(g, f.alpha+float64(count))
	}
	return g.buildGaussRule()
}

// evaluateSeries returns the exact log E[exp(σH)] at grid position v. The series' tables do not depend on σ, so it
// computes and caches a block of grid positions at once.
func (f *samplePosterior) evaluateSeries(v int) float64 {
	const blockSpan = 2 * baseStep
	step := min(v&-v, blockSpan/16)
	blockStart := v &^ (blockSpan - 1)
	block := f.seriesBlocks.getOrCompute([2]int{blockStart, step}, func() *[]float64 {
		b := slices.Repeat([]float64{f.alpha}, f.alleleCount)
		for i, count := range f.counts {
			b[i] += float64(count)
		}
		sigmas := make([]float64, blockSpan/step)
		for i := range sigmas {
			sigmas[i], _ = convertToTiltParameter(float64(max(-vLimit, min(blockStart+i*step, vLimit))), maxSigma)
		}
		values, err := simplex.ExpLogNormalizers(b, sigmas)
		if err != nil { // the limits on alleles, α and σ lie within those of simplex
			panic(err)
		}
		return &values
	})
	return (*block)[(v-blockStart)/step]
}
