package series

import (
	"math"

	"github.com/tphakala/simd/f64"

	"github.com/dirigo/dirigo/internal/tilted"
)

// stickMoments holds each index's probability, and the conditional mean and variance of the remaining stick length.
type stickMoments struct{ mass, mean, variance []float64 }

func newStickMoments(length int) stickMoments {
	rows := tilted.NewMatrix(3, length)
	return stickMoments{rows[0], rows[1], rows[2]}
}

// ComputeCovariance propagates central moments along the chain of indices, since raw moments would lose log₁₀ B
// digits. Each earlier coordinate l needs the vector E[(pₗ - μₗ)·stick; index]. These vectors are nearly linearly
// dependent, so they are stored as coefficients in a low-rank basis.
func (e *Backend) ComputeCovariance() [][]float64 {
	m := len(e.b)
	length := len(e.weights)
	l := e.newConvolver()
	mean := e.ComputeMean()
	covariance := tilted.NewMatrix(m, m)
	offset := make([]float64, m) // E[pₗ - μₗ], which is 0 up to rounding error
	state := newStickMoments(length)
	propagated := &lowRankBasis{}
	for n, w := range e.weights {
		state.mass[n] = w
		state.mean[n] = 1
	}
	storeCovariances := func(k int, products []float64) {
		for i, coefficients := range propagated.coefficients {
			covariance[i][k] = f64.DotProduct(coefficients, products) - offset[i]*mean[k]
			covariance[k][i] = covariance[i][k]
		}
	}
	for k := range m - 1 {
		l.loadTables(l.newSingletonTable(e.b[k]), e.tables[k+1])
		step := l.advanceCovariance(state, mean[k], propagated.vectors, e.getNegligibleMass())
		storeCovariances(k, step.products)
		offset[k] = step.meanDeviation
		covariance[k][k] = step.meanSquaredDeviation - step.meanDeviation*step.meanDeviation
		propagated.updateBasis(step.vectors, step.next.mass)
		state = step.next
	}
	products := make([]float64, len(propagated.vectors))
	for r, v := range propagated.vectors {
		products[r] = f64.Sum(v)
	}
	storeCovariances(m-1, products)
	for n, w := range state.mass {
		covariance[m-1][m-1] += w * (state.variance[n] + (state.mean[n]-mean[m-1])*(state.mean[n]-mean[m-1]))
	}
	return covariance
}

// A covarianceStep is the result of one stick-breaking step, for a coordinate p with mean μ.
type covarianceStep struct {
	next                                stickMoments
	meanDeviation, meanSquaredDeviation float64     // E[p - μ] and E[(p - μ)²]
	products                            []float64   // each basis vector's expected product with the fraction V
	vectors                             [][]float64 // the basis vectors at the next index, followed by the vector of p
}

func (l *convolver) advanceCovariance(
	state stickMoments,
	mu float64,
	propagated [][]float64,
	negligibleMass float64,
) covarianceStep {
	step := covarianceStep{
		next:     newStickMoments(l.length),
		products: make([]float64, len(propagated)),
		vectors:  tilted.NewMatrix(len(propagated)+1, l.length),
	}
	next := step.next
	coordinateVector := step.vectors[len(propagated)]
	transferWeights := make([]float64, l.length)
	cutoff := l.cutoff
	for n, mass := range state.mass {
		if mass <= negligibleMass {
			continue
		}
		l.cutoff = min(max(cutoff, negligibleMass/mass), 1e-3) // a row of low probability needs less precision
		sum, _ := l.computeRow(n)
		stick := state.mean[n]
		stickVariance := state.variance[n]
		size := l.partTotal + l.groupTotal + float64(2*n)
		fraction := 0.0
		for _, s := range l.activeRanges {
			for j := s.lo; j <= s.hi; j++ {
				probability := l.terms[j] / sum
				increment := l.getShapeIncrement(n, j)
				v, w := (l.partTotal+float64(increment))/size, (l.groupTotal+float64(2*n-increment))/size
				weight := probability * mass
				deviation := v*stick - mu
				fromV := v * w / (size + 1) * (stick*stick + stickVariance)
				step.meanDeviation += weight * deviation
				step.meanSquaredDeviation += weight * (deviation*deviation + v*v*stickVariance + fromV)
				coordinateVector[j] += weight * (w*(stick*deviation+v*stickVariance) - fromV)
				fraction += probability * v
				transferWeights[j] = probability * w
				next.mass[j] += weight
				if weight > 0 { // Welford's update
					weightFraction := weight / next.mass[j]
					difference := w*stick - next.mean[j]
					next.mean[j] += weightFraction * difference
					next.variance[j] += weightFraction * (w*w*stickVariance + fromV + (1-weightFraction)*difference*difference - next.variance[j])
				}
			}
			for r, vector := range propagated {
				f64.AddScaled(step.vectors[r][s.lo:s.hi+1], vector[n], transferWeights[s.lo:s.hi+1])
			}
		}
		for r, vector := range propagated {
			step.products[r] += vector[n] * fraction
		}
	}
	return step
}

// A lowRankBasis represents vectors as linear combinations of fewer basis vectors.
type lowRankBasis struct {
	vectors      [][]float64
	coefficients [][]float64
}

// updateBasis replaces the basis by images, whose last element is a new vector. From 16 vectors on, it periodically
// applies Gram-Schmidt, weighted by 1/mass, and removes linearly dependent vectors.
func (b *lowRankBasis) updateBasis(images [][]float64, mass []float64) {
	added := make([]float64, len(images))
	added[len(images)-1] = 1
	b.vectors = images
	b.coefficients = append(b.coefficients, added)
	if len(images) < 16 || len(b.coefficients)%8 != 0 {
		return
	}
	var retained, duals [][]float64
	change := tilted.NewMatrix(len(images), len(images))
	for r, v := range images {
		dual := make([]float64, len(v))
		computeNorm := func() float64 {
			for n, w := range mass {
				dual[n] = v[n] / (w + 1e-300)
			}
			return math.Sqrt(f64.DotProduct(v, dual))
		}
		initialNorm := computeNorm()
		for range 2 { // reorthogonalize, since the vectors are nearly dependent
			for q, unit := range retained {
				projection := f64.DotProduct(v, duals[q])
				f64.AddScaled(v, -projection, unit)
				change[r][q] += projection
			}
		}
		residualNorm := computeNorm()
		if residualNorm > 1e-11*initialNorm {
			f64.Scale(v, v, 1/residualNorm)
			f64.Scale(dual, dual, 1/residualNorm)
			change[r][len(retained)] = residualNorm
			retained = append(retained, v)
			duals = append(duals, dual)
		}
	}
	for i, old := range b.coefficients {
		b.coefficients[i] = make([]float64, len(retained))
		for r, c := range old {
			f64.AddScaled(b.coefficients[i], c, change[r][:len(retained)])
		}
	}
	b.vectors = retained
}
