package cli

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/integrate"
	"gonum.org/v1/gonum/interp"

	"github.com/dirigo/dirigo/internal/numeric/random"
	"github.com/dirigo/dirigo/internal/testutil"
	"github.com/dirigo/dirigo/internal/testutil/cohorts"
)

// These are end-to-end regression tests for defects that other tools have had. Those that need many runs,
// or a sampler's state, are in the relevant packages.

// generateLongTable has n values of each subject, which are named s0, s1 and so on.
func generateLongTable(subjectCount, n int, source func(i int) cohorts.Generator) string {
	var table strings.Builder
	table.WriteString("subject,value\n")
	for i := range subjectCount {
		for _, x := range source(i).DrawValues(n) {
			fmt.Fprintf(&table, "s%d,%.6g\n", i, x)
		}
	}
	return table.String()
}

func fitTable(t *testing.T, table string, flags ...string) (fit fitOutput) {
	t.Helper()
	runJSON(t, &fit, table, append([]string{"density", "fit", "-"}, flags...)...)
	return fit
}

func TestSecondsAndMillisecondsAgree(t *testing.T) {
	fitInUnit := func(unit float64) fitOutput {
		rng := random.NewStream(1, "units")
		return fitTable(t, generateLongTable(8, 60, func(i int) cohorts.Generator {
			median := []float64{900, 500}[min(i, 1)] + 15*rng.NormFloat64()
			return cohorts.NewLogNormal(rng, median, 0.2).
				MapValues(func(x float64) float64 { return math.Round(x) * unit })
		}))
	}
	milliseconds := fitInUnit(1)
	seconds := fitInUnit(0.001)
	for i, s := range seconds.Subjects {
		expected := milliseconds.Subjects[i]
		if s.Verdict != expected.Verdict || math.Abs(s.Distance-expected.Distance) > 0.005 ||
			i == 0 && s.Verdict != "unusual" {
			t.Errorf(
				"%s is %s at %v in seconds, and %s at %v in milliseconds",
				s.Subject,
				s.Verdict,
				s.Distance,
				expected.Verdict,
				expected.Distance,
			)
		}
	}
}

func TestBinnedDensityIsSmooth(t *testing.T) {
	const bins, from, width = 64, 60, 1.25
	values := cohorts.NewNormal(random.NewStream(1, "bins"), 100, 10).DrawValues(2000)
	var counts [bins]int
	table := "value\n"
	histogram := "centre,count\n"
	for _, x := range values {
		table += fmt.Sprintln(x)
		counts[max(0, min(int((x-from)/width), bins-1))]++
	}
	for k, count := range counts {
		histogram += fmt.Sprintf("%v,%d\n", from+width*(float64(k)+0.5), count)
	}
	raw := fitTable(t, table)
	binned := fitTable(t, histogram)
	var curve interp.PiecewiseLinear
	if err := curve.Fit(binned.Grid, binned.Subjects[0].Density); err != nil {
		t.Fatal(err)
	}
	hellingerIntegrand := make([]float64, len(raw.Grid))
	for j, x := range raw.Grid {
		hellingerIntegrand[j] = math.Pow(math.Sqrt(raw.Subjects[0].Density[j])-math.Sqrt(curve.Predict(x)), 2) / 2
	}
	h := math.Sqrt(integrate.Trapezoidal(raw.Grid, hellingerIntegrand))
	if h > 0.03 {
		t.Errorf("the densities are %.3f apart", h)
	}
	for edge := 80.0; edge < 120; edge += width {
		ratio := 2 * curve.Predict(edge+width/2) / (curve.Predict(edge) + curve.Predict(edge+width))
		if math.Abs(ratio-1) > 0.02 {
			t.Errorf("at the centre %v the density is %.3f times that at the edges", edge+width/2, ratio)
		}
	}
}

func TestSaturatedValuesAreCensoredAndReported(t *testing.T) {
	rng := random.NewStream(1, "top channel")
	table := generateLongTable(1, 2000, func(int) cohorts.Generator { // 1023 is 1.405 standard deviations out
		return cohorts.NewNormal(rng, 882, 100).MapValues(func(x float64) float64 { return min(math.Round(x), 1023) })
	})
	saturatedCount := strings.Count(table, ",1023\n")
	testutil.AssertProportion(t, "events in the top channel", saturatedCount, 2000, 0.08)
	s := fitTable(t, table).Subjects[0]
	if s.Censored != float64(saturatedCount) {
		t.Errorf("%v of %d are censored", s.Censored, saturatedCount)
	}
	got := runCommand(t, table, "density", "fit", "-")
	expected := fmt.Sprintf("%d of the values (%.2g%%)", saturatedCount, float64(saturatedCount)/20)
	if !strings.Contains(got.stdout, expected) {
		t.Errorf("%q is not in %s", expected, got.stdout)
	}
}

func TestManyTimeoutsAreFlagged(t *testing.T) {
	rng := random.NewStream(1, "timeouts")
	fit := fitTable(t, generateLongTable(12, 150, func(i int) cohorts.Generator {
		return cohorts.NewLogNormal(rng, 500+20*rng.NormFloat64(), 0.2).
			MixWith(rng, []float64{0.3, 0.02}[min(i, 1)], func() float64 { return -1 })
	}), "--timeout", "-1", "--censor-above", "1500")
	s := fit.Subjects[0]
	if s.Verdict != "unusual" || s.N != 150 || s.Censored < 30 {
		t.Errorf("with %v of %v timeouts it is %s", s.Censored, s.N, s.Verdict)
	}
}

func TestOutlierHostsAndEmptyHost(t *testing.T) {
	rng := random.NewStream(1, "hosts")
	scrape := "# TYPE latency histogram\n"
	for i := range 16 {
		median := 40 * math.Exp(0.05*rng.NormFloat64())
		spread := 0.25 * math.Exp(0.08*rng.NormFloat64())
		n := 5000
		source := cohorts.NewLogNormal(rng, median, spread)
		switch i {
		case 0:
			source = cohorts.NewLogNormal(rng, 40, 0.75)
		case 1:
			source = source.MixWith(rng, 0.01, cohorts.NewLogNormal(rng, 800, 0.1))
		case 2:
			n = 0
		}
		values := slices.Sorted(slices.Values(source.DrawValues(n)))
		for _, bound := range []float64{5, 10, 20, 30, 40, 50, 75, 100, 250, 500, 1000, math.Inf(1)} {
			below, _ := slices.BinarySearch(values, bound)
			scrape += fmt.Sprintf("latency_bucket{instance=\"h%d\",le=\"%v\"} %d\n", i, bound, below)
		}
	}
	fit := fitTable(t, scrape, "--direction", "higher")
	for i, expected := range []string{"unusual", "unusual", "no data"} {
		s := fit.Subjects[i]
		if s.Verdict != expected {
			t.Errorf("%s is %s, expected %s", s.Subject, s.Verdict, expected)
		}
	}
}

func TestDegenerateCompositionsAreExplained(t *testing.T) {
	for _, c := range []struct {
		table    string
		status   int
		expected []string
	}{
		{"a,b,c\n0.2,0.3,0.5\n0.4,0,0.6\n", statusError, []string{`row 3, column "b"`, "fit the counts", "merge"}},
		{"a,b\n0.2,0.8\n0.2,0.8\n", 0, []string{"no finite estimate", "without bound"}},
		{"a,b\n5,5\n5,5\n4,6\n", 0, []string{"no finite estimate", "share one set of frequencies"}},
		{"a,b,c\n0,0,0\n9,0,2\n1,0,8\n5,0,5\n", 0, []string{"interior"}},
		{"a,b,c\n,,\n9,,2\n1,,8\n5,,5\n", 0, []string{"interior", `column "b" is empty`}},
		{"a,b\n3,4\n-1,5\n", statusError, []string{`row 3, column "a"`}},
	} {
		got := runCommand(t, c.table, "simplex", "fit", "-")
		all := got.stdout + got.stderr
		if got.status != c.status || strings.Contains(all, "NaN") ||
			slices.ContainsFunc(c.expected, func(part string) bool { return !strings.Contains(all, part) }) {
			t.Errorf("%q: got %+v, expected status %d and %q", c.table, got, c.status, c.expected)
		}
	}
}

func TestLongTableRequiresCountColumn(t *testing.T) {
	got := runCommand(
		t,
		"site,taxon,reads\nn,a,30\nn,b,4\ns,a,12\ns,b,20\n",
		"simplex",
		"fit",
		"-",
		"--sample",
		"site",
		"--category",
		"taxon",
	)
	if got.status != statusError || !strings.Contains(got.stderr, `--count, from "reads"`) {
		t.Errorf("got %+v", got)
	}
}

func TestReferenceCaseMismatchWarns(t *testing.T) {
	fit := fitTable(
		t,
		rowHeader+generateNormalRows("r", "well", 3, 100)+generateNormalRows("n", "Well", 1, 100),
		"--reference",
		"role=well",
		"--no-verdicts",
	)
	if len(fit.Warnings) == 0 || !strings.Contains(fit.Warnings[0], `--reference "role=Well"`) {
		t.Errorf("the warnings are %q", fit.Warnings)
	}
}
