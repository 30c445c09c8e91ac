package popgen

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"
)

// The posterior has two coordinates: u is log Σα, and v is an asinh transform of the tilt parameter. It is
// integrated by adaptive quadrature: the trapezoid rule on a grid that covers only the region of high density, with
// steps that are halved until the rule converges. Grid positions are integers, so that loci share cached values.
const (
	baseStep = 1 << 12
	uLimit   = 14 * baseStep
	vLimit   = 13 * baseStep

	// The grid extends to this far below the maximum log density. The alternative priors need only the integral, so
	// their cutoff is smaller.
	logDensityCutoff, alternativeLogDensityCutoff = 8.0, 5.0

	refinementTolerance = 0.1 // relative difference of odd and even sums; the error is then 1e-5 for a normal density
	maxGridPoints       = 300_000
)

func convertToCoordinate(position int) float64 { return float64(position) / (2 * baseStep) }

type gridPosition struct{ u, v int }

func (p gridPosition) encodeKey() int64 { return int64(p.u)<<32 + int64(p.v) }

// valuesByPrior holds a value for the default prior, and then for each of its alternatives.
type valuesByPrior [1 + alternativeCount]float64

type gridPoint struct {
	gridPosition
	logDensity valuesByPrior
}

// An adaptiveQuadrature integrates a density under the default prior and all its alternatives on one grid.
type adaptiveQuadrature struct {
	logDensity    func(gridPosition) valuesByPrior
	step          gridPosition // step.v = 0 restricts the grid to the line σ = 0
	visited       map[int64]bool
	points        []*gridPoint
	maxLogDensity valuesByPrior
	mode          gridPosition
}

// buildGrid builds the grid over the high-density region connected to start, and reports whether the trapezoid rule
// converged.
func (q *adaptiveQuadrature) buildGrid(ctx context.Context, start gridPosition) (bool, error) {
	first := &gridPoint{gridPosition: start, logDensity: q.logDensity(start)}
	q.visited = map[int64]bool{start.encodeKey(): true}
	q.points = []*gridPoint{first}
	q.maxLogDensity = first.logDensity
	q.mode = start
	for {
		if err := q.expandGrid(ctx); err != nil {
			return false, err
		}
		coarseInU := q.needsRefinement(func(p gridPosition) (int, int) { return p.v, p.u / q.step.u })
		coarseInV := q.step.v > 0 && q.needsRefinement(func(p gridPosition) (int, int) { return p.u, p.v / q.step.v })
		if len(q.visited) >= maxGridPoints || coarseInU && q.step.u == 1 || coarseInV && q.step.v == 1 {
			return false, nil
		}
		if coarseInU {
			q.step.u /= 2
		}
		if coarseInV {
			q.step.v /= 2
		}
		if !coarseInU && !coarseInV {
			return true, nil
		}
	}
}

// isAboveCutoff reports whether the log density at p is within the cutoff of the maximum under any prior.
func (q *adaptiveQuadrature) isAboveCutoff(p *gridPoint) bool {
	for i, x := range p.logDensity {
		if x > q.maxLogDensity[i]-alternativeLogDensityCutoff {
			return true
		}
	}
	return p.logDensity[0] > q.maxLogDensity[0]-logDensityCutoff
}

// expandGrid evaluates the neighbors of every point above the cutoff, depth first. It visits the highest neighbor
// first, so that the maximum is known before the grid grows.
func (q *adaptiveQuadrature) expandGrid(ctx context.Context) error {
	stack := slices.Clone(q.points)
	for unsortedStart := 0; len(stack) > 0 && len(q.visited) < maxGridPoints; {
		slices.SortFunc(
			stack[unsortedStart:],
			func(a, b *gridPoint) int { return cmp.Compare(a.logDensity[0], b.logDensity[0]) },
		)
		unsortedStart = len(stack) - 1
		center := stack[unsortedStart]
		stack = stack[:unsortedStart]
		if !q.isAboveCutoff(center) {
			continue
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		for i := range 9 {
			neighbor := gridPosition{center.u + (i/3-1)*q.step.u, center.v + (i%3-1)*q.step.v}
			if max(neighbor.u, -neighbor.u) > uLimit || max(neighbor.v, -neighbor.v) > vLimit ||
				q.visited[neighbor.encodeKey()] {
				continue
			}
			p := &gridPoint{gridPosition: neighbor, logDensity: q.logDensity(neighbor)}
			if p.logDensity[0] > q.maxLogDensity[0] {
				q.mode = neighbor
			}
			for i, x := range p.logDensity {
				q.maxLogDensity[i] = max(q.maxLogDensity[i], x)
			}
			q.visited[neighbor.encodeKey()] = true
			q.points = append(q.points, p)
			stack = append(stack, p)
		}
	}
	return nil
}

func getTrapezoidWeight(position, end int) float64 {
	if position == end || position == -end {
		return 0.5
	}
	return 1
}

// computeMass returns a point's term of the trapezoid rule, relative to the maximum density.
func (q *adaptiveQuadrature) computeMass(p *gridPoint, prior int) float64 {
	return math.Exp(
		p.logDensity[prior]-q.maxLogDensity[prior],
	) * getTrapezoidWeight(
		p.u,
		uLimit,
	) * getTrapezoidWeight(
		p.v,
		vLimit,
	)
}

// needsRefinement reports whether the sums over the odd and the even points of each grid line differ by more than
// refinementTolerance. locate maps a position to its line and its index in that line.
func (q *adaptiveQuadrature) needsRefinement(locate func(gridPosition) (line, index int)) bool {
	var (
		sumIndexByLine     = map[int]int{}
		alternatingSums    []float64
		total, discrepancy float64
	)
	for _, p := range q.points {
		line, index := locate(p.gridPosition)
		i, ok := sumIndexByLine[line]
		if !ok {
			i = len(alternatingSums)
			sumIndexByLine[line] = i
			alternatingSums = append(alternatingSums, 0)
		}
		mass := q.computeMass(p, 0)
		alternatingSums[i] += mass * float64(1-2*(index&1))
		total += mass
	}
	for _, sum := range alternatingSums {
		discrepancy += math.Abs(sum)
	}
	return discrepancy > refinementTolerance*total
}

// computeLogIntegral returns the logarithm of the density's integral under each prior.
func (q *adaptiveQuadrature) computeLogIntegral() (result valuesByPrior) {
	cellArea := convertToCoordinate(q.step.u)
	if q.step.v > 0 {
		cellArea *= convertToCoordinate(q.step.v)
	}
	for prior := range result {
		sum := 0.0
		for _, p := range q.points {
			sum += q.computeMass(p, prior)
		}
		result[prior] = q.maxLogDensity[prior] + math.Log(sum*cellArea)
	}
	return result
}

// computeMarginalCDF returns the marginal CDF of v under the default prior, at positions finer than the grid. The
// log density is interpolated by blended parabolas, which is exact for a normal density.
func (q *adaptiveQuadrature) computeMarginalCDF() (positions, cdf []float64) {
	massByV := map[int]float64{}
	for _, p := range q.points {
		massByV[p.v] += q.computeMass(p, 0) / getTrapezoidWeight(p.v, vLimit)
	}
	visitedV := slices.Collect(maps.Keys(massByV))
	lo, hi := slices.Min(visitedV), slices.Max(visitedV)
	var logMasses []float64
	for v := lo; v <= hi; v += q.step.v {
		logMasses = append(logMasses, math.Log(max(massByV[v], 1e-30)))
	}
	computeCurvature := func(i int) float64 {
		i = max(1, min(i, len(logMasses)-2))
		return max(
			-8,
			min(logMasses[i-1]-2*logMasses[i]+logMasses[i+1], 8),
		) // clamped to prevent overshoot next to a steep drop
	}
	const subdivisionCount = 6
	positions = []float64{float64(lo)}
	cdf = []float64{0}
	for i := 0; i+1 < len(logMasses) && len(logMasses) > 2; i++ {
		for subdivision := range subdivisionCount {
			t := (float64(subdivision) + 0.5) / subdivisionCount
			density := math.Exp(
				logMasses[i] + t*(logMasses[i+1]-logMasses[i]) - t*(1-t)*((2-t)*computeCurvature(i)+(1+t)*computeCurvature(i+1))/6,
			)
			positions = append(positions, float64(lo)+float64(q.step.v*len(positions))/subdivisionCount)
			cdf = append(cdf, cdf[len(cdf)-1]+density)
		}
	}
	total := cdf[len(cdf)-1]
	for i := range cdf {
		cdf[i] /= total
	}
	return positions, cdf
}

// interpolateLinear returns the linear interpolant of (xs, ys) at x. xs must be nondecreasing.
func interpolateLinear(xs, ys []float64, x float64) float64 {
	i, _ := slices.BinarySearch(xs, x)
	switch i {
	case 0:
		return ys[0]
	case len(xs):
		return ys[i-1]
	}
	return ys[i-1] + (ys[i]-ys[i-1])*(x-xs[i-1])/(xs[i]-xs[i-1])
}
