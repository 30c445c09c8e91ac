package series

import (
	"math"
	"slices"
	"sync"

	"github.com/dirigo/dirigo/internal/numeric/random"
	"github.com/dirigo/dirigo/internal/tilted"
)

// Backend represents the distribution under exp(σH) as a Markov chain of series indices: n at the first coordinate,
// and each row's j as the next coordinate's n. Given the indices, the stick-breaking fractions V are independent
// betas.
type Backend struct {
	b               []float64
	sigma           float64
	tables          []momentTable // tables[k] is for the coordinates from k on
	weights         []float64     // the distribution of the first index
	logZ            float64
	getFirstMoments func() (mean, gradient []float64)
}

// New returns Dirichlet(b) tilted by exp(sigma·H), by the series with positive terms.
func New(b []float64, sigma float64) *Backend {
	e := buildMomentTables(b, sigma)
	e.weights, e.logZ, _ = e.tables[0].computeWeights(math.Abs(sigma))
	e.logZ += min(sigma, 0)
	return e
}

// buildMomentTables returns the series without its weights.
func buildMomentTables(b []float64, sigma float64) *Backend {
	m := len(b)
	e := &Backend{b: b, sigma: sigma, tables: make([]momentTable, m)}
	l := &convolver{isSigmaNegative: sigma < 0, length: ComputeLength(b, sigma)}
	e.tables[m-1] = l.newSingletonTable(b[m-1])
	for k := m - 2; k >= 0; k-- {
		e.tables[k] = l.convolveTables(l.newSingletonTable(b[k]), e.tables[k+1])
	}
	e.getFirstMoments = sync.OnceValues(e.computePositiveSigmaMoments)
	if sigma < 0 {
		e.getFirstMoments = sync.OnceValues(e.computeNegativeSigmaMoments)
	}
	return e
}

func (e *Backend) newConvolver() *convolver {
	return &convolver{isSigmaNegative: e.sigma < 0, length: len(e.weights)}
}

// DescribeMethod implements [tilted.Backend].
func (*Backend) DescribeMethod() string { return "exact: series" }

// GetLogNormalizer implements [tilted.Backend].
func (e *Backend) GetLogNormalizer() float64 { return e.logZ }

// ComputeMean implements [tilted.Backend].
func (e *Backend) ComputeMean() []float64 {
	mean, _ := e.getFirstMoments()
	return mean
}

// ComputeGradient implements [tilted.ExpBackend].
func (e *Backend) ComputeGradient() tilted.ExpGradient {
	_, alphaGradient := e.getFirstMoments()
	q := e.tables[0].computeMeanQ(e.weights)
	if e.sigma < 0 {
		return tilted.ExpGradient{LogNormalizer: e.logZ, AlphaGradient: alphaGradient, SigmaDerivative: 1 - q}
	}
	return tilted.ExpGradient{LogNormalizer: e.logZ, AlphaGradient: alphaGradient, SigmaDerivative: q}
}

// GetMarginals uses E[g | pᵢ = x] = exp(σx²)·Z(b without bᵢ; σ(1-x)²). The series index of the remaining coordinates
// is at most that of all coordinates, so their tables need no more terms.
func (e *Backend) GetMarginals() func(int) tilted.Marginal {
	getLeaveOneOutTables := sync.OnceValue(e.buildLeaveOneOutTables)
	return func(i int) tilted.Marginal {
		remainder := getLeaveOneOutTables()[e.b[i]]
		expansion := remainder.newPowerSeries()
		s := 0.0
		logSum := 0.0
		return tilted.Marginal{A: e.b[i], B: remainder.total, LogFactor: func(p random.Proportion) float64 {
			next := math.Abs(e.sigma) * p.Y * p.Y
			if next != s { // s is constant for x near 0
				s = next
				logSum = expansion.EvaluateLog(next)
			}
			return e.sigma*p.X*p.X + min(e.sigma, 0)*p.Y*p.Y + logSum
		}}
	}
}

// buildLeaveOneOutTables maps each distinct parameter to the table of b with one occurrence of it removed.
func (e *Backend) buildLeaveOneOutTables() map[float64]momentTable {
	tables := map[float64]momentTable{}
	l := e.newConvolver()
	if e.sigma > 0 { // convolve each prefix with its suffix
		prefixTable := momentTable{}
		prefixLength := 0
		for k, b := range e.b {
			_, isComputed := tables[b]
			if isComputed {
				continue
			}
			prefixTable = l.convolveCoordinates(prefixTable, slices.Sorted(slices.Values(e.b[prefixLength:k])))
			prefixLength = k
			tables[b] = prefixTable
			if k+1 < len(e.b) {
				tables[b] = l.convolveTables(e.tables[k+1], prefixTable)
			}
		}
		return tables
	}
	// For σ < 0, coordinates are convolved one at a time. Divide and conquer takes m log m convolutions.
	var bisectParameters func(outside momentTable, b []float64)
	bisectParameters = func(outside momentTable, b []float64) {
		if b[0] == b[len(b)-1] {
			tables[b[0]] = l.convolveCoordinates(outside, b[1:])
			return
		}
		half, _ := slices.BinarySearch(b, b[len(b)/2])
		if half == 0 {
			half = slices.IndexFunc(b, func(x float64) bool { return x != b[0] })
		}
		bisectParameters(l.convolveCoordinates(outside, b[half:]), b[:half])
		bisectParameters(l.convolveCoordinates(outside, b[:half]), b[half:])
	}
	bisectParameters(momentTable{}, slices.Sorted(slices.Values(e.b)))
	return tables
}
