package raw

import (
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"github.com/dirigo/dirigo/internal/input/option"
)

// WrapFileError adds the file name to an error from the file system or a decompressor, and says how to fix the common ones.
func WrapFileError(name string, err error) error {
	var pathErr *fs.PathError
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("%s: there is no such file; check the path", name)
	case errors.As(err, &pathErr):
		err = pathErr.Err
	case errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, gzip.ErrChecksum), errors.Is(err, gzip.ErrHeader):
		return fmt.Errorf("%s: the file is cut short or damaged (%w); copy or export it again", name, err)
	}
	return fmt.Errorf("%s: %w", name, err)
}

// An AmbiguousInputError reports that a file can be read in several ways. Setting Option resolves it, usually to
// one of Candidates.
type AmbiguousInputError struct {
	Option           option.Name
	Candidates       []string
	Err              error
	FileName, Format string // set if the ambiguity prevented opening the file
}

func (d *AmbiguousInputError) Error() string { return d.Err.Error() }

// Unwrap returns Err, so that option.Format can format the options in it.
func (d *AmbiguousInputError) Unwrap() error { return d.Err }

// NewAmbiguousInputError returns an AmbiguousInputError for the named option. It formats the message with option.Errorf.
func NewAmbiguousInputError(name option.Name, candidates []string, format string, args ...any) error {
	return &AmbiguousInputError{Option: name, Candidates: candidates, Err: option.Errorf(format, args...)}
}

// A NoRowsError reports that a file has no rows, or none that pass the filters. It is not fatal if other files have
// rows.
type NoRowsError struct{ Reason error }

// Unwrap returns the reason.
func (e NoRowsError) Unwrap() error { return e.Reason }

func (e NoRowsError) Error() string { return e.Reason.Error() }
