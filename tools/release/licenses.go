package main

import (
	"bytes"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
)

// licensePreface has the credit that the FreeType License requires.
const licensePreface = `The dirigo program includes the following software and fonts, under these licences.
It is based in part on the work of the FreeType Team, whose code it takes under
the FreeType License and not under the alternative, the GPL.
`

// licensePathPattern matches a license or notice file, and any file in a license directory.
var licensePathPattern = regexp.MustCompile(`(?i)licen[cs]e|(^|/)(copying|notice|patents|ofl)[^/]*$`)

// collectLicenses returns the licenses of Go and of every module that is linked into the target's program.
// A module without one is an error.
func (t target) collectLicenses() ([]byte, error) {
	listing, err := t.runGo(
		"list",
		"-deps",
		"-f",
		"{{with .Module}}{{if not .Main}}{{.Path}} {{.Version}}\t{{.Dir}}{{end}}{{end}}",
		commandPackage,
	)
	if err != nil {
		return nil, err
	}
	moduleDirectories := map[string]string{}
	for line := range strings.Lines(listing) {
		module, directory, _ := strings.Cut(strings.TrimSpace(line), "\t")
		moduleDirectories[module] = directory
	}
	goRoot, err := t.runGo("env", "GOROOT")
	if err != nil {
		return nil, err
	}
	out := bytes.NewBufferString(licensePreface)
	if err := appendLicense(out, "Go and its standard library", os.DirFS(goRoot), "LICENSE"); err != nil {
		return nil, err
	}
	for _, module := range slices.Sorted(maps.Keys(moduleDirectories)) {
		files := os.DirFS(moduleDirectories[module])
		previousLength := out.Len()
		err := fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() || !isLicenseFile(name) {
				return err
			}
			return appendLicense(out, module, files, name)
		})
		if err != nil {
			return nil, err
		}
		if out.Len() == previousLength {
			return nil, fmt.Errorf("%s has no license file", module)
		}
	}
	return out.Bytes(), nil
}

func isLicenseFile(name string) bool {
	return licensePathPattern.MatchString(name) && !strings.Contains(name, "testdata/") &&
		!slices.Contains([]string{".go", ".sh", ".yml", ".yaml", ".json", ".pdf", ".png"}, path.Ext(name))
}

func appendLicense(out *bytes.Buffer, owner string, files fs.FS, name string) error {
	text, err := fs.ReadFile(files, name)
	separatorLine := strings.Repeat("=", 79)
	fmt.Fprintf(
		out,
		"\n%s\n%s: %s\n%s\n\n%s\n",
		separatorLine,
		owner,
		name,
		separatorLine,
		bytes.TrimRight(text, "\r\n "),
	)
	return err
}
