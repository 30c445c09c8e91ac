package tabular

import (
	"fmt"

	"github.com/dirigo/dirigo/internal/output/display"
	"github.com/dirigo/dirigo/screen"
)

// NewTermTable returns a row for each term of a regression. A term's aspect is shown if it is significant at 5%.
func NewTermTable(r *screen.Regression) Table {
	t := Table{Header: []string{"term", "subjects", "df", "p_value", "clearest in"}}
	for _, term := range r.Terms {
		row := []any{term.Name, "between", len(term.Coefficients), display.RoundSignificant(term.PValue, 2), nil}
		if term.IsWithin {
			row[1] = "within"
		}
		if term.PValue <= 0.05 {
			row[4] = term.Aspect
		}
		t.Rows = append(t.Rows, row)
	}
	return t
}

// NewCoefficientTable returns a row for each coefficient of a regression's terms at each level.
func NewCoefficientTable(r *screen.Regression) Table {
	t := Table{Header: []string{"coefficient", "quantile", "estimate", "lower", "upper"}}
	for _, term := range r.Terms {
		for _, c := range term.Coefficients {
			for _, q := range c.Quantiles {
				t.Rows = append(t.Rows, []any{c.Name, display.FormatLevel(q.Level), q.Estimate, q.Lower, q.Upper})
			}
		}
	}
	return t
}

// NewReliabilityTable returns a row for each effect and pair of sessions, with the ICC at each level.
func NewReliabilityTable(r *screen.Regression) Table {
	t := Table{Header: []string{"effect", "sessions", "subjects"}}
	for _, level := range r.Levels {
		t.Header = append(t.Header, display.FormatLevel(level))
	}
	for _, reliability := range r.Reliabilities {
		sessions := fmt.Sprintf("%s, %s", reliability.Sessions[0], reliability.Sessions[1])
		row := []any{reliability.Coefficient, sessions, reliability.Subjects}
		for _, icc := range reliability.ICCs {
			row = append(row, display.RoundSignificant(icc, 2))
		}
		t.Rows = append(t.Rows, row)
	}
	return t
}
