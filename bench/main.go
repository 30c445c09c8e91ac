// Command bench times Dirigo beside its peers, and prints a Markdown table for each suite.
//
//	go -C bench run . [-peers DIR] [-work DIR] [-conda DIR] [-only REGEXP] [SUITE...]
//
// Relative paths are resolved against the repository root. A peer that is not installed
// is reported as absent, and Dirigo is still timed.
package main

import (
	"bufio"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// A suite is a named group of measurements.
type suite struct {
	name string
	run  func(*harness) error
}

// harness holds the configuration that the suites share.
type harness struct {
	repositoryRoot string
	peersDirectory string // the peers' scripts
	workDirectory  string // generated inputs, kept between runs
	condaDirectory string // the environment with Rfast and NIMBLE
	dirigoPath     string // the executable, rebuilt for each run
	rowFilter      *regexp.Regexp
}

func main() {
	log.SetFlags(0)
	var b harness
	flag.StringVar(
		&b.peersDirectory,
		"peers",
		filepath.Join("..", "shared", "peers"),
		"the directory of the peers' scripts",
	)
	flag.StringVar(
		&b.workDirectory,
		"work",
		filepath.Join(os.TempDir(), "dirigo-bench"),
		"the directory that caches generated inputs",
	)
	flag.StringVar(&b.condaDirectory, "conda", "", "the conda environment that holds Rfast and NIMBLE")
	only := flag.String("only", "", "run only the rows whose name matches")
	flag.Parse()
	if err := b.runSuites(*only, flag.Args()); err != nil {
		log.Fatal(err)
	}
}

func (b *harness) runSuites(rowPattern string, suiteNames []string) (err error) {
	b.rowFilter, err = regexp.Compile(rowPattern)
	if err != nil {
		return err
	}
	b.repositoryRoot, err = findRepositoryRoot()
	if err != nil {
		return err
	}
	for _, directory := range []*string{&b.peersDirectory, &b.workDirectory, &b.condaDirectory} {
		if *directory != "" && !filepath.IsAbs(*directory) {
			*directory = filepath.Join(b.repositoryRoot, *directory)
		}
	}
	if err := os.MkdirAll(b.workDirectory, 0o777); err != nil {
		return err
	}
	binDirectory, err := os.MkdirTemp(b.workDirectory, "bin")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(binDirectory) }()
	b.dirigoPath = filepath.Join(binDirectory, "dirigo")
	if _, err := measureProcess(
		exec.Command("go", "-C", b.repositoryRoot, "build", "-o", b.dirigoPath, "./cmd/dirigo"),
	); err != nil {
		return err
	}
	for _, s := range []suite{{"growth", runGrowthSuite}, {"density", runDensitySuite}, {"commands", runCommandSuite}, {"kernels", runKernelSuite},
		{"simplex", runSimplexSuite}, {"popgen", runPopgenSuite}, {"input", runInputSuite}, {"panel", runPanelSuite}} {
		if len(suiteNames) == 0 || slices.Contains(suiteNames, s.name) {
			if err := s.run(b); err != nil {
				return fmt.Errorf("%s: %w", s.name, err)
			}
		}
	}
	return nil
}

// findRepositoryRoot returns the nearest directory at or above the working directory that contains cmd/dirigo.
func findRepositoryRoot() (string, error) {
	workingDirectory, err := os.Getwd()
	if err != nil {
		return "", err
	}
	for directory := workingDirectory; ; directory = filepath.Dir(directory) {
		if _, err := os.Stat(filepath.Join(directory, "cmd", "dirigo")); err == nil {
			return directory, nil
		}
		if directory == filepath.Dir(directory) {
			return "", fmt.Errorf(
				"no directory at or above %s contains cmd/dirigo; run bench inside the repository",
				workingDirectory,
			)
		}
	}
}

// generateInput returns the path of the file name in the work directory. If the file does not exist,
// it is created atomically by write, whose buffered writer retains its first error.
func (b *harness) generateInput(name string, write func(io.Writer) error) (string, error) {
	path := filepath.Join(b.workDirectory, name)
	if _, err := os.Stat(path); err == nil {
		return path, nil
	}
	file, err := os.Create(path + ".part")
	if err != nil {
		return "", err
	}
	writer := bufio.NewWriter(file)
	if err := errors.Join(write(writer), writer.Flush(), file.Close()); err != nil {
		return "", err
	}
	return path, os.Rename(file.Name(), path)
}

// ensurePeerTables generates the peers' benchmark tables if they are missing. On failure it prints the cause
// and returns false.
func (b *harness) ensurePeerTables() bool {
	if _, err := os.Stat(filepath.Join(b.workDirectory, "dm_1000x100.csv")); err == nil { // the last to be written
		return true
	}
	generate := exec.Command("Rscript", filepath.Join(b.peersDirectory, "make_data.R"))
	generate.Dir = b.workDirectory
	_, err := measureProcess(generate)
	if err != nil {
		fmt.Printf("\nThis table needs R and the peers' make_data.R, which are absent: %v\n", err)
	}
	return err == nil
}

// isRowSelected reports whether rowName matches -only.
func (b *harness) isRowSelected(rowName string) bool { return b.rowFilter.MatchString(rowName) }

// printTableHeader prints the title and header row of a Markdown table.
func printTableHeader(title string, columns ...any) {
	fmt.Printf("\n### %s\n\n", title)
	printTableRow(columns...)
	fmt.Println(strings.Repeat("|---", len(columns)) + "|")
}

// printTableRow prints a table's row, with numbers to three significant digits.
func printTableRow(cells ...any) {
	for _, cell := range cells {
		if x, ok := cell.(float64); ok {
			cell = fmt.Sprintf("%.3g", x)
			if x >= 999.5 {
				cell = fmt.Sprintf("%.0f", x)
			}
		}
		fmt.Print("| ", cell, " ")
	}
	fmt.Println("|")
}
