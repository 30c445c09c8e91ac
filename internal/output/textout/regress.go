package textout

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/dirigo/dirigo/internal/analysis"
	"github.com/dirigo/dirigo/internal/output/narrative"
	"github.com/dirigo/dirigo/internal/output/tabular"
	"github.com/dirigo/dirigo/screen"
)

// WriteRegression writes the conclusion, the terms, the coefficients, and the retest reliability if there are sessions.
func WriteRegression(w io.Writer, result analysis.RegressionResult) error {
	fmt.Fprintf(w, "%s\n\n", narrative.SummarizeRegression(result))
	for _, t := range []tabular.Table{tabular.NewTermTable(result.Regression), tabular.NewCoefficientTable(result.Regression)} {
		if err := t.WriteText(w); err != nil {
			return err
		}
		fmt.Fprintln(w)
	}
	fmt.Fprintln(w, narrative.CoefficientNote)
	if slices.ContainsFunc(result.Terms, func(t screen.RegressionTerm) bool { return strings.Contains(t.Name, ":") }) {
		fmt.Fprintln(w, narrative.InteractionNote)
	}
	if len(result.Reliabilities) == 0 {
		return nil
	}
	fmt.Fprint(w, "\nRetest reliability of the subjects' own effects at each quantile, as ICC(2,1):\n\n")
	return tabular.NewReliabilityTable(result.Regression).WriteText(w)
}
