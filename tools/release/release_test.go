package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"io/fs"
	"os/exec"
	"runtime"
	"testing"
	"testing/fstest"
)

func requireValue[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestArchives(t *testing.T) {
	files := fstest.MapFS{"top/dirigo": {Data: []byte("program")}}
	header := requireValue(
		tar.NewReader(requireValue(gzip.NewReader(bytes.NewReader(requireValue(createTarGzip(files)))))).Next(),
	)
	if header.Name != "top/dirigo" || header.Mode != 0o755 || header.Size != 7 {
		t.Errorf("the tar holds %+v", header)
	}
	archive := requireValue(createZip(files))
	actual := requireValue(
		fs.ReadFile(requireValue(zip.NewReader(bytes.NewReader(archive), int64(len(archive)))), "top/dirigo"),
	)
	if string(actual) != "program" {
		t.Errorf("the zip holds %q", actual)
	}
}

func TestEveryLinkedModuleHasALicense(t *testing.T) {
	if _, err := exec.LookPath("go"); err != nil {
		t.Skip("the go command is not installed:", err)
	}
	t.Chdir("../..")
	text := requireValue(target{runtime.GOOS, runtime.GOARCH}.collectLicenses())
	for _, expected := range []string{"Go and its standard library", "gonum.org/v1/gonum", "SIL OPEN FONT LICENSE", "ftl.txt"} {
		if !bytes.Contains(text, []byte(expected)) {
			t.Errorf("the licenses lack %q", expected)
		}
	}
}
