// Package polyline evaluates piecewise linear curves, such as a density on a grid, and their quantiles.
package polyline

import (
	"math"
	"slices"

	"github.com/dirigo/dirigo/density"
)

// Curve is the piecewise linear function through the points (X, Y). X must be nondecreasing.
type Curve struct{ X, Y []float64 }

// InterpolateAt interpolates the curve at x. Outside the range of X it returns the nearest endpoint's Y.
func (c Curve) InterpolateAt(x float64) float64 {
	j, _ := slices.BinarySearch(c.X, x)
	if j == 0 || j == len(c.X) {
		return c.Y[min(j, len(c.Y)-1)]
	}
	return c.Y[j-1] + (c.Y[j]-c.Y[j-1])*(x-c.X[j-1])/(c.X[j]-c.X[j-1])
}

// ComputeCDF returns the normalized cumulative integral of density over grid, by the trapezoid rule.
func ComputeCDF(grid, density []float64) Curve {
	cumulative := make([]float64, len(grid))
	for j := 1; j < len(grid); j++ {
		cumulative[j] = cumulative[j-1] + (grid[j]-grid[j-1])*(density[j]+density[j-1])/2
	}
	total := cumulative[len(cumulative)-1]
	if total > 0 {
		for j := range cumulative {
			cumulative[j] /= total
		}
	}
	return Curve{grid, cumulative}
}

// AddPointMasses returns the distribution function that has the continuous part c and a jump at each point mass.
func (c Curve) AddPointMasses(masses []density.PointMass) Curve {
	share := 1.0
	nodes := slices.Clone(c.X)
	for _, mass := range masses {
		share -= mass.Share
		nodes = append(nodes, math.Nextafter(mass.Value, math.Inf(-1)), mass.Value)
	}
	slices.Sort(nodes)
	cumulative := make([]float64, len(nodes))
	for j, x := range nodes {
		cumulative[j] = max(share, 0) * c.InterpolateAt(x)
		for _, mass := range masses {
			if mass.Value <= x {
				cumulative[j] += mass.Share
			}
		}
	}
	return Curve{nodes, cumulative}
}

// FindQuantile returns the x at which a nondecreasing curve reaches p.
func (c Curve) FindQuantile(p float64) float64 { return Curve{c.Y, c.X}.InterpolateAt(p) }
