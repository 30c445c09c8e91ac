package dpmix

import (
	"math"
	"math/rand/v2"
)

// Given the allocations, a component can move only by the standard error of a mean over all subjects, although
// overlapping components are identified far less well: the posterior has long ridges, along which a component
// and every subject's atom of it move together. The joint trajectory follows them by Hamiltonian Monte Carlo on
// both levels at once, with the allocations integrated out. It applies to the finite model.
//
// The masses approximate the Fisher information given the allocations, so they depend on the hyperparameters.
// They are computed from auxiliary variables, log-normal around the hyperparameters, whose density is a term of
// the potential. The auxiliary variables also select the components that move.

// A jointTrajectory is one HMC trajectory of the major components, their atoms, α0 and a.
type jointTrajectory struct {
	jointPopulation
	subjects       []jointSubject
	particles      []jointParticle
	fixedDensities []float32 // the subjects' slices, concatenated
	stepAdapter    stepSizeAdapter
}

// runJointHMC makes one transition of about the given duration, and reports whether it was accepted. It first
// draws every subject's mixture given the allocations, and leaves the mixtures in the subjects' atoms.
func (s *sampler) runJointHMC(rng *rand.Rand, duration float64) bool {
	t := &s.trajectory
	t.initializePopulation(rng, &s.hyperState, len(s.subjects))
	s.work.majorComponents = t.isMajor
	for i := range s.subjects {
		s.subjects[i].sampleMixture(rng, &s.population, s.work, float64(s.subjects[i].cells.N))
	}
	s.work.majorComponents = nil
	t.initializeSubjects(rng, s.subjects, s.work)
	if len(t.particles) == 0 {
		return false
	}
	step := t.stepAdapter.getStepSize(len(t.particles)) * (0.7 + 0.6*rng.Float64())
	logRatio := t.runLeapfrog(s.work, step, min(int(duration/step)+1, maxJointStepCount))
	t.stepAdapter.adaptStepSize(logRatio)
	if !acceptMetropolis(rng, logRatio) {
		return false
	}
	t.storePopulation(&s.hyperState)
	for i := range t.subjects {
		t.subjects[i].storeAtoms()
	}
	return true
}

const (
	meanJointDuration = 15 // one unit moves an atom by about its standard deviation given the allocations
	maxJointStepCount = 80 // keeps the cost linear in the number of subjects
)

// runLeapfrog takes stepCount leapfrog steps, and returns the log acceptance ratio.
func (t *jointTrajectory) runLeapfrog(w *workspace, step float64, stepCount int) float64 {
	t.updateMomenta(w, 0)
	logRatio := t.computeEnergy()
	t.updateMomenta(w, step/2)
	for remaining := stepCount; remaining > 0; remaining-- {
		t.updateHyperparameters(step / 2)
		for l := range t.particles {
			t.particles[l].updatePosition(&t.jointPopulation, step)
		}
		t.updateHyperparameters(step / 2)
		t.updateMomenta(w, step*min(float64(remaining)/2, 1)) // the last update is a half step
		if math.IsNaN(t.logShape.momentum + t.logScale.momentum) {
			return math.NaN()
		}
	}
	for i := range t.subjects {
		logRatio += t.subjects[i].computeLogLikelihoodRatio(w)
	}
	return logRatio - t.computeEnergy()
}

// updateMomenta applies the potential's gradient for duration, and recomputes the sums over the atoms.
func (t *jointTrajectory) updateMomenta(w *workspace, duration float64) {
	t.resetSums()
	for i := range t.subjects {
		t.subjects[i].updateMomenta(&t.jointPopulation, w, duration)
	}
	t.updateHyperparameterMomenta(duration)
}

// computeEnergy returns the Hamiltonian without the log-likelihood. The sums must be current.
func (t *jointTrajectory) computeEnergy() float64 {
	energy := t.computeHyperparameterEnergy()
	for i := range t.subjects {
		energy += t.subjects[i].computeEnergy(&t.jointPopulation)
	}
	return energy
}

// A stepSizeAdapter tunes the leapfrog step to an acceptance rate of 0.7 by stochastic approximation. The
// adaptation diminishes, so the chain keeps its stationary distribution (Roberts and Rosenthal 2007).
type stepSizeAdapter struct {
	logFactor       float64
	trajectoryCount int
}

// getStepSize scales the step by the fourth root of the dimension (Beskos and others 2013).
func (adapter *stepSizeAdapter) getStepSize(particleCount int) float64 {
	return math.Exp(adapter.logFactor) / math.Sqrt(math.Sqrt(float64(particleCount)+10))
}

func (adapter *stepSizeAdapter) adaptStepSize(logRatio float64) {
	acceptance := 0.0
	if !math.IsNaN(logRatio) {
		acceptance = math.Exp(min(logRatio, 0))
	}
	adapter.trajectoryCount++
	adapter.logFactor += (acceptance - 0.7) / math.Pow(3+float64(adapter.trajectoryCount), 0.6)
}
