package plots

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/dirigo/dirigo/density"
	"github.com/dirigo/dirigo/internal/numeric/random"
	"github.com/dirigo/dirigo/internal/output/figure"
	"github.com/dirigo/dirigo/internal/testutil/cohorts"
	"github.com/dirigo/dirigo/screen"
)

// Two batches have means of 100 and 130, and an SD of 3. A subject's band must lie at its own batch.
func TestReferenceBandFollowsCovariates(t *testing.T) {
	rng := random.NewStream(1, "batches")
	means := []float64{100, 130}
	var subjects []density.Subject
	for i := range 24 {
		s := cohorts.NewNormal(rng, means[i%2]+0.5*rng.NormFloat64(), 3).DrawSubject(fmt.Sprint("s", i), 200)
		s.Attributes = map[string]string{"batch": fmt.Sprint("b", i%2)}
		subjects = append(subjects, s)
	}
	var opts screen.Options
	opts.MaxIterations = 200
	opts.Design.Covariates = []string{"batch"}
	result, err := screen.Fit(t.Context(), subjects, opts)
	if err != nil {
		t.Fatal(err)
	}
	cohort, err := NewCohort(t.Context(), result, Options{})
	if err != nil {
		t.Fatal(err)
	}
	findMark := func(f figure.Figure, legend string) figure.Mark {
		marks := f.Panels[0].Marks
		return marks[slices.IndexFunc(marks, func(m figure.Mark) bool { return strings.Contains(m.Legend, legend) })]
	}
	for i, mean := range means {
		band := findMark(cohort.DrawSubject(i), "for its covariates")
		peak := band.X[slices.Index(band.Y, slices.Max(band.Y))]
		median := findMark(NewDecilePlots(result, "").DrawSubject(i), "their median").Y[4]
		if math.Abs(peak-mean) > 3 || math.Abs(median-mean) > 1 {
			t.Errorf("batch mean %v: the density band peaks at %v, and the deciles' median is %v", mean, peak, median)
		}
	}
}
