package inversion

import (
	"math"
	"math/cmplx"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"

	"github.com/dirigo/dirigo/internal/numeric/random"
	"github.com/dirigo/dirigo/internal/numeric/special"
	"github.com/dirigo/dirigo/internal/tilted"
	"github.com/dirigo/dirigo/internal/tilted/series"
)

// ExpBackend computes with the tilt exp(σH) for σ < 0. It delegates draws and nonsmooth marginals to the series.
type ExpBackend struct {
	*Result
	getSeries func() *series.Backend
}

// expUpperBound truncates a factor where its mass is negligible, so that its quadrature nodes are finite.
const expUpperBound = 4

// NewExpBackend returns nil if the Fourier series does not converge, as for small b and moderate σ.
func NewExpBackend(b []float64, sigma float64) *ExpBackend {
	v, residualError := InvertTransform(b, -sigma, func(int) (float64, float64) { return 0, expUpperBound }, 384)
	if residualError > 1e-9 || v.TaperingError > 1e-9 {
		return nil
	}
	return newExpBackendFromResult(v, sigma)
}

func newExpBackendFromResult(v *Result, sigma float64) *ExpBackend {
	return &ExpBackend{v, sync.OnceValue(func() *series.Backend { return series.New(v.b, sigma) })}
}

// A TransformCache reuses one inversion's saddle point and frequencies for similar parameters. The posteriors of a
// table's rows have few distinct parameters, and the cache transforms each only once.
type TransformCache struct {
	t, s, period float64
	termCount    int
	factors      map[float64]*factor
}

// NewTransformCache returns an empty cache with the saddle point of v.
func (v *Result) NewTransformCache() *TransformCache {
	const margin = 1.25 // a longer period allows a larger variance, and more terms allow a smaller one
	terms := len(v.terms)
	for terms > 8 && cmplx.Abs(v.terms[terms-1]) < 1e-14 {
		terms--
	}
	return &TransformCache{
		v.distinctFactors[0].t,
		v.distinctFactors[0].s,
		margin * v.period,
		int(1.4 * margin * float64(terms)),
		map[float64]*factor{},
	}
}

// NewBackend returns nil if the cached saddle point, period or term count is inaccurate for b.
func (f *TransformCache) NewBackend(b []float64) *ExpBackend {
	v := &Result{b: b, coordinateFactors: make([]*factor, len(b)), period: f.period}
	excess := -1.0
	variance := 0.0
	for i, x := range b {
		p := f.factors[x]
		if p == nil {
			p = &factor{b: x, s: f.s, upper: expUpperBound, multiplicity: 1, t: f.t}
			p.computeTransform(f.period, f.termCount)
			f.factors[x] = p
		}
		v.coordinateFactors[i] = p
		excess += p.getMean()
		variance += p.variance
	}
	v.distinctFactors = v.coordinateFactors
	sd := math.Sqrt(variance)
	if math.Abs(excess) > 2*sd || v.computeMinPeriod(sd)+math.Abs(excess) > f.period ||
		!v.sumFourierSeries(f.termCount) {
		return nil
	}
	return newExpBackendFromResult(v, -f.s)
}

// NewSampler implements [tilted.Backend].
func (e *ExpBackend) NewSampler(src *random.Source) tilted.ExactSampler {
	return e.getSeries().NewSampler(src)
}

// ComputeGradient implements [tilted.ExpBackend].
func (e *ExpBackend) ComputeGradient() tilted.ExpGradient {
	_, digammaTotal, _ := special.Polygamma(floats.Sum(e.b))
	s := tilted.ExpGradient{LogNormalizer: e.logZ, AlphaGradient: make([]float64, len(e.b))}
	for i, p := range e.coordinateFactors {
		_, digamma, _ := special.Polygamma(p.b)
		s.AlphaGradient[i] = e.computeExpectation(p.transform.logMomentRatios) - digamma + digammaTotal
		s.SigmaDerivative += e.computeExpectation(
			p.transform.secondMomentRatios,
		) + p.getMean()*(2*e.means[i]-p.getMean())
	}
	return s
}

// GetMarginals multiplies a factor's density at x by the density of the sum of the other factors at 1 - x.
func (e *ExpBackend) GetMarginals() func(int) tilted.Marginal {
	if !e.isSmooth {
		return e.getSeries().GetMarginals()
	}
	return func(i int) tilted.Marginal {
		p := e.coordinateFactors[i]
		remainder := slices.Clone(e.terms)
		for k := range remainder {
			remainder[k] /= p.transform.values[k]
		}
		lo, hi := p.center*math.Exp(slices.Min(p.edges)), p.center*math.Exp(slices.Max(p.edges))
		if lo < 1e-13*p.center {
			lo = 0
		}
		// With B = 1 the beta density is x^(b-1), and LogFactor holds all other terms.
		return tilted.Marginal{
			A:           p.b,
			B:           1,
			Breakpoints: []float64{random.Logit(lo), random.Logit(hi)},
			LogFactor: func(proportion random.Proportion) float64 {
				rotation := cmplx.Rect(1, 2*math.Pi/e.period*(proportion.X-p.getMean()))
				sum := complex(0, 0)
				for _, term := range slices.Backward(remainder) {
					sum = sum*rotation + term
				}
				return math.Log(max(real(sum), 1e-12)) - (proportion.X-p.center)*(p.t+p.s*(proportion.X+p.center))
			},
		}
	}
}
