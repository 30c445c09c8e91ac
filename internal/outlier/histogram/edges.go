package histogram

import (
	"math"
	"slices"
	"sort"

	"github.com/dirigo/dirigo/density"
	"github.com/dirigo/dirigo/internal/outlier/constants"
	"github.com/dirigo/dirigo/internal/preprocess"
)

// Ends are the least and greatest levels of a bounded scale, such as a rating's; nil means none.
// A value at such a level is treated as censored there.
type Ends struct {
	Lower *float64 `json:"lower,omitempty"`
	Upper *float64 `json:"upper,omitempty"`
}

// FindEnds returns the levels that many subjects reach and none passes. No subject may be empty.
func FindEnds(subjects []*preprocess.Data) Ends {
	return Ends{findEnd(subjects, -1), findEnd(subjects, 1)}
}

// findEnd returns the lower end for sign −1, and the upper end for sign 1.
func findEnd(subjects []*preprocess.Data, sign float64) *float64 {
	end := math.Inf(-1)
	var countAtEnd, shareSum float64
	for _, data := range subjects {
		interval := data.Intervals[0]
		extreme := -interval.Lower
		if sign > 0 {
			interval = data.Intervals[len(data.Intervals)-1]
			extreme = interval.Upper
		}
		if extreme > end+Epsilon {
			end = extreme
			countAtEnd, shareSum = 0, 0
		}
		if extreme >= end-Epsilon && interval.Upper > interval.Lower {
			countAtEnd++
			shareSum += interval.Count / data.N
		}
	}
	count := float64(len(subjects))
	required := max(constants.MinEndSubjectShare*count, min(count, constants.MinEndSubjectCount))
	if math.IsInf(end, 0) || countAtEnd < required || shareSum < constants.MinEndValueShare*count {
		return nil
	}
	return new(sign * end)
}

// selectEdges partitions the observation window. Every censoring limit is an edge.
func selectEdges(frame *preprocess.Preprocessor, ends Ends, data *preprocess.Data, quantiles *Quantiles) []float64 {
	spread := max(quantiles.GetSpread(), constants.MinSpreadRatio*frame.WithinSubjectSD)
	candidates := proposeEdges(data, quantiles[Median], spread, frame.WithinSubjectSD)
	for i, edge := range candidates {
		candidates[i] = snapEdge(data.Intervals, edge)
	}
	lowerLimit, upperLimit := data.GetUncensoredRange()
	for _, limit := range [...]float64{lowerLimit, upperLimit} {
		if math.Abs(limit) <= Unbounded {
			candidates = append(candidates, limit)
		}
	}
	slices.Sort(candidates)

	lower, upper := frame.GetWindow()
	least, greatest := data.GetFiniteRange()
	from, to := lower, upper
	if ends.Lower != nil && least >= *ends.Lower-Epsilon {
		from = max(from, *ends.Lower)
	}
	if ends.Upper != nil && greatest <= *ends.Upper+Epsilon {
		to = min(to, *ends.Upper)
	}
	edges := append(make([]float64, 0, len(candidates)+2), lower)
	for _, edge := range candidates {
		if edge > max(from, edges[len(edges)-1])+minCellWidth && edge < to-minCellWidth {
			edges = append(edges, edge)
		}
	}
	return append(edges, upper)
}

// proposeEdges returns asinh-spaced edges, followed by quantile edges in the cells with many values.
func proposeEdges(data *preprocess.Data, center, spread, withinSD float64) []float64 {
	const gridSize = constants.GridEdgeCount
	least, greatest := data.GetFiniteRange()
	scale := constants.GridScale * spread
	halfWidth := constants.GridHalfWidth * max(spread, withinSD)
	from := math.Asinh(min(least-center-spread, -halfWidth) / scale)
	to := math.Asinh(max(greatest-center+spread, halfWidth) / scale)
	edges := make([]float64, 0, gridSize+constants.QuantileEdges+2)
	for i := range gridSize {
		edges = append(edges, center+scale*math.Sinh(from+(to-from)*(float64(i)+constants.GridOffset)/gridSize))
	}
	const tieBreaker = 1.0001 // a cumulative count never equals a multiple of step
	step := max(data.N/constants.QuantileEdges, constants.MinQuantileStep) * tieBreaker
	next, sum := step, 0.0
	for j, interval := range data.Intervals[:len(data.Intervals)-1] {
		sum += interval.Count
		if sum < next {
			continue
		}
		next = sum + step
		edge := (interval.Upper + data.Intervals[j+1].Lower) / 2
		index, _ := slices.BinarySearch(edges[:gridSize], edge)
		if index == 0 || index == gridSize {
			continue
		}
		stepWidth := data.ComputeQuantile((sum+step/2)/data.N) - data.ComputeQuantile((sum-step/2)/data.N)
		if (edges[index]-edges[index-1])/stepWidth > 1 {
			edges = append(edges, edge)
		}
	}
	return edges
}

// snapEdge moves an edge that falls inside an interval to that interval's nearer end.
func snapEdge(intervals []density.Interval, edge float64) float64 {
	j := sort.Search(len(intervals), func(j int) bool { return preprocess.GetMidpoint(intervals[j]) >= edge })
	for _, interval := range intervals[max(j-1, 0):min(j+1, len(intervals))] {
		if interval.Lower < edge && edge < interval.Upper {
			if edge-interval.Lower < interval.Upper-edge {
				return interval.Lower
			}
			return interval.Upper
		}
	}
	return edge
}
