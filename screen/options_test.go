package screen

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/dirigo/dirigo/density"
	"github.com/dirigo/dirigo/internal/numeric/random"
	"github.com/dirigo/dirigo/internal/outlier"
	"github.com/dirigo/dirigo/internal/outlier/explain"
	"github.com/dirigo/dirigo/internal/testutil/cohorts"
)

func newSubject(t *testing.T, name string, values ...float64) density.Subject {
	t.Helper()
	sample, err := density.NewSample(values)
	if err != nil {
		t.Fatal(err)
	}
	return density.Subject{Name: name, Sample: sample}
}

// newNormalCohort returns 12 similar subjects, and then one named "far".
func newNormalCohort() (subjects []density.Subject) {
	for i := range 12 {
		subjects = append(subjects, newNormalSubject(fmt.Sprint(i), 97+0.5*float64(i), 10))
	}
	return append(subjects, newNormalSubject("far", 200, 10))
}

func mustFit(t *testing.T, subjects []density.Subject, opts Options) *Result {
	t.Helper()
	opts.MaxIterations = 50
	result, err := Fit(t.Context(), subjects, opts)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func TestNoDensitiesMatchesAFullRun(t *testing.T) {
	isNear := func(s density.Subject) bool { return s.Name != "far" }
	for _, isReference := range []func(density.Subject) bool{nil, isNear} {
		var opts Options
		opts.Reference = isReference
		opts.Limits = density.Limits{TruncateBelow: new(80.0), CensorAbove: new(210.0)}
		full := mustFit(t, newNormalCohort(), opts)
		opts.NoDensities = true
		got := mustFit(t, newNormalCohort(), opts)
		if got.Grid != nil || got.Model.Mixture() != nil || !got.Diagnostics.Converged {
			t.Errorf("grid %v, mixture %v, diagnostics %+v", got.Grid, got.Model.Mixture(), got.Diagnostics)
		}
		for i, s := range got.Subjects {
			expected := full.Subjects[i]
			if fmt.Sprint(s.Finding) != fmt.Sprint(expected.Finding) || s.Density != nil || !math.IsNaN(s.Distance) ||
				s.N != expected.N || s.Censored != expected.Censored || s.Outside != expected.Outside {
				t.Errorf("%s: got %+v and %+v, expected %+v", s.Name, s.Estimate, s.Finding, expected.Finding)
			}
		}
	}
}

func TestSampleQuantiles(t *testing.T) {
	var opts Options
	opts.NoDensities = true
	opts.Quantiles = []float64{0.25, 0.1, 0.95}
	opts.Limits.CensorAbove = new(500.0)
	result := mustFit(t, append(newNormalCohort(), newSubject(t, "few", 10, 20, 40, 80, 160, 900)), opts)
	s := result.Subjects[13]
	// R: quantile(c(10, 20, 40, 80, 160, 900), c(0.25, 0.1, 0.5)) is 25, 15, 60.
	got := fmt.Sprintf("%.9g %.9g", s.Quantiles, s.Deciles[4])
	if got != "[25 15 NaN] 60" || !slices.Equal(result.QuantileLevels, opts.Quantiles) {
		t.Errorf("quantiles and median %s at levels %v", got, result.QuantileLevels)
	}
}

func TestFittedQuantileLevels(t *testing.T) {
	var opts Options
	deciles := mustFit(t, newNormalCohort()[:5], opts).Subjects[0].Quantiles
	opts.Quantiles = []float64{0.9, 0.99}
	s := mustFit(t, newNormalCohort()[:5], opts).Subjects[0]
	if len(s.Quantiles) != 2 || s.Quantiles[0] != deciles[8] || !(s.Quantiles[1] > deciles[8]) ||
		!slices.Equal(s.Deciles, deciles) {
		t.Errorf("quantiles %v and deciles %v, expected deciles %v", s.Quantiles, s.Deciles, deciles)
	}
}

func TestModelWithoutDensitiesSavesAndScores(t *testing.T) {
	settings := VerdictOptions{NoDensities: true, MinCount: 300, MinEffect: Effect{0.05, true}}
	cohort := newNormalCohort()
	model := mustFit(t, cohort[:12], Options{VerdictOptions: settings}).Model
	var file bytes.Buffer
	if err := Save(&file, model); err != nil {
		t.Fatal(err)
	}
	models, err := Load(&file)
	if err != nil {
		t.Fatal(err)
	}
	subjects := []density.Subject{cohort[5], cohort[12]}
	expected, err := model.Score(t.Context(), subjects, ScoreOptions{VerdictOptions: settings})
	if err != nil || len(expected.Warnings) > 0 {
		t.Fatal(err, expected)
	}
	got, err := models[0].Score(t.Context(), subjects, ScoreOptions{})
	if err != nil {
		t.Fatal(err)
	}
	if got.Settings != expected.Settings || !strings.Contains(fmt.Sprint(got.Warnings), "verdicts only") {
		t.Errorf("settings %+v, warnings %q", got.Settings, got.Warnings)
	}
	for i, verdict := range []Verdict{TooLittleData, Unusual} {
		if got.Subjects[i].Verdict != verdict || got.Subjects[i].PValue != expected.Subjects[i].PValue {
			t.Errorf("got %+v, expected %q with p %v", got.Subjects[i].Finding, verdict, expected.Subjects[i].PValue)
		}
	}
}

func TestAdjustAssignsVerdictAndReason(t *testing.T) {
	for _, c := range []struct {
		count, referenceCount, p float64
		minCount                 int
		belowMinEffect           bool
		verdict                  Verdict
		reason                   string
	}{
		{49, 1000, 0.5, 0, false, TooLittleData, "twentieth"},
		{50, 1000, 0.5, 0, false, Typical, "neutral"},
		{99, 1e6, 0.5, 0, false, TooLittleData, "twentieth"},
		{100, 1e6, 0.5, 0, false, Typical, "neutral"},
		{10, 0, 0.5, 0, false, Typical, "neutral"},
		{10, 1000, 0.001, 0, false, Unusual, "finding"},
		{10, 1000, 0.5, 10, false, Typical, "neutral"},
		{199, 200, 0.5, 200, false, TooLittleData, "minimum count of 200"},
		{199, 200, 0.001, 200, false, Unusual, "finding"},
		{200, 200, 0.001, 0, true, Typical, "neutral"},
		{10, 1000, 0.001, 0, true, TooLittleData, "twentieth"},
	} {
		s := Subject{PValue: c.p, belowMinEffect: c.belowMinEffect,
			difference: explain.Explanation{Reason: "finding"}, neutral: explain.Explanation{Reason: "neutral"}}
		detector := new(outlier.Detector)
		detector.MedianCount = c.referenceCount
		s.N = c.count
		result := &Result{Model: &Model{detector: detector}, Subjects: []Subject{s},
			Settings: VerdictOptions{Level: 0.05, MinCount: c.minCount}}
		Adjust(result)
		got := result.Subjects[0].Finding
		if got.Verdict != c.verdict || !strings.Contains(got.Reason, c.reason) || got.PValue != c.p {
			t.Errorf("%+v: got %+v", c, got)
		}
	}
}

func TestFitAppliesTheDefaultMinCount(t *testing.T) {
	subjects := cohorts.RedCells.DrawCohort(random.NewStream(1, "count"), cohorts.Typical, 8, 400)
	opts := Options{NoDensities: true}
	deciles := mustFit(t, subjects, opts).Subjects[0].Quantiles
	s := mustFit(t, append(subjects, newSubject(t, "few", deciles...)), opts).Subjects[8]
	if s.Verdict != TooLittleData || math.IsNaN(s.PValue) || !strings.Contains(s.Reason, "median of 400") {
		t.Errorf("got %+v", s.Finding)
	}
}

func TestParseEffect(t *testing.T) {
	for text, expected := range map[string]Effect{"5%": {0.05, true}, "20": {20, false}, " 0.5 % ": {0.005, true}} {
		got, err := ParseEffect(text)
		if err != nil || got != expected {
			t.Errorf("%q: got %+v, %v", text, got, err)
		}
	}
	for _, text := range []string{"", "%", "-1", "NaN", "inf%", "5%%", "5ms"} {
		if _, err := ParseEffect(text); err == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}

func TestInvalidVerdictOptions(t *testing.T) {
	for _, opts := range []VerdictOptions{
		{NoDensities: true, NoVerdicts: true}, {MinCount: -1}, {MinEffect: Effect{Size: math.NaN()}},
	} {
		if _, err := Fit(t.Context(), newNormalCohort(), Options{VerdictOptions: opts}); err == nil {
			t.Errorf("%+v was accepted", opts)
		}
	}
}

func TestConstantReferencesAreRejected(t *testing.T) {
	for _, step := range []float64{0, 1} {
		subjects := []density.Subject{newNormalSubject("new", 100, 10)}
		for i := range 6 {
			subjects = append(
				subjects,
				newSubject(t, "reference", slices.Repeat([]float64{5 + step*float64(i)}, 50)...),
			)
		}
		for _, noDensities := range []bool{false, true} {
			var opts Options
			opts.NoDensities = noDensities
			opts.Reference = func(s density.Subject) bool { return s.Name != "new" }
			if _, err := Fit(t.Context(), subjects, opts); !errors.Is(err, ErrConstantReferences) {
				t.Errorf("step %v, NoDensities %v: got %v", step, noDensities, err)
			}
		}
	}
}
