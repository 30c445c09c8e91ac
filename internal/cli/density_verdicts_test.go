package cli

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/dirigo/dirigo/internal/analysis"
	"github.com/dirigo/dirigo/internal/output/csvout"
	"github.com/dirigo/dirigo/internal/output/htmlout"
	"github.com/dirigo/dirigo/internal/output/jsonout"
	"github.com/dirigo/dirigo/internal/output/textout"
	"github.com/dirigo/dirigo/screen"
)

func newOutlierRows() string {
	return rowHeader + generateNormalRows("r", "old", 12, 100) + generateNormalRows("high", "new", 1, 200)
}

func getFitArgs(flags ...string) []string {
	return append([]string{"density", "fit", "-", "--subject", "subject", "--value", "value"}, flags...)
}

func checkContains(t *testing.T, text string, expected ...string) {
	t.Helper()
	for _, part := range expected {
		if !strings.Contains(text, part) {
			t.Errorf("expected %q in:\n%.1500s", part, text)
		}
	}
}

func checkOmits(t *testing.T, text string, unexpected ...string) {
	t.Helper()
	for _, part := range unexpected {
		if strings.Contains(text, part) {
			t.Errorf("unexpected %q in:\n%.1500s", part, text)
		}
	}
}

func TestNoDensitiesOutputs(t *testing.T) {
	t.Chdir(t.TempDir())
	rows := newOutlierRows()
	got := runCommand(t, rows, getFitArgs("--no-densities", "--seed", "3", "--reference", "role=old", "--save", "model",
		"--report", "report.html", "--plots", "plots", "--fail-on-unusual")...)
	if got.status != statusUnusual {
		t.Fatalf("got %+v", got)
	}
	checkContains(t, got.stdout, "(high0)", "those of the sample")
	checkOmits(t, strings.ToLower(got.stdout), "converged", "distance")
	html, _ := os.ReadFile("report.html")
	checkContains(t, string(html), "No density was estimated", "sample deciles")
	checkOmits(t, string(html), "Markov", "Dirichlet")
	if _, err := os.Stat(filepath.Join("plots", "sample-deciles.svg")); err != nil {
		t.Error(err)
	}
	got = runCommand(t, rows, getFitArgs("--no-densities", "--json")...)
	checkContains(t, got.stdout, `"subgroups":[]`, `"centile":{"location":`)
	checkOmits(t, got.stdout, `"grid"`, `"density"`, `"distance"`)
	got = runCommand(t, rows, "density", "score", "model", "-", "--versus", "model", "--csv")
	checkContains(t, got.stdout, "resembles", "unusual")
	checkContains(t, got.stderr, "verdicts only")
	got = runCommand(t, "", "density", "simulate", "model")
	if got.status != statusError || !strings.Contains(got.stderr, "--no-densities") {
		t.Errorf("simulate: %+v", got)
	}
	var grouped fitOutput
	runJSON(t, &grouped, rows+generateNormalRows("n", "new", 8, 100),
		getFitArgs("--no-densities", "--by", "role", "--report", "by.html")...)
	if len(grouped.Fits) != 2 {
		t.Errorf("--by gave %d fits, expected 2", len(grouped.Fits))
	}
}

func TestVerdictFlagUsageErrors(t *testing.T) {
	for _, flags := range []string{
		"--no-densities --draws draws.csv", "--no-densities --no-verdicts", "--no-densities --max-iterations 9",
		"--no-densities --model dp", "--min-count 0", "--min-effect -5%", "--min-effect large",
		"--quantiles 0.5,1", "--quantiles 0.5,0.5",
	} {
		got := runCommand(t, "", getFitArgs(strings.Fields(flags)...)...)
		if got.status != statusUsage || strings.Contains(got.stderr, "unknown flag") {
			t.Errorf("%s: got %+v", flags, got)
		}
	}
}

func TestQuantilesFlag(t *testing.T) {
	rows := newOutlierRows() + "few,new,10\nfew,new,20\nfew,new,40\n"
	got := runCommand(t, rows, getFitArgs("--no-densities", "--quantiles", "0.25,0.975")...)
	checkContains(t, strings.Join(strings.Fields(got.stdout), " "), "n 25% median 97.5%", "few 3 15 20 39")
	got = runCommand(t, rows, getFitArgs("--no-densities", "--quantiles", "0.25,0.975", "--csv")...)
	checkContains(t, got.stdout, "censored,q25,q97.5,p_value")

	var deciles, chosen struct{ Quantiles []map[string]any }
	args := getCompareArgs("--group", "session", "--no-distances")
	runJSON(t, &deciles, generateTwoGroupTable(false), args...)
	runJSON(t, &chosen, generateTwoGroupTable(false), append(args, "--quantiles", "0.95,0.5")...)
	if len(chosen.Quantiles) != 2 || chosen.Quantiles[0]["level"] != 0.95 ||
		chosen.Quantiles[1]["difference"] != deciles.Quantiles[4]["difference"] {
		t.Errorf("got %v, and deciles %v", chosen, deciles)
	}
}

func TestMinCountTriggersFailOnUnusual(t *testing.T) {
	rows := rowHeader + generateNormalRows("r", "old", 12, 100)
	for minCount, expected := range map[string]int{"100": 0, "101": statusUnusual} {
		got := runCommand(t, rows, getFitArgs("--no-densities", "--fail-on-unusual", "--min-count", minCount)...)
		if got.status != expected {
			t.Errorf("--min-count %s: got %+v", minCount, got)
		}
	}
}

func TestTextTableHasOnePValue(t *testing.T) {
	got := runCommand(t, newOutlierRows(), getFitArgs("--max-iterations", "20")...)
	checkContains(t, got.stdout, "p_value")
	checkOmits(t, got.stdout, "p_distance")
}

// newTypicalOutput returns an output of three typical subjects, with positions and no subgroups.
func newTypicalOutput() analysis.DensityResult {
	result := &screen.Result{Model: &screen.Model{}, QuantileLevels: []float64{0.5},
		Settings: screen.VerdictOptions{Level: 0.05, NoDensities: true}}
	result.Diagnostics.Converged = true
	for _, name := range []string{"a", "b", "c"} {
		s := screen.Subject{
			Name:    name,
			PValue:  0.5,
			QValue:  0.5,
			Verdict: screen.Typical,
			Centile: screen.Position{
				Location: 97.5,
				Spread:   12.5,
			},
			Z: screen.Position{Location: 1.96, Spread: math.NaN()},
		}
		s.N = 100
		s.Quantiles = []float64{5}
		s.Deciles = []float64{1, 2, 3, 4, 5, 6, 7, 8, 9}
		result.Subjects = append(result.Subjects, s)
	}
	return analysis.DensityResult{Value: "ms", Fits: []analysis.DensityFit{{Result: result}}}
}

func captureOutput[R any](t *testing.T, result R, write func(io.Writer, R) error) string {
	t.Helper()
	var text bytes.Buffer
	if err := write(&text, result); err != nil {
		t.Fatal(err)
	}
	return text.String()
}

func TestSubgroupsAndPositionsInEveryOutput(t *testing.T) {
	out := newTypicalOutput()
	out.Fits[0].Subgroups = []screen.Subgroup{
		{Subjects: []string{"a", "b"}, Median: 12}, {Subjects: []string{"c"}, Median: 340}}
	document, err := htmlout.NewDensityDocument(t.Context(), htmlout.RunInfo{}, out, "")
	if err != nil {
		t.Fatal(err)
	}
	html := captureOutput(
		t,
		document,
		func(w io.Writer, d *htmlout.Document) error { return d.WriteHTML(t.Context(), w) },
	)
	for _, text := range []string{html, captureOutput(t, out, textout.WriteDensities)} {
		checkContains(t, text, "separate groups: 2 subjects with median 12; 1 subject with median 340")
		checkOmits(t, text, "No subject is unusual")
	}
	checkContains(t, html, "location centile", "97.5", "1.96")
	checkContains(t, captureOutput(t, out, jsonout.WriteDensities),
		`"centile":{"location":97.5,"spread":12.5}`, `"z":{"location":1.96,"spread":null}`,
		`"subgroups":[{"subjects":["a","b"],"median":12},{"subjects":["c"],"median":340}]`)
	checkContains(
		t,
		captureOutput(t, out, csvout.WriteDensities),
		"centile_location,centile_spread,z_location,z_spread",
		"97.5,12.5,1.96,",
	)
}

// getFailOnUnusualStatus returns the exit status of --fail-on-unusual.
func getFailOnUnusualStatus(out analysis.DensityResult) int {
	err := checkFailOnUnusual(out)
	if exit, ok := errors.AsType[*exitError](err); ok {
		return exit.status
	}
	if err != nil {
		return statusError
	}
	return 0
}

func TestFailOnUnusualStatus(t *testing.T) {
	if err := checkFailOnUnusual(newTypicalOutput()); err != nil {
		t.Errorf("typical subjects: %v", err)
	}
	out := newTypicalOutput()
	out.Fits[0].Subgroups = make([]screen.Subgroup, 2)
	status := getFailOnUnusualStatus(out)
	if status != statusUnusual {
		t.Errorf("subgroups: status %d", status)
	}
	for verdict, expected := range map[screen.Verdict]int{screen.Unusual: statusUnusual, screen.NoData: statusUnusual,
		screen.TooLittleData: statusUnusual, screen.TooFewSubjects: statusError} {
		for _, isReference := range []bool{false, true} {
			out := newTypicalOutput()
			out.Fits[0].Subjects[0].Verdict = verdict
			out.Fits[0].Subjects[0].Reference = isReference
			status := getFailOnUnusualStatus(out)
			if status != expected {
				t.Errorf("%s, reference %v: status %d, expected %d", verdict, isReference, status, expected)
			}
		}
	}
}

func TestJSONHasSchemaVersion(t *testing.T) {
	for _, args := range [][]string{
		getFitArgs("--no-densities"), {"inspect", "-"},
		{"simplex", "posterior", "--counts", "3,4"}, {"simplex", "sample", "--alpha", "1,2", "-n", "3"},
	} {
		var got map[string]json.RawMessage
		runJSON(t, &got, newOutlierRows(), args...)
		if string(got["schema_version"]) != "1" {
			t.Errorf("%v: schema_version is %q", args, got["schema_version"])
		}
	}
}

func TestFitHelpGroupsItsFlags(t *testing.T) {
	sections := strings.Split(runCommand(t, "", "density", "fit", "--help").stdout, "\n\n")
	for heading, flag := range map[string]string{"Verdicts:": "--min-effect", "Output:": "--save", "Input:": "--where"} {
		if !slices.ContainsFunc(sections, func(s string) bool {
			return strings.HasPrefix(s, heading) && strings.Contains(s, flag)
		}) {
			t.Errorf("%s is not under %q", flag, heading)
		}
	}
}

func TestUnusualSubjectTakesPrecedenceOverNonConvergence(t *testing.T) {
	for gate, expected := range map[string]int{"--fail-on-unusual": statusUnusual, "--json": statusNotConverged} {
		got := runCommand(t, newOutlierRows(), "density", "fit", "-", "--subject", "subject", "--value", "value",
			"--max-iterations", "20", gate)
		if got.status != expected {
			t.Errorf("%s: got status %d, expected %d: %s", gate, got.status, expected, got.stderr)
		}
	}
}

func TestUnconvergedModelIsSavedOnlyAtTheDefaultBudget(t *testing.T) {
	cmd := &cobra.Command{}
	cmd.Flags().Int("max-iterations", 0, "")
	var warnings []string
	isSavedByDefault := shouldSaveModel(cmd, false, &warnings)
	if err := cmd.Flags().Set("max-iterations", "20"); err != nil {
		t.Fatal(err)
	}
	if !isSavedByDefault || shouldSaveModel(cmd, false, &warnings) || !shouldSaveModel(cmd, true, &warnings) ||
		len(warnings) != 2 {
		t.Errorf("saved by default: %v; warnings: %q", isSavedByDefault, warnings)
	}
}
