package cli

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
)

// generateLatencyTable returns 12 hosts in 2 arms, each with the values 100 to 119 followed by unit.
func generateLatencyTable(unit string) string {
	var rows strings.Builder
	rows.WriteString("host,arm,latency\n")
	for i := range 240 {
		fmt.Fprintf(&rows, "h%d,arm%d,%d%s\n", i%12, i%2, 100+i/12, unit)
	}
	return rows.String()
}

func TestCompareReportsTruncatedValues(t *testing.T) {
	actual := runCommand(t, generateLatencyTable(""),
		"density", "compare", "-", "--group", "arm", "--truncate", "0,114", "--no-distances")
	checkContains(t, actual.stderr, "read 12 subjects and 240 values")
	checkContains(t, actual.stderr, "left out 60 values outside the truncation limits")
}

func TestScoreUsesSavedUnitAndRejectsMissingCode(t *testing.T) {
	model := filepath.Join(t.TempDir(), "model")
	actual := runCommand(t, generateLatencyTable(" ms"), "density", "fit", "-", "--no-densities", "--save", model)
	if actual.status != 0 {
		t.Fatalf("got %+v", actual)
	}
	actual = runCommand(t, "host,latency\nnew,0.11 s\nnew,0.105 s\n", "density", "score", model, "-")
	checkContains(t, actual.stderr, `value "latency", in ms`)

	withCode := generateLatencyTable("") + "h0,arm0,-99\n"
	actual = runCommand(t, withCode, "density", "score", model, "-")
	if actual.status != statusError || !strings.Contains(actual.stderr, "--missing -99") {
		t.Errorf("got %+v, expected an error that names the code", actual)
	}
	actual = runCommand(t, withCode, "density", "score", model, "-", "--missing", "none")
	if actual.status != 0 {
		t.Errorf("got %+v, expected the value to be accepted", actual)
	}
}
