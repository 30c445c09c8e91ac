package dpmix

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/mathext"

	"github.com/dirigo/dirigo/internal/numeric/kernels"
)

// auxiliarySD is the standard deviation of an auxiliary variable's log around its hyperparameter's.
const auxiliarySD = 0.5

// minMajorShare is the auxiliary share above which a component moves. Most subjects have no values in a smaller one.
const minMajorShare = 0.15

// A coordinate is one hyperparameter of a joint trajectory. It is constant if its inverse mass is 0.
type coordinate struct {
	position, momentum, inverseMass float64
	prior, auxiliary                Normal // factors of its density; one with an SD of 0 is absent
}

// newCoordinate returns a constant coordinate, with an auxiliary variable.
func newCoordinate(rng *rand.Rand, position float64, prior Normal) coordinate {
	auxiliary := Normal{position + auxiliarySD*rng.NormFloat64(), auxiliarySD}
	return coordinate{position: position, prior: prior, auxiliary: auxiliary}
}

func (x *coordinate) getAuxiliaryValue() float64 { return math.Exp(x.auxiliary.Mean) }

// sampleMomentum makes the coordinate move, with a mass for the given Fisher information, unless prior fixes it.
func (x *coordinate) sampleMomentum(rng *rand.Rand, prior Normal, information float64) {
	if prior.SD > 0 {
		mass := information + 1/(prior.SD*prior.SD) + 1/(auxiliarySD*auxiliarySD)
		x.momentum, x.inverseMass = rng.NormFloat64()*math.Sqrt(mass), 1/mass
	}
}

// addForce applies force, and the gradient of the coordinate's own factors, for duration. It returns their sum.
func (x *coordinate) addForce(force, duration float64) float64 {
	force += x.prior.computeScore(x.position) + x.auxiliary.computeScore(x.position)
	x.momentum += duration * force
	return force
}

func (x *coordinate) advancePosition(duration float64) {
	x.position += duration * x.inverseMass * x.momentum
}

func (x *coordinate) computeEnergy() float64 {
	return (x.inverseMass*x.momentum*x.momentum -
		x.prior.computeScore(x.position)*(x.position-x.prior.Mean) -
		x.auxiliary.computeScore(x.position)*(x.position-x.auxiliary.Mean)) / 2
}

// computeScore returns the derivative of the log density at x, or 0 if SD is 0.
func (n Normal) computeScore(x float64) float64 {
	if n.SD == 0 {
		return 0
	}
	return (n.Mean - x) / (n.SD * n.SD)
}

// atomSums are the sufficient statistics of a component's atoms: their number, and the sums of log g, log v,
// 1/v, μ/v and μ²/v.
type atomSums struct{ count, logWeight, logVariance, precision, mean, squares float64 }

func (s *atomSums) addAtom(g, mean, variance, precision float64) {
	s.count++
	s.logWeight += kernels.Log(g)
	s.logVariance += kernels.Log(variance)
	s.precision += precision
	s.mean += mean * precision
	s.squares += mean * mean * precision
}

// sumSquaredDeviations returns Σ (μ − center)²/v.
func (s *atomSums) sumSquaredDeviations(center float64) float64 {
	return s.squares + center*(center*s.precision-2*s.mean)
}

// A jointComponent is a component's state in a joint trajectory.
type jointComponent struct {
	component                               // the current values
	center, logVariance, logKappa, logShare coordinate
	auxiliaryKappa, inverseKappaRatio       float64  // κ̃ and κ̃/κ
	sums, fixedSums                         atomSums // over all its atoms, and over those that do not move
	particleCount                           float64
}

// A jointPopulation is the upper level of a joint trajectory.
type jointPopulation struct {
	components []jointComponent
	isMajor    []bool
	logShape   coordinate
	logScale   coordinate // a redundant coordinate that multiplies all major shares, and so moves α0 faster
	logAlpha0  Normal     // the prior

	shape, auxiliaryShape, inverseShapeRatio                         float64 // a, ã and ã/a
	concentration, auxiliaryConcentration, inverseConcentrationRatio float64 // A, the sum of all shares; Ã; Ã/A
	alpha00, subjectCount, particleCount                             float64
	sumLogTotals                                                     float64 // Σ log T over the subjects
	concentrationImpulse                                             float64 // on log A, not yet applied to the shares
}

// initializePopulation draws the auxiliary variables and the hyperparameters' momenta.
func (p *jointPopulation) initializePopulation(rng *rand.Rand, hyper *hyperState, subjectCount int) {
	prior := hyper.prior
	n := float64(subjectCount)
	*p = jointPopulation{
		components:   p.components[:0],
		isMajor:      p.isMajor[:0],
		logShape:     newCoordinate(rng, math.Log(hyper.shape), prior.logShape),
		logAlpha0:    prior.logAlpha0,
		alpha00:      hyper.alpha00,
		subjectCount: n,
	}
	p.auxiliaryShape = p.logShape.getAuxiliaryValue()
	majorCount := 0.0
	for k, current := range hyper.components {
		c := jointComponent{component: current, logShare: newCoordinate(rng, math.Log(current.share), Normal{})}
		share := c.logShare.getAuxiliaryValue()
		p.auxiliaryConcentration += share
		// The first component is the broad one, and the last represents all the remaining ones.
		isMajor := share > minMajorShare && k > 0 && k < len(hyper.components)-1
		if isMajor {
			majorCount++
			c.center = coordinate{position: c.mean, prior: prior.mean}
			c.logVariance = newCoordinate(rng, math.Log(c.variance), prior.logVariance)
			c.logKappa = newCoordinate(rng, math.Log(c.kappa), prior.logKappa)
			c.auxiliaryKappa = c.logKappa.getAuxiliaryValue()
			c.center.sampleMomentum(rng, prior.mean, n*c.auxiliaryKappa/c.logVariance.getAuxiliaryValue())
			c.logVariance.sampleMomentum(rng, prior.logVariance, n*p.auxiliaryShape)
			c.logKappa.sampleMomentum(rng, prior.logKappa, n)
			c.logShare.sampleMomentum(rng, prior.logAlpha0, n*(share+1))
		}
		p.components = append(p.components, c)
		p.isMajor = append(p.isMajor, isMajor)
	}
	p.logShape.sampleMomentum(rng, prior.logShape, n*(majorCount+1))
	p.logScale.sampleMomentum(rng, prior.logAlpha0, n*(majorCount+1))
	p.updateHyperparameters(0)
}

// updateHyperparameters advances the hyperparameters for duration. log a is reflected at its bounds.
func (p *jointPopulation) updateHyperparameters(duration float64) {
	// The impulse on log A is shared out at the shares at which it arose.
	p.logScale.momentum += p.distributeImpulse()
	x := &p.logShape
	x.advancePosition(duration)
	bounded := min(max(x.position, math.Log(minShape)), math.Log(maxShape))
	if bounded != x.position && x.inverseMass > 0 {
		x.position, x.momentum = 2*bounded-x.position, -x.momentum
	}
	p.shape = math.Exp(x.position)
	p.concentration = 0
	for k := range p.components {
		c := &p.components[k]
		if p.isMajor[k] {
			c.center.advancePosition(duration)
			c.logVariance.advancePosition(duration)
			c.logKappa.advancePosition(duration)
			c.logShare.advancePosition(duration)
			c.logShare.position += duration * p.logScale.inverseMass * p.logScale.momentum
			c.mean, c.variance = c.center.position, kernels.Exp(c.logVariance.position)
			c.kappa, c.share = kernels.Exp(c.logKappa.position), kernels.Exp(c.logShare.position)
			c.inverseKappaRatio = c.auxiliaryKappa / c.kappa
		}
		p.concentration += c.share
	}
	p.inverseShapeRatio = p.auxiliaryShape / p.shape
	p.inverseConcentrationRatio = p.auxiliaryConcentration / p.concentration
}

// distributeImpulse applies concentrationImpulse to the major components' log shares, and returns their total.
func (p *jointPopulation) distributeImpulse() (total float64) {
	for k := range p.components {
		if p.isMajor[k] && p.concentrationImpulse != 0 {
			c := &p.components[k]
			impulse := p.concentrationImpulse * c.share / p.concentration
			c.logShare.momentum += impulse
			total += impulse
		}
	}
	p.concentrationImpulse = 0
	return total
}

func (p *jointPopulation) resetSums() {
	p.sumLogTotals = 0
	for k := range p.components {
		p.components[k].sums = p.components[k].fixedSums
	}
}

func (p *jointPopulation) getAlpha0() float64 { return p.concentration - p.components[0].share }

// updateHyperparameterMomenta applies the gradient of the potential in computeHyperparameterEnergy for duration.
func (p *jointPopulation) updateHyperparameterMomenta(duration float64) {
	a, alpha0 := p.shape, p.getAlpha0()
	forcePerShare := p.subjectCount*mathext.Digamma(p.concentration) - p.sumLogTotals -
		p.particleCount/2/p.concentration + (p.logAlpha0.computeScore(kernels.Log(alpha0))-p.alpha00)/alpha0
	shapeForce := -p.particleCount / 2
	normalizerSlope := 1 - mathext.Digamma(a)
	for k := 1; k < len(p.components); k++ {
		c := &p.components[k]
		s := &c.sums
		shapeForce += a * (s.count*(kernels.Log(a*c.variance)+normalizerSlope) - s.logVariance - c.variance*s.precision)
		if p.isMajor[k] {
			c.center.addForce(c.kappa*(s.mean-c.mean*s.precision), duration)
			c.logVariance.addForce(a*(s.count-c.variance*s.precision), duration)
			c.logKappa.addForce((s.count-c.particleCount-c.kappa*s.sumSquaredDeviations(c.mean))/2, duration)
			force := c.share * (forcePerShare + s.logWeight - s.count*mathext.Digamma(c.share))
			p.logScale.momentum += duration * c.logShare.addForce(force, duration)
		}
	}
	p.logShape.addForce(shapeForce, duration)
}

// computeHyperparameterEnergy returns the terms of the Hamiltonian that depend on the hyperparameters, apart
// from the particles' kinetic energy. Given the other shares, the prior density of the major components' log
// shares is p(log α0)·α0^−α00.
func (p *jointPopulation) computeHyperparameterEnergy() float64 {
	a, alpha0 := p.shape, p.getAlpha0()
	if !(alpha0 < maxAlpha0) {
		return math.Inf(1)
	}
	logAlpha0 := coordinate{position: math.Log(alpha0), prior: p.logAlpha0}
	energy := p.logShape.computeEnergy() + p.logScale.computeEnergy() + logAlpha0.computeEnergy() +
		p.alpha00*logAlpha0.position + p.concentration*p.sumLogTotals - p.subjectCount*kernels.Lgamma(p.concentration) +
		p.particleCount/2*math.Log(a*p.concentration)
	for k := 1; k < len(p.components); k++ {
		c := &p.components[k]
		s := &c.sums
		energy += s.count*(kernels.Lgamma(a)-a*math.Log(a*c.variance)) + a*(s.logVariance+c.variance*s.precision)
		if p.isMajor[k] {
			energy += c.center.computeEnergy() + c.logVariance.computeEnergy() + c.logKappa.computeEnergy() +
				c.logShare.computeEnergy() + s.count*kernels.Lgamma(c.share) - c.share*s.logWeight +
				(c.kappa*s.sumSquaredDeviations(c.mean)-(s.count-c.particleCount)*c.logKappa.position)/2
		}
	}
	return energy
}

func (p *jointPopulation) storePopulation(hyper *hyperState) {
	hyper.shape = p.shape
	for k := 1; k < len(p.components); k++ {
		c := &hyper.components[k]
		*c = p.components[k].component
		c.shape, c.logNormalizer = p.shape, 0
	}
}
