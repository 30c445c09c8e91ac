package outlier

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"testing"

	"github.com/dirigo/dirigo/density"
	"github.com/dirigo/dirigo/internal/numeric/special"
	"github.com/dirigo/dirigo/internal/preprocess"
	"github.com/dirigo/dirigo/internal/testutil/cohorts"
)

// fitOptions combine the settings of preprocessing with the options of Fit.
type fitOptions struct {
	Scale   density.Scale
	Limits  density.Limits
	Threads int
	Criteria
}

func preprocessAndFit(ctx context.Context, subjects []density.Subject, opts fitOptions) (*Detector, *Cohort, error) {
	preprocessor, data, err := preprocess.New(subjects, opts.Scale, opts.Limits)
	if err != nil {
		return nil, nil, err
	}
	return Fit(ctx, subjects, preprocessor, data, Options{Threads: opts.Threads, Criteria: opts.Criteria})
}

func fitWithOptions(t testing.TB, subjects []density.Subject, opts fitOptions) (*Detector, *Cohort) {
	t.Helper()
	opts.Level = 0.2
	detector, cohort, err := preprocessAndFit(t.Context(), subjects, opts)
	if err != nil {
		t.Fatal(err)
	}
	return detector, cohort
}

func fitDetector(t testing.TB, references []density.Subject) *Detector {
	t.Helper()
	detector, _ := fitWithOptions(t, references, fitOptions{})
	return detector
}

// screenCohort tests each subject against the others.
func screenCohort(t testing.TB, subjects []density.Subject) []Result {
	t.Helper()
	_, cohort := fitWithOptions(t, subjects, fitOptions{})
	return cohort.Results
}

func scoreSubject(d *Detector, s density.Subject) Result {
	return d.Test(s.Sample, Criteria{Level: 0.2})
}

func scoreSubjects(d *Detector, subjects []density.Subject) (results []Result) {
	for _, s := range subjects {
		results = append(results, scoreSubject(d, s))
	}
	return results
}

// findFlagged returns the indices of the results that are unusual at a false discovery rate of 5%.
func findFlagged(results []Result) (indices []int) {
	pValues := make([]float64, len(results))
	for i, result := range results {
		pValues[i] = result.PValue
	}
	for i, q := range special.AdjustBenjaminiHochberg(pValues) {
		if q <= 0.05 {
			indices = append(indices, i)
		}
	}
	return indices
}

// countFlaggedPrefix returns how many of the first count results are flagged, and how many others are.
func countFlaggedPrefix(results []Result, count int) (trueCount, falseCount int) {
	flagged := findFlagged(results)
	trueCount, _ = slices.BinarySearch(flagged, count)
	return trueCount, len(flagged) - trueCount
}

func computeRejectionRate(results []Result, level float64) (rate float64) {
	for _, result := range results {
		if result.PValue <= level {
			rate += 1 / float64(len(results))
		}
	}
	return rate
}

func buildCohort(count int, newSample func(i int) *density.Sample) []density.Subject {
	subjects := make([]density.Subject, count)
	for i := range subjects {
		subjects[i] = density.Subject{Name: fmt.Sprint("s", i), Sample: newSample(i)}
	}
	return subjects
}

// newNormalSubject draws a subject whose mean is offset between-subject SDs from 100. That SD is 3, and
// the within-subject SD is 10.
func newNormalSubject(rng *rand.Rand, offset float64, n int) density.Subject {
	return cohorts.NewNormal(rng, 100+3*(offset+rng.NormFloat64()), 10).DrawSubject("", n)
}

// buildNormalCohort draws normal subjects, of which the first outlierCount have the offset.
func buildNormalCohort(rng *rand.Rand, count, outlierCount int, offset float64) (subjects []density.Subject) {
	for i := range count {
		if i == outlierCount {
			offset = 0
		}
		subjects = append(subjects, newNormalSubject(rng, offset, 200))
	}
	return subjects
}

func newHostSource(rng *rand.Rand, spreadRatio float64) cohorts.Generator {
	median, sd := 40*math.Exp(0.05*rng.NormFloat64()), 0.25*math.Exp(0.08*rng.NormFloat64())
	return cohorts.NewLogNormal(rng, median, spreadRatio*sd)
}

func scaleSource(source cohorts.Generator, factor float64) cohorts.Generator {
	return source.MapValues(func(x float64) float64 { return factor * x })
}

// binValues counts values in the buckets of a latency histogram.
func binValues(t testing.TB, values []float64) *density.Sample {
	t.Helper()
	bounds := []float64{0, 5, 10, 20, 30, 40, 50, 75, 100, 250, 500, 1000, math.Inf(1)}
	var builder density.Builder
	for _, x := range values {
		upper, _ := slices.BinarySearch(bounds, x)
		if err := builder.AddInterval(bounds[upper-1], bounds[upper], 1); err != nil {
			t.Fatal(err)
		}
	}
	return builder.Sample()
}

var nonFinitePattern = regexp.MustCompile(`(?i)nan|inf|e\+308`)

// checkValidResult checks what must hold of the result of every subject with enough values.
func checkValidResult(t testing.TB, label string, result Result) {
	t.Helper()
	finding := result.Finding
	if !(result.PValue > 0 && result.PValue <= 1) || !(finding.From <= finding.To) ||
		math.IsInf(finding.To-finding.From, 0) ||
		finding.Facet == "" ||
		finding.Reason == "" ||
		nonFinitePattern.MatchString(finding.Reason) {
		t.Errorf("%s: invalid result %+v", label, result)
	}
}

func saveAndRestore(t testing.TB, detector *Detector) *Detector {
	t.Helper()
	text, err := json.Marshal(detector)
	if err != nil {
		t.Fatal(err)
	}
	restored, err := Unmarshal(text, Version)
	if err != nil {
		t.Fatalf("%v in %s", err, text)
	}
	return restored
}
