package screen

import (
	"context"
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/dirigo/dirigo/dpmix"
)

// MaxDistanceSubjects is the largest number of subjects for [Result.ComputeDistances], whose cost is quadratic.
const MaxDistanceSubjects = 5000

// maxLandmarkCount is the largest number of subjects that determine the axes of a [SubjectMap].
const maxLandmarkCount = 200

// newDistanceFunc returns the indices of the subjects with densities, and the distance between two such indices.
func (r *Result) newDistanceFunc() (indices []int, computeDistance func(i, j int) float64, err error) {
	estimates := make([]*dpmix.Estimate, len(r.Subjects))
	for i := range r.Subjects {
		estimates[i] = &r.Subjects[i].Estimate
		if estimates[i].Density != nil {
			indices = append(indices, i)
		}
	}
	if indices == nil {
		return nil, nil, errors.New("distances between subjects need densities; do not set NoDensities or NoCurves")
	}
	return indices, r.Model.mixture.NewPairwiseDistance(r.Grid, estimates), nil
}

// ComputeDistances returns the symmetric matrix of distances between the subjects' posterior mean distributions, in
// the model's metric and the order of Subjects. The row and column of a subject without a density are NaN.
func (r *Result) ComputeDistances(ctx context.Context) ([][]float64, error) {
	if len(r.Subjects) > MaxDistanceSubjects {
		return nil, fmt.Errorf("a matrix of distances is limited to %d subjects, and there are %d",
			MaxDistanceSubjects, len(r.Subjects))
	}
	indices, computeDistance, err := r.newDistanceFunc()
	if err != nil {
		return nil, err
	}
	matrix := make([][]float64, len(r.Subjects))
	for i := range matrix {
		matrix[i] = make([]float64, len(matrix))
		floats.AddConst(math.NaN(), matrix[i])
	}
	for k, i := range indices {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		for _, j := range indices[:k+1] {
			matrix[i][j] = computeDistance(i, j)
			matrix[j][i] = matrix[i][j]
		}
	}
	return matrix, nil
}

// A SubjectMap places the subjects in a plane, so that distances in it approximate those between their distributions.
type SubjectMap struct {
	Points [][2]float64 // in the order of Result.Subjects; NaN for a subject without a density
	Shares [2]float64   // each axis's share of the sum of the positive eigenvalues
}

// MapSubjects returns the classical scaling of the distances of [Result.ComputeDistances]. Beyond 200 subjects, the
// axes are those of 200 evenly spaced ones, and the time is linear (de Silva and Tenenbaum 2004).
func (r *Result) MapSubjects(ctx context.Context) (*SubjectMap, error) {
	indices, computeDistance, err := r.newDistanceFunc()
	if err != nil {
		return nil, err
	}
	size := min(len(indices), maxLandmarkCount)
	getLandmark := func(k int) int { return indices[k*len(indices)/size] }
	computeSquaredDistances := func(i int) []float64 {
		squares := make([]float64, size)
		for k := range squares {
			squares[k] = math.Pow(computeDistance(i, getLandmark(k)), 2)
		}
		return squares
	}
	squares, rowMeans := make([][]float64, size), make([]float64, size)
	for k := range squares {
		squares[k] = computeSquaredDistances(getLandmark(k))
		rowMeans[k] = stat.Mean(squares[k], nil)
	}
	projections, shares, err := computePrincipalAxes(squares, rowMeans)
	if err != nil {
		return nil, err
	}
	result := &SubjectMap{Points: make([][2]float64, len(r.Subjects)), Shares: shares}
	for i := range result.Points {
		result.Points[i] = [2]float64{math.NaN(), math.NaN()}
	}
	for _, i := range indices {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		centered := computeSquaredDistances(i)
		floats.Sub(centered, rowMeans)
		result.Points[i] = [2]float64{floats.Dot(projections[0], centered), floats.Dot(projections[1], centered)}
	}
	return result, nil
}

// computePrincipalAxes returns −v/(2√λ) for the two leading eigenpairs of the doubly centered matrix −squares/2. These
// project a point's squared distances, less rowMeans, onto the axes (Gower 1968). A degenerate axis is 0.
func computePrincipalAxes(
	squares [][]float64,
	rowMeans []float64,
) (projections [2][]float64, shares [2]float64, err error) {
	size, grandMean := len(squares), stat.Mean(rowMeans, nil)
	gram := mat.NewSymDense(size, nil)
	for i := range size {
		for j := range i + 1 {
			gram.SetSym(i, j, (rowMeans[i]+rowMeans[j]-grandMean-squares[i][j])/2)
		}
	}
	var eigen mat.EigenSym
	if !eigen.Factorize(gram, true) {
		return projections, shares, errors.New("the eigendecomposition of the distances between subjects failed")
	}
	var vectors mat.Dense
	eigen.VectorsTo(&vectors)
	values, total := eigen.Values(nil), 0.0 // in increasing order
	for _, value := range values {
		total += max(value, 0)
	}
	for axis := range projections {
		projections[axis] = make([]float64, size)
		column := size - 1 - axis
		if column >= 0 && values[column] > 1e-9*total {
			shares[axis] = values[column] / total
			floats.ScaleTo(projections[axis], -0.5/math.Sqrt(values[column]), mat.Col(nil, column, &vectors))
		}
	}
	return projections, shares, nil
}
