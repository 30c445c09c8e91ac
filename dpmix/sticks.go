// Package dpmix fits Dirichlet-process mixtures of normals: one level for a single sample (Escobar
// and West 1995), and two for many subjects (Tomlinson and Escobar, Analysis of Densities).
//
// Subject i's density is a mixture of normal atoms θ = (μ, v), with
//
//	G_i ~ DP(α0, G0),   G0 = Σ π_k NIG_k,   (π_k, NIG_k) ~ DP(α00, G00),
//
// where NIG_k is a normal-inverse-gamma component. Subjects therefore have similar atoms, not
// shared ones. [Fit] returns each subject's density, the common one, and the distances between
// them. Package screen adds verdicts, and is where most programs should start.
package dpmix

import (
	"iter"
	"math/rand/v2"

	"github.com/dirigo/dirigo/internal/numeric/kernels"
)

// Sticks yields the stick-breaking weights of a Dirichlet process of concentration alpha > 0, each with the
// remaining mass (Sethuraman 1994). Pairing the weights with independent draws from a base distribution
// completes the draw. It ends when no mass remains.
func Sticks(rng *rand.Rand, alpha float64) iter.Seq2[float64, float64] {
	return func(yield func(weight, remaining float64) bool) {
		for weight, remaining := 0.0, 1.0; remaining > 0 && alpha > 0; {
			weight, remaining = breakStick(rng, alpha, remaining)
			if !yield(weight, remaining) {
				return
			}
		}
	}
}

// breakStick splits a fraction V ~ Beta(1, α) off length: 1 − V = exp(−E/α) for an exponential E.
func breakStick(rng *rand.Rand, alpha, length float64) (stickWeight, remaining float64) {
	t := rng.ExpFloat64() / alpha
	remaining = length * kernels.Exp(-t)
	if t < 1e-6 {
		return length * t, remaining
	}
	return length - remaining, remaining
}
