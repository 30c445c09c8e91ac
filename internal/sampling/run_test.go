package sampling

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/dirigo/dirigo/internal/testutil"
)

// autoregressiveChain has independent coordinates, each stationary at N(offset, 1).
type autoregressiveChain struct {
	x           []float64
	rho, offset float64
}

func (c *autoregressiveChain) Step(rng *rand.Rand, _ float64) {
	for i, x := range c.x {
		c.x[i] = c.rho*x + math.Sqrt(1-c.rho*c.rho)*rng.NormFloat64()
	}
}

func (c *autoregressiveChain) Record(_ *rand.Rand, draw []float64) {
	copy(draw, c.x)
	draw[0] += c.offset
}

// runAutoregressiveChains runs chains whose first coordinate, in the first chain only, is shifted by offset.
func runAutoregressiveChains(
	ctx context.Context,
	quantityCount int,
	rho, offset float64,
	opts Options,
) (*Result, error) {
	quantities := make([]Quantity, quantityCount)
	quantities[0].Name = "first"
	return RunChains(ctx, quantities, func(chain int, _ *rand.Rand) Chain {
		c := &autoregressiveChain{x: make([]float64, quantityCount), rho: rho}
		if chain == 0 {
			c.offset = offset
		}
		return c
	}, opts)
}

func TestRunIsIndependentOfThreadCount(t *testing.T) {
	var first []float64
	for _, threads := range []int{1, 3} {
		r, err := runAutoregressiveChains(t.Context(), 50, 0.9, 0, Options{Seed: 4, Threads: threads})
		if err != nil || !r.Converged || r.MinESS < 400 {
			t.Fatalf("%v, %+v", err, r.Diagnostics)
		}
		testutil.AssertWithinStandardErrors(t, "mean", r.Summaries[0].Mean, 0, r.Summaries[0].MCError())
		if first != nil && !slices.Equal(first, r.GetDraws(0)) {
			t.Error("the draws depend on the number of threads")
		}
		first = r.GetDraws(0)
	}
}

func TestShiftedChainIsDetectedAmongManyQuantities(t *testing.T) {
	r, err := runAutoregressiveChains(t.Context(), 2000, 0, 1, Options{MaxIterations: 1500})
	if err != nil || r.Converged || !strings.HasPrefix(r.Shortfall, "first has R-hat") {
		t.Errorf("%v, %+v", err, r.Diagnostics)
	}
}

// With autocorrelation 0.9, an ESS of 100 takes about 500 iterations of each chain, and 400 about 1,900.
func TestTimeoutStopsAtMinimumRule(t *testing.T) {
	r, err := runAutoregressiveChains(t.Context(), 5, 0.9, 0, Options{TargetTimeoutIterations: 1})
	if err != nil || !r.Converged || r.Tolerated == 0 || r.MinESS < 100 || r.MinESS > 400 || r.MaxRHat > 1.05 {
		t.Errorf("%v, %+v", err, r.Diagnostics)
	}
}

func TestSeparateModesNeverConverge(t *testing.T) {
	for _, stopWhenInfeasible := range []bool{false, true} {
		opts := Options{TargetTimeoutIterations: 1, MaxIterations: 20_000, StopWhenInfeasible: stopWhenInfeasible}
		r, err := runAutoregressiveChains(t.Context(), 5, 0, 3, opts)
		if err != nil || r.Converged || !strings.HasSuffix(r.Shortfall, "needs below 1.050 and above 100") ||
			(r.Iterations < 19_000) != stopWhenInfeasible {
			t.Errorf("StopWhenInfeasible %v: %v, %+v", stopWhenInfeasible, err, r.Diagnostics)
		}
	}
}

func TestRunStopsWhenCanceled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := runAutoregressiveChains(ctx, 1, 0, 0, Options{}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
