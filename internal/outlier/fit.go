package outlier

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"github.com/dirigo/dirigo/density"
	"github.com/dirigo/dirigo/internal/outlier/calibration"
	"github.com/dirigo/dirigo/internal/outlier/constants"
	"github.com/dirigo/dirigo/internal/outlier/explain"
	"github.com/dirigo/dirigo/internal/outlier/histogram"
	"github.com/dirigo/dirigo/internal/parallel"
	"github.com/dirigo/dirigo/internal/preprocess"
)

// Options control Fit. The zero value works.
type Options struct {
	Threads  int // 0 means every core
	Criteria     // for the references' own results; the detector serves any
}

// A Cohort is the test of each reference against the others.
type Cohort struct {
	Results   []Result   // in the order of the references
	Subgroups []Subgroup // largest first; empty if the references form one group
}

// A Subgroup is one of the separate groups into which the references fall.
type Subgroup struct {
	Indices []int   // of its references, in increasing order
	Median  float64 // the median of their sample medians
}

// Fit fits a detector to the references, of which any minority may be outlying, and tests each
// against the others. data holds each reference as preprocessor read it, and is not modified. References with
// too few values are left out.
func Fit(
	ctx context.Context,
	references []density.Subject,
	preprocessor *preprocess.Preprocessor,
	data []*preprocess.Data,
	opts Options,
) (*Detector, *Cohort, error) {
	detector, err := newDetector(preprocessor)
	if err != nil {
		return nil, nil, err
	}
	cohort, members := &Cohort{Results: make([]Result, len(references))}, make([]preparedMember, len(references))
	var indices []int
	for i, reference := range references {
		members[i] = preparedMember{Member: Member{Subject: reference}, data: data[i]}
		if hasEnoughValues(data[i]) {
			indices = append(indices, i)
		} else {
			cohort.Results[i] = newUntestedResult(data[i])
		}
	}
	if _, err := detector.fitReferences(ctx, members, indices, cohort, opts); err != nil {
		return nil, nil, err
	}
	return detector, cohort, nil
}

func newDetector(preprocessor *preprocess.Preprocessor) (*Detector, error) {
	t := preprocessor.Transform
	if !(t.Spread > 1/density.MaxValue && t.Spread+math.Abs(t.Center) < math.Inf(1)) {
		return nil, errors.New("the values span too many orders of magnitude to be put on one scale")
	}
	return &Detector{parameters{Frame: preprocessor, Summaries: newSummaryTests()}}, nil
}

// computeSortKey returns the median, rounded so that rounding error cannot break a tie.
func computeSortKey(data *preprocess.Data) float64 {
	return math.Round(data.ComputeQuantile(0.5001) / histogram.Epsilon)
}

// fitReferences fits the detector to the members at indices, which it sorts, and sets their results and subgroups in
// cohort. It returns the fitted subjects by their indices.
func (d *Detector) fitReferences(
	ctx context.Context, members []preparedMember, indices []int, cohort *Cohort, opts Options,
) (map[int]*subject, error) {
	if len(indices) == 0 {
		return map[int]*subject{}, nil
	}
	// Every later step follows this order, which depends on the values alone.
	compareData := func(i, j int) int {
		return preprocess.CompareIntervals(members[i].data.Intervals, members[j].data.Intervals)
	}
	medians := make([]float64, len(members))
	for _, i := range indices {
		medians[i] = computeSortKey(members[i].data)
	}
	slices.SortFunc(
		indices,
		func(i, j int) int { return cmp.Or(cmp.Compare(medians[i], medians[j]), compareData(i, j)) },
	)
	sortedData := make([]*preprocess.Data, len(indices))
	ranks := make([]int, len(indices))
	for k, i := range indices {
		sortedData[k] = members[i].data
		if k > 0 { // equal samples share a rank
			ranks[k] = ranks[k-1] + max(compareData(i, indices[k-1]), compareData(indices[k-1], i))
		}
	}
	d.Ends = histogram.FindEnds(sortedData)
	subjects := make([]*subject, len(indices))
	err := parallel.RunTasks(ctx, opts.Threads, len(indices), func(_, k int) error {
		subjects[k] = d.newSubject(&members[indices[k]])
		subjects[k].rank = ranks[k]
		return nil
	})
	if err != nil {
		return nil, err
	}

	d.fitSummaryTests(subjects)
	if err := d.runForwardSearch(ctx, subjects, opts.Threads); err != nil {
		return nil, err
	}
	d.summarizeReferences(subjects)
	cohort.Subgroups = d.findSubgroups(subjects, indices)
	fitted := make(map[int]*subject, len(indices))
	for k, i := range indices {
		fitted[i] = subjects[k]
	}
	if len(subjects) == 1 {
		cohort.Results[indices[0]] = newAloneResult(subjects[0])
		return fitted, nil
	}
	return fitted, parallel.RunTasks(ctx, opts.Threads, len(subjects), func(_, k int) error {
		result := d.testSubject(subjects[k], subjects[k], opts.Criteria)
		result.Inconclusive = len(subjects) < constants.MinPeerCount
		cohort.Results[indices[k]] = result
		return nil
	})
}

// summarizeReferences sets the references' median count, and the quantiles that reasons quote.
func (d *Detector) summarizeReferences(references []*subject) {
	var ordinary []*explain.Quantiles
	var counts []float64
	weights := computeTrainingWeights(references)
	minWeight := slices.Max(weights) / 2
	for i, s := range references {
		counts = append(counts, s.histogram.N)
		if weights[i] >= minWeight {
			ordinary = append(ordinary, s.getBaselineQuantiles())
		}
	}
	d.Reference = explain.NewReference(ordinary)
	d.MedianCount, _ = histogram.ComputeMedianAndMAD(counts)
}

// findSubgroups returns the separate groups of the subjects by location, or else by log spread.
// indices gives each subject's index among the references.
func (d *Detector) findSubgroups(subjects []*subject, indices []int) (subgroups []Subgroup) {
	_, locations := collectSummaries(subjects, LocationIndex)
	_, spreads := collectSummaries(subjects, SpreadIndex)
	frame := d.getBaselineFrame()
	lowest, _ := frame.GetWindow()
	for i := range subjects {
		locations[i] = max(frame.Transform.ApplyForward(locations[i]), lowest, -histogram.Unbounded)
		spreads[i] = math.Log(spreads[i])
	}
	rootCount := math.Sqrt(min(d.MedianCount, constants.MaxSaturation))
	groups := calibration.FindSubgroups(locations, constants.LocationNoise*frame.WithinSubjectSD/rootCount)
	if groups == nil && d.Summaries[SpreadIndex].Null != nil {
		groups = calibration.FindSubgroups(spreads, constants.SpreadNoise/rootCount)
	}
	for _, group := range groups {
		var subgroup Subgroup
		var medians []float64
		for _, k := range group {
			subgroup.Indices = append(subgroup.Indices, indices[k])
			medians = append(medians, subjects[k].getBaselineQuantiles()[histogram.Median].Value)
		}
		slices.Sort(subgroup.Indices)
		subgroup.Median, _ = histogram.ComputeMedianAndMAD(medians)
		subgroups = append(subgroups, subgroup)
	}
	return subgroups
}
