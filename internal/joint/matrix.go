package joint

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

// InvertMatrix replaces a positive definite matrix by its inverse, and returns the log determinant of the original.
// That is not finite if the matrix is not positive definite. Gauss-Jordan elimination in place is several times
// faster than LAPACK's routines at the sizes of a covariance, and a fit inverts about 100,000 of those.
func InvertMatrix(matrix []float64, size int) (logDeterminant float64) {
	for k := range size {
		pivotRow := matrix[k*size:][:size]
		pivot := pivotRow[k]
		logDeterminant += math.Log(pivot)
		pivotRow[k] = 1
		floats.Scale(1/pivot, pivotRow)
		for i := range size {
			if i == k {
				continue
			}
			row := matrix[i*size:][:size]
			factor := row[k]
			row[k] = 0
			floats.AddScaled(row, -factor, pivotRow)
		}
	}
	return logDeterminant
}

// MultiplyVector sets result to matrix × vector, and returns it.
func MultiplyVector(result, matrix, vector []float64) []float64 {
	for i := range result {
		result[i] = floats.Dot(matrix[i*len(vector):][:len(vector)], vector)
	}
	return result
}

// AddOuterProduct adds scale × vector vectorᵀ to matrix.
func AddOuterProduct(matrix []float64, scale float64, vector []float64) {
	for i, value := range vector {
		floats.AddScaled(matrix[i*len(vector):][:len(vector)], scale*value, vector)
	}
}

// addDiagonal adds scale × diag(diagonal) to matrix.
func addDiagonal(matrix []float64, scale float64, diagonal []float64) {
	for i, value := range diagonal {
		matrix[i*len(diagonal)+i] += scale * value
	}
}

func scaleCopy(scale float64, values []float64) []float64 {
	return floats.ScaleTo(make([]float64, len(values)), scale, values)
}

func subtractVectors(a, b []float64) []float64 { return floats.SubTo(make([]float64, len(a)), a, b) }
