package textout

import (
	"fmt"
	"io"
	"math"
	"strconv"

	"github.com/dirigo/dirigo/internal/analysis"
	"github.com/dirigo/dirigo/internal/output/display"
	"github.com/dirigo/dirigo/internal/output/narrative"
	"github.com/dirigo/dirigo/internal/output/tabular"
	"github.com/dirigo/dirigo/screen"
)

// WriteComparisons writes each comparison's conclusion and quantile table, or one table for a suite.
func WriteComparisons(w io.Writer, result analysis.ComparisonResult) error {
	if result.IsSuite() {
		fmt.Fprintf(w, "%s\n\n", narrative.SummarizeSuite(result))
		t := tabular.NewSuiteTable(result)
		return t.WriteText(w)
	}
	for i, c := range result.Fits {
		if i > 0 {
			fmt.Fprintln(w)
		}
		if result.By != "" {
			fmt.Fprintf(w, "%s = %s\n", display.EscapeControls(result.By), display.EscapeControls(c.Group))
		}
		fmt.Fprintf(w, "%s\n", narrative.SummarizeComparison(c, result.By != ""))
		for _, contrast := range c.ListContrasts() {
			fmt.Fprintln(w)
			if err := writeQuantileDifferences(w, contrast); err != nil {
				return err
			}
		}
	}
	return nil
}

func writeQuantileDifferences(w io.Writer, c *screen.Comparison) error {
	t := tabular.Table{
		Header: []string{display.GetLevelNoun(c), c.Groups[0], c.Groups[1], "difference", "lower", "upper"},
	}
	decimals, needsDecimals := chooseDecimals(c)
	for _, q := range c.Quantiles {
		row := []any{display.FormatLevel(q.Level), q.Means[0], q.Means[1], q.Difference, q.Lower, q.Upper}
		for g, mean := range q.Means {
			if needsDecimals && !math.IsNaN(mean) {
				row[1+g] = strconv.FormatFloat(mean, 'f', decimals, 64)
			}
		}
		t.Rows = append(t.Rows, row)
	}
	if err := t.WriteText(w); err != nil {
		return err
	}
	_, err := fmt.Fprintf(w, "\n%s\n", narrative.DescribeComparedQuantiles(c))
	for g, distances := range c.Distances {
		_, err = fmt.Fprintf(
			w,
			"Median distance of a simulated subject to the common density of %s: %s from that group, %s from %s (%.0f%% beyond its own 95%% point).\n",
			display.EscapeControls(
				distances.Group,
			),
			display.FormatNumber(display.RoundHalfAway(distances.Own[1], 2)),
			display.FormatNumber(display.RoundHalfAway(distances.Other[1], 2)),
			display.EscapeControls(c.Groups[1-g]),
			math.Round(100*distances.Beyond),
		)
	}
	return err
}

// chooseDecimals returns the number of decimals that shows two digits of the width of the median's interval.
// needsDecimals is false if the default four significant digits of a mean suffice.
func chooseDecimals(c *screen.Comparison) (decimals int, needsDecimals bool) {
	q := c.Quantiles[len(c.Quantiles)/2]
	width := q.Upper - q.Lower
	magnitude := math.Abs(q.Means[0])
	if !(magnitude > 100*width && magnitude < 1e12*width) {
		return 0, false
	}
	return max(0, 1-int(math.Floor(math.Log10(width)))), true
}
