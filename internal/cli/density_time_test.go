package cli

import (
	"encoding/csv"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/dirigo/dirigo/internal/numeric/random"
)

// generateTimedTable has a value every 30 s for 12 hours, in three forms of time. The last hour is 3 SD higher.
func generateTimedTable() string {
	rng := random.NewStream(1, "windows")
	start := time.Date(2024, 3, 1, 0, 0, 0, 0, time.UTC).In(time.FixedZone("", 19800))
	var table strings.Builder
	table.WriteString("host,at,unix_ms,elapsed,ms\n")
	for i := range 12 * 120 {
		instant := start.Add(time.Duration(i) * 30 * time.Second)
		fmt.Fprintf(&table, "=a,%s,%d,%d,%.3f\n", instant.Format(time.RFC3339), instant.UnixMilli(), 30*i,
			100+15*float64(i/(11*120))+5*rng.NormFloat64())
	}
	return table.String()
}

type windowsOutput struct {
	Subjects []struct {
		Subject, Verdict string
		N                int
	}
}

func TestTimeWindowsAreSubjects(t *testing.T) {
	for args, expected := range map[string]string{
		"--time at --every 1h":                                 "2024-03-01T11:00",
		"--time unix_ms --every 60m":                           "2024-03-01T11:00",
		"--time elapsed --every 3600":                          "39600",
		"--time at --every 1h --subject host":                  "host==a,at=2024-03-01T11:00",
		"--time at --every 1h --reference at<2024-03-01T10:00": "2024-03-01T11:00",
	} {
		model := filepath.Join(t.TempDir(), "model.json")
		fitArgs := append(strings.Fields("density fit - --value ms --no-densities "+args), "--save", model)
		for _, command := range [][]string{fitArgs, {"density", "score", model, "-", "--no-densities"}} {
			var got windowsOutput
			runJSON(t, &got, generateTimedTable(), command...)
			if len(got.Subjects) != 12 {
				t.Fatalf("%v: got %+v", command, got)
			}
			last := got.Subjects[11]
			if last.Subject != expected || last.N != 120 || last.Verdict != "unusual" {
				t.Errorf("%v: got %+v, expected %s", command, last, expected)
			}
		}
	}
}

func TestTimeWindowErrors(t *testing.T) {
	for args, expected := range map[string]string{
		"--time at":                   "need both --time COL and --every",
		"--time at --every soon":      `--every "soon" is not a length`,
		"--time at --every 60":        "row 2",
		"--time elapsed --every 1h":   "in the column's own units",
		"--time file --every 1h":      "--time file is not a column",
		"--time at --every 1h --wide": "excludes --wide",
	} {
		got := runCommand(t, generateTimedTable(), strings.Fields("density fit - --value ms "+args)...)
		if got.status == 0 || !strings.Contains(got.stderr, expected) {
			t.Errorf("%s: got %+v, expected %q", args, got, expected)
		}
	}
}

func TestDistancesAndTimeFigures(t *testing.T) {
	directory := t.TempDir()
	path := filepath.Join(directory, "distances.csv")
	if err := os.WriteFile(path, []byte("subject,ms\na,1\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	args := append(strings.Fields("density fit - --value ms --time at --every 1h --distance wasserstein"),
		"--plots", filepath.Join(directory, "plots"), "--distances", path)
	got := runCommand(t, generateTimedTable(), args...)
	if !strings.Contains(got.stderr, "is not a matrix of distances") {
		t.Fatalf("a table of data was not protected: %+v", got)
	}
	path = filepath.Join(directory, "matrix.csv")
	args[len(args)-1] = path
	got = runCommand(t, generateTimedTable(), args...)
	text, err := os.ReadFile(path)
	if err != nil || got.status != 0 {
		t.Fatalf("%v; got %+v", err, got)
	}
	if err := distancesKind.checkExistingFile(path); err != nil {
		t.Error(err)
	}
	records, err := csv.NewReader(strings.NewReader(string(text))).ReadAll()
	if err != nil || len(records) != 13 {
		t.Fatalf("%v; got %s", err, text)
	}
	for i := 1; i < 12; i++ {
		distance, _ := strconv.ParseFloat(records[i][12], 64) // the shift, with a standard error of 0.65
		if math.Abs(distance-15) > 2.6 || records[i][i] != "0" || records[12][i] != records[i][12] {
			t.Errorf("got row %v", records[i])
		}
	}
	for _, name := range []string{"time-windows.svg", "subject-map.svg"} {
		if _, err := os.Stat(filepath.Join(directory, "plots", name)); err != nil {
			t.Error(err)
		}
	}
}
