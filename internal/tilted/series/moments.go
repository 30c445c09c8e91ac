package series

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/dirigo/dirigo/internal/tilted"
)

// getNegligibleMass returns the probability below which an index adds nothing to any moment.
func (e *Backend) getNegligibleMass() float64 { return 1e-21 * min(1, slices.Min(e.b)) }

// computePositiveSigmaMoments returns the mean and the gradient of log Z in b for σ > 0, where the product of the
// betas is Dirichlet(b + 2u), of total B + 2n for the first index n. It propagates each index's probability and E[1/(B
// + 2n); index] along the chain. The derivative in bₖ is E[log pₖ] minus its untilted value, and E[log pₖ] = E[ψ(bₖ +
// 2u) - ψ(B + 2n)].
func (e *Backend) computePositiveSigmaMoments() (mean, gradient []float64) {
	m := len(e.b)
	l := e.newConvolver()
	negligibleMass := e.getNegligibleMass()
	mean = make([]float64, m)
	gradient = make([]float64, m)
	buffers := tilted.NewMatrix(6, l.length)
	byN, byJ, byU := buffers[:2], buffers[2:4], buffers[4:] // each holds both propagated quantities
	for n, w := range e.weights {
		byN[0][n] = w
		byN[1][n] = w / (e.tables[0].total + float64(2*n))
	}
	_, common := sumShiftedMoments(e.tables[0].total, byN)
	for k := range m - 1 {
		for l.length > 1 && math.Abs(byN[0][l.length-1]) <= negligibleMass {
			l.length--
		}
		l.loadTables(l.newSingletonTable(e.b[k]), e.tables[k+1])
		l.distributeWeights(byN, byJ, byU, negligibleMass)
		mean[k], gradient[k] = sumShiftedMoments(e.b[k], byU)
		byN, byJ = byJ, byN
	}
	mean[m-1], gradient[m-1] = sumShiftedMoments(e.b[m-1], byN)
	floats.AddConst(-common, gradient)
	return mean, gradient
}

// sumShiftedMoments returns Σ carried[1][u]·(b + 2u) and Σ carried[0][u]·(ψ(b + 2u) - ψ(b)).
func sumShiftedMoments(b float64, propagated [][]float64) (mean, logMean float64) {
	digamma := 0.0
	doubledIndex := 0.0
	for u, mass := range propagated[0] {
		x := b + doubledIndex
		mean += propagated[1][u] * x
		logMean += mass * digamma
		digamma += (2*x + 1) / (x * (x + 1))
		doubledIndex += 2
	}
	return mean, logMean
}

// distributeWeights divides each row's weights in byN in proportion to its terms, and accumulates them in byJ and byU.
func (l *convolver) distributeWeights(byN, byJ, byU [][]float64, negligibleMass float64) {
	for c := range byN {
		byJ[c] = byJ[c][:l.length]
		byU[c] = byU[c][:l.length]
		clear(byJ[c])
		clear(byU[c])
	}
	for n := 0; n < l.length; {
		if math.Abs(byN[0][n]) <= negligibleMass {
			n++
			continue
		}
		end, banded := l.prepareRowBlock(n)
		for c := 0; c < len(byN) && banded; c++ {
			l.band.distributeWeights(n, byN[c], byJ[c], byU[c])
		}
		for ; n < end && !banded; n++ {
			if math.Abs(byN[0][n]) <= negligibleMass {
				continue
			}
			sum, _ := l.computeRow(n)
			for c, weights := range byN {
				perTerm := weights[n] / sum
				intoJ := byJ[c]
				intoU := byU[c]
				for _, s := range l.activeRanges {
					for j := s.lo; j <= s.hi; j++ {
						intoJ[j] += perTerm * l.terms[j]
						intoU[n-j] += perTerm * l.terms[j]
					}
				}
			}
		}
		n = end
	}
}

// computeNegativeSigmaMoments returns the mean and the gradient of log Z in b for σ < 0. It propagates each index's
// probability and E[remaining stick length; index] along the chain. A fraction V ~ Beta(b + u, S + n + j) has E[log V]
// = ψ(b + u) - ψ(b + S + 2n).
func (e *Backend) computeNegativeSigmaMoments() (mean, gradient []float64) {
	m := len(e.b)
	length := len(e.weights)
	l := e.newConvolver()
	negligibleMass := e.getNegligibleMass()
	mean = make([]float64, m)
	gradient = make([]float64, m)
	buffers := tilted.NewMatrix(4, length)
	digammas := tilted.NewMatrix(3, 2*length)
	mass, stick, nextMass, nextStick := buffers[0], buffers[1], buffers[2], buffers[3]
	copy(mass, e.weights)
	copy(stick, e.weights)
	partDigammas, groupDigammas, totalDigammas := digammas[0], digammas[1], digammas[2]
	fillDigammaDifferences(totalDigammas, e.tables[0].total)
	logStick := 0.0
	for k := range m - 1 {
		for l.length > 1 && mass[l.length-1] <= negligibleMass {
			l.length--
		}
		l.loadTables(l.newSingletonTable(e.b[k]), e.tables[k+1])
		fillDigammaDifferences(partDigammas[:l.length], l.partTotal)
		fillDigammaDifferences(groupDigammas[:2*l.length], l.groupTotal)
		clear(nextMass)
		clear(nextStick)
		gradient[k] = logStick
		for n := range l.length {
			if mass[n] <= negligibleMass {
				continue
			}
			sum, _ := l.computeRow(n)
			perMass := mass[n] / sum
			perStick := stick[n] / (sum * (l.partTotal + l.groupTotal + float64(2*n)))
			var fraction, logFraction, logComplement float64
			for _, s := range l.activeRanges {
				for j := s.lo; j <= s.hi; j++ {
					term := l.terms[j]
					nextMass[j] += term * perMass
					nextStick[j] += term * perStick * (l.groupTotal + float64(n+j))
					fraction += term * (l.partTotal + float64(n-j))
					logFraction += term * partDigammas[n-j]
					logComplement += term * groupDigammas[n+j]
				}
			}
			mean[k] += fraction * perStick
			gradient[k] += logFraction*perMass - mass[n]*totalDigammas[2*n]
			logStick += logComplement*perMass - mass[n]*totalDigammas[2*n]
		}
		mass, nextMass = nextMass, mass
		stick, nextStick = nextStick, stick
		totalDigammas, groupDigammas = groupDigammas, totalDigammas
	}
	mean[m-1] = floats.Sum(stick)
	gradient[m-1] = logStick
	return mean, gradient
}

// fillDigammaDifferences sets steps[i] to ψ(x+i) - ψ(x).
func fillDigammaDifferences(steps []float64, x float64) {
	sum := 0.0
	for i := range steps {
		steps[i] = sum
		sum += 1 / (x + float64(i))
	}
}
