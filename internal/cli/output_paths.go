package cli

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/dirigo/dirigo/internal/atomicfile"
	"github.com/dirigo/dirigo/internal/input/subjects"
)

// checkOutputs returns an error if an output path is not writable, is given twice or is an input.
// Commands call it before any computation. It skips empty paths.
func checkOutputs(inputs []string, outputs ...string) error {
	seen := map[string]bool{}
	for _, path := range outputs {
		switch path {
		case "":
			continue
		case "-":
			return newUsageError("standard output holds the results; name a file in place of -")
		}
		target, err := atomicfile.ResolvePath(path)
		if seen[target] {
			return newUsageError("%s is named for two outputs; give each its own file", path)
		}
		seen[target] = true
		if err == nil {
			err = checkReplaceable(path, filepath.Dir(target), inputs)
		}
		if err == nil {
			err = atomicfile.CheckWritable(target)
		}
		if err != nil {
			return atomicfile.WrapWriteError(path, err)
		}
	}
	return nil
}

var errIsInput = errors.New("it is an input; name another file")

// checkReplaceable returns an error if the existing file at path, in directory, must not be replaced.
func checkReplaceable(path, directory string, inputs []string) error {
	existing, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case !existing.Mode().IsRegular():
		return errors.New("it is a directory or a device; name a file")
	case isInput(existing, inputs):
		return errIsInput
	case existing.Mode().Perm()&0o222 == 0:
		return errors.New("it is read-only; name another file, or remove it")
	}
	for child := ""; directory != child && !subjects.IsNonDataFile(path); directory, child = filepath.Dir(directory), directory {
		info, err := os.Stat(directory)
		if err == nil && isInput(info, inputs) {
			return errors.New("it is in a directory that is an input; name a file outside it")
		}
	}
	// A rename checks only the directory's permissions, so check the file's too.
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	return file.Close()
}

func isInput(file fs.FileInfo, inputs []string) bool {
	for _, path := range inputs {
		info, err := os.Stat(path)
		if path == "-" {
			info, err = os.Stdin.Stat()
		}
		if err == nil && os.SameFile(file, info) {
			return true
		}
	}
	return false
}
