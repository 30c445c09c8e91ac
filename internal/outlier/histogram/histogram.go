// Package histogram reduces a subject to counts in a few dozen cells, so that the cost of the outlier
// test does not depend on n.
package histogram

import (
	"math"
	"slices"
	"sort"

	"github.com/dirigo/dirigo/density"
	"github.com/dirigo/dirigo/internal/outlier/constants"
	"github.com/dirigo/dirigo/internal/preprocess"
)

const (
	// Epsilon is the distance on the working scale below which two points are equal.
	Epsilon = 1e-7
	// Unbounded is beyond any value on the working scale.
	Unbounded = 5000

	minCellWidth = 100 * Epsilon
)

// A Histogram holds one subject's counts on a partition of the observation window adapted to it.
type Histogram struct {
	Edges     []float64 // increasing; the outer two are the window's ends, and may be infinite
	Counts    []float64
	N         float64
	Quantiles Quantiles
	Known     Range
}

// New counts a subject's values. The data must not be empty.
func New(frame *preprocess.Preprocessor, ends Ends, data *preprocess.Data) *Histogram {
	h := &Histogram{N: data.N, Quantiles: computeQuantiles(data)}
	lower, upper := data.GetUncensoredRange()
	h.Known = Range{max(-Unbounded, min(lower, Unbounded)), max(-Unbounded, min(upper, Unbounded))}
	h.Edges = selectEdges(frame, ends, data, &h.Quantiles)
	h.Counts = countIntervals(h.Edges, data)
	return h
}

// GetShare returns the share of values between from and to. An open cell's values are at its edge.
func (h *Histogram) GetShare(from, to float64) float64 {
	sum := 0.0
	for cell := max(sort.SearchFloat64s(h.Edges, from)-1, 0); cell < len(h.Counts) && h.Edges[cell] < to; cell++ {
		lower, upper := h.Edges[cell], h.Edges[cell+1]
		if !math.IsInf(upper-lower, 0) {
			sum += h.Counts[cell] * max(min(upper, to)-max(lower, from), 0) / (upper - lower)
		} else if h.GetMidpoint(cell) >= from && h.GetMidpoint(cell) < to {
			sum += h.Counts[cell]
		}
	}
	return sum / h.N
}

// GetMidpoint returns a cell's midpoint, or its finite edge.
func (h *Histogram) GetMidpoint(cell int) float64 {
	if len(h.Counts) == 1 {
		return h.Quantiles[Median]
	}
	return preprocess.GetMidpoint(density.Interval{Lower: h.Edges[cell], Upper: h.Edges[cell+1]})
}

// Transform returns the histogram under an increasing function. The outer cells become open, and
// Counts is shared with h.
func (h *Histogram) Transform(function func(float64) float64) *Histogram {
	result := &Histogram{Edges: slices.Clone(h.Edges), Counts: h.Counts, N: h.N, Known: Range{-Unbounded, Unbounded}}
	for i, edge := range h.Edges {
		result.Edges[i] = function(edge)
	}
	result.Edges[0], result.Edges[len(h.Counts)] = math.Inf(-1), math.Inf(1)
	for i, z := range h.Quantiles {
		result.Quantiles[i] = function(z)
	}
	return result
}

// A span is the inclusive range of cells that an interval covers.
type span struct{ first, last int }

// countIntervals returns each cell's count.
func countIntervals(edges []float64, data *preprocess.Data) []float64 {
	const margin = minCellWidth + Epsilon // an edge this near an interval's end does not divide it
	counts := make([]float64, len(edges)-1)
	inner := edges[1:len(counts)]
	var spans []span
	var spanCounts []float64
	spanIndices := map[span]int{}
	for _, interval := range data.Intervals {
		first := sort.SearchFloat64s(inner, interval.Lower+margin)
		if first == len(inner) || inner[first] >= interval.Upper-margin {
			counts[first] += interval.Count
			continue
		}
		key := span{first, sort.SearchFloat64s(inner, interval.Upper-margin)}
		index, ok := spanIndices[key]
		if !ok {
			index = len(spans)
			spanIndices[key] = index
			spans, spanCounts = append(spans, key), append(spanCounts, 0)
		}
		spanCounts[index] += interval.Count
	}
	if len(spans) > 0 {
		distributeSpans(counts, spans, spanCounts, data.N)
	}
	return counts
}

// distributeSpans adds to counts the intervals that cover several cells, as when values are censored
// at different limits, by Turnbull's (1976) self-consistent estimate.
func distributeSpans(counts []float64, spans []span, spanCounts []float64, n float64) {
	exact, previous := slices.Clone(counts), make([]float64, len(counts))
	pseudoCount := constants.TurnbullPseudoShare * n
	for range constants.MaxTurnbullIterations {
		for cell, count := range counts {
			previous[cell] = count + pseudoCount
		}
		copy(counts, exact)
		for i, s := range spans {
			total := 0.0
			for _, mass := range previous[s.first : s.last+1] {
				total += mass
			}
			for cell := s.first; cell <= s.last; cell++ {
				counts[cell] += spanCounts[i] * previous[cell] / total
			}
		}
		change := 0.0
		for cell, count := range counts {
			change = max(change, math.Abs(count+pseudoCount-previous[cell]))
		}
		if change < constants.TurnbullTolerance*n {
			return
		}
	}
}
