package raw

import (
	"context"
	"io"
)

// Lines is a line-by-line text reader.
type Lines interface {
	Next() bool
	Bytes() []byte // the line, until the next call of Next
	GetLineNumber() int
	Err() error
	Errorf(format string, args ...any) error // which names the file and the line
}

// CountingReader counts the bytes read from R, and fails once Ctx is done. Its first error is sticky.
type CountingReader struct {
	Ctx       context.Context
	Reader    io.Reader
	ByteCount int64
	err       error
}

func (c *CountingReader) Read(p []byte) (n int, err error) {
	if c.err == nil {
		c.err = c.Ctx.Err()
	}
	if c.err == nil {
		n, c.err = c.Reader.Read(p)
		c.ByteCount += int64(n)
	}
	return n, c.err
}
