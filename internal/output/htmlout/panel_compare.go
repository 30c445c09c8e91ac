package htmlout

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/dirigo/dirigo/internal/output/display"
	"github.com/dirigo/dirigo/internal/output/figure"
	"github.com/dirigo/dirigo/internal/output/plots"
	"github.com/dirigo/dirigo/panel"
)

// panelComparisonLevel is the p-value or q-value at or below which the report states a difference.
const panelComparisonLevel = 0.05

// NewPanelComparisonDocument returns the report of density compare on a panel.
func NewPanelComparisonDocument(ctx context.Context, run RunInfo, c *panel.Comparison) (*Document, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	part := Part{
		Headline: fmt.Sprintf("No clear difference between %s and %s (p = %.2g).", c.Groups[0], c.Groups[1], c.PValue),
		LeadSection: Section{Table: newShareDifferenceTable(c), Figures: []figure.Figure{
			plots.DrawShareDifferences(c, panelComparisonLevel), plots.DrawGroupShares(c),
		}},
		Sections: []Section{newChannelComparisonSection(c)},
	}
	if c.PValue <= panelComparisonLevel {
		part.Headline = fmt.Sprintf("%s and %s differ (p = %.2g).", c.Groups[0], c.Groups[1], c.PValue)
		part.Findings = listPanelDifferences(c)
	}
	d := &Document{
		RunInfo: run, Title: "Two groups in a panel of " + display.JoinTruncated(c.Channels),
		Parts: []Part{part}, Warnings: c.Warnings,
	}
	d.Methods, d.References = describePanelComparisonMethods(run, c)
	return d, nil
}

// listPanelDifferences describes the largest clear differences in shares, and lists the channels that differ.
func listPanelDifferences(c *panel.Comparison) (findings []string) {
	populationCount := 0
	compareSizes := func(a, b panel.PopulationDifference) int {
		return cmp.Compare(math.Abs(b.Difference), math.Abs(a.Difference))
	}
	for _, p := range slices.SortedStableFunc(slices.Values(c.Populations), compareSizes) {
		if !(p.QValue <= panelComparisonLevel) {
			continue
		}
		populationCount++
		if populationCount <= maxListedFindings {
			findings = append(findings, fmt.Sprintf("%s: %s%% of events in %s, and %s%% in %s (q = %.2g).", p.Name,
				formatEstimate(100*p.Shares[0]), c.Groups[0], formatEstimate(100*p.Shares[1]), c.Groups[1], p.QValue))
		}
	}
	if populationCount > maxListedFindings {
		findings = append(
			findings,
			fmt.Sprintf("In all, %d of %d populations differ.", populationCount, len(c.Populations)),
		)
	}
	var channels []string
	for k, marginal := range c.Marginals {
		if marginal.QValue <= panelComparisonLevel {
			channels = append(channels, c.Channels[k])
		}
	}
	if channels != nil {
		findings = append(findings, "Channels that differ: "+display.JoinTruncated(channels)+".")
	}
	return findings
}

func newShareDifferenceTable(c *panel.Comparison) *Table {
	t := &Table{
		RowNoun:   "populations",
		IsFlagged: func(k int) bool { return c.Populations[k].QValue <= panelComparisonLevel },
	}
	t.Header = []string{"population", c.Groups[0] + " %", c.Groups[1] + " %", "difference", "lower", "upper", "p", "q"}
	for k, p := range c.Populations {
		t.Rows = append(t.Rows, []any{
			plots.FormatPopulationLabel(k, p.Name), roundPercent(p.Shares[0]), roundPercent(p.Shares[1]),
			roundPercent(p.Difference), roundPercent(p.Lower), roundPercent(p.Upper),
			roundedNumber{p.PValue, 2}, roundedNumber{p.QValue, 2},
		})
	}
	return t
}

func newChannelComparisonSection(c *panel.Comparison) Section {
	section := Section{Title: "Channels", Table: &Table{
		RowNoun:   "channels",
		IsFlagged: func(k int) bool { return c.Marginals[k].QValue <= panelComparisonLevel },
	}}
	section.Table.Header = []string{"channel", "differs most in", "p", "q"}
	for k, marginal := range c.Marginals {
		section.Table.Rows = append(section.Table.Rows, []any{
			c.Channels[k], marginal.Aspect, roundedNumber{marginal.PValue, 2}, roundedNumber{marginal.QValue, 2},
		})
		f := plots.DrawQuantileDifferences(marginal.Comparison, c.Channels[k])
		f.Name, f.Title = fmt.Sprintf("channel-%d-%s", k+1, f.Name), c.Channels[k]+": "+f.Title
		section.Figures = append(section.Figures, f)
	}
	return section
}
