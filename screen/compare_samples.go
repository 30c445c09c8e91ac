package screen

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/dirigo/dirigo/density"
	"github.com/dirigo/dirigo/internal/outlier/constants"
	"github.com/dirigo/dirigo/internal/preprocess"
)

// SampleSizes describe a comparison of one sample with another, in which the values are the sampling units. It
// cannot detect variation between runs: any difference between the two runs counts as one between the groups.
type SampleSizes struct {
	N          [2]float64
	EffectiveN [2]float64 // N, reduced for serial dependence
}

// independentDegreesOfFreedom makes Student's t distribution normal to working precision.
const independentDegreesOfFreedom = 1e6

// getDegreesOfFreedom returns those of sample g's estimated autocorrelation time τ. A lag window of about ±2τ
// gives n/(4τ).
func (s *SampleSizes) getDegreesOfFreedom(g int) float64 {
	if s.EffectiveN[g] >= s.N[g] {
		return independentDegreesOfFreedom
	}
	return min(max(s.EffectiveN[g]/4, 1), independentDegreesOfFreedom)
}

// computePValue returns the p-value of a statistic that is χ²(1) for independent values. It divides the statistic by
// the variance inflation of a difference of means, and uses Satterthwaite's degrees of freedom.
func (s *SampleSizes) computePValue(chiSquare float64) float64 {
	variance := 1/s.EffectiveN[0] + 1/s.EffectiveN[1]
	inflation := variance / (1/s.N[0] + 1/s.N[1])
	share := 1 / s.EffectiveN[0] / variance
	nu := 1 / (share*share/s.getDegreesOfFreedom(0) + (1-share)*(1-share)/s.getDegreesOfFreedom(1))
	const minPValue = 1e-300 // a p-value must not underflow to 0
	return max(2*distuv.StudentsT{Sigma: 1, Nu: nu}.CDF(-math.Sqrt(chiSquare/inflation)), minPValue)
}

// findSingleSamples returns the profiles with values, if each group has exactly one.
func findSingleSamples(groups [2][]*profile) (samples [2]*profile, ok bool) {
	for g, group := range groups {
		nonEmpty := slices.DeleteFunc(slices.Clone(group), func(p *profile) bool { return p.n == 0 })
		if len(nonEmpty) != 1 {
			return samples, false
		}
		samples[g] = nonEmpty[0]
	}
	return samples, true
}

// newConstantProfiles returns the profiles of two single samples whose values are all equal, as a benchmark's
// allocation counts may be. For any other groups it returns constant.
func newConstantProfiles(first, second Group, constant *preprocess.ConstantError) (profiles []*profile, err error) {
	subjects := slices.Concat(first.Subjects, second.Subjects)
	if len(first.Subjects) != 1 || len(second.Subjects) != 1 || !preprocess.AreConstant(subjects) {
		return nil, constant
	}
	for _, s := range subjects {
		interval := density.Interval{Lower: constant.Value, Upper: constant.Value, Count: s.Sample.N()}
		profiles = append(profiles, &profile{Subject: s, n: interval.Count, intervals: []density.Interval{interval}})
	}
	return profiles, nil
}

// compareSamples compares two samples, with the values as the units.
func (c *Comparison) compareSamples(samples [2]*profile, opts CompareOptions) error {
	c.Subjects = [2]int{1, 1}
	c.Samples = &SampleSizes{}
	for g, p := range samples {
		if p.n < constants.MinValueCount {
			return fmt.Errorf("a comparison of two samples needs %d values or more in each, and %q has %g",
				constants.MinValueCount, c.Groups[g], p.n)
		}
		c.Samples.N[g], c.Samples.EffectiveN[g] = p.n, opts.GetEffectiveN(p.Sample, p.n)
	}
	c.runRankTests(newRankTable([2][]density.Interval{samples[0].intervals, samples[1].intervals}))
	var differences []QuantileDifference
	for _, level := range opts.listProfileLevels() {
		differences = append(differences, c.Samples.compareQuantile(samples, level))
	}
	c.setQuantiles(differences, c.Aspect == locationAspect, opts)
	return nil
}

// runRankTests sets c.PValue and c.Aspect from rank tests of location, spread and tails, combined by the weighted
// Bonferroni rule, which holds under any dependence between them. Small samples get the test of location alone.
func (c *Comparison) runRankTests(table rankTable) {
	const minSpreadCount, minTailCount = 20, 5
	type rankTest struct {
		aspect         string
		weight, pValue float64
	}
	sizes := c.Samples
	pValue, isExact := table.computeExactPValue()
	if !isExact || sizes.EffectiveN != sizes.N {
		pValue = sizes.computePValue(table.computeScoreChiSquare(func(u float64) float64 { return u }))
	}
	tests := []rankTest{{locationAspect, 0.6, pValue}}
	minCount := min(sizes.EffectiveN[0], sizes.EffectiveN[1])
	if minCount >= minSpreadCount {
		chiSquare := table.computeScoreChiSquare(func(u float64) float64 { return (u - 0.5) * (u - 0.5) }) // Mood's
		tests = append(tests, rankTest{"spread", 0.12, sizes.computePValue(chiSquare)})
	}
	for _, tail := range []float64{0.1, 0.03, 0.01, 0.001} {
		if tail*minCount >= minTailCount {
			tests = append(tests,
				rankTest{"upper tail", 0.035, sizes.computePValue(table.computeTailChiSquare(1 - tail))},
				rankTest{"lower tail", 0.035, sizes.computePValue(table.computeTailChiSquare(tail))})
		}
	}
	totalWeight, best := 0.0, tests[0]
	for _, test := range tests {
		totalWeight += test.weight
		if test.pValue/test.weight < best.pValue/best.weight {
			best = test
		}
	}
	c.PValue, c.Aspect = min(best.pValue*totalWeight/best.weight, 1), best.aspect
}

// compareQuantile combines each sample's Woodruff interval, which is distribution-free, by the method of variance
// estimates recovery (Zou and Donner 2008). An end is infinite if a sample has too few values beyond level.
func (s *SampleSizes) compareQuantile(samples [2]*profile, level float64) QuantileDifference {
	d := QuantileDifference{Level: level}
	var below, above [2]float64 // the distances from each quantile to the ends of its interval
	for g, p := range samples {
		critical := distuv.StudentsT{Sigma: 1, Nu: s.getDegreesOfFreedom(g)}.Quantile(0.975)
		margin := critical * math.Sqrt(level*(1-level)/s.EffectiveN[g])
		q := preprocess.ComputeQuantiles(p.intervals, []float64{max(level-margin, 0), level, min(level+margin, 1)})
		d.Means[g], below[g], above[g] = q[1].Value, q[1].Value-q[0].Value, q[2].Value-q[1].Value
		if q[1].CensoredSide != 0 {
			d.Censored[g] = 1
		}
		if level-margin < 0 || q[0].CensoredSide < 0 {
			below[g] = math.Inf(1)
		}
		if level+margin > 1 || q[2].CensoredSide > 0 {
			above[g] = math.Inf(1)
		}
	}
	d.Difference = d.Means[1] - d.Means[0]
	d.Lower, d.Upper = d.Difference-math.Hypot(below[1], above[0]), d.Difference+math.Hypot(above[1], below[0])
	return d
}
