// Package linalg adapts gonum to small matrices that are factorized thousands of times. Unlike
// mat.Cholesky, it reuses its buffers and estimates no condition number.
package linalg

import (
	"math"

	"github.com/tphakala/simd/f64"
	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/lapack/lapack64"
	"gonum.org/v1/gonum/mat"
)

// Resize makes a a zero matrix of the given size, reusing its storage.
func Resize(a *mat.Dense, rowCount, columnCount int) {
	a.Reset()
	a.ReuseAs(rowCount, columnCount)
}

// AppendRows appends views of the rows of a, for SIMD batch operations.
func AppendRows(rows [][]float64, a *mat.Dense) [][]float64 {
	for i := range a.RawMatrix().Rows {
		rows = append(rows, a.RawRowView(i))
	}
	return rows
}

// AddScaled adds scale × b to a. Neither may be a slice of a larger matrix.
func AddScaled(a *mat.Dense, scale float64, b *mat.Dense) {
	f64.AddScaled(a.RawMatrix().Data, scale, b.RawMatrix().Data)
}

// AddOuter adds scale × v vᵀ to a.
func AddOuter(a *mat.Dense, scale float64, v []float64) {
	blas64.Ger(scale, wrapVector(v), wrapVector(v), a.RawMatrix())
}

// MultiplyVector returns a v for a square a.
func MultiplyVector(a *mat.Dense, v []float64) []float64 {
	product := make([]float64, len(v))
	blas64.Gemv(blas.NoTrans, 1, a.RawMatrix(), wrapVector(v), 0, wrapVector(product))
	return product
}

// ComputeQuadraticForm returns vᵀ a v.
func ComputeQuadraticForm(a *mat.Dense, v []float64) (sum float64) {
	for i, x := range v {
		if x != 0 {
			sum += x * f64.DotProduct(a.RawRowView(i), v)
		}
	}
	return sum
}

// GetMaxNorm returns the largest absolute element of v.
func GetMaxNorm(v []float64) float64 { return max(f64.Max(v), -f64.Min(v)) }

func wrapVector(v []float64) blas64.Vector { return blas64.Vector{N: len(v), Data: v, Inc: 1} }

// A Cholesky holds the factor L of a = LLᵀ. It is valid only after a factorization that succeeded.
type Cholesky struct{ lower mat.Dense }

// Factorize reads the lower triangle of a, and reports whether a is positive definite.
func (c *Cholesky) Factorize(a *mat.Dense) bool { return c.factorizeInflated(a, 0) }

// FactorizeWithRidge is for a matrix that is positive definite but for rounding error. After a failure
// it retries with the diagonal multiplied by 1 + ridge, for ridge = 1e-12, 1e-9, 1e-6 and 1e-3.
func (c *Cholesky) FactorizeWithRidge(a *mat.Dense) bool {
	for _, ridge := range [...]float64{0, 1e-12, 1e-9, 1e-6, 1e-3} {
		if c.factorizeInflated(a, ridge) {
			return true
		}
	}
	return false
}

func (c *Cholesky) factorizeInflated(a *mat.Dense, ridge float64) bool {
	size, _ := a.Dims()
	Resize(&c.lower, size, size)
	data := c.lower.RawMatrix().Data
	for i := range size {
		copy(data[i*size:], a.RawRowView(i)[:i+1])
		data[i*size+i] *= 1 + ridge
	}
	_, ok := lapack64.Potrf(blas64.Symmetric{Uplo: blas.Lower, N: size, Data: data, Stride: size})
	return ok
}

func wrapLower(a *mat.Dense) blas64.Triangular {
	raw := a.RawMatrix()
	return blas64.Triangular{Uplo: blas.Lower, Diag: blas.NonUnit, N: raw.Rows, Data: raw.Data, Stride: raw.Stride}
}

// Solve replaces v by (LLᵀ)⁻¹v.
func (c *Cholesky) Solve(v []float64) {
	lower := wrapLower(&c.lower)
	blas64.Trsv(blas.NoTrans, lower, wrapVector(v))
	blas64.Trsv(blas.Trans, lower, wrapVector(v))
}

// Whiten sets result to L⁻¹b.
func (c *Cholesky) Whiten(result, b *mat.Dense) {
	rowCount, columnCount := b.Dims()
	Resize(result, rowCount, columnCount)
	result.Copy(b)
	blas64.Trsm(blas.Left, blas.NoTrans, 1, wrapLower(&c.lower), result.RawMatrix())
}

// Invert sets result to (LLᵀ)⁻¹.
func (c *Cholesky) Invert(result *mat.Dense) {
	size, _ := c.lower.Dims()
	Resize(result, size, size)
	result.Copy(&c.lower)
	lapack64.Potri(wrapLower(result)) // fails only for a zero pivot, which Potrf has excluded
	data := result.RawMatrix().Data
	for i := range size {
		for j := range i {
			data[j*size+i] = data[i*size+j]
		}
	}
}

// GetHalfLogDeterminant returns log det L.
func (c *Cholesky) GetHalfLogDeterminant() (sum float64) {
	for i := range c.lower.RawMatrix().Rows {
		sum += math.Log(c.lower.At(i, i))
	}
	return sum
}
