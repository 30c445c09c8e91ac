package textout

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/dirigo/dirigo/internal/analysis"
	"github.com/dirigo/dirigo/internal/output/display"
	"github.com/dirigo/dirigo/internal/output/narrative"
	"github.com/dirigo/dirigo/internal/output/tabular"
	"github.com/dirigo/dirigo/popgen"
)

// A table with more than maxFullTableRows rows is truncated; a table of tests or loci, to topRowCount rows.
const maxFullTableRows, topRowCount = 40, 12

// selectTopRows returns the indices of all n rows, or of the topRowCount with the lowest keys. NaN sorts last.
func selectTopRows(n int, getKey func(i int) float64) (rows []int) {
	keys := make([]float64, 0, topRowCount+1)
	for i := range n {
		if n <= maxFullTableRows {
			rows = append(rows, i)
			continue
		}
		k := getKey(i)
		if math.IsNaN(k) {
			k = math.Inf(1)
		}
		if len(keys) < topRowCount || k < keys[topRowCount-1] {
			index, _ := slices.BinarySearch(keys, math.Nextafter(k, math.Inf(1)))
			keys = slices.Insert(keys, index, k)
			rows = slices.Insert(rows, index, i)
			keys = keys[:min(len(keys), topRowCount)]
			rows = rows[:min(len(rows), topRowCount)]
		}
	}
	return rows
}

// WriteSelection writes the conclusion, and the tables of tests, loci and sigma.
func WriteSelection(w io.Writer, s *analysis.SelectionResult) error {
	var text strings.Builder
	fmt.Fprintln(&text, narrative.SummarizeSelection(s))
	writeSection := func(title string, t tabular.Table, rowCount int, sortLabel string) {
		if rowCount > maxFullTableRows {
			title += fmt.Sprintf("; the %d of %d with the %s", topRowCount, rowCount, sortLabel)
		}
		if len(s.Loci) == 1 && s.Loci[0].Name == "" { // there is no locus to name
			t.Header = t.Header[1:]
			for i := range t.Rows {
				t.Rows[i] = t.Rows[i][1:]
			}
		}
		fmt.Fprintf(&text, "\n%s:\n", title)
		_ = t.WriteText(&text) // a Builder never fails
	}
	tests, rowCount := newTestTable(s)
	writeSection(
		"Ewens-Watterson and Slatkin tests, two-sided (n gene copies, k alleles, F homozygosity)",
		tests,
		rowCount,
		"lowest p",
	)
	if rowCount > len(s.Loci) {
		writeSection("Each locus across its samples", newLocusTable(s), len(s.Loci), "strongest mean Fnd")
	}
	if s.Evidence != nil {
		scope := "pooled over samples"
		if s.SigmaFor != "" {
			scope = "in " + display.EscapeControls(s.SigmaFor)
		}
		writeSection(
			"Posterior of sigma "+scope+", and Bayes factor (BF) against neutrality",
			newSigmaTable(s),
			len(s.Loci),
			"largest BF",
		)
		fmt.Fprintf(
			&text,
			"\nPriors: equal alphas, with %s;\n        exp(sigma H): %s;\n        1 + sigma H: %s.\n",
			popgen.AlphaPrior,
			popgen.ExponentialPrior,
			popgen.LinearPrior,
		)
		fmt.Fprintf(&text, "The other priors: %s.\n", strings.Join(popgen.Alternatives(), ", "))
		fmt.Fprintln(
			&text,
			"A log10 BF above 1 is strong evidence. Samples that share their common alleles count as fewer effective ones.",
		)
	}
	fmt.Fprintf(&text, "\n%s\n", narrative.SelectionInterpretation)
	if rowCount > maxFullTableRows {
		fmt.Fprintln(&text, "--csv and --json give every row.")
	}
	_, err := io.WriteString(w, text.String())
	return err
}

func newTestTable(s *analysis.SelectionResult) (t tabular.Table, rowCount int) {
	locusOffsets := make([]int, len(s.Loci)+1)
	for l, locus := range s.Tests {
		locusOffsets[l+1] = locusOffsets[l] + len(locus.Tests)
	}
	locateTest := func(i int) (l, j int) {
		l, _ = slices.BinarySearch(locusOffsets, i+1)
		return l - 1, i - locusOffsets[l-1]
	}
	t.Header = []string{"locus", "sample", "n", "k", "F", "expected", "Fnd", "p", "q", "Slatkin p", "Slatkin q", ""}
	rowCount = locusOffsets[len(s.Loci)]
	for _, i := range selectTopRows(rowCount, func(i int) float64 { l, j := locateTest(i); return s.Tests[l].Tests[j].Watterson.P }) {
		l, j := locateTest(i)
		test := s.Tests[l].Tests[j]
		direction := ""
		even, uneven := (popgen.LocusTests{Tests: []*popgen.Test{test}}).Rejected(s.Level)
		if even > 0 {
			direction = "more even"
		} else if uneven > 0 {
			direction = "less even"
		}
		t.Rows = append(
			t.Rows,
			[]any{
				s.Loci[l].Name,
				s.Loci[l].Samples[j],
				test.N,
				test.K,
				display.RoundHalfAway(test.FObserved, 3),
				display.RoundHalfAway(test.FExpected, 3),
				roundToHundredths(test.Fnd),
				display.RoundHalfAway(
					test.Watterson.P,
					2,
				),
				display.RoundHalfAway(test.Watterson.Q, 2),
				display.RoundHalfAway(test.Slatkin.P, 2),
				display.RoundHalfAway(test.Slatkin.Q, 2),
				direction,
			},
		)
	}
	return t, rowCount
}

// roundToHundredths rounds x to two decimals. Adding 0 converts -0 to 0.
func roundToHundredths(x float64) float64 { return math.Round(100*x)/100 + 0 }

func newLocusTable(s *analysis.SelectionResult) tabular.Table {
	t := tabular.Table{Header: []string{"locus", "tested", "mean Fnd", "sd", "Fnd < 0", "more even", "less even"}}
	for _, l := range selectTopRows(len(s.Loci), func(l int) float64 { return -math.Abs(s.Tests[l].MeanFnd) * math.Sqrt(float64(s.Tests[l].Tested)) }) {
		tests := s.Tests[l]
		even, uneven := tests.Rejected(s.Level)
		t.Rows = append(
			t.Rows,
			[]any{
				s.Loci[l].Name,
				tests.Tested,
				roundToHundredths(tests.MeanFnd),
				roundToHundredths(tests.SDFnd),
				tests.Negative,
				even,
				uneven,
			},
		)
	}
	return t
}

func newSigmaTable(s *analysis.SelectionResult) tabular.Table {
	t := tabular.Table{
		Header: []string{
			"locus",
			"effective samples",
			"tilt",
			"sigma",
			"95% interval",
			"P(sigma < 0)",
			"log10 BF",
			"other priors",
		},
	}
	for _, l := range selectTopRows(len(s.Loci), func(l int) float64 { return -s.Evidence[l].Exponential.Log10BayesFactor }) {
		e := s.Evidence[l]
		for i, sigma := range []popgen.Sigma{e.Exponential, e.Linear} {
			row := []any{s.Loci[l].Name, math.Round(10*e.Effective) / 10, "exp(sigma H)", nil, nil, nil, nil, nil}
			if i == 1 {
				row[0] = ""
				row[1] = ""
				row[2] = "1 + sigma H"
			}
			if !math.IsNaN(sigma.Median) {
				minimum, maximum := analysis.GetBayesFactorRange(sigma)
				copy(
					row[3:],
					[]any{
						display.RoundHalfAway(sigma.Median, 3),
						display.FormatNumber(
							display.RoundHalfAway(sigma.Lower, 3),
						) + " to " + display.FormatNumber(
							display.RoundHalfAway(sigma.Upper, 3),
						),
						math.Round(
							1000*sigma.Negative,
						) / 1000,
						roundToHundredths(sigma.Log10BayesFactor),
						display.FormatNumber(
							roundToHundredths(minimum),
						) + " to " + display.FormatNumber(
							roundToHundredths(maximum),
						),
					},
				)
			}
			t.Rows = append(t.Rows, row)
		}
	}
	return t
}
