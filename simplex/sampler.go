package simplex

import (
	"math"
	"math/rand/v2"

	"github.com/dirigo/dirigo/internal/numeric/random"
	"github.com/dirigo/dirigo/internal/tilted"
)

// A Sampler draws from a [Dist]. It is not safe for concurrent use; make one for each goroutine.
type Sampler struct {
	face
	draw        tilted.ExactSampler
	g, scale    []float64
	independent bool

	// An untilted Dirichlet switches to a tabulated sampler once the draw count amortizes the setup.
	src              *random.Source // nil for a tilted one
	drawCount        int
	tabulatedSampler *random.DirichletSampler
}

// newRandomSource returns rng, or if that is nil, one that the distribution's seed fixes.
func (d *Dist) newRandomSource(rng *rand.Rand) *random.Source {
	if rng == nil {
		rng = random.NewStream(d.seed, "draws")
	}
	return random.NewSource(rng)
}

// Sampler returns a sampler seeded from rng, or if that is nil, from the distribution's seed. Its draws
// are exact and independent unless [Sampler.Independent] says otherwise; they then come from [Dist.Gibbs].
func (d *Dist) Sampler(rng *rand.Rand) *Sampler {
	if d.categoryCount == 0 {
		return &Sampler{}
	}
	src := d.newRandomSource(rng)
	draw := d.backend.NewSampler(src)
	if draw == nil {
		return d.Gibbs(rng)
	}
	s := newSampler(d.face, draw, true)
	_, isUntilted := d.backend.(tilted.Dirichlet)
	if isUntilted && len(d.freeAlpha) == d.categoryCount {
		s.src = src
	}
	return s
}

func newSampler(f face, draw tilted.ExactSampler, independent bool) *Sampler {
	return &Sampler{
		face:        f,
		draw:        draw,
		g:           make([]float64, len(f.freeAlpha)),
		scale:       make([]float64, len(f.freeAlpha)),
		independent: independent,
	}
}

// Independent reports whether the draws are exact and independent, and not a Markov chain's.
func (s *Sampler) Independent() bool { return s.independent }

// Draw returns one draw. It reuses p if that has length m.
func (s *Sampler) Draw(p []float64) []float64 {
	if len(p) != s.categoryCount {
		p = make([]float64, s.categoryCount)
	}
	if s.tabulatedSampler != nil {
		s.tabulatedSampler.Draw(p)
		return p
	}
	if s.categoryCount == 0 {
		return nil
	}
	s.drawCount++
	if s.drawCount == random.DirichletSetupCost && s.src != nil {
		s.tabulatedSampler = random.NewDirichletSampler(s.src, s.freeAlpha)
	}
	if len(s.freeAlpha) == s.categoryCount {
		tilted.NormalizeDraw(p, s.scale, s.draw(p, s.scale))
		return p
	}
	tilted.NormalizeDraw(s.g, s.scale, s.draw(s.g, s.scale))
	clear(p)
	return s.scatterValues(p, s.g)
}

// DrawLog returns the logarithms of one draw, which keep their accuracy where a tiny alpha takes
// a frequency below the range of a float64. It reuses logP if that has length m.
func (s *Sampler) DrawLog(logP []float64) []float64 {
	if s.categoryCount == 0 {
		return nil
	}
	if len(logP) != s.categoryCount {
		logP = make([]float64, s.categoryCount)
	}
	for i := range logP {
		logP[i] = math.Inf(-1)
	}
	s.draw(s.g, s.scale)
	for i, g := range s.g {
		s.scale[i] += math.Log(g)
	}
	tilted.NormalizeLogs(s.scale)
	return s.scatterValues(logP, s.scale)
}
