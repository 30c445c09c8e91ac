package apitest

import (
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const modulePath = "github.com/dirigo/dirigo"

// layers lists the package trees from the top down. A package imports only from its own tree, or from
// those after it.
var layers = strings.Fields(`
	tools cmd internal/cli internal/output internal/analysis dataset internal/input
	panel screen popgen dpmix simplex internal/tilted internal/joint internal/outlier internal/grid internal/binning internal/preprocess
	internal/testutil/cohorts density internal/sampling mcmc internal/sampling/diagnostics
	internal/formula internal/numeric internal/parallel internal/atomicfile internal/modelfile internal/namelist internal/testutil internal/apitest`)

// findLayer returns the index of the most specific tree that holds a package, or -1.
func findLayer(name string) int {
	for ; name != "."; name = path.Dir(name) {
		layer := slices.Index(layers, name)
		if layer >= 0 {
			return layer
		}
	}
	return -1
}

// numericalPackages lists the public packages that link only numerical code. Package dataset is excluded, because
// it links the file readers.
var numericalPackages = []string{"panel", "screen", "popgen", "dpmix", "simplex", "density", "mcmc"}

// numericalModules lists the only modules that those packages may depend on.
var numericalModules = []string{
	"gonum.org/v1/gonum",
	"github.com/tphakala/simd",
	"github.com/expr-lang/expr",
	"golang.org/x/sync",
	"golang.org/x/sys",
	"golang.org/x/tools",
}

func runGoTool(t *testing.T, directory string, args ...string) string {
	t.Helper()
	if _, err := exec.LookPath("go"); err != nil {
		t.Skip(err)
	}
	var stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), "go", args...)
	cmd.Dir = directory
	cmd.Stderr = &stderr
	cmd.Env = append(os.Environ(), "GOWORK=off")
	output, err := cmd.Output()
	if err != nil {
		t.Fatalf("go %v: %v\n%s", args, err, &stderr)
	}
	return string(output)
}

func TestImportsRunOneWay(t *testing.T) {
	for line := range strings.Lines(runGoTool(t, "../..", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./...")) {
		paths := strings.Fields(line)
		name := strings.TrimPrefix(paths[0], modulePath+"/")
		if strings.HasPrefix(name, "examples/") || strings.HasPrefix(name, "docs") {
			continue
		}
		layer := findLayer(name)
		if layer < 0 {
			t.Errorf("%s is not listed in layers", name)
		}
		for _, path := range paths[1:] {
			imported, isInModule := strings.CutPrefix(path, modulePath+"/")
			if isInModule && findLayer(imported) < layer {
				t.Errorf("%s imports %s, which is in a higher layer", name, imported)
			}
			if path == "os" && layer >= slices.Index(layers, numericalPackages[0]) && name != "internal/testutil" &&
				name != "internal/atomicfile" {
				t.Errorf("%s imports os, but library packages must not access files or the terminal", name)
			}
		}
	}
}

func TestExternalModuleLinksOnlyNumericalCode(t *testing.T) {
	root, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	program := "package main\nimport \"fmt\"\nimport \"" + modulePath + "/simplex\"\n"
	for _, name := range numericalPackages {
		program += "import _ \"" + modulePath + "/" + name + "\"\n"
	}
	program += "func main() { d, err := simplex.New([]float64{1, 3}, nil); fmt.Print(d.Mean(), err) }\n"
	directory := t.TempDir()
	files := map[string][]byte{"main.go": []byte(program)}
	for _, name := range []string{"go.mod", "go.sum"} { // pinned versions avoid network lookups
		files[name], err = os.ReadFile(filepath.Join(root, name))
		if err != nil {
			t.Fatal(err)
		}
	}
	for name, contents := range files {
		if err := os.WriteFile(filepath.Join(directory, name), contents, 0o666); err != nil {
			t.Fatal(err)
		}
	}
	runGoTool(
		t,
		directory,
		"mod",
		"edit",
		"-module=example.com/user",
		"-require="+modulePath+"@v0.0.0",
		"-replace="+modulePath+"="+root,
	)
	actual := runGoTool(t, directory, "run", ".")
	expected := "[0.25 0.75] <nil>"
	if actual != expected {
		t.Errorf("the program printed %q, expected %q", actual, expected)
	}
	linked := strings.Fields(
		runGoTool(t, directory, "list", "-deps", "-f", "{{with .Module}}{{if not .Main}}{{.Path}}{{end}}{{end}}", "."),
	)
	for _, path := range slices.Compact(slices.Sorted(slices.Values(linked))) {
		if path != modulePath && !slices.Contains(numericalModules, path) {
			t.Errorf("the public packages depend on the non-numerical module %s", path)
		}
	}
}
