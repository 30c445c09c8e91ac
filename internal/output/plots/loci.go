package plots

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/dirigo/dirigo/internal/analysis"
	"github.com/dirigo/dirigo/internal/output/figure"
	"github.com/dirigo/dirigo/popgen"
)

// Loci draws the figures of the neutrality tests and of sigma.
type Loci struct {
	*analysis.SelectionResult
	// PlottedIndices holds the indices of the loci to draw, by decreasing departure from neutrality.
	PlottedIndices []int
}

const (
	fndLabel       = "Fnd (negative: more even than neutral)"
	fndCaption     = "Fnd is the observed homozygosity less that expected under neutrality, in standard deviations."
	rejectedLegend = "departs from neutrality"
)

// GetLocusName returns the name of locus l, or "the locus" if the input had one unnamed locus.
func (s Loci) GetLocusName(l int) string { return cmp.Or(s.Loci[l].Name, "the locus") }

// RejectsNeutrality reports whether any of a locus's samples departs from neutrality.
func (s Loci) RejectsNeutrality(l int) bool {
	even, uneven := s.Tests[l].Rejected(s.Level)
	return even+uneven > 0
}

func newTestDot(x, y float64, rejected bool, n int) figure.Mark {
	legend := "no clear departure"
	if rejected {
		legend = rejectedLegend
	}
	return figure.NewDot(x, y, getDotStyle(rejected, n)).WithLegend(legend)
}

func (s Loci) listLocusNames(loci []int) (names []string) {
	for _, l := range loci {
		names = append(names, s.GetLocusName(l))
	}
	return names
}

// DrawFnd shows Fnd by locus: every sample of a few loci, or the mean at each of many.
func (s Loci) DrawFnd() figure.Figure {
	f := figure.Figure{Name: "fnd", Title: "Fnd by locus", Caption: fndCaption}
	var p figure.Panel
	values := []float64{-2, 2}
	if len(s.Loci) > maxAxisCategories {
		p.AddMarks(figure.NewHorizontalLine(0, referenceLineStyle))
		for _, l := range slices.Backward(s.PlottedIndices) {
			p.AddMarks(
				newTestDot(
					float64(l+1),
					s.Tests[l].MeanFnd,
					s.RejectsNeutrality(l),
					len(s.PlottedIndices),
				).WithTableRow(l, s.GetLocusName(l)),
			)
			values = append(values, s.Tests[l].MeanFnd)
		}
		p.X = figure.NewAxis("locus, in the order of the file", figure.Scale{}, 1, float64(len(s.Loci)))
		p.Y = figure.NewAxis("mean Fnd", figure.Scale{}, values...)
		f.Caption += " Each dot is a locus's mean over its samples, and is marked if any of them departs."
		if len(s.PlottedIndices) < len(s.Loci) {
			f.Caption += fmt.Sprintf(" The %d most notable of %d loci are drawn.", len(s.PlottedIndices), len(s.Loci))
		}
		f.Panels = []figure.Panel{p}
		return f
	}
	order := slices.Sorted(slices.Values(s.PlottedIndices))
	testedCount := 0
	for _, locus := range s.Tests {
		testedCount += locus.Tested
	}
	p.AddMarks(figure.NewVerticalLine(0, referenceLineStyle))
	for row, l := range order {
		tests := s.Tests[l]
		y := float64(row)
		for j, test := range tests.Tests {
			dot := newTestDot(test.Fnd, y+0.3*getJitter(j), test.Watterson.Q <= s.Level, testedCount)
			dot.Text = s.Loci[l].Samples[j]
			values = append(values, test.Fnd)
			p.AddMarks(dot)
		}
		if tests.Tested > 1 {
			p.AddMarks(
				figure.NewSegment(tests.MeanFnd, y-0.38, tests.MeanFnd, y+0.38, figure.Style{Color: figure.Foreground, Width: 2.5}).
					WithTableRow(l, s.GetLocusName(l)).
					WithLegend("mean"),
			)
		} else if len(tests.Tests) == 1 {
			p.Marks[len(p.Marks)-1].TableRow = l + 1
		}
	}
	p.X = figure.NewAxis(fndLabel, figure.Scale{}, values...)
	p.Y = figure.NewCategoricalAxis(s.listLocusNames(order)...)
	f.Panels = []figure.Panel{p}
	f.Caption = f.Caption + " Each dot is a sample."
	return f
}

// DrawLocus shows each sample's homozygosity at one locus against that expected under neutrality.
func (s Loci) DrawLocus(l int) figure.Figure {
	var p figure.Panel
	var values []float64
	tests := s.Tests[l].Tests
	for j, test := range tests {
		if math.IsNaN(test.Fnd) {
			continue
		}
		dot := newTestDot(test.FExpected, test.FObserved, test.Watterson.Q <= s.Level, len(tests))
		dot.Text = s.Loci[l].Samples[j]
		values = append(values, test.FExpected, test.FObserved)
		p.AddMarks(dot)
	}
	p.X = figure.NewZeroBasedAxis("expected homozygosity", slices.Max(append(values, 0)))
	p.AspectRatio = 1.6
	p.Y = p.X
	p.Y.Label = "observed homozygosity"
	p.AddMarks(figure.NewSegment(0, 0, 1, 1, referenceLineStyle).WithLegend("as expected"))
	return figure.Figure{
		Name:    "locus",
		Title:   s.GetLocusName(l),
		Panels:  []figure.Panel{p},
		Caption: "Each dot is a sample that could be tested. Below the line, its frequencies are more even than neutrality predicts.",
	}
}

// DrawSigmas shows the posterior of σ at each locus, under each tilt.
func (s Loci) DrawSigmas() figure.Figure {
	if s.Evidence == nil {
		return figure.Figure{}
	}
	order := slices.Sorted(slices.Values(s.PlottedIndices[:min(len(s.PlottedIndices), maxAxisCategories)]))
	f := figure.Figure{Name: "sigma", Title: "The strength of selection", ColumnCount: 2,
		Caption: "The posterior median and 95% interval of sigma. A negative sigma favours even frequencies."}
	if len(order) < len(s.Loci) {
		f.Caption += fmt.Sprintf(" The %d most notable of %d loci are shown.", len(order), len(s.Loci))
	}
	addPanel := func(title string, getSigma func(popgen.Evidence) popgen.Sigma, transformSigma func(float64) float64) (values []float64) {
		p := figure.Panel{
			Title: title,
			X:     newCompactSigmaAxis(),
			Y:     figure.NewCategoricalAxis(s.listLocusNames(order)...),
		}
		p.AddMarks(figure.NewVerticalLine(transformSigma(0), referenceLineStyle))
		for row, l := range order {
			sigma := getSigma(s.Evidence[l])
			y := float64(row)
			pen := estimateStyle
			legend := ""
			if sigma.AtBound {
				legend = "ends where the prior does"
				pen.Dash = figure.Dotted
			}
			p.AddMarks(
				figure.NewSegment(transformSigma(sigma.Lower), y, transformSigma(sigma.Upper), y, pen).
					WithLegend(legend),
				figure.NewDot(transformSigma(sigma.Median), y, figure.Style{Color: figure.Blue, Width: 7}).
					WithTableRow(l, s.GetLocusName(l)),
			)
			values = append(values, sigma.Lower, sigma.Upper)
		}
		f.Panels = append(f.Panels, p)
		return values
	}
	values := addPanel(
		"under exp(sigma H)",
		func(e popgen.Evidence) popgen.Sigma { return e.Exponential },
		func(x float64) float64 { return x },
	)
	f.Panels[0].X = newSigmaAxis(values...)
	addPanel("under 1 + sigma H", func(e popgen.Evidence) popgen.Sigma { return e.Linear }, compactifySigma)
	return f
}
