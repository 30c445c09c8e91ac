package cli

import (
	"encoding/csv"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/integrate"
	"gonum.org/v1/gonum/stat"

	"github.com/dirigo/dirigo/internal/numeric/random"
	"github.com/dirigo/dirigo/internal/numeric/special"
	"github.com/dirigo/dirigo/internal/testutil"
)

type fitOutput struct {
	Group       string
	Fits        []fitOutput
	Grid        []float64
	Alpha0      *float64
	Subjects    []subjectOutput
	Warnings    []string
	Diagnostics struct{ Converged bool }
}

type subjectOutput struct {
	Subject, Verdict, Resembles string
	N, Missing, Censored        float64
	MissingByReason             map[string]int `json:"missing_by_reason"`
	Reference                   bool
	Density                     []float64
	Quantiles                   []*float64
	Distance                    float64
	PDistance                   float64  `json:"p_distance"`
	PValue                      *float64 `json:"p_value"`
	QValue                      float64  `json:"q_value"`
}

func (f fitOutput) findSubject(name string) subjectOutput {
	return f.Subjects[slices.IndexFunc(f.Subjects, func(s subjectOutput) bool { return s.Subject == name })]
}

// generateNormalRows returns rows of subject, role and value for subjects whose means are near the given one.
func generateNormalRows(prefix, role string, subjectCount int, mean float64) string {
	var rows strings.Builder
	rng := random.NewStream(1, prefix)
	for i := range subjectCount {
		subjectMean := mean + 3*rng.NormFloat64()
		for range 100 {
			fmt.Fprintf(&rows, "%s%d,%s,%.2f\n", prefix, i, role, subjectMean+10*rng.NormFloat64())
		}
	}
	return rows.String()
}

const rowHeader = "subject,role,value\n"

func TestBelinRubin(t *testing.T) {
	path := testutil.GetSharedPath(t, "data/belin-rubin.csv")
	for _, model := range []string{"finite", "dp"} {
		var got fitOutput
		runJSON(
			t,
			&got,
			"",
			"density",
			"fit",
			path,
			"--subject",
			"subject",
			"--value",
			"rt_ms",
			"--reference",
			"group=non-schizophrenic",
			"--model",
			model,
		)
		unusualCount := 0
		for _, s := range got.Subjects {
			isOutlier := slices.Contains([]string{"S02", "S04", "S05", "S06"}, s.Subject)
			if isOutlier && s.PDistance > 0.05 || s.Subject == "S01" && s.PDistance <= 0.2 {
				t.Errorf("%s: %s has p_distance %v", model, s.Subject, s.PDistance)
			}
			if s.Verdict == "unusual" {
				unusualCount++
				if s.Reference || s.Subject == "S01" {
					t.Errorf("%s: %s is unusual", model, s.Subject)
				}
			}
		}
		if unusualCount < 4 {
			t.Errorf("%s: only %d subjects are unusual", model, unusualCount)
		}
	}
}

func TestFlightsExample(t *testing.T) {
	var got fitOutput
	runJSON(t, &got, "", "density", "fit", filepath.Join("..", "..", "examples", "flights.csv"))
	missing := 0.0
	for _, s := range got.Subjects {
		missing += s.Missing
		if s.Distance > got.findSubject("2013-03-08").Distance {
			t.Errorf("%s is further out than 8 March", s.Subject)
		}
	}
	stormDay := got.findSubject("2013-03-08")
	if stormDay.Verdict != "unusual" || missing != 26 {
		t.Errorf("8 March is %s, and %v values are missing", stormDay.Verdict, missing)
	}
}

func TestLowIterationLimitIsNotConverged(t *testing.T) {
	model := filepath.Join(t.TempDir(), "model")
	for _, maxIterations := range []string{"1", "20"} {
		got := runCommand(
			t,
			rowHeader+generateNormalRows("r", "old", 4, 100),
			"density",
			"fit",
			"-",
			"--subject",
			"subject",
			"--max-iterations",
			maxIterations,
			"--json",
			"--save",
			model,
		)
		if _, err := os.Stat(
			model,
		); got.status != statusNotConverged || !strings.Contains(got.stderr, "not converged: the ") || err == nil ||
			!strings.Contains(got.stdout, `"converged":false`) ||
			!strings.Contains(got.stdout, `"alpha0":null`) {
			t.Errorf("status %d: %s", got.status, got.stderr)
		}
	}
}

func TestMissingCellsAndEmptySubjects(t *testing.T) {
	rows := rowHeader + generateNormalRows(
		"r",
		"old",
		5,
		100,
	) + "r0,old,\nr0,old,NA\nr0,old,null\nr0,old,NaN\nr0,old,NA\nnone,old,NA\nfew,old,101\n"
	var got fitOutput
	runJSON(t, &got, rows, "density", "fit", "-", "--subject", "subject")
	s := got.findSubject("r0")
	if s.N != 100 || s.Missing != 5 || s.MissingByReason["NA"] != 2 || len(s.MissingByReason) != 4 {
		t.Errorf("r0: %v values, %v missing: %v", s.N, s.Missing, s.MissingByReason)
	}
	none := got.findSubject("none")
	few := got.findSubject("few")
	if none.Verdict != "no data" || none.Density != nil || few.Verdict != "too little data" || few.PValue != nil {
		t.Errorf("verdicts %q and %q", none.Verdict, few.Verdict)
	}
	status := runCommand(t, rows, "density", "fit", "-", "--subject", "subject", "--fail-on-unusual").status
	if status != statusUnusual {
		t.Errorf("a subject with no data gave status %d", status)
	}
}

func TestRoundedAndConstantSubjects(t *testing.T) {
	rows := rowHeader + generateNormalRows("r", "old", 12, 300) + strings.Repeat("constant,old,300\n", 100)
	rng := random.NewStream(1, "rounded")
	for range 100 {
		rows += fmt.Sprintf("rounded,old,%v\n", 16*math.Round((300+10*rng.NormFloat64())/16))
	}
	var got fitOutput
	runJSON(t, &got, rows, "density", "fit", "-", "--subject", "subject")
	for _, s := range got.Subjects {
		mass := integrate.Trapezoidal(got.Grid, s.Density)
		if math.Abs(mass-1) > 0.01 || s.PValue == nil {
			t.Errorf("%s has mass %v", s.Subject, mass)
		}
	}
	s := got.findSubject("rounded")
	if s.Verdict != "typical" || s.PDistance < 0.05 {
		t.Errorf("rounding alone gave %s, with p_distance %v", s.Verdict, s.PDistance)
	}
}

func parseNumericColumns(t *testing.T, text string) (names []string, columns [][]float64) {
	t.Helper()
	rows, err := csv.NewReader(strings.NewReader(text)).ReadAll()
	if err != nil || len(rows) == 0 {
		t.Fatal("no table: ", err)
	}
	columns = make([][]float64, len(rows[0]))
	for _, row := range rows[1:] {
		for j, cell := range row {
			x, err := strconv.ParseFloat(cell, 64)
			if err != nil {
				t.Fatal(err)
			}
			columns[j] = append(columns[j], x)
		}
	}
	return rows[0], columns
}

func TestDrawsMatchTheSummaries(t *testing.T) {
	path := filepath.Join(t.TempDir(), "draws.csv")
	var got fitOutput
	runJSON(
		t,
		&got,
		rowHeader+generateNormalRows("n", "new", 1, 120)+generateNormalRows("r", "old", 3, 100),
		"density",
		"fit",
		"-",
		"--subject",
		"subject",
		"--reference",
		"role=old",
		"--no-verdicts",
		"--draws",
		path,
		"--at",
		"100,120",
	)
	text, _ := os.ReadFile(path)
	names, columns := parseNumericColumns(t, string(text))
	expected := ".chain .iteration alpha0 alpha00 distance[1] distance[2] distance[3] distance[4] density[1,1] density[1,2] density[2,1]"
	if !strings.HasPrefix(strings.Join(names, " "), expected) {
		t.Fatalf("columns %v", names)
	}
	for i, s := range got.Subjects {
		j, _ := slices.BinarySearch(got.Grid, 100)
		interpolated := s.Density[j-1] + (s.Density[j]-s.Density[j-1])*(100-got.Grid[j-1])/(got.Grid[j]-got.Grid[j-1])
		mean, sd := stat.MeanStdDev(columns[8+2*i], nil)
		testutil.AssertWithinStandardErrors(t, names[8+2*i], mean, interpolated, sd/math.Sqrt(200))
		if math.Abs(stat.Mean(columns[4+i], nil)-s.Distance) > 1e-5 || s.Verdict != "" {
			t.Errorf("%s: distance %v, but its draws have mean %v", s.Subject, s.Distance, stat.Mean(columns[4+i], nil))
		}
	}
}

func TestByAdjustsAcrossFits(t *testing.T) {
	model := filepath.Join(t.TempDir(), "model")
	rows := rowHeader + generateNormalRows("a", "one", 6, 100) + generateNormalRows("b", "two", 6, 900)
	var got fitOutput
	runJSON(t, &got, rows, "density", "fit", "-", "--subject", "subject", "--by", "role", "--save", model)
	var p, q []float64
	for _, s := range slices.Concat(got.Fits[0].Subjects, got.Fits[1].Subjects) {
		p = append(p, *s.PValue)
		q = append(q, s.QValue)
	}
	if got.Fits[1].Group != "two" || !slices.Equal(q, special.AdjustBenjaminiHochberg(p)) {
		t.Errorf("p-values %v have q-values %v", p, q)
	}
	got = fitOutput{}
	runJSON(
		t,
		&got,
		rowHeader+generateNormalRows("c", "two", 1, 900),
		"density",
		"score",
		model,
		"-",
		"--subject",
		"subject",
	)
	if got.Fits[0].Subjects[0].Distance > 0.5 {
		t.Error("a subject was scored against another group's fit")
	}
}

func TestDensityErrors(t *testing.T) {
	rows := rowHeader + generateNormalRows("r", "old", 3, 100)
	for _, c := range []struct {
		rows, flags, expected string
		status                int
	}{
		{rows, "--model infinite", "finite and dp", statusUsage},
		{rows, "--truncate 5,1", "not below", statusUsage},
		{rows, "--prior mean=1", "NAME=MEAN,SD", statusUsage},
		{rows, "--level 2", "between 0 and 1", statusUsage},
		{rows, "--at 1", "--draws", statusUsage},
		{rows, "--reference role=young", `role has ["old"]`, statusError},
		{rows, "--reference subject=r0", "two or more", statusError},
		{rows + "r0,old,-7\n", "--scale log", "negative values", statusError},
		{rows + "r0,old,-1\n", "", "--missing -1", statusError},
		{rows + "r0,old,fast\n", "--value value", "row 302", statusError},
		{rowHeader + "a,x,5\na,x,5\nb,x,5\n", "", "the references are constant", statusError},
	} {
		got := runCommand(
			t,
			c.rows,
			append([]string{"density", "fit", "-", "--subject", "subject"}, strings.Fields(c.flags)...)...)
		if got.status != c.status || !strings.Contains(got.stderr, c.expected) || got.stdout != "" {
			t.Errorf("%q: status %d: %s", c.flags, got.status, got.stderr)
		}
	}
}
