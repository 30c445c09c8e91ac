// Package matmul holds the single-precision kernels of an EM step for a mixture of multivariate normals: two
// matrix products and a softmax. Their operands are slices of [Row], with one column for each event.
//
// On amd64 they use AVX2 and FMA. The build tag purego selects the plain versions. In both, a column's result
// does not depend on its index.
package matmul

import "math"

const (
	// ColumnCount is the number of events in a block.
	ColumnCount = 192
	// ComponentTile and FeatureTile are the sides of a register tile. The numbers of components and of features
	// must be multiples of them.
	ComponentTile, FeatureTile = 4, 3

	minExponent = -60 // of 2 in the softmax, so that no product is subnormal
)

// A Row holds one number for each event of a block.
type Row = [ColumnCount]float32

// Multiply sets scores[k] to Σₚ coefficients[k·len(features) + p] × features[p].
func Multiply(scores []Row, coefficients []float32, features []Row) {
	coefficients = coefficients[:len(scores)*len(features)]
	if useAVX2 {
		for k := 0; k < len(scores); k += ComponentTile {
			_ = &scores[k+ComponentTile-1]
			multiplyAVX2(&scores[k], &coefficients[k*len(features)], &features[0], len(features))
		}
		return
	}
	multiplyPlain(scores, coefficients, features)
}

func multiplyPlain(scores []Row, coefficients []float32, features []Row) {
	for k := range scores {
		row := coefficients[k*len(features):][:len(features)]
		for j := 0; j < ColumnCount; j += 4 {
			var s0, s1, s2, s3 float32
			for p, c := range row {
				x := features[p][j : j+4]
				s0, s1, s2, s3 = s0+c*x[0], s1+c*x[1], s2+c*x[2], s3+c*x[3]
			}
			scores[k][j], scores[k][j+1], scores[k][j+2], scores[k][j+3] = s0, s1, s2, s3
		}
	}
}

// ApplySoftmax replaces each column of scores, which are logarithms to base 2, by probabilities times the column's
// weight. The column's Σ 2^score is sums × 2^maxima.
func ApplySoftmax(scores []Row, weights, maxima, sums *Row) {
	if useAVX2 {
		applySoftmaxAVX2(&scores[0], len(scores), weights, maxima, sums)
		return
	}
	applySoftmaxPlain(scores, weights, maxima, sums)
}

func applySoftmaxPlain(scores []Row, weights, maxima, sums *Row) {
	for j := range ColumnCount {
		maximum, sum := scores[0][j], float32(0)
		for k := range scores {
			maximum = max(maximum, scores[k][j])
		}
		for k := range scores {
			scores[k][j] = float32(math.Exp(math.Ln2 * float64(max(scores[k][j]-maximum, minExponent))))
			sum += scores[k][j]
		}
		for k := range scores {
			scores[k][j] *= weights[j] / sum
		}
		maxima[j], sums[j] = maximum, sum
	}
}

// AccumulateProducts adds the dot product of features[p] and weights[k] to sums[p·len(weights) + k].
func AccumulateProducts(sums []float64, weights, features []Row) {
	sums = sums[:len(weights)*len(features)]
	if useAVX2 {
		for k := 0; k < len(weights); k += ComponentTile {
			_ = &weights[k+ComponentTile-1]
			accumulateProductsAVX2(&sums[k], len(weights), &weights[k], &features[0], len(features)/FeatureTile)
		}
		return
	}
	accumulateProductsPlain(sums, weights, features)
}

func accumulateProductsPlain(sums []float64, weights, features []Row) {
	for p := range features {
		for k := range weights {
			x, w := &features[p], &weights[k]
			var s0, s1, s2, s3 float32
			for j := 0; j < ColumnCount-3; j += 4 {
				s0, s1, s2, s3 = s0+w[j]*x[j], s1+w[j+1]*x[j+1], s2+w[j+2]*x[j+2], s3+w[j+3]*x[j+3]
			}
			sums[p*len(weights)+k] += float64(s0 + s1 + s2 + s3)
		}
	}
}
