package truncated

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/dirigo/dirigo/internal/numeric/random"
	"github.com/dirigo/dirigo/internal/tilted"
)

// Ordered is a Dirichlet truncated to p₁ ≥ ... ≥ pₘ. The order depends only on ratios, so Z = P(G₁ ≥ ... ≥ Gₘ) for
// independent Gₖ ~ Gamma(bₖ), which is a sequence of nested one-dimensional integrals.
type Ordered struct {
	b          []float64
	nestedCDFs []logGridFunction // nestedCDFs[k](u) = P(G(u) ≥ Gₖ ≥ ... ≥ Gₘ)
	means      []float64
}

// NewOrdered locates the mass of each Gₖ on a coarse grid, and then integrates on a fine grid.
func NewOrdered(b []float64) *Ordered {
	o := &Ordered{b: b}
	step := 1.0 / 512
	if len(b) > 16 {
		step /= 2
	}
	o.integrateOnGrid(step, o.integrateOnGrid(1.0/64, chooseInitialIntervals(b)))
	return o
}

// DescribeMethod implements [tilted.Backend].
func (*Ordered) DescribeMethod() string { return "exact: nested quadrature" }

// GetLogNormalizer implements [tilted.Backend].
func (o *Ordered) GetLogNormalizer() float64 { return o.nestedCDFs[0].evaluateLog(math.Inf(1)) }

// ComputeMean implements [tilted.Backend].
func (o *Ordered) ComputeMean() []float64 { return o.means }

// A gridInterval is a range of the grid variable u. A gamma variate is about u² for large u, so u has a standard
// deviation near ½ for every shape. Its logarithm is about -exp(-u) for negative u, which covers the tails of small
// shapes.
type gridInterval struct{ lo, hi float64 }

// chooseInitialIntervals returns wide intervals around the constrained mode, the isotonic regression of b by
// pool-adjacent-violators.
func chooseInitialIntervals(b []float64) []gridInterval {
	type pool struct{ sum, size float64 }
	var pools []pool
	for _, x := range b {
		merged := pool{x, 1}
		for n := len(pools); n > 0 && pools[n-1].sum*merged.size < merged.sum*pools[n-1].size; n-- {
			merged = pool{merged.sum + pools[n-1].sum, merged.size + pools[n-1].size}
			pools = pools[:n-1]
		}
		pools = append(pools, merged)
	}
	var intervals []gridInterval
	for _, p := range pools {
		center := math.Sqrt(p.sum / p.size)
		halfWidth := 4.5 + 7/(3+center)
		w := gridInterval{center - halfWidth, center + halfWidth}
		if w.lo < 2 {
			w.lo = math.Log(min(1, slices.Min(b)) / 50)
		}
		intervals = append(intervals, slices.Repeat([]gridInterval{w}, int(p.size))...)
	}
	return intervals
}

// integrateOnGrid integrates on a grid with spacing step, and returns intervals narrowed to the non-negligible mass.
func (o *Ordered) integrateOnGrid(step float64, intervals []gridInterval) []gridInterval {
	m := len(o.b)
	o.nestedCDFs = make([]logGridFunction, m)
	o.means = make([]float64, m)
	grid := &gammaGrid{step: step}
	var inner, outer *logGridFunction
	for k := m - 1; k >= 0; k-- {
		o.nestedCDFs[k] = grid.tabulateGammaDensity(o.b[k], intervals[k]).integrateProduct(inner, 1)
		inner = &o.nestedCDFs[k]
	}
	refinedIntervals := make([]gridInterval, m)
	for k := range m {
		density := grid.tabulateGammaDensity(o.b[k], intervals[k])
		above := density.integrateProduct(outer, -1)
		inner = nil
		if k+1 < m {
			inner = &o.nestedCDFs[k+1]
		}
		mass := density.logValues
		moment := make([]float64, len(density.logValues))
		for i := range mass {
			lower, _ := inner.getNode(density.firstIndex + i)
			upper, _ := outer.getNode(density.firstIndex + i)
			mass[i] += lower + upper
		}
		tilted.NormalizeLogs(mass)
		for i := range mass {
			moment[i] = mass[i] + grid.getPoint(density.firstIndex+i).logX
		}
		o.means[k] = math.Exp(tilted.NormalizeLogs(moment))
		first, last := len(mass), 0
		for i := range mass {
			if max(mass[i], moment[i]) > -42 {
				first, last = min(first, i), i
			}
		}
		refinedIntervals[k] = gridInterval{
			float64(density.firstIndex+first-3) * step,
			float64(density.firstIndex+last+3) * step,
		}
		outer = &above
	}
	for k := 1; k < m; k++ { // the intervals must be in descending order, like the variates
		refinedIntervals[k].lo = min(refinedIntervals[k].lo, refinedIntervals[k-1].lo)
		refinedIntervals[m-1-k].hi = max(refinedIntervals[m-1-k].hi, refinedIntervals[m-k].hi)
	}
	floats.Scale(1/floats.Sum(o.means), o.means)
	return refinedIntervals
}

// ComputeCovariance implements [tilted.Backend].
func (o *Ordered) ComputeCovariance() [][]float64 {
	if len(o.b) > 3 {
		return nil
	}
	return tilted.ComputeCovarianceFromMarginals(len(o.b), o.GetMarginals())
}

// GetMarginals implements [tilted.Backend].
func (o *Ordered) GetMarginals() func(int) tilted.Marginal {
	if len(o.b) > 3 {
		return nil
	}
	inf := math.Inf(1)
	logitThird := -math.Ln2
	return func(i int) tilted.Marginal {
		if len(o.b) == 2 {
			return tilted.Marginal{A: o.b[i], B: o.b[1-i], Breakpoints: [][]float64{{0, inf}, {-inf, 0}}[i]}
		}
		// Given pᵢ = x, the order bounds the logit of the smaller remaining coordinate divided by 1 - x.
		remainder := slices.Delete(slices.Clone(o.b), i, i+1)
		conditionalBeta := random.NewBeta(remainder[1], remainder[0])
		edges := [][]float64{{logitThird, 0, inf}, {-inf, logitThird, 0}, {-inf, logitThird}}[i]
		return tilted.Marginal{
			A:           o.b[i],
			B:           remainder[0] + remainder[1],
			Breakpoints: edges,
			LogFactor: func(p random.Proportion) float64 {
				logitAtTie := p.LogX - math.Log(max(p.Y-p.X, 0)) // where that coordinate equals x
				switch i {
				case 0:
					return conditionalBeta.ComputeLogIntervalProbability(-logitAtTie, 0)
				case 1:
					return conditionalBeta.ComputeLogIntervalProbability(-inf, -math.Abs(logitAtTie))
				}
				return conditionalBeta.ComputeLogIntervalProbability(logitAtTie, 0)
			},
		}
	}
}

// NewSampler uses inverse-CDF sampling: given Gₖ₋₁, the CDF of Gₖ is nestedCDFs[k], truncated at Gₖ₋₁.
func (o *Ordered) NewSampler(src *random.Source) tilted.ExactSampler {
	return tilted.NewSamplerFromLogs(func(logs []float64) {
		u := math.Inf(1)
		for k := range o.nestedCDFs {
			u = min(u, o.nestedCDFs[k].invertLog(o.nestedCDFs[k].evaluateLog(u)-src.DrawExponential()))
			logs[k] = computeLogVariate(u)
		}
	})
}
