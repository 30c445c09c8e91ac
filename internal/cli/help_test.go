package cli

import (
	"io"
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

func TestHelpBeginsWithAnExample(t *testing.T) {
	var checkCommand func(cmd *cobra.Command)
	checkCommand = func(cmd *cobra.Command) {
		path := cmd.CommandPath()
		got := runCommand(t, "", append(strings.Fields(path)[1:], "--help")...)
		example, _, _ := strings.Cut(got.stdout, "\n\n")
		if got.status != 0 || !strings.HasPrefix(example, "Example:\n") || !strings.Contains(example, path) {
			t.Errorf("%s --help: status %d, and it begins %q", path, got.status, example)
		}
		for word := range strings.FieldsSeq(example) {
			if strings.HasPrefix(word, "--") && !cmd.HasSubCommands() &&
				!strings.Contains(got.stdout[len(example):], word+" ") {
				t.Errorf("%s: the example has %s, which is not one of its flags", path, word)
			}
		}
		for _, child := range cmd.Commands() {
			checkCommand(child)
		}
	}
	checkCommand((&app{stdout: io.Discard, stderr: io.Discard}).newRootCommand())
}

func TestVersion(t *testing.T) {
	got := runCommand(t, "", "--version")
	if got.status != 0 || got.stdout != "dirigo version "+getVersion()+"\n" {
		t.Errorf("got %+v", got)
	}
}

func TestCompletion(t *testing.T) {
	for _, shell := range []string{"bash", "zsh", "fish", "powershell"} {
		got := runCommand(t, "", "completion", shell)
		if got.status != 0 || !strings.Contains(got.stdout, "__complete") {
			t.Errorf("%s: status %d, %q", shell, got.status, got.stderr)
		}
	}
	for typed, expected := range map[string]string{"den": "density\t", "simplex sel": "selection\t", "density fit --refer": "--reference\t"} {
		got := runCommand(t, "", strings.Fields("__complete "+typed)...)
		if !strings.HasPrefix(got.stdout, expected) {
			t.Errorf("%q is completed as %q", typed, got.stdout)
		}
	}
}
