package genotype

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

func TestExamplesAreReproduced(t *testing.T) {
	if _, err := exec.LookPath("go"); err != nil {
		t.Skip("the go command is not installed:", err)
	}
	const examples = "../../../examples/genetics"
	program := filepath.Join(t.TempDir(), "simulate.exe")
	simulate := exec.Command(program)
	simulate.Dir = t.TempDir()
	build := exec.Command("go", "build", "-o", program, examples+"/simulate.go")
	build.Env = append(build.Environ(), "GOARCH=") // for this machine, even when the test is emulated
	for _, cmd := range []*exec.Cmd{build, simulate} {
		output, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("%v: %s", err, output)
		}
	}
	files, err := os.ReadDir(simulate.Dir)
	if len(files) == 0 {
		t.Fatal("no files were written:", err)
	}
	for _, file := range files {
		actual, _ := os.ReadFile(filepath.Join(simulate.Dir, file.Name()))
		expected, err := os.ReadFile(filepath.Join(examples, file.Name()))
		if err != nil || !bytes.Equal(actual, expected) {
			t.Errorf(
				"%s differs from what simulate.go writes; run it again, and update the guide's figures",
				file.Name(),
			)
		}
	}
}
