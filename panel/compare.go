package panel

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/dirigo/dirigo/internal/numeric/special"
	"github.com/dirigo/dirigo/internal/outlier/constants"
	"github.com/dirigo/dirigo/internal/parallel"
	"github.com/dirigo/dirigo/screen"
)

// A Group is a named set of subjects.
type Group struct {
	Name     string
	Subjects []Subject
}

// CompareOptions control a comparison, and are those of each channel's. The zero value works. NoDistances skips the
// one-channel samplers.
type CompareOptions = screen.CompareOptions

// A Comparison reports whether two groups of subjects differ, and in which populations and channels.
type Comparison struct {
	Groups        [2]string
	SubjectCounts [2]int // how many of each were compared
	Paired        bool
	Channels      []string
	// PValue tests that the groups differ in no population's share and in no channel, by Simes's method.
	PValue      float64
	Populations []PopulationDifference      // largest first
	Marginals   []screen.AdjustedComparison // for each channel
	Warnings    []string                    // those of Marginals, prefixed by their channels
}

// A PopulationDifference compares the groups' shares of one population.
type PopulationDifference struct {
	Name string
	// The moments of both groups' pooled events in it, in the data's units.
	Mean       []float64
	Covariance [][]float64
	// Shares are the groups' mean shares. Difference is Shares[1] − Shares[0], with its 95% confidence interval.
	Shares                   [2]float64
	Difference, Lower, Upper float64
	// PValue is that of Welch's test, or the paired t-test, of the shares' arcsine roots. QValue is its
	// Benjamini-Hochberg adjustment for the number of populations.
	PValue, QValue float64
}

// Compare tests whether two groups differ. The populations are fitted to both groups without their labels. The
// subject is the sampling unit, and subjects with fewer than 5 events are excluded.
func Compare(ctx context.Context, channels []string, first, second Group, opts CompareOptions) (*Comparison, error) {
	if len(opts.Covariates) > 0 || opts.Unit != "" {
		return nil, errors.New("a comparison of panels takes no Covariates or Unit")
	}
	fitOptions := Options{Options: opts.Options}
	if err := errors.Join(
		validateOptions(fitOptions),
		validateSubjects(channels, slices.Concat(first.Subjects, second.Subjects)),
	); err != nil {
		return nil, err
	}
	pairs := make([]screen.GroupPair, len(channels))
	for c, name := range channels {
		pairs[c] = screen.GroupPair{
			Name:   name,
			First:  screen.Group{Name: first.Name, Subjects: selectMarginals(first.Subjects, name)},
			Second: screen.Group{Name: second.Name, Subjects: selectMarginals(second.Subjects, name)},
		}
	}
	marginals, err := screen.CompareGroups(ctx, pairs, opts)
	if err != nil {
		return nil, err
	}
	groups := selectComparable(first.Subjects, second.Subjects, opts.Paired)
	result := &Comparison{
		Groups: [2]string{first.Name, second.Name}, SubjectCounts: [2]int{len(groups[0]), len(groups[1])},
		Paired: opts.Paired, Channels: slices.Clone(channels), Marginals: marginals,
	}
	if min(len(groups[0]), len(groups[1])) < 2 {
		return nil, errors.New("each group needs 2 subjects that have 5 events or more")
	}
	if err := result.comparePopulations(ctx, slices.Concat(groups[0], groups[1]), fitOptions); err != nil {
		return nil, err
	}
	var pValues []float64
	for _, population := range result.Populations {
		pValues = append(pValues, population.PValue)
	}
	for k, qValue := range special.AdjustBenjaminiHochberg(pValues) {
		result.Populations[k].QValue = qValue
	}
	for c, marginal := range marginals {
		pValues = append(pValues, marginal.PValue)
		for _, warning := range marginal.Warnings {
			result.Warnings = append(result.Warnings, channels[c]+": "+warning)
		}
	}
	result.PValue = computeSimesPValue(slices.DeleteFunc(pValues, math.IsNaN))
	return result, nil
}

// selectComparable returns the subjects that have enough events. If they are paired, it returns the complete pairs,
// at equal indices.
func selectComparable(first, second []Subject, isPaired bool) (groups [2][]Subject) {
	for g, subjects := range [][]Subject{first, second} {
		groups[g] = slices.DeleteFunc(
			slices.Clone(subjects),
			func(s Subject) bool { return s.Events.GetCount() < constants.MinValueCount },
		)
	}
	if !isPaired {
		return groups
	}
	partners := map[string]Subject{}
	for _, s := range groups[1] {
		partners[s.Name] = s
	}
	var pairs [2][]Subject
	for _, s := range groups[0] {
		partner, isFound := partners[s.Name]
		if isFound {
			pairs[0], pairs[1] = append(pairs[0], s), append(pairs[1], partner)
		}
	}
	return pairs
}

// comparePopulations fits the subjects, those of the first group first, and sets Populations but for QValue.
func (c *Comparison) comparePopulations(ctx context.Context, subjects []Subject, opts Options) error {
	m, _, err := fitModel(ctx, c.Channels, subjects, slices.Repeat([]bool{true}, len(subjects)), opts)
	if err != nil {
		return err
	}
	shares := slices.Collect(slices.Chunk(make([]float64, len(m.populations)*len(subjects)), len(subjects)))
	err = parallel.RunTasks(ctx, opts.Threads, len(subjects), func(_, i int) error {
		summary, err := m.summarizeSubject(ctx, subjects[i])
		for k := 0; err == nil && k < len(shares); k++ {
			shares[k][i] = summary.Shares[k].Estimate
		}
		return err
	})
	if err != nil {
		return err
	}
	// The roots vary at least as much as sampling the events makes them.
	roots, minVariance, firstCount := make([]float64, len(subjects)), 0.0, c.SubjectCounts[0]
	for _, s := range subjects {
		minVariance += 1 / (4 * float64(s.Events.count) * float64(len(subjects)))
	}
	for k, population := range m.populations {
		for i, share := range shares[k] {
			roots[i] = math.Asin(math.Sqrt(share))
		}
		difference := c.estimateDifference(shares[k], 0)
		rootDifference := c.estimateDifference(roots, minVariance)
		c.Populations = append(c.Populations, PopulationDifference{
			Name: population.Name, Mean: population.Mean, Covariance: population.Covariance,
			Shares:     [2]float64{stat.Mean(shares[k][:firstCount], nil), stat.Mean(shares[k][firstCount:], nil)},
			Difference: difference.Mu, Lower: difference.Quantile(0.025), Upper: difference.Quantile(0.975),
			PValue: 2 * min(rootDifference.CDF(0), rootDifference.Survival(0)),
		})
	}
	return nil
}

// estimateDifference returns the confidence distribution of the second group's mean minus the first's. The variance
// of a value is taken to be at least minVariance.
func (c *Comparison) estimateDifference(values []float64, minVariance float64) distuv.StudentsT {
	minVariance = max(minVariance, 1e-30)
	first, second := values[:c.SubjectCounts[0]], values[c.SubjectCounts[0]:]
	counts := [2]float64{float64(len(first)), float64(len(second))}
	difference := stat.Mean(second, nil) - stat.Mean(first, nil)
	if c.Paired {
		variance := stat.Variance(first, nil) + stat.Variance(second, nil) - 2*stat.Covariance(first, second, nil)
		return distuv.StudentsT{
			Mu:    difference,
			Sigma: math.Sqrt(max(variance, 2*minVariance) / counts[0]),
			Nu:    counts[0] - 1,
		}
	}
	a := max(stat.Variance(first, nil), minVariance) / counts[0]
	b := max(stat.Variance(second, nil), minVariance) / counts[1]
	return distuv.StudentsT{
		Mu:    difference,
		Sigma: math.Sqrt(a + b),
		Nu:    (a + b) * (a + b) / (a*a/(counts[0]-1) + b*b/(counts[1]-1)),
	}
}
