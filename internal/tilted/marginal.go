package tilted

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/integrate/quad"

	"github.com/dirigo/dirigo/internal/numeric/random"
	"github.com/dirigo/dirigo/internal/numeric/special"
)

// A Marginal is one coordinate's distribution: Beta(A, B) times the factor E[g | coordinate].
type Marginal struct {
	A, B             float64
	LogFactor        func(p random.Proportion) float64 // nil for a constant
	HasBoundedFactor bool                              // the factor cannot move mass far into the beta's tails
	// Breakpoints, if set, are increasing logits: the endpoints of the support and the factor's nonsmooth points.
	Breakpoints []float64
}

// GaussOrder is the number of Gauss-Legendre nodes in a panel.
const GaussOrder = 16

// The Gauss-Legendre rule on [-1, 1], and the matrix from values at its nodes to Legendre coefficients.
var GaussNodes, GaussWeights, legendreTransform = func() (x, w [GaussOrder]float64, matrix [GaussOrder][GaussOrder]float64) {
	quad.Legendre{}.FixedLocations(x[:], w[:], -1, 1)
	if x[0] > 0 {
		slices.Reverse(x[:])
	}
	for i := range GaussOrder {
		polynomials := evaluateLegendre(x[i])
		for n := range GaussOrder {
			matrix[n][i] = (float64(n) + 0.5) * w[i] * polynomials[n]
		}
	}
	return x, w, matrix
}()

func evaluateLegendre(x float64) (p [GaussOrder + 1]float64) {
	p[0] = 1
	p[1] = x
	for n := 1; n < GaussOrder; n++ {
		p[n+1] = (float64(2*n+1)*x*p[n] - float64(n)*p[n-1]) / float64(n+1)
	}
	return p
}

// A quadraturePanel holds the density of the logit at the Gauss nodes of an interval.
type quadraturePanel struct {
	lo, hi   float64
	values   [GaussOrder]float64 // divided by the largest
	logScale float64             // log(the largest × half the width)
	logMass  float64
	logError float64
}

func (p *quadraturePanel) getNode(i int) float64 { return (p.lo+p.hi)/2 + (p.hi-p.lo)/2*GaussNodes[i] }

// A MarginalIntegral is the result of adaptive quadrature over a Marginal.
type MarginalIntegral struct {
	panels  []*quadraturePanel
	LogMass float64 // log E[g]
}

const (
	logPanelTolerance = -23 // about 1e-10, for interpolation; integrals are much more accurate
	maxPanels         = 4000
)

// Integrate runs adaptive Gauss-Legendre quadrature over the logit, bisecting each panel until its error is
// negligible.
func (m Marginal) Integrate() *MarginalIntegral {
	beta := random.NewBeta(m.A, m.B)
	c := &MarginalIntegral{}
	edges := m.chooseInitialEdges(&beta)
	for i := 1; i < len(edges); i++ {
		c.panels = append(c.panels, m.newPanel(&beta, edges[i-1], edges[i]))
	}
	for split := true; split; {
		c.LogMass = math.Inf(-1)
		for _, p := range c.panels {
			c.LogMass = special.LogAddExp(c.LogMass, p.logMass)
		}
		split = false
		refined := make([]*quadraturePanel, 0, 2*len(c.panels))
		for _, p := range c.panels {
			middle := (p.lo + p.hi) / 2
			if p.logError > c.LogMass+logPanelTolerance && len(c.panels) < maxPanels &&
				p.hi-p.lo > 1e-13*(1e-2+math.Abs(middle)) {
				refined = append(refined, m.newPanel(&beta, p.lo, middle), m.newPanel(&beta, middle, p.hi))
				split = true
			} else {
				refined = append(refined, p)
			}
		}
		c.panels = refined
	}
	return c
}

// chooseInitialEdges returns panel edges whose spacing grows with the distance from the beta's mode. Unless
// m.HasBoundedFactor is set, they also resolve all logits at which the factor or the coordinate can be significant.
func (m Marginal) chooseInitialEdges(beta *random.Beta) []float64 {
	lo, hi := math.Inf(-1), math.Inf(1)
	if m.Breakpoints != nil {
		lo, hi = m.Breakpoints[0], m.Breakpoints[len(m.Breakpoints)-1]
	}
	halfWidth := 50 + math.Log1p(m.A+m.B)
	if math.IsInf(lo, -1) {
		lo = min(-halfWidth, hi) - 50/m.A
	}
	if math.IsInf(hi, 1) {
		hi = max(halfWidth, lo) + 50/m.B
	}
	mode := math.Log(m.A / m.B)
	peak := beta.ComputeLogitLogDensity(random.Logistic(mode))
	edges := append([]float64{mode}, m.Breakpoints...)
	for _, step := range []float64{-2, 2} {
		step *= min(1, math.Sqrt(1/m.A+1/m.B))
		for z := mode; z > lo && step < 0 || z < hi && step > 0; step *= 2.5 {
			z = mode + step
			edges = append(edges, z)
			if m.HasBoundedFactor &&
				beta.ComputeLogitLogDensity(random.Logistic(z)) < peak-50+math.Log(min(1, m.A, m.B)) {
				break
			}
		}
	}
	if !m.HasBoundedFactor {
		edges = append(edges, lo, hi)
		for z := 0.5; z < halfWidth; z += min(z, 4) {
			edges = append(edges, -z, z)
		}
	}
	for i, z := range edges {
		edges[i] = min(max(z, lo), hi)
	}
	slices.Sort(edges)
	return slices.Compact(edges)
}

func (m Marginal) newPanel(beta *random.Beta, lo, hi float64) *quadraturePanel {
	p := &quadraturePanel{lo: lo, hi: hi, logScale: math.Inf(-1), logMass: math.Inf(-1), logError: math.Inf(-1)}
	var logs [GaussOrder]float64
	for i := range logs {
		point := random.Logistic(p.getNode(i))
		logs[i] = beta.ComputeLogitLogDensity(point)
		if m.LogFactor != nil {
			logs[i] += m.LogFactor(point)
		}
		if math.IsNaN(logs[i]) {
			logs[i] = math.Inf(-1)
		}
	}
	maximum := slices.Max(logs[:])
	if math.IsInf(maximum, -1) {
		return p
	}
	// A maximum between nodes can exceed a local maximum by about the decrease to the adjacent nodes.
	maxBound := maximum
	maxDrop := 0.0
	for i, current := range logs {
		p.values[i] = math.Exp(current - maximum)
		left, right := logs[max(i-1, 0)], logs[min(i+1, GaussOrder-1)]
		decrease := current - min(left, right)
		if current >= max(left, right) && decrease < math.Inf(1) {
			maxBound = max(maxBound, current+decrease)
			maxDrop = max(maxDrop, decrease)
		}
	}
	p.logScale = maximum + math.Log((hi-lo)/2)
	p.logMass = p.logScale + math.Log(floats.Dot(GaussWeights[:], p.values[:]))
	unresolved := math.Abs(
		floats.Dot(legendreTransform[GaussOrder-1][:], p.values[:]),
	) + math.Abs(
		floats.Dot(legendreTransform[GaussOrder-2][:], p.values[:]),
	)
	rounding := 1e-14 * (math.Abs(maximum) + 10*maxDrop*(1+math.Abs(lo))/(hi-lo))
	if maxBound > maximum+3 {
		p.logError = p.logScale + maxBound - maximum
	} else if unresolved > rounding {
		p.logError = p.logScale + math.Log(unresolved)
	}
	return p
}

// computeExpectation returns the mean of f.
func (c *MarginalIntegral) computeExpectation(f func(random.Proportion) float64) (sum float64) {
	total := 0.0
	for _, p := range c.panels {
		scale := math.Exp(p.logScale - c.LogMass)
		for i := 0; i < GaussOrder && scale > 0; i++ {
			weight := scale * GaussWeights[i] * p.values[i]
			sum += weight * f(random.Logistic(p.getNode(i)))
			total += weight
		}
	}
	return sum / total
}

// ComputeMean returns the coordinate's mean.
func (c *MarginalIntegral) ComputeMean() float64 {
	return c.computeExpectation(func(p random.Proportion) float64 { return p.X })
}

// ComputeVariance returns the coordinate's variance.
func (c *MarginalIntegral) ComputeVariance() float64 {
	getSmallerSide := func(p random.Proportion) float64 { return p.X }
	if c.ComputeMean() > 0.5 {
		getSmallerSide = func(p random.Proportion) float64 { return p.Y }
	}
	mean := c.computeExpectation(getSmallerSide)
	return c.computeExpectation(
		func(p random.Proportion) float64 { return (getSmallerSide(p) - mean) * (getSmallerSide(p) - mean) },
	)
}

// ComputeQuantile returns the midpoint, in logits, of the quantiles at two levels just distinguishable from rounding
// error. They differ only where the density is near 0, as at the median between two equal modes.
func (c *MarginalIntegral) ComputeQuantile(level float64) float64 {
	margin := 1e-8 * min(level, 1-level)
	return random.Logistic((c.computeLogitQuantile(level-margin) + c.computeLogitQuantile(level+margin)) / 2).X
}

func (c *MarginalIntegral) computeLogitQuantile(level float64) float64 {
	var last *quadraturePanel
	for _, p := range c.panels {
		fraction := math.Exp(p.logMass - c.LogMass)
		if fraction >= level {
			return p.invertCDF(level / fraction)
		}
		level -= fraction
		if fraction > 1e-15 {
			last = p
		}
	}
	if last == nil {
		last = c.panels[0]
	}
	return last.hi
}

// invertCDF returns the logit at which the panel's cumulative mass reaches fraction, by bracketed Newton iteration on
// the integral of the Legendre series.
func (p *quadraturePanel) invertCDF(fraction float64) float64 {
	var expansion [GaussOrder]float64
	for n := range expansion {
		expansion[n] = floats.Dot(legendreTransform[n][:], p.values[:])
	}
	lo := -1.0
	hi := 1.0
	x := 2*fraction - 1
	for range 60 {
		polynomials := evaluateLegendre(x)
		excess := expansion[0] * (x + 1 - 2*fraction)
		density := expansion[0]
		for n := 1; n < GaussOrder; n++ {
			excess += expansion[n] * (polynomials[n+1] - polynomials[n-1]) / float64(2*n+1)
			density += expansion[n] * polynomials[n]
		}
		if excess > 0 {
			hi = x
		} else {
			lo = x
		}
		step := excess / density
		if math.Abs(step) < 1e-13 {
			break
		}
		x -= step
		if !(x > lo && x < hi) {
			x = (lo + hi) / 2
		}
	}
	return (p.lo+p.hi)/2 + (p.hi-p.lo)/2*x
}

// ComputeCovarianceFromMarginals returns the covariance of two or three coordinates. As they sum to 1, it
// follows from their variances.
func ComputeCovarianceFromMarginals(m int, getMarginal func(int) Marginal) [][]float64 {
	var variance [3]float64
	for i := range m {
		variance[i] = getMarginal(i).Integrate().ComputeVariance()
	}
	return NewSymmetricMatrix(m, func(i, j int) float64 {
		if i == j {
			return variance[i]
		}
		return (variance[3-i-j] - variance[i] - variance[j]) / 2
	})
}
