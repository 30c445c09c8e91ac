package screen

import (
	"cmp"
	"math"
	"slices"

	"github.com/dirigo/dirigo/density"
)

// A rankCell holds the values of two samples that are tied, or whose order is unknown.
type rankCell struct {
	counts  [2]float64
	midrank float64 // in the pooled sample, from 0.5 to N − 0.5
}

func (c rankCell) getTotal() float64 { return c.counts[0] + c.counts[1] }

// A rankTable is two samples in pooled order.
type rankTable struct {
	cells []rankCell
	sizes [2]float64
}

// newRankTable pools two samples. An interval that another contains is tied with it, so that a difference of
// resolution or of censoring limit is no difference of distribution. A partial overlap is split by width.
func newRankTable(samples [2][]density.Interval) rankTable {
	type labeledInterval struct {
		density.Interval
		group int
	}
	var table rankTable
	var pooled []labeledInterval
	for g, intervals := range samples {
		for _, interval := range intervals {
			pooled = append(pooled, labeledInterval{interval, g})
			table.sizes[g] += interval.Count
		}
	}
	slices.SortFunc(pooled, func(a, b labeledInterval) int {
		return cmp.Or(cmp.Compare(a.Lower, b.Lower), cmp.Compare(b.Upper, a.Upper))
	})
	upper := math.Inf(-1) // of the last cell
	for _, interval := range pooled {
		overlap := 0.0
		switch {
		case interval.Upper <= upper:
			overlap = 1
		case interval.Lower < upper:
			// Rounding removes the overlap of adjacent intervals that is due to floating-point error.
			overlap = math.Round(1e6*(upper-interval.Lower)/(interval.Upper-interval.Lower)) / 1e6
		}
		if overlap > 0 {
			table.cells[len(table.cells)-1].counts[interval.group] += overlap * interval.Count
		}
		if overlap < 1 {
			var cell rankCell
			cell.counts[interval.group] = (1 - overlap) * interval.Count
			table.cells = append(table.cells, cell)
			upper = interval.Upper
		}
	}
	below := 0.0
	for i, cell := range table.cells {
		table.cells[i].midrank = below + cell.getTotal()/2
		below += cell.getTotal()
	}
	return table
}

func (t rankTable) getTotal() float64 { return t.sizes[0] + t.sizes[1] }

// computeScoreChiSquare returns z² of the linear rank statistic Σ score(midrank/N), with its permutation variance.
func (t rankTable) computeScoreChiSquare(score func(level float64) float64) float64 {
	total := t.getTotal()
	var mean, squares, sum float64
	for _, cell := range t.cells {
		mean += cell.getTotal() * score(cell.midrank/total) / total
	}
	for _, cell := range t.cells {
		deviation := score(cell.midrank/total) - mean
		squares += cell.getTotal() * deviation * deviation
		sum += cell.counts[1] * deviation
	}
	if squares < 1e-20*total {
		return 0
	}
	return sum * sum / (squares * t.sizes[0] * t.sizes[1] / (total * (total - 1)))
}

// computeTailChiSquare returns the likelihood-ratio statistic, with Williams's correction, of the 2 × 2 table
// of the values on each side of the pooled quantile at level. The most extreme cell is always in the tail.
func (t rankTable) computeTailChiSquare(level float64) float64 {
	total := t.getTotal()
	var sides [2]rankCell
	for i, cell := range t.cells {
		side := 0
		if i > 0 && (cell.midrank > level*total || i == len(t.cells)-1) {
			side = 1
		}
		sides[side].counts[0] += cell.counts[0]
		sides[side].counts[1] += cell.counts[1]
	}
	statistic := 0.0
	for _, side := range sides {
		for g, count := range side.counts {
			if count > 0 {
				statistic += 2 * count * math.Log(count*total/(side.getTotal()*t.sizes[g]))
			}
		}
	}
	rowTerm := total/sides[0].getTotal() + total/sides[1].getTotal() - 1
	columnTerm := total/t.sizes[0] + total/t.sizes[1] - 1
	return max(statistic, 0) / (1 + rowTerm*columnTerm/(6*total))
}

// maxExactSize is the largest pooled sample for which the distribution of the rank sum is computed exactly.
const maxExactSize = 60

// computeExactPValue returns the two-sided permutation p-value of the Wilcoxon–Mann–Whitney test, conditional on the
// ties. ok is false if the table exceeds maxExactSize or has fractional counts.
func (t rankTable) computeExactPValue() (pValue float64, ok bool) {
	isFractional := func(c rankCell) bool { return math.Mod(c.counts[0], 1) != 0 || math.Mod(c.counts[1], 1) != 0 }
	if t.getTotal() > maxExactSize || slices.ContainsFunc(t.cells, isFractional) {
		return 0, false
	}
	total, size := int(math.Round(t.getTotal())), int(math.Round(t.sizes[1]))
	// subsetCounts[k][s] is the number of subsets of k values whose doubled midranks sum to s.
	subsetCounts := make([][]float64, size+1)
	for k := range subsetCounts {
		subsetCounts[k] = make([]float64, 2*total*k+1)
	}
	subsetCounts[0][0] = 1
	observed := 0.0
	for _, cell := range t.cells {
		observed += 2 * cell.midrank * cell.counts[1]
		for range int(cell.getTotal()) {
			for k := size; k > 0; k-- {
				for sum, count := range subsetCounts[k-1] {
					subsetCounts[k][sum+int(2*cell.midrank)] += count
				}
			}
		}
	}
	var extremeCount, subsetCount float64
	for sum, count := range subsetCounts[size] {
		subsetCount += count
		if math.Abs(float64(sum-size*total)) >= math.Abs(observed-float64(size*total)) {
			extremeCount += count
		}
	}
	return extremeCount / subsetCount, true
}
