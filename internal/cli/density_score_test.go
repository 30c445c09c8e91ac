package cli

import (
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/integrate"

	"github.com/dirigo/dirigo/internal/numeric/random"
	"github.com/dirigo/dirigo/internal/testutil"
)

func TestScoreMatchesFitIndependentlyOfOtherSubjects(t *testing.T) {
	model := filepath.Join(t.TempDir(), "model")
	outOfRangeRows := "beyond,new,-5\nbeyond,new,0\nbeyond,new,3\nbeyond,new,1e5\nbeyond,new,2e7\n"
	references := generateNormalRows("r", "old", 12, 100)
	others := generateNormalRows("n", "new", 2, 100) + generateNormalRows("high", "new", 1, 140)
	var fitted, scored fitOutput
	runJSON(
		t,
		&fitted,
		rowHeader+references+others,
		"density",
		"fit",
		"-",
		"--subject",
		"subject",
		"--reference",
		"role=old",
		"--scale",
		"log",
		"--save",
		model,
	)
	runJSON(t, &scored, rowHeader+outOfRangeRows+others, "density", "score", model, "-", "--subject", "subject")
	for _, s := range scored.Subjects[1:] {
		expected := fitted.findSubject(s.Subject)
		if *s.PValue != *expected.PValue || s.Distance != expected.Distance || s.PDistance != expected.PDistance ||
			*s.Quantiles[4] != *expected.Quantiles[4] {
			t.Errorf(
				"%s: scored %v and %v, fitted %v and %v",
				s.Subject,
				*s.PValue,
				s.Distance,
				*expected.PValue,
				expected.Distance,
			)
		}
	}
	beyond := scored.findSubject("beyond")
	mass := integrate.Trapezoidal(scored.Grid, beyond.Density)
	if beyond.N != 5 || math.Abs(mass-1) > 0.01 || beyond.Verdict != "unusual" ||
		scored.findSubject("high0").Verdict != "unusual" {
		t.Errorf("beyond the range: %v values, mass %v, %s", beyond.N, mass, beyond.Verdict)
	}
	status := runCommand(
		t,
		rowHeader+others,
		"density",
		"score",
		model,
		"-",
		"--subject",
		"subject",
		"--direction",
		"lower",
		"--fail-on-unusual",
	).status
	if status != 0 {
		t.Errorf("a high subject failed a test for low ones, with status %d", status)
	}
}

func TestScoreReusesSavedTimeoutCodes(t *testing.T) {
	model := filepath.Join(t.TempDir(), "model")
	timeouts := strings.Repeat("n0,new,-1\n", 40)
	var got fitOutput
	runJSON(
		t,
		&got,
		rowHeader+generateNormalRows("r", "old", 12, 100),
		"density",
		"fit",
		"-",
		"--subject",
		"subject",
		"--timeout",
		"-1",
		"--censor-above",
		"130",
		"--save",
		model,
	)
	runJSON(
		t,
		&got,
		rowHeader+generateNormalRows("n", "new", 1, 100)+timeouts,
		"density",
		"score",
		model,
		"-",
		"--subject",
		"subject",
	)
	s := got.Subjects[0]
	if s.Censored < 40 || s.Verdict != "unusual" {
		t.Errorf("%v values are censored, and the subject is %s", s.Censored, s.Verdict)
	}
}

func TestScoreReusesSavedLayout(t *testing.T) {
	t.Chdir(t.TempDir())
	rng := random.NewStream(1, "files")
	args := []string{"density", "fit", "--value", "rt", "--save", "model", "--no-verdicts"}
	for i := range 3 {
		rows := "hand,delay,rt\n"
		for trial := range 60 {
			rows += fmt.Sprintf("%c,%.2f,%.1f\n", "LR"[trial%2], rng.Float64(), 500+50*rng.NormFloat64())
		}
		args = append(args, writeTempFile(t, fmt.Sprint("p", i, ".csv"), rows))
	}
	var fitted, scored fitOutput
	runJSON(t, &fitted, "", args...)
	runJSON(t, &scored, "", "density", "score", "model", args[len(args)-1])
	s := scored.Subjects[0]
	if len(scored.Subjects) != 1 || s.Subject != "p2" || s.N != 60 || math.Abs(*s.Quantiles[4]-500) > 40 {
		t.Errorf("got %d subjects, the first being %s with %v values", len(scored.Subjects), s.Subject, s.N)
	}
}

func TestResemblanceAndSimulation(t *testing.T) {
	healthy := filepath.Join(t.TempDir(), "healthy")
	diseased := filepath.Join(t.TempDir(), "diseased")
	var got fitOutput
	runJSON(
		t,
		&got,
		rowHeader+generateNormalRows("h", "", 15, 100),
		"density",
		"fit",
		"-",
		"--subject",
		"subject",
		"--save",
		healthy,
	)
	runJSON(
		t,
		&got,
		rowHeader+generateNormalRows("d", "", 15, 130),
		"density",
		"fit",
		"-",
		"--subject",
		"subject",
		"--save",
		diseased,
	)
	got = fitOutput{}
	runJSON(
		t,
		&got,
		rowHeader+generateNormalRows(
			"a",
			"",
			1,
			100,
		)+generateNormalRows(
			"b",
			"",
			1,
			130,
		)+generateNormalRows(
			"c",
			"",
			1,
			200,
		),
		"density",
		"score",
		healthy,
		"-",
		"--subject",
		"subject",
		"--versus",
		diseased,
	)
	for i, expected := range []string{healthy, diseased, "none"} {
		if got.Subjects[i].Resembles != expected {
			t.Errorf("%s resembles %s, expected %s", got.Subjects[i].Subject, got.Subjects[i].Resembles, expected)
		}
	}
	_, columns := parseNumericColumns(
		t,
		strings.ReplaceAll(
			runCommand(t, "", "density", "simulate", diseased, "--subjects", "500", "-n", "1").stdout,
			"simulated-",
			"",
		),
	)
	slices.Sort(columns[1])
	// Fifteen subjects leave the population's mean uncertain by 3/√15, and 500 values their median by 0.6.
	testutil.AssertWithinStandardErrors(t, "the simulated median", columns[1][250], 130, math.Hypot(0.8, 0.6))
	testutil.AssertWithinStandardErrors(
		t,
		"the simulated interquartile range",
		columns[1][375]-columns[1][125],
		1.349*math.Hypot(10, 3),
		0.8,
	)
}
