package inversion

import (
	"math"
	"slices"

	"github.com/tphakala/simd/f64"

	"github.com/dirigo/dirigo/internal/numeric/kernels"
	"github.com/dirigo/dirigo/internal/tilted"
)

// A factor is an independent variate X with density ∝ x^(b-1) exp(-s x² - t x) on [lower, upper]. Conditional on
// summing to 1, factors follow a Dirichlet tilted by exp(-sH) within a box, for any t. The calculations use δ =
// log(x/center), where center is the mode of log X.
type factor struct {
	b, s, lower, upper float64
	multiplicity       float64 // the number of coordinates with these parameters

	t, center                float64
	edges                    []float64 // of the panels, in δ
	nodeOffsets, nodeWeights []float64 // the nodes, as x - mean, and their probabilities
	logX                     []float64
	logMass                  float64 // of exp(computeLogDensity)
	meanOffset               float64 // mean - center
	variance                 float64
	transform                characteristicFunction
}

func (p *factor) getMean() float64 { return p.center + p.meanOffset }

// computeLogDensity returns the log density of δ, less its value at 0.
func (p *factor) computeLogDensity(delta float64) float64 {
	return p.computeLogDensityAtOffset(delta, p.center*math.Expm1(delta))
}

// computeLogDensityAtOffset also takes the step x - center.
func (p *factor) computeLogDensityAtOffset(delta, step float64) float64 {
	return p.b*delta - step*(p.t+p.s*(step+2*p.center))
}

func (p *factor) computeLogDensitySlope(delta float64) float64 {
	x := p.center * math.Exp(delta)
	return p.b - x*(p.t+2*p.s*x)
}

// buildQuadrature sets t, and computes quadrature nodes that resolve exp(iwx) for w up to frequency.
func (p *factor) buildQuadrature(t, frequency float64) {
	root := math.Sqrt(t*t + 8*p.s*p.b)
	p.t = t
	p.center = p.upper
	if t > 0 {
		p.center = 2 * p.b / (t + root)
	} else if p.s > 0 {
		p.center = (root - t) / (4 * p.s)
	}
	p.center = min(max(p.center, p.lower), p.upper)
	const initialCapacity = 10 * tilted.GaussOrder
	p.edges = append(p.edges[:0], 0)
	p.nodeOffsets = slices.Grow(p.nodeOffsets[:0], initialCapacity)
	p.nodeWeights = slices.Grow(p.nodeWeights[:0], initialCapacity)
	p.logX = slices.Grow(p.logX[:0], initialCapacity)
	p.appendPanels(-1, math.Log(p.lower/p.center), frequency)
	p.appendPanels(1, math.Log(p.upper/p.center), frequency)
	var mass, sum float64
	for i, w := range p.nodeWeights {
		mass += w
		sum += w * p.nodeOffsets[i]
	}
	p.logMass = math.Log(mass)
	p.meanOffset = sum / mass
	p.variance = 0
	for i := range p.nodeWeights {
		p.nodeWeights[i] /= mass
		p.nodeOffsets[i] -= p.meanOffset
		p.variance += p.nodeWeights[i] * p.nodeOffsets[i] * p.nodeOffsets[i]
	}
}

// appendPanels appends Gauss-Legendre panels from the mode toward end, until the remaining mass is negligible.
func (p *factor) appendPanels(direction, end, frequency float64) {
	rate := math.Abs(p.t) + frequency + math.Sqrt(p.s) + 1 // where x·rate is tiny, the density is a pure power
	floor := -40 + math.Log(min(1, p.b))
	logCenter := math.Log(p.center)
	width := 5 / math.Sqrt(1+p.b)
	for from := 0.0; from != end && p.computeLogDensity(from) > floor; width *= 2 {
		if direction < 0 && math.Exp(from)*(1+p.center*rate) < 1e-14 { // treat the remaining mass as an atom at 0
			p.appendNode(
				p.center*math.Expm1(from),
				math.Exp(p.computeLogDensity(from))*-math.Expm1(p.b*(end-from))/p.b,
				logCenter+from-1/p.b,
			)
			return
		}
		to := from
		slope := p.computeLogDensitySlope(from)
		for ; ; width /= 2 {
			to = from + direction*min(width, math.Abs(end-from))
			if width >= math.Abs(end-from) {
				to = end
			}
			h := math.Abs(to - from)
			maximum := p.center * math.Exp(max(from, to))
			next := p.computeLogDensitySlope(to)
			if math.Abs(slope+next)*h < 28 && math.Abs(slope-next)*h < 20 && frequency*maximum*h < 20 &&
				h < 1.5+0.7*max(0, -math.Log(maximum*rate)) && h < 3-0.7*min(0, max(from, to)) {
				break
			}
		}
		for i, node := range tilted.GaussNodes {
			delta := (from+to)/2 + (to-from)/2*node
			step := p.center * math.Expm1(delta)
			p.appendNode(
				step,
				kernels.Exp(
					min(0, p.computeLogDensityAtOffset(delta, step)),
				)*tilted.GaussWeights[i]*math.Abs(
					to-from,
				)/2,
				logCenter+delta,
			)
		}
		p.edges = append(p.edges, to)
		from = to
	}
}

func (p *factor) appendNode(step, weight, logX float64) {
	p.nodeOffsets = append(p.nodeOffsets, step)
	p.nodeWeights = append(p.nodeWeights, weight)
	p.logX = append(p.logX, logX)
}

// A characteristicFunction holds E[exp(iwD)], where D = X - mean, and the ratios to it of the same expectation
// weighted by D, D² and log X.
type characteristicFunction struct{ values, firstMomentRatios, secondMomentRatios, logMomentRatios []complex128 }

// computeTransform rebuilds the quadrature, and evaluates the characteristic function at the first n multiples of
// 2π/period.
func (p *factor) computeTransform(period float64, n int) {
	base := 2 * math.Pi / period
	p.buildQuadrature(p.t, base*float64(n))
	rows := tilted.NewMatrix(7, len(p.nodeOffsets))
	re, im, cos, sin, squares, cross, other := rows[0], rows[1], rows[2], rows[3], rows[4], rows[5], rows[6]
	copy(re, p.nodeWeights)
	for i, d := range p.nodeOffsets {
		sin[i], cos[i] = math.Sincos(base * d)
		squares[i] = d * d
	}
	cells := make([]complex128, 4*n)
	t := characteristicFunction{cells[:n], cells[n : 2*n], cells[2*n : 3*n], cells[3*n:]}
	for k := range n {
		t.values[k] = complex(f64.Sum(re)+1e-150, f64.Sum(im))
		inverse := 1 / t.values[k]
		computeRatio := func(factor []float64) complex128 {
			return inverse * complex(f64.DotProductUnsafe(re, factor), f64.DotProductUnsafe(im, factor))
		}
		t.firstMomentRatios[k] = computeRatio(p.nodeOffsets)
		t.secondMomentRatios[k] = computeRatio(squares)
		t.logMomentRatios[k] = computeRatio(p.logX)
		f64.Mul(cross, re, sin) // rotate each node by its phase increment
		f64.Mul(other, im, sin)
		f64.Mul(re, re, cos)
		f64.Sub(re, re, other)
		f64.FMA(im, im, cos, cross)
	}
	p.transform = t
}

// groupFactors returns the distinct factors, and the factor of each coordinate.
func groupFactors(
	b []float64,
	s float64,
	bounds func(i int) (lower, upper float64),
) (distinct, coordinateFactors []*factor) {
	seen := map[[3]float64]*factor{}
	var p *factor
	for i, x := range b {
		lower, upper := bounds(i)
		if p == nil || p.b != x || p.lower != lower || p.upper != upper {
			p = seen[[3]float64{x, lower, upper}]
		}
		if p == nil {
			p = &factor{b: x, s: s, lower: lower, upper: upper}
			seen[[3]float64{x, lower, upper}] = p
			distinct = append(distinct, p)
		}
		p.multiplicity++
		coordinateFactors = append(coordinateFactors, p)
	}
	return distinct, coordinateFactors
}

// findSaddlePoint sets t so that the factors' means sum to 1, which keeps the sum's density at 1 far above rounding
// error. It returns the sum's standard deviation.
func findSaddlePoint(factors []*factor) float64 {
	var total, squares float64
	for _, p := range factors {
		total += p.multiplicity * p.b
		squares += p.multiplicity * p.b * (p.b + 1)
	}
	t := total - 2*factors[0].s*squares/(total*(total+1))
	lo := math.Inf(-1)
	hi := math.Inf(1)
	sd := 0.0
	lastStep := math.Inf(1)
	for range 300 {
		excess := -1.0
		variance := 0.0
		for _, p := range factors {
			p.buildQuadrature(t, 0)
			excess += p.multiplicity * p.getMean()
			variance += p.multiplicity * p.variance
		}
		sd = math.Sqrt(variance)
		if math.Abs(excess) < 0.2*min(sd, 1) {
			break
		}
		if excess > 0 {
			lo = t
		} else {
			hi = t
		}
		halfWidth := 4*math.Abs(t) + 20
		step := min(max(math.Log1p(excess)*(1+excess)/variance, -halfWidth), halfWidth)
		next := t + step
		if !(next > lo && next < hi) || hi-lo < math.Inf(1) && math.Abs(step) > 0.7*lastStep {
			step = (lo+hi)/2 - t
		}
		t += step
		lastStep = math.Abs(step)
	}
	return sd
}
