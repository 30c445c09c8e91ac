package joint

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/dirigo/dirigo/internal/parallel"
)

const (
	// MaxComponentCount bounds the number of components, the background included.
	MaxComponentCount = 48
	minComponentSize  = 12 // pooled events
	maxSplitRounds    = 12
)

// A split replaces the component at index parent by two.
type split struct {
	parent   int
	children []Component
	gain     float64 // in penalized log-likelihood
}

// growMixture fits a mixture to the pooled events, with the background last. It starts from one component. Each
// round splits the components for which that raises the penalized likelihood, and then runs EM on all of them.
func growMixture(ctx context.Context, pool *Points, ridge []float64, threads int) ([]Component, error) {
	const roundSteps, finalSteps = 8, 30
	components := []Component{fitNormal(pool, 1, ridge), newBackground(pool.Dimension, 1e-3)}
	for round := 0; round < maxSplitRounds && len(components) < MaxComponentCount; round++ {
		members := assignEvents(components[:len(components)-1], pool, ridge)
		splits := make([]split, len(members))
		err := parallel.RunTasks(ctx, threads, len(splits), func(_, k int) error {
			splits[k] = findBestSplit(pool.SelectEvents(members[k]), float64(pool.Count), ridge)
			splits[k].parent = k
			return nil
		})
		if err != nil {
			return nil, err
		}
		splits = slices.DeleteFunc(splits, func(s split) bool { return s.gain <= 0 })
		if len(splits) == 0 {
			break
		}
		slices.SortStableFunc(splits, func(a, b split) int { return cmp.Compare(b.gain, a.gain) })
		// Half of the remaining capacity is kept for later rounds, whose splits may gain more.
		for _, s := range splits[:min(len(splits), max((MaxComponentCount-len(components)+1)/2, min(4, MaxComponentCount-len(components))))] {
			for i := range s.children {
				s.children[i].Weight *= components[s.parent].Weight
			}
			components[s.parent] = s.children[0]
			components = slices.Insert(components, len(components)-1, s.children[1])
		}
		runEM(components, len(components)-1, pool, ridge, roundSteps)
		components = removeSmallComponents(components, pool.Count)
	}
	runEM(components, len(components)-1, pool, ridge, finalSteps)
	return removeSmallComponents(components, pool.Count), nil
}

// removeSmallComponents keeps the background, the heaviest component, and those with enough events.
func removeSmallComponents(components []Component, eventCount int) []Component {
	last := len(components) - 1
	background := components[last]
	heaviest := slices.MaxFunc(components[:last], func(a, b Component) int { return cmp.Compare(a.Weight, b.Weight) })
	threshold := min(heaviest.Weight, minComponentSize/2/float64(eventCount))
	return append(
		slices.DeleteFunc(components[:last], func(c Component) bool { return c.Weight < threshold }),
		background,
	)
}

// assignEvents returns the indices of the events for which each component is the most probable.
func assignEvents(components []Component, points *Points, ridge []float64) [][]int {
	members := make([][]int, len(components))
	NewEvaluator(components, ridge).VisitBlocks(points, func(b *Block) {
		for j := range b.Count {
			best := 0
			for k := range b.Responsibilities {
				if b.Responsibilities[k][j] > b.Responsibilities[best][j] {
					best = k
				}
			}
			members[best] = append(members[best], b.Start+j)
		}
	})
	return members
}

// findBestSplit fits two components to points from each of three initial partitions, and returns the best fit.
func findBestSplit(points *Points, totalCount float64, ridge []float64) (best split) {
	const maxSteps = 10
	if points.Count < 2*minComponentSize {
		return best
	}
	d, count := points.Dimension, float64(points.Count)
	parent := fitNormal(points, 1, ridge)
	baseline := runEM([]Component{parent}, 1, points, ridge, 1) - computePenalty(d, count, totalCount)
	for _, isInFirst := range []func(int) bool{
		partitionByPrincipalAxis(points, parent), partitionByChannel(points, parent, ridge), partitionByDensity(points, parent, ridge),
	} {
		var first, second []int
		for i := range points.Count {
			if isInFirst(i) {
				first = append(first, i)
			} else {
				second = append(second, i)
			}
		}
		if min(len(first), len(second)) < minComponentSize/2 {
			continue
		}
		children := []Component{
			fitNormal(points.SelectEvents(first), float64(len(first))/count, ridge),
			fitNormal(points.SelectEvents(second), float64(len(second))/count, ridge),
		}
		gain := runEM(children, 2, points, ridge, maxSteps) - baseline
		for _, child := range children {
			gain -= computePenalty(d, child.Weight*count, totalCount)
		}
		if gain > best.gain && min(children[0].Weight, children[1].Weight)*count >= minComponentSize {
			best = split{children: children, gain: gain}
		}
	}
	return best
}

// partitionByPrincipalAxis cuts through the mean, across the axis of greatest variance.
func partitionByPrincipalAxis(points *Points, parent Component) func(int) bool {
	const powerIterations = 30
	d := points.Dimension
	axis, buffer := make([]float64, d), make([]float64, d)
	for i := range axis {
		axis[i] = 1 / float64(i+1)
	}
	for range powerIterations {
		MultiplyVector(buffer, parent.Covariance, axis)
		floats.ScaleTo(axis, 1/floats.Norm(buffer, 2), buffer)
	}
	threshold := floats.Dot(axis, parent.Mean)
	return func(i int) bool { return floats.Dot(axis, points.CopyEvent(buffer, i)) > threshold }
}

// partitionByChannel cuts at the threshold in one channel at which two normals fit best (Kittler and Illingworth
// 1986). The thresholds are half an SD apart.
func partitionByChannel(points *Points, parent Component, ridge []float64) func(int) bool {
	const binCount = 24
	type moments struct{ count, sum, squareSum float64 }
	d := points.Dimension
	bestGain, bestChannel, bestThreshold := math.Inf(-1), 0, math.Inf(1)
	for c := range d {
		step := math.Sqrt(parent.Covariance[c*d+c]) / 2
		var bins [binCount]moments
		for i := range points.Count {
			x := points.GetValue(i, c) - parent.Mean[c]
			bin := &bins[min(max(int(x/step+binCount/2), 0), binCount-1)]
			*bin = moments{bin.count + 1, bin.sum + x, bin.squareSum + x*x}
		}
		for j := 1; j < binCount; j++ {
			bins[j] = moments{
				bins[j].count + bins[j-1].count,
				bins[j].sum + bins[j-1].sum,
				bins[j].squareSum + bins[j-1].squareSum,
			}
		}
		computeFit := func(m moments) float64 {
			mean := m.sum / m.count
			return m.count * (math.Log(m.count) - math.Log(m.squareSum/m.count-mean*mean+ridge[c])/2)
		}
		all := bins[binCount-1]
		for j, lower := range bins {
			upper := moments{all.count - lower.count, all.sum - lower.sum, all.squareSum - lower.squareSum}
			gain := computeFit(lower) + computeFit(upper) - computeFit(all)
			if min(lower.count, upper.count) >= minComponentSize && gain > bestGain {
				bestGain, bestChannel, bestThreshold = gain, c, parent.Mean[c]+float64(j+1-binCount/2)*step
			}
		}
	}
	return func(i int) bool { return points.GetValue(i, bestChannel) >= bestThreshold }
}

// partitionByDensity separates the least likely 1% of the events, among which a rare population lies.
func partitionByDensity(points *Points, parent Component, ridge []float64) func(int) bool {
	logDensities := NewEvaluator([]Component{parent}, ridge).ComputeLogDensities(points, nil)
	sorted := slices.Clone(logDensities)
	slices.Sort(sorted)
	threshold := sorted[max(points.Count/100, minComponentSize)]
	return func(i int) bool { return logDensities[i] < threshold }
}
