package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"time"
)

// processUsage holds the resource usage and standard output of one process.
type processUsage struct {
	cpuSeconds, wallSeconds float64
	peakMB                  float64
	stdout                  []byte
}

// measureProcess runs cmd, and captures its standard output unless cmd.Stdout is set. An exit status
// other than 0 and allowedStatuses is an error.
func measureProcess(cmd *exec.Cmd, allowedStatuses ...int) (processUsage, error) {
	var stdout, stderr bytes.Buffer
	if cmd.Stdout == nil {
		cmd.Stdout = &stdout
	}
	cmd.Stderr = &stderr
	// Idle threads of a linear algebra library would count as a peer's CPU time.
	cmd.Env = append(cmd.Environ(), "OMP_NUM_THREADS=1", "OPENBLAS_NUM_THREADS=1")
	resetPeakMemory()
	start := time.Now()
	err := cmd.Run()
	state := cmd.ProcessState
	if err != nil && !slices.Contains(allowedStatuses, state.ExitCode()) {
		return processUsage{}, fmt.Errorf("%s: %w: %s", filepath.Base(cmd.Path), err, bytes.TrimSpace(stderr.Bytes()))
	}
	return processUsage{
		(state.UserTime() + state.SystemTime()).Seconds(),
		time.Since(start).Seconds(),
		getPeakMemoryMB(state),
		stdout.Bytes(),
	}, nil
}

// resetPeakMemory resets this process's peak resident set size, which a child inherits on Linux. On other
// platforms the write fails and has no effect.
func resetPeakMemory() {
	debug.FreeOSMemory()
	_ = os.WriteFile("/proc/self/clear_refs", []byte("5"), 0)
}

// statusNotConverged is the exit status of a run that printed its results without converging.
const statusNotConverged = 3

// runDirigo runs dirigo with args.
func (b *harness) runDirigo(args ...string) (processUsage, error) {
	return measureProcess(exec.Command(b.dirigoPath, args...), statusNotConverged)
}

// runPeerScript runs a peer's R script and decodes its JSON output into result. On failure it logs the cause
// and returns false.
func (b *harness) runPeerScript(result any, useConda bool, script string, args ...string) bool {
	rscript := b.getRscriptPath(useConda)
	cmd := exec.Command(rscript, append([]string{filepath.Join(b.peersDirectory, script)}, args...)...)
	if useConda && b.condaDirectory != "" { // NIMBLE looks for that environment's compiler
		cmd.Env = append(os.Environ(), "PATH="+filepath.Dir(rscript)+string(os.PathListSeparator)+os.Getenv("PATH"))
	}
	usage, err := measureProcess(cmd)
	if err == nil {
		err = json.Unmarshal(usage.stdout, result)
	}
	if err != nil {
		log.Printf("the peer %s is absent: %v", args[0], err)
	}
	return err == nil
}

// getRscriptPath returns the -conda environment's Rscript if useConda and -conda are set, or else the one on PATH.
func (b *harness) getRscriptPath(useConda bool) string {
	if useConda && b.condaDirectory != "" {
		return filepath.Join(b.condaDirectory, "bin", "Rscript")
	}
	return "Rscript"
}
