package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/dirigo/dirigo/internal/numeric/random"
)

// generateBatchRows returns the rows "tube,role,batch,value" of tubes whose values are multiplied by gain.
func generateBatchRows(role, batch string, tubeCount int, gain float64) string {
	rng := random.NewStream(1, role+batch)
	var rows strings.Builder
	for tube := range tubeCount {
		mean := 100 + 2*rng.NormFloat64()
		for range 100 {
			fmt.Fprintf(&rows, "%s-%s-%d,%s,%s,%.3f\n", role, batch, tube, role, batch, gain*(mean+8*rng.NormFloat64()))
		}
	}
	return rows.String()
}

func TestScoreAnchorsNewBatchByReference(t *testing.T) {
	const header = "tube,role,batch,value\n"
	modelPath := filepath.Join(t.TempDir(), "model.dirigo")
	fit := runCommand(t, header+generateBatchRows("control", "1", 20, 1),
		"density", "fit", "-", "--adjust", "batch", "--no-densities", "--save", modelPath)
	checkContains(t, fit.stderr, "Adjusted for factor(batch).")
	rows := header + generateBatchRows("control", "2", 4, 1.3) + generateBatchRows("patient", "2", 3, 1.3)
	unanchored := runCommand(t, rows, "density", "score", modelPath, "-", "--csv")
	checkContains(t, unanchored.stdout, "too few subjects", "batch 2 has no control sample")
	checkOmits(t, unanchored.stdout, "typical")
	anchored := runCommand(t, rows, "density", "score", modelPath, "-", "--json", "--reference", "role=control")
	checkContains(t, anchored.stdout, `"typical"`, `"expected"`, "for batch 2")
	checkOmits(t, anchored.stdout, `"unusual"`, "too few subjects")
	checkContains(t, runCommand(t, rows, "density", "score", modelPath, "-", "--adjust", "role").stderr, "fit it again")
}

func TestJoinedSubjectColumnsSuggestUnit(t *testing.T) {
	rows := "donor,role,day,value\n" + generateBatchRows("a", "1", 6, 1)
	args := []string{"density", "fit", "-", "--no-densities", "--subject", "day", "--subject", "donor"}
	checkOmits(t, runCommand(t, rows, args...).stderr, "--unit")
	rows += strings.ReplaceAll(generateBatchRows("a", "2", 6, 1), "a-2-", "a-1-")
	checkContains(t, runCommand(t, rows, args...).stderr, `add --unit "donor"`)
	result := runCommand(t, rows, append(args, "--unit", "donor")...)
	checkOmits(t, result.stderr, "--unit")
	checkContains(t, result.stdout, "typical")
}

func TestFCSKeywordsAreColumns(t *testing.T) {
	paths, err := filepath.Glob("../../examples/cytometry/tubes/H*.fcs")
	if err != nil {
		t.Fatal(err)
	}
	directory := t.TempDir()
	for i, path := range paths {
		contents, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		// The replacement has the same length, so the offsets hold. The first file has no date.
		text := strings.Replace(string(contents), "$COM/Simulated", fmt.Sprintf("$DATE/%d-JAN-27", 1+i%2), min(i, 1))
		if err := os.WriteFile(filepath.Join(directory, filepath.Base(path)), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	result := runCommand(
		t,
		"",
		"density",
		"fit",
		directory,
		"--value",
		"FSC-H",
		"--adjust",
		"$date",
		"--no-densities",
		"--csv",
	)
	checkContains(t, result.stdout, "for $date 1-JAN-27", "for $date 2-JAN-27", "$date is missing")
}

func TestPanelScoreAnchorsNewBatchByReference(t *testing.T) {
	addChannel := func(rows string) string {
		rng, text := random.NewStream(1, "second channel"), []byte("tube,role,batch,FS,SS\n")
		for line := range strings.Lines(rows) {
			text = fmt.Appendf(text, "%s,%.3f\n", strings.TrimSpace(line), 50+5*rng.NormFloat64())
		}
		return string(text)
	}
	modelPath := filepath.Join(t.TempDir(), "panel.dirigo")
	fit := runCommand(
		t,
		addChannel(generateBatchRows("control", "1", 20, 1)),
		"density",
		"fit",
		"-",
		"--value",
		"FS",
		"--value",
		"SS",
		"--adjust",
		"batch",
		"--no-densities",
		"--save",
		modelPath,
	)
	checkContains(t, fit.stderr, "Adjusted for factor(batch).")
	rows := addChannel(generateBatchRows("control", "2", 4, 1.3) + generateBatchRows("patient", "2", 3, 1.3))
	unanchored := runCommand(t, rows, "density", "score", modelPath, "-", "--csv")
	checkContains(t, unanchored.stdout, "too few subjects", "batch 2 has no control sample")
	anchored := runCommand(t, rows, "density", "score", modelPath, "-", "--csv", "--reference", "role=control")
	checkContains(t, anchored.stdout, "typical")
	checkOmits(t, anchored.stdout, "unusual", "too few subjects")
}
