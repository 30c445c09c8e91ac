package fcs

import (
	"bytes"
	"fmt"
	"io"
	"math"

	"github.com/dirigo/dirigo/internal/input/raw"
)

// A source gives access to a file's segments by offset. A stream is buffered only up to its last TEXT segment, so
// the DATA that follows is still streamed.
type source struct {
	file   io.Reader    // used for random access if it implements io.ReaderAt
	prefix bytes.Buffer // the bytes read from a stream so far
}

// readSegment returns the bytes from begin to end, inclusive. Its allocation is bounded by the file's size.
func (s *source) readSegment(begin, end int64) ([]byte, error) {
	length := end - begin + 1
	if begin < 0 || length <= 0 || length > raw.MaxBufferedBytes {
		return nil, fmt.Errorf("the offsets %d to %d of a TEXT segment are invalid; export the file again", begin, end)
	}
	if file, ok := s.file.(io.ReaderAt); ok {
		segment, err := io.ReadAll(io.NewSectionReader(file, begin, length))
		if err == nil && int64(len(segment)) < length {
			err = io.ErrUnexpectedEOF
		}
		return segment, err
	}
	if end >= raw.MaxBufferedBytes {
		return nil, fmt.Errorf(
			"a TEXT segment lies beyond the limit of %d MB for a pipe or gzip; give it as a plain file",
			raw.MaxBufferedBytes>>20,
		)
	}
	if _, err := s.prefix.ReadFrom(io.LimitReader(s.file, end+1-int64(s.prefix.Len()))); err != nil {
		return nil, err
	}
	if int64(s.prefix.Len()) <= end {
		return nil, io.ErrUnexpectedEOF
	}
	return s.prefix.Bytes()[begin : end+1], nil
}

// openAt returns a reader of the bytes from offset onward. It must follow every call of readSegment.
func (s *source) openAt(offset int64) (io.Reader, error) {
	if file, ok := s.file.(io.ReaderAt); ok {
		return io.NewSectionReader(file, offset, math.MaxInt64-offset), nil
	}
	gap := offset - int64(s.prefix.Len())
	if gap <= 0 {
		return io.MultiReader(bytes.NewReader(s.prefix.Bytes()[offset:]), s.file), nil
	}
	skippedCount, err := io.Copy(io.Discard, io.LimitReader(s.file, gap))
	if err == nil && skippedCount < gap {
		err = io.ErrUnexpectedEOF
	}
	return s.file, err
}
