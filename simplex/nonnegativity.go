package simplex

import (
	"math"
	"slices"

	"github.com/dirigo/dirigo/internal/numeric/random"
	"github.com/dirigo/dirigo/internal/tilted"
)

// checkNonnegative returns an error if it finds a point where g < 0. It evaluates the vertices, the center and random
// points, and then runs a random local search from the 8 lowest. It ignores points where g is NaN.
func checkNonnegative(m int, g func(p []float64) float64) error {
	type candidate struct {
		p     []float64
		value float64
	}
	const candidateCount = 8
	rng := random.NewStream(0, "negative")
	src := random.NewSource(rng)
	var lowest []candidate
	recordCandidate := func(p []float64) {
		value := g(p)
		index := slices.IndexFunc(
			append(lowest, candidate{value: math.Inf(1)}),
			func(q candidate) bool { return value < q.value },
		)
		if index >= 0 && index < candidateCount {
			lowest = slices.Insert(lowest, index, candidate{slices.Clone(p), value})
			lowest = lowest[:min(len(lowest), candidateCount)]
		}
	}
	p := slices.Repeat([]float64{1 / float64(m)}, m)
	scale := make([]float64, m)
	recordCandidate(p)
	for i := range m {
		clear(p)
		p[i] = 1
		recordCandidate(p)
	}
	for _, alpha := range []float64{5, 1, 1 / float64(m), 0.2 / float64(m)} {
		shapes := tilted.NewShapes(slices.Repeat([]float64{alpha}, m))
		for range 250 {
			tilted.NormalizeDraw(p, scale, src.DrawGammas(shapes, p, scale))
			recordCandidate(p)
		}
	}
	for _, q := range lowest {
		for step := 0; step < 1000 && !(q.value < 0); step++ {
			i, j := rng.IntN(m), rng.IntN(m)
			transfer := min(q.p[i], math.Exp(-14*src.DrawUniform()))
			copy(p, q.p)
			p[i] -= transfer
			p[j] += transfer
			value := g(p)
			if value < q.value {
				q.p, p = p, q.p
				q.value = value
			}
		}
		if q.value < 0 {
			return tilted.NewInvalidValueError(q.p, q.value)
		}
	}
	return nil
}
