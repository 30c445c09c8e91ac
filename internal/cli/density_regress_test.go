package cli

import (
	"fmt"
	"math"
	"path/filepath"
	"strings"
	"testing"

	"github.com/dirigo/dirigo/internal/testutil"
)

type regressOutput struct {
	RSquared float64 `json:"r_squared"`
	Units    int
	Warnings []string
	Terms    []struct {
		Term         string
		PValue       float64 `json:"p_value"`
		Coefficients []struct {
			Name      string
			Quantiles []struct{ Level, Estimate, Lower, Upper float64 }
		}
	}
}

func TestRegressReproducesTheStrokeStudy(t *testing.T) {
	var out regressOutput
	runJSON(t, &out, "", "density", "regress", testutil.GetSharedPath(t, "data/stroke-ct-histograms.csv.gz"),
		"--samples", testutil.GetSharedPath(t, "data/stroke-ct-patients.csv"),
		"--terms", "log_b_vol + b_shapInd + midline_shift + weight + DM + AntiPt + age + B_TimeCT + Warfarin")
	if math.Abs(out.RSquared-0.224) > 0.01 || len(out.Terms) != 9 {
		t.Errorf("R² is %v with %d terms, expected 0.224 with 9", out.RSquared, len(out.Terms))
	}
	for k, term := range out.Terms {
		if k < 4 && term.PValue > 0.01 || k >= 6 && term.PValue <= 0.1 {
			t.Errorf("%s has p = %v", term.Term, term.PValue)
		}
	}
}

func TestRegressFindsThePracticeEffectOnStroopInterference(t *testing.T) {
	args := []string{"density", "regress", testutil.GetSharedPath(t, "data/hedge-stroop-retest.csv.gz"),
		"--value", "rt_ms", "--terms", "condition * session", "--quantiles", "0.5"}
	for condition := range strings.FieldsSeq("correct=1 condition!=neu rt_ms>=200 rt_ms<=3000 " +
		"subject!=s2p25 subject!=s2p34 subject!=s2p38 subject!=s2p54") {
		args = append(args, "--where", condition)
	}
	var out regressOutput
	runJSON(t, &out, "", args...)
	term := out.Terms[2]
	if math.Abs(term.Coefficients[0].Quantiles[0].Estimate+21.9) > 2 || term.PValue >= 0.001 {
		t.Errorf("the interaction is %+v, expected -21.9 with p < 0.001", term)
	}
}

// generateShareTable returns histograms in percent for 8 donors with 2 tubes each. Donor 7 has no group.
func generateShareTable() string {
	table := "subject,donor,group,lower,upper,share\n"
	for i := range 16 {
		group := []string{"<x>", "y", "<x>", "y", "<x>", "y", "<x>", "NA"}[i/2]
		for bin := range 8 {
			lower := bin + 10*(i/2%2) + i%2
			table += fmt.Sprintf("t%d,d%d,%s,%d,%d,12.5\n", i, i/2, group, lower, lower+1)
		}
	}
	return table
}

func TestRegressUnitBaselineAndReport(t *testing.T) {
	directory := t.TempDir()
	var out regressOutput
	runJSON(t, &out, generateShareTable(), "density", "regress", "-", "--terms", "group", "--unit", "donor",
		"--baseline", "group=y", "--report", filepath.Join(directory, "r.html"), "--plots", directory)
	c := out.Terms[0].Coefficients[0]
	if out.Units != 7 || c.Name != "group=<x>" || math.Abs(c.Quantiles[4].Estimate+10) > 1e-6 {
		t.Errorf("the result is %+v, expected 7 units and a coefficient of -10", out)
	}
	checkContains(t, strings.Join(out.Warnings, "\n"), "group is missing: t14, t15")
	checkContains(t, readText(t, directory, captionsFile), "term-1", "predicted-densities-1")
	checkOmits(t, readText(t, directory, "r.html"), "<x>")
}

func TestRegressErrors(t *testing.T) {
	for flags, expected := range map[string]string{
		"":                                      "give a formula",
		"--terms group+":                        "expected a column name",
		"--terms height":                        "height",
		"--terms group --baseline group":        "COL=VALUE",
		"--terms group --baseline group=z":      "not a level of group",
		"--terms group --unit group":            "cannot also be a term",
		"--terms group --session group":         "not a within-subject factor",
		"--terms group --csv --subject-effects": "varies within subjects",
	} {
		result := runCommand(t, generateShareTable(), strings.Fields("density regress - --subject subject "+flags)...)
		if result.status == 0 || !strings.Contains(result.stderr, expected) {
			t.Errorf("%s: status %d and %q, expected an error with %q", flags, result.status, result.stderr, expected)
		}
	}
}
