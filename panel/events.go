package panel

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/dirigo/dirigo/density"
)

// MaxChannelCount is the largest number of channels in a panel.
const MaxChannelCount = 64

// A Subject is one observational unit, such as a tube.
type Subject struct {
	Name       string
	Attributes map[string]string // its other columns, such as a group
	Events     *Events           // nil means no data
}

// Events are one subject's rows, each with a value in every channel. They are immutable, and safe for concurrent
// use if their [Source] is.
type Events struct {
	channels   []string
	count      int
	marginals  []*density.Sample
	sample     []float64   // row-major, in an order that depends only on the values
	source     Source      // nil if sample holds every event
	alignments []alignment // for each channel; nil without covariates
}

// A Source reads a subject's events again: it calls add with each event that was given to [Builder.Add], in any
// order, and returns the first error. add does not retain its argument. Different subjects' sources may be called
// concurrently.
type Source func(ctx context.Context, add func(event []float64) error) error

// NewEvents returns the events in rows, each of which has one value for each channel.
func NewEvents(channels []string, rows [][]float64) (*Events, error) {
	builder, err := NewBuilder(channels, nil)
	if err != nil {
		return nil, err
	}
	for i, row := range rows {
		if err := builder.Add(row); err != nil {
			return nil, fmt.Errorf("rows[%d]: %w", i, err)
		}
	}
	return builder.Build(), nil
}

// GetChannels returns the names of the channels.
func (e *Events) GetChannels() []string {
	if e == nil {
		return nil
	}
	return slices.Clone(e.channels)
}

// GetCount returns the number of events.
func (e *Events) GetCount() int {
	if e == nil {
		return 0
	}
	return e.count
}

// GetMarginal returns the values of one channel, or nil if there is no such channel.
func (e *Events) GetMarginal(channel string) *density.Sample {
	if e == nil || !slices.Contains(e.channels, channel) {
		return nil
	}
	return e.marginals[slices.Index(e.channels, channel)]
}

// GetMissing returns the number of excluded events, by reason.
func (e *Events) GetMissing() map[string]int {
	if e == nil || len(e.marginals) == 0 {
		return nil
	}
	return e.marginals[0].Missing()
}

// A Builder makes [Events] in one pass. No result depends on the order of the calls to Add.
type Builder struct {
	channels  []string
	source    Source
	count     int
	marginals []density.Builder
	sampler   hashSampler
	chunks    [][]float64 // every event, if there is no source
}

// NewBuilder returns a builder of events with the given channels.
//
// With a source, memory is bounded: the events keep a sample of at most 16,384 rows and 2 MB, and a histogram of each
// channel. If there are more rows, a fit calls source once, so that every event counts towards the shares. With a nil
// source, all events are kept in memory. The results are the same.
func NewBuilder(channels []string, source Source) (*Builder, error) {
	if err := validateChannels(channels); err != nil {
		return nil, err
	}
	return &Builder{
		channels: slices.Clone(channels), source: source,
		marginals: make([]density.Builder, len(channels)), sampler: newHashSampler(len(channels)),
	}, nil
}

func validateChannels(channels []string) error {
	if len(channels) == 0 || len(channels) > MaxChannelCount {
		return fmt.Errorf("got %d channels; a panel has 1 to %d", len(channels), MaxChannelCount)
	}
	for i, channel := range channels {
		if slices.Contains(channels[:i], channel) {
			return fmt.Errorf("the channel %q is listed twice", channel)
		}
	}
	return nil
}

func validateEvent(channels []string, event []float64) error {
	if len(event) != len(channels) || len(event) == 0 {
		return fmt.Errorf("the event has %d values for %d channels", len(event), len(channels))
	}
	for c, value := range event {
		if !(math.Abs(value) <= density.MaxValue) {
			return fmt.Errorf(
				"the value %v in channel %q is not a number within ±%g",
				value,
				channels[c],
				density.MaxValue,
			)
		}
	}
	return nil
}

// Add records one event, which has a finite value for each channel. It does not retain event.
func (b *Builder) Add(event []float64) error {
	const chunkLength = 1 << 16
	if err := validateEvent(b.channels, event); err != nil {
		return err
	}
	for c, value := range event {
		if err := b.marginals[c].Add(value); err != nil {
			return err
		}
	}
	b.count++
	b.sampler.addEvent(event)
	if b.source == nil {
		if len(b.chunks) == 0 || len(b.chunks[len(b.chunks)-1]) >= chunkLength {
			b.chunks = append(b.chunks, nil)
		}
		b.chunks[len(b.chunks)-1] = append(b.chunks[len(b.chunks)-1], event...)
	}
	return nil
}

// AddMissing records count events that were excluded for the given reason, such as "NA".
func (b *Builder) AddMissing(reason string, count int) {
	for c := range b.marginals {
		b.marginals[c].AddMissing(reason, count)
	}
}

// Build returns the recorded events, and resets the builder.
func (b *Builder) Build() *Events {
	e := &Events{channels: b.channels, count: b.count, sample: b.sampler.buildSample()}
	for c := range b.marginals {
		e.marginals = append(e.marginals, b.marginals[c].Sample())
	}
	if len(e.sample) < b.count*len(b.channels) {
		e.source = b.source
		if e.source == nil {
			e.source = newMemorySource(b.chunks, len(b.channels))
		}
	}
	b.count, b.chunks, b.sampler = 0, nil, newHashSampler(len(b.channels))
	return e
}

func newMemorySource(chunks [][]float64, channelCount int) Source {
	return func(_ context.Context, add func([]float64) error) error {
		for _, chunk := range chunks {
			for event := range slices.Chunk(chunk, channelCount) {
				if err := add(event); err != nil {
					return err
				}
			}
		}
		return nil
	}
}
