package screen

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

func TestPrincipalAxesPreservePlanarDistances(t *testing.T) {
	points := [][]float64{{0, 0}, {4, 1}, {-2, 3}, {1, -1}, {7, 5}}
	squares, rowMeans := make([][]float64, len(points)), make([]float64, len(points))
	for i, p := range points {
		for _, q := range points {
			squares[i] = append(squares[i], math.Pow(floats.Distance(p, q, 2), 2))
		}
		rowMeans[i] = stat.Mean(squares[i], nil)
	}
	projections, shares, err := computePrincipalAxes(squares, rowMeans)
	if err != nil || math.Abs(shares[0]+shares[1]-1) > 1e-9 || shares[0] < shares[1] {
		t.Fatalf("shares %v, error %v", shares, err)
	}
	for i := range points {
		for j := range i {
			difference := floats.SubTo(make([]float64, len(points)), squares[i], squares[j])
			distance := math.Hypot(floats.Dot(projections[0], difference), floats.Dot(projections[1], difference))
			if math.Abs(distance-math.Sqrt(squares[i][j])) > 1e-9 {
				t.Errorf("points %d and %d: distance %v, expected %v", i, j, distance, math.Sqrt(squares[i][j]))
			}
		}
	}
}
