// Package diagnostics computes rank-normalized split R-hat and bulk effective sample size, in single
// precision (Vehtari, Gelman, Simpson, Carpenter and Bürkner 2021).
package diagnostics

import (
	"math"
	"slices"

	"github.com/tphakala/simd/f32"
	"gonum.org/v1/gonum/mathext"
)

// A Summary has the fields of mcmc.Summary, which explains them.
type Summary struct{ Mean, SD, RHat, ESS, BatchError float64 }

// A Workspace holds the buffers for diagnosing one quantity after another.
type Workspace struct {
	splitDraws, scores []float32
	order, keyBuffer   []uint64  // ordered bits of a draw above its index in splitDraws
	normalScoreTable   []float32 // the normal score of rank (i+2)/2
}

// minHalfLength is the minimum number of draws in half a chain that can be diagnosed.
const minHalfLength = 3

// SummarizeDraws computes the diagnostics of draws, which is the concatenation of chainCount chains of equal length.
func (d *Workspace) SummarizeDraws(draws []float32, chainCount int) Summary {
	s := Summary{RHat: math.NaN(), ESS: math.NaN(), BatchError: math.NaN()}
	s.Mean, s.SD = computeMeanSD(draws)
	if chainCount == 0 || len(draws)/chainCount/2 < minHalfLength || math.IsNaN(s.SD) {
		return s
	}
	n := len(draws) / chainCount
	halfLength := n / 2
	d.splitDraws = d.splitDraws[:0]
	for chain := range slices.Chunk(draws, n) {
		d.splitDraws = append(append(d.splitDraws, chain[:halfLength]...), chain[n-halfLength:]...)
	}
	sumSquares := 0.0
	for halfChain := range slices.Chunk(d.splitDraws, halfLength) {
		deviation := ComputeMean(halfChain) - s.Mean
		sumSquares += deviation * deviation
	}
	s.BatchError = math.Sqrt(sumSquares / float64(2*chainCount*(2*chainCount-1)))
	d.sortDraws()
	if d.order[0]>>32 == d.order[len(d.order)-1]>>32 { // all draws are equal
		s.RHat = 1
		s.ESS = float64(len(draws))
		return s
	}
	d.normalizeRanks(d.order)
	within, total := d.centerScores(halfLength)
	s.RHat = math.Sqrt(total / within)
	s.ESS = d.computeESS(halfLength, within, total)
	d.foldDraws()
	d.normalizeRanks(d.keyBuffer)
	within, total = d.centerScores(halfLength)
	if total > 1e-9 {
		s.RHat = max(s.RHat, math.Sqrt(total/within))
	}
	return s
}

// ComputeMean returns the mean of x, accumulated in double precision.
func ComputeMean(x []float32) float64 {
	sum := 0.0
	for _, v := range x {
		sum += float64(v)
	}
	return sum / float64(len(x))
}

func computeMeanSD(x []float32) (m, sd float64) {
	m = ComputeMean(x)
	for _, v := range x {
		sd += (float64(v) - m) * (float64(v) - m)
	}
	return m, math.Sqrt(sd / float64(len(x)-1))
}

func encodeSortKey(x float32, index int) uint64 {
	b := math.Float32bits(x + 0)
	return uint64(b^(uint32(int32(b)>>31)|1<<31))<<32 | uint64(index)
}

// sortDraws fills order from splitDraws, by a radix sort on each byte of the keys.
func (d *Workspace) sortDraws() {
	n := len(d.splitDraws)
	d.order, d.keyBuffer = slices.Grow(d.order[:0], n)[:n], slices.Grow(d.keyBuffer[:0], n)[:n]
	var starts [4][256]int32
	for i, x := range d.splitDraws {
		key := encodeSortKey(x, i)
		d.order[i] = key
		starts[0][byte(key>>32)]++
		starts[1][byte(key>>40)]++
		starts[2][byte(key>>48)]++
		starts[3][byte(key>>56)]++
	}
	for pass := range starts {
		start := &starts[pass]
		shift := uint(32+8*pass) & 63
		sum := int32(0)
		for b, count := range start {
			start[b] = sum
			sum += count
		}
		destination := d.keyBuffer
		for _, key := range d.order {
			destination[start[byte(key>>shift)]] = key
			start[byte(key>>shift)]++
		}
		d.order, d.keyBuffer = d.keyBuffer, d.order
	}
}

// foldDraws fills keyBuffer with the draws sorted by absolute deviation from the median, for folded R-hat.
func (d *Workspace) foldDraws() {
	value := func(rank int) float32 { return d.splitDraws[uint32(d.order[rank])] }
	down, up := len(d.order)/2-1, len(d.order)/2
	median := value(down)/2 + value(up)/2
	for i := range d.keyBuffer {
		if up == len(d.order) || down >= 0 && median-value(down) <= value(up)-median {
			d.keyBuffer[i] = encodeSortKey(median-value(down), int(uint32(d.order[down])))
			down--
		} else {
			d.keyBuffer[i] = encodeSortKey(value(up)-median, int(uint32(d.order[up])))
			up++
		}
	}
}

// normalizeRanks replaces each draw by the normal score of its rank. Ties share their mean rank.
func (d *Workspace) normalizeRanks(order []uint64) {
	n := len(order)
	if len(d.normalScoreTable) != 2*n-1 {
		d.normalScoreTable, d.scores = make([]float32, 2*n-1), make([]float32, n)
		for i := range n {
			z := float32(mathext.NormalQuantile((float64(i)/2 + 1 - 3.0/8) / (float64(n) + 0.25)))
			d.normalScoreTable[i], d.normalScoreTable[2*n-2-i] = z, -z
		}
	}
	for first := 0; first < n; {
		last := first
		for last+1 < n && order[last+1]>>32 == order[first]>>32 {
			last++
		}
		for z := d.normalScoreTable[first+last]; first <= last; first++ {
			d.scores[uint32(order[first])] = z
		}
	}
}

// centerScores subtracts each half chain's mean from its scores. It returns the mean within-chain variance, and the
// estimate of the posterior variance that adds the between-chain variance.
func (d *Workspace) centerScores(halfLength int) (within, total float64) {
	n := float64(halfLength)
	halfChainCount := float64(len(d.scores) / halfLength)
	var sum, sumSquares float64
	for halfChain := range slices.Chunk(d.scores, halfLength) {
		m := float64(f32.Sum(halfChain)) / n
		f32.AddScalar(halfChain, halfChain, float32(-m))
		sum += m
		sumSquares += m * m
	}
	within = d.computeAutocovariance(halfLength, 0) * n / (n - 1)
	return within, within*(n-1)/n + (sumSquares-sum*sum/halfChainCount)/(halfChainCount-1)
}

func (d *Workspace) computeAutocovariance(halfLength, lag int) float64 {
	sum := 0.0
	for halfChain := range slices.Chunk(d.scores, halfLength) {
		sum += float64(f32.DotProduct(halfChain[lag:], halfChain[:halfLength-lag]))
	}
	return sum / float64(len(d.scores))
}

// computeESS sums autocorrelations in pairs while the pairs are positive, and makes them
// decrease (Geyer's initial monotone sequence).
func (d *Workspace) computeESS(halfLength int, within, total float64) float64 {
	rho := func(lag int) float64 { return 1 - (within-d.computeAutocovariance(halfLength, lag))/total }
	even := 1.0
	pair := 1 + rho(1)
	tau := -1.0
	minPair := math.Inf(1)
	for lag := 0; lag < halfLength-5 && pair > 0; {
		minPair = min(minPair, pair)
		tau += 2 * minPair
		lag += 2
		even = rho(lag)
		pair = even + rho(lag+1)
	}
	draws := float64(len(d.scores))
	if tau < 0 { // too few draws for one pair
		tau = 1
	}
	return draws / max(tau+max(even, 0), 1/math.Log10(draws))
}
