package cli

import (
	"encoding/xml"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/dirigo/dirigo/internal/numeric/random"
)

// generateFigureTable has eight subjects in two groups; the first has the given name.
func generateFigureTable(name string) string {
	rng := random.NewStream(1, "figures")
	text := "subject,group,value\n"
	for i := range 8 {
		for range 25 {
			text += fmt.Sprintf("%s,%c,%.3f\n", name, 'a'+i%2, 50+5*rng.NormFloat64())
		}
		name = fmt.Sprint("s", i+2)
	}
	return text
}

func readText(t *testing.T, path ...string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(path...))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestEveryCommandWritesItsFigures(t *testing.T) {
	values := writeTempFile(t, "values.csv", generateFigureTable("../../x"))
	model := filepath.Join(t.TempDir(), "model")
	counts := writeTempFile(
		t,
		"counts.csv",
		"sample,A,B,O\nn,30,10,60\ns,20,25,50\ne,45,5,40\nw,10,10,90\nnone,0,0,0\n",
	)
	same := writeTempFile(t, "same.csv", "sample,A,B\nn,5,5\ns,5,5\n")
	phenotypes := writeTempFile(t, "abo.csv", "sample,A,B,AB,O\nn,44,11,4,41\ns,30,20,6,44\n")
	const fit = "alpha0 densities densities-by-group distance-boxes distance-ecdf distance-simulated farthest histograms-1 misfit ranks stick-breaking worst-fits"
	for _, c := range []struct{ command, figures string }{
		{"density fit VALUES --csv --save MODEL", fit},
		{"density score MODEL VALUES --json", fit},
		{"density fit VALUES --by group --no-verdicts", "distance-between-fits fit-1-densities fit-2-densities"},
		{"density fit VALUES --where subject=s2", "histograms-1 subject-1 worst-fits"},
		{"density compare VALUES --group group", "decile-differences deciles densities distance-simulated group-2-ranks group-1-histograms-1"},
		{"density compare VALUES --group group --no-distances", "decile-differences"},
		{"simplex posterior --counts 5,2 --tilt selection:-1", "intervals prior-posterior"},
		{"simplex posterior --counts 5,2,0 --alpha 1e-5", "intervals prior-posterior"},
		{"simplex posterior --counts 5,2,0,1 --alpha 1,1,0,1", "intervals"},
		{"simplex sample --alpha 2,1,3 -n 4100 --log", "draws intervals"},
		{"simplex sample --alpha 2,1 -n 1", "draws"},
		{"simplex fit COUNTS --tilt selection", "intervals samples sigma-profile"},
		{"simplex fit COUNTS --method hierarchical", "intervals ranks samples"},
		{"simplex fit SAME --tilt exp-selection", "intervals samples"},
		{"simplex fit PHENOTYPES --data counts --dominance A>O,B>O", "intervals samples"},
		{"simplex selection COUNTS --csv", "fnd sigma"},
	} {
		args := strings.Fields(c.command)
		for i, arg := range args {
			if path, ok := map[string]string{"VALUES": values, "MODEL": model, "COUNTS": counts, "SAME": same, "PHENOTYPES": phenotypes}[arg]; ok {
				args[i] = path
			}
		}
		if args[0] == "density" {
			args = append(args, "--subject", "subject")
		}
		if args[0] == "density" && args[1] != "score" { // the concentrations are the slowest to converge
			args = append(args, "--alpha0", "5", "--alpha00", "1")
		}
		directory := filepath.Join(t.TempDir(), "new", "figures")
		withoutFigures := runCommand(t, "", args...)
		got := runCommand(t, "", append(args, "--plots", directory, "--report", filepath.Join(directory, "r.html"))...)
		if got.status != 0 || got.stdout != withoutFigures.stdout {
			t.Errorf(
				"%s: status %d, %s; the output is the same as without figures: %v",
				c.command,
				got.status,
				got.stderr,
				got.stdout == withoutFigures.stdout,
			)
			continue
		}
		for name := range strings.FieldsSeq(c.figures) {
			if err := xml.Unmarshal(
				[]byte(readText(t, directory, name+".svg")),
				new(struct{}),
			); err != nil ||
				!strings.Contains(readText(t, directory, captionsFile), name+"\n") {
				t.Errorf("%s: %s has no caption, or %v", c.command, name, err)
			}
		}
		files, _ := os.ReadDir(directory)
		for _, file := range files {
			text, _, _ := strings.Cut(readText(t, directory, file.Name()), "<script>")
			formatError := regexp.MustCompile(`.{0,40}(NaN|Inf\b|%!).{0,40}`).FindString(text)
			if formatError != "" {
				t.Errorf("%s: %s has %q", c.command, file.Name(), formatError)
			}
		}
		page := readText(t, directory, "r.html")
		if !strings.Contains(page, "with seed 1.") || !strings.Contains(page, "dirigo "+args[0]+" "+args[1]) {
			t.Errorf("%s: the page does not say how it was made", c.command)
		}
	}
}

func TestFiguresWarnOfNonConvergenceAndMissingGlyphs(t *testing.T) {
	directory := t.TempDir()
	got := runCommand(
		t,
		generateFigureTable("東京"),
		"density",
		"fit",
		"-",
		"--subject",
		"subject",
		"--plot-group",
		"group",
		"--max-iterations",
		"20",
		"--plots",
		directory,
		"--plot-format",
		"PDF,svg",
	)
	if got.status != statusNotConverged || !strings.Contains(got.stderr, "東京") ||
		!strings.Contains(got.stderr, "code points") {
		t.Errorf("got %+v", got)
	}
	svg := readText(t, directory, "densities-by-group.svg")
	if !strings.Contains(svg, "has not converged") || !strings.Contains(svg, ">b (4)<") {
		t.Errorf("got %s", svg)
	}
	if !strings.HasPrefix(readText(t, directory, "densities.pdf"), "%PDF") {
		t.Error("densities.pdf is no PDF")
	}
}

func TestFigurePathsAreCheckedBeforeTheFit(t *testing.T) {
	const invalidTable = "not,a\nusable,table\n"
	input := writeTempFile(t, "data.html", invalidTable)
	directory := filepath.Dir(input)
	for message, flags := range map[string][]string{
		"it is an input; name another file":      {"--report", input},
		"ends in .html":                          {"--report", filepath.Join(directory, "b.csv")},
		"cannot write " + directory:              {"--report", filepath.Join(directory, "absent", "r.html")},
		"cannot write " + input:                  {"--plots", input},
		"it is an input; name another directory": {directory, "--plots", directory},
		"two outputs":                            {"--report", input + ".html", "--save", input + ".html"},
		"is not svg, png or pdf":                 {"--plots", directory, "--plot-format", "jpg"},
		"no column holds":                        {"--plots", filepath.Join(directory, "new", "figures"), "--save", filepath.Join(directory, "new", "model")},
		"needs a directory":                      {"--plot-format", "png"},
		"add --report or --plots":                {"--plot-group", "g"},
	} {
		got := runCommand(t, "", slices.Concat([]string{"density", "fit", input}, flags)...)
		if got.status == 0 || !strings.Contains(got.stderr, message) {
			t.Errorf("%v: got %+v, expected %q", flags, got, message)
		}
	}
	files, _ := os.ReadDir(directory)
	if len(files) != 1 || readText(t, input) != invalidTable {
		t.Errorf("the directory now holds %v", files)
	}
}

func TestQuoteCommandLine(t *testing.T) {
	got := quoteCommandLine([]string{"fit", "a b.csv", "--where", "x=it's", "", "a$b"})
	expected := `dirigo fit 'a b.csv' --where 'x=it'\''s' '' 'a$b'`
	if got != expected {
		t.Errorf("got %s, expected %s", got, expected)
	}
}
