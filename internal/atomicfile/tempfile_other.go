//go:build !linux

package atomicfile

import (
	"errors"
	"os"
)

func createUnlinkedFile(string) (*os.File, error) { return nil, errors.ErrUnsupported }

func linkFile(*os.File, string) error { return errors.ErrUnsupported }
