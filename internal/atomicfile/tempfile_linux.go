package atomicfile

import (
	"os"
	"strconv"

	"golang.org/x/sys/unix"
)

// descriptorDirectory lets an unprivileged process link an O_TMPFILE file; see open(2).
const descriptorDirectory = "/proc/self/fd/"

// createUnlinkedFile opens a file in directory that is deleted on close unless linkFile is called.
func createUnlinkedFile(directory string) (*os.File, error) {
	if _, err := os.Stat(descriptorDirectory); err != nil {
		return nil, err
	}
	return os.OpenFile(directory, os.O_WRONLY|unix.O_TMPFILE, 0o666)
}

func linkFile(file *os.File, path string) error {
	return unix.Linkat(
		unix.AT_FDCWD,
		descriptorDirectory+strconv.Itoa(int(file.Fd())),
		unix.AT_FDCWD,
		path,
		unix.AT_SYMLINK_FOLLOW,
	)
}
