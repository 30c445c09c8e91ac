// Package sampling runs Markov chains until they have converged.
//
// A sampler supplies a [Chain]. [RunChains] warms up four of them, each on its own random stream, and
// then draws until every quantity passes the convergence rule or MaxIterations is reached. The
// result depends on the seed, never on the number of threads.
package sampling

import (
	"cmp"
	"fmt"
	"math/rand/v2"

	"github.com/dirigo/dirigo/mcmc"
)

// A Chain is a sampler's state.
type Chain interface {
	// Step makes one iteration. warmupFraction is the completed fraction of the warm-up; a sampler may adapt while
	// it is below 1.
	Step(rng *rand.Rand, warmupFraction float64)
	// Record writes the current value of each quantity. It is called for each draw that is kept.
	Record(rng *rand.Rand, draw []float64)
}

// A Resetter is a Chain that accumulates its own results in Record.
type Resetter interface {
	// ResetResults clears those results. It is called when the draws so far are discarded as additional warm-up.
	ResetResults()
}

// A Quantity is one of the values that a chain records. It must be invariant to label switching.
type Quantity struct {
	Name string
	Role Role
}

// A Role determines how a quantity's convergence is monitored.
type Role int

// The roles.
const (
	Required    Role = iota // must converge for the run to converge
	Optional                // extends the run up to a quarter of TargetTimeoutIterations, but need not converge
	Unmonitored             // stored without diagnostics
)

// Options control a run. The zero value works.
type Options struct {
	Seed          uint64
	StreamName    string // distinguishes runs that share a seed
	Threads       int    // default: every core
	Warmup        int    // iterations; default 500, and at most MaxIterations/2
	MaxIterations int    // for each chain, warm-up included; default 100,000
	// TargetTimeoutIterations is the iteration count after which the run stops at the minimum rule rather than
	// the target rule. With 0, the target rule is required for convergence.
	TargetTimeoutIterations int
	// IsThorough runs to that timeout even if a quantity is projected to miss the target rule by then, and holds
	// optional quantities to the same rule and timeout.
	IsThorough bool
	// StopWhenInfeasible ends a run that is projected to be far from the minimum rule at MaxIterations.
	StopWhenInfeasible bool
	ThinningInterval   int // the initial number of iterations for each kept draw; default 1
	// Each chain keeps from MinDraws (default 300) to MaxDraws (default 5,000) draws, unless it reaches
	// MaxIterations first. At MaxDraws every other draw is dropped, and the thinning interval doubles.
	MinDraws, MaxDraws int
	// Tune, if set, receives every quantity's summary before each extension of the run, while the chains are paused.
	Tune func(summaries []mcmc.Summary)
	// Progress, if set, is called from one goroutine at a time with the iterations done so far
	// and the number that the run now expects to need.
	Progress func(done, expected int)
}

func (o Options) applyDefaults() (Options, error) {
	if o.MaxIterations < 0 {
		return o, fmt.Errorf("the maximum number of iterations is %d; it must not be negative", o.MaxIterations)
	}
	o.MaxIterations = cmp.Or(o.MaxIterations, 100_000)
	o.Warmup = min(cmp.Or(o.Warmup, 500), o.MaxIterations/2)
	o.ThinningInterval = max(min(o.ThinningInterval, (o.MaxIterations-o.Warmup)/cmp.Or(o.MinDraws, 300)), 1)
	o.MinDraws = cmp.Or(o.MinDraws, 300)
	o.MaxDraws = max(cmp.Or(o.MaxDraws, 5000), o.MinDraws, 2)
	return o, nil
}

// A Result holds the kept draws and their diagnostics.
type Result struct {
	mcmc.Diagnostics
	Summaries []mcmc.Summary // one for each quantity
	Passed    []bool         // whether each has converged
	draws     [mcmc.Chains][][]float32
}

// CountDrawsPerChain returns the number of draws in each chain.
func (r *Result) CountDrawsPerChain() int { return len(r.draws[0]) }

// GetDraw returns a quantity's i-th kept value in one chain.
func (r *Result) GetDraw(chain, i, quantity int) float64 {
	return float64(r.draws[chain][i][quantity])
}

// GetDraws returns all the kept values of a quantity, chain after chain. They are stored in single
// precision.
func (r *Result) GetDraws(quantity int) []float64 {
	out := make([]float64, 0, mcmc.Chains*r.CountDrawsPerChain())
	for _, chain := range r.draws {
		for _, draw := range chain {
			out = append(out, float64(draw[quantity]))
		}
	}
	return out
}
