package subjects

import (
	"context"
	"slices"

	"github.com/dirigo/dirigo/internal/input/gating"
	"github.com/dirigo/dirigo/internal/input/schema"
	"github.com/dirigo/dirigo/internal/input/table"
	"github.com/dirigo/dirigo/panel"
)

// An eventBuilder accumulates one subject's events, and is their panel.Source.
type eventBuilder struct {
	channels        []string
	presentChannels uint64 // a bit set of the channels that have a value in some row
	missing         map[string]int

	builder       *panel.Builder // nil if built is set
	built         *panel.Events
	wasBuiltEarly bool

	chunks         [][]float64 // the events that cannot be read again, row-major
	sources        []panel.Source
	file           schema.File // the one being read
	fileChunkIndex int         // of its first chunk
}

func (b *eventBuilder) createBuilder() (err error) {
	b.built = nil
	b.builder, err = panel.NewBuilder(b.channels, b.replayEvents)
	return err
}

// startRun prepares for consecutive events in a file. If the earlier events were built, it adds them again.
func (b *eventBuilder) startRun(ctx context.Context, file schema.File) error {
	if b.file != file {
		b.file, b.fileChunkIndex = file, len(b.chunks)
	}
	if b.builder != nil {
		return nil
	}
	if err := b.createBuilder(); err != nil {
		return err
	}
	return b.replayEvents(ctx, b.builder.Add)
}

// finishRun builds the events after their first run, which frees the builder's buffers. Most subjects have one run.
func (b *eventBuilder) finishRun() {
	if !b.wasBuiltEarly {
		b.wasBuiltEarly = true
		b.buildEvents()
	}
}

func (b *eventBuilder) addEvent(event []float64, isBuffered bool) error {
	if isBuffered {
		b.bufferEvent(event)
	}
	return b.builder.Add(event)
}

// bufferEvent appends event to chunks of 16 to 4,096 events, which are never reallocated.
func (b *eventBuilder) bufferEvent(event []float64) {
	last := len(b.chunks) - 1
	if last < b.fileChunkIndex || len(b.chunks[last]) == cap(b.chunks[last]) {
		last++
		b.chunks = append(b.chunks, make([]float64, 0, len(event)<<min(4+(last-b.fileChunkIndex)/2, 12)))
	}
	b.chunks[last] = append(b.chunks[last], event...)
}

// replaceBufferedFile replaces the current file's buffered events by their source.
func (b *eventBuilder) replaceBufferedFile(source panel.Source) {
	b.chunks = slices.Delete(b.chunks, b.fileChunkIndex, len(b.chunks))
	b.sources = append(b.sources, source)
}

// buildEvents sets b.built, unless it is set.
func (b *eventBuilder) buildEvents() {
	if b.builder == nil {
		return
	}
	for reason, count := range b.missing {
		b.builder.AddMissing(reason, count)
	}
	b.built, b.builder = b.builder.Build(), nil
}

// replayEvents implements panel.Source.
func (b *eventBuilder) replayEvents(ctx context.Context, add func([]float64) error) error {
	for _, chunk := range b.chunks {
		for event := range slices.Chunk(chunk, len(b.channels)) {
			if err := add(event); err != nil {
				return err
			}
		}
	}
	for _, source := range b.sources {
		if err := source(ctx, add); err != nil {
			return err
		}
	}
	return nil
}

// A fileSource reads a file of one subject again.
type fileSource struct {
	path       string
	opts       table.Options
	gate       *gating.Gate
	conditions []schema.ColumnCondition
	columns    []int
}

// readEvents implements panel.Source. Each call has its own table, and so its own gating.Filter.
func (s fileSource) readEvents(ctx context.Context, add func([]float64) error) error {
	t, err := table.OpenTable(ctx, s.path, s.opts)
	if err != nil {
		return err
	}
	defer func() { _ = t.Close() }() // opened read-only
	lastColumn := slices.Max(s.columns)
	for _, c := range s.conditions {
		lastColumn = max(lastColumn, c.Column)
	}
	if lastColumn >= len(t.Header) {
		return t.Errorf(-1, "the file has lost columns since it was first read; run the command again")
	}
	if err := t.SetGate(s.gate); err != nil {
		return err
	}
	for _, c := range s.conditions {
		t.AddCondition(c.Column, c.Condition)
	}
	t.SelectColumns(s.columns...)
	event := make([]float64, len(s.columns))
	for t.Next() {
		isInside, err := t.IsInGate()
		missing := ""
		if isInside {
			_, missing, err = parseEvent(t, s.columns, event)
		}
		if err == nil && isInside && missing == "" {
			err = add(event)
		}
		if err != nil {
			return err
		}
	}
	return t.Err()
}
