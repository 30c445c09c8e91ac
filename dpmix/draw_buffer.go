package dpmix

import "github.com/dirigo/dirigo/internal/numeric/kernels"

// A thinner selects evenly spaced draws from a run of unknown length: at most limit of them, and at least
// limit/2 once that many have been offered.
type thinner struct {
	limit, keptCount, offeredCount int
	log2Stride                     uint // one draw in 2^log2Stride is kept
}

// shouldKeepDraw reports whether to keep the next draw, and whether to discard every second earlier draw
// first.
func (t *thinner) shouldKeepDraw() (keep, halve bool) {
	keep = t.offeredCount%(1<<t.log2Stride) == 0
	t.offeredCount++
	if keep && t.keptCount == t.limit {
		t.keptCount = t.limit / 2
		t.log2Stride++
		halve = true
	}
	if keep {
		t.keptCount++
	}
	return keep, halve
}

func keepEvenIndices[T any](s []T) []T {
	for i := range len(s) / 2 {
		s[i] = s[2*i]
	}
	return s[:len(s)/2]
}

// A drawBuffer holds thinned draws of one subject's mixture. A draw is stored as its Gaussian kernels, which
// take far less memory than a curve and can be evaluated on any grid.
type drawBuffer struct {
	gaussians    []kernels.GaussianKernel
	endOffsets   []int32
	offeredCount int // kept or not
}

// reserveCapacity allocates an empty buffer for drawCount draws of about kernelCount kernels, which avoids the
// garbage of growing it.
func (b *drawBuffer) reserveCapacity(drawCount int, kernelCount float64) {
	b.gaussians = make([]kernels.GaussianKernel, 0, int(float64(drawCount)*kernelCount))
	b.endOffsets = make([]int32, 0, drawCount)
}

func (b *drawBuffer) getDraw(i int) []kernels.GaussianKernel {
	if i == 0 {
		return b.gaussians[:b.endOffsets[0]]
	}
	return b.gaussians[b.endOffsets[i-1]:b.endOffsets[i]]
}

// addDraw applies the decision of [thinner.shouldKeepDraw] to a draw.
func (b *drawBuffer) addDraw(gaussians []kernels.GaussianKernel, keep, halve bool) {
	if halve {
		kept := drawBuffer{gaussians: b.gaussians[:0], endOffsets: make([]int32, 0, len(b.endOffsets))}
		for i := range len(b.endOffsets) / 2 {
			kept.addDraw(b.getDraw(2*i), true, false)
		}
		b.gaussians = kept.gaussians
		b.endOffsets = kept.endOffsets
	}
	b.offeredCount++
	if keep {
		b.gaussians = append(b.gaussians, gaussians...)
		b.endOffsets = append(b.endOffsets, int32(len(b.gaussians)))
	}
}
