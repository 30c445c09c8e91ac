package textout

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/dirigo/dirigo/internal/analysis"
	"github.com/dirigo/dirigo/internal/output/display"
	"github.com/dirigo/dirigo/internal/output/narrative"
	"github.com/dirigo/dirigo/internal/output/tabular"
	"github.com/dirigo/dirigo/panel"
	"github.com/dirigo/dirigo/screen"
)

// WritePanels writes each panel's conclusion, subject table and population table.
func WritePanels(w io.Writer, result analysis.PanelResult) error {
	var out strings.Builder
	for i, fit := range result.Panels {
		if i > 0 {
			out.WriteString("\n")
		}
		if result.By != "" {
			fmt.Fprintf(&out, "%s = %s\n", display.EscapeControls(result.By), display.EscapeControls(fit.Group))
		}
		if !fit.Settings.NoVerdicts {
			writePanelVerdicts(&out, fit.GetVerdicts())
		}
		populations := tabular.Table{Header: []string{"population", "median", "lower", "upper"}}
		for _, p := range fit.Populations {
			populations.Rows = append(populations.Rows, []any{
				p.Name,
				formatPercent(p.Reference.Median),
				formatPercent(p.Reference.Lower),
				formatPercent(p.Reference.Upper),
			})
		}
		appendTable(&out, populations)
		fmt.Fprintf(&out, "\nShares of the fitted subjects' events: the median, and the 95%% reference range. "+
			"--csv and --json give each subject's.\nChannels: %s.\n", display.EscapeControls(strings.Join(fit.Channels, ", ")))
	}
	_, err := io.WriteString(w, out.String())
	return err
}

func appendTable(out *strings.Builder, t tabular.Table) {
	_ = t.WriteText(out) // a strings.Builder never fails
}

func formatPercent(share float64) tabular.FormattedNumber {
	return tabular.FormattedNumber(fmt.Sprintf("%.2f%%", 100*share))
}

func writePanelVerdicts(out *strings.Builder, verdicts analysis.DensityFit) {
	fmt.Fprintf(out, "%s\n\n", display.EscapeControls(narrative.SummarizeDensityFit(verdicts)))
	t := tabular.Table{Header: strings.Fields("subject n p_value q_value verdict reason")}
	subjectIndices := selectSubjects(verdicts)
	for _, i := range subjectIndices {
		s := &verdicts.Subjects[i]
		name := s.Name
		if s.Reference {
			name += " *"
		}
		t.Rows = append(t.Rows, []any{
			name, s.N, display.RoundHalfAway(s.PValue, 2), display.RoundHalfAway(s.QValue, 2),
			string(s.Verdict), tabular.GetTableReason(s),
		})
	}
	appendTable(out, t)
	if len(subjectIndices) < len(verdicts.Subjects) {
		fmt.Fprintf(out, "and %d more, none further out; --csv lists all\n", len(verdicts.Subjects)-len(subjectIndices))
	}
	if slices.ContainsFunc(verdicts.Subjects, func(s screen.Subject) bool { return s.Reference }) {
		out.WriteString("* A reference; each is judged against the others.\n")
	}
	out.WriteString("\n")
}

// WritePanelComparison writes the conclusion, and a table each of the populations and the channels.
func WritePanelComparison(w io.Writer, c *panel.Comparison) error {
	var out strings.Builder
	first, second := display.EscapeControls(c.Groups[0]), display.EscapeControls(c.Groups[1])
	conclusion := "No clear difference between the groups %s and %s (p = %s; %s).\n\n"
	if c.PValue <= 0.05 {
		conclusion = "The groups %s and %s differ (p = %s; %s).\n\n"
	}
	design := fmt.Sprintf("%d and %d subjects", c.SubjectCounts[0], c.SubjectCounts[1])
	if c.Paired {
		design = display.FormatCount(c.SubjectCounts[0], "subject") + ", paired"
	}
	fmt.Fprintf(&out, conclusion, first, second, display.FormatNumber(display.RoundHalfAway(c.PValue, 2)), design)
	populations := tabular.Table{
		Header: []string{"population", c.Groups[0], c.Groups[1], "difference", "lower", "upper", "p_value", "q_value"},
	}
	for _, p := range c.Populations {
		populations.Rows = append(populations.Rows, []any{
			p.Name, formatPercent(p.Shares[0]), formatPercent(p.Shares[1]),
			formatPercent(p.Difference), formatPercent(p.Lower), formatPercent(p.Upper),
			display.RoundHalfAway(p.PValue, 2), display.RoundHalfAway(p.QValue, 2),
		})
	}
	appendTable(&out, populations)
	fmt.Fprintf(
		&out,
		"\nMeans of the subjects' shares; the difference is %s less %s, with its 95%% interval.\n\n",
		second,
		first,
	)
	channels := tabular.Table{Header: []string{"channel", "p_value", "q_value", "differs in"}}
	for _, channel := range analysis.GetChannelComparisons(c).Fits {
		aspect := ""
		if channel.IsSignificant() {
			aspect = channel.Aspect
		}
		channels.Rows = append(channels.Rows, []any{
			channel.Group, display.RoundHalfAway(channel.PValue, 2), display.RoundHalfAway(channel.QValue, 2), aspect,
		})
	}
	appendTable(&out, channels)
	_, err := io.WriteString(w, out.String())
	return err
}

// WriteGateCounts writes a blank line and a table of each subject's events before and after a gate, unless counts is nil.
func WriteGateCounts(w io.Writer, counts *analysis.GateCounts) error {
	if counts == nil {
		return nil
	}
	t := tabular.Table{Header: []string{"subject", "events", "in gate " + counts.Population}}
	for _, count := range counts.Subjects {
		name := count.Subject
		if count.Group != "" {
			name += " (" + count.Group + ")"
		}
		t.Rows = append(t.Rows, []any{name, count.Before, count.After})
	}
	fmt.Fprintln(w)
	return t.WriteText(w)
}
