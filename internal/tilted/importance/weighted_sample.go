package importance

import (
	"cmp"
	"math"
	"slices"

	"github.com/tphakala/simd/f64"
	"gonum.org/v1/gonum/floats"

	"github.com/dirigo/dirigo/internal/tilted"
)

// A WeightedSample is a set of weighted draws.
type WeightedSample struct {
	Columns [][]float64 // one for each coordinate
	Weights []float64
}

// batchCount is the number of batches in the batch-means standard error, which is valid for weighted and for MCMC
// draws.
const batchCount = 32

// ChooseSampleSize returns requestedSize, reduced when m exceeds 20 and rounded to a multiple of batchCount.
func ChooseSampleSize(m, requestedSize int) int {
	return max(min(requestedSize, 20*requestedSize/m), 4096) / batchCount * batchCount
}

// NewWeightedSample allocates n draws of m coordinates.
func NewWeightedSample(m, n int) *WeightedSample {
	return &WeightedSample{tilted.NewMatrix(m, n), make([]float64, n)}
}

// ComputeESS returns the effective sample size.
func (sample *WeightedSample) ComputeESS() float64 {
	total := floats.Sum(sample.Weights)
	return total * total / max(floats.Dot(sample.Weights, sample.Weights), tilted.MinFrequency)
}

// ComputeMean returns the weighted mean.
func (sample *WeightedSample) ComputeMean() []float64 {
	mean := make([]float64, len(sample.Columns))
	total := floats.Sum(sample.Weights)
	for k, column := range sample.Columns {
		mean[k] = f64.DotProduct(column, sample.Weights) / total
	}
	return mean
}

// ComputeCovariance returns the weighted covariance matrix.
func (sample *WeightedSample) ComputeCovariance() [][]float64 {
	m := len(sample.Columns)
	centered := tilted.NewMatrix(m, len(sample.Weights))
	total := floats.Sum(sample.Weights)
	for k, mean := range sample.ComputeMean() {
		for n, x := range sample.Columns[k] {
			centered[k][n] = (x - mean) * math.Sqrt(sample.Weights[n]/total)
		}
	}
	return tilted.NewSymmetricMatrix(m, func(i, j int) float64 { return f64.DotProduct(centered[i], centered[j]) })
}

// ComputeQuantiles returns the weighted quantile of every coordinate at each of levels.
func (sample *WeightedSample) ComputeQuantiles(levels []float64) [][]float64 {
	quantiles := tilted.NewMatrix(len(levels), len(sample.Columns))
	draws := make([]weightedValue, len(sample.Weights))
	total := floats.Sum(sample.Weights)
	for k, column := range sample.Columns {
		for n, x := range column {
			draws[n] = weightedValue{x, sample.Weights[n]}
		}
		for l, level := range levels {
			quantiles[l][k] = selectWeightedQuantile(draws, level*total)
		}
	}
	return quantiles
}

type weightedValue struct{ x, weight float64 }

// selectWeightedQuantile returns the smallest value whose cumulative weight reaches target. It reorders draws.
func selectWeightedQuantile(draws []weightedValue, target float64) float64 {
	for len(draws) > 16 { // quickselect
		pivot := draws[len(draws)/2].x
		i := 0
		j := len(draws) - 1
		below := 0.0
		for i <= j {
			for ; draws[i].x < pivot; i++ {
				below += draws[i].weight
			}
			for draws[j].x > pivot {
				j--
			}
			if i <= j {
				draws[i], draws[j] = draws[j], draws[i]
				below += draws[i].weight
				i, j = i+1, j-1
			}
		}
		if i == len(draws) {
			break
		}
		if below >= target {
			draws = draws[:i]
		} else {
			draws = draws[i:]
			target -= below
		}
	}
	slices.SortFunc(draws, func(a, b weightedValue) int { return cmp.Compare(a.x, b.x) })
	for _, d := range draws {
		target -= d.weight
		if target <= 0 {
			return d.x
		}
	}
	return draws[len(draws)-1].x
}

// EstimateStandardError returns the standard error of each entry of a statistic.
func (sample *WeightedSample) EstimateStandardError(statistic func(*WeightedSample) [][]float64) [][]float64 {
	fullEstimate := statistic(sample)
	size := len(sample.Weights) / batchCount
	squares := tilted.NewMatrix(len(fullEstimate), len(sample.Columns))
	for from := 0; from < len(sample.Weights); from += size {
		batch := &WeightedSample{Weights: sample.Weights[from : from+size]}
		for _, column := range sample.Columns {
			batch.Columns = append(batch.Columns, column[from:from+size])
		}
		if floats.Sum(batch.Weights) == 0 {
			continue
		}
		for i, row := range statistic(batch) {
			for j, x := range row {
				squares[i][j] += (x - fullEstimate[i][j]) * (x - fullEstimate[i][j]) / (batchCount * (batchCount - 1))
			}
		}
	}
	for _, row := range squares {
		f64.Sqrt(row, row)
	}
	return squares
}
