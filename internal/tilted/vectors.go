package tilted

import "gonum.org/v1/gonum/floats"

// ComputeHomozygosity returns H = Σ pᵢ².
func ComputeHomozygosity(p []float64) float64 { return floats.Dot(p, p) }

// SumPairProducts returns Σ xᵢ² and Σ xᵢxⱼ over i ≠ j. On the simplex they are H and 1 - H, and the second has no
// cancellation near a vertex.
func SumPairProducts(x []float64) (squareTerm, crossTerm float64) {
	prefixSum := 0.0
	for _, v := range x {
		squareTerm += v * v
		crossTerm += 2 * v * prefixSum
		prefixSum += v
	}
	return squareTerm, crossTerm
}

// SumComplements returns Σ xⱼ over j ≠ i for each i, from prefix and suffix sums to avoid cancellation.
func SumComplements(x []float64) []float64 {
	complementSums := make([]float64, len(x))
	prefixSum := 0.0
	suffixSum := 0.0
	for i, j := 0, len(x)-1; j >= 0; i, j = i+1, j-1 {
		complementSums[i] += prefixSum
		complementSums[j] += suffixSum
		prefixSum += x[i]
		suffixSum += x[j]
	}
	return complementSums
}

// NewMatrix returns a zero matrix whose rows share one allocation.
func NewMatrix(rows, columns int) [][]float64 {
	cells := make([]float64, rows*columns)
	matrix := make([][]float64, rows)
	for i := range matrix {
		matrix[i] = cells[i*columns : (i+1)*columns : (i+1)*columns]
	}
	return matrix
}

// NewSymmetricMatrix builds a matrix from its entries with i ≤ j.
func NewSymmetricMatrix(m int, entry func(i, j int) float64) [][]float64 {
	matrix := NewMatrix(m, m)
	for i := range m {
		for j := i; j < m; j++ {
			matrix[i][j] = entry(i, j)
			matrix[j][i] = matrix[i][j]
		}
	}
	return matrix
}
