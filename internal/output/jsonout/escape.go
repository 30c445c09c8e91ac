package jsonout

import (
	"fmt"
	"io"
	"unicode"
	"unicode/utf8"
)

// An escapingWriter rewrites DEL, the C1 controls and the bidirectional controls in JSON text as \u escapes.
// encoding/json leaves them literal, and a terminal interprets them. In valid JSON they occur only in strings.
type escapingWriter struct {
	output  io.Writer
	pending []byte // the incomplete UTF-8 sequence that ended the previous write
}

// Write implements io.Writer.
func (w *escapingWriter) Write(buffer []byte) (int, error) {
	text := buffer
	if len(w.pending) > 0 {
		text = append(w.pending, buffer...)
		w.pending = nil
	}
	var escaped []byte // the output for text[:start]
	start := 0
	for i := 0; i < len(text); i++ {
		if text[i] < unicode.MaxASCII {
			continue
		}
		if !utf8.FullRune(text[i:]) {
			w.pending = append(w.pending, text[i:]...)
			text = text[:i]
			break
		}
		r, size := utf8.DecodeRune(text[i:])
		if unicode.In(r, unicode.Cc, unicode.Bidi_Control) {
			escaped = fmt.Appendf(escaped, `%s\u%04x`, text[start:i], r)
			start = i + size
		}
		i += size - 1
	}
	if escaped != nil {
		text = append(escaped, text[start:]...)
	}
	if _, err := w.output.Write(text); err != nil {
		return 0, err
	}
	return len(buffer), nil
}
