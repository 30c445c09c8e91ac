package dpmix

import (
	"math"
	"slices"

	"github.com/dirigo/dirigo/mcmc"
)

// A run starts with cheap iterations, which suffice for most simulated and some real cohorts. If a convergence check
// finds slow quantities, the costly moves become more frequent, and the slowest subjects get extra sweeps: given
// the population they are independent. The checks' spacing grows geometrically, so the adaptation diminishes.

// An effort is the frequency of the costly moves of the finite model.
type effort struct {
	jointHMCInterval int // sweeps for each joint trajectory
	birthDeathCount  int // proposals for each subject in a sweep
}

var (
	initialEffort = effort{jointHMCInterval: 24, birthDeathCount: 2}
	raisedEffort  = effort{jointHMCInterval: 6, birthDeathCount: 4}
)

// slowESS is the effective sample size below which a check raises the effort.
const slowESS = 100

// maxSweepCount is the maximum number of sweeps of one subject in an iteration.
const maxSweepCount = 48

// tuneEffort sets every chain's effort and sweep counts from the diagnostics of the draws so far.
func (c *cohort) tuneEffort(chains []*fitChain, summaries []mcmc.Summary, pointCount int) {
	decileCount := len(c.model.deciles)
	times, costs := make([]float64, len(c.cells)), make([]float64, len(c.cells))
	for i, cells := range c.cells {
		minESS := computeMinESS(summaries[c.getSubjectOffset(i, pointCount):][:1+decileCount])
		times[i] = float64(1+chains[0].subjects[i].extraSweepCount) / minESS
		costs[i] = float64(estimateSubjectWork(cells))
	}
	// The common density bounds the ESS of the run, but may itself be slow because some subjects are.
	counts := allocateExtraSweeps(times, costs, 0.5/computeMinESS(summaries[commonDensityIndex:][:decileCount]))
	isSlow := computeMinESS(summaries[nullDistanceIndex:]) < slowESS
	for _, chain := range chains {
		if isSlow {
			chain.work.effort = raisedEffort
		}
		for i, count := range counts {
			chain.subjects[i].extraSweepCount = count
		}
	}
}

// computeMinESS returns the least ESS that is not NaN, or +Inf.
func computeMinESS(summaries []mcmc.Summary) float64 {
	minESS := math.Inf(1)
	for _, s := range summaries {
		if s.ESS < minESS {
			minESS = s.ESS
		}
	}
	return minESS
}

// allocateExtraSweeps returns the numbers of extra sweeps that reduce the autocorrelation times to a common
// level. The level is the lowest, down to minTime, at which the extra sweeps cost at most one sweep of all.
func allocateExtraSweeps(times, costs []float64, minTime float64) []int {
	counts := make([]int, len(times))
	for level := max(minTime, slices.Max(times)/(4*maxSweepCount)); level > 0; level *= 1.2 {
		excess := 0.0
		for i, time := range times {
			counts[i] = int(min(max(time/level, 1), maxSweepCount)) - 1
			excess += costs[i] * float64(counts[i]-1)
		}
		if excess <= 0 {
			break
		}
	}
	return counts
}
