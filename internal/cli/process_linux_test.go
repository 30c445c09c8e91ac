package cli

import (
	"bufio"
	"bytes"
	"io"
	"maps"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/dirigo/dirigo/internal/atomicfile"
)

// roleVariable makes the test binary run as the command, so that a test can signal it and limit its resources.
const roleVariable = "DIRIGO_TEST_ROLE"

func TestRunAsChildProcess(t *testing.T) {
	role, args, _ := strings.Cut(os.Getenv(roleVariable), " ")
	switch role {
	case "":
		t.Skip("runs only as another test's child")
	case "small-disk": // a write past 100 bytes fails, as on a full disk
		if err := syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 100, Max: 100}); err != nil {
			t.Fatal(err)
		}
	case "half-written":
		writeStarted := make(chan struct{})
		go func() {
			t.Error(atomicfile.WriteFile("old.html", func(w io.Writer) error {
				_, err := w.Write(make([]byte, 1<<20))
				close(writeStarted)
				time.Sleep(time.Hour)
				return err
			}))
		}()
		<-writeStarted
	}
	os.Args = strings.Fields("dirigo " + args)
	Main()
}

// newChildCommand returns the command, set to run in a directory that holds old.html. The test fails if the
// directory's contents change.
func newChildCommand(t *testing.T, role, args string) (cmd *exec.Cmd, stderr *bytes.Buffer) {
	t.Helper()
	program, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	cmd = exec.CommandContext(t.Context(), program, "-test.run=^TestRunAsChildProcess$")
	stderr = new(bytes.Buffer)
	cmd.Dir = filepath.Dir(writeTempFile(t, "old.html", "old"))
	cmd.Stderr = stderr
	cmd.Env = append(os.Environ(), roleVariable+"="+role+" "+args)
	t.Cleanup(func() {
		remainingFiles := readDirectoryTree(t, cmd.Dir)
		if !maps.Equal(remainingFiles, map[string]string{"old.html": "old"}) {
			t.Errorf("%s: left %.40q", args, remainingFiles)
		}
	})
	return cmd, stderr
}

// startAndWaitForLine starts the command, and waits for its first line.
func startAndWaitForLine(t *testing.T, cmd *exec.Cmd) io.Closer {
	t.Helper()
	stdout, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err == nil {
		_, err = bufio.NewReader(stdout).ReadString('\n')
	}
	if err != nil {
		t.Fatal(err)
	}
	return stdout
}

// The command is blocked on an unread pipe, while a file is partially written.
func TestSignalsLeaveNoPartialFile(t *testing.T) {
	for _, s := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGKILL} {
		t.Run(s.String(), func(t *testing.T) {
			if signal.Ignored(s) {
				t.Skip("the tests were started with this signal ignored")
			}
			cmd, stderr := newChildCommand(t, "half-written", "simplex sample --alpha 1,1 -n 1000000000")
			if s == syscall.SIGKILL {
				file, err := os.OpenFile(cmd.Dir, os.O_WRONLY|unix.O_TMPFILE, 0o600)
				if err != nil {
					t.Skip("this file system does not support O_TMPFILE:", err)
				}
				_ = file.Close()
			}
			startAndWaitForLine(t, cmd)
			if err := cmd.Process.Signal(s); err != nil {
				t.Fatal(err)
			}
			_ = cmd.Wait()
			status := cmd.ProcessState.ExitCode()
			if s != syscall.SIGKILL && status != statusInterrupted {
				t.Errorf("status %d: %s", status, stderr)
			}
		})
	}
}

func TestFullDiskKeepsTheOldFile(t *testing.T) {
	cmd, stderr := newChildCommand(t, "small-disk", "simplex posterior --counts 5,2 --report old.html")
	_ = cmd.Run()
	if cmd.ProcessState.ExitCode() != statusError || !strings.Contains(stderr.String(), "cannot write old.html") {
		t.Errorf("%v: %s", cmd.ProcessState, stderr)
	}
}

func TestClosedPipeExitsWithoutMessage(t *testing.T) {
	cmd, stderr := newChildCommand(t, "plain", "simplex sample --alpha 1,1 -n 1000000000")
	_ = startAndWaitForLine(t, cmd).Close()
	err := cmd.Wait()
	if err == nil || stderr.Len() > 0 {
		t.Errorf("%v: %s", cmd.ProcessState, stderr)
	}
}

func TestFullStandardOutputIsAnError(t *testing.T) {
	full, err := os.OpenFile("/dev/full", os.O_WRONLY, 0)
	if err != nil {
		t.Skip(err)
	}
	defer func() { _ = full.Close() }()
	t.Chdir("../../examples/genetics")
	for _, args := range []string{"simplex posterior --counts 5,2", "simplex sample --alpha 1,1 -n 1", "simplex fit genotypes.csv",
		"simplex selection genotypes.csv --no-sigma", "inspect ../flights.csv"} {
		for _, format := range []string{"", " --json", " --csv"} {
			var stderr bytes.Buffer
			status := Run(t.Context(), strings.Fields(args+format), nil, full, &stderr)
			if status != statusError {
				t.Errorf("%s%s: status %d: %s", args, format, status, &stderr)
			}
		}
	}
}
