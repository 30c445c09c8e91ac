package cli

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"strings"
	"testing"
)

// readDirectoryTree returns the contents of every file in and below a directory, hidden ones too.
func readDirectoryTree(t *testing.T, directory string) map[string]string {
	t.Helper()
	files := map[string]string{}
	root := os.DirFS(directory)
	err := fs.WalkDir(root, ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			var contents []byte
			contents, err = fs.ReadFile(root, path)
			files[path] = string(contents)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

// The inputs hold no data, so an error about an output proves that outputs are checked before reading.
func TestInvalidOutputsAreRejectedBeforeReading(t *testing.T) {
	t.Chdir(t.TempDir())
	err := os.MkdirAll("tubes/day1", 0o777)
	for _, name := range []string{"in.csv", "sheet.csv", "locked.csv", "page.html", "captions.txt", "tubes/day1/a.csv"} {
		err = errors.Join(err, os.WriteFile(name, []byte("old"), 0o666))
	}
	err = errors.Join(err, os.Chmod("locked.csv", 0o444))
	if err != nil {
		t.Fatal(err)
	}
	if err := errors.Join(
		os.Symlink("in.csv", "soft.csv"),
		os.Link("in.csv", "hard.csv"),
		os.Symlink(".", "here"),
	); err != nil {
		t.Skip("links are unsupported:", err)
	}
	before := readDirectoryTree(t, ".")
	for args, expected := range map[string]string{
		"density fit in.csv --save in.csv":                             "it is an input",
		"density fit in.csv --draws soft.csv":                          "it is an input",
		"density fit in.csv --draws hard.csv":                          "it is an input",
		"density fit in.csv --samples sheet.csv --draws sheet.csv":     "it is an input",
		"density score sheet.csv in.csv --draws sheet.csv":             "it is an input",
		"simplex fit in.csv --populations sheet.csv --draws sheet.csv": "it is an input",
		"density fit tubes --save tubes/day1/a.csv":                    "in a directory that is an input",
		"density fit tubes --plots tubes":                              "it is an input",
		"density fit in.csv --save x --draws here/x":                   "named for two outputs",
		"density fit in.csv --save locked.csv":                         "read-only",
		"density fit --save sheet.csv in.csv":                          "is not a saved model",
		"density fit in.csv --draws sheet.csv":                         "is not a table of draws",
		"density fit in.csv --report page.html":                        "is not a Dirigo report",
		"density fit in.csv --plots .":                                 "is not a list of captions",
		"density fit in.csv --save tubes":                              "it is a directory",
		"density fit in.csv --save new/":                               "directory does not exist",
		"density fit in.csv --save sheet.csv/x":                        "cannot write sheet.csv/x",
		"density fit in.csv --plots sheet.csv":                         "cannot write sheet.csv",
		"density fit in.csv --draws -":                                 "name a file",
		"density fit in.csv --save " + strings.Repeat("x", 300):        "cannot write xxx",
		"density compare in.csv --group g --report new/r.html":         "directory does not exist",
		"simplex selection in.csv --report new/r.html":                 "directory does not exist",
	} {
		got := runCommand(t, "", strings.Fields(args)...)
		if got.status == 0 || !strings.Contains(got.stderr, expected) {
			t.Errorf("%s: status %d, %q; expected %q", args, got.status, got.stderr, expected)
		}
	}
	after := readDirectoryTree(t, ".")
	if !maps.Equal(before, after) {
		t.Errorf("the files changed from %q to %q", before, after)
	}
}
