package popgen

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/dirigo/dirigo/internal/numeric/special"
	"github.com/dirigo/dirigo/internal/parallel"
)

// Options control a computation. The zero value works.
type Options struct {
	Seed    uint64 // fixes the result, whatever Threads is
	Threads int    // default: every core
	// Progress, if set, receives the numbers of completed and expected tasks. It may be called from
	// several goroutines at once.
	Progress func(done, expected int)
}

// A Test compares one sample with the Ewens distribution given its n and k. Where n and k allow
// only one outcome (k is 1, n-1 or n) there is nothing to test: Fnd and the p-values are NaN.
type Test struct {
	N, K      int     // gene copies, and alleles seen
	FObserved float64 // the homozygosity Σ (nᵢ/n)²
	FExpected float64
	Fnd       float64 // (FObserved - FExpected)/sd; negative suggests balancing selection
	Watterson PValue  // of the homozygosity
	Slatkin   PValue  // of the probability of the whole configuration
	Draws     int     // how many neutral samples were simulated; 0 when the p-values are exact
}

// A PValue is the result of one test.
type PValue struct {
	// Tail is the probability of a neutral sample at least as even as this one. It is the customary one-sided
	// p-value: near 0 for balancing selection, and near 1 for directional selection.
	Tail float64
	P    float64 // two-sided: twice the smaller tail
	Q    float64 // the Benjamini-Hochberg q-value, over every locus and sample that was tested
}

// LocusTests holds the tests of one locus.
type LocusTests struct {
	Tests []*Test // one for each sample; samples with the same counts share a Test
	// The summary covers the samples that could be tested. They share ancestry, so it has no p-value.
	Tested         int
	Negative       int     // how many have Fnd < 0
	MeanFnd, SDFnd float64 // NaN without enough samples
}

// Rejected counts the samples whose Ewens-Watterson q-value is at most level, by direction.
func (l LocusTests) Rejected(level float64) (even, uneven int) {
	for _, t := range l.Tests {
		switch {
		case t == nil || !(t.Watterson.Q <= level):
		case t.Watterson.Tail < 0.5:
			even++
		default:
			uneven++
		}
	}
	return even, uneven
}

// Neutrality tests every sample of every locus, and returns a result for each locus. The expected
// homozygosity and Fnd are exact. So are the p-values at k = 2, and wherever the possible outcomes
// are few enough to enumerate; the rest come from 10,000 exact draws, or more when they are small.
//
// For phenotypes, each figure is averaged over the posterior of the hidden allele counts.
func Neutrality(ctx context.Context, loci []Locus, opts Options) ([]LocusTests, error) {
	var (
		catalog           spectrumCatalog
		accumulators      []*testAccumulator
		byNull            = map[ewensDistribution][]*testAccumulator{}
		imputationsByTest = map[*Test][]*testAccumulator{}
		results           = make([]LocusTests, len(loci))
		largest           = ewensDistribution{1, 1}
	)
	getAccumulator := func(counts []int) *testAccumulator {
		spectrumIndex := catalog.internSpectrum(counts)
		if spectrumIndex == len(accumulators) {
			t := newTestAccumulator(catalog.spectra[spectrumIndex])
			accumulators = append(accumulators, t)
			null := ewensDistribution{t.N, t.K}
			if !null.isDegenerate() {
				byNull[null] = append(byNull[null], t)
				if t.K > 2 {
					largest = ewensDistribution{max(largest.n, t.N), max(largest.k, t.K)}
				}
			}
		}
		return accumulators[spectrumIndex]
	}
	for l, locus := range loci {
		if err := cmp.Or(ctx.Err(), locus.validateCounts()); err != nil {
			return nil, err
		}
		results[l].Tests = make([]*Test, len(locus.Counts))
		for j, counts := range locus.Counts {
			if locus.Phenotypes == nil {
				results[l].Tests[j] = getAccumulator(counts).Test
				continue
			}
			t := new(Test)
			results[l].Tests[j] = t
			for _, counts := range locus.imputeAlleleCounts(j, opts.Seed) {
				imputationsByTest[t] = append(imputationsByTest[t], getAccumulator(counts))
			}
		}
	}
	table := newCutTable(largest.n, largest.k)
	nulls := slices.SortedFunc(
		maps.Keys(byNull),
		func(a, b ewensDistribution) int { return cmp.Compare(b.k, a.k) },
	) // the slowest first
	err := opts.runTasks(ctx, len(nulls), func(i int) error {
		return nulls[i].testSamples(ctx, byNull[nulls[i]], table, opts.Seed)
	})
	if err != nil {
		return nil, err
	}
	for t, imputations := range imputationsByTest {
		*t = averageTests(imputations)
	}
	adjustPValues(results, func(t *Test) *PValue { return &t.Watterson })
	adjustPValues(results, func(t *Test) *PValue { return &t.Slatkin })
	for l := range results {
		results[l].summarizeFnd()
	}
	return results, nil
}

// runTasks runs taskCount tasks in parallel, and reports their progress.
func (o Options) runTasks(ctx context.Context, taskCount int, task func(i int) error) error {
	return parallel.RunTasks(ctx, o.Threads, taskCount, func(_, i int) error {
		if o.Progress != nil {
			o.Progress(i, taskCount)
		}
		return task(i)
	})
}

// adjustPValues sets the Benjamini-Hochberg q-value of the p-value that selectPValue returns for each test.
func adjustPValues(results []LocusTests, selectPValue func(*Test) *PValue) {
	var (
		tested []*PValue
		p      []float64
	)
	for _, locus := range results {
		for _, t := range locus.Tests {
			v := selectPValue(t)
			if !math.IsNaN(v.P) {
				tested = append(tested, v)
				p = append(p, v.P)
			}
		}
	}
	for i, q := range special.AdjustBenjaminiHochberg(p) {
		tested[i].Q = q
	}
}

func (l *LocusTests) summarizeFnd() {
	fnd := make([]float64, 0, len(l.Tests))
	for _, t := range l.Tests {
		if !math.IsNaN(t.Fnd) {
			fnd = append(fnd, t.Fnd)
		}
		if t.Fnd < 0 {
			l.Negative++
		}
	}
	l.Tested = len(fnd)
	l.MeanFnd, l.SDFnd = math.NaN(), math.NaN()
	if len(fnd) > 0 {
		l.MeanFnd, l.SDFnd = stat.MeanStdDev(fnd, nil)
	}
}
