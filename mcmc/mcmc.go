// Package mcmc provides convergence diagnostics for Markov chain Monte Carlo.
//
// Each sampler in Dirigo runs four chains until they have converged or reach the iteration limit, and
// reports [Diagnostics]. The target rule is a bulk effective sample size above 400 and an R-hat below
// 1.01 for each quantity; beyond ten quantities, the limit on R-hat grows by 0.01 with each factor of
// ten, up to 1.05. A density fit that cannot meet it within its timeout stops at the minimum rule, an
// effective sample size above 100 and an R-hat below 1.05. No run has converged outside those bounds.
// [Summarise] gives the figures for any function of the draws.
package mcmc

import (
	"cmp"
	"math"

	"github.com/dirigo/dirigo/internal/sampling/diagnostics"
)

// Chains is the number of chains in a run.
const Chains = 4

// Diagnostics say whether a run has converged. They cover the quantities that its result depends on.
type Diagnostics struct {
	Converged  bool
	MaxRHat    float64 // NaN when there were too few draws to compute it
	MinESS     float64
	Iterations int    // in each chain, warm-up included
	Tolerated  int    // the number of quantities that meet only the minimum rule
	Shortfall  string // describes the quantity furthest from convergence; empty when converged
}

// Join combines the diagnostics of two runs, for a result that depends on both.
func (d Diagnostics) Join(other Diagnostics) Diagnostics {
	return Diagnostics{
		Converged:  d.Converged && other.Converged,
		MaxRHat:    math.Max(d.MaxRHat, other.MaxRHat),
		MinESS:     math.Min(d.MinESS, other.MinESS),
		Iterations: max(d.Iterations, other.Iterations),
		Tolerated:  d.Tolerated + other.Tolerated,
		Shortfall:  cmp.Or(d.Shortfall, other.Shortfall),
	}
}

// A Summary describes the draws of one quantity. RHat and ESS follow Vehtari, Gelman, Simpson,
// Carpenter and Bürkner (2021), and are NaN when the draws are too few or not all finite.
type Summary struct {
	Mean, SD float64
	RHat     float64 // rank-normalized split R-hat, the larger of bulk and folded
	ESS      float64 // bulk effective sample size
	// BatchError is the batch means standard error of Mean, with each half chain as a batch. Unlike MCError it is
	// valid when the chains mix too slowly for ESS to be estimated.
	BatchError float64
}

// MCError returns the Monte Carlo standard error of the mean.
func (s Summary) MCError() float64 { return s.SD / math.Sqrt(s.ESS) }

// Summarise diagnoses one quantity from its chains, truncated to the shortest. It works in
// single precision.
func Summarise(chains [][]float64) Summary {
	n := math.MaxInt
	for _, chain := range chains {
		n = min(n, len(chain))
	}
	var draws []float32
	for _, chain := range chains {
		for _, x := range chain[:n] {
			draws = append(draws, float32(x))
		}
	}
	return Summary(new(diagnostics.Workspace).SummarizeDraws(draws, len(chains)))
}
