// Release builds Dirigo's archives and their checksums. Run it at the top of the checkout:
//
//	go run ./tools/release 0.1.0
package main

import (
	"bytes"
	"crypto/sha256"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
)

const (
	commandPackage  = "./cmd/dirigo"
	versionVariable = "github.com/dirigo/dirigo/internal/cli.release"
	allTargets      = "linux/amd64,linux/arm64,darwin/amd64,darwin/arm64,windows/amd64,windows/arm64"
)

// bundledPaths are the files and directories of the checkout that every archive contains.
var bundledPaths = []string{"README.md", "LICENSE", "CHANGELOG.md", "CITATION.cff", "docs", "examples"}

var versionPattern = regexp.MustCompile(`^\d+\.\d+\.\d+(-[\w.]+)?$`)

func main() {
	log.SetFlags(0)
	outputDirectory := flag.String("out", "dist", "the `directory` for the archives")
	targets := flag.String("targets", allTargets, "the `OS/ARCH,...` to build")
	flag.Parse()
	version := strings.TrimPrefix(flag.Arg(0), "v")
	if flag.NArg() != 1 || !versionPattern.MatchString(version) {
		log.Fatal("usage: go run ./tools/release [-out DIR] [-targets OS/ARCH,...] VERSION, such as 0.1.0")
	}
	if err := buildRelease(version, strings.Split(*targets, ","), *outputDirectory); err != nil {
		log.Fatal(err)
	}
}

func buildRelease(version string, targets []string, outputDirectory string) error {
	if err := os.MkdirAll(outputDirectory, 0o777); err != nil {
		return err
	}
	var checksums bytes.Buffer
	for _, targetName := range targets {
		goos, goarch, ok := strings.Cut(targetName, "/")
		if !ok {
			return fmt.Errorf("the target %q is not of the form OS/ARCH, such as linux/amd64", targetName)
		}
		name, archive, err := target{goos, goarch}.buildArchive(version)
		if err == nil {
			err = os.WriteFile(filepath.Join(outputDirectory, name), archive, 0o666)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", targetName, err)
		}
		fmt.Fprintf(&checksums, "%x  %s\n", sha256.Sum256(archive), name)
		log.Print(filepath.Join(outputDirectory, name))
	}
	return os.WriteFile(filepath.Join(outputDirectory, "SHA256SUMS"), checksums.Bytes(), 0o666)
}

type target struct{ goos, goarch string }

// runGo runs the go command for the target, and returns its standard output.
func (t target) runGo(args ...string) (string, error) {
	cmd := exec.Command("go", args...)
	cmd.Env = append(os.Environ(), "GOOS="+t.goos, "GOARCH="+t.goarch, "CGO_ENABLED=0", "GOAMD64=v1")
	cmd.Stderr = os.Stderr
	output, err := cmd.Output()
	return strings.TrimSpace(string(output)), err
}

// buildArchive returns the name and the contents of the target's archive.
func (t target) buildArchive(version string) (name string, archive []byte, err error) {
	stagingDirectory, err := os.MkdirTemp("", "dirigo-release")
	if err != nil {
		return "", nil, err
	}
	defer func() { _ = os.RemoveAll(stagingDirectory) }()
	name = fmt.Sprintf("dirigo_%s_%s_%s", version, t.goos, t.goarch)
	if err := t.populateDirectory(filepath.Join(stagingDirectory, name), version); err != nil {
		return "", nil, err
	}
	if t.goos == "windows" {
		archive, err = createZip(os.DirFS(stagingDirectory))
		return name + ".zip", archive, err
	}
	archive, err = createTarGzip(os.DirFS(stagingDirectory))
	return name + ".tar.gz", archive, err
}

// populateDirectory writes the executable, bundledPaths and the licenses into a new directory.
func (t target) populateDirectory(directory, version string) error {
	for _, path := range bundledPaths {
		if err := copyIntoDirectory(directory, path); err != nil {
			return err
		}
	}
	licenses, err := t.collectLicenses()
	if err == nil {
		err = os.WriteFile(filepath.Join(directory, "THIRD_PARTY_LICENSES.txt"), licenses, 0o666)
	}
	if err == nil {
		_, err = t.runGo(
			"build",
			"-trimpath",
			"-ldflags",
			"-s -w -X "+versionVariable+"="+version,
			"-o",
			directory,
			commandPackage,
		)
	}
	return err
}

func copyIntoDirectory(directory, path string) error {
	if err := os.MkdirAll(directory, 0o777); err != nil {
		return err
	}
	info, err := os.Stat(path)
	if err == nil && info.IsDir() {
		return os.CopyFS(filepath.Join(directory, path), os.DirFS(path))
	}
	contents, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(directory, path), contents, 0o666)
}
