package cli

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/dirigo/dirigo/internal/numeric/random"
)

// generateTwoGroupTable has eight people in each of two sessions, and two tasks. In one task, "Late" is 30 higher.
func generateTwoGroupTable(paired bool) string {
	rng := random.NewStream(1, "two groups")
	var table strings.Builder
	table.WriteString("person,session,task,rt\n")
	for person := range 8 {
		level := 500 + 5*rng.NormFloat64()
		for s, session := range []string{"Late", "early"} {
			name := fmt.Sprint("p", person, session)
			if paired {
				name = fmt.Sprint("p", person)
			}
			for trial := range 80 {
				fmt.Fprintf(
					&table,
					"%s,%s,t%d,%.2f\n",
					name,
					session,
					trial%2,
					level+float64(30*(1-s)*(trial%2))+20*rng.NormFloat64(),
				)
			}
		}
	}
	return table.String()
}

func getCompareArgs(extraArgs ...string) []string {
	return append([]string{"density", "compare", "-", "--subject", "person", "--value", "rt"}, extraArgs...)
}

type comparisonOutput struct {
	Group     string
	Groups    []string
	PValue    float64 `json:"p_value"`
	QValue    float64 `json:"q_value"`
	Quantiles []struct{ Level, Difference, Lower, Upper float64 }
	Distances []struct{ Own, Other []float64 }
	Fits      []comparisonOutput
	Warnings  []string
}

func TestCompareJSON(t *testing.T) {
	var got comparisonOutput
	runJSON(t, &got, generateTwoGroupTable(false), getCompareArgs("--group", "session", "--where", "task=t1")...)
	if fmt.Sprint(got.Groups) != "[early Late]" || got.PValue > 0.001 || len(got.Quantiles) != 9 ||
		len(got.Distances) != 2 ||
		got.Warnings == nil {
		t.Fatalf("got %+v", got)
	}
	for k, q := range got.Quantiles {
		if math.Abs(q.Level-float64(k+1)/10) > 1e-12 || math.Abs(q.Difference-30) > 10 || q.Lower >= q.Difference ||
			q.Upper <= q.Difference {
			t.Errorf("got %+v", q)
		}
	}
}

func TestCompareBy(t *testing.T) {
	var got comparisonOutput
	runJSON(
		t,
		&got,
		generateTwoGroupTable(true),
		getCompareArgs("--group", "session", "--paired", "--by", "task", "--no-distances")...)
	if len(got.Fits) != 2 || got.Fits[1].Group != "t1" || got.Fits[1].QValue != 2*got.Fits[1].PValue ||
		got.Fits[1].QValue > 0.02 ||
		got.Fits[0].PValue < 0.02 {
		t.Errorf("got %+v", got)
	}
}

func TestCompareRejectsUndeclaredMissingCode(t *testing.T) {
	got := runCommand(
		t,
		generateTwoGroupTable(true)+"p0,early,t0,-1\n",
		getCompareArgs("--group", "session", "--paired")...)
	if got.status != statusError || !strings.Contains(got.stderr, "--timeout -1") {
		t.Errorf("got %+v", got)
	}
}

func TestCompareMessages(t *testing.T) {
	for _, c := range []struct {
		args     string
		status   int
		expected string
	}{
		{"--group session --paired --where task=t1 --no-distances", 0, "The groups early and Late differ, most clearly in location"},
		{"--group session --paired --where task=t0 --no-distances", 0, "No clear difference"},
		{"--group session --paired --csv", 0, "\n0.9,early,Late,"},
		{"--group session --paired --censor-above 535 --no-distances --json", 0, `"level":0.9,"difference":null`},
		{"--group session --paired --max-iterations 20", statusNotConverged, "the p-value and the deciles stand"},
		{"--group session", statusError, "--paired"},
		{"--group session --where session=early", statusError, "needs two groups"},
		{"--group rt", statusError, "keep two with --where"},
		{"", statusUsage, "--group"},
	} {
		got := runCommand(t, generateTwoGroupTable(true), getCompareArgs(strings.Fields(c.args)...)...)
		if got.status != c.status || !strings.Contains(got.stdout+got.stderr, c.expected) {
			t.Errorf("%s: got %+v, expected status %d and %q", c.args, got, c.status, c.expected)
		}
	}
}
