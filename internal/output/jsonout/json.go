// Package jsonout formats analysis results as JSON.
package jsonout

import (
	"encoding/json"
	"fmt"
	"io"
	"math"

	"github.com/dirigo/dirigo/internal/output/numfmt"
)

// Number is a float64 whose JSON is null for NaN, and "+inf" or "-inf" for an infinity.
type Number float64

// MarshalJSON implements json.Marshaler.
func (x Number) MarshalJSON() ([]byte, error) { return appendNumber(nil, float64(x)), nil }

// Numbers is a list of values, each encoded as a Number. A nil list is null.
type Numbers []float64

// MarshalJSON implements json.Marshaler.
func (xs Numbers) MarshalJSON() ([]byte, error) {
	if xs == nil {
		return []byte("null"), nil
	}
	out := append(make([]byte, 0, 2+20*len(xs)), '[')
	for i, x := range xs {
		if i > 0 {
			out = append(out, ',')
		}
		out = appendNumber(out, x)
	}
	return append(out, ']'), nil
}

// SchemaVersion is the schema_version of every command's JSON. It increases when a field is removed
// or changes its meaning, and not when one is added.
const SchemaVersion = 1

// NewVersionedWriter returns a writer that inserts schema_version as the first field of the one
// non-empty JSON object that is written to it, which may be streamed. It also escapes the control characters in strings.
func NewVersionedWriter(w io.Writer) io.Writer {
	return &versionedWriter{output: &escapingWriter{output: w}}
}

type versionedWriter struct {
	output  io.Writer
	started bool
}

// Write implements io.Writer.
func (w *versionedWriter) Write(buffer []byte) (int, error) {
	if w.started || len(buffer) == 0 {
		return w.output.Write(buffer)
	}
	if buffer[0] != '{' {
		return 0, fmt.Errorf("JSON output begins with %q, expected an object", buffer[0])
	}
	w.started = true
	if _, err := fmt.Fprintf(w.output, `{"schema_version":%d,`, SchemaVersion); err != nil {
		return 0, err
	}
	count, err := w.output.Write(buffer[1:])
	return count + 1, err
}

// WriteValue writes v as one line of JSON.
func WriteValue(w io.Writer, v any) error { return json.NewEncoder(w).Encode(v) }

func appendNumber(dst []byte, x float64) []byte {
	switch {
	case math.IsNaN(x):
		return append(dst, "null"...)
	case math.IsInf(x, 1):
		return append(dst, `"+inf"`...)
	case math.IsInf(x, -1):
		return append(dst, `"-inf"`...)
	}
	return numfmt.AppendShortest(dst, x)
}

// openArrayMember returns the JSON object of v without its closing brace, followed by the start of an array member.
func openArrayMember(v any, key string) ([]byte, error) {
	buffer, err := json.Marshal(v)
	if err != nil {
		return nil, err
	}
	return append(buffer[:len(buffer)-1], `,"`+key+`":[`...), nil
}

func appendComma(buffer []byte, index int) []byte {
	if index > 0 {
		return append(buffer, ',')
	}
	return buffer
}
