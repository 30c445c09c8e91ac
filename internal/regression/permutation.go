package regression

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/tphakala/simd/f64"

	"github.com/dirigo/dirigo/internal/numeric/random"
	"github.com/dirigo/dirigo/internal/parallel"
)

// DefaultPermutationCount makes 10,000 arrangements with the observed one.
const DefaultPermutationCount = 9999

const (
	blockSize    = 101  // permutations per random stream
	tieTolerance = 1e-6 // on the logarithmic scale of the statistic
)

// Options control the random parts of an analysis. The zero value works.
type Options struct {
	Seed             uint64
	Threads          int
	PermutationCount int // 0 means DefaultPermutationCount
}

// A TestResult is the outcome of [Design.TestTerm].
type TestResult struct {
	PValue float64
	// MinPValue is the share of the permutations that tie with the observed data, which bounds PValue below.
	MinPValue float64
	Response  int // the index of the response with the most evidence, or −1 if none varies
}

// A permutationTest holds what all permutations of one term share.
type permutationTest struct {
	isWithin         bool
	offsets          []int
	nuisance, tested [][]float64 // orthonormal bases of the other terms, and of the term's remainder
	// The responses' residuals from the other terms, scaled to a unit sum of squares, and their squares.
	residuals, squares [][]float64
	nuisanceLeverages  []float64
	responses          []int
	logWeights         []float64
	degreesOfFreedom   float64
}

// TestTerm tests that term t affects no response, given all terms that do not contain it (a type II test).
// weights are the prior probabilities that each response is the one affected. replicates holds one set of responses,
// or several from random subsamples: their mean statistic is then ranked among the permutations of all of them.
//
// The part of the term that the others do not explain is permuted among the units (Smith's method; Winkler et al.
// 2014), and a within-unit term's residuals have their sign flipped by unit. The statistic is studentized robustly,
// so the level also holds approximately when the units' variances differ (DiCiccio and Romano 2017).
func (d *Design) TestTerm(
	ctx context.Context,
	t int,
	replicates [][][]float64,
	weights []float64,
	opts Options,
) (TestResult, error) {
	tests := make([]*permutationTest, len(replicates))
	votes := make([]float64, len(weights))
	observed := 0.0
	for k, responses := range replicates {
		test := d.newPermutationTest(t, responses, weights)
		if len(test.responses) == 0 {
			return TestResult{PValue: 1, Response: -1}, nil
		}
		w := test.newWorkspace()
		observed += test.computeStatistic(w) / float64(len(tests))
		votes[test.responses[f64.MaxIdx(w.evidence)]]++
		tests[k] = test
	}
	result := TestResult{Response: f64.MaxIdx(votes)}
	permutationCount := cmp.Or(opts.PermutationCount, DefaultPermutationCount)
	type tally struct{ total, exceeding, tied float64 }
	tallies := make([]tally, (permutationCount+blockSize-1)/blockSize)
	err := parallel.RunTasks(ctx, opts.Threads, len(tallies), func(_, block int) error {
		rng := random.NewStream(opts.Seed, fmt.Sprint("permutation ", block))
		w := tests[0].newWorkspace()
		for k := block * blockSize; k < min((block+1)*blockSize, permutationCount); k++ {
			test := tests[k%len(tests)]
			if test.isWithin {
				test.flipSigns(rng, w)
			} else if !test.permuteColumns(rng, w) {
				continue
			}
			difference := test.computeStatistic(w) - observed
			tallies[block].total++
			if difference >= -tieTolerance {
				tallies[block].exceeding++
			}
			if math.Abs(difference) <= tieTolerance {
				tallies[block].tied++
			}
		}
		return nil
	})
	sum := tally{1, 1, 1}
	for _, block := range tallies {
		sum = tally{sum.total + block.total, sum.exceeding + block.exceeding, sum.tied + block.tied}
	}
	result.PValue, result.MinPValue = sum.exceeding/sum.total, sum.tied/sum.total
	return result, err
}

// ComputePartialRSquared returns the share that term t explains of y's residual from the terms that do not contain it.
func (d *Design) ComputePartialRSquared(t int, y []float64) (share float64) {
	test := d.newPermutationTest(t, [][]float64{y}, []float64{1})
	for _, residuals := range test.residuals {
		for _, x := range test.tested {
			product := f64.DotProduct(x, residuals)
			share += product * product
		}
	}
	return share
}

func (d *Design) newPermutationTest(t int, responses [][]float64, weights []float64) *permutationTest {
	term := d.Terms[t]
	others := d.listTerms(func(o int) bool {
		return slices.ContainsFunc(
			term.Variables,
			func(v int) bool { return !slices.Contains(d.Terms[o].Variables, v) },
		)
	})
	s := d.newStratum(append(slices.Clone(others), t), term.IsWithin)
	split := len(s.basis) - len(term.Columns)
	test := &permutationTest{
		isWithin:         term.IsWithin,
		offsets:          s.offsets,
		nuisance:         s.basis[:split],
		tested:           s.basis[split:],
		degreesOfFreedom: float64(len(d.Units) - len(s.basis)),
	}
	if term.IsWithin {
		test.degreesOfFreedom = float64(len(d.Units) - 1)
	}
	test.nuisanceLeverages = make([]float64, len(s.basis[0]))
	for _, q := range test.nuisance {
		f64.FMA(test.nuisanceLeverages, q, q, test.nuisanceLeverages)
	}
	within := d.newStratum(others, true)
	for j, y := range responses {
		residuals := d.subtractUnitMeans(y)
		if !term.IsWithin {
			residuals = d.computeAdjustedMeans(y, within)
		}
		projectOut(residuals, test.nuisance)
		norm := math.Sqrt(f64.SumOfSquares(residuals))
		if norm <= 1e-12*math.Sqrt(f64.SumOfSquares(y)) {
			continue
		}
		f64.Scale(residuals, residuals, 1/norm)
		squares := make([]float64, len(residuals))
		f64.Mul(squares, residuals, residuals)
		test.residuals = append(test.residuals, residuals)
		test.squares = append(test.squares, squares)
		test.responses = append(test.responses, j)
		test.logWeights = append(test.logWeights, math.Log(weights[j]))
	}
	return test
}

// flipSigns draws a sign for each unit's residuals. The design stays fixed, as in the wild cluster bootstrap.
func (t *permutationTest) flipSigns(rng *rand.Rand, w *workspace) {
	for g := range len(t.offsets) - 1 {
		sign := float64(rng.Uint64()&2) - 1
		for i := t.offsets[g]; i < t.offsets[g+1]; i++ {
			w.signs[i] = sign
		}
	}
}

// permuteColumns sets w.columns to an orthonormal basis of a permutation of the tested columns, orthogonal to the
// other terms. It returns false if the permutation is collinear with those.
func (t *permutationTest) permuteColumns(rng *rand.Rand, w *workspace) bool {
	rng.Shuffle(len(w.order), func(i, j int) { w.order[i], w.order[j] = w.order[j], w.order[i] })
	for k, x := range w.columns {
		for i, source := range w.order {
			x[i] = t.tested[k][source]
		}
		projectOut(x, t.nuisance)
		projectOut(x, w.columns[:k])
		norm := math.Sqrt(f64.SumOfSquares(x))
		if norm < 1e-6 {
			return false
		}
		f64.Scale(x, x, 1/norm)
	}
	return true
}
