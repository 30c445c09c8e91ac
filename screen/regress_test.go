package screen_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/dirigo/dirigo/density"
	"github.com/dirigo/dirigo/internal/numeric/random"
	"github.com/dirigo/dirigo/screen"
)

func requireRegression(t *testing.T, subjects []density.Subject, opts screen.RegressOptions) *screen.Regression {
	t.Helper()
	opts.Permutations = 999
	r, err := screen.Regress(t.Context(), subjects, opts)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// newUniformSubject returns a histogram of shares that is uniform from lower to lower + width.
func newUniformSubject(t *testing.T, name string, lower, width float64, attributes map[string]string) density.Subject {
	t.Helper()
	var builder density.Builder
	for k := range 4 {
		if err := builder.AddInterval(lower+width*float64(k)/4, lower+width*float64(k+1)/4, 0.25); err != nil {
			t.Fatal(err)
		}
	}
	return density.Subject{Name: name, Attributes: attributes, Sample: builder.Sample()}
}

func TestRegressRecoversAnExactModelFromShares(t *testing.T) {
	var subjects []density.Subject
	for x := range 10 {
		subjects = append(subjects,
			newUniformSubject(t, fmt.Sprint(x), 2*float64(x), 1+3*float64(x), map[string]string{"x": fmt.Sprint(x)}))
	}
	r := requireRegression(t, subjects, screen.RegressOptions{Terms: "x"})
	for _, q := range r.Terms[0].Coefficients[0].Quantiles {
		if math.Abs(q.Estimate-(2+3*q.Level)) > 1e-6 {
			t.Errorf("the slope at %v is %v, expected %v", q.Level, q.Estimate, 2+3*q.Level)
		}
	}
	p := r.Predictions[1] // at x = 4
	if math.Abs(r.RSquared-1) > 1e-9 || r.Terms[0].PValue > 0.01 || math.Abs(p.Density[50]-1.0/13) > 1e-6 {
		t.Errorf("R² is %v, p %v, and the density at %s is %v", r.RSquared, r.Terms[0].PValue, p.Value, p.Density[50])
	}
}

func TestRegressPredictionsDoNotCross(t *testing.T) {
	var subjects []density.Subject
	for x := range 10 { // a line through these widths is negative at the smallest x
		subjects = append(subjects,
			newUniformSubject(t, fmt.Sprint(x), 0, math.Exp(float64(x)), map[string]string{"x": fmt.Sprint(x)}))
	}
	for _, p := range requireRegression(t, subjects, screen.RegressOptions{Terms: "x"}).Predictions {
		if !slices.IsSorted(p.Quantiles) {
			t.Errorf("the quantiles at x = %s are %v", p.Value, p.Quantiles)
		}
	}
}

func TestRegressFindsCurvatureAndSpread(t *testing.T) {
	rng := random.NewStream(1, "curvature")
	var subjects []density.Subject
	for i := range 60 {
		x := float64(i/2)/14.5 - 1
		subjects = append(subjects, density.Subject{
			Attributes: map[string]string{"x": fmt.Sprint(x), "group": fmt.Sprint("g", i%2)},
			Sample:     drawRegressionSample(t, rng, 200, 8*x*x+rng.NormFloat64(), 1+0.3*float64(i%2)),
		})
	}
	linear := requireRegression(t, subjects, screen.RegressOptions{Terms: "x + group"})
	smooth := requireRegression(t, subjects, screen.RegressOptions{Terms: "s(x) + group"})
	if linear.RSquared > 0.2 || smooth.RSquared < 0.7 || smooth.Terms[0].PValue > 0.001 {
		t.Errorf(
			"R² is %v with x and %v with s(x), whose p is %v",
			linear.RSquared,
			smooth.RSquared,
			smooth.Terms[0].PValue,
		)
	}
	if smooth.Terms[1].PValue > 0.001 || smooth.Terms[1].Aspect != "spread" {
		t.Errorf("the group has p = %v, clearest in %s", smooth.Terms[1].PValue, smooth.Terms[1].Aspect)
	}
}

func TestRegressOpensTheBandOfACensoredQuantile(t *testing.T) {
	var subjects []density.Subject
	for i := range 10 {
		subjects = append(subjects, newUniformSubject(t, fmt.Sprint(i), float64(i)/100, 4+4*float64(i%2),
			map[string]string{"group": fmt.Sprint("g", i%2)}))
	}
	r := requireRegression(t, subjects, screen.RegressOptions{
		Terms: "group", Quantiles: []float64{0.25, 0.9}, Limits: density.Limits{CensorAbove: new(6.0)},
	})
	q := r.Terms[0].Coefficients[0].Quantiles
	if math.Abs(q[0].Estimate-1.01) > 1e-6 || !math.IsNaN(q[1].Estimate) || !math.IsInf(q[1].Upper, 1) ||
		!(q[1].Lower > 2) {
		t.Errorf("the coefficients are %v", q)
	}
}

// TestRegressSubjectEffectsAndReliability uses the first two judges of Shrout and Fleiss's (1979) table 2 as effects.
func TestRegressSubjectEffectsAndReliability(t *testing.T) {
	effects := [2][]float64{{9, 6, 8, 7, 10, 6}, {2, 1, 4, 1, 5, 2}}
	var subjects []density.Subject
	for session, sessionEffects := range effects {
		for i, effect := range sessionEffects {
			for condition := range 2 {
				subjects = append(
					subjects,
					newUniformSubject(t, fmt.Sprint(i), float64(i*i)+float64(condition)*effect, 1,
						map[string]string{"condition": fmt.Sprint(condition), "session": fmt.Sprint(session)}),
				)
			}
		}
	}
	r := requireRegression(t, subjects, screen.RegressOptions{Terms: "condition * session", Quantiles: []float64{0.5}})
	for i, expected := range effects[0] {
		if math.Abs(r.Effects[i].Estimates[0]-expected) > 1e-6 {
			t.Errorf("the effect is %v, expected %v", r.Effects[i], expected)
		}
	}
	// The mean squares are 281/60 for subjects, 961/12 for sessions and 41/60 for error.
	const subjectSquare, sessionSquare, errorSquare = 281.0 / 60, 961.0 / 12, 41.0 / 60
	expected := (subjectSquare - errorSquare) / (subjectSquare + errorSquare + (sessionSquare-errorSquare)/3)
	if math.Abs(r.Reliabilities[1].ICCs[0]-expected) > 1e-6 {
		t.Errorf("the reliability is %v, expected an ICC of %v", r.Reliabilities[1], expected)
	}
}

func TestRegressRSquaredWhenWithinAndBetweenSlopesDiffer(t *testing.T) {
	var subjects []density.Subject
	var doses, locations []float64
	for i := range 8 {
		dose, location := float64(i/2+2*(i%2)), float64(5*(i%2)-10*(i/2))
		doses, locations = append(doses, dose), append(locations, location)
		subjects = append(subjects,
			newUniformSubject(t, fmt.Sprint(i/2), location, 1, map[string]string{"dose": fmt.Sprint(dose)}))
	}
	r := requireRegression(t, subjects, screen.RegressOptions{Terms: "numeric(dose)"})
	expected := math.Pow(stat.Correlation(doses, locations, nil), 2)
	slope := r.Terms[0].Coefficients[0].Quantiles[4].Estimate
	if math.Abs(r.RSquared-expected) > 1e-6 || math.Abs(slope-2.5) > 1e-6 {
		t.Errorf("R² is %v and the slope %v, expected %v and 2.5", r.RSquared, slope, expected)
	}
}
