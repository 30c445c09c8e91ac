package dpmix

import (
	"math"
	"math/rand/v2"

	"github.com/dirigo/dirigo/internal/binning"
	"github.com/dirigo/dirigo/internal/numeric/kernels"
	"github.com/dirigo/dirigo/internal/numeric/random"
)

// sampleAllocations is the Gibbs update of the allocations, given the densities in w.current: each span's
// count is split over its cells, and each cell's over the atoms, by multinomial draws. It removes the empty
// atoms.
func (s *subjectState) sampleAllocations(rng *rand.Rand, w *workspace) {
	h := &w.current
	if len(h.cumulative) == 0 {
		h.evaluateKernels(s.cells.Centers, h.gaussians)
	}
	counts := s.imputeCounts(rng, w)
	w.moments = resizeSlice(w.moments, len(s.atoms))
	w.allocator.AllocateCounts(w.moments, h.cumulative, s.cells.Centers, counts, h.gaussians)
	for l := range s.atoms { // moments about the kernel's mean, until they are centered below
		v := &s.atoms[l].stats
		v.n, v.mean, v.sumOfSquares = w.moments[l].SumLanes()
	}
	if s.cells.N > kernels.MaxCount || len(s.cells.TruncatedSpans) > 0 {
		for j, count := range counts {
			if count > kernels.MaxCount {
				s.allocateLargeCount(rng, h, j, int(count))
			}
		}
	}
	kept := s.atoms[:0]
	for l := range s.atoms {
		a := &s.atoms[l]
		if a.stats.n > 0 {
			offset := a.stats.mean / a.stats.n
			a.stats = sufficientStats{
				a.stats.n,
				float64(h.gaussians[l].Mean) + offset,
				max(a.stats.sumOfSquares-offset*a.stats.mean, 0),
			}
			kept = append(kept, *a)
		}
	}
	s.atoms = kept
}

// allocateLargeCount splits one cell's count by a binomial draw for each atom, from the last to the first.
func (s *subjectState) allocateLargeCount(rng *rand.Rand, h *densityBuffer, cell, count int) {
	sums := h.cumulative[kernels.GetPartialSumIndex(cell, len(h.gaussians)):]
	z := s.cells.Centers[cell]
	for l := len(h.gaussians) - 1; count > 0; l-- {
		allocated := count
		if l > 0 {
			upTo := sums[l*kernels.LaneCount]
			before := sums[(l-1)*kernels.LaneCount]
			if upTo == before {
				continue
			}
			allocated = random.DrawBinomial(rng, count, float64((upTo-before)/upTo))
		}
		v := &s.atoms[l].stats
		n := float64(allocated)
		d := float64(z - h.gaussians[l].Mean)
		v.n += n
		v.mean += n * d
		v.sumOfSquares += n * d * d
		count -= allocated
	}
}

// imputeCounts returns the cells' counts, with interval-censored and truncated values imputed (data
// augmentation).
//
// Under truncation the likelihood has the factor (1 − q)^−n, for q the probability outside the window. That is
// the sum over the number of unobserved values, which is negative binomial.
func (s *subjectState) imputeCounts(rng *rand.Rand, w *workspace) []int32 {
	c := s.cells
	total := w.current.total
	if len(c.Spans)+len(c.TruncatedSpans) == 0 {
		return c.Counts
	}
	w.counts = append(w.counts[:0], c.Counts...)
	for i := range c.Spans {
		imputeSpan(rng, w.counts, &c.Spans[i], c.Spans[i].Count, total)
	}
	if len(c.TruncatedSpans) > 0 {
		rate := random.DrawGamma(rng, float64(c.N)) / s.computeWindowProbability(total) * c.Width
		for i := range c.TruncatedSpans {
			imputeSpan(
				rng,
				w.counts,
				&c.TruncatedSpans[i],
				random.DrawPoisson(rng, rate*sumSpanDensity(&c.TruncatedSpans[i], total)),
				total,
			)
		}
	}
	return w.counts
}

// computeWindowProbability returns the probability of the truncation window.
func (s *subjectState) computeWindowProbability(total []float32) float64 {
	probability := 1.0
	for i := range s.cells.TruncatedSpans {
		probability -= roundInput(s.cells.Width) * sumSpanDensity(&s.cells.TruncatedSpans[i], total)
	}
	return max(probability, 1e-3)
}

func sumSpanDensity(span *binning.Span, total []float32) (sum float64) {
	for j, coverage := range span.Coverage {
		sum += float64(coverage * total[span.FirstCell+j])
	}
	return sum
}

// imputeSpan adds a multinomial draw over a span's cells to counts.
func imputeSpan(rng *rand.Rand, counts []int32, span *binning.Span, count int, total []float32) {
	remaining := sumSpanDensity(span, total)
	last := len(span.Coverage) - 1
	counts = counts[span.FirstCell:]
	total = total[span.FirstCell:]
	if count <= 2*last { // categorical draws are cheaper than binomial ones
		for range count {
			j := 0
			for u := rng.Float64() * remaining; j < last; j++ {
				u -= float64(span.Coverage[j] * total[j])
				if u < 0 {
					break
				}
			}
			counts[j]++
		}
		return
	}
	for j := 0; j < last && count > 0; j++ {
		pointDensity := float64(span.Coverage[j] * total[j])
		allocated := random.DrawBinomial(rng, count, pointDensity/max(remaining, pointDensity))
		counts[j] += int32(allocated)
		count -= allocated
		remaining -= pointDensity
	}
	counts[last] += int32(count)
}

// computeSpanLogRatio returns the contribution of the spans and of truncation to the log-likelihood ratio of
// the cell densities to and from.
func (s *subjectState) computeSpanLogRatio(to, from []float32) (ratio float64) {
	c := s.cells
	for i := range c.Spans {
		span := &c.Spans[i]
		if span.Count > 0 {
			ratio += float64(span.Count) * kernels.Log(sumSpanDensity(span, to)/sumSpanDensity(span, from))
		}
	}
	if len(c.TruncatedSpans) > 0 {
		ratio -= float64(c.N) * math.Log(s.computeWindowProbability(to)/s.computeWindowProbability(from))
	}
	return ratio
}
