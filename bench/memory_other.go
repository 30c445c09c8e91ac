//go:build !unix

package main

import (
	"math"
	"os"
)

// getPeakMemoryMB returns NaN: peak memory is not measured on this platform.
func getPeakMemoryMB(*os.ProcessState) float64 { return math.NaN() }
