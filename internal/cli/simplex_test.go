package cli

import (
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/dirigo/dirigo/internal/testutil"
)

type simplexFitResult struct {
	Group, Status, Data string
	Categories          []string
	Alpha               []any
	Sigma, Loglik       any
	SigmaIdentified     *bool `json:"sigma_identified"`
	Samples             []struct {
		Sample              string
		Counts, Mean, Lower []float64
		PValue              *float64 `json:"p_value"`
	}
	Diagnostics struct{ Converged bool }
	Fits        []simplexFitResult
	Warnings    []string
}

func fitSimplex(t *testing.T, table string, args ...string) (fit simplexFitResult) {
	t.Helper()
	runJSON(t, &fit, table, append([]string{"simplex", "fit", "-"}, args...)...)
	return fit
}

func (f simplexFitResult) hasAlpha(tolerance float64, expected ...float64) bool {
	return slices.EqualFunc(f.Alpha, expected, func(got any, expected float64) bool {
		x, ok := got.(float64)
		return ok && math.Abs(x-expected) <= tolerance*expected
	})
}

func TestSimplexPosterior(t *testing.T) {
	var got struct {
		Mean, Lower, Median, Upper []float64
		Covariance                 [][]float64
		LogMarginal                float64  `json:"log_marginal"`
		MCError                    *float64 `json:"mc_error"`
	}
	runJSON(t, &got, "", "simplex", "posterior", "--alpha", "1,1", "--counts", "20,0", "--tilt", "formula:1-H")
	if math.Abs(got.Mean[0]-11.0/12) > 1e-14 || got.MCError != nil || len(got.Covariance) != 2 {
		t.Errorf("a polynomial: %+v", got)
	}
	runJSON(t, &got, "", "simplex", "posterior", "--counts", "60,30,10"+strings.Repeat(",0", 197))
	if math.Abs(got.Mean[0]-0.6) > 0.01 {
		t.Errorf("with 197 unseen categories the first has %g", got.Mean[0])
	}
	runJSON(t, &got, "", "simplex", "posterior", "--alpha", "1", "--counts", "1,0", "--tilt", "formula:p1^0.5")
	if got.MCError == nil || math.Abs(got.Mean[0]-5.0/7) > *got.MCError ||
		math.Abs(got.LogMarginal-math.Log(0.6)) > *got.MCError ||
		*got.MCError > 0.02 {
		t.Errorf("a simulation: %+v", got)
	}
}

func TestSimplexSample(t *testing.T) {
	args := []string{"simplex", "sample", "--alpha", "1,2,0", "--tilt", "ordered", "-n", "5000"}
	first := runCommand(t, "", args...)
	lines := strings.Split(first.stdout, "\n")
	if len(lines) != 5002 || lines[0] != "p1,p2,p3" || first != runCommand(t, "", append(args, "--threads", "1")...) ||
		first == runCommand(t, "", append(args, "--seed", "2")...) {
		t.Errorf("got %d lines, starting %q, and %s", len(lines), lines[0], first.stderr)
	}
	var got struct{ Draws [][]float64 }
	runJSON(t, &got, "", "simplex", "sample", "--alpha", "1,2,0", "--tilt", "formula:p1 >= p2", "-n", "5000")
	if len(got.Draws) != 5000 ||
		slices.ContainsFunc(got.Draws, func(p []float64) bool { return p[0] < p[1] || math.Abs(p[0]+p[1]-1) > 1e-14 }) {
		t.Error("the Gibbs draws are not ordered frequencies")
	}
}

const wideCounts = "site,A,B,O\nnorth,18,2,5\neast,9,9,7\nsouth,20,0,5\nwest,6,4,15\n"

func TestSimplexLayoutsAgree(t *testing.T) {
	expected := fitSimplex(t, wideCounts)
	if expected.Status != "interior" || expected.Samples[2].Sample != "south" || expected.Samples[2].Mean[1] <= 0 ||
		expected.Samples[0].Lower == nil ||
		expected.Samples[0].PValue == nil {
		t.Fatalf("got %+v", expected)
	}
	long := "site,allele,n\nnorth,A,10\nnorth,B,2\nnorth,O,5\nnorth,A,8\neast,A,9\neast,B,9\neast,O,7\nsouth,A,20\nsouth,O,5\nwest,A,6\nwest,B,4\nwest,O,15\n"
	for name, got := range map[string]simplexFitResult{
		"long":        fitSimplex(t, long, "--sample", "site", "--category", "allele", "--count", "n"),
		"long, bare":  fitSimplex(t, long, "--sample", "SITE", "--category", "allele"),
		"spreadsheet": fitSimplex(t, "Blood groups\n\n"+strings.ReplaceAll(wideCounts, ",", ";")+";;;\nTotal;53;15;32\n"),
		"row numbers": fitSimplex(t, "\"\",A,B,O\n1,18,2,5\n2,9,9,7\n3,20,0,5\n4,6,4,15\n"),
		"blank cell":  fitSimplex(t, strings.Replace(wideCounts, ",0,", ",,", 1), "--incomplete", "zero"),
	} {
		if !slices.Equal(got.Alpha, expected.Alpha) || !slices.Equal(got.Categories, expected.Categories) {
			t.Errorf("%s: %v of %v, expected %v", name, got.Alpha, got.Categories, expected.Alpha)
		}
	}
	padded := fitSimplex(t, "site,A,B,O,Z\nnorth,18,2,5,0\neast,9,9,7,0\nsouth,20,0,5,0\nwest,6,4,15,0\nnone,0,0,0,0\n")
	if !slices.Equal(padded.Alpha, append(expected.Alpha, 0.0)) ||
		math.Abs(floats.Sum(padded.Samples[4].Mean)-1) > 1e-12 {
		t.Errorf("with an empty row and column: %+v", padded)
	}
}

func TestSimplexGroups(t *testing.T) {
	table := "locus,pop,allele,count\nx,a,01:01,9\nx,a,9.3,1\nx,b,01:01,2\nx,b,9.3,8\ny,a,007,5\ny,b,007,3\n"
	fits := fitSimplex(
		t,
		table,
		"--by",
		"locus",
		"--sample",
		"pop",
		"--category",
		"allele",
		"--count",
		"count",
		"--tilt",
		"selection",
	).Fits
	if len(fits) != 2 || !slices.Equal(fits[0].Categories, []string{"01:01", "9.3"}) || fits[1].Group != "y" ||
		fits[1].Status != "no finite estimate" ||
		fits[1].Samples[0].Mean[0] != 1 {
		t.Errorf("got %+v", fits)
	}
}

func TestSimplexBoundaryEstimatesAreNotErrors(t *testing.T) {
	got := fitSimplex(t, "a,b\n0.2,0.8\n0.2,0.8\n")
	if got.Status != "no finite estimate" || got.Loglik != "+inf" || got.Data != "frequencies" {
		t.Errorf("identical rows: %+v", got)
	}
	got = fitSimplex(t, "a,b\n5,5\n", "--alpha", "free,1", "--tilt", "selection:-1")
	if !got.hasAlpha(1e-4, 1.4608, 1) {
		t.Errorf("one count vector: %+v", got)
	}
	table := "a,b\n0.0626,0.9374\n0.9848,0.0152\n"
	got = fitSimplex(t, table, "--alpha", "1,1", "--tilt", "selection")
	if got.Status != "boundary" || got.Sigma != "+inf" {
		t.Errorf("sigma at its end: %+v", got)
	}
	got = fitSimplex(t, wideCounts, "--tilt", "selection")
	if *got.SigmaIdentified || got.Sigma == nil {
		t.Errorf("a flat profile: %+v", got)
	}
	textResult := runCommand(t, wideCounts, "simplex", "fit", "-", "--tilt", "selection")
	if !strings.Contains(textResult.stdout, "sigma is not identified") {
		t.Errorf("a flat profile, as text: %s", textResult.stdout)
	}
}

func TestSimplexHierarchical(t *testing.T) {
	path := filepath.Join(t.TempDir(), "draws.csv")
	got := fitSimplex(t, wideCounts, "--method", "hierarchical", "--tilt", "selection", "--draws", path)
	draws, err := os.ReadFile(path)
	if err != nil || !strings.HasPrefix(string(draws), ".chain,.iteration,sigma,alpha[1]") ||
		!got.Diagnostics.Converged ||
		got.Samples[2].Lower[1] <= 0 {
		t.Errorf("got %+v, %v", got, err)
	}
	truncatedRun := runCommand(
		t,
		wideCounts,
		"simplex",
		"fit",
		"-",
		"--method",
		"hierarchical",
		"--max-iterations",
		"20",
	)
	if truncatedRun.status != statusNotConverged || !strings.Contains(truncatedRun.stdout, "NOT CONVERGED") {
		t.Errorf("20 iterations: %+v", truncatedRun)
	}
}

func TestSimplexErrors(t *testing.T) {
	for _, c := range []struct {
		table, args string
		status      int
		expected    string
	}{
		{"a,b,c\n0.2,0.3,0.5\n0.4,0,0.6\n", "fit -", 1, `row 3, column "b": a frequency of 0`},
		{"a,b\n3,4\n-1,5\n", "fit -", 1, `row 3, column "a"`},
		{"a,b,c\n3,4,1\n2,,5\n", "fit -", 1, "--incomplete"},
		{"survey,A,S\n41,30,4\n17,22,5\n", "fit -", 1, "--columns A,S"},
		{"when,A,S\n1998,30,4\n2004,22,5\n", "fit -", 1, "years"},
		{"A,S,all\n30,4,34\n22,5,27\n1,9,10\n", "fit -", 1, "total"},
		{"a,b\n1.5,4\n2,5\n", "fit -", 1, "--data frequencies"},
		{"a,b\n0,0\n", "fit -", 1, "nothing to fit"},
		{wideCounts, "fit - --alpha 1,2", 1, "2 alphas for 3"},
		{wideCounts, "fit - --tilt ordered", 2, "cannot be fitted"},
		{wideCounts, "fit - --method two-stage", 2, "--tilt selection"},
		{"", "posterior", 2, "--counts"},
		{"", "posterior --alpha 1,1 --tilt wobbly", 2, "the tilts are"},
		{"", "posterior --alpha 1,1 --counts 1,-1", 1, "count 2"},
		{"", "posterior --alpha 1,1 --tilt formula:p1-p2", 1, "negative"},
		{"", "sample --alpha 1,1 --tilt formula:p1>1", 1, "zero everywhere"},
	} {
		got := runCommand(t, c.table, strings.Fields("simplex "+c.args)...)
		if got.status != c.status || got.stdout != "" || !strings.Contains(got.stderr, c.expected) {
			t.Errorf("%s on %q: got %+v, expected status %d and %q", c.args, c.table, got, c.status, c.expected)
		}
	}
}

func TestSimplexPublishedFits(t *testing.T) {
	var lake, pollen simplexFitResult
	runJSON(
		t,
		&lake,
		"",
		"simplex",
		"fit",
		testutil.GetSharedPath(t, "data/arctic-lake.csv"),
		"--columns",
		"sand,silt,clay",
	)
	if !lake.hasAlpha(1e-7, 1.021200213, 2.318380244, 1.298665556) ||
		math.Abs(lake.Loglik.(float64)-39.52929411) > 1e-8 {
		t.Errorf("Arctic lake: %v, %v", lake.Alpha, lake.Loglik)
	}
	runJSON(t, &pollen, "", "simplex", "fit", testutil.GetSharedPath(t, "data/pollen-counts.csv"), "--data", "counts")
	if !pollen.hasAlpha(3e-5, 51.895, 0.98874, 5.3453, 1.9660) {
		t.Errorf("pollen: %v", pollen.Alpha)
	}
}
