package joint

import (
	"cmp"
	"math"
	"slices"

	"github.com/tphakala/simd/f32"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mathext"

	"github.com/dirigo/dirigo/internal/numeric/matmul"
	"github.com/dirigo/dirigo/internal/numeric/random"
)

// mergeComponents groups the components, other than the background, into populations. The overlap of two groups is
// Σ r₁ r₂ over the events, divided by a geometric mean of their Σ r that favors the smaller group 3 to 1, so that
// a large population absorbs its own tails but not a small neighbor. The pair with the greatest overlap is merged until
// none exceeds maxOverlap, which is that of two equal normals 2.8 SDs apart.
func mergeComponents(components []Component, pool *Points, ridge []float64) [][]int {
	const maxOverlap = 0.12
	components, pool = blurMixture(components, pool, ridge)
	count := len(components) - 1
	groups, sizes, products := make([][]int, count), make([]float64, count), make([][]float64, count)
	for k := range groups {
		groups[k], sizes[k], products[k] = []int{k}, components[k].Weight*float64(pool.Count), make([]float64, count)
	}
	NewEvaluator(components, ridge).VisitBlocks(pool, func(b *Block) {
		for k := range count {
			for l := range count {
				products[k][l] += float64(f32.DotProduct(b.Responsibilities[k][:], b.Responsibilities[l][:]))
			}
		}
	})
	for {
		best, first, second := maxOverlap, -1, -1
		for k := range count {
			for l := range k {
				overlap := products[k][l] / (math.Pow(min(sizes[k], sizes[l]), 0.75) * math.Pow(max(sizes[k], sizes[l]), 0.25))
				if groups[k] != nil && groups[l] != nil && overlap > best {
					best, first, second = overlap, l, k
				}
			}
		}
		if first < 0 {
			break
		}
		groups[first], groups[second] = append(groups[first], groups[second]...), nil
		sizes[first] += sizes[second]
		floats.Add(products[first], products[second])
		for k := range count {
			products[k][first] = products[first][k]
		}
	}
	groups = slices.DeleteFunc(groups, func(group []int) bool { return group == nil })
	slices.SortStableFunc(groups, func(a, b []int) int { return cmp.Compare(sizes[b[0]], sizes[a[0]]) })
	return groups
}

// blurMixture adds normal noise to copies of the events, and its variance to copies of the components. A point mass
// at a limit has a narrow component of its own, which then overlaps the population that the limit cuts.
func blurMixture(components []Component, points *Points, ridge []float64) ([]Component, *Points) {
	const ridgeRatio, maxVariance = 10, 0.1
	variances := make([]float64, len(ridge))
	for c := range variances {
		variances[c] = min(ridgeRatio*ridge[c], maxVariance)
	}
	components = slices.Clone(components)
	for k := range components {
		components[k].Covariance = slices.Clone(components[k].Covariance)
		addDiagonal(components[k].Covariance, 1, variances)
	}
	rng := random.NewStream(0, "blur") // the same for every seed
	blurred, event := NewPoints(points.Dimension, points.Count), make([]float64, points.Dimension)
	for i := range points.Count {
		for c, variance := range variances {
			event[c] = points.GetValue(i, c) + math.Sqrt(variance)*rng.NormFloat64()
		}
		blurred.Append(event)
	}
	return components, blurred
}

// VisitPopulations calls visit for each block of points and each population, with the index of the block's first
// event and the events' probabilities of belonging. The background is the last population.
func (t *Template) VisitPopulations(
	e *Evaluator,
	points *Points,
	visit func(population, start int, probabilities []float32),
) {
	var sum matmul.Row
	e.VisitBlocks(points, func(b *Block) {
		for population, members := range t.Populations {
			clear(sum[:])
			for _, k := range members {
				f32.Add(sum[:], sum[:], b.Responsibilities[k][:])
			}
			visit(population, b.Start, sum[:b.Count])
		}
		visit(len(t.Populations), b.Start, b.Responsibilities[len(t.Within)][:b.Count])
	})
}

// A Tally sums a subject's events over the populations. Its sums are in fixed point, so that they do not depend on
// the order of the events.
type Tally struct {
	template         *Template
	evaluator        *Evaluator
	count, fitCount  int
	sums, squareSums []int64
}

const fixedPointUnit = 1 << 24

// NewTally returns an empty tally, which classifies events by the subject's own mixture.
func (t *Template) NewTally(fit *SubjectFit) *Tally {
	size := len(t.Populations) + 1
	return &Tally{t, NewEvaluator(fit.Components, t.Ridge), 0, fit.count, make([]int64, size), make([]int64, size)}
}

// AddPoints counts events.
func (t *Tally) AddPoints(points *Points) {
	t.count += points.Count
	t.template.VisitPopulations(t.evaluator, points, func(population, _ int, probabilities []float32) {
		var sum, squareSum int64
		for _, r := range probabilities {
			sum += int64(r*fixedPointUnit + 0.5)
			squareSum += int64(r*r*fixedPointUnit + 0.5)
		}
		t.sums[population] += sum
		t.squareSums[population] += squareSum
	})
}

// A Share is the fraction of a subject's events in one population, with its 95% interval.
type Share struct{ Estimate, Lower, Upper float64 }

// ComputeShares returns the share of each population, and then that of the background.
//
// Of the information in n labeled events, unlabeled ones keep the fraction ρ = Var(r)/(w(1 − w)), where r is an
// event's probability of belonging and w the share (Hill 1963). The means and covariances are estimated too, which
// is allowed for by squaring ρ. The variance beyond the binomial comes from the fit, so it depends on the number of
// fitted events. The interval is Jeffreys's at the resulting effective count.
func (t *Tally) ComputeShares() []Share {
	shares, count := make([]Share, len(t.sums)), float64(t.count)
	for k := range shares {
		sum, squareSum := float64(t.sums[k])/fixedPointUnit, float64(t.squareSums[k])/fixedPointUnit
		w := min(sum/count, 1)
		// One labeled event is added, so that ρ tends to 1 for an absent population.
		information := min((max(squareSum-sum*w, 0)+1)/(sum*(1-w)+1), 1)
		n := 1 / (1/count + (1/(information*information)-1)/float64(t.fitCount))
		a, b := n*w+0.5, n*(1-w)+0.5
		shares[k] = Share{w, min(mathext.InvRegIncBeta(a, b, 0.025), w), max(mathext.InvRegIncBeta(a, b, 0.975), w)}
	}
	return shares
}
