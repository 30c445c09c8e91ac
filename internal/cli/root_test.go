package cli

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// commandResult is the output and exit status of one run of the command.
type commandResult struct {
	stdout, stderr string
	status         int
}

func runCommand(t *testing.T, stdin string, args ...string) commandResult {
	t.Helper()
	var stdout, stderr bytes.Buffer
	status := Run(t.Context(), args, strings.NewReader(stdin), &stdout, &stderr)
	return commandResult{stdout.String(), stderr.String(), status}
}

// runJSON runs a command that must succeed, with --json, and decodes what it prints.
func runJSON(t *testing.T, target any, stdin string, args ...string) {
	t.Helper()
	got := runCommand(t, stdin, append(args, "--json")...)
	if got.status != 0 {
		t.Fatalf("%v: exit status %d: %s", args, got.status, got.stderr)
	}
	if err := json.Unmarshal([]byte(got.stdout), target); err != nil {
		t.Fatalf("%v: %v", args, err)
	}
}

// writeTempFile writes a file in a temporary directory of the test, and returns its path.
func writeTempFile(t *testing.T, name, contents string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(contents), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestUsageErrors(t *testing.T) {
	for _, args := range [][]string{{}, {"densty"}, {"density"}, {"--no-such-flag"}, {"--json", "--csv"}} {
		got := runCommand(t, "", args...)
		if got.status != statusUsage || got.stdout != "" || got.stderr == "" {
			t.Errorf("%v: got %+v, expected only a message and status %d", args, got, statusUsage)
		}
	}
}
