package subjects

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/dirigo/dirigo/internal/input/option"
	"github.com/dirigo/dirigo/internal/input/schema"
	"github.com/dirigo/dirigo/internal/input/table"
)

// readText reads contents from standard input as subjects.
func readText(t testing.TB, contents string, opts table.Options, layout schema.Layout) (*Data, error) {
	t.Helper()
	opts.FormatOption = formatAsFlag
	opts.Stdin = strings.NewReader(contents)
	return ReadSubjects(t.Context(), []string{"-"}, opts, layout)
}

// formatData formats data on one line: "a: 1.5 2x3 4..5x2 NA=1; b: ...", with " | " between cohorts.
func formatData(data *Data, err error) string {
	if err != nil {
		return "error: " + option.Format(err, formatAsFlag)
	}
	var cohorts []string
	for _, c := range data.Cohorts {
		var subjects []string
		for _, s := range c.Subjects {
			text := strings.Join(append(slices.Clone(c.Values), s.Name), "/")
			for _, name := range slices.Sorted(maps.Keys(s.Attributes)) {
				text += "[" + s.Attributes[name] + "]"
			}
			text += ":"
			for interval := range s.Sample.Intervals() {
				text += fmt.Sprintf(" %.10g", interval.Lower)
				if interval.Upper != interval.Lower {
					text += fmt.Sprintf("..%.10g", interval.Upper)
				}
				if interval.Count != 1 {
					text += fmt.Sprintf("x%.10g", interval.Count)
				}
			}
			missing := s.Sample.Missing()
			for _, reason := range slices.Sorted(maps.Keys(missing)) {
				text += fmt.Sprintf(" %s=%d", reason, missing[reason])
			}
			subjects = append(subjects, text)
		}
		cohorts = append(cohorts, strings.Join(subjects, "; "))
	}
	return strings.Join(cohorts, " | ")
}

// A readCase is a file's contents and the expected result of formatData. An expected value that starts with "error:
// " is a list of substrings, separated by "...".
type readCase struct {
	name, contents, expected string
	opts                     table.Options
	layout                   schema.Layout
}

func checkCases(t *testing.T, cases []readCase) {
	t.Helper()
	for _, c := range cases {
		checkResult(t, c.name, formatData(readText(t, c.contents, c.opts, c.layout)), c.expected)
	}
}

func checkResult(t *testing.T, name, actual, expected string) {
	t.Helper()
	ok := actual == expected
	if parts, isError := strings.CutPrefix(expected, "error: "); isError && strings.HasPrefix(actual, "error: ") {
		ok = !slices.ContainsFunc(
			strings.Split(parts, "..."),
			func(part string) bool { return !strings.Contains(actual, part) },
		)
	}
	if !ok {
		t.Errorf("%s:\n got %s\nwant %s", name, actual, expected)
	}
}

func requireValue[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func requireNoError(t testing.TB, errs ...error) {
	t.Helper()
	for _, err := range errs {
		if err != nil {
			t.Fatal(err)
		}
	}
}

func compressGzip(contents string) string {
	var compressed bytes.Buffer
	w := gzip.NewWriter(&compressed)
	requireValue(w.Write([]byte(contents)))
	requireValue(0, w.Close())
	return compressed.String()
}

// writeTempFiles writes pairs of a relative path and contents, and returns their temporary directory.
func writeTempFiles(t *testing.T, files ...string) string {
	t.Helper()
	root := t.TempDir()
	for pair := range slices.Chunk(files, 2) {
		path := filepath.Join(root, pair[0])
		requireNoError(t, os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(pair[1]), 0o600))
	}
	return root
}

var wordBoundary = regexp.MustCompile(`([a-z])([A-Z])`)

// formatAsFlag formats an option in kebab case, so that the tests detect an option that bypasses the formatter.
func formatAsFlag(setting option.Setting) string {
	name := strings.ToLower(wordBoundary.ReplaceAllString(string(setting.Name), "$1-$2"))
	if name == "metric" {
		name = "value"
	}
	return strings.TrimSpace("--" + name + " " + setting.Value)
}
