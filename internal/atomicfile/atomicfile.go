// Package atomicfile writes files atomically, by renaming a complete temporary file over the target.
package atomicfile

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// WriteFile writes path atomically: it holds either its existing contents or all that write wrote. It follows
// symbolic links, preserves the permissions and creates missing directories.
func WriteFile(path string, write func(io.Writer) error) error {
	removeEmptyDirectories, err := CreateDirectory(filepath.Dir(path))
	defer removeEmptyDirectories()
	if err == nil {
		err = replaceFile(path, write)
	}
	if err != nil {
		return WrapWriteError(path, err)
	}
	return nil
}

func replaceFile(path string, write func(io.Writer) error) error {
	target, err := ResolvePath(path)
	if err != nil {
		return err
	}
	temp, err := createTempFile(target)
	if err != nil {
		return err
	}
	defer temp.discardFile()
	existing, err := os.Stat(target)
	if err == nil {
		if err := temp.Chmod(existing.Mode().Perm()); err != nil {
			return err
		}
	}
	buffer := bufio.NewWriterSize(temp, 1<<16)
	if err := write(buffer); err != nil {
		return err
	}
	if err := buffer.Flush(); err != nil {
		return err
	}
	return temp.replaceTarget(target)
}

// CheckWritable writes one byte to a temporary file in target's directory, which also detects a full disk.
func CheckWritable(target string) error {
	temp, err := createTempFile(target)
	if err != nil {
		return err
	}
	defer temp.discardFile()
	_, err = temp.Write([]byte{0})
	return err
}

// CreateDirectory creates directory and its missing parents. removeEmpty, which is never nil, removes those
// of the created directories that are still empty.
func CreateDirectory(directory string) (removeEmpty func(), err error) {
	var missing []string
	for path := filepath.Clean(directory); !slices.Contains(missing, path); path = filepath.Dir(path) {
		_, err := os.Lstat(path)
		if !errors.Is(err, fs.ErrNotExist) {
			break
		}
		missing = append(missing, path)
	}
	return func() {
		for _, path := range missing {
			_ = os.Remove(path) // fails for a directory that is not empty
		}
	}, os.MkdirAll(directory, 0o777)
}

// ResolvePath returns the absolute path of a file, with every symbolic link resolved. The file need not exist.
func ResolvePath(path string) (string, error) {
	target, err := filepath.EvalSymlinks(path)
	if errors.Is(err, fs.ErrNotExist) {
		directory, name := filepath.Split(path)
		directory, err = filepath.EvalSymlinks(directory + ".")
		if err != nil {
			return "", errors.New("its directory does not exist; create it first")
		}
		target = filepath.Join(directory, name)
	}
	if err != nil {
		return "", err
	}
	if !filepath.IsAbs(target) { // the working directory's path may itself contain a symbolic link
		workingDirectory, err := os.Getwd()
		if err == nil && filepath.VolumeName(workingDirectory) == "" {
			resolved, err := filepath.EvalSymlinks(workingDirectory)
			if err == nil {
				target = filepath.Join(resolved, target)
			}
		}
	}
	return filepath.Abs(target)
}

// WrapWriteError returns err as an error that names path, and not a temporary file.
func WrapWriteError(path string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	} else if linkErr, ok := errors.AsType[*os.LinkError](err); ok {
		err = linkErr.Err
	}
	return fmt.Errorf("cannot write %s: %w", path, err)
}
