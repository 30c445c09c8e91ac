package prometheus

import (
	"bufio"
	"fmt"
	"strings"
	"testing"
)

// stringLines implements raw.Lines.
type stringLines struct {
	*bufio.Scanner
	lineNumber int
}

func (s *stringLines) Next() bool {
	if !s.Scan() {
		return false
	}
	s.lineNumber++
	return true
}

func (s *stringLines) GetLineNumber() int { return s.lineNumber }

func (s *stringLines) Errorf(format string, args ...any) error {
	return fmt.Errorf("line %d: %w", s.lineNumber, fmt.Errorf(format, args...))
}

func TestQueryErrorsNameTheirLine(t *testing.T) {
	for text, expected := range map[string]string{
		"{\n\"status\":hello\n}":                "line 2: invalid JSON at character 10",
		"{\"data\":\n{\"result\":[\n":           "line 2: the JSON ends inside a value",
		"{\"data\":\n{\"result\":7}\n}":         `line 2: the JSON has "7"`,
		"{\"data\":{\"result\":[]}}\n{\"a\":1}": "line 2: more JSON follows",
		"{\"data\":\n{\"resultType\":[1,2]}\n}": "line 2: the JSON has \"[1,2]\"",
	} {
		_, err := ReadQuery("test.json", &stringLines{Scanner: bufio.NewScanner(strings.NewReader(text))}, Options{})
		if err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("%q: got %v, expected %q", text, err, expected)
		}
	}
}
