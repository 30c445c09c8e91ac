package csvout

import (
	"io"
	"slices"
	"strings"

	"github.com/dirigo/dirigo/internal/analysis"
	"github.com/dirigo/dirigo/internal/output/tabular"
	"github.com/dirigo/dirigo/panel"
)

// WritePanels writes a row for each subject: its verdict, each channel's p-value, and its share of each population.
// Each group has its own populations, so grouped results have no shares.
func WritePanels(w io.Writer, result analysis.PanelResult) error {
	var t tabular.Table
	for _, fit := range result.Panels {
		for i := range fit.Subjects {
			header, row := buildPanelRow(fit, i, result.By == "")
			if result.By != "" {
				header, row = slices.Insert(header, 0, "group"), slices.Insert(row, 0, any(fit.Group))
			}
			t.Header, t.Rows = header, append(t.Rows, row)
		}
	}
	return t.WriteCSV(w)
}

func buildPanelRow(fit analysis.PanelFit, index int, hasShares bool) (header []string, row []any) {
	s := fit.Subjects[index]
	header = strings.Fields("subject reference n missing")
	row = []any{s.Name, s.Reference, s.Events.GetCount(), analysis.CountIncompleteEvents(s.Subject)}
	if !fit.Settings.NoVerdicts {
		header = append(header, "p_value", "q_value", "verdict", "reason")
		row = append(row, s.PValue, s.QValue, string(s.Verdict), s.Reason)
		for c, channel := range fit.Channels {
			header, row = append(header, "p_value: "+channel), append(row, fit.Fits[c].Subjects[index].PValue)
		}
	}
	if hasShares {
		for _, p := range fit.Populations {
			header, row = append(header, "share: "+p.Name), append(row, p.Shares[index].Estimate)
		}
	}
	return append(header, "unassigned"), append(row, s.Unassigned.Estimate)
}

// WritePanelComparison writes a row for each population.
func WritePanelComparison(w io.Writer, c *panel.Comparison) error {
	t := tabular.Table{
		Header: strings.Fields(
			"population first second first_share second_share difference lower upper p_value q_value",
		),
	}
	for _, p := range c.Populations {
		t.Rows = append(t.Rows, []any{
			p.Name,
			c.Groups[0],
			c.Groups[1],
			p.Shares[0],
			p.Shares[1],
			p.Difference,
			p.Lower,
			p.Upper,
			p.PValue,
			p.QValue,
		})
	}
	return t.WriteCSV(w)
}
