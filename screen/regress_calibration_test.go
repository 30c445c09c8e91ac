package screen_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/dirigo/dirigo/density"
	"github.com/dirigo/dirigo/internal/numeric/random"
	"github.com/dirigo/dirigo/internal/testutil"
	"github.com/dirigo/dirigo/screen"
)

// A nullDesign simulates a real effect of age, beside a last term that has no effect.
type nullDesign struct {
	name, terms, unit string
	conditionCount    int
	groupCount        int
	isUnbalanced      bool // the last group is smaller, varies twice as much, and has a fifth of the values
}

func drawRegressionSample(t *testing.T, rng *rand.Rand, valueCount int, location, scale float64) *density.Sample {
	t.Helper()
	values := make([]float64, valueCount)
	for k := range values {
		values[k] = location + scale*(rng.NormFloat64()+rng.ExpFloat64())
	}
	sample, err := density.NewSample(values)
	if err != nil {
		t.Fatal(err)
	}
	return sample
}

func (d nullDesign) generateSubjects(t *testing.T, rng *rand.Rand, subjectCount int) (subjects []density.Subject) {
	for i := range subjectCount {
		group, spread, valueCount := i%d.groupCount, 1.0, 60
		if d.isUnbalanced {
			group = i % 3 / 2
			spread, valueCount = 1+float64(group), 100-80*group
		}
		age := rng.NormFloat64() + 0.5*float64(group)
		weight := 0.7*age + 0.7*rng.NormFloat64()
		location, scale := 2*age+spread*rng.NormFloat64(), math.Exp(0.15*rng.NormFloat64())
		for condition := range d.conditionCount {
			name, effect := fmt.Sprint("s", i), float64(condition)*(1+0.5*rng.NormFloat64())
			if d.unit != "" {
				name, effect = fmt.Sprint(name, "-", condition), 0
			}
			subjects = append(subjects, density.Subject{
				Name: name,
				Attributes: map[string]string{
					"age": fmt.Sprint(age), "weight": fmt.Sprint(weight), "group": fmt.Sprint("g", group),
					"condition": fmt.Sprint("c", condition), "donor": fmt.Sprint(i),
				},
				Sample: drawRegressionSample(t, rng, valueCount, location+effect, scale),
			})
		}
	}
	return subjects
}

// TestRegressCalibration logs the rates that docs/regression.md gives, with DIRIGO_LONG=1.
func TestRegressCalibration(t *testing.T) {
	subjectCounts := []int{12}
	if testutil.IsLongRun() {
		subjectCounts = []int{12, 40, 200}
	}
	for _, design := range []nullDesign{
		{"correlated covariate", "age + weight", "", 1, 2, false},
		{"three groups", "age + group", "", 1, 3, false},
		{"unequal n and variance", "age + group", "", 1, 2, true},
		{"mixed interaction", "age + group * condition", "", 2, 2, false},
		{"replicates", "age + group", "donor", 2, 2, false},
	} {
		for _, subjectCount := range subjectCounts {
			t.Run(fmt.Sprint(design.name, " ", subjectCount), func(t *testing.T) {
				rng := random.NewStream(1, t.Name())
				trialCount := testutil.SelectSize(100, 1000)
				var rejectionCount, missCount int
				for trial := range trialCount {
					r, err := screen.Regress(
						t.Context(),
						design.generateSubjects(t, rng, subjectCount),
						screen.RegressOptions{
							Terms:        design.terms,
							Unit:         design.unit,
							Permutations: 199,
							Seed:         uint64(trial),
							Threads:      1,
						},
					)
					if err != nil {
						t.Fatal(err)
					}
					term := r.Terms[len(r.Terms)-1]
					if term.PValue <= 0.05 {
						rejectionCount++
					}
					if slices.ContainsFunc(term.Coefficients[0].Quantiles, func(q screen.CoefficientQuantile) bool {
						return q.Lower > 0 || q.Upper < 0
					}) {
						missCount++
					}
				}
				t.Logf("of %d: %d rejections, %d bands that miss", trialCount, rejectionCount, missCount)
				testutil.AssertProportion(t, "rejections", rejectionCount, trialCount, 0.05)
				testutil.AssertProportion(t, "bands that miss", missCount, trialCount, 0.05)
			})
		}
	}
}
