package dpmix

import (
	"slices"

	"github.com/tphakala/simd/f32"

	"github.com/dirigo/dirigo/internal/grid"
	"github.com/dirigo/dirigo/internal/preprocess"
)

// NewPairwiseDistance returns a function that computes the distance between the posterior mean distributions of
// estimates[i] and estimates[j], both of which must have a Density on nodes, their Result.Grid. It uses the model's
// metric, or Hellinger's for goodness of fit, and is not safe for concurrent use.
func (m *Model) NewPairwiseDistance(nodes []float64, estimates []*Estimate) func(i, j int) float64 {
	resultGrid := &grid.Grid{X: nodes, Z: make([]float32, len(nodes))}
	for k, x := range nodes {
		resultGrid.Z[k] = float32(m.preprocessor.Transform.ApplyForward(x))
	}
	curves := make([][]float32, len(estimates))
	for i, e := range estimates {
		curves[i] = make([]float32, len(e.Density))
		for k, height := range e.Density {
			curves[i][k] = float32(height * (nodes[min(k+1, len(nodes)-1)] - nodes[max(k-1, 0)]) / 2)
		}
		if slices.ContainsFunc(curves[i], func(mass float32) bool { return mass > 0 }) {
			f32.Scale(curves[i], curves[i], 1/f32.Sum(curves[i]))
		}
		if e.Density != nil {
			curves[i] = pointMasses(e.PointMasses).addToCurve(resultGrid, curves[i])
		}
	}
	calculator := m.newDistanceCalculator(resultGrid, &preprocess.Data{})
	scratch := make([]float32, 2*len(nodes))
	return func(i, j int) float64 { return calculator.ComputeDistance(curves[i], curves[j], scratch) }
}
