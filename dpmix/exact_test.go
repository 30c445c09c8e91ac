package dpmix

import (
	"fmt"
	"math"
	"math/bits"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/dirigo/dirigo/internal/binning"
	"github.com/dirigo/dirigo/internal/numeric/random"
	"github.com/dirigo/dirigo/internal/testutil"
	"github.com/dirigo/dirigo/mcmc"
)

// computeMarginalLikelihood multiplies Student's t predictive densities, each given the preceding values.
func computeMarginalLikelihood(c component, values []float64) float64 {
	m := c.mean
	kappa := c.kappa
	a := c.shape
	b := c.shape * c.variance
	product := 1.0
	for _, x := range values {
		product *= distuv.StudentsT{Mu: m, Sigma: math.Sqrt(b * (kappa + 1) / (a * kappa)), Nu: 2 * a}.Prob(x)
		b += kappa * (x - m) * (x - m) / (2 * (kappa + 1))
		m = (kappa*m + x) / (kappa + 1)
		kappa++
		a += 0.5
	}
	return product
}

// listPartitions lists the partitions of a set, with sets as bit masks.
func listPartitions(set uint) (all [][]uint) {
	if set == 0 {
		return [][]uint{nil}
	}
	for block := set; block > 0; block = (block - 1) & set {
		if block&set&-set != 0 {
			for _, remaining := range listPartitions(set &^ block) {
				all = append(all, slices.Sorted(slices.Values(append(remaining, block))))
			}
		}
	}
	return all
}

// Each of the 52 partitions of five values is visited with its exact posterior probability.
func TestPartitionPosteriorIsExact(t *testing.T) {
	values := []float64{-1.3125, -0.875, 0.25, 0.40625, 1.515625} // no two subsets share a sum
	selectValues := func(set uint) (x []float64) {
		for i, v := range values {
			if set>>i&1 == 1 {
				x = append(x, v)
			}
		}
		return x
	}
	setOf := map[[2]float64]uint{}
	for set := uint(1); set < 32; set++ {
		sum := 0.0
		for _, x := range selectValues(set) {
			sum += x
		}
		setOf[[2]float64{float64(bits.OnesCount(set)), math.Round(64 * sum)}] = set
	}
	first, second := component{
		mean:     -0.5,
		variance: 0.3,
		kappa:    0.7,
		shape:    3,
		share:    0.9,
	}, component{
		mean:     0.8,
		variance: 0.5,
		kappa:    2,
		shape:    3,
		share:    0.6,
	}
	exact := map[string]float64{}
	total := 0.0
	for _, partition := range listPartitions(31) {
		p := 1.0
		for _, block := range partition {
			x := selectValues(block)
			p *= math.Gamma(
				float64(len(x)),
			) * (first.share*computeMarginalLikelihood(first, x) + second.share*computeMarginalLikelihood(second, x))
		}
		exact[fmt.Sprint(partition)] = p
		total += p
	}
	rng := random.NewStream(1, "partitions")
	p := &population{[]component{newBroadComponent(0, 1, false), first, second}}
	var visited [mcmc.Chains][]string
	for chain := range visited {
		s := newSubjectState(testModel{observation: "exact"}.binValues(values))
		w := newWorkspace(rng)
		w.minHMCCount = 0
		for range testutil.SelectSize(15_000, 300_000) {
			s.runSweep(rng, p, w)
			var partition []uint
			for _, a := range s.atoms {
				partition = append(partition, setOf[[2]float64{a.stats.n, math.Round(64 * a.stats.n * a.stats.mean)}])
			}
			slices.Sort(partition)
			visited[chain] = append(visited[chain], fmt.Sprint(partition))
		}
	}
	for partition, weight := range exact {
		hits := make([][]float64, mcmc.Chains)
		for chain, sequence := range visited {
			for _, v := range sequence {
				hits[chain] = append(hits[chain], map[bool]float64{true: 1}[v == partition])
			}
		}
		got := mcmc.Summarise(hits)
		expected := weight / total
		testutil.AssertWithinStandardErrors(t, partition, got.Mean, expected, math.Sqrt(expected*(1-expected)/got.ESS))
	}
}

// The floor on variances enters the marginal likelihood and the draws as the same truncation.
func TestVarianceFloor(t *testing.T) {
	c := component{variance: 0.02, kappa: 1, shape: 2}
	values := sufficientStats{6, 0.1, 0.01}
	varianceFloor := 0.03
	rng := random.NewStream(1, "floor")
	above := 0
	n := 50_000
	for range n {
		_, untruncated := c.sampleAtom(rng, values, 0)
		if untruncated >= varianceFloor {
			above++
		}
		_, v := c.sampleAtom(rng, values, varianceFloor)
		if v < varianceFloor {
			t.Fatalf("drew a variance of %v", v)
		}
	}
	testutil.AssertProportion(
		t,
		"v ≥ floor",
		above,
		n,
		math.Exp(c.computeLogMarginal(values, varianceFloor)-c.computeLogMarginal(values, 1e-300)),
	)
}

// Large counts go through binomial draws, and must get the same shares as small ones.
func TestLargeCountsAreAllocatedInProportion(t *testing.T) {
	rng := random.NewStream(1, "large counts")
	w := newWorkspace(rng)
	cells := &binning.Cells{Width: 0.01, N: 5100, Centers: make([]float32, 8), Counts: []int32{5000, 100, 7: 0}}
	cells.Centers[0] = 0.5
	cells.Centers[1] = -1
	mixture := []atom{
		{weight: 0.2, variance: 1},
		{weight: 0.5, mean: 1, variance: 1},
		{weight: 0.3, mean: -1, variance: 4},
	}
	expected := 0.0
	for j, z := range cells.Centers[:2] {
		pointDensity := func(a atom) float64 {
			return a.weight * distuv.Normal{Mu: a.mean, Sigma: math.Sqrt(a.variance)}.Prob(float64(z))
		}
		expected += float64(
			cells.Counts[j],
		) * float64(
			z,
		) * pointDensity(
			mixture[1],
		) / (pointDensity(mixture[0]) + pointDensity(mixture[1]) + pointDensity(mixture[2]))
	}
	var sums []float64
	for s := newSubjectState(cells); len(sums) < 5000; {
		s.atoms = slices.Clone(mixture)
		w.current.evaluateAtoms(&s, s.atoms)
		s.sampleAllocations(rng, w)
		sums = append(sums, s.atoms[1].stats.n*s.atoms[1].stats.mean)
	}
	testutil.AssertMean(t, "the second atom's sum", sums, expected)
}

// Under stick-breaking, E w_k = (α/(1 + α))^k / α and E Σw² = 1/(1 + α).
func TestSticks(t *testing.T) {
	rng := random.NewStream(1, "sticks")
	for _, alpha := range []float64{0.1, 1, 90} {
		var seconds, squares []float64
		for range 3000 {
			weights := make([]float64, 0, 2)
			sum := 0.0
			square := 0.0
			for weight, remaining := range Sticks(rng, alpha) {
				weights = append(weights, weight)
				sum += weight
				square += weight * weight
				if math.Abs(sum+remaining-1) > 1e-12 {
					t.Fatalf("the weights and the rest add up to %v", sum+remaining)
				}
				if remaining < 1e-4 && len(weights) > 1 {
					break
				}
			}
			seconds = append(seconds, append(weights, 0)[1])
			squares = append(squares, square)
		}
		testutil.AssertMean(t, "the second weight", seconds, alpha/(1+alpha)/(1+alpha))
		testutil.AssertMean(t, "Σw²", squares, 1/(1+alpha))
	}
}

func TestSweepsAllocateNothing(t *testing.T) {
	for name, w := range listTestModels() {
		w.n = 200
		rng := random.NewStream(3, name)
		s := w.newJointSampler(rng, w.samplePrior(rng))
		for range 2000 { // buffers grow to their steady-state capacity
			s.Step(rng, 1)
		}
		allocations := testing.AllocsPerRun(200, func() { s.Step(rng, 1) })
		if allocations > 0 {
			t.Errorf("%s: %v allocations in a sweep", name, allocations)
		}
	}
}
