package random

import (
	"math"
	"math/bits"
	"slices"

	"github.com/tphakala/simd/f64"
	"gonum.org/v1/gonum/floats"

	"github.com/dirigo/dirigo/internal/numeric/kernels"
	"github.com/dirigo/dirigo/internal/numeric/special"
)

// DirichletSampler draws repeatedly from one Dirichlet distribution. Each gamma variate comes from a lookup table,
// which almost always takes one random number and no logarithm.
type DirichletSampler struct {
	src    *Source
	tables []gammaTable
}

// DirichletSetupCost is the approximate cost of [NewDirichletSampler], measured in calls of [Source.DrawGammas].
const DirichletSetupCost = 4096

// NewDirichletSampler builds the tables for alpha. It returns nil if alpha is so small that the sum of the variates
// may underflow, so large that the density loses precision, or has so many distinct values that the tables exceed
// the cache.
func NewDirichletSampler(src *Source, alpha []float64) *DirichletSampler {
	if slices.Min(alpha) < 1e-3 || floats.Sum(alpha) < 0.1 || slices.Max(alpha) > 1e6 {
		return nil
	}
	distinctCount := len(slices.Compact(slices.Sorted(slices.Values(alpha))))
	if distinctCount > 1000 {
		return nil
	}
	d := &DirichletSampler{src: src}
	tableByShape := map[float64]*gammaTable{}
	for _, a := range alpha {
		if tableByShape[a] == nil {
			tableByShape[a] = newGammaTable(a, min(max(25_000/distinctCount, 200), 1500))
		}
		d.tables = append(d.tables, *tableByShape[a])
	}
	return d
}

// Draw writes a variate to p, which needs one element for each parameter.
func (d *DirichletSampler) Draw(p []float64) {
	tables := d.tables
	state := d.src.state // a local copy stays in a register
	total := 0.0
	p = p[:len(tables)]
	for i := range tables {
		state += wyrandIncrement
		t := &tables[i]
		s, height := t.selectStrip(mixBits(state))
		w := s.start + float64(height)*s.scaledWidth
		if height >= s.squeezeHeight {
			d.src.state = state
			w = t.drawByRejection(d.src, s, height)
			state = d.src.state
		}
		p[i] = t.convertToGamma(w)
		total += p[i]
	}
	d.src.state = state
	inverse := 1 / total
	if len(p) > 16 {
		f64.Scale(p, p, inverse)
		return
	}
	for i := range p {
		p[i] *= inverse
	}
}

// A gammaTable covers a density with vertical strips of equal area (Ahrens 1993). The density is that of
// W = G^(1/k), for a gamma variate G of shape a and the least power of two k ≥ 1/a. It is unimodal and bounded:
//
//	f(w) ∝ w^(ka-1) exp(-w^k)
type gammaTable struct {
	strips        []strip
	squaringCount int // log₂ k

	exponent, mode, gammaAtMode float64 // ka - 1, and W and G at the mode
	stripArea                   float64 // of a strip, when f(mode) = 1
}

// A strip extends from start away from the mode. Its height is the density at start.
type strip struct {
	start         float64
	squeezeHeight int64   // the height, out of fullHeight, below which the whole strip is under the density
	scaledWidth   float64 // its signed width, divided by squeezeHeight if that is not 0
}

const fullHeight = 1 << 62

func newGammaTable(shape float64, stripCount int) *gammaTable {
	t := &gammaTable{}
	k := 1.0
	for ; k*shape < 1; k *= 2 {
		t.squaringCount++
	}
	t.gammaAtMode = max(shape-1/k, 1e-300)
	t.exponent = k * t.gammaAtMode
	t.mode = math.Pow(t.gammaAtMode, 1/k)
	t.stripArea = math.Exp(special.Lgamma(shape)+t.gammaAtMode*(1-math.Log(t.gammaAtMode))) / (k * float64(stripCount))
	for _, direction := range []float64{-1, 1} {
		// The strips widen as the density falls, so a few strips cover each tail to float64 precision.
		for w, height := t.mode, 1.0; height > 0; {
			width := direction * t.stripArea / height
			s := strip{start: w, scaledWidth: width}
			next := t.evaluateDensity(w + width)
			s.squeezeHeight = int64(min(next/height, 1) * fullHeight)
			if s.squeezeHeight > 0 {
				s.scaledWidth /= float64(s.squeezeHeight)
			}
			if next < 1e-20 {
				next = 0
			}
			t.strips = append(t.strips, s)
			w += width
			height = next
		}
	}
	return t
}

func (t *gammaTable) convertToGamma(w float64) float64 {
	for n := t.squaringCount; n > 0; n-- {
		w *= w
	}
	return w
}

func (t *gammaTable) evaluateDensity(w float64) float64 {
	if w <= 0 {
		return 0
	}
	return kernels.Exp(min(0, t.exponent*math.Log(min(w/t.mode, math.MaxFloat64))-(t.convertToGamma(w)-t.gammaAtMode)))
}

// selectStrip returns a strip and a uniform height in it. A height below squeezeHeight also determines W.
func (t *gammaTable) selectStrip(randomBits uint64) (*strip, int64) {
	i, rest := bits.Mul64(randomBits, uint64(len(t.strips)))
	return &t.strips[i], int64(rest >> 2)
}

// drawByRejection draws W by rejection, starting from a point that may be above its strip's squeezeHeight.
func (t *gammaTable) drawByRejection(src *Source, s *strip, height int64) float64 {
	for ; height >= s.squeezeHeight; s, height = t.selectStrip(src.Uint64()) {
		width := s.scaledWidth
		if s.squeezeHeight > 0 {
			width *= float64(s.squeezeHeight)
		}
		w := s.start + width*src.DrawUniform()
		if float64(height)/fullHeight*t.stripArea < math.Abs(width)*t.evaluateDensity(w) {
			return w
		}
	}
	return s.start + float64(height)*s.scaledWidth
}
