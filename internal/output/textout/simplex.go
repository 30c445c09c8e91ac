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
)

// WriteSimplexFits writes each fit's model, table and notes.
func WriteSimplexFits(w io.Writer, result analysis.SimplexResult) error {
	for n, f := range result.Fits {
		title := narrative.DescribeSimplexModel(&f)
		if result.Grouped {
			title = display.EscapeControls(f.Group) + ": " + title
		}
		if n > 0 {
			title = "\n" + title
		}
		if _, err := fmt.Fprintf(w, "%s\n\n", title); err != nil {
			return err
		}
		table := tabular.NewParameterTable(&f)
		if f.Options.FreeSigma && !f.Fit.SigmaIdentified && f.Hierarchy == nil {
			table.Rows[len(table.Rows)-1][2] = "not identified"
		}
		if result.SampleTable {
			table = tabular.NewSampleTable(&f)
		}
		if err := table.WriteText(w); err != nil {
			return err
		}
		if _, err := fmt.Fprintf(
			w,
			"\n%s\n",
			strings.Join(slices.Concat(narrative.ListSimplexNotes(&f), describeMisfits(&f)), "\n"),
		); err != nil {
			return err
		}
	}
	return nil
}

// describeMisfits lists the samples that fit the common prior badly, by increasing p-value.
func describeMisfits(f *analysis.SimplexFit) []string {
	const maxListed = 10
	misfits := f.FindMisfits()
	if len(misfits) == 0 {
		if len(f.Samples) > 2 && slices.ContainsFunc(f.PValues, func(p float64) bool { return p > 0 }) {
			return []string{"No sample fits the common prior badly, at a false discovery rate of 5%."}
		}
		return nil
	}
	lines := []string{"Samples that fit the common prior badly, at a false discovery rate of 5%:"}
	for _, k := range misfits[:min(len(misfits), maxListed)] {
		lines = append(lines, fmt.Sprintf("  %s (p = %.2g)", display.EscapeControls(f.Samples[k]), f.PValues[k]))
	}
	if len(misfits) > maxListed {
		lines = append(lines, fmt.Sprintf("  and %d more; --table samples lists them all", len(misfits)-maxListed))
	}
	return lines
}

// WritePosterior writes the posterior's table, log marginal likelihood and method.
func WritePosterior(w io.Writer, p *analysis.PosteriorResult) error {
	if err := tabular.NewPosteriorTable(p).WriteText(w); err != nil {
		return err
	}
	text := fmt.Sprintf(
		"\nlower and upper are the 2.5%% and 97.5%% quantiles.\nlog marginal likelihood: %.6g\n",
		p.LogMarginal,
	)
	text += "method: " + p.Method + "\n"
	if p.StdErrors != nil {
		text += fmt.Sprintf("Monte Carlo error: at most about %.2g in any simulated figure\n", p.MCError)
	}
	_, err := io.WriteString(w, text)
	return err
}

// WritePhenotypeFits writes each fit's allele frequencies and diagnostics.
func WritePhenotypeFits(w io.Writer, result analysis.PhenotypeResult) error {
	var text strings.Builder
	for k, f := range result.Fits {
		if k > 0 {
			text.WriteString("\n")
		}
		if result.Grouped {
			text.WriteString(display.EscapeControls(f.Locus.Name) + ": ")
		}
		text.WriteString("Allele frequencies from phenotypes, assuming Hardy-Weinberg proportions\n\n")
		_ = tabular.NewAlleleTable(f).WriteText(&text) // a Builder never fails
		text.WriteString(
			"\nml is each sample's own maximum likelihood. The posterior mean and 95% interval allow for the hidden genotypes.\n",
		)
		if f.Learned {
			fmt.Fprintf(
				&text,
				"Each sample is shrunk towards the others. Their differentiation theta is %.2g (%.2g to %.2g).\n",
				f.Theta.Value,
				f.Theta.Lower,
				f.Theta.Upper,
			)
		} else {
			fmt.Fprintf(
				&text,
				"Each sample stands alone, under the prior with alpha %.4g and tilt %s.\n",
				f.Alpha,
				display.EscapeControls(result.FormatTilt()),
			)
		}
		fmt.Fprintln(&text, narrative.DescribeDiagnostics(f.Diagnostics))
	}
	_, err := io.WriteString(w, text.String())
	return err
}
