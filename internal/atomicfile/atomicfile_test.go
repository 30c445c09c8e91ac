package atomicfile

import (
	"io"
	"os"
	"path/filepath"
	"testing"
)

func TestWriteFilePreservesSymlinkAndMode(t *testing.T) {
	path := filepath.Join(t.TempDir(), "private.csv")
	if err := os.WriteFile(path, []byte("existing"), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := os.Symlink(path, path+".link"); err != nil {
		t.Skip("symbolic links are unsupported:", err)
	}
	before, _ := os.Stat(path)
	err := WriteFile(path+".link", func(w io.Writer) error {
		_, err := io.WriteString(w, "new")
		return err
	})
	contents, _ := os.ReadFile(path)
	after, _ := os.Stat(path)
	if err != nil || string(contents) != "new" || after.Mode() != before.Mode() {
		t.Errorf("error %v, contents %q, mode %v", err, contents, after.Mode())
	}
}
