package popgen

import (
	"fmt"
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/combin"

	"github.com/dirigo/dirigo/internal/numeric/random"
	"github.com/dirigo/dirigo/internal/numeric/special"
	"github.com/dirigo/dirigo/internal/testutil"
	"github.com/dirigo/dirigo/simplex"
)

func newABOLocus(counts ...[]int) Locus {
	l := newTestLocus(counts)
	l.Phenotypes = mustSucceed(NewPhenotypes(aboClasses, ABO))
	return l
}

// enumerateABOMixture enumerates the numbers of homozygotes among the A and B phenotypes. For each it returns the
// allele counts, the posterior, and the joint log probability with the phenotypes, up to a constant.
func enumerateABOMixture(
	prior *simplex.Dist,
	phenotypes []int,
) (copies [][]int, posteriors []*simplex.Dist, logWeights []float64) {
	a, b, ab, o := phenotypes[0], phenotypes[1], phenotypes[2], phenotypes[3]
	for aa := range a + 1 {
		for bb := range b + 1 {
			z := []int{a + aa + ab, b + bb + ab, a - aa + b - bb + 2*o}
			posterior, logWeight, err := prior.Observe(convertToFloats(z))
			if err != nil {
				panic(err)
			}
			logWeight += combin.LogGeneralizedBinomial(
				float64(a),
				float64(aa),
			) + combin.LogGeneralizedBinomial(
				float64(b),
				float64(bb),
			)
			logWeight += math.Ln2 * float64(a-aa+b-bb)
			for _, c := range z { // LogMarginal has the multinomial coefficient
				logWeight += special.Lgamma(float64(c + 1))
			}
			copies = append(copies, z)
			posteriors = append(posteriors, posterior)
			logWeights = append(logWeights, logWeight)
		}
	}
	return copies, posteriors, logWeights
}

func TestHiddenFrequenciesMatchExactMixture(t *testing.T) {
	phenotypes := []int{14, 4, 2, 9}
	for _, text := range []string{"none", "selection:-1", "exp-selection:-150", "exp-selection:25", "powers:2,3,2", "ordered",
		"box:0..1,0.4..0.45,0..1", "formula:(p1-p3)^2"} {
		tilt := mustSucceed(simplex.ParseTilt(text))
		alpha := []float64{0.5, 1, 2}
		_, posteriors, logWeights := enumerateABOMixture(mustSucceed(simplex.New(alpha, tilt)), phenotypes)
		mean := make([]float64, 3)
		total := floats.LogSumExp(logWeights)
		for c, posterior := range posteriors {
			floats.AddScaled(mean, math.Exp(logWeights[c]-total), posterior.Mean())
		}
		actual := mustSucceed(
			HiddenFrequencies(t.Context(), newABOLocus(phenotypes), HiddenOptions{Alpha: alpha, Tilt: tilt}),
		)
		if !actual.Converged || actual.Learned {
			t.Errorf("%s: got %+v", text, actual)
		}
		for i, e := range actual.Frequencies[0] {
			testutil.AssertWithinStandardErrors(t, fmt.Sprint(text, " mean ", i), e.Value, mean[i], actual.MCError)
		}
	}
}

// With one recessive allele q and a uniform prior, q² is Beta(r + ½, d + 1). Counting the estimated
// alleles as if they were seen would give an interval a third as wide.
func TestRecessiveIntervalMatchesBetaPosterior(t *testing.T) {
	locus := newSingleSampleLocus(9975, 25)
	locus.Phenotypes = mustSucceed(NewPhenotypes([]string{"D", "d"}, "D>d"))
	h := mustSucceed(HiddenFrequencies(t.Context(), locus, HiddenOptions{Alpha: []float64{1, 1}}))
	square := random.NewBeta(25.5, 9976)
	for level, q := range map[float64]float64{0.025: h.Frequencies[0][1].Lower, 0.975: h.Frequencies[0][1].Upper} {
		testutil.AssertWithinStandardErrors(
			t,
			"the mass below a bound",
			math.Exp(square.ComputeLogIntervalProbability(math.Inf(-1), random.Logit(q*q))),
			level,
			math.Sqrt(0.025*0.975/h.MinESS),
		)
	}
}

// With θ and the shares drawn from their priors, the correct posterior has 95% coverage.
func TestLearnedAlphaIsCalibrated(t *testing.T) {
	rng := random.NewStream(1, "hierarchy")
	runCount := testutil.SelectSize(20, 250)
	var thetaCovered, thetaLow, frequencyCovered, converged int
	for range runCount {
		theta := rng.Float64()
		alpha := mustSucceed(simplex.New(newSymmetricAlpha(3, 1), nil)).Sampler(rng).Draw(nil)
		floats.Scale(1/theta-1, alpha)
		locus := newABOLocus(nil, nil, nil, nil)
		sampler := mustSucceed(simplex.New(alpha, nil)).Sampler(rng)
		var p []float64
		for j := range locus.Counts {
			p = sampler.Draw(nil)
			locus.Counts[j] = drawMultinomial(
				rng,
				40,
				[]float64{p[0] * (p[0] + 2*p[2]), p[1] * (p[1] + 2*p[2]), 2 * p[0] * p[1], p[2] * p[2]},
			)
		}
		h := mustSucceed(HiddenFrequencies(t.Context(), locus, HiddenOptions{}))
		count := func(n *int, ok bool) {
			if ok {
				*n++
			}
		}
		last := h.Frequencies[3][2]
		count(&converged, h.Converged)
		count(&thetaCovered, h.Theta.Lower <= theta && theta <= h.Theta.Upper)
		count(&thetaLow, theta < h.Theta.Value)
		count(&frequencyCovered, last.Lower-1e-6 <= p[2] && p[2] <= last.Upper+1e-6)
	}
	t.Logf(
		"of %d: %d converged, θ covered in %d, a frequency in %d",
		runCount,
		converged,
		thetaCovered,
		frequencyCovered,
	)
	testutil.AssertProportionAtMost(t, "runs that did not converge", runCount-converged, runCount, 0.005)
	testutil.AssertProportion(t, "intervals that cover θ", thetaCovered, runCount, 0.95)
	testutil.AssertProportion(t, "medians above θ", thetaLow, runCount, 0.5)
	testutil.AssertProportionAtMost(t, "intervals that miss a frequency", runCount-frequencyCovered, runCount, 0.05)
}

func TestSelectionMarginalizesGenotypes(t *testing.T) {
	phenotypes := []int{2, 1, 6, 2}
	assertMatchesFixedGrid(t, newABOLocus(phenotypes), 0.02, func(prior *simplex.Dist) float64 {
		_, _, logWeights := enumerateABOMixture(prior, phenotypes)
		return floats.LogSumExp(logWeights)
	})
}

func TestNeutralityAveragesOverHiddenGenotypes(t *testing.T) {
	phenotypes := []int{14, 4, 2, 9}
	copies, _, logWeights := enumerateABOMixture(mustSucceed(simplex.New(newSymmetricAlpha(3, 1), nil)), phenotypes)
	var fnd, square, tail float64
	for c, test := range mustSucceed(Neutrality(t.Context(), []Locus{newTestLocus(copies)}, Options{}))[0].Tests {
		w := math.Exp(logWeights[c] - floats.LogSumExp(logWeights))
		fnd += w * test.Fnd
		square += w * test.Fnd * test.Fnd
		tail += w * test.Watterson.Tail
	}
	actual := mustSucceed(Neutrality(t.Context(), []Locus{newABOLocus(phenotypes, []int{0, 0, 0, 30}, []int{0, 0, 0, 0})}, Options{}))[0]
	stdErr := math.Sqrt((square - fnd*fnd) / imputationCount)
	testutil.AssertWithinStandardErrors(t, "Fnd", actual.Tests[0].Fnd, fnd, stdErr)
	testutil.AssertWithinStandardErrors(
		t,
		"the tail",
		actual.Tests[0].Watterson.Tail,
		tail,
		stdErr/2,
	) // it rises by less than Fnd/2
	if actual.Tests[0].N != 58 || actual.Tests[0].K != 3 || actual.Tests[1].K != 1 || actual.Tested != 1 {
		t.Errorf("got %+v, %+v and %+v", actual, actual.Tests[0], actual.Tests[1])
	}
}
