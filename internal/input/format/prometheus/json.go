package prometheus

import (
	"bytes"
	"cmp"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"io"

	"github.com/dirigo/dirigo/internal/input/raw"
)

// A lineReader adapts raw.Lines to io.Reader. No Read crosses a line ending, so the current
// line is the one that a decoder has reached.
type lineReader struct {
	lines      raw.Lines
	buffer     bytes.Buffer
	lineOffset int64 // of the current line in the stream
	endOffset  int64 // of the next line
}

func (r *lineReader) Read(p []byte) (int, error) {
	if r.buffer.Len() == 0 {
		if !r.lines.Next() {
			return 0, cmp.Or(r.lines.Err(), io.EOF)
		}
		r.buffer.Write(r.lines.Bytes())
		r.buffer.WriteByte('\n')
		r.lineOffset = r.endOffset
		r.endOffset += int64(r.buffer.Len())
	}
	return r.buffer.Read(p)
}

// A jsonReader walks a JSON document. It keeps its first error, after which its methods do nothing.
type jsonReader struct {
	source  *lineReader
	decoder *jsontext.Decoder
	scalar  []byte // the buffer of readScalar
	err     error  // names the file and the line
}

func newJSONReader(lines raw.Lines) *jsonReader {
	source := &lineReader{lines: lines}
	return &jsonReader{source: source, decoder: jsontext.NewDecoder(source, jsontext.AllowDuplicateNames(true))}
}

// setError records err with its position, unless err is nil or an error is already recorded.
func (r *jsonReader) setError(err error) {
	if err == nil || r.err != nil {
		return
	}
	lines := r.source.lines
	syntaxErr, isSyntaxErr := errors.AsType[*jsontext.SyntacticError](err)
	switch {
	case lines.Err() != nil && errors.Is(err, lines.Err()):
		r.err = lines.Err()
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		r.err = lines.Errorf("the JSON ends inside a value, so the file is cut short; copy or export it again")
	case isSyntaxErr:
		r.err = lines.Errorf(
			"invalid JSON at character %d: %w; correct it",
			max(0, syntaxErr.ByteOffset-r.source.lineOffset)+1,
			syntaxErr.Err,
		)
	default:
		r.err = lines.Errorf("%w", err)
	}
}

func (r *jsonReader) readDelimiter(expected jsontext.Kind) {
	if r.err != nil {
		return
	}
	token, err := r.decoder.ReadToken()
	if err == nil && token.Kind() != expected {
		err = fmt.Errorf(
			"the JSON has %s where a query response has %q; query it again",
			raw.QuoteText(token.String()),
			expected.String(),
		)
	}
	r.setError(err)
}

// readScalar returns a string's contents, or a number or literal as written. The result is valid until the next read.
func (r *jsonReader) readScalar() []byte {
	if r.err != nil {
		return nil
	}
	value, err := r.decoder.ReadValue()
	switch value.Kind() {
	case '"':
		r.scalar, err = jsontext.AppendUnquote(r.scalar[:0], value)
		value = r.scalar
	case '{', '[':
		err = fmt.Errorf(
			"the JSON has %s where a query response has a string or a number; query it again",
			raw.QuoteText([]byte(value)),
		)
	}
	r.setError(err)
	return value
}

// readObject calls readMember with each member's name, which is valid until readMember reads the value.
func (r *jsonReader) readObject(readMember func(name []byte)) {
	r.readDelimiter('{')
	for r.err == nil && r.decoder.PeekKind() != '}' {
		readMember(r.readScalar())
	}
	r.readDelimiter('}')
}

// readArray calls readElement with each index, and readElement must read that element.
func (r *jsonReader) readArray(readElement func(index int)) {
	r.readDelimiter('[')
	for i := 0; r.err == nil && r.decoder.PeekKind() != ']'; i++ {
		readElement(i)
	}
	r.readDelimiter(']')
}

func (r *jsonReader) skipValue() {
	if r.err == nil {
		r.setError(r.decoder.SkipValue())
	}
}

// checkEnd records an error if anything follows the top-level value.
func (r *jsonReader) checkEnd() {
	if r.err != nil {
		return
	}
	_, err := r.decoder.ReadToken()
	if err != io.EOF { //nolint:errorlint // the decoder returns io.EOF itself at a clean end
		r.setError(cmp.Or(err, errors.New("more JSON follows the response; give each response its own file")))
	}
}
