package option

import (
	"errors"
	"fmt"
	"io"
	"testing"
)

func TestFormatReachesWrappedOptions(t *testing.T) {
	inner := Errorf("%w; add %v or %v", io.EOF, Missing.With("-1"), Wide)
	err := errors.Join(fmt.Errorf("a.csv: %w", Errorf("row 2: %w", inner)), io.ErrClosedPipe)
	formatter := func(s Setting) string { return "<" + string(s.Name) + s.Value + ">" }
	for expected, formatter := range map[string]Formatter{
		"a.csv: row 2: EOF; add <Missing-1> or <Wide>\n":              formatter,
		"a.csv: row 2: EOF; add option Missing = -1 or option Wide\n": nil,
	} {
		actual := Format(err, formatter)
		if actual != expected+io.ErrClosedPipe.Error() {
			t.Errorf("got %q, expected the prefix %q", actual, expected)
		}
	}
	if !errors.Is(err, io.EOF) {
		t.Error("the error does not wrap its argument")
	}
}
