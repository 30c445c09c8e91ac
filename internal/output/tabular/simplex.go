package tabular

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/dirigo/dirigo/internal/analysis"
	"github.com/dirigo/dirigo/simplex"
)

// NewParameterTable returns each parameter's name, category, estimate and interval.
func NewParameterTable(f *analysis.SimplexFit) Table {
	unknown := simplex.Interval{Lower: math.NaN(), Upper: math.NaN()}
	intervals := simplex.Intervals{Total: unknown, Sigma: unknown}
	if f.Intervals != nil {
		intervals = *f.Intervals
	}
	t := Table{Header: []string{"parameter", "category", "estimate", "lower", "upper"}}
	addRow := func(parameter, category string, estimate float64, interval simplex.Interval) {
		t.Rows = append(t.Rows, []any{parameter, category, estimate, interval.Lower, interval.Upper})
	}
	for i, alpha := range f.Alpha {
		interval := unknown
		if intervals.Alpha != nil {
			interval = intervals.Alpha[i]
		}
		addRow("alpha", f.Categories[i], alpha, interval)
	}
	addRow("sum of alpha", "", floats.Sum(f.Alpha), intervals.Total)
	if f.Theta != nil {
		addRow("theta", "", f.Theta.Value, f.Theta.Interval)
	}
	if f.IsTilted() {
		addRow("sigma", "", f.Sigma, intervals.Sigma)
	}
	return t
}

// NewParameterStatusTable returns the parameter table with a column for the status of each estimate.
func NewParameterStatusTable(f *analysis.SimplexFit) Table {
	t := NewParameterTable(f)
	t.Header = append(t.Header, "status")
	for k, row := range t.Rows {
		status := string(f.Fit.Status)
		switch {
		case row[0] == "sigma" && !f.Fit.SigmaIdentified:
			status = "not identified"
		case f.Hierarchy != nil && f.Hierarchy.Converged:
			status = "converged"
		case f.Hierarchy != nil:
			status = "not converged"
		}
		t.Rows[k] = append(row, status)
	}
	return t
}

// NewSampleTable returns a row for each sample or, with counts, for each sample and category.
func NewSampleTable(f *analysis.SimplexFit) Table {
	t := Table{Header: []string{"sample", "p_value", "q_value"}}
	if !f.Frequencies {
		t.Header = []string{"sample", "category", "count", "mean", "lower", "upper", "p_value", "q_value"}
	}
	for k, sample := range f.Samples {
		p, q := math.NaN(), math.NaN()
		if f.PValues != nil {
			p = f.PValues[k]
			q = f.QValues[k]
		}
		if f.Frequencies {
			t.Rows = append(t.Rows, []any{sample, p, q})
			continue
		}
		for i, category := range f.Categories {
			lower, upper := math.NaN(), math.NaN()
			if f.SampleIntervals != nil {
				lower, upper = f.SampleIntervals[k][i].Lower, f.SampleIntervals[k][i].Upper
			}
			t.Rows = append(t.Rows, []any{sample, category, int(f.Rows[k][i]), f.Means[k][i], lower, upper, p, q})
		}
	}
	return t
}

// NewSimplexTable returns the table of parameters or of samples, for all the groups.
func NewSimplexTable(result analysis.SimplexResult) (t Table) {
	newGroupTable := NewParameterStatusTable
	if result.SampleTable {
		newGroupTable = NewSampleTable
	}
	for _, fit := range result.Fits {
		t.appendGroup(newGroupTable(&fit), fit.Group, result.Grouped)
	}
	return t
}

// NewPosteriorTable returns a row for each category.
func NewPosteriorTable(p *analysis.PosteriorResult) Table {
	t := Table{Header: []string{"category", "alpha", "count", "mean", "sd", "lower", "median", "upper"}}
	for i, mean := range p.Mean {
		t.Rows = append(
			t.Rows,
			[]any{
				fmt.Sprint("p", i+1),
				p.Alpha[i],
				p.Counts[i],
				mean,
				math.Sqrt(max(0, p.Covariance[i][i])),
				p.Lower[i],
				p.Median[i],
				p.Upper[i],
			},
		)
	}
	return t
}
