package sampling

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/dirigo/dirigo/internal/parallel"
	"github.com/dirigo/dirigo/internal/sampling/diagnostics"
	"github.com/dirigo/dirigo/mcmc"
)

// precheckCount is the number of slowest quantities that are checked first. If any fails, the full check is skipped,
// unless Options.Tune needs it.
const precheckCount = 8

// checkConvergence diagnoses the draws. It returns the factor by which the run should grow, or 1 to stop.
func (r *runner) checkConvergence(ctx context.Context) (float64, error) {
	isFinal := r.countRemainingDraws() == 0
	if !isFinal && len(r.slowestQuantities) > 0 && r.opts.Tune == nil {
		if err := r.diagnoseQuantities(ctx, r.slowestQuantities); err != nil {
			return 0, err
		}
		growthFactor := r.computeGrowthFactor()
		if growthFactor > 1 && !r.isInfeasible() {
			return growthFactor, nil
		}
	}
	all := make([]int, len(r.quantities))
	for q := range all {
		all[q] = q
	}
	if err := r.diagnoseQuantities(ctx, all); err != nil {
		return 0, err
	}
	slices.SortStableFunc(all, func(p, q int) int { return cmp.Compare(r.getLengthFactor(q), r.getLengthFactor(p)) })
	r.slowestQuantities = all[:min(precheckCount, len(all))]
	growthFactor := r.computeGrowthFactor()
	if growthFactor > 1 && !isFinal && !r.isInfeasible() {
		return growthFactor, nil
	}
	r.finalizeDiagnostics(all)
	return 1, nil
}

// diagnoseQuantities summarizes the given quantities, and sets hasTimedOut if a required one exceeds the timeout.
func (r *runner) diagnoseQuantities(ctx context.Context, quantities []int) error {
	err := r.summarizeQuantities(ctx, quantities)
	r.hasTimedOut = r.hasTimedOut || slices.ContainsFunc(quantities, func(q int) bool {
		return r.quantities[q].Role == Required && r.exceedsTimeout(q, r.targetRule)
	})
	return err
}

// projectIterations returns the iteration count at which quantity q reaches ess, if its ESS grows linearly.
func (r *runner) projectIterations(q int, ess float64) float64 {
	return float64(r.Iterations) + float64(r.CountDrawsPerChain()*r.thinningInterval)*(ess/r.Summaries[q].ESS-1)
}

// exceedsTimeout reports whether the run has reached the timeout of the target rule, or quantity q is projected to
// miss goal by then. Projections start after a fifth of the timeout and six warm-ups, as earlier ESS estimates are
// too noisy.
func (r *runner) exceedsTimeout(q int, goal rule) bool {
	timeout := r.opts.TargetTimeoutIterations
	if r.quantities[q].Role == Optional && !r.opts.IsThorough {
		timeout = (timeout + 3) / 4
	}
	canProject := !r.opts.IsThorough && r.Iterations >= max(timeout/5, 6*r.opts.Warmup)
	return timeout > 0 &&
		(r.Iterations >= timeout || canProject && r.projectIterations(q, goal.minESS) > float64(timeout))
}

// isInfeasible reports whether, after a quarter of MaxIterations, a required quantity is projected to need over
// twice MaxIterations for the minimum rule. Chains that stay in separate modes end this way.
func (r *runner) isInfeasible() bool {
	limit := r.opts.MaxIterations
	return r.opts.StopWhenInfeasible && r.Iterations >= limit/4 &&
		slices.ContainsFunc(r.slowestQuantities, func(q int) bool {
			return r.quantities[q].Role == Required && r.projectIterations(q, minimumRule.minESS) > 2*float64(limit)
		})
}

func (r *runner) summarizeQuantities(ctx context.Context, quantities []int) error {
	return parallel.RunTasks(ctx, len(r.workers), len(quantities), func(worker, i int) error {
		w := &r.workers[worker]
		q := quantities[i]
		draws := w.gatherDraws(r.draws, q, 0, r.CountDrawsPerChain())
		if r.quantities[q].Role == Unmonitored {
			nan := math.NaN()
			r.Summaries[q] = mcmc.Summary{
				Mean:       diagnostics.ComputeMean(draws),
				SD:         nan,
				RHat:       nan,
				ESS:        nan,
				BatchError: nan,
			}
		} else {
			r.Summaries[q] = mcmc.Summary(w.SummarizeDraws(draws, mcmc.Chains))
		}
		return nil
	})
}

// A diagnosticWorker holds the buffers for diagnosing one quantity after another.
type diagnosticWorker struct {
	diagnostics.Workspace
	column []float32
}

// gatherDraws returns drawCount draws of one quantity from each chain, beginning at index start. The result is valid
// until the next call.
func (w *diagnosticWorker) gatherDraws(draws [mcmc.Chains][][]float32, quantity, start, drawCount int) []float32 {
	w.column = w.column[:0]
	for _, chain := range draws {
		for _, draw := range chain[start : start+drawCount] {
			w.column = append(w.column, draw[quantity])
		}
	}
	return w.column
}

// getLengthFactor returns the length factor of quantity q under its current rule, or 0 if q does not extend the run.
func (r *runner) getLengthFactor(q int) float64 {
	goal := r.targetRule
	role := r.quantities[q].Role
	if role == Required && r.hasTimedOut || role == Optional && !r.opts.IsThorough {
		goal = minimumRule
	}
	if role == Unmonitored || role == Optional && r.exceedsTimeout(q, goal) {
		return 0
	}
	return goal.computeLengthFactor(r.Summaries[q])
}

func (r *runner) computeGrowthFactor() float64 {
	maxFactor := 0.0
	for _, q := range r.slowestQuantities {
		maxFactor = max(maxFactor, r.getLengthFactor(q))
	}
	if maxFactor < 1 {
		return 1
	}
	return 1.1 * maxFactor
}

// hasInitialTransient reports whether the draws include an initial transient: among the quantities with R-hat above
// 1.05, R-hat - 1 is over three times larger in the first half of the draws than in the second. For stationary
// chains the halves are similar, and discarding draws would not help.
func (r *runner) hasInitialTransient() bool {
	var early, late float64
	w := &r.workers[0]
	half := r.CountDrawsPerChain() / 2
	computeRHatExcess := func(q, start int) float64 {
		return w.SummarizeDraws(w.gatherDraws(r.draws, q, start, half), mcmc.Chains).RHat - 1
	}
	for _, q := range r.slowestQuantities {
		if r.Summaries[q].RHat > 1.05 {
			early, late = early+computeRHatExcess(q, 0), late+computeRHatExcess(q, half)
		}
	}
	return early > 3*late
}

// finalizeDiagnostics sets Diagnostics and Passed. order lists the quantities by decreasing length factor.
func (r *runner) finalizeDiagnostics(order []int) {
	r.Converged = true
	r.MaxRHat = 1
	r.MinESS = math.Inf(1)
	required := minimumRule
	if r.opts.TargetTimeoutIterations == 0 {
		required = r.targetRule
	}
	for _, q := range order {
		s := r.Summaries[q]
		r.Passed[q] = required.isMetBy(s)
		if r.quantities[q].Role != Required {
			continue
		}
		r.MaxRHat = math.Max(r.MaxRHat, s.RHat)
		r.MinESS = math.Min(r.MinESS, s.ESS)
		if r.Passed[q] && !r.targetRule.isMetBy(s) {
			r.Tolerated++
		}
		if !r.Passed[q] && r.Converged {
			r.Converged = false
			r.Shortfall = required.describeShortfall(r.quantities[q].Name, s)
		}
	}
}
