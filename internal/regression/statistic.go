package regression

import (
	"math"
	"slices"

	"github.com/tphakala/simd/f64"
	"gonum.org/v1/gonum/floats"
)

// A workspace holds the buffers of one goroutine's permutations.
type workspace struct {
	order              []int
	columns, weighted  [][]float64 // the permuted columns, and their products with leverages
	leverages, scratch []float64
	signs              []float64 // of each row's residual
	slopes, moments    []float64 // moments is Σ_i h_i x_i x_iᵀ, by row
	evidence           []float64 // for each response
}

// newWorkspace returns a workspace that holds the observed arrangement.
func (t *permutationTest) newWorkspace() *workspace {
	rowCount, columnCount := len(t.tested[0]), len(t.tested)
	w := &workspace{
		order:     make([]int, rowCount),
		leverages: make([]float64, rowCount),
		signs:     slices.Repeat([]float64{1}, rowCount),
		scratch:   make([]float64, rowCount),
		slopes:    make([]float64, columnCount),
		moments:   make([]float64, columnCount*columnCount),
	}
	for i := range w.order {
		w.order[i] = i
	}
	for _, x := range t.tested {
		w.columns = append(w.columns, slices.Clone(x))
		w.weighted = append(w.weighted, make([]float64, rowCount))
	}
	return w
}

// computeStatistic returns log Σ weight × (1 + qF/ν)^(ν/2) over the responses, which approximates a log Bayes
// factor. F is the squared norm of the slopes on the q orthonormal columns over the trace of their robust
// covariance, so it does not depend on the baseline levels.
func (t *permutationTest) computeStatistic(w *workspace) float64 {
	columns := w.columns
	if !t.isWithin {
		w.computeLeverageMoments(columns, t.nuisanceLeverages)
	}
	w.evidence = w.evidence[:0]
	for j, residuals := range t.residuals {
		if t.isWithin {
			f64.Mul(w.scratch, residuals, w.signs)
			projectOut(w.scratch, t.nuisance)
			residuals = w.scratch
		}
		for k, x := range columns {
			w.slopes[k] = f64.DotProduct(x, residuals)
		}
		var variance float64
		if t.isWithin {
			variance = w.computeClusterVariance(t.offsets)
		} else {
			variance = w.computeRowVariance(residuals, t.squares[j])
		}
		scale := t.degreesOfFreedom / float64(len(columns))
		ratio := f64.SumOfSquares(w.slopes) / (scale*max(variance, 0) + 1e-6) // the offset keeps an exact fit finite
		w.evidence = append(w.evidence, t.logWeights[j]+t.degreesOfFreedom/2*math.Log1p(ratio))
	}
	return floats.LogSumExp(w.evidence)
}

// computeLeverageMoments sets h_i to row i's leverage in columns, over 1 minus its leverage in the whole model. That
// is the HC2 correction, with which the statistic for two groups is Welch's.
func (w *workspace) computeLeverageMoments(columns [][]float64, nuisanceLeverages []float64) {
	clear(w.leverages)
	for _, x := range columns {
		f64.FMA(w.leverages, x, x, w.leverages)
	}
	for i, h := range w.leverages {
		w.leverages[i] = h / max(1-h-nuisanceLeverages[i], 1e-3)
	}
	for k, x := range columns {
		f64.Mul(w.weighted[k], x, w.leverages)
		for l, other := range columns {
			w.moments[k*len(columns)+l] = f64.DotProduct(w.weighted[k], other)
		}
	}
}

// computeRowVariance returns Σ_i h_i (r_i − x_i·slopes)², expanded into dot products.
func (w *workspace) computeRowVariance(residuals, squares []float64) float64 {
	variance := f64.DotProduct(w.leverages, squares)
	for k, slope := range w.slopes {
		moments := w.moments[k*len(w.slopes) : (k+1)*len(w.slopes)]
		variance += slope * (f64.DotProduct(moments, w.slopes) - 2*f64.DotProduct(w.weighted[k], residuals))
	}
	return variance
}

// computeClusterVariance returns Σ_g ‖X_gᵀ(r_g − X_g slopes)‖² over the units. r is in w.scratch, and is overwritten.
func (w *workspace) computeClusterVariance(offsets []int) (variance float64) {
	for k, x := range w.columns {
		f64.AddScaled(w.scratch, -w.slopes[k], x)
	}
	for _, x := range w.columns {
		i := 0
		for _, end := range offsets[1:] {
			score := 0.0
			for ; i < end; i++ {
				score += x[i] * w.scratch[i]
			}
			variance += score * score
		}
	}
	return variance
}
