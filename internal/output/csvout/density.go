// Package csvout formats analysis results as CSV.
package csvout

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/dirigo/dirigo/internal/analysis"
	"github.com/dirigo/dirigo/internal/output/display"
	"github.com/dirigo/dirigo/internal/output/numfmt"
	"github.com/dirigo/dirigo/internal/output/tabular"
	"github.com/dirigo/dirigo/mcmc"
)

// WriteDensities writes a row for each subject.
func WriteDensities(w io.Writer, result analysis.DensityResult) error {
	t := tabular.Table{Header: strings.Fields("subject reference n missing censored")}
	levels := result.Fits[0].QuantileLevels
	for _, level := range levels {
		t.Header = append(t.Header, "q"+strings.TrimSuffix(display.FormatLevel(level), "%"))
	}
	hasVerdicts := !result.Fits[0].Settings.NoVerdicts
	hasDensities := !result.Fits[0].Settings.NoDensities
	if hasDensities {
		t.Header = append(t.Header, "distance", "p_distance")
	}
	if hasVerdicts {
		t.Header = append(t.Header, "p_value", "q_value", "verdict", "reason")
	}
	if result.Models != nil {
		t.Header = append(t.Header, "resembles", "log_bayes_factor")
	}
	if hasVerdicts {
		t.Header = append(t.Header, "centile_location", "centile_spread", "z_location", "z_spread")
	}
	if result.By != "" {
		t.Header = slices.Insert(t.Header, 0, "group")
	}
	for _, fit := range result.Fits {
		for i := range fit.Subjects {
			s := &fit.Subjects[i]
			row := make([]any, 0, len(t.Header))
			if result.By != "" {
				row = append(row, fit.Group)
			}
			row = append(row, s.Name, s.Reference, s.N, analysis.CountMissing(s), s.Censored)
			for k := range levels {
				row = append(row, tabular.GetQuantile(s.Quantiles, k))
			}
			if hasDensities {
				row = append(row, s.Distance, s.PDistance)
			}
			if hasVerdicts {
				row = append(row, s.PValue, s.QValue, string(s.Verdict), s.Reason)
			}
			if result.Models != nil {
				row = append(row, result.GetBestModelName(fit.Resemblances[i]), fit.Resemblances[i].LogFactor)
			}
			if hasVerdicts {
				row = append(row, s.Centile.Location, s.Centile.Spread, s.Z.Location, s.Z.Spread)
			}
			t.Rows = append(t.Rows, row)
		}
	}
	return t.WriteCSV(w)
}

// WriteComparisons writes a row for each quantile level.
func WriteComparisons(w io.Writer, result analysis.ComparisonResult) error {
	t := tabular.Table{
		Header: []string{
			"level",
			"first",
			"second",
			"first_mean",
			"second_mean",
			"difference",
			"lower",
			"upper",
			"p_value",
		},
	}
	if result.By != "" {
		t.Header = slices.Concat([]string{"group"}, t.Header, []string{"q_value"})
	}
	for _, c := range result.Fits {
		for _, contrast := range c.ListContrasts() {
			for _, q := range contrast.Quantiles {
				row := []any{
					q.Level,
					contrast.Groups[0],
					contrast.Groups[1],
					q.Means[0],
					q.Means[1],
					q.Difference,
					q.Lower,
					q.Upper,
					c.PValue,
				}
				if result.By != "" {
					row = slices.Concat([]any{c.Group}, row, []any{c.QValue})
				}
				t.Rows = append(t.Rows, row)
			}
		}
	}
	return t.WriteCSV(w)
}

// WriteDensityDraws writes the retained draws in the format of the R package posterior. With several fits,
// the column .fit holds the 1-based index of the fit. A concentration that the model lacks has no column.
func WriteDensityDraws(w io.Writer, result analysis.DensityResult) error {
	firstDraws := result.Fits[0].Draws
	subjectCount := 0
	for _, fit := range result.Fits {
		subjectCount = max(subjectCount, len(fit.Subjects))
	}
	header := []string{".chain", ".iteration"}
	if result.By != "" {
		header = append(header, ".fit")
	}
	hasAlpha0 := !math.IsNaN(firstDraws.Alpha0(0, 0))
	hasAlpha00 := !math.IsNaN(firstDraws.Alpha00(0, 0))
	if hasAlpha0 {
		header = append(header, "alpha0")
	}
	if hasAlpha00 {
		header = append(header, "alpha00")
	}
	for i := range subjectCount {
		header = append(header, fmt.Sprintf("distance[%d]", i+1))
	}
	for i := range subjectCount * firstDraws.Points() {
		header = append(header, fmt.Sprintf(`"density[%d,%d]"`, i/firstDraws.Points()+1, i%firstDraws.Points()+1))
	}
	line := []byte(strings.Join(header, ","))
	appendCell := func(x float64) {
		line = append(line, ',')
		if !math.IsNaN(x) {
			line = numfmt.AppendSixDigits(line, x)
		}
	}
	for f, fit := range result.Fits {
		draws := fit.Draws
		drawsPerChain := fit.Draws.Len()
		for row := range mcmc.Chains * drawsPerChain {
			if _, err := w.Write(append(line, '\n')); err != nil {
				return err
			}
			chain := row / drawsPerChain
			draw := row % drawsPerChain
			line = strconv.AppendInt(line[:0], int64(chain+1), 10)
			line = strconv.AppendInt(append(line, ','), int64(draw+1), 10)
			if result.By != "" {
				line = strconv.AppendInt(append(line, ','), int64(f+1), 10)
			}
			if hasAlpha0 {
				appendCell(draws.Alpha0(chain, draw))
			}
			if hasAlpha00 {
				appendCell(draws.Alpha00(chain, draw))
			}
			for i := range subjectCount {
				appendCell(draws.Distance(chain, draw, i))
			}
			for i := range subjectCount {
				for k := range draws.Points() {
					appendCell(draws.Density(chain, draw, i, k))
				}
			}
		}
	}
	_, err := w.Write(append(line, '\n'))
	return err
}
