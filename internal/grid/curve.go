package grid

import (
	"math"
	"slices"

	"github.com/tphakala/simd/f32"
)

// ConvertToMasses converts densities on the working scale, given at the nodes, to a curve in place. It returns
// their integral over the grid.
func (g *Grid) ConvertToMasses(densities []float32) float32 {
	f32.Mul(densities, densities, g.Weights)
	total := f32.Sum(densities)
	f32.Scale(densities, densities, 1/total)
	return total
}

// ComputeDensity converts a curve to a density in the data's units, whose trapezoid integral is 1.
func (g *Grid) ComputeDensity(masses []float32) []float64 {
	out := make([]float64, len(g.X))
	last := len(g.X) - 1
	for j := range out {
		if masses[j] > 1e-20 { // smaller masses are the kernels' underflow floor
			out[j] = float64(masses[j]) / ((g.X[min(j+1, last)] - g.X[max(j-1, 0)]) / 2)
		}
	}
	if g.preprocessor.Transform.IsBoundedScale() {
		bounds, halfStep := g.preprocessor.Transform.GetBounds(), g.preprocessor.RoundingStep/2
		lowerEnd, _ := slices.BinarySearch(g.X, bounds.Lower+halfStep)
		upperStart, _ := slices.BinarySearch(g.X, bounds.Upper-halfStep)
		g.averageDensity(out, 0, lowerEnd)
		g.averageDensity(out, upperStart, len(out))
	}
	return out
}

// averageDensity replaces the densities at the nodes from start to before end by their mean. The rounding interval at
// a bound is a whole tail of the bounded scale, and the data do not identify the shape within it.
func (g *Grid) averageDensity(densities []float64, start, end int) {
	mass, length := 0.0, 0.0
	for j := start; j < end; j++ {
		weight := g.X[min(j+1, len(g.X)-1)] - g.X[max(j-1, 0)]
		mass += weight * densities[j]
		length += weight
	}
	for j := start; j < end; j++ {
		densities[j] = mass / length
	}
}

// AddPointMass adds a probability at x, in the data's units, to the nearest node of a curve.
func (g *Grid) AddPointMass(masses []float32, x, probability float64) {
	j, _ := slices.BinarySearch(g.X, x)
	if j == len(g.X) || j > 0 && x-g.X[j-1] < g.X[j]-x {
		j--
	}
	masses[j] += float32(probability)
}

// ProjectCDF returns the curve of a distribution function of values in the data's units. The first and last nodes
// include the tails.
func (g *Grid) ProjectCDF(getProbability func(x float64) float64) []float32 {
	masses := make([]float32, len(g.Z))
	below := 0.0
	for j := range g.X {
		next := 1.0
		if j+1 < len(g.X) {
			next = max(below, getProbability(g.preprocessor.Transform.ApplyInverse(float64(g.Z[j]+g.Z[j+1])/2)))
		}
		masses[j] = float32(next - below)
		below = next
	}
	return masses
}

// ResampleCurve linearly interpolates masses, a curve on the grid from, onto g.
func (g *Grid) ResampleCurve(from *Grid, masses []float32) []float32 {
	if from == g {
		return masses
	}
	out := make([]float32, len(g.Z))
	k := 1
	for j, z := range g.GetNodes() {
		for k < len(from.X)-1 && from.Z[k] < z {
			k++
		}
		t := (z - from.Z[k-1]) / (from.Z[k] - from.Z[k-1])
		if t >= 0 && t <= 1 {
			out[j] = (1-t)*masses[k-1]/from.Weights[k-1] + t*masses[k]/from.Weights[k]
		}
	}
	g.ConvertToMasses(out)
	return out
}

// A CDF is a curve's distribution function on the working scale. Between nodes its density is linear.
type CDF struct {
	z                     []float32
	densities, cumulative []float64
}

// NewCDF returns a curve's distribution function.
func (g *Grid) NewCDF(masses []float32) CDF {
	c := CDF{g.GetNodes(), make([]float64, len(g.X)), make([]float64, len(g.X))}
	for j := range g.X {
		c.densities[j] = float64(masses[j] / g.Weights[j])
		if j > 0 {
			c.cumulative[j] = c.cumulative[j-1] + (c.densities[j-1]+c.densities[j])/2*float64(c.z[j]-c.z[j-1])
		}
	}
	return c
}

// GetProbability returns the probability below z.
func (c CDF) GetProbability(z float64) float64 {
	j, _ := slices.BinarySearch(c.z, float32(z))
	if j == 0 || j == len(c.z) {
		return float64(min(j, 1))
	}
	t := z - float64(c.z[j-1])
	return min(1, c.cumulative[j-1]+t*(c.densities[j-1]+t*c.getSlope(j)/2))
}

// GetQuantile is the inverse of GetProbability, for p strictly between 0 and 1.
func (c CDF) GetQuantile(p float64) float64 {
	j, _ := slices.BinarySearch(c.cumulative, p)
	j = min(max(j, 1), len(c.z)-1)
	remaining := p - c.cumulative[j-1]
	startDensity := c.densities[j-1]
	return min(
		float64(c.z[j]),
		float64(
			c.z[j-1],
		)+2*remaining/(startDensity+math.Sqrt(max(startDensity*startDensity+2*c.getSlope(j)*remaining, 0))),
	)
}

func (c CDF) getSlope(j int) float64 {
	return (c.densities[j] - c.densities[j-1]) / float64(c.z[j]-c.z[j-1])
}
