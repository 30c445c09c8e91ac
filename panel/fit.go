package panel

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/dirigo/dirigo/density"
	"github.com/dirigo/dirigo/internal/joint"
	"github.com/dirigo/dirigo/internal/joint/evidence"
	"github.com/dirigo/dirigo/internal/outlier/constants"
	"github.com/dirigo/dirigo/internal/parallel"
	"github.com/dirigo/dirigo/screen"
)

// maxPoolSize is the number of the references' events to which the template is fitted.
const maxPoolSize = 48000

// A referenceSet holds the references that have enough events, in an order that depends only on their values.
type referenceSet struct {
	indices         []int // among all subjects
	points          []*joint.Points
	pool            *joint.Points
	owners, offsets []int // of each pooled event: its reference, and its index in that reference's sample
}

// Fit fits the joint model and each channel's model, and tests the subjects. With Options.Reference, the references
// are fitted and each is tested against the others, and the other subjects are scored against them. Without it, all
// are fitted and each is tested against the rest. A subject may have other channels too, in any order.
func Fit(ctx context.Context, channels []string, subjects []Subject, opts Options) (*Result, error) {
	if err := errors.Join(validateOptions(opts), validateSubjects(channels, subjects)); err != nil {
		return nil, err
	}
	isReference := make([]bool, len(subjects))
	for i, s := range subjects {
		isReference[i] = opts.Reference == nil ||
			opts.Reference(density.Subject{Name: s.Name, Attributes: s.Attributes})
	}
	if opts.Reference != nil {
		if !slices.Contains(isReference, true) {
			return nil, errors.New("no subject is a reference")
		}
		predicate := opts.Reference
		opts.Reference = func(s density.Subject) bool {
			return predicate(density.Subject{Name: s.Name, Attributes: s.Attributes})
		}
	}
	fits, err := screen.FitGroups(ctx, splitChannels(channels, subjects), opts)
	if err != nil {
		return nil, err
	}
	subjects = alignSubjects(channels, subjects, fits)
	representatives := selectRepresentatives(subjects, fits, opts.Design.Unit, isReference)
	m, references, err := fitModel(ctx, channels, subjects, isReference, opts)
	if err != nil {
		return nil, err
	}
	for _, fit := range fits {
		m.marginals = append(m.marginals, fit.Model)
	}
	run := newRun(m, subjects, fits, ScoreOptions{RunOptions: opts.RunOptions})
	measurers := make([]*evidence.Measurer, len(subjects))
	if !opts.NoVerdicts {
		m.measurer = evidence.NewMeasurer(m.template, references.pool, references.getMedianCount())
		references.assignFolds(m, measurers)
	}
	for i, representative := range representatives {
		if representative >= 0 {
			measurers[i], m.unitCount = measurers[representative], len(references.indices)
		}
	}
	if err := run.measureSubjects(ctx, measurers); err != nil {
		return nil, err
	}
	ordinary, err := run.fitRule(ctx, references.indices)
	if err != nil {
		return nil, err
	}
	if err := run.testReplicates(ctx, references.indices, representatives); err != nil {
		return nil, err
	}
	run.setReferenceRanges(ordinary)
	return run.finishResult(ctx)
}

func validateOptions(opts Options) error {
	if opts.Limits.TruncateBelow != nil || opts.Limits.TruncateAbove != nil {
		return errors.New("a panel cannot have truncation limits; filter its events instead")
	}
	return opts.Validate()
}

func splitChannels(channels []string, subjects []Subject) []screen.Group {
	groups := make([]screen.Group, len(channels))
	for c, name := range channels {
		groups[c] = screen.Group{Name: name, Subjects: selectMarginals(subjects, name)}
	}
	return groups
}

// fitModel returns a model with its channels, template and populations.
func fitModel(
	ctx context.Context,
	channels []string,
	subjects []Subject,
	isReference []bool,
	opts Options,
) (*Model, *referenceSet, error) {
	references, hashes := &referenceSet{}, make([]uint64, len(subjects))
	for i, s := range subjects {
		if isReference[i] && s.Events.GetCount() >= constants.MinValueCount {
			references.indices, hashes[i] = append(references.indices, i), hashValues(s.Events.sample)
		}
	}
	if len(references.indices) == 0 {
		return nil, nil, fmt.Errorf("no reference has %d events or more", constants.MinValueCount)
	}
	slices.SortFunc(references.indices, func(i, j int) int { return cmp.Compare(hashes[i], hashes[j]) })
	sorted := make([]Subject, len(references.indices))
	for j, i := range references.indices {
		sorted[j] = subjects[i]
	}
	m, ridge := &Model{channels: make([]channel, len(channels))}, make([]float64, len(channels))
	err := parallel.RunTasks(ctx, opts.Threads, len(channels), func(_, c int) (err error) {
		m.channels[c], ridge[c], err = newChannel(channels[c], selectMarginals(sorted, channels[c]), opts)
		return err
	})
	if err != nil {
		return nil, nil, err
	}
	for _, s := range sorted {
		references.points = append(references.points, m.transformSample(s.Events))
	}
	references.pool, references.owners, references.offsets = joint.PoolPoints(references.points, maxPoolSize)
	for c := range m.channels {
		values := references.pool.SortChannel(c)
		m.channels[c].setQuantiles(values)
		m.channels[c].setPointMasses(values)
	}
	m.template, err = joint.FitTemplate(ctx, references.points, references.pool, ridge, opts.Threads)
	if err != nil {
		return nil, nil, err
	}
	m.describePopulations(sorted, references)
	return m, references, nil
}

func (r *referenceSet) getMedianCount() int {
	counts := make([]int, len(r.points))
	for j, points := range r.points {
		counts[j] = points.Count
	}
	slices.Sort(counts)
	return counts[len(counts)/2]
}

// assignFolds gives each reference a measurer whose template was refitted without its fold. A reference would
// otherwise fit the template better than a new subject does.
func (r *referenceSet) assignFolds(m *Model, measurers []*evidence.Measurer) {
	foldCount := min(len(r.indices), 8)
	for fold := 0; fold < foldCount && foldCount > 1; fold++ {
		var others []int
		for event, owner := range r.owners {
			if owner%foldCount != fold {
				others = append(others, event)
			}
		}
		measurer := m.measurer.WithTemplate(m.template.Refit(r.pool.SelectEvents(others)))
		for j := fold; j < len(r.indices); j += foldCount {
			measurers[r.indices[j]] = measurer
		}
	}
}

// Score estimates new subjects' shares and tests them against the model. A subject's PValue does not depend on the
// other scored subjects; only QValue and Verdict do.
func (m *Model) Score(ctx context.Context, subjects []Subject, opts ScoreOptions) (*Result, error) {
	if m == nil || m.template == nil {
		return nil, errNotFitted
	}
	if err := validateSubjects(m.GetChannels(), subjects); err != nil {
		return nil, err
	}
	fits, err := screen.ScoreGroups(ctx, m.marginals, splitChannels(m.GetChannels(), subjects), opts)
	if err != nil {
		return nil, err
	}
	run := newRun(m, alignSubjects(m.GetChannels(), subjects, fits), fits, opts)
	if err := run.measureSubjects(ctx, make([]*evidence.Measurer, len(subjects))); err != nil {
		return nil, err
	}
	return run.finishResult(ctx)
}
