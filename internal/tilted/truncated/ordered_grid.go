package truncated

import (
	"math"
	"slices"

	"github.com/dirigo/dirigo/internal/numeric/special"
	"github.com/dirigo/dirigo/internal/tilted"
)

func computeSoftplus(u float64) float64 {
	if u > 36 {
		return u
	}
	return math.Log1p(math.Exp(u))
}

// computeLogVariate returns ℓ(u), the logarithm of the gamma variate at a point of the grid.
func computeLogVariate(u float64) float64 { return 2*math.Log(computeSoftplus(u)) - math.Exp(-u) }

type gridPoint struct {
	x, logX               float64
	jacobian, logJacobian float64 // ℓ' and its logarithm
	logJacobianSlope      float64 // ℓ''/ℓ'
}

// A gammaGrid has a point at every multiple of step. It caches blocks of points, since adjacent coordinates reuse
// them.
type gammaGrid struct {
	step       float64
	blocks     map[int]*[1 << gridBlockBits]gridPoint
	blockIndex int
	block      *[1 << gridBlockBits]gridPoint
}

const gridBlockBits = 7

func (g *gammaGrid) getPoint(i int) *gridPoint {
	index := i >> gridBlockBits
	if g.block == nil || index != g.blockIndex {
		if g.blocks == nil || len(g.blocks) > 2048 {
			g.blocks = map[int]*[1 << gridBlockBits]gridPoint{}
		}
		if g.blocks[index] == nil {
			block := new([1 << gridBlockBits]gridPoint)
			for k := range block {
				u := float64(index<<gridBlockBits+k) * g.step
				root := computeSoftplus(u)
				decay := math.Exp(-u)
				ratio := 1 / ((1 + decay) * root)
				rate := 2*ratio + decay
				block[k] = gridPoint{
					root * root * math.Exp(-decay),
					computeLogVariate(u),
					rate,
					math.Log(rate),
					(2*ratio*(decay/(1+decay)-ratio) - decay) / rate,
				}
			}
			g.blocks[index] = block
		}
		g.blockIndex = index
		g.block = g.blocks[index]
	}
	return &g.block[i&(1<<gridBlockBits-1)]
}

// A logGridFunction is a positive function on consecutive grid points, stored as its logarithm and that logarithm's
// slope per step. It is constant outside its range.
type logGridFunction struct {
	step              float64
	firstIndex        int
	logValues, slopes []float64
}

// tabulateGammaDensity returns the density of u when the variate is Gamma(b).
func (g *gammaGrid) tabulateGammaDensity(b float64, w gridInterval) logGridFunction {
	first := int(math.Floor(w.lo / g.step))
	rows := tilted.NewMatrix(2, int(math.Ceil(w.hi/g.step))-first+1)
	c := logGridFunction{g.step, first, rows[0], rows[1]}
	peak := special.LogGammaPeakDensity(b)
	logB := math.Log(b)
	for i := range c.logValues {
		p := g.getPoint(first + i)
		deviance := b*(logB-p.logX) + p.x - b
		if b > 1000 && p.x > 1 {
			deviance = special.PoissonDeviance(b, p.x)
		}
		c.logValues[i] = peak - deviance + p.logJacobian
		c.slopes[i] = ((b-p.x)*p.jacobian + p.logJacobianSlope) * g.step
	}
	return c
}

// getNode returns the logarithm and its slope at grid point i. A nil function is 1.
func (c *logGridFunction) getNode(i int) (value, slope float64) {
	if c == nil {
		return 0, 0
	}
	i -= c.firstIndex
	if i >= 0 && i < len(c.logValues) {
		return c.logValues[i], c.slopes[i]
	}
	return c.logValues[min(max(i, 0), len(c.logValues)-1)], 0
}

// integrateProduct returns the integral of c × factor from below (direction 1) or from above (-1).
func (c logGridFunction) integrateProduct(factor *logGridFunction, direction int) logGridFunction {
	n := len(c.logValues)
	sign := float64(direction)
	logStep := math.Log(c.step)
	rows := tilted.NewMatrix(2, n)
	sum := logGridFunction{c.step, c.firstIndex, rows[0], rows[1]}
	var total, previous, previousSlope float64
	for count := range n {
		i := count
		if direction < 0 {
			i = n - 1 - count
		}
		current, slope := factor.getNode(c.firstIndex + i)
		current = current + c.logValues[i] + logStep
		slope = sign * (slope + c.slopes[i])
		if count == 0 { // approximate the tail outside the interval as exponential
			total = current - math.Log(max(slope, c.step))
		} else {
			total = special.LogAddExp(total, integrateLogCell(previous, current, previousSlope, slope))
		}
		sum.logValues[i] = total
		sum.slopes[i] = sign * math.Exp(current-total)
		previous = current
		previousSlope = slope
	}
	return sum
}

// integrateLogCell returns log ∫ exp g over [0, 1], from g and g' at both endpoints. It integrates the linear part of
// g exactly, and averages the remainder of the cubic Hermite interpolant under that weight.
func integrateLogCell(g0, g1, d0, d1 float64) float64 {
	a := g1 - g0
	var linear, even, odd float64 // the last two are E[t(1-t)] and E[t(1-t)(t-½)]
	aa := a * a
	if aa < 0.01 {
		linear = (g0+g1)/2 + aa*(1.0/24-aa*(1.0/2880-aa/181440))
		even = 1.0/6 - aa*(1.0/360-aa/15120)
		odd = a * (1.0/120 - aa/5040)
	} else {
		decrease := -math.Expm1(-math.Abs(a))
		coth := math.Copysign(2/decrease-1, a)
		linear = max(g0, g1) + math.Log(decrease/math.Abs(a))
		even = (a*coth - 2) / aa
		odd = (coth-a/2*(coth*coth-1))/aa - 2*even/a + a*even*even/2
	}
	return linear + even*(d0-d1)/2 - odd*(d0+d1-2*a)
}

// interpolateHermite returns the cubic Hermite interpolant and its slope at a fraction t of cell i.
func (c *logGridFunction) interpolateHermite(i int, t float64) (value, slope float64) {
	a := c.logValues[i+1] - c.logValues[i]
	d0 := c.slopes[i]
	d1 := c.slopes[i+1]
	second := 3*a - 2*d0 - d1
	third := d0 + d1 - 2*a
	return c.logValues[i] + t*(d0+t*(second+t*third)), d0 + t*(2*second+3*t*third)
}

// evaluateLog returns the logarithm at any u.
func (c *logGridFunction) evaluateLog(u float64) float64 {
	position := max(u/c.step-float64(c.firstIndex), 0)
	if position >= float64(len(c.logValues)-1) {
		return c.logValues[len(c.logValues)-1]
	}
	value, _ := c.interpolateHermite(int(position), position-math.Floor(position))
	return value
}

// invertLog returns the u at which an increasing function has the given logarithm.
func (c *logGridFunction) invertLog(target float64) float64 {
	i, _ := slices.BinarySearch(c.logValues[1:len(c.logValues)-1], target)
	t := 0.0
	if target > c.logValues[i] && c.logValues[i+1] > c.logValues[i] {
		t = (target - c.logValues[i]) / (c.logValues[i+1] - c.logValues[i])
		value, slope := c.interpolateHermite(i, t)
		if slope > 0 {
			t = min(max(t-(value-target)/slope, 0), 1)
		}
	}
	return (float64(c.firstIndex+i) + t) * c.step
}
