//go:build !purego

package kernels

import "golang.org/x/sys/cpu"

var useAVX2 = cpu.X86.HasAVX2 && cpu.X86.HasFMA

//go:noescape
func evaluateMixtureAVX2(total, partialSums, z *float32, blocks int, components *GaussianKernel, n int)

//go:noescape
func allocateAVX2(
	a *Allocator,
	moments *Moments,
	partialSums, z *float32,
	counts *int32,
	blocks int,
	components *GaussianKernel,
	n int,
)

//go:noescape
func updateExtremesAVX2(lowest, highest, x *float32, blocks, rows int)

//go:noescape
func sumLogRatiosAVX2(numerators, denominators *float32, counts *int32, blocks int) (sum, minRatio float32)

//go:noescape
func computeExpectedMomentsAVX2(
	sums *ExpectedMoments,
	partialSums, z, weights *float32,
	blocks int,
	components *GaussianKernel,
	n int,
)
