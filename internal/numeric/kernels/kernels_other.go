//go:build !amd64 || purego

package kernels

const useAVX2 = false

func evaluateMixtureAVX2(_, _, _ *float32, _ int, _ *GaussianKernel, _ int) {}

func allocateAVX2(_ *Allocator, _ *Moments, _, _ *float32, _ *int32, _ int, _ *GaussianKernel, _ int) {
}

func updateExtremesAVX2(_, _, _ *float32, _, _ int) {}

func sumLogRatiosAVX2(_, _ *float32, _ *int32, _ int) (_, _ float32) { return 0, 0 }

func computeExpectedMomentsAVX2(_ *ExpectedMoments, _, _, _ *float32, _ int, _ *GaussianKernel, _ int) {
}
