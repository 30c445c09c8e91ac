package bayesfactor

import (
	"encoding/json"
	"fmt"
	"math"
	"reflect"
	"regexp"
	"slices"
	"sync"
	"testing"

	"github.com/dirigo/dirigo/density"
	"github.com/dirigo/dirigo/internal/numeric/random"
	"github.com/dirigo/dirigo/internal/outlier/constants"
	"github.com/dirigo/dirigo/internal/outlier/histogram"
	"github.com/dirigo/dirigo/internal/outlier/mixedmodel"
	"github.com/dirigo/dirigo/internal/preprocess"
	"github.com/dirigo/dirigo/internal/testutil"
	"github.com/dirigo/dirigo/internal/testutil/cohorts"
)

type fixture struct {
	frame *preprocess.Preprocessor
	ends  histogram.Ends
	model *mixedmodel.Model
}

func isTooSmall(data *preprocess.Data) bool {
	return data.N < constants.MinValueCount || len(data.Intervals) == 0
}

// fitFixture returns nil for references that have no usable working scale or too few values.
func fitFixture(references []density.Subject, scale density.Scale) *fixture {
	frame, data, err := preprocess.New(references, scale, density.Limits{})
	if err != nil {
		return nil
	}
	data = slices.DeleteFunc(data, isTooSmall)
	spread := frame.Transform.Spread
	if len(data) == 0 || !(spread > 1/density.MaxValue && spread+math.Abs(frame.Transform.Center) < math.Inf(1)) {
		return nil
	}
	f := &fixture{frame: frame, ends: histogram.FindEnds(data)}
	var histograms []*histogram.Histogram
	for _, d := range data {
		histograms = append(histograms, histogram.New(frame, f.ends, d))
	}
	f.model = mixedmodel.Fit(histograms, nil, frame.WithinSubjectSD)
	return f
}

func (f *fixture) buildHistogram(s density.Subject) *histogram.Histogram {
	return histogram.New(f.frame, f.ends, f.frame.ReadSample(s.Sample))
}

// checkFinite checks that the model survives a JSON round trip, and gives finite evidence for subjects.
func (f *fixture) checkFinite(t *testing.T, label string, subjects []density.Subject) {
	t.Helper()
	text, err := json.Marshal(f.model)
	if err == nil {
		err = json.Unmarshal(text, new(mixedmodel.Model))
	}
	if err != nil {
		t.Fatalf("%s: %v", label, err)
	}
	for _, s := range subjects {
		if isTooSmall(f.frame.ReadSample(s.Sample)) {
			continue
		}
		h := f.buildHistogram(s)
		e := Compute(f.model, h)
		sum := f.model.ComputeLogMarginal(h, f.model.GetEffectiveCount(h.N)) + f.model.GetLogScaleSD()
		for _, x := range slices.Concat(e.LogFactors[:], e.Gains[:], e.Effects) {
			sum += x
		}
		if math.IsNaN(sum) || math.IsInf(sum, 0) {
			t.Errorf("%s, subject %q: non-finite evidence %+v", label, s.Name, e)
		}
	}
}

func TestPriorsSumToOne(t *testing.T) {
	sum := 0.0
	for a := range AlternativeCount {
		sum += a.GetPrior()
	}
	testutil.AssertWithinStandardErrors(t, "sum of priors", sum, 1, 1e-12)
}

func TestDetectsEachAlternativeConcurrently(t *testing.T) {
	rng := random.NewStream(1, "alternatives")
	f := fitFixture(cohorts.RedCells.DrawCohort(rng, cohorts.Typical, 39, 300), density.Auto)
	var group sync.WaitGroup
	for _, c := range []struct {
		kind        cohorts.OutlierKind
		alternative Alternative
	}{
		{cohorts.Shift, ShiftDown}, {cohorts.Spread, Wider}, {cohorts.ExtraMode, ExtraLow},
		{cohorts.Tail, ExtraHigh}, {cohorts.Split, Split},
	} {
		var histograms []*histogram.Histogram
		var expected []*Evidence
		var logFactors []float64
		for i, s := range cohorts.RedCells.DrawCohort(rng, c.kind, 9, 300) {
			histograms = append(histograms, f.buildHistogram(s))
			expected = append(expected, Compute(f.model, histograms[i]))
			logFactors = append(logFactors, expected[i].LogFactors[c.alternative])
		}
		median, _ := histogram.ComputeMedianAndMAD(logFactors)
		if median < 3 {
			t.Errorf("%s: median log factor is %.1f, expected at least 3", c.kind, median)
		}
		group.Go(func() {
			for i, h := range histograms {
				if !reflect.DeepEqual(Compute(f.model, h), expected[i]) {
					t.Errorf("%s: concurrent evidence differs from serial evidence", c.kind)
				}
			}
		})
	}
	group.Wait()
}

func TestDegenerateSamples(t *testing.T) {
	var subjects []density.Subject
	for name, sample := range cohorts.BuildDegenerateSamples(t) {
		subjects = append(subjects, density.Subject{Name: name, Sample: sample})
	}
	typical := cohorts.ReactionTimes.DrawCohort(random.NewStream(1, "degenerate"), cohorts.Typical, 6, 50)
	fitFixture(typical, density.Auto).checkFinite(t, "typical references", subjects)
	for _, s := range subjects {
		for _, references := range [][]density.Subject{append(typical[:6:6], s), {s, typical[0]}, {s, s, s}, {s}} {
			f := fitFixture(references, density.Auto)
			if f != nil {
				f.checkFinite(t, fmt.Sprintf("%s among %d", s.Name, len(references)), subjects)
			}
		}
	}
}

func TestArbitrarySamples(t *testing.T) {
	rng := random.NewStream(1, "arbitrary")
	scales := []density.Scale{density.Auto, density.Linear, density.Log, density.Asinh}
	runCount, fittedCount := testutil.SelectSize(600, 3000), 0
	for run := range runCount {
		references := cohorts.DrawFuzzSubjects(rng, rng.IntN(9))
		f := fitFixture(references, scales[run%len(scales)])
		if f != nil {
			fittedCount++
			f.checkFinite(t, fmt.Sprint("run ", run), append(references, cohorts.DrawFuzzSubjects(rng, 1)...))
		}
	}
	if fittedCount < runCount/4 {
		t.Errorf("only %d of %d cohorts were fitted", fittedCount, runCount)
	}
}

// With any one number replaced, a saved model is either rejected or gives finite evidence.
func TestDamagedModel(t *testing.T) {
	subjects := cohorts.ReactionTimes.DrawCohort(random.NewStream(1, "damage"), cohorts.Typical, 6, 50)
	f := fitFixture(subjects, density.Auto)
	text, err := json.Marshal(f.model)
	if err != nil {
		t.Fatal(err)
	}
	for _, match := range regexp.MustCompile(`-?\d[-+.\de]*`).FindAllIndex(text, -1) {
		for _, number := range []string{"0", "-9999", "9999", "1e300", "null"} {
			f.model = new(mixedmodel.Model)
			if json.Unmarshal(slices.Concat(text[:match[0]], []byte(number), text[match[1]:]), f.model) == nil {
				f.checkFinite(t, fmt.Sprintf("%s at offset %d", number, match[0]), subjects[:1])
			}
		}
	}
}

func BenchmarkCompute(b *testing.B) {
	subjects := cohorts.ReactionTimes.DrawCohort(random.NewStream(1, "compute"), cohorts.Typical, 480, 100)
	f := fitFixture(subjects[:240], density.Auto)
	var histograms []*histogram.Histogram
	for _, s := range subjects[240:] {
		histograms = append(histograms, f.buildHistogram(s))
	}
	for i := 0; b.Loop(); i++ {
		Compute(f.model, histograms[i%len(histograms)])
	}
}
