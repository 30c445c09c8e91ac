package raw

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/dirigo/dirigo/internal/input/option"
)

// Text reads a file as lines of valid UTF-8, converting its encoding and line endings. Use Next, or use it as an
// io.Reader in which every line ends in "\n".
type Text struct {
	Name string // for messages

	file    io.Closer
	decoded io.Reader
	Buffer  []byte
	// Buffer[Start:LinesEnd] holds validated, unconsumed lines, and Buffer[LinesEnd:end] an incomplete line.
	// A parser may read the lines in place and advance Start.
	Start, LinesEnd, end int
	afterCR              bool
	validatedLineCount   int
	line                 []byte
	lineNumber           int
	err                  error // io.EOF at the end
}

// NewText returns a Text that decodes file and closes it on Close. A byte-order mark overrides encoding, and ""
// means UTF-8. bufferSize is the initial size of the buffer.
func NewText(name string, file io.ReadCloser, encoding string, bufferSize int) (*Text, error) {
	var decoder transform.Transformer = transform.Nop
	if encoding != "" {
		known, err := htmlindex.Get(encoding)
		if err != nil {
			return nil, option.Errorf(
				"%v %q is not known; try windows-1252, latin2, macintosh, shift_jis, gbk or utf-16le",
				option.Encoding,
				encoding,
			)
		}
		if known != unicode.UTF8 { // the UTF-8 decoder would silently replace invalid bytes
			decoder = known.NewDecoder()
		}
	}
	decoded := transform.NewReader(file, unicode.BOMOverride(decoder))
	return &Text{Name: name, file: file, decoded: decoded, Buffer: make([]byte, bufferSize)}, nil
}

// Next moves to the next line. It returns false at the end, or on an error that Err then reports.
func (t *Text) Next() bool {
	if t.Start == t.LinesEnd && !t.FillBuffer() {
		return false
	}
	length := bytes.IndexByte(t.Buffer[t.Start:t.LinesEnd], '\n')
	t.line = t.Buffer[t.Start : t.Start+length]
	t.Start += length + 1
	t.lineNumber++
	return true
}

// Bytes returns the line without its ending. It is valid until the next call of Next.
func (t *Text) Bytes() []byte { return t.line }

// GetLineNumber returns the line's number, counted from 1.
func (t *Text) GetLineNumber() int { return t.lineNumber }

// Err returns the error that ended the reading, if any. It names the file.
func (t *Text) Err() error {
	if t.Start < t.LinesEnd || errors.Is(t.err, io.EOF) {
		return nil
	}
	return t.err
}

// Errorf returns an error that names the file and the current line.
func (t *Text) Errorf(format string, args ...any) error {
	return fmt.Errorf("%s, line %d: %w", t.Name, t.lineNumber, option.Errorf(format, args...))
}

// PeekLines returns the next complete lines without consuming them: at least 32 kB, unless the file ends first.
func (t *Text) PeekLines() []byte {
	for t.LinesEnd-t.Start < 32<<10 && t.FillBuffer() {
	}
	return t.Buffer[t.Start:t.LinesEnd]
}

// Read implements io.Reader.
func (t *Text) Read(p []byte) (int, error) {
	if t.Start == t.LinesEnd && !t.FillBuffer() {
		return 0, t.err
	}
	n := copy(p, t.Buffer[t.Start:t.LinesEnd])
	t.Start += n
	return n, nil
}

// Close closes the file.
func (t *Text) Close() error { return t.file.Close() }

// FillBuffer appends complete lines to the unconsumed ones, and reports whether it added any. It moves the buffer's
// contents.
func (t *Text) FillBuffer() bool {
	t.end = copy(t.Buffer, t.Buffer[t.Start:t.end])
	t.LinesEnd = t.LinesEnd - t.Start
	t.Start = 0
	for t.err == nil {
		if t.end > len(t.Buffer)/2 && !t.growBuffer() {
			return false
		}
		from := t.end
		t.readDecoded()
		last := bytes.LastIndexByte(t.Buffer[from:t.end], '\n')
		if last >= 0 {
			return t.validateLines(from + last + 1)
		}
	}
	return false
}

func (t *Text) growBuffer() bool {
	if len(t.Buffer) < MaxLineBytes {
		t.Buffer = append(make([]byte, 0, 2*len(t.Buffer)), t.Buffer...)[:2*len(t.Buffer)]
	} else if t.end >= MaxLineBytes-1 {
		t.err = fmt.Errorf(
			"%s, line %d: the line is longer than the limit of %d MB; is this a text file with a row a line?",
			t.Name,
			t.validatedLineCount+1,
			MaxLineBytes>>20,
		)
	}
	return t.err == nil
}

// readDecoded fills the buffer, except for one byte reserved for a missing final newline.
func (t *Text) readDecoded() {
	var err error
	end := t.end
	for end < len(t.Buffer)-1 && err == nil {
		var n int
		n, err = t.decoded.Read(t.Buffer[end : len(t.Buffer)-1])
		end += n
	}
	t.end += t.normalizeLineEndings(t.Buffer[t.end:end])
	switch {
	case errors.Is(err, io.EOF):
		t.err = io.EOF
		if t.end > t.LinesEnd && t.Buffer[t.end-1] != '\n' {
			t.Buffer[t.end] = '\n'
			t.end++
		}
	case err != nil:
		t.err = WrapFileError(t.Name, err)
	}
}

// normalizeLineEndings converts CR and CRLF to LF in place, and returns the new length of p.
func (t *Text) normalizeLineEndings(p []byte) (n int) {
	if len(p) == 0 {
		return 0
	}
	rest := p
	if t.afterCR && p[0] == '\n' {
		rest = p[1:]
	}
	t.afterCR = p[len(p)-1] == '\r'
	for {
		end := bytes.IndexByte(rest, '\r')
		if end < 0 {
			return n + copy(p[n:], rest)
		}
		n += copy(p[n:], rest[:end]) + 1
		rest = rest[end+1:]
		if len(rest) > 0 && rest[0] == '\n' {
			rest = rest[1:]
		}
		p[n-1] = '\n'
	}
}

// validateLines advances LinesEnd to end if the lines before it are UTF-8 text, and sets t.err otherwise.
func (t *Text) validateLines(end int) bool {
	lines := t.Buffer[t.LinesEnd:end]
	if t.validatedLineCount == 0 && bytes.Count(lines, []byte{0}) > len(lines)/8 {
		t.err = option.Errorf(
			"%s: this is not text, nor a format that Dirigo reads; if it is UTF-16 without a byte-order mark, "+
				"add %v or %v",
			t.Name,
			option.Encoding.With("utf-16le"),
			option.Encoding.With("utf-16be"),
		)
		return false
	}
	if !utf8.Valid(lines) {
		for line := range bytes.Lines(lines) {
			t.validatedLineCount++
			if !utf8.Valid(line) {
				break
			}
		}
		t.err = option.Errorf("%s, line %d: the text is not UTF-8, and its code page cannot be told from its bytes; "+
			"name it with %v, such as %v", t.Name, t.validatedLineCount, option.Encoding, option.Encoding.With("windows-1252"))
		return false
	}
	t.validatedLineCount += bytes.Count(lines, []byte{'\n'})
	t.LinesEnd = end
	return true
}

// GetStopReason returns why FillBuffer failed: io.EOF at the end of the file, or else the read error.
func (t *Text) GetStopReason() error { return t.err }

// IsBufferAtLimit reports whether the unconsumed text has reached MaxLineBytes bytes.
func (t *Text) IsBufferAtLimit() bool { return t.end >= MaxLineBytes-1 }
