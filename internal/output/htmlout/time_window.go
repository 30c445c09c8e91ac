package htmlout

import (
	"slices"

	"github.com/dirigo/dirigo/internal/analysis"
	"github.com/dirigo/dirigo/internal/output/figure"
	"github.com/dirigo/dirigo/internal/output/plots"
)

// addTimeSection prepends a section that draws the subjects in time order, if they are time windows.
func (p *Part) addTimeSection(fit analysis.DensityFit, value string) {
	windows := plots.DrawTimeWindows(fit.Result, value)
	if windows.Panels != nil {
		p.Sections = slices.Insert(
			p.Sections,
			0,
			Section{Title: "When did it change?", Figures: []figure.Figure{windows}},
		)
	}
}
