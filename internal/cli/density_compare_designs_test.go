package cli

import (
	"fmt"
	"math"
	"path/filepath"
	"strings"
	"testing"

	"github.com/dirigo/dirigo/internal/numeric/random"
)

// generateBenchmarkTable has 12 runs of each benchmark and version. Only "parse" changes: "new" is 20% slower.
func generateBenchmarkTable() string {
	rng := random.NewStream(1, "benchmarks")
	var table strings.Builder
	table.WriteString("version,bench,ns\n")
	for _, version := range []string{"old", "new", "tip"} {
		for _, bench := range []string{"parse", "print"} {
			mean := 100.0
			if version == "new" && bench == "parse" {
				mean = 120
			}
			for range 12 {
				fmt.Fprintf(&table, "%s,%s,%.2f\n", version, bench, mean+2*rng.NormFloat64())
			}
		}
	}
	return table.String() + "new,added,5\n"
}

func TestCompareFailOnDifference(t *testing.T) {
	const suite = "--by bench --where version!=tip --baseline version=old "
	for _, c := range []struct {
		args     string
		status   int
		expected string
	}{
		{suite, statusUnusual, "differ in 1 of 2 comparisons"},
		{suite, statusUnusual, "cannot see variation between runs"},
		{suite, statusUnusual, `with one group only: bench "added"`},
		{suite + "--direction higher --min-effect 10% --quantiles 0.99", statusUnusual, "99%"},
		{suite + "--direction lower", 0, "differ in 0 of 2"},
		{suite + "--min-effect 30", 0, "differ in 0 of 2"},
		{"--where bench=parse --where version!=tip --direction lower", statusUnusual, `whether "old" is lower than "new"`},
		{"--where bench=parse --baseline version=old --direction higher", statusUnusual, "12, 12 and 12 values"},
		{"--where bench=parse --baseline version=old --direction lower", 0, "but not in the given direction"},
		{"--where bench=parse --baseline version=v1", statusError, `baseline "v1" is not a group`},
		{"--baseline old", statusUsage, "version=VALUE"},
		{"--direction up", statusUsage, "unknown direction"},
		{"--min-effect -1", statusUsage, "--min-effect"},
	} {
		args := strings.Fields("density compare - --group version --fail-on-difference " + c.args)
		got := runCommand(t, generateBenchmarkTable(), args...)
		if got.status != c.status || !strings.Contains(got.stdout+got.stderr, c.expected) {
			t.Errorf("%s: got %+v, expected status %d and %q", c.args, got, c.status, c.expected)
		}
	}
}

// generateConfoundedTable has three arms that are 0, 10 and 20 years older. Each year adds 3, and only arm c has an
// effect, of 40.
func generateConfoundedTable() string {
	rng := random.NewStream(1, "confounded")
	var table strings.Builder
	table.WriteString("person,arm,age,rt\n")
	for person := range 45 {
		arm := person % 3
		age := 30 + 10*arm + rng.IntN(30)
		mean := 400 + 3*float64(age) + 40*float64(arm/2) + 3*rng.NormFloat64()
		for range 40 {
			fmt.Fprintf(&table, "p%d,%c,%d,%.2f\n", person, 'a'+arm, age, mean+10*rng.NormFloat64())
		}
	}
	return table.String()
}

func TestCompareSeveralGroupsWithCovariate(t *testing.T) {
	var got struct {
		comparisonOutput
		Contrasts []comparisonOutput
	}
	runJSON(
		t,
		&got,
		generateConfoundedTable(),
		getCompareArgs("--group", "arm", "--adjust", "age", "--baseline", "arm=b",
			"--report", filepath.Join(t.TempDir(), "report.html"))...)
	if fmt.Sprint(got.Groups) != "[b a c]" || got.PValue > 0.001 || len(got.Contrasts) != 2 {
		t.Fatalf("got %+v", got)
	}
	for k, expected := range []float64{0, 40} {
		q := got.Contrasts[k].Quantiles[4]
		if math.Abs(q.Difference-expected) > 5 || q.Lower > expected ||
			q.Upper < expected { // the standard error is 1.4
			t.Errorf("%v: got %+v, expected %v", got.Contrasts[k].Groups, q, expected)
		}
	}
	for args, expected := range map[string]int{"": statusUnusual, "--adjust age": 0, "--adjust arm": statusUsage} {
		result := runCommand(
			t,
			generateConfoundedTable(),
			getCompareArgs(
				strings.Fields("--group arm --where arm!=c --fail-on-difference --min-effect 10 "+args)...)...)
		if result.status != expected {
			t.Errorf("%q: got %+v, expected status %d", args, result, expected)
		}
	}
}
