package calibration

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/dirigo/dirigo/internal/numeric/random"
	"github.com/dirigo/dirigo/internal/outlier/constants"
	"github.com/dirigo/dirigo/internal/testutil"
)

// With one power and equal n, the test is the textbook prediction interval, and leaves a reference out exactly.
func TestStudentNullMatchesPredictionInterval(t *testing.T) {
	values := []float64{-1.2, -0.4, 0.1, 0.3, 0.9, 1.5, -0.8}
	var references []Observation
	for _, value := range values {
		references = append(references, Observation{value, 100})
	}
	null, weights := FitStudentNull(references, 0.1)
	mean, sd := stat.MeanStdDev(values[1:], nil)
	z := (values[0] - mean) / (sd * math.Sqrt(1+1.0/6))
	got := null.Locate(references[0], weights[0])
	if math.Abs(got.Z-z) > 1e-9 || math.Abs(got.PLower-distuv.StudentsT{Sigma: 1, Nu: 5}.CDF(z)) > 1e-9 {
		t.Errorf("got %+v with weights %v, expected z = %v", got, weights, z)
	}
}

func TestLeaveOneOutEqualsRefit(t *testing.T) {
	rng := random.NewStream(1, "refit")
	scores, weights := make([]float64, 30), make([]float64, 30)
	for i := range scores {
		scores[i], weights[i] = 3*rng.ExpFloat64()-2, min(1, 0.1+2*rng.Float64())
	}
	null := NewScoreNull(scores, weights)
	for i, score := range scores {
		others := NewScoreNull(
			slices.Delete(slices.Clone(scores), i, i+1),
			slices.Delete(slices.Clone(weights), i, i+1),
		)
		got, expected := null.computePValue(
			score,
			member{score, weights[i]},
			1,
		), others.computePValue(
			score,
			member{},
			1,
		)
		if math.Abs(got-expected) > 1e-9 {
			t.Errorf("score %v: got %v, expected %v", score, got, expected)
		}
	}
}

// With scores whose exponential rate is drawn from the prior, the tail is a probability.
func TestTailIsCalibrated(t *testing.T) {
	rng, runCount, rejectionCount := random.NewStream(1, "tail"), 100_000, 0
	scores, weights := make([]float64, 20), slices.Repeat([]float64{1}, 20)
	for range runCount {
		mean := constants.TailPriorCount / random.DrawGamma(rng, constants.TailPriorCount)
		for i := range scores {
			scores[i] = mean * rng.ExpFloat64()
		}
		if NewScoreNull(scores, weights).computePValue(mean*rng.ExpFloat64(), member{}, 1) <= 0.01 {
			rejectionCount++
		}
	}
	testutil.AssertProportionAtMost(t, "p ≤ 0.01", rejectionCount, runCount, 0.01)
	testutil.AssertProportionAtMost(t, "p > 0.01", runCount-rejectionCount, runCount, 0.995)
}

func TestBlockWeights(t *testing.T) {
	bulk := []float64{1.5, 0.7, 0.1, -0.3, -0.6, -0.9, -1, -1.2, -1.3, -1.5, -1.6, -1.8, -1.9, -2}
	ones := slices.Repeat([]float64{1}, len(bulk)+4)
	block := computeBlockWeights(append([]float64{15, 14, 13, 12}, bulk...), ones, constants.JointBlockLevel)
	heavyTail := computeBlockWeights(append([]float64{12, 7, 4.5, 2.7}, bulk...), ones, constants.JointBlockLevel)
	if slices.Max(block[:4]) != 0 || slices.Min(block[4:]) != 1 || slices.Min(heavyTail) != 1 {
		t.Errorf("a block gets %v, and a heavy tail %v", block, heavyTail)
	}
}

func TestNormalValuesSeldomFormSubgroups(t *testing.T) {
	for _, count := range []int{4, 5, 6, 10, 20, 200} {
		rng, runCount, splitCount := random.NewStream(1, "subgroups"), 2000, 0
		values := make([]float64, count)
		for range runCount {
			for i := range values {
				values[i] = rng.NormFloat64()
			}
			if FindSubgroups(values, 0) != nil {
				splitCount++
			}
		}
		t.Logf("%d values: %d of %d", count, splitCount, runCount)
		testutil.AssertProportionAtMost(t, "cohorts with subgroups", splitCount, runCount, 0.01)
	}
}
