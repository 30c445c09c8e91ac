package inversion

import (
	"math"
	"slices"

	"github.com/dirigo/dirigo/internal/numeric/random"
	"github.com/dirigo/dirigo/internal/tilted"
)

// NewPivotSampler returns a rejection sampler for Dirichlet(b) within a box, and its acceptance rate in a pilot run.
// It draws all factors except the pivot, which has the lowest maximum density and is set to 1 minus their sum. The
// acceptance probability is the pivot's density divided by that maximum. The sampler is nil if every density is
// unbounded.
func NewPivotSampler(b, lower, upper []float64, src *random.Source) (tilted.ExactSampler, float64) {
	upperComplements := tilted.SumComplements(upper)
	distinct, factors := groupFactors(
		b,
		0,
		func(i int) (float64, float64) { return max(lower[i], 1-upperComplements[i]), upper[i] },
	)
	findSaddlePoint(distinct)
	computeLogDensity := func(p *factor, x float64) float64 { // the density of x, not of δ
		delta := math.Log(max(x, tilted.MinFrequency) / p.center)
		return p.computeLogDensity(delta) - delta - math.Log(p.center) - p.logMass
	}
	pivot := -1
	pivotLogMaximum := math.Inf(1)
	envelopes := make([]*rejectionEnvelope, len(factors))
	for i, p := range factors {
		envelopes[i] = newRejectionEnvelope(p)
		maximum := max(computeLogDensity(p, p.lower), computeLogDensity(p, p.upper))
		if p.t != 0 {
			maximum = max(maximum, computeLogDensity(p, min(max((p.b-1)/p.t, p.lower), p.upper)))
		}
		if maximum < pivotLogMaximum && (p.lower > 0 || p.b >= 1) {
			pivot = i
			pivotLogMaximum = maximum
		}
	}
	if pivot < 0 {
		return nil, 0
	}
	drawProposal := func(logs []float64) (probability float64) {
		residual := 1.0
		for i, e := range envelopes {
			if i != pivot {
				logs[i] = e.drawLogVariate(src)
				residual -= math.Exp(logs[i])
			}
		}
		p := factors[pivot]
		if residual > p.lower && residual <= p.upper {
			logs[pivot] = math.Log(residual)
			return math.Exp(computeLogDensity(p, residual) - pivotLogMaximum)
		}
		return 0
	}
	trials := 0.0
	accepted := 0.0
	for logs := make([]float64, len(factors)); accepted < 5 && trials < 2/tilted.MinAcceptanceRate; trials++ {
		accepted += drawProposal(logs)
	}
	return tilted.NewSamplerFromLogs(func(logs []float64) {
		for drawProposal(logs) < src.DrawUniform() {
			continue
		}
	}), accepted / trials
}

// A rejectionEnvelope is a piecewise linear upper bound on a factor's log density, for s = 0.
type rejectionEnvelope struct {
	*factor
	segments         []envelopeSegment
	cumulativeMasses []float64
	logCenter        float64
}

// An envelopeSegment extends from start, its higher endpoint, in direction. Its line decreases at decayRate, by
// -log(1 + relativeChange) in total.
type envelopeSegment struct{ start, direction, startLogDensity, decayRate, relativeChange float64 }

func newRejectionEnvelope(p *factor) *rejectionEnvelope {
	e := &rejectionEnvelope{factor: p, logCenter: math.Log(p.center)}
	panels := slices.Sorted(slices.Values(p.edges))
	edges := []float64{math.Log(p.lower / p.center)}
	for i := 1; i < len(panels); i++ {
		for part := range 6 {
			edges = append(edges, panels[i-1]+(panels[i]-panels[i-1])*float64(part)/6)
		}
	}
	edges = slices.Compact(append(edges, panels[len(panels)-1], math.Log(p.upper/p.center)))
	total := 0.0
	for i := 1; i < len(edges); i++ {
		lo, hi := edges[i-1], edges[i]
		// For t ≥ 0 the log density is concave and bounded by its tangents. Otherwise it is bounded by its chords.
		tangentPoint := min(max((lo+hi)/2, panels[0]), panels[len(panels)-1])
		slope := p.computeLogDensitySlope(tangentPoint)
		if p.t < 0 {
			tangentPoint = hi
			slope = p.b
			if !math.IsInf(lo, -1) {
				slope = (p.computeLogDensity(hi) - p.computeLogDensity(lo)) / (hi - lo)
			}
		}
		c := envelopeSegment{start: lo, direction: 1, decayRate: max(math.Abs(slope), 1e-200)}
		if slope > 0 {
			c.start = hi
			c.direction = -1
		}
		c.startLogDensity = p.computeLogDensity(tangentPoint) + slope*(c.start-tangentPoint)
		c.relativeChange = math.Expm1(-c.decayRate * (hi - lo))
		total -= math.Exp(c.startLogDensity) * c.relativeChange / c.decayRate
		e.segments = append(e.segments, c)
		e.cumulativeMasses = append(e.cumulativeMasses, total)
	}
	return e
}

// drawLogVariate returns log X.
func (e *rejectionEnvelope) drawLogVariate(src *random.Source) float64 {
	for {
		c := &e.segments[src.DrawCategorical(e.cumulativeMasses)]
		decrease := -math.Log1p(c.relativeChange * src.DrawUniform())
		delta := c.start + c.direction*decrease/c.decayRate
		excess := c.startLogDensity - decrease - e.computeLogDensity(delta)
		u := src.DrawUniform()
		if u < 1-excess || u < math.Exp(-excess) {
			return e.logCenter + delta
		}
	}
}
