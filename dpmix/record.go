package dpmix

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/tphakala/simd/f32"

	"github.com/dirigo/dirigo/internal/grid"
	"github.com/dirigo/dirigo/internal/numeric/kernels"
	"github.com/dirigo/dirigo/internal/sampling"
	"github.com/dirigo/dirigo/mcmc"
)

// The indices of a draw's first quantities. The common density at the deciles follows, and then for each
// subject its distance, its density at the deciles, and its density at RunOptions.At.
const (
	alpha0Index = iota
	alpha00Index
	nullDistanceIndex
	commonDensityIndex
)

func (c *cohort) getSubjectOffset(i, pointCount int) int {
	return commonDensityIndex + len(c.model.deciles) + i*(1+len(c.model.deciles)+pointCount)
}

func (c *cohort) listQuantities(opts Options) []sampling.Quantity {
	m := c.model
	quantities := []sampling.Quantity{
		{Name: "alpha0", Role: sampling.Optional},
		{Name: "alpha00", Role: sampling.Optional},
		{Name: "the distance of a simulated subject"},
	}
	if opts.Frequentist {
		quantities[alpha00Index].Role = sampling.Unmonitored
	}
	if c.prior.isOneLevel && !opts.Thorough { // α0 is reported only in the draws
		quantities[alpha0Index].Role = sampling.Unmonitored
	}
	quantities = m.appendDecileQuantities(quantities, "the common density")
	for _, name := range c.names {
		quantities = m.appendSubjectQuantities(quantities, name, len(opts.At))
	}
	return quantities
}

func (m *Model) appendSubjectQuantities(
	quantities []sampling.Quantity,
	name string,
	pointCount int,
) []sampling.Quantity {
	quantities = append(quantities, sampling.Quantity{Name: fmt.Sprintf("the distance of %q", name)})
	quantities = m.appendDecileQuantities(quantities, fmt.Sprintf("the density of %q", name))
	for range pointCount {
		quantities = append(quantities, sampling.Quantity{Role: sampling.Unmonitored})
	}
	return quantities
}

func (m *Model) appendDecileQuantities(quantities []sampling.Quantity, label string) []sampling.Quantity {
	quantity := sampling.Quantity{Name: label + " at a decile"}
	for range m.deciles {
		quantities = append(quantities, quantity)
	}
	return quantities
}

// A curveEvaluator evaluates mixtures on a grid, at the deciles and at RunOptions.At, in one pass.
type curveEvaluator struct {
	grid        *grid.Grid
	z           []float32
	decileCount int
	jacobians   []float64 // dz/dx at RunOptions.At; 0 outside the truncation window
	densityBuffer
	scratch []float32
}

func (m *Model) newCurveEvaluator(targetGrid *grid.Grid, at []float64) *curveEvaluator {
	p := &curveEvaluator{
		grid:        targetGrid,
		z:           slices.Concat(targetGrid.Z, m.deciles),
		decileCount: len(m.deciles),
		scratch:     make([]float32, 2*len(targetGrid.Z)),
	}
	lower, upper := m.preprocessor.GetWindow()
	for _, x := range at {
		z := m.preprocessor.Transform.ApplyForward(x)
		slope := m.preprocessor.Transform.ComputeJacobian(x)
		if z < lower || z > upper || math.IsInf(z, 0) {
			z = 0
			slope = 0
		}
		p.z = append(p.z, float32(z))
		p.jacobians = append(p.jacobians, slope)
	}
	p.z = append(p.z, make([]float32, kernels.PadLength(len(p.z))-len(p.z))...)
	return p
}

// evaluateCurve returns a mixture's masses on the grid, and its density on the working scale at the points.
// Both are valid until the next call.
func (evaluator *curveEvaluator) evaluateCurve(gaussians []kernels.GaussianKernel) (masses, points []float32) {
	densities := evaluator.evaluateKernels(evaluator.z, gaussians)
	masses = densities[:len(evaluator.grid.Z)]
	points = densities[len(evaluator.grid.Z):]
	f32.Scale(points, points, 1/evaluator.grid.ConvertToMasses(masses))
	return masses, points
}

// recordDeciles writes the densities at the deciles to draw. They are clamped at 1e-4, since the
// rank-normalized diagnostics of negligible densities would track the slowest-mixing parameter.
func (evaluator *curveEvaluator) recordDeciles(draw []float64, points []float32) {
	for k, pointDensity := range points[:evaluator.decileCount] {
		draw[k] = float64(max(pointDensity, 1e-4))
	}
}

// recordDensities writes a subject's densities at the deciles and at RunOptions.At to draw.
func (evaluator *curveEvaluator) recordDensities(draw []float64, points []float32) {
	evaluator.recordDeciles(draw, points)
	for k, slope := range evaluator.jacobians {
		draw[evaluator.decileCount+k] = 0
		if points[evaluator.decileCount+k] > 1e-20 {
			draw[evaluator.decileCount+k] = float64(points[evaluator.decileCount+k]) * slope
		}
	}
}

func getDrawBuffers(chains []*fitChain, subject int) (drawBuffers [mcmc.Chains]*drawBuffer) {
	for k, chain := range chains {
		drawBuffers[k] = &chain.drawBuffers[subject]
	}
	return drawBuffers
}

// A fitChain is a sampler that records its draws.
type fitChain struct {
	*sampler
	cohort       *cohort
	evaluator    *curveEvaluator
	curves       []float32 // every subject's masses
	common       []float32 // their mean
	commonPoints []float32
	gaussians    []kernels.GaussianKernel
	simulated    subjectState

	thinner, populationThinner thinner
	drawBuffers                []drawBuffer
	populations                []population
}

func newFitChain(c *cohort, s *sampler, at []float64) *fitChain {
	f := &fitChain{
		sampler:     s,
		cohort:      c,
		evaluator:   c.model.newCurveEvaluator(c.model.coarseGrid, at),
		drawBuffers: make([]drawBuffer, len(c.cells)),
	}
	nodeCount := len(c.model.coarseGrid.Z)
	f.curves = make([]float32, nodeCount*len(c.cells))
	f.common = make([]float32, nodeCount)
	f.commonPoints = make([]float32, len(f.evaluator.z)-nodeCount)
	f.ResetResults()
	return f
}

// ResetResults implements sampling.Resetter.
func (f *fitChain) ResetResults() {
	clear(f.drawBuffers)
	f.populations = nil
	f.populationThinner = thinner{limit: maxPopulationDraws}
	f.thinner = thinner{limit: min(max(2000/len(f.drawBuffers), 128), 1024)}
	if len(f.drawBuffers) > maxUnthinnedSubjectCount {
		f.thinner.limit = 64
	}
}

// Record implements sampling.Chain.
func (f *fitChain) Record(rng *rand.Rand, draw []float64) {
	c := f.cohort
	nodeCount := len(f.common)
	pointCount := len(f.evaluator.jacobians)
	weight := 1 / float32(len(f.subjects))
	keep, halve := f.thinner.shouldKeepDraw()
	clear(f.common)
	clear(f.commonPoints)
	for i := range f.subjects {
		f.gaussians = f.subjects[i].appendKernels(f.gaussians[:0])
		if f.drawBuffers[i].gaussians == nil && len(f.subjects) > maxUnthinnedSubjectCount {
			f.drawBuffers[i].reserveCapacity(f.thinner.limit, f.estimateAtomCount())
		}
		f.drawBuffers[i].addDraw(f.gaussians, keep, halve)
		masses, densities := f.evaluator.evaluateCurve(f.gaussians)
		copy(f.curves[i*nodeCount:], masses)
		f32.AddScaled(f.common, weight, masses)
		f32.AddScaled(f.commonPoints, weight, densities)
		f.evaluator.recordDensities(draw[c.getSubjectOffset(i, pointCount)+1:], densities)
	}
	f.evaluator.recordDeciles(draw[commonDensityIndex:], f.commonPoints)
	draw[alpha0Index] = f.getAlpha0()
	draw[alpha00Index] = f.alpha00
	draw[nullDistanceIndex] = 0
	keep, halve = f.populationThinner.shouldKeepDraw()
	if halve {
		f.populations = keepEvenIndices(f.populations)
	}
	if keep {
		f.populations = append(f.populations, f.roundToFloat32())
	}
	if c.prior.isOneLevel {
		draw[c.getSubjectOffset(0, pointCount)] = 0
		return
	}
	for i, calculator := range c.calculators {
		draw[c.getSubjectOffset(i, pointCount)] = calculator.ComputeDistance(
			f.curves[i*nodeCount:][:nodeCount],
			f.common,
			f.evaluator.scratch,
		)
	}
	f.gaussians = c.model.simulateMixture(f.gaussians[:0], rng, &f.population, &f.simulated, f.work)
	masses, _ := f.evaluator.evaluateCurve(f.gaussians)
	draw[nullDistanceIndex] = c.model.nullCalculator.ComputeDistance(masses, f.common, f.evaluator.scratch)
}
