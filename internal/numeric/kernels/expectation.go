package kernels

// ExpectedMoments holds, for one component, the sums over the points of weight × density × (z − Mean)^k for k = 0, 1
// and 2.
type ExpectedMoments struct{ Count, Sum, Squares, _ float32 }

// ComputeExpectedMoments is the E step of EM: it sets each component's sums, given partialSums from
// [EvaluateMixture]. If weights are the counts divided by the mixture density, the sums are the expected moments of
// an [Allocator].
func ComputeExpectedMoments(sums []ExpectedMoments, partialSums, z, weights []float32, components []GaussianKernel) {
	_, _, _, _ = sums[len(components)-1], partialSums[len(z)*len(components)-1], weights[len(z)-1], components[0]
	if useAVX2 {
		computeExpectedMomentsAVX2(
			&sums[0],
			&partialSums[0],
			&z[0],
			&weights[0],
			len(z)/LaneCount,
			&components[0],
			len(components),
		)
		return
	}
	computeExpectedMomentsPortable(sums, partialSums, z, weights, components)
}

func computeExpectedMomentsPortable(
	sums []ExpectedMoments,
	partialSums, z, weights []float32,
	components []GaussianKernel,
) {
	clear(sums[:len(components)])
	for j, x := range z {
		cumulative := partialSums[GetPartialSumIndex(j, len(components)):]
		previous := float32(0)
		for l := range components {
			count := weights[j] * (cumulative[l*LaneCount] - previous)
			d := x - components[l].Mean
			s := &sums[l]
			s.Count += count
			s.Sum += count * d
			s.Squares += count * d * d
			previous = cumulative[l*LaneCount]
		}
	}
}
