//go:build unix

package main

import (
	"os"
	"runtime"
	"syscall"
)

// getPeakMemoryMB returns the maximum resident set size of a finished process.
func getPeakMemoryMB(state *os.ProcessState) float64 {
	peak := float64(state.SysUsage().(*syscall.Rusage).Maxrss) / 1024
	if runtime.GOOS == "darwin" { // Maxrss is in bytes on macOS, and in kilobytes elsewhere
		peak /= 1024
	}
	return peak
}
