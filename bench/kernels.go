package main

import (
	"math"
	"slices"

	"github.com/dirigo/dirigo/internal/numeric/kernels"
	"github.com/dirigo/dirigo/internal/numeric/random"
)

// calibrationSink stores the result of the calibration loop, so that the compiler cannot eliminate it.
var calibrationSink uint64 = 3

// measureClockRate returns the CPU frequency in Hz, from a chain of dependent multiplications with a latency
// of three cycles.
func measureClockRate() (float64, error) {
	const multiplicationCount = 1 << 20
	seconds, err := measureMinSeconds(func() error {
		x := calibrationSink
		for range multiplicationCount {
			x *= x
		}
		calibrationSink = x
		return nil
	})
	return 3 * multiplicationCount / seconds, err
}

// runKernelSuite times the samplers' hottest kernels. docs/performance.md derives their limits.
func runKernelSuite(*harness) error {
	const cells, atoms, perCell, calls = 128, 4, 64, 100
	rng := random.NewStream(1, "kernels")
	z := make([]float32, cells)
	gaussians := make([]kernels.GaussianKernel, atoms)
	for j := range z {
		z[j] = float32(2 * rng.NormFloat64())
	}
	for l := range gaussians {
		gaussians[l] = kernels.NewGaussianKernel(rng.Float64(), rng.NormFloat64(), math.Exp(rng.NormFloat64()))
	}
	total := make([]float32, cells)
	partial := make([]float32, cells*atoms)
	counts := slices.Repeat([]int32{perCell}, cells)
	allocator := new(kernels.Allocator)
	moments := make([]kernels.Moments, atoms)
	allocator.Seed(rng)
	rate, err := measureClockRate()
	if err != nil {
		return err
	}
	printTableHeader("Kernels", "Kernel", "Unit", "Cycles", "Limit", "Clock, GHz")
	for _, k := range []struct {
		name, unit   string
		units, limit float64
		call         func()
	}{
		{"kernels.EvaluateMixture", "one atom at 8 cells", cells * atoms / kernels.LaneCount, 4.5, func() { kernels.EvaluateMixture(total, partial, z, gaussians) }},
		{"kernels.Allocator", "8 values among 4 atoms", cells * perCell / kernels.LaneCount, 4.8, func() { allocator.AllocateCounts(moments, partial, z, counts, gaussians) }},
		{"random.DrawBinomial", "one draw at n = 1,000, p = 0.2", 1, 60, func() { random.DrawBinomial(rng, 1000, 0.2) }},
	} {
		seconds, err := measureMinSeconds(func() error {
			for range calls {
				k.call()
			}
			return nil
		})
		if err != nil {
			return err
		}
		printTableRow("`"+k.name+"`", k.unit, seconds*rate/calls/k.units, k.limit, rate/1e9)
	}
	return nil
}
