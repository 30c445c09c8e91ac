package cli

import (
	"fmt"
	"strings"
	"testing"
)

func TestInspectDescribesSubjects(t *testing.T) {
	file := "Session 1\n\nSubject;RT (ms)\nb;NA\nb;-1\n" + strings.Repeat("a;900\n", 12)
	for i := range 30 {
		file += fmt.Sprintf("a;%d,5\n", 300+4*i)
	}
	var actual struct {
		Format, Next string
		Subjects     []struct {
			Subject     string
			N, Rounding float64
			Reasons     map[string]int `json:"missing_by_reason"`
			PileAbove   *boundaryMass  `json:"pile_above"`
		}
	}
	runJSON(t, &actual, file, "inspect", "-", "--missing", "-1")
	b := actual.Subjects[0]
	a := actual.Subjects[1]
	if actual.Format != "CSV with semicolons" || a.N != 42 || a.Rounding != 4 ||
		*a.PileAbove != (boundaryMass{900, 12}) ||
		b.N != 0 ||
		b.Reasons["NA"] != 1 ||
		b.Reasons["-1"] != 1 {
		t.Errorf("got %+v", actual)
	}
	expected := "dirigo density fit - --missing -1 --subject Subject --value 'RT (ms)'"
	if actual.Next != expected {
		t.Errorf("the next command is %s, expected %s", actual.Next, expected)
	}
}

func TestInspectSuggestsNextCommand(t *testing.T) {
	for file, expected := range map[string]string{
		"subject,fsc,ssc\na,1.5,2\n":                    `one of "fsc", "ssc"` + "\n\nNext: dirigo inspect - --value COL\n",
		"sand,silt,clay\n0.2,0.3,0.5\n0.1,0.1,0.8\n":    "Next: dirigo simplex fit -\n",
		"##fileformat=VCFv4.2\n#CHROM\tPOS\n":           "Next: dirigo simplex selection -\n",
		"Snails\nL1\nPop\na , 0101\n":                   "standard input: Genepop\n",
		"value\n" + strings.Repeat("1.2345\n", 100_000): "Next: dirigo density fit - --value value\n",
	} {
		actual := runCommand(t, file, "inspect", "-")
		if actual.status != 0 || !strings.Contains(actual.stdout, expected) {
			t.Errorf("%.30q: got %+v, expected %q in the output", file, actual, expected)
		}
	}
}

func TestInspectEscapesNames(t *testing.T) {
	const file = "subject,value\x1b[2J\n=1+1,1\n\"\x1b]0;x\a\u202e\",2\n"
	for _, flags := range [][]string{nil, {"--csv"}, {"--value", "x"}} {
		actual := runCommand(t, file, append([]string{"inspect", "-"}, flags...)...)
		output := actual.stdout + actual.stderr
		if strings.ContainsAny(output, "\x1b\a\u202e") || !strings.Contains(output, `\x1b`) {
			t.Errorf("%v: got %+v, expected the control characters escaped", flags, actual)
		}
	}
	actual := runCommand(t, file, "inspect", "-", "--csv").stdout
	if !strings.Contains(actual, "\n'=1+1,") {
		t.Errorf("a formula is not escaped in %q", actual)
	}
}

func TestInvalidInputFlagsAreUsageErrors(t *testing.T) {
	for _, flags := range []string{"--timeout -1", "--wide --subject a", "--value a --centre b", "--heights shares", "--decimal x",
		"--window 5", "--bin-width 0", "--where a", "--separator ab", "--count a --count b"} {
		actual := runCommand(t, "a\n1\n", append([]string{"inspect", "-"}, strings.Fields(flags)...)...)
		if actual.status != statusUsage {
			t.Errorf("%s: got %+v, expected status %d", flags, actual, statusUsage)
		}
	}
}
