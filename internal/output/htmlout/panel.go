package htmlout

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/dirigo/dirigo/internal/output/display"
	"github.com/dirigo/dirigo/internal/output/figure"
	"github.com/dirigo/dirigo/internal/output/plots"
	"github.com/dirigo/dirigo/internal/parallel"
	"github.com/dirigo/dirigo/panel"
	"github.com/dirigo/dirigo/screen"
)

// These limits bound the size of a panel's page. The dot plots share totalDotCount in proportion to their weights.
const (
	maxPanelDetails  = 500
	totalDotCount    = 160_000
	maxDotCount      = 3000
	unusualDotWeight = 3
	maxGridFileRows  = 30
)

// NewPanelDocument returns the report of density fit or density score on a panel.
func NewPanelDocument(ctx context.Context, run RunInfo, result *panel.Result) (*Document, error) {
	ranked := plots.RankPanelSubjects(result)
	plotted := slices.DeleteFunc(slices.Clone(ranked[:min(len(ranked), maxPanelDetails)]), func(i int) bool {
		return result.Subjects[i].Events.GetCount() == 0
	})
	figures, err := drawPanelSubjects(ctx, result, plotted, run.Threads)
	if err != nil {
		return nil, err
	}
	part := Part{Headline: summarizePanel(result, ranked), Table: newPanelGrid(result, ranked)}
	part.Table.DetailRows = plotted
	part.Table.DrawDetail = func(i int) (figure.Figure, string) {
		s := &result.Subjects[i]
		return figures[i], formatFinding(s.Verdict, s.QValue, s.Reason)
	}
	populations := Section{Title: "Populations", Table: newPopulationTable(result), Notes: []string{
		"Shares are percentages of a subject's events. Each channel's column gives the population's mean.",
	}}
	if len(plotted) > 0 {
		populations.Figures = []figure.Figure{plots.DrawPopulationShares(result, plotted)}
		part.FileFigures = append(part.FileFigures, func() figure.Figure {
			return plots.DrawPanelGrid(result, plotted[:min(len(plotted), maxGridFileRows)])
		})
	}
	part.Sections = []Section{populations}
	for rank, i := range plotted[:min(len(plotted), maxSubjectFigures)] {
		s := &result.Subjects[i]
		if s.Verdict == screen.Unusual && rank < maxListedFindings {
			part.Findings = append(part.Findings, s.Name+": "+s.Reason+".")
		}
		if s.Verdict == screen.Unusual || len(plotted) == 1 {
			part.FileFigures = append(part.FileFigures, func() figure.Figure { return figures[i] })
		}
	}
	if len(ranked) > maxPanelDetails {
		part.Table.Caption += fmt.Sprintf(" The first %d subjects have figures.", maxPanelDetails)
	}
	if len(ranked) > maxRows {
		part.Table.Caption += fmt.Sprintf(
			" These are the first %d of %d rows; --csv gives them all.",
			maxRows,
			len(ranked),
		)
	}
	d := &Document{
		RunInfo: run, Title: "Panel of " + display.JoinTruncated(result.Channels),
		Parts: []Part{part}, Warnings: result.Warnings,
	}
	d.Methods, d.References = describePanelMethods(run, result)
	return d, nil
}

// drawPanelSubjects returns a figure for each subject, which is empty unless its index is in indices.
func drawPanelSubjects(ctx context.Context, result *panel.Result, indices []int, threads int) ([]figure.Figure, error) {
	weights, totalWeight := make([]int, len(indices)), 0
	for k, i := range indices {
		weights[k] = 1
		if result.Subjects[i].Verdict == screen.Unusual {
			weights[k] = unusualDotWeight
		}
		totalWeight += weights[k]
	}
	figures := make([]figure.Figure, len(result.Subjects))
	err := parallel.RunTasks(ctx, threads, len(indices), func(_, k int) (err error) {
		var projection *panel.Projection
		if len(result.Channels) > 1 {
			projection, err = result.Project(indices[k], min(totalDotCount*weights[k]/totalWeight, maxDotCount))
		}
		figures[indices[k]] = plots.DrawPanelSubject(result, indices[k], projection)
		return err
	})
	return figures, err
}

// summarizePanel counts the unusual subjects among those that have a p-value. References are counted separately.
func summarizePanel(result *panel.Result, ranked []int) string {
	if result.Settings.NoVerdicts {
		return fmt.Sprintf("%s in %s. No subject was tested.",
			display.FormatCount(len(result.Populations), "population"), display.FormatCount(len(ranked), "subject"))
	}
	var scored, references []*panel.SubjectResult
	for _, i := range ranked {
		if result.Subjects[i].Reference {
			references = append(references, &result.Subjects[i])
		} else {
			scored = append(scored, &result.Subjects[i])
		}
	}
	switch {
	case references == nil:
		return summarizeVerdicts(scored, "subject")
	case scored == nil:
		return summarizeVerdicts(references, "reference")
	}
	return summarizeVerdicts(scored, "scored subject") + " " + summarizeVerdicts(references, "reference")
}

func summarizeVerdicts(subjects []*panel.SubjectResult, noun string) string {
	counts := map[screen.Verdict]int{}
	for _, s := range subjects {
		counts[s.Verdict]++
	}
	unusualCount, total := counts[screen.Unusual], display.FormatCount(len(subjects), noun)
	undecidedCount := len(subjects) - unusualCount - counts[screen.Typical]
	text := fmt.Sprintf("%d of %s are unusual", unusualCount, total)
	switch {
	case undecidedCount == len(subjects):
		return fmt.Sprintf("There is too little data for a verdict on %s.", total)
	case unusualCount == 0:
		text = fmt.Sprintf("None of %s is unusual", total)
	case unusualCount == 1:
		text = fmt.Sprintf("1 of %s is unusual", total)
	}
	if undecidedCount > 0 {
		text += fmt.Sprintf("; there is too little data for a verdict on %d", undecidedCount)
	}
	return text + "."
}

// newPanelGrid returns the table of subjects by channels and populations, with the rows in ranked order.
func newPanelGrid(result *panel.Result, ranked []int) *Table {
	t := &Table{
		RowNoun:   "subjects",
		RowOrder:  ranked[:min(len(ranked), maxRows)],
		IsGrid:    true,
		Caption:   "● marks a channel that differs, ▲ a share above its reference range, and ▼ one below it. " + plots.GridCaption,
		IsFlagged: func(i int) bool { return result.Subjects[i].Verdict == screen.Unusual },
	}
	t.Header = append([]string{"subject", "verdict", "q"}, result.Channels...)
	for k, population := range result.Populations {
		t.Header = append(t.Header, plots.FormatPopulationLabel(k, population.Name))
	}
	t.Rows = make([][]any, len(result.Subjects))
	for _, i := range t.RowOrder {
		s := &result.Subjects[i]
		verdict := string(s.Verdict)
		if s.Reference {
			verdict += " (reference)"
		}
		row := []any{s.Name, verdict, roundedNumber{s.QValue, 2}}
		for _, fit := range result.Fits {
			pValue := fit.Subjects[i].PValue
			row = append(row, newShadedCell(pValue, "p = %.2g", "channel", "●", plots.GradePValue(pValue)))
		}
		for _, population := range result.Populations {
			share := population.Shares[i]
			class, symbol, grade := "above", "▲", plots.GradeShare(share, population.Reference)
			if grade < 0 {
				class, symbol, grade = "below", "▼", -grade
			}
			row = append(row, newShadedCell(100*share.Estimate, "%.3g%%", class, symbol, grade))
		}
		t.Rows[i] = row
	}
	return t
}

// newShadedCell returns a grid cell that sorts by value, and shows it in format as its tooltip.
func newShadedCell(value float64, format, class, symbol string, grade int) cellView {
	if math.IsNaN(value) {
		return cellView{Text: undefinedText, Numeric: true, Shade: "s0"}
	}
	cell := cellView{
		Text: "·", Numeric: true, Shade: "s0", SortKey: fmt.Sprintf("%.3g", value), Tooltip: fmt.Sprintf(format, value),
	}
	if grade > 0 {
		cell.Text, cell.Shade = symbol, fmt.Sprintf("s%d %s", grade, class)
	}
	return cell
}

func newPopulationTable(result *panel.Result) *Table {
	t := &Table{RowNoun: "populations"}
	t.Header = append([]string{"population", "median %", "reference from %", "reference to %"}, result.Channels...)
	for k, p := range result.Populations {
		row := []any{
			plots.FormatPopulationLabel(k, p.Name),
			roundPercent(p.Reference.Median), roundPercent(p.Reference.Lower), roundPercent(p.Reference.Upper),
		}
		for c, mean := range p.Mean {
			row = append(row, roundToWidth(mean, math.Sqrt(p.Covariance[c][c])))
		}
		t.Rows = append(t.Rows, row)
	}
	return t
}

// roundPercent returns 100 × share to three significant digits, and at most three decimals.
func roundPercent(share float64) roundedNumber { return roundedNumber{math.Round(1e5*share) / 1e3, 3} }
