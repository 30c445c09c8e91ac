package special

import (
	"cmp"
	"math"
	"slices"
)

// AdjustBenjaminiHochberg returns the q-value of each p-value: the smallest false discovery rate at which its test is
// rejected. A NaN stays NaN, and is not counted as a test.
func AdjustBenjaminiHochberg(p []float64) []float64 {
	q := slices.Clone(p)
	var order []int
	for i, x := range p {
		if !math.IsNaN(x) {
			order = append(order, i)
		}
	}
	slices.SortFunc(order, func(i, j int) int { return cmp.Compare(p[i], p[j]) })
	minQ := 1.0
	for rank, i := range slices.Backward(order) {
		minQ = min(minQ, p[i]*float64(len(order))/float64(rank+1))
		q[i] = minQ
	}
	return q
}
