package likelihood

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/dirigo/dirigo/internal/numeric/special"
	"github.com/dirigo/dirigo/internal/tilted"
)

// maxCount is the largest valid count. Above 2⁵³, float64 cannot represent every integer.
const maxCount = 1 << 53

// histogramSize is the number of bins in a countHistogram. Larger counts are stored individually.
const histogramSize = 128

// A countHistogram holds one column's counts n, to give Σ log[Γ(a+n) / (Γ(a) n!)] at a cost that
// follows the number of distinct counts, not of rows.
type countHistogram struct {
	exceedanceCounts []float64 // element j is the number of binned counts above j
	logFactorials    float64   // of the small counts
	largeCounts      []largeCount
}

// A largeCount is a count, how often it occurs, log n, and log Γ(n) with its derivatives.
type largeCount struct{ n, multiplicity, log, lgamma, digamma, trigamma float64 }

func newCountHistogram(histogram []int32, large []float64) (t countHistogram, sum float64) {
	maximum := len(histogram) - 1
	for maximum > 0 && histogram[maximum] == 0 {
		maximum--
	}
	t.exceedanceCounts = make([]float64, maximum)
	for j, above := maximum, 0.0; j > 0; j-- {
		above += float64(histogram[j])
		t.exceedanceCounts[j-1] = above
		sum += above
		t.logFactorials += above * math.Log(float64(j))
	}
	slices.Sort(large)
	for i, n := range large {
		if i == 0 || n != large[i-1] {
			lgamma, digamma, trigamma := special.Polygamma(n)
			t.largeCounts = append(t.largeCounts, largeCount{n, 0, math.Log(n), lgamma, digamma, trigamma})
		}
		t.largeCounts[len(t.largeCounts)-1].multiplicity++
		sum += n
	}
	return t, sum
}

// evaluateLogSum returns the sum at a, its first derivative, its negated second derivative, and the total magnitude of
// its terms.
func (t *countHistogram) evaluateLogSum(a float64) (value, slope, curvature, size float64) {
	for j, above := range t.exceedanceCounts {
		x := a + float64(j)
		inverse := 1 / x
		value += above * math.Log(x)
		slope += above * inverse
		curvature += above * inverse * inverse
	}
	size = math.Abs(value) + t.logFactorials
	value -= t.logFactorials
	if len(t.largeCounts) == 0 {
		return value, slope, curvature, size
	}
	lgamma, digamma, trigamma := special.Polygamma(a)
	for _, c := range t.largeCounts {
		f0, f1, f2 := special.LogRisingFactorial(max(a, c.n), min(a, c.n)) // so that the large log Γ cancels exactly
		size += c.multiplicity * math.Abs(f0)
		if a > c.n {
			f0 -= c.lgamma
		} else {
			f0 -= lgamma
			f1 = f1 + c.digamma - digamma
			f2 = f2 + c.trigamma - trigamma
		}
		value += c.multiplicity * (f0 - c.log)
		slope += c.multiplicity * f1
		curvature -= c.multiplicity * f2
	}
	return value, slope, curvature, size
}

// CountStatistics are sufficient for the Dirichlet-multinomial likelihood of rows of counts.
type CountStatistics struct {
	columns             []countHistogram
	rowTotals           countHistogram
	ColumnSums          []float64 // of each column
	normalizedSquareSum float64   // Σ n²/N over all cells, where N is the row's total
	NonemptyRowCount    float64   // how many rows have a count
	HasPolymorphicRow   bool      // some row has counts in two categories
}

// NewCountStatistics returns nil if a cell is not a count.
func NewCountStatistics(rows [][]float64) *CountStatistics {
	m := len(rows[0])
	s := &CountStatistics{columns: make([]countHistogram, m), ColumnSums: make([]float64, m)}
	const stride = histogramSize + 16 // padding avoids cache conflicts between columns
	histograms := make([]int32, (m+1)*stride)
	large := make([][]float64, m+1)
	for _, row := range rows {
		var total, squares float64
		for i, x := range row {
			n := int(x)
			if uint(n) < histogramSize && float64(n) == x {
				histograms[i*stride+n]++
			} else if IsCount(x) {
				large[i] = append(large[i], x)
			} else {
				return nil
			}
			total += x
			squares += x * x
		}
		if total < histogramSize {
			histograms[m*stride+int(total)]++
		} else {
			large[m] = append(large[m], total)
		}
		if total > 0 {
			s.NonemptyRowCount++
			s.normalizedSquareSum += squares / total
			s.HasPolymorphicRow = s.HasPolymorphicRow || slices.Max(row) < total
		}
	}
	for i := range m {
		s.columns[i], s.ColumnSums[i] = newCountHistogram(histograms[i*stride:][:histogramSize], large[i])
	}
	s.rowTotals, _ = newCountHistogram(histograms[m*stride:][:histogramSize], large[m])
	return s
}

// CountTerms implements [Statistics].
func (s *CountStatistics) CountTerms() (terms int) {
	for _, t := range s.columns {
		terms += 1 + len(t.exceedanceCounts)/4 + len(t.largeCounts)
	}
	return terms + len(s.rowTotals.largeCounts)
}

func (s *CountStatistics) evaluateUntilted(point *Point) {
	value, common, rankOneCoefficient, size := s.rowTotals.evaluateLogSum(floats.Sum(point.Alpha))
	point.Value = -value
	point.rankOneCoefficient = rankOneCoefficient
	for i, a := range point.Alpha {
		value, slope, curvature, part := s.columns[i].evaluateLogSum(a)
		point.Value += value
		point.AlphaGradient[i] = slope - common
		point.curvature[i] = curvature
		size += part
	}
	point.RoundingError = 2e-15 * size
}

// ComputePooledFrequencies returns the frequencies of the pooled rows, or uniform frequencies if equal is set.
func (s *CountStatistics) ComputePooledFrequencies(equal bool) []float64 {
	if equal {
		return slices.Repeat([]float64{1 / float64(len(s.ColumnSums))}, len(s.ColumnSums))
	}
	return tilted.Dirichlet(s.ColumnSums).ComputeMean()
}

// EstimateTotalByMoments estimates Σα from E[Σ n²/N] = N·h + (1-h)(1 + (N-1)θ), where h = Σp² and θ = 1/(1 + Σα).
func (s *CountStatistics) EstimateTotalByMoments(p []float64) float64 {
	h, heterozygosity := tilted.SumPairProducts(p)
	n := floats.Sum(s.ColumnSums)
	theta := ((s.normalizedSquareSum-n*h)/heterozygosity - (s.NonemptyRowCount - 1)) / (n - s.NonemptyRowCount)
	if !(theta > 1e-9) {
		return 1e3
	}
	return 1/min(theta, 0.9) - 1
}

// ComputeLogMultinomial returns the log-likelihood when every row has the frequencies p, the limit of the
// Dirichlet-multinomial as Σα → ∞.
func ComputeLogMultinomial(rows [][]float64, p []float64) (sum float64) {
	var logPeakCache [histogramSize]float64
	computeLogPeak := func(n float64) float64 { // log[nⁿ exp(-n) / n!]
		if n >= histogramSize {
			return special.LogGammaPeakDensity(n) - math.Log(n)
		}
		if n > 0 && logPeakCache[int(n)] == 0 {
			logPeakCache[int(n)] = special.LogGammaPeakDensity(n) - math.Log(n)
		}
		return logPeakCache[int(n)]
	}
	for _, row := range rows {
		total := floats.Sum(row)
		sum -= computeLogPeak(total)
		for i, n := range row {
			sum += computeLogPeak(n) - special.PoissonDeviance(n, total*p[i])
		}
	}
	return sum
}

// ApproximateLogMultinomial computes [ComputeLogMultinomial] from the histograms. It is faster, but its rounding error
// is proportional to the counts.
func (s *CountStatistics) ApproximateLogMultinomial(p []float64) (sum, roundingError float64) {
	sumLogFactorials := func(t countHistogram) float64 {
		sum := t.logFactorials
		for _, c := range t.largeCounts {
			sum += c.multiplicity * (c.lgamma + c.log)
		}
		return sum
	}
	sum = sumLogFactorials(s.rowTotals)
	roundingError = 1e-14 * sum
	for i, t := range s.columns {
		if s.ColumnSums[i] > 0 {
			sum += s.ColumnSums[i]*math.Log(p[i]) - sumLogFactorials(t)
		}
	}
	return sum, roundingError
}

// IsCount reports whether n is an integer from 0 to 2⁵³.
func IsCount(n float64) bool { return n >= 0 && n <= maxCount && n == math.Trunc(n) }
