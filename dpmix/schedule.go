package dpmix

import (
	"cmp"
	"math"

	"github.com/dirigo/dirigo/internal/binning"
	"github.com/dirigo/dirigo/internal/sampling"
)

// alignedDrawCount is the number of draws that a run keeps when separate runs must fill the rows of one table.
const alignedDrawCount = 400

// getScoreSchedule returns the runner's options for one scored subject.
func (o RunOptions) getScoreSchedule(name string) sampling.Options {
	return sampling.Options{
		Seed:                    o.Seed,
		StreamName:              "score " + name,
		Threads:                 1,
		Warmup:                  100,
		TargetTimeoutIterations: 2500,
		MaxIterations:           cmp.Or(o.MaxIterations, 200_000),
		MinDraws:                alignedDrawCount,
		MaxDraws:                alignedDrawCount,
	}
}

// workPerSecond is the approximate throughput of one core, in units of one cell in one iteration of every chain.
// Iteration limits derive from work rather than wall-clock time, so that a result depends only on the seed.
const workPerSecond = 2_000_000

// estimateSubjectWork returns the work of one sweep of a subject.
func estimateSubjectWork(cells *binning.Cells) int {
	return (40 + len(cells.Centers) + 2*len(cells.Spans)) * (2 + min(cells.N/2000, 3)) / 2
}

// estimateSweepWork returns the work of one sweep of all subjects.
func (c *cohort) estimateSweepWork() (work int) {
	for _, cells := range c.cells {
		work += estimateSubjectWork(cells)
	}
	if c.prior.slotCount == 0 && !c.prior.isOneLevel { // its subjects have more atoms
		work *= 1 + int(math.Exp(c.prior.logAlpha0.Mean)/4)
	}
	return work
}

// The timeout of the target rule in seconds of work, without and with RunOptions.Thorough.
const targetSeconds, thoroughTargetSeconds = 10, 30

// getFitSchedule returns the runner's options for a fit.
func (c *cohort) getFitSchedule(opts Options) sampling.Options {
	iterationsPerSecond := workPerSecond / float64(c.estimateSweepWork())
	subjectCount := len(c.cells)
	s := sampling.Options{
		Seed:                    opts.Seed,
		StreamName:              "fit",
		Threads:                 opts.Threads,
		Warmup:                  300,
		TargetTimeoutIterations: min(1+int(targetSeconds*iterationsPerSecond), 40_000),
		IsThorough:              opts.Thorough,
		// The number of draws falls with the number of subjects, to bound memory.
		MinDraws: min(max(4000/subjectCount, 500), 2000),
		MaxDraws: min(max(70_000/subjectCount, 500), 4000),
	}
	if opts.Thorough {
		s.TargetTimeoutIterations = min(1+int(thoroughTargetSeconds*iterationsPerSecond), 40_000)
		if opts.Model == DP && subjectCount > 1 { // α0 mixes only as fast as atoms are replaced
			s.TargetTimeoutIterations *= 10
		}
		s.MaxDraws = min(max(400_000/subjectCount, 500), 6000)
	}
	if opts.Reference != nil {
		s.MinDraws = alignedDrawCount
		s.MaxDraws = alignedDrawCount
	}
	if subjectCount > maxUnthinnedSubjectCount && !opts.KeepDraws {
		s.MinDraws, s.MaxDraws, s.ThinningInterval = 128, 128, 4
	}
	limit := min(int((40+min(float64(subjectCount)/2, 150))*iterationsPerSecond), 500_000) // 40 to 190 s of work
	if c.prior.slotCount > 0 {
		// A small cohort that needs more iterations has many components, whose cost the work estimate omits.
		limit = min(limit, max(30_000, int(20*iterationsPerSecond)))
	}
	s.MaxIterations = cmp.Or(opts.MaxIterations, max(limit, 3*s.TargetTimeoutIterations/2, 2000))
	s.StopWhenInfeasible = opts.MaxIterations == 0
	if opts.Progress != nil {
		s.Progress = func(done, expected int) { opts.Progress("fitting", done, expected) }
	}
	return s
}

// maxUnthinnedSubjectCount is the number of subjects above which a fit stores fewer draws of each.
const maxUnthinnedSubjectCount = 2000
