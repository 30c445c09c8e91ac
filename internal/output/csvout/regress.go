package csvout

import (
	"io"

	"github.com/dirigo/dirigo/internal/analysis"
	"github.com/dirigo/dirigo/internal/output/tabular"
)

// WriteRegression writes a row for each coefficient at each level, with its term's p-value.
func WriteRegression(w io.Writer, result analysis.RegressionResult) error {
	t := tabular.Table{Header: []string{"term", "coefficient", "level", "estimate", "lower", "upper", "p_value"}}
	for _, term := range result.Terms {
		for _, c := range term.Coefficients {
			for _, q := range c.Quantiles {
				t.Rows = append(t.Rows, []any{term.Name, c.Name, q.Level, q.Estimate, q.Lower, q.Upper, term.PValue})
			}
		}
	}
	return t.WriteCSV(w)
}

// WriteSubjectEffects writes a row for each subject's own estimate of each within-subject coefficient at each level.
func WriteSubjectEffects(w io.Writer, result analysis.RegressionResult) error {
	t := tabular.Table{Header: []string{"subject", "coefficient", "level", "estimate"}}
	for _, effect := range result.Effects {
		for j, level := range result.Levels {
			t.Rows = append(t.Rows, []any{effect.Subject, effect.Coefficient, level, effect.Estimates[j]})
		}
	}
	return t.WriteCSV(w)
}
