package joint

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
)

// drawMixture returns random components with correlated channels, and events near their means.
func drawMixture(dimension, componentCount, eventCount int) ([]Component, *Points) {
	rng := rand.New(rand.NewPCG(1, 2))
	drawVector := func() []float64 {
		vector := make([]float64, dimension)
		for i := range vector {
			vector[i] = rng.NormFloat64()
		}
		return vector
	}
	components := make([]Component, componentCount)
	for k := range components {
		components[k] = Component{1 / float64(componentCount), drawVector(), make([]float64, dimension*dimension)}
		addDiagonal(components[k].Covariance, 0.5, slices.Repeat([]float64{1}, dimension))
		AddOuterProduct(components[k].Covariance, 0.3, drawVector())
	}
	points := NewPoints(dimension, eventCount)
	for i := range eventCount {
		event := drawVector()
		floats.Add(event, components[i%componentCount].Mean)
		points.Append(event)
	}
	return components, points
}

func TestExpectationStepMatchesGonum(t *testing.T) {
	const componentCount, eventCount = 5, 500 // neither fills its last tile or block
	for _, d := range []int{1, 3, 7, 40} {
		components, points := drawMixture(d, componentCount, eventCount)
		ridge := make([]float64, d)
		evaluator := NewEvaluator(components, ridge)
		logDensities, s := evaluator.ComputeLogDensities(points, nil), evaluator.computeStatistics(points)
		factors := make([]mat.Cholesky, componentCount)
		for k, c := range components {
			factors[k].Factorize(mat.NewSymDense(d, c.Covariance))
		}
		const last = componentCount - 1
		event, terms, scatter := make([]float64, d), make([]float64, componentCount), make([]float64, d*d)
		for i := range eventCount {
			for k, c := range components {
				distance := stat.Mahalanobis(
					mat.NewVecDense(d, points.CopyEvent(event, i)),
					mat.NewVecDense(d, c.Mean),
					&factors[k],
				)
				terms[k] = math.Log(c.Weight) - (distance*distance+factors[k].LogDet()+float64(d)*math.Log(2*math.Pi))/2
			}
			expected := floats.LogSumExp(terms)
			if !(math.Abs(float64(logDensities[i])-expected) < 1e-3) {
				t.Fatalf("dimension %d: log density %d is %v, expected %v", d, i, logDensities[i], expected)
			}
			AddOuterProduct(scatter, math.Exp(terms[last]-expected), subtractVectors(event, components[last].Mean))
		}
		actual := s.computeScatter(last, components[last].Mean, ridge)
		if !floats.EqualApprox(actual, scatter, 1e-3) {
			t.Errorf("dimension %d: the scatter is off by %v", d, floats.Distance(actual, scatter, math.Inf(1)))
		}
	}
}

// BenchmarkEMStep times one E-step and M-step. Its GFLOP/s count only the two matrix products.
func BenchmarkEMStep(b *testing.B) {
	const dimension, componentCount, eventCount = 7, 40, 1_000_000
	components, points := drawMixture(dimension, componentCount, eventCount)
	ridge := slices.Repeat([]float64{1e-3}, dimension)
	for b.Loop() {
		runEM(slices.Clone(components), componentCount, points, ridge, 1)
	}
	const operationCount = 2 * 2 * (dimension + 1) * (dimension + 2) / 2 * componentCount * eventCount
	b.ReportMetric(operationCount/1e9*float64(b.N)/b.Elapsed().Seconds(), "GFLOP/s")
}
