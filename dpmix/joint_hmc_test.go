package dpmix

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/dirigo/dirigo/internal/numeric/random"
	"github.com/dirigo/dirigo/internal/testutil"
)

// runJointTrajectory makes one joint transition, redraws the allocations, and reports acceptance.
func runJointTrajectory(rng *rand.Rand, s *sampler) bool {
	s.trajectory.stepAdapter = stepSizeAdapter{} // no adaptation
	isAccepted := s.runJointHMC(rng, 2)
	for i := range s.subjects {
		subject := &s.subjects[i]
		subject.lastMixture = slices.Clone(subject.atoms)
		s.work.current.evaluateAtoms(subject, subject.atoms)
		subject.sampleAllocations(rng, s.work)
	}
	return isAccepted
}

// The joint trajectory is the only update of the hyperparameters here. From a draw of the joint distribution, it
// may change no feature on average.
func TestJointHMCPreservesJointDistribution(t *testing.T) {
	for _, observation := range []string{"exact", "interval", "truncated"} {
		t.Run(observation, func(t *testing.T) {
			t.Parallel()
			const repeatCount = 6
			w := testModel{newTightPrior(Finite, 2), 2, 8, observation}
			rng := random.NewStream(5, observation)
			changes := make([][]float64, len(featureNames))
			cohortCount, acceptedCount := testutil.SelectSize(4000, 60_000), 0
			for range cohortCount {
				truth := w.samplePrior(rng)
				s := w.newJointSampler(rng, truth)
				for range repeatCount {
					if runJointTrajectory(rng, s) {
						acceptedCount++
					}
				}
				before := computeFeatures(truth)
				for j, x := range computeFeatures(s.getParameters()) {
					changes[j] = append(changes[j], x-before[j])
				}
			}
			for j, name := range featureNames {
				if name != "alpha00" { // the trajectory does not move it
					testutil.AssertMean(t, "the change in "+name, changes[j], 0)
				}
			}
			if 3*acceptedCount < 2*cohortCount*repeatCount { // a wrong gradient only lowers the acceptance rate
				t.Errorf("only %d of %d trajectories were accepted", acceptedCount, cohortCount*repeatCount)
			}
		})
	}
}

func TestExtraSweepsGoToSlowSubjects(t *testing.T) {
	times, costs := slices.Repeat([]float64{1}, 20), slices.Repeat([]float64{1}, 20)
	times[3], times[7] = 100, 50
	counts := allocateExtraSweeps(times, costs, 0)
	total := counts[3] + counts[7]
	if counts[3] <= counts[7] || total < 15 || total > 20 || counts[0] != 0 {
		t.Errorf("got %v, expected up to 20 sweeps in all, most for index 3 and the others for index 7", counts)
	}
	counts = allocateExtraSweeps(times, costs, 100)
	if slices.Max(counts) != 0 {
		t.Errorf("got %v, expected no extra sweeps when no time exceeds minTime", counts)
	}
}
