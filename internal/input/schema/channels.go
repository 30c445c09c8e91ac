package schema

import (
	"fmt"
	"slices"

	"github.com/dirigo/dirigo/internal/input/format/fcs"
	"github.com/dirigo/dirigo/internal/input/option"
	"github.com/dirigo/dirigo/internal/input/raw"
	"github.com/dirigo/dirigo/internal/input/table"
	"github.com/dirigo/dirigo/panel"
)

// AllChannels, as the only entry of Layout.Channels, selects every numeric column that has no other role, except
// times and event numbers.
const AllChannels = "all"

// nonChannelNames are the normalized names of times and event numbers, in addition to table.IndexNames.
var nonChannelNames = []string{
	"time", "timestamp", "timelsw", "timemsw", "times", "timems",
	"event#", "eventid", "eventindex", "eventno", "eventnum", "eventnumber", "eventcount",
	"cellid", "cellindex", "cellnumber",
}

func (layout *Layout) selectsAllChannels() bool { return slices.Contains(layout.Channels, AllChannels) }

func (layout *Layout) listNamedChannels() []string {
	if layout.selectsAllChannels() {
		return nil
	}
	return layout.Channels
}

// validateEventOptions rejects the options that contradict a panel or a gate, which need a row per event.
func (layout *Layout) validateEventOptions() error {
	isRowPerEvent := !layout.Wide && !layout.RowPerSubject && !layout.Cumulative && layout.Heights == "" &&
		layout.Lower+layout.Upper+layout.Center+layout.Bin+layout.N == "" && (layout.Count == "" || layout.Count == None)
	switch {
	case (layout.Channels != nil || layout.Gate != nil) && !isRowPerEvent:
		return option.Errorf("a panel or a gate needs a row per event; leave out %v, %v and the options of histograms",
			option.Wide, option.RowPerSubject)
	case layout.Channels == nil:
		return nil
	case layout.Value != "" || layout.Timeout != nil:
		return option.Errorf("a panel takes neither a single %v nor %v", option.Value, option.Timeout)
	case layout.selectsAllChannels() && len(layout.Channels) > 1:
		return option.Errorf(
			"%q selects every channel, so name no other; exclude some with %v",
			AllChannels,
			option.Ignore,
		)
	}
	return nil
}

// resolveNamedChannels assigns the channels that the layout names.
func (r *Resolver) resolveNamedChannels(m *Mapping, file File) error {
	if r.Layout.Channels != nil && m.Table.MeasureName != "" {
		return fmt.Errorf("%s holds histograms, and a panel needs a row per event", m.Table.Name)
	}
	names := r.Layout.listNamedChannels()
	if names == nil {
		return nil
	}
	if err := m.assignChannels(names, file); err != nil {
		return err
	}
	if r.Channels == nil {
		r.Channels = slices.Clone(names)
		for i, name := range names {
			if m.Table.MatchColumns(name) == nil { // a column number
				r.Channels[i] = m.Table.GetColumnName(m.Channels[i])
			}
		}
	}
	return nil
}

func (m *Mapping) assignChannels(names []string, file File) error {
	t := m.Table
	if len(names) > panel.MaxChannelCount {
		return option.Errorf(
			"%s: there are %d channels, and a panel has at most %d; name fewer, or exclude some with %v",
			t.Name,
			len(names),
			panel.MaxChannelCount,
			option.Ignore,
		)
	}
	for _, name := range names {
		column, err := t.FindColumn(name)
		if err != nil && !file.IsOnlyFile && len(m.Subject) == 0 && t.MatchColumns(name) == nil {
			return fmt.Errorf(
				"the subject %s has no channel %s: %w",
				raw.QuoteText(file.Subject),
				raw.QuoteText(name),
				err,
			)
		}
		if err != nil {
			return err
		}
		if slices.Contains(m.Channels, column) {
			return fmt.Errorf("%s: the channel %s is named twice; name it once", t.Name, t.QuoteColumn(column))
		}
		m.Channels = append(m.Channels, column)
		m.assigned[column] = true
	}
	return nil
}

// inferPanelRoles assigns the channels of AllChannels, and then the subject column if it is unknown.
func (r *Resolver) inferPanelRoles(m *Mapping, file File, isSubjectKnown bool) error {
	if r.Layout.selectsAllChannels() {
		if err := r.assignAllChannels(m, file); err != nil {
			return err
		}
	}
	if isSubjectKnown {
		return nil
	}
	return r.inferSubjectByContent(m)
}

// assignAllChannels requires every table to have the same channels, so that the panel does not depend on the order of
// the files.
func (r *Resolver) assignAllChannels(m *Mapping, file File) error {
	t := m.Table
	candidates := r.listChannelCandidates(m)
	if r.Channels == nil {
		if len(candidates) == 0 {
			return fmt.Errorf("%s: no column holds a channel's numbers; the columns are %s",
				t.Name, raw.FormatList(t.GetColumnNames(t.ListNonEmptyColumns())))
		}
		r.firstPanelTable = t.Name
		for _, column := range candidates {
			r.Channels = append(r.Channels, getChannelName(t, column))
		}
	}
	if err := m.assignChannels(r.Channels, file); err != nil {
		return err
	}
	extraColumns := excludeColumns(candidates, m.Channels...)
	if len(extraColumns) == 0 {
		return nil
	}
	return option.Errorf("%s has no channel %s, which %s has; give files of one panel, or name the shared channels",
		r.firstPanelTable, raw.QuoteText(getChannelName(t, extraColumns[0])), t.Name)
}

// listChannelCandidates returns the columns of AllChannels. A column that a condition only compares remains one.
func (r *Resolver) listChannelCandidates(m *Mapping) (columns []int) {
	t := m.Table
	events, isFCS := t.Source.(*fcs.Events)
	for _, column := range t.FilterByKind(t.ListNonEmptyColumns(), table.Numbers) {
		isCompared := slices.ContainsFunc(m.Conditions,
			func(c ColumnCondition) bool { return c.Column == column && c.Condition.Operator != "" })
		isIgnored := slices.ContainsFunc(r.Layout.Ignore,
			func(name string) bool { return slices.Contains(t.MatchColumns(name), column) })
		hasRole := m.assigned[column] && !isCompared || isIgnored || slices.Contains(m.ListKeyColumns(), column)
		if !hasRole && !t.HasName(column, nonChannelNames) && !t.IsRowIndex(column) &&
			(!isFCS || !events.IsTime(column)) {
			columns = append(columns, column)
		}
	}
	return columns
}

// getChannelName returns a column's marker if that identifies it, and otherwise its name.
func getChannelName(t *table.Table, column int) string {
	if t.HasMarker(column) && slices.Equal(t.MatchColumns(t.Aliases[column]), []int{column}) {
		return t.Aliases[column]
	}
	return t.GetColumnName(column)
}
