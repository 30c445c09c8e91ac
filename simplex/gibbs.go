package simplex

import (
	"math"
	"math/rand/v2"

	"github.com/dirigo/dirigo/internal/numeric/random"
	"github.com/dirigo/dirigo/internal/numeric/special"
	"github.com/dirigo/dirigo/internal/tilted"
	"github.com/dirigo/dirigo/internal/tilted/importance"
)

const (
	gibbsWarmupDraws   = 200 // draws discarded at the start
	gibbsSweepsPerDraw = 2   // sweeps for each draw
)

// Gibbs returns a Gibbs sampler for any tilt, after warmup. It is Feng's sampler (section 4.4), corrected: one
// coordinate is determined by all the others, so each step resamples a pair conditional on its sum. Successive draws
// are correlated.
func (d *Dist) Gibbs(rng *rand.Rand) *Sampler {
	if d.categoryCount == 0 {
		return &Sampler{}
	}
	c := &gibbsChain{
		Dist: d,
		src:  d.newRandomSource(rng),
		p:    make([]float64, d.categoryCount),
		logP: make([]float64, len(d.freeAlpha)),
	}
	c.rng = rand.New(c.src)
	importanceBackend, _ := d.backend.(*importance.Backend)
	c.initializeState(importanceBackend)
	drawLogs := func(logs []float64) {
		for range gibbsSweepsPerDraw {
			c.runSweep()
			if importanceBackend != nil {
				c.runIndependenceStep(importanceBackend)
			}
		}
		copy(logs, c.logP)
	}
	for range gibbsWarmupDraws {
		drawLogs(nil)
	}
	return newSampler(d.face, tilted.NewSamplerFromLogs(drawLogs), false)
}

type gibbsChain struct {
	*Dist
	src  *random.Source
	rng  *rand.Rand
	logP []float64 // for the positive alphas
	p    []float64 // all m coordinates
	logG float64
}

// initializeState begins at the mean, which lies within a box or an order. A simulated g may be 0 there.
func (c *gibbsChain) initializeState(importanceBackend *importance.Backend) {
	point := c.backend.ComputeMean()
	if importanceBackend != nil {
		point = importanceBackend.GetMaxWeightDraw()
	}
	for k, x := range point {
		c.setCoordinate(k, math.Log(max(x, tilted.MinFrequency)))
	}
	c.logG = c.tilt.evaluateLog(c.p)
}

func (c *gibbsChain) setCoordinate(k int, logP float64) {
	c.logP[k] = logP
	c.p[c.freeIndices[k]] = max(math.Exp(logP), tilted.MinFrequency)
}

func (c *gibbsChain) runSweep() {
	m := len(c.freeAlpha)
	if m < 2 {
		return
	}
	for i := range m {
		j := (i + 1 + c.rng.IntN(m-1)) % m
		if t, ok := c.tilt.(selectionTilt); ok {
			c.drawPairExactly(i, j, t)
		} else {
			c.sliceSamplePair(i, j)
		}
	}
	tilted.NormalizeLogs(c.logP) // prevents the accumulation of rounding error
}

// drawPairExactly is the exact step for 1 + σH. With c = pᵢ + pⱼ and pᵢ = cv, g is a quadratic in v:
// g(1)v² + (4g(½) - 2g(1))v(1-v) + g(1)(1-v)², so v is a mixture of three betas.
func (c *gibbsChain) drawPairExactly(i, j int, t selectionTilt) {
	logTotal := special.LogAddExp(c.logP[i], c.logP[j])
	total := math.Exp(logTotal)
	c.p[c.freeIndices[i]] = total
	c.p[c.freeIndices[j]] = 0
	squareWeight, crossWeight, _ := t.computeWeights()
	squares, products := tilted.SumPairProducts(c.p)
	end := squareWeight*squares + crossWeight*products
	middle := max(0, 2*(end+(crossWeight-squareWeight)*total*total))
	a, b := c.freeAlpha[i], c.freeAlpha[j]
	first := end * b * (b + 1)
	second := first + middle*a*b
	k := float64(c.src.DrawCategorical([]float64{first, second, second + end*a*(a+1)}))
	v := c.src.DrawBeta(a+k, b+2-k)
	c.setCoordinate(i, logTotal+v.LogX)
	c.setCoordinate(j, logTotal+v.LogY)
}

// sliceSamplePair updates a pair under any g. The fraction v has density Beta(v; bᵢ, bⱼ)·g. An independence Metropolis
// step proposes from the beta; a slice sampling step (Neal 2003) on logit v then handles cases where g dominates.
func (c *gibbsChain) sliceSamplePair(i, j int) {
	logTotal := special.LogAddExp(c.logP[i], c.logP[j])
	z := c.logP[i] - c.logP[j]
	setLogit := func(z float64) random.Proportion {
		v := random.Logistic(z)
		c.setCoordinate(i, logTotal+v.LogX)
		c.setCoordinate(j, logTotal+v.LogY)
		return v
	}
	proposed := c.src.DrawLogGamma(c.freeAlpha[i]) - c.src.DrawLogGamma(c.freeAlpha[j])
	setLogit(proposed)
	logG := c.tilt.evaluateLog(c.p)
	if logG > c.logG-c.src.DrawExponential() {
		z = proposed
		c.logG = logG
	}
	beta := random.NewBeta(c.freeAlpha[i], c.freeAlpha[j])
	sliceLevel := beta.ComputeLogitLogDensity(random.Logistic(z)) + c.logG - c.src.DrawExponential()
	width := 8 * (1 + 1/c.freeAlpha[i] + 1/c.freeAlpha[j])
	lo := z - width*c.src.DrawUniform()
	for hi := lo + width; hi-lo > 1e-15*(1+math.Abs(z)); {
		next := lo + (hi-lo)*c.src.DrawUniform()
		density := beta.ComputeLogitLogDensity(setLogit(next))
		logG := c.tilt.evaluateLog(c.p)
		if density+logG > sliceLevel {
			c.logG = logG
			return
		}
		if next < z {
			lo = next
		} else {
			hi = next
		}
	}
	setLogit(z)
}

// runIndependenceStep runs an independence Metropolis step from the importance proposal, so that the chain moves
// between modes.
func (c *gibbsChain) runIndependenceStep(s *importance.Backend) {
	logP := make([]float64, len(c.freeAlpha))
	p := make([]float64, c.categoryCount)
	s.Proposal.DrawLogs(c.src, logP)
	logG := s.EvaluateLogTilt(logP, p)
	if logG+s.Proposal.ComputeLogDensityRatio(
		logP,
	) > c.logG+s.Proposal.ComputeLogDensityRatio(
		c.logP,
	)-c.src.DrawExponential() {
		c.logP = logP
		c.p = p
		c.logG = logG
	}
}
