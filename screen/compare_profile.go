package screen

import (
	"context"
	"fmt"
	"math"

	"github.com/dirigo/dirigo/density"
	"github.com/dirigo/dirigo/internal/numeric/random"
	"github.com/dirigo/dirigo/internal/parallel"
	"github.com/dirigo/dirigo/internal/preprocess"
)

// profileLevels are the levels of a profile: decile k is at index k + 1, with two more in each tail.
var profileLevels = [...]float64{0.005, 0.025, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.975, 0.995}

// A profile holds the summaries of one subject that a comparison uses.
type profile struct {
	density.Subject
	n         float64
	intervals []density.Interval    // sorted, in the data's units
	quantiles []preprocess.Quantile // at CompareOptions.listProfileLevels
	summaries []sampleSummary       // one of the whole sample, or one per subsample
}

// A sampleSummary holds the statistics of a sample from which the aspects are computed.
type sampleSummary struct {
	n                           float64
	leftCensored, rightCensored float64                     // the left- and right-censored fractions
	quantiles                   [len(profileLevels)]float64 // on the working scale
}

// newProfiles summarizes each subject. Unless size is 0, larger samples are subsampled to size values.
func newProfiles(ctx context.Context, subjects []density.Subject, size int, opts CompareOptions) ([]*profile, error) {
	// Quantiles are computed on the linear scale, on which a value of 0 is not censored.
	linear, data, err := preprocess.New(subjects, density.Linear, opts.Limits)
	if err != nil {
		return nil, err
	}
	preprocessor, _, err := preprocess.New(subjects, opts.Scale, opts.Limits)
	if err != nil {
		return nil, err
	}
	floor := math.Inf(-1)
	if preprocessor.Transform.Scale == density.Log {
		floor = preprocessor.LogFloor
	}
	toWorkingScale := func(x float64) float64 { return preprocessor.Transform.ApplyForward(max(x, floor)) }
	profiles := make([]*profile, len(subjects))
	streams := make([]string, len(subjects))
	nameCounts := map[string]int{}
	for i, s := range subjects {
		nameCounts[s.Name]++
		streams[i] = fmt.Sprintf("thinning %d %s", nameCounts[s.Name], s.Name)
	}
	levels := opts.listProfileLevels()
	return profiles, parallel.RunTasks(ctx, opts.Threads, len(subjects), func(_, i int) error {
		p := &profile{Subject: subjects[i], n: data[i].N}
		intervals := data[i].Intervals
		profiles[i] = p
		if p.n == 0 {
			return nil
		}
		for j, interval := range intervals {
			intervals[j].Lower = linear.Transform.ApplyInverse(interval.Lower)
			intervals[j].Upper = linear.Transform.ApplyInverse(interval.Upper)
		}
		p.intervals = intervals
		p.quantiles = preprocess.ComputeQuantiles(intervals, levels)
		if size == 0 || p.n <= float64(size) {
			p.summaries = []sampleSummary{newSampleSummary(intervals, toWorkingScale)}
			return nil
		}
		rng := random.NewStream(opts.Seed, streams[i])
		for range subsampleCount {
			p.summaries = append(
				p.summaries,
				newSampleSummary(drawSubsample(rng, intervals, p.n, size), toWorkingScale),
			)
		}
		return nil
	})
}

func newSampleSummary(intervals []density.Interval, toWorkingScale func(float64) float64) (o sampleSummary) {
	for _, interval := range intervals {
		o.n += interval.Count
		if math.IsInf(interval.Upper, 0) {
			o.rightCensored += interval.Count
		} else if math.IsInf(interval.Lower, 0) {
			o.leftCensored += interval.Count
		}
	}
	o.leftCensored, o.rightCensored = o.leftCensored/o.n, o.rightCensored/o.n
	for j, q := range preprocess.ComputeQuantiles(intervals, profileLevels[:]) {
		o.quantiles[j] = toWorkingScale(q.Value)
	}
	return o
}
