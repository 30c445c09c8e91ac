package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"io/fs"
	"path"
	"time"
)

// archiveTimestamp is the modification time of every archived file. With a fixed time and no
// file owners, the archives are reproducible for a given source and Go version.
var archiveTimestamp = time.Date(2000, time.January, 1, 0, 0, 0, 0, time.UTC)

func forEachFile(files fs.FS, add func(name string, contents []byte) error) error {
	return fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		contents, err := fs.ReadFile(files, name)
		if err != nil {
			return err
		}
		return add(name, contents)
	})
}

func createTarGzip(files fs.FS) ([]byte, error) {
	var out bytes.Buffer
	compressor := gzip.NewWriter(&out)
	archive := tar.NewWriter(compressor)
	err := forEachFile(files, func(name string, contents []byte) error {
		header := &tar.Header{Name: name, Size: int64(len(contents)), Mode: 0o644, ModTime: archiveTimestamp}
		if path.Base(name) == "dirigo" {
			header.Mode = 0o755
		}
		err := archive.WriteHeader(header)
		if err == nil {
			_, err = archive.Write(contents)
		}
		return err
	})
	err = errors.Join(err, archive.Close(), compressor.Close())
	return out.Bytes(), err
}

func createZip(files fs.FS) ([]byte, error) {
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	err := forEachFile(files, func(name string, contents []byte) error {
		w, err := archive.CreateHeader(&zip.FileHeader{Name: name, Method: zip.Deflate, Modified: archiveTimestamp})
		if err == nil {
			_, err = w.Write(contents)
		}
		return err
	})
	err = errors.Join(err, archive.Close())
	return out.Bytes(), err
}
