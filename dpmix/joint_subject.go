package dpmix

import (
	"math"
	"math/rand/v2"

	"github.com/tphakala/simd/f32"

	"github.com/dirigo/dirigo/internal/numeric/kernels"
	"github.com/dirigo/dirigo/internal/numeric/random"
)

// A jointSubject is a subject's state in a joint trajectory. Its weights are g/T, where T = Σg is an auxiliary
// Gamma(n + Ã) variate, so the density of g has the factor T^(n + Ã − A) exp(−T).
type jointSubject struct {
	state               *subjectState
	particles           []jointParticle // for the last of state.atoms
	fixedDensities      []float32       // of the other atoms, with weights g/initialTotal
	initialTotal, total float64         // T
	fixedTotal          float64         // Σg over the other atoms
}

// A jointParticle is an atom's state in a joint trajectory, in the coordinates q, μ and u = log(v − floor),
// where 4√g = q + √(q² + 4). Unlike a [particle], it can have any positive weight.
//
// The masses are A/Ã, (κ/κ̃)(g + κ̃)/v and (a/ã)(g/2 + ã + 1). Each is proportional to the precision of its
// prior, which has the effect of a non-centered parametrization: without that factor, conservation of energy
// would confine A, κ and a to their conditional distributions given the atoms.
type jointParticle struct {
	prior                              *jointComponent
	q, mean, u                         float64
	momentumQ, momentumMean, momentumU float64
	g, variance, varianceFloor         float64
	slope                              float64 // d log g/dq
	inverseMassMean, inverseMassU      float64 // 1/(g + κ̃) and 1/(g/2 + ã + 1)
}

// initializeSubjects creates a particle for each atom of a major component whose variance exceeds the floor.
func (t *jointTrajectory) initializeSubjects(rng *rand.Rand, subjects []subjectState, w *workspace) {
	cellCount, atomCount := 0, 0
	for i := range subjects {
		cellCount += len(subjects[i].cells.Centers)
		atomCount += len(subjects[i].atoms)
	}
	t.subjects = resizeSlice(t.subjects, len(subjects))
	t.particles = resizeSlice(t.particles, atomCount)[:0]
	t.fixedDensities = resizeSlice(t.fixedDensities, cellCount)
	clear(t.fixedDensities)
	unassigned := t.fixedDensities
	for i := range subjects {
		s := &subjects[i]
		total := random.DrawGamma(rng, float64(s.cells.N)+t.auxiliaryConcentration)
		subject := jointSubject{state: s, initialTotal: total, total: total}
		subject.fixedDensities, unassigned = unassigned[:len(s.cells.Centers)], unassigned[len(s.cells.Centers):]
		w.current.setKernels(s, s.atoms)
		from := s.partitionAtoms(
			w,
			func(a *atom) bool { return t.isMajor[a.component] && a.variance > s.varianceFloor },
		)
		for _, a := range s.atoms[:from] {
			t.components[a.component].fixedSums.addAtom(a.weight*total, a.mean, a.variance, 1/a.variance)
			subject.fixedTotal += a.weight * total
		}
		if from > 0 {
			copy(subject.fixedDensities, w.current.evaluateKernels(s.cells.Centers, w.current.gaussians[:from]))
		}
		first := len(t.particles)
		for _, a := range s.atoms[from:] {
			t.particles = append(t.particles, t.newJointParticle(rng, &a, a.weight*total, s.varianceFloor))
		}
		subject.particles = t.particles[first:]
		t.subjects[i] = subject
	}
}

func (p *jointPopulation) newJointParticle(rng *rand.Rand, a *atom, g, varianceFloor float64) jointParticle {
	c := &p.components[a.component]
	c.particleCount++
	p.particleCount++
	root := 2 * math.Sqrt(g)
	x := jointParticle{
		prior:         c,
		q:             root - 1/root,
		mean:          a.mean,
		u:             math.Log(a.variance - varianceFloor),
		variance:      a.variance,
		varianceFloor: varianceFloor,
	}
	x.updateWeight(p)
	x.momentumQ = rng.NormFloat64() / math.Sqrt(p.inverseConcentrationRatio)
	x.momentumMean = rng.NormFloat64() / math.Sqrt(x.inverseMassMean*c.inverseKappaRatio*x.variance)
	x.momentumU = rng.NormFloat64() / math.Sqrt(x.inverseMassU*p.inverseShapeRatio)
	return x
}

// updateWeight sets the fields that depend on q.
func (x *jointParticle) updateWeight(p *jointPopulation) {
	d := math.Sqrt(x.q*x.q + 4)
	root := (x.q + d) / 4
	if x.q < -4 { // the same value, without cancellation
		root = 1 / (d - x.q)
	}
	x.g = root * root
	massMean, massU := x.g+x.prior.auxiliaryKappa, x.g/2+p.auxiliaryShape+1
	inverse := 1 / (d * massMean * massU) // one division for three reciprocals
	x.slope, x.inverseMassMean, x.inverseMassU = 2*inverse*massMean*massU, inverse*d*massU, inverse*d*massMean
}

// updatePosition integrates the particle's three terms of the kinetic energy by symmetric splitting. No mass
// depends on its own coordinate, so each flow is exact.
func (x *jointParticle) updatePosition(p *jointPopulation, duration float64) {
	x.advanceMean(duration / 2)
	x.advanceU(p, duration/2)
	displacement := duration * x.momentumQ * p.inverseConcentrationRatio
	x.q += displacement
	p.concentrationImpulse += displacement * x.momentumQ / 2
	x.updateWeight(p)
	x.advanceU(p, duration/2)
	x.variance = x.varianceFloor + kernels.Exp(x.u)
	x.advanceMean(duration / 2)
}

func (x *jointParticle) advanceMean(duration float64) {
	displacement := duration * x.inverseMassMean * x.prior.inverseKappaRatio * x.momentumMean // of μ, divided by v
	impulse := displacement * x.momentumMean / 2
	x.mean += displacement * x.variance
	x.momentumU -= impulse * (x.variance - x.varianceFloor)
	x.momentumQ += impulse * x.variance * x.inverseMassMean * x.g * x.slope
	x.prior.logKappa.momentum += impulse * x.variance
}

func (x *jointParticle) advanceU(p *jointPopulation, duration float64) {
	displacement := duration * x.inverseMassU * p.inverseShapeRatio * x.momentumU
	impulse := displacement * x.momentumU / 2
	x.u += displacement
	x.momentumQ += impulse * x.inverseMassU * x.g * x.slope / 2
	p.logShape.momentum += impulse
}

// evaluateMixture sets total, and evaluates the mixture with weights g/initialTotal into h.
func (s *jointSubject) evaluateMixture(h *densityBuffer) {
	h.gaussians = h.gaussians[:0]
	s.total = s.fixedTotal
	weightPerG := 1 / s.initialTotal
	for l := range s.particles {
		x := &s.particles[l]
		s.total += x.g
		h.gaussians = append(h.gaussians, kernels.NewGaussianKernel(x.g*weightPerG, x.mean, x.variance))
	}
	f32.Add(h.evaluateKernels(s.state.cells.Centers, h.gaussians), h.total, s.fixedDensities)
}

// updateMomenta applies the potential's gradient to the particles for duration, and adds them to p's sums.
func (s *jointSubject) updateMomenta(p *jointPopulation, w *workspace, duration float64) {
	if len(s.particles) == 0 {
		p.sumLogTotals += kernels.Log(s.total)
		return
	}
	s.evaluateMixture(&w.proposed)
	p.sumLogTotals += kernels.Log(s.total)
	moments, unobservedCount := s.state.computeExpectedMoments(w, &w.proposed, s.initialTotal/s.total)
	rate := 1 + (p.concentration-p.auxiliaryConcentration+unobservedCount)/s.total
	for l := range s.particles {
		x, m := &s.particles[l], &moments[l]
		c := x.prior
		n, precision, deviation := float64(m.Count), 1/x.variance, x.mean-c.mean
		c.sums.addAtom(x.g, x.mean, x.variance, precision)
		x.momentumQ += duration * x.slope * (n + c.share - x.g*(rate+x.inverseMassMean/2+x.inverseMassU/4) - x.q*x.slope/4)
		x.momentumMean += duration * precision * (float64(m.Sum) - c.kappa*deviation)
		squares := float64(m.Squares)/2 + p.shape*c.variance + c.kappa*deviation*deviation/2
		x.momentumU += duration * (1 + (1-x.varianceFloor*precision)*(precision*squares-n/2-p.shape-1))
	}
}

// computeEnergy returns the subject's terms of the Hamiltonian that
// [jointPopulation.computeHyperparameterEnergy] omits, apart from the log-likelihood.
func (s *jointSubject) computeEnergy(p *jointPopulation) float64 {
	energy := s.total - (float64(s.state.cells.N)+p.auxiliaryConcentration)*math.Log(s.total)
	for l := range s.particles {
		x := &s.particles[l]
		energy += kernels.Log(x.variance/x.slope/math.Sqrt(x.inverseMassMean*x.inverseMassU)) - x.u +
			(x.momentumQ*x.momentumQ*p.inverseConcentrationRatio+
				x.momentumMean*x.momentumMean*x.inverseMassMean*x.prior.inverseKappaRatio*x.variance+
				x.momentumU*x.momentumU*x.inverseMassU*p.inverseShapeRatio)/2
	}
	return energy
}

// computeLogLikelihoodRatio compares the particles with the subject's atoms, from which they started.
func (s *jointSubject) computeLogLikelihoodRatio(w *workspace) float64 {
	if len(s.particles) == 0 {
		return 0
	}
	w.current.evaluateAtoms(s.state, s.state.atoms)
	s.evaluateMixture(&w.proposed)
	f32.Scale(w.proposed.total, w.proposed.total, float32(s.initialTotal/s.total))
	return s.state.computeLogLikelihoodRatio(w.proposed.total, w.current.total)
}

func (s *jointSubject) storeAtoms() {
	atoms := s.state.atoms
	from := len(atoms) - len(s.particles)
	for l := range atoms[:from] {
		atoms[l].weight *= s.initialTotal / s.total
	}
	for l := range s.particles {
		x, a := &s.particles[l], &atoms[from+l]
		a.weight, a.mean, a.variance = x.g/s.total, x.mean, x.variance
	}
}
