package subjects

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/bits"
	"os"

	"github.com/dirigo/dirigo/density"
	"github.com/dirigo/dirigo/internal/input/option"
	"github.com/dirigo/dirigo/internal/input/raw"
	"github.com/dirigo/dirigo/internal/input/schema"
	"github.com/dirigo/dirigo/internal/input/table"
	"github.com/dirigo/dirigo/panel"
)

// A Panel is the subjects' events in several channels.
type Panel struct {
	Channels []string
	Subjects [][]panel.Subject // indexed like Data.Cohorts and their subjects
}

// readEvents adds each row to its subject as an event. The events of a regular file of one subject are not retained,
// because it can be read again. A file of several subjects would have to be read once for each.
func (r *reader) readEvents(ctx context.Context, m *schema.Mapping, file schema.File, opts table.Options) error {
	t := m.Table
	idx := r.startTable(m, file)
	info, err := os.Stat(file.Path)
	isRereadable := file.Path != "-" && err == nil && info.Mode().IsRegular()
	isBuffered := !isRereadable || len(idx.keyColumns) > 0
	event := make([]float64, len(m.Channels))
	var last *subjectBuilder
	for t.Next() {
		entry, err := idx.findEntry()
		if err != nil {
			return err
		}
		if entry.firstSubject == nil {
			continue
		}
		if entry.firstSubject != last {
			if last != nil {
				last.events.finishRun()
			}
			last = entry.firstSubject
			if err := r.getEventBuilder(last).startRun(ctx, file); err != nil {
				return err
			}
		}
		if err := last.addEventRow(m, event, isBuffered); err != nil {
			return err
		}
		r.valueCount += len(event)
		if r.valueCount > lowMemoryRowThreshold {
			r.reduceGCTarget()
		}
	}
	if t.Err() != nil || last == nil {
		return t.Err()
	}
	last.events.finishRun()
	if !isRereadable || len(idx.entries) > 1 {
		return nil
	}
	opts.FCS.OpenedDataSet, opts.FCS.DataSet = nil, cmp.Or(r.dataSetNumber, opts.FCS.DataSet)
	source := fileSource{file.Path, opts, r.layout.Gate, m.Conditions, m.Channels}
	last.events.replaceBufferedFile(source.readEvents)
	return nil
}

func (r *reader) getEventBuilder(s *subjectBuilder) *eventBuilder {
	if s.events == nil {
		s.events = &eventBuilder{channels: r.resolver.Channels, missing: map[string]int{}}
	}
	return s.events
}

// addEventRow adds the current row, unless it is outside the gate. event is scratch space.
func (s *subjectBuilder) addEventRow(m *schema.Mapping, event []float64, isBuffered bool) error {
	isInside, err := s.applyGate(m.Table)
	if !isInside {
		return err
	}
	present, missing, err := parseEvent(m.Table, m.Channels, event)
	s.events.presentChannels |= present
	if err != nil {
		return err
	}
	if missing != "" {
		s.events.missing[missing]++
		return nil
	}
	return s.events.addEvent(event, isBuffered)
}

// parseEvent fills event from the current row. It returns the bit set of the channels that have a value, and the
// reason of the first missing one.
func parseEvent(t *table.Table, columns []int, event []float64) (present uint64, missing string, err error) {
	for c, column := range columns {
		x, reason, err := t.ParseNumber(column)
		switch {
		case err != nil:
			return 0, "", err
		case reason != "":
			missing = cmp.Or(missing, reason)
		case math.Abs(x) > density.MaxValue:
			cell := raw.QuoteText(t.GetCell(column))
			return 0, "", t.Errorf(column, "%s is not within ±%g; correct it, or add %v",
				cell, density.MaxValue, option.Missing.With(cell))
		default:
			event[c] = x
			present |= 1 << (c & 63)
		}
	}
	return present, missing, nil
}

// buildPanel sets r.data.Panel, if a panel is read.
func (r *reader) buildPanel() error {
	channels := r.resolver.Channels
	if channels == nil {
		return nil
	}
	r.data.Panel = &Panel{Channels: channels, Subjects: make([][]panel.Subject, len(r.data.Cohorts))}
	for _, s := range r.orderedSubjects {
		b := r.getEventBuilder(s)
		absentIndex := bits.TrailingZeros64(^b.presentChannels)
		if b.presentChannels != 0 && absentIndex < len(channels) {
			return option.Errorf("%s: the subject %s has no value in the channel %s; leave out the channel, "+
				"or exclude the subject with %v",
				r.describeFiles(), raw.QuoteText(s.name), raw.QuoteText(channels[absentIndex]), option.Where)
		}
		if b.built == nil && b.builder == nil {
			if err := b.createBuilder(); err != nil {
				return err
			}
		}
		b.buildEvents()
		cohort := &r.data.Panel.Subjects[s.cohortIndex]
		*cohort = append(*cohort, panel.Subject{Name: s.name, Attributes: s.attributes, Events: b.built})
	}
	return nil
}

// checkChannelCodes applies CheckMissingCodes to each channel of d.Panel.
func (d *Data) checkChannelCodes(scale density.Scale, limits density.Limits, formatter option.Formatter) error {
	for _, channel := range d.Panel.Channels {
		marginal := Data{Cohorts: make([]Cohort, len(d.Cohorts))}
		for i, subjects := range d.Panel.Subjects {
			for _, s := range subjects {
				marginal.Cohorts[i].Subjects = append(marginal.Cohorts[i].Subjects,
					density.Subject{Sample: s.Events.GetMarginal(channel)})
			}
		}
		if err := marginal.CheckMissingCodes(scale, limits, formatter); err != nil {
			return fmt.Errorf("channel %s: %w", raw.QuoteText(channel), err)
		}
		for _, warning := range marginal.Warnings {
			d.Warnings = append(d.Warnings, channel+": "+warning)
		}
	}
	return nil
}
