package plots

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/dirigo/dirigo/density"
	"github.com/dirigo/dirigo/dpmix"
	"github.com/dirigo/dirigo/internal/numeric/random"
	"github.com/dirigo/dirigo/internal/output/figure"
	"github.com/dirigo/dirigo/internal/testutil/cohorts"
	"github.com/dirigo/dirigo/screen"
	"github.com/dirigo/dirigo/simplex"
)

func fitTestCohort(t *testing.T, subjects []density.Subject, opts dpmix.Options) *Cohort {
	t.Helper()
	opts.MaxIterations = 300
	result, err := screen.Fit(t.Context(), subjects, screen.Options{Options: opts, NoVerdicts: true})
	if err != nil {
		t.Fatal(err)
	}
	c, err := NewCohort(t.Context(), result, Options{})
	if err != nil {
		t.Fatal(err)
	}
	return c
}

// computeMarkArea returns the area under the laid-out mark with the given legend, in transformed axis units.
func computeMarkArea(t *testing.T, p figure.Panel, legend string) (total float64) {
	t.Helper()
	for _, shape := range p.ComputeLayout(1).Shapes {
		for _, path := range shape.Paths {
			for i := 1; i < len(path) && shape.Legend == legend; i++ {
				total += (path[i][0] - path[i-1][0]) * (path[i][1] + path[i-1][1]) / 2
			}
		}
	}
	return total * p.Y.Max * (p.X.Scale.TransformValue(p.X.Max) - p.X.Scale.TransformValue(p.X.Min))
}

func TestAreasEqualProbabilitiesOnEveryScale(t *testing.T) {
	subjects := cohorts.ReactionTimes.DrawCohort(random.NewStream(1, "areas"), cohorts.Typical, 4, 300)
	for _, scale := range []density.Scale{density.Linear, density.Log, density.Asinh} {
		c := fitTestCohort(t, subjects, dpmix.Options{Scale: scale})
		p, omittedCount := c.drawSubjectPanel(0, true)
		expected := 1 - omittedCount/300
		bars := computeMarkArea(t, p, "values")
		curve := computeMarkArea(t, p, "density")
		if math.Abs(bars-expected) > 0.005 || math.Abs(curve-expected) > 0.03 || expected < 0.92 ||
			p.X.Scale.Kind != scale {
			t.Errorf("%s: histogram area %.3f, density area %.3f, expected %.3f", scale, bars, curve, expected)
		}
	}
}

func TestHistogramExcludesCensoredValues(t *testing.T) {
	values := cohorts.NewNormal(random.NewStream(1, "censored"), 0, 1).DrawValues(500)
	sample, _ := density.NewSample(values)
	c := fitTestCohort(
		t,
		[]density.Subject{{Sample: sample}},
		dpmix.Options{Limits: density.Limits{CensorAbove: new(1.0)}},
	)
	censored := len(slices.DeleteFunc(values, func(x float64) bool { return x < 1 }))
	p, omittedCount := c.drawSubjectPanel(0, true)
	if math.Abs(omittedCount-float64(censored)) > 1.01 ||
		!strings.HasSuffix(p.Marks[len(p.Marks)-1].Text, "% censored →") {
		t.Errorf("%v values are omitted, expected the %d censored ones", omittedCount, censored)
	}
}

func TestRoundedValuesDoNotAliasHistogram(t *testing.T) {
	rng := random.NewStream(1, "comb")
	for _, step := range []float64{0.01, 0.021, 0.1} {
		flat := cohorts.Generator(func() float64 { return 5 + step*math.Floor(rng.Float64()*math.Round(1/step)) })
		c := fitTestCohort(t, []density.Subject{flat.DrawSubject("a", 400_000)}, dpmix.Options{Scale: density.Linear})
		edges, heights, _ := c.computeSubjectHistogram(0, c.xAxis)
		for j, height := range heights {
			if edges[j] > 5.05 && edges[j+1] < 5.85 && math.Abs(height-1) > 0.08 {
				t.Errorf("rounded to %v: the bar at %.3f is %.3f high", step, edges[j], height)
			}
		}
	}
}

func TestTwoCategoryPosteriorIsBetaDensity(t *testing.T) {
	prior, _ := simplex.New([]float64{1, 1}, nil)
	posterior, _ := prior.Update([]float64{5, 2})
	q, _ := posterior.Quantiles(0.025, 0.975)
	p := DrawPriorAndPosterior(prior, posterior, q[0], q[1], 1).Panels[0]
	for j, x := range p.Marks[1].X {
		expected := 168 * math.Pow(x, 5) * (1 - x) * (1 - x)
		if math.Abs(p.Marks[1].Y[j]-expected) > 1e-9 {
			t.Fatalf("at %v the height is %v, expected %v", x, p.Marks[1].Y[j], expected)
		}
	}
	intervalArea := computeMarkArea(t, p, "95% interval")
	if math.Abs(intervalArea-0.95) > 0.005 {
		t.Errorf("the interval's area is %v, expected 0.95", intervalArea)
	}
}

func TestProfileReachesBothBoundaries(t *testing.T) {
	f := DrawProfileLikelihood(
		[]simplex.ProfilePoint{{Sigma: -1, LogLik: -13}, {Sigma: 0, LogLik: -11}, {Sigma: math.Inf(1), LogLik: -10}},
		true,
	)
	curve := f.Panels[0].Marks[1]
	if !slices.Equal(curve.X, []float64{0, 0.5, 1}) || !slices.Equal(curve.Y, []float64{-3, -1, 0}) {
		t.Errorf("got %v, %v", curve.X, curve.Y)
	}
}

func TestRankPlotShowsUnmixedChain(t *testing.T) {
	rng := random.NewStream(1, "ranks")
	unmixed, _ := newChainTrace("x", func(chain, i int) float64 {
		if i == 500 {
			return math.NaN()
		}
		return rng.Float64() + float64(chain/3)
	})
	last := newRankFigure([]chainTrace{unmixed}).Panels[0].Marks[3].Y
	if last[0] != 0 || math.Abs(last[len(last)-1]-4) > 1e-9 {
		t.Errorf("the stuck chain's heights are %v", last)
	}
}

func TestConstantSubjectDoesNotSetYRange(t *testing.T) {
	subjects := []density.Subject{cohorts.Generator(func() float64 { return 0.5 }).DrawSubject("constant", 30)}
	for range 6 {
		subjects = append(
			subjects,
			cohorts.NewNormal(random.NewStream(uint64(len(subjects)), "spike"), 0, 1).DrawSubject("", 30),
		)
	}
	c := fitTestCohort(t, subjects, dpmix.Options{Scale: density.Linear})
	all := c.DrawOverview()
	one := c.DrawSubject(1)
	if all.Panels[0].Y.Max > 8 || one.Panels[0].Y.Max > 4 || !strings.Contains(all.Caption, "cut off") {
		t.Errorf("for peaks near 0.4, the axes reach %v and %v", all.Panels[0].Y.Max, one.Panels[0].Y.Max)
	}
}
