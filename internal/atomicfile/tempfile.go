package atomicfile

import (
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"sync"
)

// A tempFile is being written in its target's directory. Where the system supports O_TMPFILE, it has no
// directory entry until it is complete, so that not even SIGKILL leaves it behind.
type tempFile struct {
	*os.File
	path     string // its temporary name
	isLinked bool
}

// registry tracks the open temporary files. It is global because a signal terminates the whole process.
var registry struct {
	sync.Mutex
	openFiles map[*tempFile]bool
}

func createTempFile(target string) (temp *tempFile, err error) {
	directory := filepath.Dir(target)
	temp = &tempFile{path: filepath.Join(directory, ".dirigo-"+rand.Text()+".tmp")}
	registry.Lock()
	defer registry.Unlock()
	temp.File, err = createUnlinkedFile(directory)
	if err != nil {
		temp.isLinked = true
		temp.File, err = os.OpenFile(temp.path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
		if err != nil {
			return nil, err
		}
	}
	if registry.openFiles == nil {
		registry.openFiles = map[*tempFile]bool{}
	}
	registry.openFiles[temp] = true
	return temp, nil
}

// replaceTarget syncs the file and renames it to target.
func (temp *tempFile) replaceTarget(target string) error {
	err := temp.Sync()
	registry.Lock()
	defer registry.Unlock()
	if err == nil && !temp.isLinked {
		err = linkFile(temp.File, temp.path)
	}
	err = errors.Join(err, temp.Close())
	if err != nil {
		return err
	}
	return os.Rename(temp.path, target)
}

// discardFile closes the file and removes it, unless it has replaced its target.
func (temp *tempFile) discardFile() {
	registry.Lock()
	defer registry.Unlock()
	temp.closeAndRemove()
}

func (temp *tempFile) closeAndRemove() {
	_ = temp.Close() // both calls fail after replaceTarget
	_ = os.Remove(temp.path)
	delete(registry.openFiles, temp)
}

// DiscardTempFiles removes every incomplete file before the process exits. It keeps the registry locked,
// so any later write blocks.
func DiscardTempFiles() {
	registry.Lock()
	for temp := range registry.openFiles {
		temp.closeAndRemove()
	}
}
