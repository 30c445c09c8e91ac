package subjects

import (
	"fmt"
	"math"
	"strings"

	"github.com/dirigo/dirigo/density"
	"github.com/dirigo/dirigo/internal/input/option"
	"github.com/dirigo/dirigo/internal/input/raw"
	"github.com/dirigo/dirigo/internal/input/schema"
)

// provenance records which columns and rows were used.
type provenance struct {
	fileCount                         int
	roles                             string // of the first file's columns
	unusedColumns                     []string
	filteredRowCount, summaryRowCount int
	filteredSubjects                  map[string]bool // by a filter on a sample sheet's column or a path
}

func (p *provenance) addTable(m *schema.Mapping, layout *schema.Layout) {
	if p.roles == "" {
		p.roles = m.DescribeRoles(layout)
		p.unusedColumns = m.ListUnusedColumns()
	}
}

// Summarize says in one line what was read: the subjects, the values, the columns used, and what was left out,
// including the values outside the truncation limits.
func (d *Data) Summarize(limits density.Limits, formatter option.Formatter) string {
	d.SetDefaultTruncation(&limits)
	names := map[string]bool{}
	var valueCount, missingCount, truncatedCount float64
	for _, cohort := range d.Cohorts {
		for _, s := range cohort.Subjects {
			names[s.Name] = true
			valueCount += s.Sample.N()
			truncatedCount += countTruncated(s.Sample, limits)
			for _, count := range s.Sample.Missing() {
				missingCount += float64(count)
			}
		}
	}
	p := &d.provenance
	noun, missingNoun := "value", "missing value"
	if d.Panel != nil {
		noun, missingNoun = "event", "incomplete event"
	}
	line := fmt.Sprintf("read %s and %s from %s (%s", formatCount(float64(len(names)), "subject"),
		formatCount(valueCount, noun), formatCount(float64(p.fileCount), "file"), p.roles)
	if d.Unit != "" {
		line += ", in " + d.Unit
	}
	var omissions []string
	for _, omission := range []struct {
		count        float64
		noun, reason string
	}{
		{missingCount, missingNoun, ""},
		{float64(d.Gate.countExcluded()), "event", " outside the gate"},
		{truncatedCount, "value", " outside the truncation limits"},
		{float64(p.filteredRowCount), "row", formatter.Sprintf(" by %v", option.Where)},
		{float64(len(p.filteredSubjects)), "subject", formatter.Sprintf(" by %v", option.Where)},
		{float64(p.summaryRowCount), "summary row", ""},
	} {
		if omission.count > 0 {
			omissions = append(omissions, formatCount(omission.count, omission.noun)+omission.reason)
		}
	}
	if len(p.unusedColumns) > 0 {
		omissions = append(omissions,
			formatCount(float64(len(p.unusedColumns)), "column")+" ("+formatShortList(p.unusedColumns)+")")
	}
	if omissions == nil {
		omissions = []string{"nothing"}
	}
	return line + "); left out " + strings.Join(omissions, ", ")
}

func countTruncated(sample *density.Sample, limits density.Limits) (count float64) {
	if limits.TruncateBelow == nil && limits.TruncateAbove == nil {
		return 0
	}
	for interval := range sample.Intervals() {
		if isTruncated(interval, limits) {
			count += interval.Count
		}
	}
	return count
}

// isTruncated reports whether an interval lies outside the truncation limits. A bin may touch a limit.
func isTruncated(interval density.Interval, limits density.Limits) bool {
	below, above := limits.TruncateBelow, limits.TruncateAbove
	return below != nil && interval.Upper <= *below && interval.Lower < *below ||
		above != nil && interval.Lower >= *above && interval.Upper > *above
}

func formatCount(count float64, noun string) string {
	if math.Round(count) != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%.0f %s", count, noun)
}

func formatShortList(names []string) string {
	const maxListed = 5
	if len(names) > maxListed {
		return raw.FormatList(names[:maxListed]) + ", ..."
	}
	return raw.FormatList(names)
}
