package likelihood

import (
	"math"
	"slices"

	"github.com/tphakala/simd/f64"

	"github.com/dirigo/dirigo/internal/numeric/special"
)

// FrequencyStatistics are sufficient for the Dirichlet likelihood of rows of frequencies.
type FrequencyStatistics struct {
	rowCount float64
	meanLogs []float64
}

// productBlockSize is how many rows are multiplied together before one logarithm is taken.
const productBlockSize = 64

// NewFrequencyStatistics scales each row to sum to 1. It returns nil if a cell is not positive and finite.
func NewFrequencyStatistics(rows [][]float64) *FrequencyStatistics {
	m := len(rows[0])
	buffer := make([]float64, 2*m+2)
	logs, products := buffer[:m+1], buffer[m+1:] // the last of each is for the rows' sums
	for block := range slices.Chunk(rows, productBlockSize) {
		if !accumulateLogs(logs, products, block) {
			return nil
		}
	}
	n := float64(len(rows))
	for i := range m {
		logs[i] = (logs[i] - logs[m]) / n
	}
	return &FrequencyStatistics{n, logs[:m]}
}

// accumulateLogs adds the logarithms of a block's columns and sums. It halves a block whose products leave the safe
// range.
func accumulateLogs(logs, products []float64, block [][]float64) bool {
	for i := range products {
		products[i] = 1
	}
	m := len(products) - 1
	growth := 1.0
	valid := true
	for _, row := range block {
		sum := 0.0
		columns := products[:len(row)]
		if len(row) > 16 {
			f64.Mul(columns, columns, row)
			sum = f64.Sum(row)
			valid = valid && f64.Min(row) > 0
		} else {
			var signs uint64
			for i, x := range row {
				columns[i] *= x
				sum += x
				signs |= math.Float64bits(x)
			}
			valid = valid && signs>>63 == 0
		}
		products[m] *= sum
		if sum > 1 {
			growth *= sum
		}
	}
	// No partial product was subnormal if the full product, divided by its maximum growth, is not.
	floor := 1e-300 * growth
	if len(block) == 1 {
		floor = 0
	}
	for _, x := range products {
		if !(valid && x > floor && x <= math.MaxFloat64) {
			half := len(block) / 2
			return valid && half > 0 && accumulateLogs(logs, products, block[:half]) &&
				accumulateLogs(logs, products, block[half:])
		}
	}
	for i, x := range products {
		if x < 1e-300 { // math.Log is not accurate for subnormal numbers on every processor
			x *= 0x1p64
			logs[i] -= 64 * math.Ln2
		}
		logs[i] += math.Log(x)
	}
	return true
}

// CountTerms implements [Statistics].
func (s *FrequencyStatistics) CountTerms() int { return len(s.meanLogs) }

func (s *FrequencyStatistics) evaluateUntilted(point *Point) {
	var total, value, size float64
	for i, a := range point.Alpha {
		lgamma, digamma, trigamma := special.Polygamma(a)
		total += a
		value = value + (a-1)*s.meanLogs[i] - lgamma
		size = size + math.Abs(lgamma) + 20
		point.AlphaGradient[i] = s.meanLogs[i] - digamma
		point.curvature[i] = s.rowCount * trigamma
	}
	lgamma, digamma, trigamma := special.Polygamma(total)
	for i, slope := range point.AlphaGradient {
		point.AlphaGradient[i] = s.rowCount * (slope + digamma)
	}
	point.Value = s.rowCount * (value + lgamma)
	point.rankOneCoefficient = s.rowCount * trigamma
	point.RoundingError = 2e-15 * s.rowCount * (size + math.Abs(lgamma))
}

// EstimateInitialAlpha returns starting values from exp ψ(x) ≈ x - ½ and the geometric means. The deficit, 1 minus the
// sum of the geometric means, measures the dispersion of the rows.
func (s *FrequencyStatistics) EstimateInitialAlpha(equal bool) (alpha []float64, deficit float64) {
	m := float64(len(s.meanLogs))
	alpha = make([]float64, len(s.meanLogs))
	deficit = 1
	for i, logMean := range s.meanLogs {
		if equal {
			logMean = f64.Mean(s.meanLogs)
		}
		alpha[i] = math.Exp(logMean)
		deficit -= alpha[i]
	}
	scale := (m - 1) / (2 * max(deficit, 1e-15)) * (1 - deficit/2)
	for i, g := range alpha {
		alpha[i] = 1 / (-0.58 - s.meanLogs[i] - math.Log(scale)) // ψ(x) ≈ -1/x - γ for small x
		if g*scale > 0.1 || equal {
			alpha[i] = g*scale + 0.5
		}
	}
	return alpha, deficit
}
