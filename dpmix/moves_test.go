package dpmix

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/dirigo/dirigo/internal/numeric/random"
	"github.com/dirigo/dirigo/internal/testutil"
	"github.com/dirigo/dirigo/mcmc"
)

// In a whole sweep the exact Gibbs steps mask most of the bias of a faulty Metropolis move. Each such move is
// therefore also repeated alone, from a draw of the joint distribution: no feature of the state may change on
// average.
func TestEachMovePreservesJointDistribution(t *testing.T) {
	type move func(*subjectState, *rand.Rand, *population, *workspace)
	runSplitMove := func(s *subjectState, rng *rand.Rand, p *population, w *workspace) {
		s.runComponentSplitMerge(rng, p, w, 1+rng.IntN(min(2, len(p.components)-1)), 20)
	}
	runHMCMove := func(s *subjectState, rng *rand.Rand, p *population, w *workspace) { s.runHMC(rng, p, w, 4) }
	runRelabelMove := func(s *subjectState, rng *rand.Rand, p *population, _ *workspace) { s.relabelAtoms(rng, p) }
	for _, c := range []struct {
		name                    string
		move                    move
		models                  []string
		valueCount, repeatCount int
	}{
		{"marginal moves", (*subjectState).runMarginalMoves, []string{"dp", "finite"}, 4, 40},
		{"birth and death", (*subjectState).proposeBirthOrDeath, []string{"finite", "intervals"}, 12, 200},
		{"split", runSplitMove, []string{"dp"}, 60, 10},
		{"random walk", (*subjectState).proposePairRandomWalk, []string{"dp", "finite"}, 4, 400},
		{"hmc", runHMCMove, []string{"dp", "finite", "intervals"}, 20, 15},
		{"relabel", runRelabelMove, []string{"dp", "finite"}, 4, 40},
	} {
		for _, name := range c.models {
			t.Run(name+" "+c.name, func(t *testing.T) {
				t.Parallel()
				w := listTestModels()[name]
				rng := random.NewStream(4, name+c.name)
				w.subjectCount = 1
				w.n = c.valueCount
				names := append(slices.Clone(featureNames), "its number of atoms above 2%")
				changes := make([][]float64, len(names))
				for range testutil.SelectSize(5000, 100_000) {
					s := w.newJointSampler(rng, w.samplePrior(rng))
					subject := &s.subjects[0]
					p := &s.population
					// The features of a mixture are those of the atoms with values, drawn afresh.
					measureFeatures := func() []float64 {
						copied := *subject
						copied.atoms = slices.Clone(subject.atoms)
						if c.name == "relabel" {
							copied.sampleMixture(rng, p, s.work, float64(w.n))
						}
						subject.lastMixture = copied.atoms
						largeAtoms := slices.DeleteFunc(
							slices.Clone(copied.atoms),
							func(a atom) bool { return a.weight < 0.02 },
						)
						return append(computeFeatures(s.getParameters()), float64(len(largeAtoms)))
					}
					if c.name != "relabel" {
						subject.sampleMixture(rng, p, s.work, 1000)
						s.work.current.evaluateAtoms(subject, subject.atoms)
					}
					before := measureFeatures()
					for range c.repeatCount {
						c.move(subject, rng, p, s.work)
					}
					for j, x := range measureFeatures() {
						changes[j] = append(changes[j], x-before[j])
					}
				}
				for j := 8; j < len(names); j++ {
					testutil.AssertMean(t, "the change in "+names[j], changes[j], 0)
				}
			})
		}
	}
}

// A single atom has a normal-inverse-gamma posterior, truncated at the variance floor, here near its median.
func TestHMCMatchesConjugatePosterior(t *testing.T) {
	rng := random.NewStream(1, "flow")
	values := []float64{-1.2, -0.7, -0.4, -0.1, 0, 0.2, 0.3, 0.6, 0.9, 1.1, 1.6, 2.2}
	s := newSubjectState(testModel{observation: "exact"}.binValues(values))
	w := newWorkspace(rng)
	p := population{[]component{{}, {mean: -1, variance: 0.7, kappa: 2, shape: 3, share: 1}}}
	s.varianceFloor = 1
	s.atoms = []atom{{component: 1, weight: 1, variance: 1.5}}
	w.current.evaluateAtoms(&s, s.atoms)
	mean, variance := stat.PopMeanVariance(values, nil)
	var differences [2][]float64
	moved := 0
	for range 40_000 {
		if s.runHMC(rng, &p, w, 3) > 0 {
			moved++
		}
		exactMean, exactVariance := p.components[1].sampleAtom(
			rng,
			sufficientStats{12, mean, 12 * variance},
			s.varianceFloor,
		)
		differences[0] = append(differences[0], s.atoms[0].mean-exactMean)
		differences[1] = append(differences[1], s.atoms[0].variance-exactVariance)
	}
	for j, label := range []string{"the gap in μ", "the gap in v"} {
		got := mcmc.Summarise(differences[j : j+1])
		testutil.AssertWithinStandardErrors(t, label, got.Mean, 0, got.MCError())
	}
	if moved < 32_000 { // a wrong gradient preserves the distribution, but lowers the acceptance rate
		t.Errorf("only %d of 40,000 trajectories were accepted", moved)
	}
}

// With probability q outside the window, n observed values imply n q/(1 − q) unobserved ones.
func TestTruncatedValueImputation(t *testing.T) {
	rng := random.NewStream(1, "unseen")
	truth := distuv.Normal{Mu: 0.5, Sigma: 1}
	s := newSubjectState(testModel{observation: "truncated"}.binValues([]float64{-1, -0.5, 2}))
	w := newWorkspace(rng)
	w.current.evaluateAtoms(&s, []atom{{weight: 1, mean: truth.Mu, variance: 1}})
	unobserved := make([]float64, 20_000)
	for i := range unobserved {
		unobserved[i] = -3
		for _, count := range s.imputeCounts(rng, w) {
			unobserved[i] += float64(count)
		}
	}
	q := truth.CDF(1.5) - truth.CDF(0)
	testutil.AssertMean(t, "the unseen values", unobserved, 3*q/(1-q))
	if math.Abs(s.computeWindowProbability(w.current.total)-(1-q)) > 1e-3 {
		t.Errorf("the window has probability %v, expected %v", s.computeWindowProbability(w.current.total), 1-q)
	}
}
