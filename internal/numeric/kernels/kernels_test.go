package kernels

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/dirigo/dirigo/internal/testutil"
)

func drawTestMixture(rng *rand.Rand, pointCount, componentCount int) (z []float32, components []GaussianKernel) {
	for range pointCount {
		z = append(z, float32(2*rng.NormFloat64()))
	}
	for range componentCount {
		components = append(
			components,
			NewGaussianKernel(rng.Float64(), rng.NormFloat64(), math.Exp(rng.NormFloat64())),
		)
	}
	return z, components
}

func TestEvaluateMixture(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for name, mixture := range map[string]func(_, _, _ []float32, _ []GaussianKernel){"dispatched": EvaluateMixture, "portable": evaluateMixturePortable} {
		for componentCount := 1; componentCount < 20; componentCount++ {
			z, components := drawTestMixture(rng, 40, componentCount)
			z[0] = 1e15
			total, partialSums := make([]float32, len(z)), make([]float32, len(z)*componentCount)
			mixture(total, partialSums, z, components)
			for j, x := range z {
				expected := 0.0
				for l, b := range components {
					d := float64(x) - float64(b.Mean)
					expected += float64(b.Height) * math.Exp2(max(float64(b.Curvature)*d*d, minExponent))
					actual := partialSums[GetPartialSumIndex(j, componentCount)+l*LaneCount]
					if math.Abs(float64(actual)/expected-1) > 3e-7*(3+math.Abs(math.Log(expected))) ||
						l == componentCount-1 && actual != total[j] {
						t.Fatalf("%s: at %v got %v, expected %v", name, x, actual, expected)
					}
				}
			}
		}
	}
}

// Each component's moments have the mean, and its count the variance, of a sum of multinomials.
func TestAllocate(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	a := new(Allocator)
	a.Seed(rng)
	portable := func(m []Moments, partialSums, z []float32, counts []int32, components []GaussianKernel) {
		clear(m)
		a.allocatePortable(m, partialSums, z, counts, components)
	}
	for name, allocate := range map[string]func([]Moments, []float32, []float32, []int32, []GaussianKernel){"dispatched": a.AllocateCounts, "portable": portable} {
		for _, componentCount := range []int{2, 5} {
			z, components := drawTestMixture(rng, 24, componentCount)
			counts := []int32{1, 0, 3, MaxCount, MaxCount + 1, 2, 7, 1, 16: 1, 23: 5}
			total := make([]float32, 24)
			partialSums := make([]float32, 24*componentCount)
			moments := make([]Moments, componentCount)
			EvaluateMixture(total, partialSums, z, components)
			draws := make([][3][]float64, componentCount)
			for range 4000 {
				allocate(moments, partialSums, z, counts, components)
				for l := range moments {
					n, sum, squares := moments[l].SumLanes()
					draws[l] = [3][]float64{
						append(draws[l][0], n),
						append(draws[l][1], sum),
						append(draws[l][2], squares),
					}
				}
			}
			for l, b := range components {
				var n, sum, squares, variance float64
				for j, count := range counts {
					if count <= MaxCount {
						d := z[j] - b.Mean
						p := float64(b.Height * exp2(b.Curvature*d*d) / total[j])
						c := float64(count) * p
						n += c
						sum += c * float64(d)
						squares += c * float64(d*d)
						variance += c * (1 - p)
					}
				}
				label := fmt.Sprintf("%s, component %d of %d: ", name, l, componentCount)
				testutil.AssertMean(t, label+"count", draws[l][0], n)
				testutil.AssertMean(t, label+"sum", draws[l][1], sum)
				testutil.AssertMean(t, label+"squares", draws[l][2], squares)
				testutil.AssertWithinStandardErrors(
					t,
					label+"variance",
					stat.Variance(draws[l][0], nil),
					variance,
					math.Sqrt((2*variance*variance+variance)/4000),
				)
			}
		}
	}
}

func TestLgamma(t *testing.T) {
	lgamma := func(x float64) float64 {
		y, _ := math.Lgamma(x)
		return y
	}
	for x := 0.5; x < 1e12; x *= 1.7 {
		actual, expected := SumLgamma([]float64{0, 2}, 0.5, x, make([]float64, 4)), lgamma(x)+lgamma(x+1)
		if math.Abs(actual-expected) > 2e-8+1e-14*math.Abs(expected) {
			t.Errorf("at %v got %v, expected %v", x, actual, expected)
		}
		y := x / 1e6
		if math.Abs(Lgamma(y)-lgamma(y)) > 1e-8+1e-12*y {
			t.Errorf("Lgamma(%v) is %v, expected %v", y, Lgamma(y), lgamma(y))
		}
	}
}

func TestUpdateExtremes(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for name, update := range map[string]func(_, _, _ []float32){"dispatched": UpdateExtremes, "portable": updateExtremesPortable} {
		lowest, highest, x := slices.Repeat([]float32{2}, 3*16), make([]float32, 3*16), make([]float32, 16)
		var columns [16][]float32
		for range 50 {
			for j := range x {
				x[j] = rng.Float32()
				columns[j] = append(columns[j], x[j])
			}
			update(lowest, highest, x)
		}
		for j, column := range columns {
			slices.Sort(column)
			for k := range 3 {
				if lowest[16*k+j] != column[k] || highest[16*k+j] != column[49-k] {
					t.Fatalf("%s: column %d, rank %d is wrong", name, j, k)
				}
			}
		}
	}
}

func TestSumLogRatios(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for name, logRatio := range map[string]func(_, _ []float32, _ []int32) (_, _ float32){"dispatched": SumLogRatios, "portable": sumLogRatiosPortable} {
		for _, spread := range []float64{1e-3, 1, 10} {
			numerators, denominators, counts := make([]float32, 24), make([]float32, 24), make([]int32, 24)
			var expected, errorScale float64
			expectedMinRatio := float32(1)
			for j := range numerators {
				denominators[j] = rng.Float32() + 0.01
				counts[j] = rng.Int32N(1000)
				numerators[j] = denominators[j] * float32(math.Exp(spread*rng.NormFloat64()))
				log := math.Log(float64(numerators[j]) / float64(denominators[j]))
				expected += float64(counts[j]) * log
				errorScale += float64(counts[j]) * (1 + math.Abs(log))
				expectedMinRatio = min(expectedMinRatio, numerators[j]/denominators[j])
			}
			actual, minRatio := logRatio(numerators, denominators, counts)
			if math.Abs(float64(actual)-expected) > 2e-7*errorScale || minRatio != expectedMinRatio {
				t.Errorf("%s: got %v and %v, expected %v and %v", name, actual, minRatio, expected, expectedMinRatio)
			}
		}
	}
}

func TestLogAndExp(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for range 100_000 {
		x := rng.NormFloat64() * math.Pow(300, 2*rng.Float64()-1) / 2
		y := math.Exp(x)
		if math.Abs(Exp(x)/y-1) > (math.Abs(x)+2)*3e-16 || math.Abs(Log(y)-math.Log(y)) > 1e-12 {
			t.Fatalf("at %v: Exp gives %v, expected %v; Log gives %v", x, Exp(x), y, Log(y))
		}
	}
	inf := math.Inf(1)
	if Log(0) != -inf || Log(inf) != inf || !math.IsNaN(Log(-1)) || Exp(-inf) != 0 || !math.IsNaN(Exp(math.NaN())) {
		t.Error("Log or Exp is wrong at 0, an infinity, a negative number or NaN")
	}
}

func TestComputeExpectedMoments(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for name, expect := range map[string]func(_ []ExpectedMoments, _, _, _ []float32, _ []GaussianKernel){"dispatched": ComputeExpectedMoments, "portable": computeExpectedMomentsPortable} {
		z, components := drawTestMixture(rng, 24, 5)
		total := make([]float32, 24)
		partialSums := make([]float32, 24*5)
		weights := make([]float32, 24)
		sums := make([]ExpectedMoments, 5)
		for j := range weights {
			weights[j] = rng.Float32()
		}
		EvaluateMixture(total, partialSums, z, components)
		expect(sums, partialSums, z, weights, components)
		for l, b := range components {
			for power, actual := range []float32{sums[l].Count, sums[l].Sum, sums[l].Squares} {
				expected := 0.0
				for j, x := range z {
					expected += float64(
						weights[j]*b.Height*exp2(b.Curvature*(x-b.Mean)*(x-b.Mean)),
					) * math.Pow(
						float64(x-b.Mean),
						float64(power),
					)
				}
				if math.Abs(float64(actual)-expected) > 2e-5 {
					t.Errorf("%s: component %d, power %d: got %v, expected %v", name, l, power, actual, expected)
				}
			}
		}
	}
}
