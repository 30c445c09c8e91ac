package sampling

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/dirigo/dirigo/internal/numeric/random"
	"github.com/dirigo/dirigo/internal/parallel"
	"github.com/dirigo/dirigo/mcmc"
)

// A runner is a run in progress.
type runner struct {
	Result
	opts               Options
	quantities         []Quantity
	targetRule         rule
	chains             [mcmc.Chains]Chain
	rngs               [mcmc.Chains]*rand.Rand
	workers            []diagnosticWorker
	slowestQuantities  []int                    // the quantities with the largest length factors at the last full check
	thinningInterval   int                      // iterations for each kept draw
	expectedIterations int                      // the projected total of iterations, for progress reports
	hasTimedOut        bool                     // a required quantity has exceeded the timeout of the target rule
	freeRows           [mcmc.Chains][][]float32 // the rows of discarded draws, for reuse
}

// RunChains runs the chains that newChain creates until they converge or reach MaxIterations; Result.Converged says
// which. newChain may be called from several goroutines at once.
func RunChains(
	ctx context.Context,
	quantities []Quantity,
	newChain func(chain int, rng *rand.Rand) Chain,
	opts Options,
) (*Result, error) {
	opts, err := opts.applyDefaults()
	if err != nil {
		return nil, err
	}
	r := &runner{
		opts:               opts,
		quantities:         quantities,
		targetRule:         newTargetRule(quantities),
		workers:            make([]diagnosticWorker, parallel.GetWorkerCount(opts.Threads, len(quantities))),
		thinningInterval:   opts.ThinningInterval,
		expectedIterations: opts.Warmup + opts.MinDraws*opts.ThinningInterval,
	}
	r.Summaries = make([]mcmc.Summary, len(quantities))
	r.Passed = make([]bool, len(quantities))
	for c := range mcmc.Chains {
		r.rngs[c] = random.NewStream(opts.Seed, fmt.Sprintf("chain %d %s", c, opts.StreamName))
	}
	err = parallel.RunTasks(ctx, opts.Threads, mcmc.Chains, func(_, c int) error {
		r.chains[c] = newChain(c, r.rngs[c])
		return nil
	})
	if err != nil {
		return nil, err
	}
	if err := r.advanceChains(ctx, opts.Warmup); err != nil {
		return nil, err
	}
	targetDrawCount := opts.MinDraws
	for {
		if err := r.collectDraws(ctx, targetDrawCount); err != nil {
			return nil, err
		}
		growthFactor, err := r.checkConvergence(ctx)
		if err != nil {
			return nil, err
		}
		if growthFactor <= 1 {
			return new(r.Result), nil // a copy, so that the chains and buffers can be freed
		}
		if opts.Tune != nil {
			opts.Tune(r.Summaries)
		}
		targetDrawCount = r.planExtension(growthFactor)
	}
}

// collectDraws draws until each chain holds targetDrawCount draws or reaches MaxIterations.
func (r *runner) collectDraws(ctx context.Context, targetDrawCount int) error {
	drawCount := min(targetDrawCount-r.CountDrawsPerChain(), r.countRemainingDraws())
	r.expectedIterations = max(r.expectedIterations, r.Iterations+drawCount*r.thinningInterval)
	return r.advanceChains(ctx, drawCount*r.thinningInterval)
}

func (r *runner) countRemainingDraws() int {
	return (r.opts.MaxIterations - r.Iterations) / r.thinningInterval
}

// advanceChains runs every chain for the given number of iterations.
func (r *runner) advanceChains(ctx context.Context, iterations int) error {
	// Progress is reported between batches of iterations, at which the chains synchronize.
	batchSize := iterations
	if r.opts.Progress != nil {
		batchSize = max(1, iterations/16/r.thinningInterval) * r.thinningInterval
	}
	for ; iterations > 0; iterations -= batchSize {
		steps := min(batchSize, iterations)
		err := parallel.RunTasks(
			ctx,
			r.opts.Threads,
			mcmc.Chains,
			func(_, c int) error { return r.advanceChain(ctx, c, steps) },
		)
		if err != nil {
			return err
		}
		r.Iterations += steps
		if r.opts.Progress != nil {
			r.opts.Progress(r.Iterations, min(r.expectedIterations, r.opts.MaxIterations))
		}
	}
	return nil
}

func (r *runner) advanceChain(ctx context.Context, c, steps int) error {
	chain, rng := r.chains[c], r.rngs[c]
	quantityCount := len(r.quantities)
	isWarmup := r.Iterations < r.opts.Warmup
	var storage []float32
	if !isWarmup {
		storage = make([]float32, max(steps/r.thinningInterval-len(r.freeRows[c]), 0)*quantityCount)
	}
	draw := make([]float64, quantityCount)
	for i := range steps {
		if err := ctx.Err(); err != nil {
			return err
		}
		if isWarmup {
			chain.Step(rng, float64(r.Iterations+i)/float64(r.opts.Warmup))
			continue
		}
		chain.Step(rng, 1)
		if (i+1)%r.thinningInterval == 0 {
			chain.Record(rng, draw)
			var row []float32
			last := len(r.freeRows[c]) - 1
			if last >= 0 {
				row, r.freeRows[c] = r.freeRows[c][last], r.freeRows[c][:last]
			} else {
				row, storage = storage[:quantityCount], storage[quantityCount:]
			}
			for q, x := range draw {
				row[q] = float32(x)
			}
			r.draws[c] = append(r.draws[c], row)
		}
	}
	return nil
}

// planExtension prepares to lengthen the run by growthFactor, and returns the target draw count. It discards the
// draws if they include a transient, and thins them at MaxDraws.
func (r *runner) planExtension(growthFactor float64) int {
	drawCount := r.CountDrawsPerChain()
	r.expectedIterations = r.Iterations + int(math.Min(growthFactor-1, 20)*float64(drawCount*r.thinningInterval))
	targetDrawCount := int(math.Ceil(float64(drawCount) * min(max(growthFactor, 1.2), 2)))
	if r.hasInitialTransient() && r.countRemainingDraws() > 4*drawCount {
		for c, chain := range r.chains {
			r.freeRows[c] = append(r.freeRows[c], r.draws[c]...)
			r.draws[c] = nil
			if f, ok := chain.(Resetter); ok {
				f.ResetResults()
			}
		}
		if 2*drawCount > r.opts.MaxDraws {
			r.thinningInterval *= 2
			return drawCount
		}
		return 2 * drawCount
	}
	if drawCount >= r.opts.MaxDraws {
		// The thinning interval doubles only if the remaining iterations can refill the chains.
		if r.countRemainingDraws() < drawCount {
			return drawCount + r.countRemainingDraws()
		}
		for c, chain := range r.draws {
			r.draws[c] = make([][]float32, 0, r.opts.MaxDraws)
			for i := 1; i < drawCount; i += 2 {
				r.draws[c] = append(r.draws[c], chain[i])
				r.freeRows[c] = append(r.freeRows[c], chain[i-1])
			}
		}
		r.thinningInterval *= 2
		targetDrawCount = max(targetDrawCount/2, r.opts.MinDraws)
	}
	return min(targetDrawCount, r.opts.MaxDraws)
}
