// Package grid holds the nonuniform grid on which densities are evaluated, their distribution functions, and
// the distances between them.
package grid

import (
	"fmt"
	"math"
	"slices"

	"github.com/dirigo/dirigo/density"
	"github.com/dirigo/dirigo/internal/binning"
	"github.com/dirigo/dirigo/internal/numeric/kernels"
	"github.com/dirigo/dirigo/internal/preprocess"
)

// maxNodeCount is the maximum size of a grid.
const maxNodeCount = 4096

// A Grid holds the nodes at which densities are evaluated: dense where some subject has values, and sparse
// elsewhere. A curve on a grid is a probability mass for each node, summing to 1.
type Grid struct {
	Z            []float32 // the nodes, padded to whole SIMD blocks with the last
	Weights      []float32 // trapezoid quadrature weights on the working scale; 0 in the padding
	X            []float64 // the nodes in the data's units, without padding
	preprocessor *preprocess.Preprocessor
}

// New returns a grid that meets the requirements, which must not be empty.
func New(preprocessor *preprocess.Preprocessor, requirements []binning.ResolutionRequirement) *Grid {
	return generateGrid(preprocessor, nil, requirements)
}

// FilterUnmet returns the requirements for which the grid is much too short or too coarse. It modifies its
// argument.
func (g *Grid) FilterUnmet(requirements []binning.ResolutionRequirement) []binning.ResolutionRequirement {
	lower, upper := getDomain(g.preprocessor)
	return slices.DeleteFunc(requirements, func(n binning.ResolutionRequirement) bool {
		return max(n.From-n.Margin/2, lower) >= float64(g.Z[0])-1e-5 &&
			min(n.To+n.Margin/2, upper) <= float64(g.Z[len(g.Z)-1])+1e-5 &&
			max(g.getSpacing(n.From), g.getSpacing((n.From+n.To)/2), g.getSpacing(n.To)) <= 4*n.Step
	})
}

// Refine returns a grid that is at least as long and as fine as g and meets the requirements, or g if there
// are none.
func (g *Grid) Refine(requirements []binning.ResolutionRequirement) *Grid {
	if len(requirements) == 0 {
		return g
	}
	return generateGrid(g.preprocessor, g, requirements)
}

// getDomain returns the range of the working scale that a grid may cover.
func getDomain(preprocessor *preprocess.Preprocessor) (lower, upper float64) {
	lower, upper = preprocessor.GetWindow()
	minValue := -1e200
	if preprocessor.Transform.Scale == density.Log {
		minValue = preprocess.MinLogValue
	}
	interior := preprocessor.Transform.GetInterior()
	return max(lower, preprocessor.Transform.ApplyForward(max(minValue, interior.Lower))),
		min(upper, preprocessor.Transform.ApplyForward(min(1e200, interior.Upper)))
}

// generateGrid places nodes from left to right at the smallest spacing that base, which may be nil, or any
// requirement asks for. All spacings are scaled up until the grid has at most maxNodeCount/2 nodes.
func generateGrid(
	preprocessor *preprocess.Preprocessor,
	base *Grid,
	requirements []binning.ResolutionRequirement,
) *Grid {
	from, to := math.Inf(1), math.Inf(-1)
	if base != nil {
		from, to = float64(base.Z[0]), float64(base.Z[len(base.Z)-1])
	}
	for _, n := range requirements {
		margin := min(max(0.75*n.Margin, 1.5), 4)
		from, to = min(from, n.From-margin), max(to, n.To+margin)
	}
	lower, upper := getDomain(preprocessor)
	from, to = max(from, lower), min(to, upper)
	maxStep := 0.3
	if preprocessor.Transform.Scale != density.Linear { // adjacent nodes differ by at most 25% in the data's units
		maxStep = min(maxStep, 0.22/preprocessor.Transform.Spread)
	}
	for stepFactor := 1.0; ; stepFactor *= 1.3 {
		var nodes []float32
		for z := from; len(nodes) < maxNodeCount/2; {
			nodes = append(nodes, float32(z))
			step := min(maxStep, (to-from)/64)
			if base != nil {
				step = min(step, base.getSpacing(z))
			}
			for _, n := range requirements {
				growth := 0.08
				if n.IsSpike {
					growth = 0.3 / stepFactor // a step must not jump over the spike
				}
				step = min(step, n.Step+growth*max(n.From-z, z-n.To, 0))
			}
			z += stepFactor * step
			if z+stepFactor*step/2 > to {
				return newFromNodes(preprocessor, append(nodes, float32(to)))
			}
		}
	}
}

// getSpacing returns the distance between the nodes around z, or +Inf outside the grid.
func (g *Grid) getSpacing(z float64) float64 {
	j, _ := slices.BinarySearch(g.Z[:len(g.X)], float32(z))
	if j == len(g.X) || float32(z) < g.Z[0] {
		return math.Inf(1)
	}
	return float64(g.Z[max(j, 1)] - g.Z[max(j, 1)-1])
}

// newFromNodes builds a grid from increasing nodes, dropping those that coincide in the data's units.
func newFromNodes(preprocessor *preprocess.Preprocessor, nodes []float32) *Grid {
	g := &Grid{preprocessor: preprocessor}
	for _, z := range nodes {
		x := preprocessor.Transform.ApplyInverse(float64(z))
		// A node at a truncation limit or a bound is set to it exactly, to undo rounding error.
		for _, limit := range []*float64{
			preprocessor.Limits.TruncateBelow, preprocessor.Limits.TruncateAbove,
			preprocessor.Transform.Lower, preprocessor.Transform.Upper,
		} {
			if limit != nil && z == float32(preprocessor.Transform.ApplyForward(*limit)) {
				x = *limit
			}
		}
		if len(g.X) == 0 || x > g.X[len(g.X)-1] {
			g.Z = append(g.Z, z)
			g.X = append(g.X, x)
		}
	}
	last := len(g.X) - 1
	g.Weights = make([]float32, kernels.PadLength(len(g.X)))
	for j := range g.X {
		g.Weights[j] = (g.Z[min(j+1, last)] - g.Z[max(j-1, 0)]) / 2
	}
	for len(g.Z) < len(g.Weights) {
		g.Z = append(g.Z, g.Z[last])
	}
	return g
}

// GetNodes returns the nodes without padding, from which [Restore] rebuilds the grid.
func (g *Grid) GetNodes() []float32 { return g.Z[:len(g.X)] }

// Restore rebuilds a grid from deserialized nodes.
func Restore(preprocessor *preprocess.Preprocessor, nodes []float32) (*Grid, error) {
	if len(nodes) >= 4 && len(nodes) <= maxNodeCount && slices.IsSorted(nodes) {
		g := newFromNodes(preprocessor, nodes)
		if len(g.X) == len(nodes) && g.X[len(g.X)-1]-g.X[0] < 1e201 {
			return g, nil
		}
	}
	return nil, fmt.Errorf(
		"grid must have 4 to %d strictly increasing nodes over a finite range; it has %d nodes",
		maxNodeCount,
		len(nodes),
	)
}

// Coarsen returns the grid of every second node, which is fine enough for integrals.
func (g *Grid) Coarsen() *Grid {
	var nodes []float32
	for j := 0; j < len(g.X)-1; j += 2 {
		nodes = append(nodes, g.Z[j])
	}
	return newFromNodes(g.preprocessor, append(nodes, g.Z[len(g.X)-1]))
}
