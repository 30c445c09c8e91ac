package panel

import (
	"context"
	"fmt"
	"math/rand/v2"

	"github.com/dirigo/dirigo/internal/numeric/random"
)

// SimulateOptions control a simulation.
type SimulateOptions struct {
	SubjectCount int
	EventCount   int // for each subject
	Seed         uint64
}

// Simulate draws new subjects from the model, and calls emit with each of their events in turn: the subject's index,
// and a value for each channel in the data's units. emit must not retain event, and its error ends the simulation.
// A subject's events do not depend on SubjectCount.
func (m *Model) Simulate(
	ctx context.Context,
	opts SimulateOptions,
	emit func(subject int, event []float64) error,
) error {
	const cancelInterval = 4096
	if m == nil || m.template == nil {
		return errNotFitted
	}
	if opts.SubjectCount < 1 || opts.EventCount < 1 || emit == nil {
		return fmt.Errorf(
			"SubjectCount %d and EventCount %d must be positive, and emit must not be nil",
			opts.SubjectCount,
			opts.EventCount,
		)
	}
	event := make([]float64, len(m.channels))
	for subject := range opts.SubjectCount {
		drawEvent := m.drawSubject(random.NewStream(opts.Seed, fmt.Sprint("panel subject ", subject)))
		for i := range opts.EventCount {
			if i%cancelInterval == 0 && ctx.Err() != nil {
				return ctx.Err()
			}
			drawEvent(event)
			if err := emit(subject, event); err != nil {
				return err
			}
		}
	}
	return nil
}

// drawSubject returns a function that draws a new subject's events in the data's units. The template only
// approximates a point mass at a floor or a ceiling, so the same share of its tail is moved there.
func (m *Model) drawSubject(rng *rand.Rand) func(event []float64) {
	drawPoint := m.template.DrawSubject(rng)
	lower, upper := make([]float64, len(m.channels)), make([]float64, len(m.channels))
	for c, channel := range m.channels {
		lower[c] = m.template.FindQuantile(c, channel.FloorShare)
		upper[c] = m.template.FindQuantile(c, 1-channel.CeilingShare)
	}
	return func(event []float64) {
		drawPoint(event)
		for c, z := range event {
			switch {
			case z < lower[c]:
				event[c] = m.channels[c].Floor
			case z > upper[c]:
				event[c] = m.channels[c].Ceiling
			default:
				event[c] = m.channels[c].toDataUnits(z)
			}
		}
	}
}
