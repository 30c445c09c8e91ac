package htmlout

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/dirigo/dirigo/internal/analysis"
	"github.com/dirigo/dirigo/internal/output/figure"
	"github.com/dirigo/dirigo/internal/output/narrative"
	"github.com/dirigo/dirigo/internal/output/plots"
	"github.com/dirigo/dirigo/popgen"
)

// NewSelectionDocument returns the report of simplex selection.
func NewSelectionDocument(run RunInfo, result *analysis.SelectionResult) *Document {
	s := plots.Loci{SelectionResult: result}
	departureScore := make([]float64, len(result.Loci))
	for l, tests := range result.Tests {
		departureScore[l] = math.Abs(tests.MeanFnd) * math.Sqrt(float64(tests.Tested))
		if s.RejectsNeutrality(l) {
			departureScore[l] += 1e6
		}
		s.PlottedIndices = append(s.PlottedIndices, l)
	}
	slices.SortStableFunc(
		s.PlottedIndices,
		func(k, l int) int { return cmp.Compare(departureScore[l], departureScore[k]) },
	)
	s.PlottedIndices = s.PlottedIndices[:min(len(s.PlottedIndices), maxRows)]
	part := Part{Headline: narrative.SummarizeSelection(result), Overview: s.DrawFnd(), Table: newLocusTable(s)}
	if s.Evidence != nil {
		part.Sections = append(part.Sections, Section{Title: "Sigma", Figures: []figure.Figure{s.DrawSigmas()}})
	}
	part.Sections = append(
		part.Sections,
		newTestSection(s),
		Section{
			Title: "How to read it",
			Notes: []string{strings.ReplaceAll(narrative.SelectionInterpretation, "\n", " ")},
		},
	)
	var p methodsParagraph
	p.addSentence(
		"At each locus, each sample's homozygosity was compared with the Ewens distribution given its numbers of gene copies and alleles (Ewens 1972), "+
			"by two-sided Ewens-Watterson and Slatkin tests (Watterson 1978; Slatkin 1994, 1996), at a false discovery rate of %.3g%% (Benjamini and Hochberg 1995).",
		100*result.Level,
	)
	p.addCitations(
		citationEwens,
		citationWatterson,
		citationSlatkin,
		citationSlatkinCorrection,
		citationBenjaminiHochberg,
	)
	if result.Evidence != nil {
		p.addSentence(
			"The strength of selection, sigma, was estimated under Dirichlet distributions with equal alphas, tilted by exp(sigma H) and by 1 + sigma H, "+
				"where H is the homozygosity (Feng). The priors were %s; under the first tilt, %s; and under the second, %s.",
			popgen.AlphaPrior,
			popgen.ExponentialPrior,
			popgen.LinearPrior,
		)
		p.addCitations(citationFeng)
		if result.SigmaFor != "" {
			p.addSentence("Sigma is that of the sample %s.", result.SigmaFor)
		}
	}
	d := &Document{RunInfo: run, Title: "Tests of selection", Parts: []Part{part}, Warnings: result.Warnings}
	d.Methods, d.References = p.buildText(run)
	return d
}

func newLocusTable(s plots.Loci) *Table {
	t := &Table{
		RowNoun:    "loci",
		RowOrder:   s.PlottedIndices,
		DetailRows: s.PlottedIndices[:min(len(s.PlottedIndices), 1000)],
		IsFlagged:  s.RejectsNeutrality,
		DrawDetail: func(l int) (figure.Figure, string) { return s.DrawLocus(l), "" },
	}
	t.Header = []string{"locus", "samples", "tested", "mean Fnd", "Fnd < 0", "more even", "less even"}
	t.Rows = make([][]any, len(s.Loci))
	if s.Evidence != nil {
		t.Header = append(t.Header, "sigma in exp(sigma H)", "lower", "upper", "log10 Bayes factor")
	}
	for _, l := range s.PlottedIndices {
		tests := s.Tests[l]
		even, uneven := tests.Rejected(s.Level)
		t.Rows[l] = []any{
			s.GetLocusName(l),
			len(tests.Tests),
			tests.Tested,
			roundedNumber{tests.MeanFnd, 3},
			tests.Negative,
			even,
			uneven,
		}
		if s.Evidence != nil {
			e := s.Evidence[l].Exponential
			t.Rows[l] = append(
				t.Rows[l],
				roundedNumber{e.Median, 3},
				roundedNumber{e.Lower, 3},
				roundedNumber{e.Upper, 3},
				roundedNumber{e.Log10BayesFactor, 3},
			)
		}
	}
	return t
}

// newTestSection lists the tests that have a p-value, by increasing p-value.
func newTestSection(s plots.Loci) Section {
	type testIndex struct{ locus, sample int }
	var testIndices []testIndex
	getTest := func(index testIndex) *popgen.Test { return s.Tests[index.locus].Tests[index.sample] }
	for l, locus := range s.Tests {
		for j, t := range locus.Tests {
			if !math.IsNaN(t.Watterson.P) {
				testIndices = append(testIndices, testIndex{l, j})
			}
		}
	}
	slices.SortStableFunc(
		testIndices,
		func(a, b testIndex) int { return cmp.Compare(getTest(a).Watterson.P, getTest(b).Watterson.P) },
	)
	t := &Table{RowNoun: "tests", IsFlagged: func(k int) bool { return getTest(testIndices[k]).Watterson.Q <= s.Level }}
	t.Header = []string{
		"locus",
		"sample",
		"gene copies",
		"alleles",
		"homozygosity",
		"expected",
		"Fnd",
		"p",
		"q",
		"Slatkin p",
		"Slatkin q",
	}
	t.Rows = make([][]any, len(testIndices))
	for k, index := range testIndices[:min(len(testIndices), maxRows)] {
		x := getTest(index)
		t.Rows[k] = []any{
			s.GetLocusName(index.locus),
			s.Loci[index.locus].Samples[index.sample],
			x.N,
			x.K,
			roundedNumber{x.FObserved, 3},
			roundedNumber{x.FExpected, 3},
			roundedNumber{x.Fnd, 3},
			roundedNumber{
				x.Watterson.P,
				2,
			},
			roundedNumber{x.Watterson.Q, 2},
			roundedNumber{x.Slatkin.P, 2},
			roundedNumber{x.Slatkin.Q, 2},
		}
	}
	section := Section{Title: "Each test", Table: t}
	section.truncateTable()
	return section
}
