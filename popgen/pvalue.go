package popgen

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/dirigo/dirigo/internal/numeric/random"
)

// A testAccumulator accumulates the null probability of outcomes on either side of the observed one. Ties count in
// both tails.
type testAccumulator struct {
	*Test
	observed           testStatistics
	minorCount         int
	watterson, slatkin tailWeights
	totalWeight        float64 // the weight of all outcomes
}

type tailWeights struct{ even, uneven float64 }

func newTestAccumulator(s spectrum) *testAccumulator {
	undefined := PValue{math.NaN(), math.NaN(), math.NaN()}
	t := &testAccumulator{
		Test: &Test{N: s.countCopies(), K: len(s), Fnd: math.NaN(), Watterson: undefined, Slatkin: undefined},
	}
	for _, count := range slices.Backward(s) {
		t.observed = t.observed.addCount(count)
		t.minorCount = count
	}
	t.FObserved = t.observed.sumSquares / (float64(t.N) * float64(t.N))
	t.FExpected = t.FObserved
	return t
}

func (t *testAccumulator) addOutcome(o testStatistics, weight float64) {
	t.watterson.addOutcome(o.sumSquares-t.observed.sumSquares, 0.5, weight)
	t.slatkin.addOutcome(o.logProb-t.observed.logProb, 1e-10, weight)
}

func (t *tailWeights) addOutcome(difference, tieTolerance, weight float64) {
	if difference <= tieTolerance {
		t.even += weight
	}
	if difference >= -tieTolerance {
		t.uneven += weight
	}
}

func (t tailWeights) computePValue(total float64) PValue {
	return PValue{Tail: min(1, t.even/total), P: min(1, 2*min(t.even, t.uneven)/total)}
}

func (t *testAccumulator) setPValues(total float64) {
	t.totalWeight = total
	t.Watterson = t.watterson.computePValue(total)
	t.Slatkin = t.slatkin.computePValue(total)
}

// averageTests averages the tests of a sample's imputed allele counts, which gives posterior predictive p-values. An
// imputation with only one possible outcome counts as a tie, with Fnd 0.
func averageTests(imputations []*testAccumulator) Test {
	sum := newTestAccumulator(nil)
	tested := false
	sum.FObserved, sum.FExpected, sum.Fnd = 0, 0, 0
	weight := 1 / float64(len(imputations))
	alleleSum := 0
	for _, t := range imputations {
		alleleSum += t.K
		sum.N = t.N
		sum.Draws = max(sum.Draws, t.Draws)
		sum.FObserved += weight * t.FObserved
		sum.FExpected += weight * t.FExpected
		if t.totalWeight == 0 {
			sum.addOutcome(sum.observed, weight)
			continue
		}
		tested = true
		sum.Fnd += weight * t.Fnd
		sum.watterson.addWeighted(t.watterson, weight/t.totalWeight)
		sum.slatkin.addWeighted(t.slatkin, weight/t.totalWeight)
	}
	sum.K = int(math.Round(weight * float64(alleleSum)))
	if tested && sum.K > 1 {
		sum.setPValues(1)
	} else {
		sum.Fnd = math.NaN()
	}
	return *sum.Test
}

func (t *tailWeights) addWeighted(other tailWeights, weight float64) {
	t.even += weight * other.even
	t.uneven += weight * other.uneven
}

// testSamples computes Fnd and the p-values of samples, all of which have e.n copies and e.k alleles.
func (e ewensDistribution) testSamples(
	ctx context.Context,
	samples []*testAccumulator,
	table *cutTable,
	seed uint64,
) error {
	mean, sd := e.computeHomozygosityMoments()
	for _, t := range samples {
		t.FExpected = mean
		t.Fnd = (t.FObserved - mean) / sd
	}
	if e.k == 2 { // both statistics decrease with the minor allele count
		for _, t := range samples {
			t.watterson = tailWeights{
				even:   1 - e.computeMinorCountCDF(t.minorCount-1),
				uneven: e.computeMinorCountCDF(t.minorCount),
			}
			t.slatkin = t.watterson
			t.setPValues(1)
		}
		return nil
	}
	if !e.isEnumerable() {
		return e.simulatePValues(
			ctx,
			samples,
			e.newSampler(table, random.NewStream(seed, fmt.Sprint("ewens ", e.n, e.k))),
		)
	}
	outcomes, logWeights := e.enumerateSpectra()
	maxLogWeight := slices.Max(logWeights)
	total := 0.0
	for i, o := range outcomes {
		weight := math.Exp(logWeights[i] - maxLogWeight)
		total += weight
		for _, t := range samples {
			t.addOutcome(o, weight)
		}
	}
	for _, t := range samples {
		t.setPValues(total)
	}
	return nil
}

// The sequential Monte Carlo test (Besag and Clifford 1991) takes at least minDraws draws, and continues until each
// tail has more than minTailCount draws or maxSimulatedAlleles alleles have been drawn in total.
const (
	minDraws            = 10_000
	minTailCount        = 25
	maxSimulatedAlleles = 10_000_000
)

func (e ewensDistribution) simulatePValues(
	ctx context.Context,
	samples []*testAccumulator,
	sampler *ewensSampler,
) error {
	for _, t := range samples {
		t.addOutcome(t.observed, 1) // the sample counts as a draw, so that no p-value is 0
	}
	batch := make([]partialSample, 500)
	for draws := len(batch); len(samples) > 0; draws += len(batch) {
		if err := ctx.Err(); err != nil {
			return err
		}
		sampler.drawBatch(batch)
		samples = slices.DeleteFunc(samples, func(t *testAccumulator) bool {
			for i := range batch {
				t.addOutcome(batch[i].testStatistics, 1)
			}
			t.Draws = draws
			t.setPValues(float64(draws + 1))
			tailCount := min(t.watterson.even, t.watterson.uneven, t.slatkin.even, t.slatkin.uneven)
			return draws >= minDraws && (tailCount > minTailCount || draws >= maxSimulatedAlleles/e.k)
		})
	}
	return nil
}
