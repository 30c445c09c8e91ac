package joint

import (
	"math"

	"github.com/tphakala/simd/f32"
	"gonum.org/v1/gonum/floats"
)

// Cells are a soft Voronoi partition of the working space: equal spherical normals, with equal weights.
type Cells struct {
	Centers  [][]float64 `json:"centers"`
	Variance float64     `json:"variance"`
}

// FitCells runs soft k-means from the leading events of pool. Variance is the residual variance.
func FitCells(pool *Points, count int) Cells {
	const steps, minVariance = 8, 1e-3
	cells, squareSum := Cells{Variance: 0.01}, 0.0
	event := make([]float64, pool.Dimension)
	for i := range pool.Count {
		squareSum += floats.Dot(pool.CopyEvent(event, i), event)
		if i < count {
			cells.Centers = append(cells.Centers, pool.CopyEvent(make([]float64, pool.Dimension), i))
		}
	}
	residual := 0.0
	for range steps {
		s := cells.NewEvaluator().computeStatistics(pool)
		residual = squareSum
		for k := range cells.Centers {
			if s.getCount(k) >= 0.5 {
				cells.Centers[k] = s.computeMean(k)
			}
			residual -= s.getCount(k) * floats.Dot(cells.Centers[k], cells.Centers[k])
		}
	}
	cells.Variance = max(residual/float64(pool.Count*pool.Dimension), minVariance)
	return cells
}

// NewEvaluator returns an evaluator whose responsibilities are the events' memberships of the cells.
func (c Cells) NewEvaluator() *Evaluator {
	d := len(c.Centers[0])
	e := newEvaluator(d, len(c.Centers), 1+d)
	for k, center := range c.Centers {
		row := e.coefficients[k*(1+d):]
		row[0] = float32(-math.Log2E * floats.Dot(center, center) / (2 * c.Variance))
		for i, value := range center {
			row[1+i] = float32(math.Log2E * value / c.Variance)
		}
	}
	return e
}

// ComputeMeanResponsibilities returns the mean responsibility of each component for points.
func (e *Evaluator) ComputeMeanResponsibilities(points *Points) []float64 {
	means := make([]float64, e.componentCount)
	e.VisitBlocks(points, func(b *Block) {
		for k := range means {
			means[k] += float64(f32.Sum(b.Responsibilities[k][:])) / float64(points.Count)
		}
	})
	return means
}
