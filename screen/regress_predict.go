package screen

import (
	"slices"
	"strconv"

	"gonum.org/v1/gonum/stat"

	"github.com/dirigo/dirigo/internal/regression"
)

// A Prediction is the distribution predicted at one value of a column, averaged over the observed values of the
// other columns.
type Prediction struct {
	Column, Value string
	Quantiles     []float64 // at Regression.Levels; they never decrease with the level
	// Grid and Density trace the density of the predicted quantile function, between its 1% and 99% points.
	Grid, Density []float64
}

// projectToMonotone replaces x by the nearest nondecreasing sequence, by pooling adjacent violators. For a
// quantile function on an even grid, that is the nearest distribution in the 2-Wasserstein metric.
func projectToMonotone(x []float64) {
	type block struct{ sum, count float64 }
	blocks := make([]block, 0, len(x))
	for _, value := range x {
		b := block{value, 1}
		for len(blocks) > 0 && blocks[len(blocks)-1].sum/blocks[len(blocks)-1].count > b.sum/b.count {
			last := blocks[len(blocks)-1]
			b, blocks = block{b.sum + last.sum, b.count + last.count}, blocks[:len(blocks)-1]
		}
		blocks = append(blocks, b)
	}
	x = x[:0]
	for _, b := range blocks {
		for range int(b.count) {
			x = append(x, b.sum/b.count)
		}
	}
}

// computeRSquared returns the Wasserstein R² of Petersen and Müller (2019), with equal weights for the units.
func computeRSquared(design *regression.Design, responses [][]float64, mean []float64) float64 {
	pooled := design.FitPooled(responses)
	fitted := make([]float64, len(responses))
	var residual, total float64
	for g := range design.Units {
		start, end := design.GetUnitRange(g)
		for i := start; i < end; i++ {
			for j := range fitted {
				fitted[j] = pooled[j][i]
			}
			projectToMonotone(fitted)
			for j, y := range responses {
				residual += (y[i] - fitted[j]) * (y[i] - fitted[j]) / float64(end-start)
				total += (y[i] - mean[j]) * (y[i] - mean[j]) / float64(end-start)
			}
		}
	}
	return 1 - residual/total
}

// predictDistributions sets r.RSquared and r.Predictions.
func (r *Regression) predictDistributions(data *regressionData) {
	responses := data.extractQuantiles(len(r.Levels), gridSize)
	gridFit := data.design.Fit(responses)
	levelFit := data.design.Fit(data.extractQuantiles(0, len(r.Levels)))
	r.RSquared = computeRSquared(data.design, responses, gridFit.PredictMean(nil))
	for index, v := range data.design.Variables {
		values, labels := listPredictionValues(v)
		for k, value := range values {
			fixed := map[int]float64{index: value}
			p := Prediction{
				Column:    v.Column,
				Value:     labels[k],
				Quantiles: r.orderQuantiles(levelFit.PredictMean(fixed)),
			}
			curve := gridFit.PredictMean(fixed)
			projectToMonotone(curve)
			// The density is the reciprocal of the quantile function's slope, by a central difference that spans
			// 10% of the probability, narrowing to 2% in the tails, where the slope changes quickly.
			const minHalfWidth, maxHalfWidth = gridSize / 100, gridSize / 20
			for j := minHalfWidth; j+minHalfWidth < gridSize; j++ {
				halfWidth := min(max(min(j, gridSize-1-j)/3, minHalfWidth), maxHalfWidth)
				width := curve[j+halfWidth] - curve[j-halfWidth]
				if width > 0 {
					p.Grid, p.Density = append(p.Grid, curve[j]), append(p.Density, float64(2*halfWidth)/gridSize/width)
				}
			}
			r.Predictions = append(r.Predictions, p)
		}
	}
}

// orderQuantiles makes quantiles monotone in r.Levels, which need not be sorted.
func (r *Regression) orderQuantiles(quantiles []float64) []float64 {
	levels := slices.Sorted(slices.Values(r.Levels))
	sorted := make([]float64, len(levels))
	for j, level := range levels {
		sorted[j] = quantiles[slices.Index(r.Levels, level)]
	}
	projectToMonotone(sorted)
	for j, level := range r.Levels {
		quantiles[j] = sorted[slices.Index(levels, level)]
	}
	return quantiles
}

// listPredictionValues returns a factor's levels, or a numeric variable's 10%, 50% and 90% points.
func listPredictionValues(v *regression.Variable) (values []float64, labels []string) {
	for index := range v.Levels {
		values = append(values, float64(index))
	}
	if v.Levels != nil {
		return values, v.Levels
	}
	sorted := slices.Sorted(slices.Values(v.Values))
	for _, level := range []float64{0.1, 0.5, 0.9} {
		values = append(values, stat.Quantile(level, stat.Empirical, sorted, nil))
	}
	values = slices.Compact(values)
	if len(values) == 1 {
		values = []float64{sorted[0], sorted[len(sorted)-1]}
	}
	for _, value := range values {
		labels = append(labels, strconv.FormatFloat(value, 'g', 6, 64))
	}
	return values, labels
}
