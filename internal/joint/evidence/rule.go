package evidence

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/dirigo/dirigo/internal/joint"
	"github.com/dirigo/dirigo/internal/outlier/calibration"
	"github.com/dirigo/dirigo/internal/preprocess"
)

// The ridges of the features' covariances. The shares' variances differ a hundredfold, so their ridge is mostly relative.
const shareCommonRidge, shareRelativeRidge, shiftCommonRidge = 0.01, 0.3, 1

// A Rule holds the null distributions of the features and the scores. It is safe for concurrent use.
type Rule struct {
	MedianCount    float64                    `json:"median_count"`
	ScalarNulls    [scalarCount][]scalarNull  `json:"scalars"`
	CellNull       vectorNull                 `json:"cells"`
	ComponentNull  vectorNull                 `json:"components"`
	ShiftNull      vectorNull                 `json:"shifts"`
	StatisticNulls [StatisticCount]scalarNull `json:"statistics"`
	Strata         calibration.Strata         `json:"strata"`
	WindowRanges   []Range                    `json:"window_ranges"`
	SparseRange    Range                      `json:"sparse_range"`

	windows [][]int
}

// A Result is the test of one subject.
type Result struct {
	PValue float64
	Scores [StatisticCount]float64 // standardized on the references
	// Channels holds, for Decoupled, Medians and Shifts, the channel that departs most.
	Channels [StatisticCount]int
	Weight   float64 // of a reference in the null distributions: 0 if it is outlying
}

// FitRule fits the rule to the references, and tests each against the others.
//
// It is a forward search. It starts from the references nearest to the median one, and reweights all of them by
// their leave-one-out scores, so that a minority of similar outliers cannot mask each other.
func FitRule(ctx context.Context, m *Measurer, references []*Features) (*Rule, []Result, error) {
	const rounds, fullWeightScore, zeroWeightScore = 4, 4, 6
	r := &Rule{windows: listWindows(m.Cells)}
	counts := make([]float64, len(references))
	for i, f := range references {
		counts[i] = f.Count
	}
	r.MedianCount = preprocess.ComputeUpperMedian(counts)
	weights := selectCentralReferences(collectVectors(references, computeCellRoots))
	results := make([]Result, len(references))
	for round := 1; ; round++ {
		if err := ctx.Err(); err != nil {
			return nil, nil, err
		}
		r.fitNulls(references, weights, results)
		next := make([]float64, len(weights))
		for i, result := range results {
			next[i] = calibration.ComputeRamp(slices.Max(result.Scores[:]), fullWeightScore, zeroWeightScore)
		}
		if round == rounds || slices.Equal(next, weights) || 2*floats.Sum(next) < float64(len(next)) {
			break
		}
		weights = next
	}
	scores := make([]calibration.Scores, len(references))
	for i := range scores {
		scores[i] = r.combineScores(results[i], references[i].Count)
	}
	var memberships []calibration.Membership
	r.Strata, memberships = calibration.FitStrata(
		scores,
		slices.Repeat([]float64{1}, len(scores)),
		func(n float64) float64 { return n },
	)
	for i := range results {
		results[i].PValue, _ = r.Strata.ComputePValue(scores[i], memberships[i])
		results[i].Weight = weights[i]
	}
	computeRange := func(getShare func(*Features) float64) Range {
		var shares []float64
		for i, f := range references {
			if weights[i] > 0 {
				shares = append(shares, getShare(f))
			}
		}
		return ComputeRange(shares)
	}
	r.SparseRange = computeRange((*Features).GetSparseShare)
	for _, window := range r.windows {
		r.WindowRanges = append(
			r.WindowRanges,
			computeRange(func(f *Features) float64 { return sumWindow(f.Cells, window) }),
		)
	}
	return r, results, nil
}

func collectVectors(references []*Features, getVector func(*Features) []float64) [][]float64 {
	vectors := make([][]float64, len(references))
	for i, f := range references {
		vectors[i] = getVector(f)
	}
	return vectors
}

func computeCellRoots(f *Features) []float64 { return computeRoots(f.Cells) }

func computeComponentRoots(f *Features) []float64 { return computeRoots(f.Components) }

// selectCentralReferences gives weight 1 to the majority that is nearest to the coordinatewise median.
func selectCentralReferences(vectors [][]float64) []float64 {
	const minCount = 4
	median, values := make([]float64, len(vectors[0])), make([]float64, len(vectors))
	for j := range median {
		for i, vector := range vectors {
			values[i] = vector[j]
		}
		median[j] = preprocess.ComputeUpperMedian(values)
	}
	for i, vector := range vectors {
		values[i] = floats.Distance(vector, median, 2)
	}
	limit := slices.Sorted(slices.Values(values))[max(len(values)/2, min(minCount, len(values))-1)]
	weights := make([]float64, len(values))
	for i, distance := range values {
		if distance <= limit {
			weights[i] = 1
		}
	}
	return weights
}

// fitNulls fits every null distribution but Strata at the given weights, and sets each reference's scores.
func (r *Rule) fitNulls(references []*Features, weights []float64, results []Result) {
	for s := range scalarCount {
		r.ScalarNulls[s] = make([]scalarNull, len(references[0].Scalars[s]))
		for j := range r.ScalarNulls[s] {
			r.ScalarNulls[s][j] = fitScalarNull(weights, func(i int) Observation { return references[i].Scalars[s][j] })
		}
	}
	cells, components := collectVectors(references, computeCellRoots), collectVectors(references, computeComponentRoots)
	shifts := collectVectors(references, func(f *Features) []float64 { return f.Shifts })
	r.CellNull = fitVectorNull(cells, weights, shareCommonRidge, shareRelativeRidge, 0)
	// A component may be empty in every reference. The binomial variance keeps one event in it from being unusual.
	r.ComponentNull = fitVectorNull(components, weights, shareCommonRidge, shareRelativeRidge, 1/(4*r.MedianCount))
	r.ShiftNull = fitVectorNull(shifts, weights, shiftCommonRidge, 0, 0)
	for i, f := range references {
		results[i] = r.computeStatistics(f, weights[i])
	}
	for s := range StatisticCount {
		r.StatisticNulls[s] = fitScalarNull(
			weights,
			func(i int) Observation { return observeStatistic(s, results[i].Scores[s]) },
		)
	}
	for i := range results {
		r.standardizeScores(&results[i], weights[i])
	}
}

// Test returns the result of a subject that is not a reference.
func (r *Rule) Test(f *Features) Result {
	result := r.computeStatistics(f, 0)
	r.standardizeScores(&result, 0)
	result.PValue, _ = r.Strata.ComputePValue(r.combineScores(result, f.Count), calibration.Membership{})
	return result
}

// computeStatistics returns a result whose Scores are not yet standardized.
func (r *Rule) computeStatistics(f *Features, ownWeight float64) (result Result) {
	for s, nulls := range r.ScalarNulls {
		z := make([]float64, max(len(nulls), 1))
		for j, null := range nulls {
			z[j] = null.computeZScore(f.Scalars[s][j], ownWeight)
			if Statistic(s) == Shares || Statistic(s) == Medians {
				z[j] = math.Abs(z[j])
			}
		}
		result.Channels[s] = floats.MaxIdx(z)
		result.Scores[s] = floats.Max(z)
	}
	extraVariance := max(1/(4*f.Count)-1/(4*r.MedianCount), 0) // of the root of a share
	result.Scores[CellExcess] = r.CellNull.findMaxExcess(
		computeCellRoots(f),
		ownWeight,
		shareRelativeRidge,
		extraVariance,
	)
	result.Scores[ComponentExcess] = r.ComponentNull.findMaxExcess(
		computeComponentRoots(f),
		ownWeight,
		shareRelativeRidge,
		extraVariance,
	)
	channelSums := make([]float64, len(f.Scalars[Medians]))
	for j, term := range r.ShiftNull.computeDistanceTerms(f.Shifts, ownWeight) {
		channelSums[j%len(channelSums)] += term
	}
	result.Scores[Shifts] = math.Sqrt(max(floats.Sum(channelSums), 0))
	result.Channels[Shifts] = floats.MaxIdx(channelSums)
	return result
}

// observeStatistic gives a statistic the least variance that it has for normal features. A few references cannot
// then make it smaller by chance.
func observeStatistic(s Statistic, value float64) Observation {
	minSDs := [StatisticCount]float64{
		Sparse:          0.9,
		Decoupled:       0.6,
		Shares:          0.5,
		Medians:         0.5,
		Channels:        1,
		CellExcess:      0.4,
		ComponentExcess: 0.4,
		Shifts:          0.7,
	}
	return Observation{value, minSDs[s] * minSDs[s]}
}

func (r *Rule) standardizeScores(result *Result, ownWeight float64) {
	const maxScore = 1e3
	for s, null := range r.StatisticNulls {
		t := null.computeZScore(observeStatistic(Statistic(s), result.Scores[s]), ownWeight)
		result.Scores[s] = min(max(compressStudent(t, null.Weight-ownWeight), -maxScore), maxScore)
	}
}

// combineScores returns a soft maximum of the scores, which is calibrated as a single family. It is close to their
// weighted mean if they are moderate, so that weak evidence adds up, and to their maximum if one is gross. The mean of
// the correlated scores has an SD of about 0.7, which is divided out. If the references have few events
// for the size of a covariance matrix, the template is rough, and weight moves to the statistics with few features.
func (r *Rule) combineScores(result Result, count float64) calibration.Scores {
	const temperature, nullSD, eventsPerCovariance = 15, 0.7, 20
	weights := [StatisticCount]float64{
		Sparse:          0.15,
		Decoupled:       0.13,
		Shares:          0.08,
		Medians:         0.02,
		Channels:        0.04,
		CellExcess:      0.21,
		ComponentExcess: 0.21,
		Shifts:          0.16,
	}
	d := float64(len(r.ScalarNulls[Medians]))
	sufficiency := r.MedianCount * r.CellNull.Weight / (eventsPerCovariance * d * d)
	roughness := 1 / (1 + sufficiency*sufficiency)
	floats.Scale(1-roughness, weights[:])
	roughWeights := [StatisticCount]float64{Medians: 0.4, Sparse: 0.25, Decoupled: 0.25, Channels: 0.1}
	floats.AddScaled(weights[:], roughness, roughWeights[:])
	for s, weight := range weights {
		result.Scores[s] = result.Scores[s]/temperature + math.Log(weight)
	}
	score := temperature * floats.LogSumExp(result.Scores[:]) / nullSD
	return calibration.Scores{N: count, Values: calibration.PerFamily{score, score, score, score}}
}

// Restore validates a rule and a measurer that were read from a file, and derives what is not saved.
func (r *Rule) Restore(saved *Measurer, template *joint.Template) (*Measurer, error) {
	errSize := errors.New("the rule has a parameter of the wrong size")
	d, cellCount := len(template.Ridge), len(saved.Cells.Centers)
	hasWrongDimension := func(center []float64) bool { return len(center) != d }
	if cellCount == 0 || slices.ContainsFunc(saved.Cells.Centers, hasWrongDimension) || saved.Cells.Variance <= 0 ||
		saved.MaxShiftCount < 1 {
		return nil, errSize
	}
	m := saved.WithTemplate(template)
	hasSize := func(null vectorNull, size int) bool { return len(null.Mean) == size && len(null.Inverse) == size*size }
	for s, size := range [scalarCount]int{len(sparseLevels), len(m.alone), len(template.Populations) + 1, d, 1} {
		if len(r.ScalarNulls[s]) != size {
			return nil, errSize
		}
	}
	if len(m.DecouplingVariances) != len(m.alone) || !hasSize(r.CellNull, cellCount) ||
		!hasSize(r.ComponentNull, len(template.Components)) ||
		!hasSize(r.ShiftNull, d*len(m.listShiftComponents())) ||
		len(r.WindowRanges) != len(windowSizes)*cellCount {
		return nil, errSize
	}
	r.windows = listWindows(m.Cells)
	return m, r.Strata.Restore()
}
