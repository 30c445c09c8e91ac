package matmul

import (
	"math"
	"math/rand/v2"
	"testing"
)

func drawRows(rng *rand.Rand, count int, sd float64) []Row {
	rows := make([]Row, count)
	for i := range rows {
		for j := range rows[i] {
			rows[i][j] = float32(sd * rng.NormFloat64())
		}
	}
	return rows
}

func TestProductsMatchDoublePrecision(t *testing.T) {
	const componentCount, featureCount = 2 * ComponentTile, 5 * FeatureTile
	rng := rand.New(rand.NewPCG(1, 2))
	features, weights := drawRows(rng, featureCount, 1), drawRows(rng, componentCount, 1)
	coefficients := drawRows(rng, 1, 1)[0][:]
	for _, multiply := range []func([]Row, []float32, []Row){Multiply, multiplyPlain} {
		scores := drawRows(rng, componentCount, 1)
		multiply(scores, coefficients, features)
		for k := range scores {
			for j, actual := range scores[k] {
				expected := 0.0
				for p := range features {
					expected += float64(coefficients[k*featureCount+p]) * float64(features[p][j])
				}
				if !(math.Abs(float64(actual)-expected) < 1e-5) {
					t.Fatalf("scores[%d][%d] = %v, expected %v", k, j, actual, expected)
				}
			}
		}
	}
	for _, accumulate := range []func([]float64, []Row, []Row){AccumulateProducts, accumulateProductsPlain} {
		sums := make([]float64, componentCount*featureCount)
		accumulate(sums, weights, features)
		accumulate(sums, weights, features)
		for i, actual := range sums {
			expected := 0.0
			for j := range ColumnCount {
				expected += 2 * float64(weights[i%componentCount][j]) * float64(features[i/componentCount][j])
			}
			if !(math.Abs(actual-expected) < 1e-4) {
				t.Fatalf("sums[%d] = %v, expected %v", i, actual, expected)
			}
		}
	}
}

func TestSoftmaxMatchesDoublePrecision(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	for _, apply := range []func([]Row, *Row, *Row, *Row){ApplySoftmax, applySoftmaxPlain} {
		for _, sd := range []float64{2, 1e4} {
			scores, weights := drawRows(rng, 5, sd), drawRows(rng, 1, 1)[0]
			original := append([]Row(nil), scores...)
			var maxima, sums Row
			apply(scores, &weights, &maxima, &sums)
			for j := range ColumnCount {
				total := 0.0
				for k := range original {
					total += math.Exp2(float64(original[k][j] - maxima[j]))
				}
				for k := range scores {
					expected := float64(weights[j]) * math.Exp2(float64(original[k][j]-maxima[j])) / total
					if !(math.Abs(float64(scores[k][j])-expected) < 2e-5 && math.Abs(float64(sums[j])/total-1) < 1e-5) {
						t.Fatalf(
							"sd %v, column %d: probability %v and sum %v, expected %v and %v",
							sd,
							j,
							scores[k][j],
							sums[j],
							expected,
							total,
						)
					}
				}
			}
		}
	}
}
