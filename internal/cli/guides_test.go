package cli

import (
	"cmp"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/dirigo/dirigo/internal/testutil"
)

// Relative tolerances between a documented number and the printed one. There is no absolute tolerance, because any
// useful one would make all small p-values equal.
const (
	// deterministicTolerance applies to a "console" block. It requires a number of up to three significant digits to
	// be exact, and allows for floating-point differences between processors in later digits.
	deterministicTolerance = 0.001
	// monteCarloTolerance applies to a "console monte-carlo" block, which shows MCMC estimates. Floating-point
	// differences make chains diverge between processors, as a change of seed does. Between seeds, the documented
	// estimates differ by at most half of this tolerance.
	monteCarloTolerance = 0.1
)

// ellipsisToken in a documented line matches any sequence of printed tokens.
const ellipsisToken = "..."

// consoleExample is one documented command, with its abridged output.
type consoleExample struct {
	command        string
	expectedLines  []string
	expectedStatus string
	tolerance      float64
}

// splitOutputTokens splits line at spaces, commas and parentheses.
func splitOutputTokens(line string) []string {
	return strings.FieldsFunc(line, func(r rune) bool { return strings.ContainsRune(" ,()", r) })
}

// matchWithinTolerance reports whether two tokens are equal, or are numbers whose relative difference is at most
// tolerance. Two integers must be equal, because most are counts.
func matchWithinTolerance(expected, actual string, tolerance float64) bool {
	if expected == actual {
		return true
	}
	if !strings.ContainsAny(expected+actual, ".e") {
		return false
	}
	x, err := strconv.ParseFloat(expected, 64)
	if err != nil {
		return false
	}
	y, err := strconv.ParseFloat(actual, 64)
	if err != nil {
		return false
	}
	return math.Abs(x-y) <= tolerance*min(math.Abs(x), math.Abs(y))
}

// matchOutputTokens reports whether the tokens of a documented line match those of a printed line.
func matchOutputTokens(expected, actual []string, tolerance float64) bool {
	if len(expected) == 0 {
		return len(actual) == 0
	}
	if expected[0] == ellipsisToken {
		if matchOutputTokens(expected[1:], actual, tolerance) {
			return true
		}
		return len(actual) > 0 && matchOutputTokens(expected, actual[1:], tolerance)
	}
	if len(actual) == 0 || !matchWithinTolerance(expected[0], actual[0], tolerance) {
		return false
	}
	return matchOutputTokens(expected[1:], actual[1:], tolerance)
}

// findUnmatchedLines returns the expected lines that do not occur, in order, in actualLines.
func findUnmatchedLines(expectedLines, actualLines []string, tolerance float64) []string {
	var unmatchedLines []string
	for _, expected := range expectedLines {
		index := slices.IndexFunc(actualLines, func(actual string) bool {
			return matchOutputTokens(splitOutputTokens(expected), splitOutputTokens(actual), tolerance)
		})
		if index < 0 {
			unmatchedLines = append(unmatchedLines, expected)
		}
		actualLines = actualLines[index+1:]
	}
	return unmatchedLines
}

// parseConsoleExamples returns each "$ dirigo" command in the console blocks of markdown. The expected exit status
// is 0, unless "$ echo $?" shows another.
func parseConsoleExamples(t *testing.T, markdown string) []consoleExample {
	t.Helper()
	tolerances := map[string]float64{"": deterministicTolerance, " monte-carlo": monteCarloTolerance}
	var examples []consoleExample
	for _, block := range strings.Split(strings.ReplaceAll(markdown, "\r", ""), "```console")[1:] {
		block, _, _ = strings.Cut(block, "```")
		attribute, transcript, _ := strings.Cut(block, "\n")
		tolerance, ok := tolerances[attribute]
		if !ok {
			t.Fatalf("console block has the unknown attribute %q", attribute)
		}
		if !strings.HasPrefix(transcript, "$ dirigo ") {
			t.Fatalf("console block does not start with a dirigo command:\n%s", transcript)
		}
		for _, step := range strings.Split(strings.ReplaceAll(transcript, " \\\n", " "), "$ dirigo ")[1:] {
			command, output, _ := strings.Cut(step, "\n")
			output, status, _ := strings.Cut(output, "$ echo $?\n")
			example := consoleExample{
				command:        command,
				expectedStatus: cmp.Or(strings.TrimSpace(status), "0"),
				tolerance:      tolerance,
			}
			for line := range strings.Lines(output) {
				line = strings.TrimSpace(line)
				if line != "" && line != ellipsisToken {
					example.expectedLines = append(example.expectedLines, line)
				}
			}
			examples = append(examples, example)
		}
	}
	return examples
}

// checkConsoleExamples runs the commands of a page in workingDirectory, and compares their exit status and output with
// the documented ones. pagePath is relative to the repository root.
func checkConsoleExamples(t *testing.T, pagePath, workingDirectory string) {
	t.Helper()
	markdown, err := os.ReadFile(filepath.Join("../..", pagePath))
	if err != nil {
		t.Fatal(err)
	}
	examples := parseConsoleExamples(t, string(markdown))
	if len(examples) == 0 {
		t.Fatalf("%s has no console blocks", pagePath)
	}
	t.Chdir(workingDirectory)
	for _, example := range examples {
		result := runCommand(t, "", strings.Fields(strings.ReplaceAll(example.command, "'", ""))...)
		if strconv.Itoa(result.status) != example.expectedStatus {
			t.Errorf(
				"%s: exit status %d, expected %s: %s",
				example.command,
				result.status,
				example.expectedStatus,
				result.stderr,
			)
		}
		output := result.stderr + result.stdout
		unmatchedLines := findUnmatchedLines(example.expectedLines, strings.Split(output, "\n"), example.tolerance)
		if len(unmatchedLines) > 0 {
			t.Errorf("%s: %s: no match at relative tolerance %g for:\n%s\n\nactual output:\n%s",
				pagePath, example.command, example.tolerance, strings.Join(unmatchedLines, "\n"), output)
		}
	}
}

// TestGuideOutputMatchesCommands runs each page in a copy of its example directory, because the commands write files.
func TestGuideOutputMatchesCommands(t *testing.T) {
	for _, testCase := range []struct{ pagePath, exampleDirectory string }{
		{"docs/guide-cytometry.md", "cytometry"},
		{"docs/guide-genetics.md", "genetics"},
		{"docs/guide-latency.md", "latency"},
		{"docs/guide-reaction-times.md", "reaction-times"},
		{"docs/r-and-python.md", "cytometry"},
	} {
		t.Run(filepath.Base(testCase.pagePath), func(t *testing.T) {
			workingDirectory := t.TempDir()
			if err := os.CopyFS(workingDirectory, os.DirFS("../../examples/"+testCase.exampleDirectory)); err != nil {
				t.Fatal(err)
			}
			checkConsoleExamples(t, testCase.pagePath, workingDirectory)
		})
	}
}

func TestReadmeOutputMatchesCommands(t *testing.T) {
	checkConsoleExamples(t, "README.md", "../..")
}

func TestRealDataOutputMatchesCommands(t *testing.T) {
	for _, pagePath := range []string{"docs/compare.md", "docs/popgen-examples.md"} {
		t.Run(filepath.Base(pagePath), func(t *testing.T) {
			checkConsoleExamples(t, pagePath, testutil.GetSharedPath(t, "data"))
		})
	}
}

func TestMatchWithinTolerance(t *testing.T) {
	for _, testCase := range []struct {
		documented, printed                       string
		expectedDeterministic, expectedMonteCarlo bool
	}{
		{"5.5e-05", "5.5e-05", true, true},
		{"5.5e-05", "0.000055", true, true},
		{"5.5e-05", "5.6e-05", false, true},
		{"5.5e-05", "0.001", false, false},
		{"5.5e-05", "5.5e-06", false, false},
		{"1e-05", "2e-05", false, false},
		{"446.8", "446.9", true, true},
		{"0.998", "0.999", false, true},
		{"0.2", "0.219", false, true},
		{"0.2", "0.221", false, false},
		{"1", "0.99", false, true},
		{"1", "0.6", false, false},
		{"0", "1e-300", false, false},
		{"4.7", "-4.7", false, false},
		{"3538", "3539", false, false},
		{"+inf", "+inf", true, true},
		{"+inf", "-inf", false, false},
		{"+inf", "1e+300", false, false},
		{"NaN", "0.5", false, false},
		{"-", "0.5", false, false},
		{"7%", "9%", false, false},
		{"web-03", "web-07", false, false},
	} {
		for tolerance, expected := range map[float64]bool{
			deterministicTolerance: testCase.expectedDeterministic,
			monteCarloTolerance:    testCase.expectedMonteCarlo,
		} {
			forward := matchWithinTolerance(testCase.documented, testCase.printed, tolerance)
			reverse := matchWithinTolerance(testCase.printed, testCase.documented, tolerance)
			if forward != expected || reverse != expected {
				t.Errorf("%q and %q at tolerance %g: got %v (%v with the arguments swapped), expected %v",
					testCase.documented, testCase.printed, tolerance, forward, reverse, expected)
			}
		}
	}
}

func TestMatchOutputTokensWithEllipsis(t *testing.T) {
	printed := splitOutputTokens("P02  1000  -4.7  5.5e-05  unusual  7% of values (reference 0.04)")
	for documented, expected := range map[string]bool{
		"P02 ... unusual  7% ...":        true,
		"P02 ... 1000 -4.7 5.5e-05 ...":  true,
		"... (reference 0.04001)":        true,
		"P02 ... unusual  9% ...":        false,
		"P02 ... 0.001  unusual ...":     false,
		"P02  999 ...":                   false,
		"P03 ... unusual ...":            false,
		"P02 ... typical ...":            false,
		"P02 ... unusual":                false,
		"... (reference 0.04) and other": false,
	} {
		actual := matchOutputTokens(splitOutputTokens(documented), printed, deterministicTolerance)
		if actual != expected {
			t.Errorf("%q: got %v, expected %v", documented, actual, expected)
		}
	}
}

func TestFindUnmatchedLinesRequiresOrder(t *testing.T) {
	documented := []string{"b 2", "d 4", "a 1", "c 3", "c 3"}
	actual := findUnmatchedLines(documented, []string{"a 1", "b 2", "c 3"}, deterministicTolerance)
	expected := []string{"d 4", "a 1", "c 3"}
	if !slices.Equal(actual, expected) {
		t.Errorf("unmatched lines: got %q, expected %q", actual, expected)
	}
}

func TestParseConsoleExamples(t *testing.T) {
	const markdown = "```console\n$ dirigo a \\\n--b\nfirst\n...\n\nlast\n$ echo $?\n4\n$ dirigo c\n```\n" +
		"```sh\n$ dirigo ignored\n```\n```console monte-carlo\r\n$ dirigo d\r\n0.5\r\n```\n"
	expected := []consoleExample{
		{"a --b", []string{"first", "last"}, "4", deterministicTolerance},
		{"c", nil, "0", deterministicTolerance},
		{"d", []string{"0.5"}, "0", monteCarloTolerance},
	}
	actual := parseConsoleExamples(t, markdown)
	equal := slices.EqualFunc(actual, expected, func(a, b consoleExample) bool {
		return a.command == b.command && slices.Equal(a.expectedLines, b.expectedLines) &&
			a.expectedStatus == b.expectedStatus && a.tolerance == b.tolerance
	})
	if !equal {
		t.Errorf("got %+v, expected %+v", actual, expected)
	}
}

func TestFailOnUnusualReportsTooFewSubjects(t *testing.T) {
	const command = "density fit ../../examples/latency/fleet.prom --where instance=web-01 --where instance=web-03 --fail-on-unusual"
	result := runCommand(t, "", strings.Fields(command)...)
	if result.status != 1 || !strings.Contains(result.stderr, "among only 2 subjects") {
		t.Errorf("got %+v, expected exit status 1 and an error that gives the subject count", result)
	}
}
