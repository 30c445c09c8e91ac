// Package csv splits delimited text into rows, and detects its separator.
package csv

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/dirigo/dirigo/internal/input/raw"
)

// A Reader splits text into rows as in RFC 4180, with any separator. As extensions, blanks may surround a quoted
// cell, and a quotation mark inside an unquoted cell is literal.
type Reader struct {
	Text      *raw.Text
	Separator byte
	RowCount  int    // rows consumed; a caller that reads Text directly must update it
	unescaped []byte // backs the current row's cells that contain escaped quotation marks
}

// Next reads the next row into r, and returns io.EOF after the last. The cells are valid until the next call.
func (c *Reader) Next(r *raw.Row) error {
	t := c.Text
	if t.Start == t.LinesEnd && !t.FillBuffer() {
		return t.GetStopReason()
	}
	c.RowCount++
	r.Number = c.RowCount
	for {
		consumed, err := c.splitRow(t.Buffer[t.Start:t.LinesEnd], r)
		if err != nil {
			return fmt.Errorf("%s, row %d, column %d: %w", t.Name, c.RowCount, len(r.Cells)+1, err)
		}
		if consumed > 0 {
			t.Start += consumed
			return nil
		}
		if !t.FillBuffer() { // the quoted cell continues beyond the buffered lines
			if !errors.Is(t.GetStopReason(), io.EOF) && !t.IsBufferAtLimit() {
				return t.GetStopReason()
			}
			return fmt.Errorf(
				"%s, row %d, column %d: a quotation mark opens the cell and none closes it; close or remove it",
				t.Name,
				c.RowCount,
				len(r.Cells)+1,
			)
		}
	}
}

// splitRow splits the first row of lines into r.Cells, and returns its length in bytes, or 0 if it is incomplete.
func (c *Reader) splitRow(lines []byte, r *raw.Row) (int, error) {
	r.Cells = r.Cells[:0]
	c.unescaped = c.unescaped[:0]
	separator := c.Separator
	for i := 0; len(r.Cells) < raw.MaxColumns; i++ {
		for lines[i] == ' ' || lines[i] == '\t' && separator == ' ' {
			i++
		}
		start := i
		if lines[i] == '"' {
			cell, length := c.unquoteCell(lines[i:])
			if length == 0 {
				return 0, nil
			}
			for i += length; lines[i] == ' ' && separator != ' '; {
				i++
			}
			if lines[i] != separator && lines[i] != '\n' {
				return 0, fmt.Errorf(
					"text follows the closing quotation mark in %s; double each mark inside a quoted cell",
					raw.QuoteText(lines[start:i+1]),
				)
			}
			r.Cells = append(r.Cells, cell)
		} else {
			for lines[i] != separator && lines[i] != '\n' {
				i++
			}
			r.Cells = append(r.Cells, lines[start:i])
		}
		if lines[i] == '\n' {
			return i + 1, nil
		}
	}
	return 0, raw.ErrTooManyColumns
}

// unquoteCell returns the quoted cell at the start of lines, and its length including the quotation marks. The
// length is 0 if the cell is not closed.
func (c *Reader) unquoteCell(lines []byte) (cell []byte, length int) {
	bufferStart := len(c.unescaped)
	for start := 1; ; {
		end := bytes.IndexByte(lines[start:], '"')
		if end < 0 {
			return nil, 0
		}
		end += start
		switch {
		case lines[end+1] == '"':
			c.unescaped = append(c.unescaped, lines[start:end+1]...)
			start = end + 2
		case start == 1:
			return lines[1:end], end + 1
		default:
			c.unescaped = append(c.unescaped, lines[start:end]...)
			return c.unescaped[bufferStart:], end + 1
		}
	}
}

// NewReader returns a Reader for text. If separator is 0, it is taken from a "sep=" line, or else detected.
func NewReader(text *raw.Text, separator byte) *Reader {
	c := &Reader{Text: text, Separator: separator}
	head := text.PeekLines()
	// Excel's convention: a first line such as "sep=;".
	if len(head) >= 6 && bytes.EqualFold(head[:4], []byte("sep=")) && head[5] == '\n' && head[4] != '"' {
		c.RowCount++
		if separator == 0 {
			c.Separator = head[4]
		}
		text.Next()
	}
	if c.Separator == 0 {
		c.Separator = DetectSeparator(head)
	}
	return c
}
