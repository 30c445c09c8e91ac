package panel

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/dirigo/dirigo/internal/joint"
	"github.com/dirigo/dirigo/internal/joint/evidence"
	"github.com/dirigo/dirigo/internal/outlier/constants"
	"github.com/dirigo/dirigo/internal/parallel"
	"github.com/dirigo/dirigo/screen"
)

// A run is a result under construction, in [Fit] or [Model.Score].
type run struct {
	*Result
	opts     ScoreOptions
	shares   [][]joint.Share      // nil for a subject without events
	features []*evidence.Features // nil for a subject that is not tested
	isFitted []bool               // the subject was tested when the rule was fitted
}

func newRun(m *Model, subjects []Subject, fits []*screen.Result, opts ScoreOptions) *run {
	result := &Result{Model: m, Channels: m.GetChannels(), Fits: fits, Settings: fits[0].Settings}
	for i, s := range subjects {
		result.Subjects = append(result.Subjects, SubjectResult{
			Subject: s, Reference: fits[0].Subjects[i].Reference, PValue: math.NaN(), QValue: math.NaN(),
		})
	}
	for c, fit := range fits {
		for _, warning := range fit.Warnings {
			if !slices.ContainsFunc(
				fits,
				func(other *screen.Result) bool { return !slices.Contains(other.Warnings, warning) },
			) {
				if c == 0 { // a warning of every channel is given once
					result.Warnings = append(result.Warnings, warning)
				}
				continue
			}
			result.Warnings = append(result.Warnings, result.Channels[c]+": "+warning)
		}
	}
	count := len(subjects)
	return &run{result, opts, make([][]joint.Share, count), make([]*evidence.Features, count), make([]bool, count)}
}

// measureSubjects sets the shares and the features. A subject with a nil measurer gets the model's.
func (r *run) measureSubjects(ctx context.Context, measurers []*evidence.Measurer) error {
	var mutex sync.Mutex
	doneCount := 0
	return parallel.RunTasks(ctx, r.opts.Threads, len(r.Subjects), func(_, i int) error {
		err := r.measureSubject(ctx, i, measurers[i])
		if r.opts.Progress != nil {
			mutex.Lock()
			defer mutex.Unlock()
			doneCount++
			r.opts.Progress("joint model", doneCount, len(r.Subjects))
		}
		return err
	})
}

func (r *run) measureSubject(ctx context.Context, index int, measurer *evidence.Measurer) error {
	s := r.Subjects[index].Subject
	if s.Events.GetCount() == 0 {
		return nil
	}
	summary, err := r.Model.summarizeSubject(ctx, s)
	r.shares[index] = summary.Shares
	_, isTestable := findCaveat(r.Fits, index)
	if err != nil || !isTestable || r.Settings.NoVerdicts || s.Events.count < constants.MinValueCount {
		return err
	}
	if measurer != nil {
		summary.Fit = nil
	}
	summary.PValues = r.getChannelPValues(index)
	r.features[index] = cmp.Or(measurer, r.Model.measurer).Measure(summary)
	return nil
}

func (r *Result) getChannelPValues(index int) []float64 {
	pValues := make([]float64, len(r.Fits))
	for c, fit := range r.Fits {
		pValues[c] = fit.Subjects[index].PValue
	}
	return pValues
}

// summarizeSubject fits a subject's mixture to its sample, and classifies all of its events by that mixture.
func (m *Model) summarizeSubject(ctx context.Context, s Subject) (evidence.Summary, error) {
	const batchSize = 1536
	summary := evidence.Summary{Points: m.transformSample(s.Events), EventCount: float64(s.Events.count)}
	summary.Fit = m.template.FitSubject(summary.Points)
	tally, batch := m.template.NewTally(summary.Fit), summary.Points
	if s.Events.source != nil {
		batch = joint.NewPoints(len(m.channels), batchSize)
		appendEvent, count := m.newAppender(s.Events, batch), 0
		err := s.Events.source(ctx, func(event []float64) error {
			if err := validateEvent(s.Events.channels, event); err != nil {
				return err
			}
			appendEvent(event)
			count++
			if batch.Count < batchSize {
				return nil
			}
			tally.AddPoints(batch)
			batch.Reset()
			return ctx.Err()
		})
		if err != nil {
			return summary, fmt.Errorf("reading the events of subject %q again: %w", s.Name, err)
		}
		if count != s.Events.count {
			return summary, fmt.Errorf(
				"subject %q had %d events, and has %d on the second reading; its source must not change",
				s.Name,
				s.Events.count,
				count,
			)
		}
	}
	tally.AddPoints(batch)
	summary.Shares = tally.ComputeShares()
	return summary, nil
}

// fitRule fits the model's rule to the references at indices, tests them, and returns those that are not outlying.
func (r *run) fitRule(ctx context.Context, indices []int) (ordinary []int, err error) {
	if r.Settings.NoVerdicts {
		return indices, nil
	}
	features := make([]*evidence.Features, len(indices))
	for j, i := range indices {
		features[j] = r.features[i]
	}
	var tests []evidence.Result
	r.Model.rule, tests, err = evidence.FitRule(ctx, r.Model.measurer, features)
	for j, test := range tests {
		r.Subjects[indices[j]].test, r.isFitted[indices[j]] = test, true
		if test.Weight > 0 {
			ordinary = append(ordinary, indices[j])
		}
	}
	return ordinary, err
}

func (r *run) setReferenceRanges(indices []int) {
	shares := make([]float64, len(indices))
	for k := range r.Model.populations {
		for j, i := range indices {
			shares[j] = r.shares[i][k].Estimate
		}
		limits := evidence.ComputeRange(shares)
		r.Model.populations[k].Reference = Range{
			limits.Lower,
			(shares[len(shares)/2] + shares[(len(shares)-1)/2]) / 2,
			limits.Upper,
		}
	}
}

// finishResult copies the shares to the result, tests the remaining subjects, and assigns the verdicts.
func (r *run) finishResult(ctx context.Context) (*Result, error) {
	getShare := func(subject, population int) Share {
		if r.shares[subject] == nil {
			return Share{math.NaN(), math.NaN(), math.NaN()}
		}
		return Share(r.shares[subject][population])
	}
	for k, population := range r.Model.populations {
		population = population.cloneMoments()
		for i := range r.Subjects {
			population.Shares = append(population.Shares, getShare(i, k))
		}
		r.Populations = append(r.Populations, population)
	}
	err := parallel.RunTasks(ctx, r.opts.Threads, len(r.Subjects), func(_, i int) error {
		s := &r.Subjects[i]
		s.Unassigned = getShare(i, len(r.Populations))
		if r.features[i] == nil {
			return nil
		}
		if !r.isFitted[i] {
			s.test = r.Model.rule.Test(r.features[i])
		}
		s.region = r.Model.rule.FindRegion(r.features[i])
		r.widenForFewUnits(i)
		s.PValue = r.combinePValues(i)
		return nil
	})
	if err != nil {
		return nil, err
	}
	Adjust(r.Result)
	return r.Result, nil
}
