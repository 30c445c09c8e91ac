package screen

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/tphakala/simd/f64"
	"gonum.org/v1/gonum/stat/combin"

	"github.com/dirigo/dirigo/internal/numeric/random"
	"github.com/dirigo/dirigo/internal/numeric/special"
	"github.com/dirigo/dirigo/internal/parallel"
)

// An aspect is a scalar summary of a subject's distribution.
type aspect struct {
	name     string
	weight   float64 // its prior probability of being the one that differs
	minCount float64 // it is used only if every subject has at least this many values
	evaluate func(*sampleSummary) float64
}

// newContrast returns a weighted sum of quantiles on the working scale. It is linear, so it adds no bias.
func newContrast(weights map[float64]float64) func(*sampleSummary) float64 {
	var dense [len(profileLevels)]float64
	for level, weight := range weights {
		dense[slices.Index(profileLevels[:], level)] = weight
	}
	return func(o *sampleSummary) float64 { return f64.DotProduct(dense[:], o.quantiles[:]) }
}

// listAspects returns the tested aspects. Between-subject variation in location would mask a difference of
// spread or shape in the deciles themselves, so those have their own contrasts.
func listAspects() []aspect {
	type w = map[float64]float64
	return []aspect{
		{
			locationAspect,
			0.3,
			0,
			newContrast(w{0.1: 1, 0.2: 1, 0.3: 1, 0.4: 1, 0.5: 1, 0.6: 1, 0.7: 1, 0.8: 1, 0.9: 1}),
		},
		{"median", 0.06, 0, newContrast(w{0.5: 1})},
		{"low values", 0.08, 0, newContrast(w{0.1: 1})},
		{"low values", 0.04, 0, newContrast(w{0.3: 1})},
		{"high values", 0.04, 0, newContrast(w{0.7: 1})},
		{"high values", 0.08, 0, newContrast(w{0.9: 1})},
		{"spread", 0.12, 0, newContrast(w{0.1: -1, 0.2: -1, 0.8: 1, 0.9: 1})},
		{"spread of low values", 0.03, 10, newContrast(w{0.1: -1, 0.5: 1})},
		{"spread of high values", 0.03, 10, newContrast(w{0.5: -1, 0.9: 1})},
		{"skew", 0.03, 10, newContrast(w{0.1: 1, 0.5: -2, 0.9: 1})},
		// This is 0 for any normal distribution.
		{"shape", 0.05, 20, newContrast(w{0.1: 0.409, 0.3: -1, 0.7: 1, 0.9: -0.409})},
		{"lower tail", 0.02, 80, newContrast(w{0.025: -1, 0.1: 1})},
		{"upper tail", 0.02, 80, newContrast(w{0.9: -1, 0.975: 1})},
		{"lower tail", 0.02, 400, newContrast(w{0.005: -1, 0.025: 1})},
		{"upper tail", 0.02, 400, newContrast(w{0.975: -1, 0.995: 1})},
		{"share censored below", 0.03, 0, func(o *sampleSummary) float64 { return o.leftCensored }},
		{"share censored above", 0.03, 0, func(o *sampleSummary) float64 { return o.rightCensored }},
	}
}

// A permutationTest combines the aspects' t statistics, and ranks the result among permutations of the group
// labels. The statistics are Welch's, so the test approximately keeps its level when the groups differ only in
// between-subject variance.
type permutationTest struct {
	paired  bool
	aspects []aspect
	// Each aspect's values, scaled to a unit sum of squares, and their squares. Unpaired, they are the
	// subjects' centered values; paired, they are the differences.
	values, squares [][]float64
	// labels is 1 for a subject of the second group and 0 for one of the first. Paired, it is 1 for
	// a pair in its order, and 0 for one that is swapped.
	labels          []float64
	secondGroupSize int
}

func newPermutationTest(groups [2][]*profile, subsampleIndex int, paired bool) *permutationTest {
	var all []*sampleSummary
	for _, p := range slices.Concat(groups[0], groups[1]) {
		all = append(all, &p.summaries[subsampleIndex%len(p.summaries)])
	}
	r := &permutationTest{paired: paired, labels: make([]float64, len(all)), secondGroupSize: len(groups[1])}
	minCount := math.Inf(1)
	for i, p := range all {
		minCount = min(minCount, p.n)
		if i >= len(groups[0]) {
			r.labels[i] = 1
		}
	}
	if paired {
		r.labels = r.labels[r.secondGroupSize:]
	}
	for _, a := range listAspects() {
		values := make([]float64, len(all))
		for i, p := range all {
			values[i] = a.evaluate(p)
		}
		if paired {
			f64.Sub(values[:r.secondGroupSize], values[r.secondGroupSize:], values[:r.secondGroupSize])
			values = values[:r.secondGroupSize]
		} else {
			f64.AddScalar(values, values, -f64.Mean(values))
		}
		// An aspect that is constant up to rounding error is omitted.
		norm := math.Sqrt(f64.SumOfSquares(values))
		if minCount >= a.minCount && norm > 1e-9 {
			f64.Scale(values, values, 1/norm)
			squares := make([]float64, len(values))
			f64.Mul(squares, values, values)
			r.aspects = append(r.aspects, a)
			r.values = append(r.values, values)
			r.squares = append(r.squares, squares)
		}
	}
	return r
}

// computeStatistic returns log Σ weight × exp(z²/2) over the aspects, where z is the normal deviate of an
// aspect's t statistic, and the name of the largest term. It approximates a log Bayes factor.
func (t *permutationTest) computeStatistic(labels []float64) (total float64, name string) {
	n := float64(len(labels))
	n1 := float64(t.secondGroupSize)
	total = math.Inf(-1)
	largest := math.Inf(-1)
	for j, values := range t.values {
		sum := f64.DotProduct(values, labels)
		var tSquaredRatio, degreesOfFreedom float64 // tSquaredRatio is t²/degreesOfFreedom
		if t.paired {                               // sign flips preserve the sum of squares
			signed := 2*sum - f64.Sum(values)
			tSquaredRatio = signed * signed / (max(n-signed*signed, 0) + 1e-6)
			degreesOfFreedom = n - 1
		} else {
			n0 := n - n1
			squares := f64.DotProduct(t.squares[j], labels)
			meanDifference := sum/n1 + sum/n0
			variance := (squares-sum*sum/n1)/(n1*(n1-1)) + (1-squares-sum*sum/n0)/(n0*(n0-1))
			degreesOfFreedom = 2 * (min(n0, n1) - 1)
			tSquaredRatio = meanDifference * meanDifference / (max(variance, 0) + 1e-6/(n*n)) / degreesOfFreedom
		}
		term := math.Log(t.aspects[j].weight) + (degreesOfFreedom-0.5)*math.Log1p(tSquaredRatio)/2
		total = special.LogAddExp(total, term)
		if term > largest+1e-6 {
			largest = term
			name = t.aspects[j].name
		}
	}
	return total, name
}

// Together with the observed labels, the blocks of random permutations make 10,000.
const blockCount, blockSize = 99, 101

// enumerateLabelings returns all labelings of the subjects, or nil if they outnumber the random permutations.
func (t *permutationTest) enumerateLabelings() (all [][]float64) {
	size := len(t.labels)
	if t.paired {
		for bits := 0; size < 14 && bits < 1<<size; bits++ {
			labels := make([]float64, size)
			for i := range labels {
				labels[i] = float64(bits >> i & 1)
			}
			all = append(all, labels)
		}
	} else if combin.LogGeneralizedBinomial(float64(size), float64(t.secondGroupSize)) < math.Log(blockCount*blockSize) {
		for _, chosen := range combin.Combinations(size, t.secondGroupSize) {
			labels := make([]float64, size)
			for _, i := range chosen {
				labels[i] = 1
			}
			all = append(all, labels)
		}
	}
	return all
}

func (t *permutationTest) shuffleLabels(rng *rand.Rand, labels []float64) {
	if t.paired {
		for i := range labels {
			labels[i] = float64(rng.Uint64() & 1)
		}
		return
	}
	rng.Shuffle(len(labels), func(i, j int) { labels[i], labels[j] = labels[j], labels[i] })
}

// runPermutationTest sets c.PValue and c.Aspect. With several subsamples, it ranks the mean of their
// statistics among the permutations of all of them.
func (c *Comparison) runPermutationTest(ctx context.Context, groups [2][]*profile, opts CompareOptions) error {
	tests := make([]*permutationTest, 1, subsampleCount)
	if slices.ContainsFunc(slices.Concat(groups[0], groups[1]), func(p *profile) bool { return len(p.summaries) > 1 }) {
		tests = tests[:subsampleCount]
	}
	observed := 0.0
	votes := map[string]int{}
	for k := range tests {
		tests[k] = newPermutationTest(groups, k, c.Paired)
		t, aspect := tests[k].computeStatistic(tests[k].labels)
		observed += t / float64(len(tests))
		votes[aspect]++
		if votes[aspect] > votes[c.Aspect] {
			c.Aspect = aspect
		}
	}
	r := tests[0]
	countExceedance := func(test *permutationTest, labels []float64) float64 {
		t, _ := test.computeStatistic(labels)
		if t >= observed-1e-6 {
			return 1
		}
		return 0
	}
	all := r.enumerateLabelings()
	if all != nil {
		for _, test := range tests {
			for _, labels := range all {
				c.PValue += countExceedance(test, labels)
			}
		}
		c.PValue /= float64(len(all) * len(tests))
		minPValue := 1 / float64(len(all))
		if c.Subjects[0] == c.Subjects[1] { // swapping every label changes nothing
			minPValue *= 2
		}
		c.PValue = max(c.PValue, minPValue)
		if minPValue > 0.05 {
			c.Warnings = append(
				c.Warnings,
				fmt.Sprintf(
					"with so few subjects the p-value cannot be below %.2g, however the groups differ",
					minPValue,
				),
			)
		}
		return nil
	}
	counts := make([]float64, blockCount)
	err := parallel.RunTasks(ctx, opts.Threads, blockCount, func(_, block int) error {
		rng := random.NewStream(opts.Seed, fmt.Sprint("relabelling ", block))
		labels := slices.Clone(r.labels)
		for range blockSize {
			r.shuffleLabels(rng, labels)
			counts[block] += countExceedance(tests[block%len(tests)], labels)
		}
		return nil
	})
	c.PValue = (1 + f64.Sum(counts)) / (1 + blockCount*blockSize)
	return err
}
