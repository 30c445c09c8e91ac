package mixedmodel

import (
	"encoding/json"
	"fmt"
	"math"
	"reflect"
	"slices"
	"testing"

	"github.com/dirigo/dirigo/density"
	"github.com/dirigo/dirigo/internal/numeric/random"
	"github.com/dirigo/dirigo/internal/outlier/histogram"
	"github.com/dirigo/dirigo/internal/preprocess"
	"github.com/dirigo/dirigo/internal/testutil"
	"github.com/dirigo/dirigo/internal/testutil/cohorts"
)

func buildHistograms(
	t *testing.T, subjects []density.Subject, limits density.Limits,
) ([]*histogram.Histogram, float64) {
	t.Helper()
	frame, data, err := preprocess.New(subjects, density.Auto, limits)
	if err != nil {
		t.Fatal(err)
	}
	var histograms []*histogram.Histogram
	for _, d := range data {
		histograms = append(histograms, histogram.New(frame, histogram.Ends{}, d))
	}
	return histograms, frame.WithinSubjectSD
}

func TestNormalTable(t *testing.T) {
	for z := -8.0; z < 8; z += 0.00137 {
		cdf, pdf, _ := evaluateNormal(z)
		expectedCDF, expectedPDF := math.Erfc(-z/math.Sqrt2)/2, math.Exp(-z*z/2)/math.Sqrt(2*math.Pi)
		if math.Abs(cdf-expectedCDF) > 2e-9 || math.Abs(pdf-expectedPDF) > 1e-6 {
			t.Fatalf("evaluateNormal(%v) = %v, %v", z, cdf, pdf)
		}
	}
}

func TestGradientMatchesDifferences(t *testing.T) {
	subjects := cohorts.WhiteCells.DrawCohort(random.NewStream(1, "gradient"), cohorts.Typical, 10, 200)
	limits := density.Limits{TruncateBelow: new(55.0), CensorAbove: new(330.0)}
	histograms, withinSD := buildHistograms(t, subjects, limits)
	m := Fit(histograms, nil, withinSD)
	var f Fitter
	f.Load(m, histograms[0], histograms[0].N)
	effects := m.AlignEffects(histograms[0])
	f.Maximize(effects, m.precision, 0)
	for j, expected := range slices.Clone(f.gradient) {
		const step = 1e-3
		effects[j] += step
		above, _ := f.computeLogPosterior(effects, m.precision)
		effects[j] -= 2 * step
		below, _ := f.computeLogPosterior(effects, m.precision)
		effects[j] += step
		testutil.AssertWithinStandardErrors(
			t,
			fmt.Sprint("effect ", j),
			(above-below)/(2*step),
			expected,
			0.01+1e-3*math.Abs(expected),
		)
	}
}

func TestNegligibleWeightOmitsSubject(t *testing.T) {
	for _, family := range cohorts.ListFamilies() {
		rng := random.NewStream(1, "weights")
		subjects := family.DrawCohort(rng, cohorts.Typical, 15, 200)
		subjects = append(subjects, family.DrawCohort(rng, cohorts.Shift, 1, 900)...)
		histograms, withinSD := buildHistograms(t, subjects, density.Limits{})
		weights := append(slices.Repeat([]float64{1}, 15), 1e-9)
		omitted := Fit(histograms[:15], nil, withinSD)
		weighted := Fit(histograms, weights, withinSD)
		testutil.AssertWithinStandardErrors(t, family.Name+": saturation", weighted.Saturation, omitted.Saturation, 0.1)
		testutil.AssertWithinStandardErrors(t, family.Name+": ceiling", weighted.Ceiling, omitted.Ceiling, 0.01)
		expected := omitted.ComputeLogMarginal(histograms[15], 200)
		actual := weighted.ComputeLogMarginal(histograms[15], 200)
		testutil.AssertWithinStandardErrors(t, family.Name+": log marginal", actual, expected, 0.01)
		if Fit(histograms, nil, withinSD).ComputeLogMarginal(histograms[15], 200) < expected+0.1 {
			t.Errorf("%s: a weight of 1 did not raise the subject's log marginal", family.Name)
		}
	}
}

func TestLogScaleSD(t *testing.T) {
	rng := random.NewStream(1, "scale")
	var subjects []density.Subject
	for range 200 {
		subjects = append(subjects, cohorts.NewNormal(rng, 0, math.Exp(0.2*rng.NormFloat64())).DrawSubject("", 200))
	}
	histograms, withinSD := buildHistograms(t, subjects, density.Limits{})
	testutil.AssertWithinStandardErrors(
		t,
		"SD of the log scale",
		Fit(histograms, nil, withinSD).GetLogScaleSD(),
		0.2,
		0.04,
	)
}

func TestJSONRoundTrip(t *testing.T) {
	subjects := cohorts.Markers.DrawCohort(random.NewStream(1, "json"), cohorts.Typical, 12, 80)
	histograms, withinSD := buildHistograms(t, subjects, density.Limits{})
	model := Fit(histograms, nil, withinSD)
	text, err := json.Marshal(model)
	if err != nil {
		t.Fatal(err)
	}
	restored := new(Model)
	if err := json.Unmarshal(text, restored); err != nil || !reflect.DeepEqual(model, restored) {
		t.Errorf("the restored model differs, with error %v", err)
	}
	model.covariance.Set(1, 0, 1e3)
	indefinite, _ := json.Marshal(model)
	for _, invalid := range []string{"null", "{}", `{"mean":[0,0,0,0,0,0]}`, string(text[:99]), string(indefinite)} {
		if json.Unmarshal([]byte(invalid), new(Model)) == nil {
			t.Errorf("accepted %.40q", invalid)
		}
	}
}
