package cli

import (
	"context"

	"github.com/dirigo/dirigo/internal/analysis"
	"github.com/dirigo/dirigo/internal/output/htmlout"
	"github.com/dirigo/dirigo/panel"
)

// writePanel writes the figures of a result that has one panel, with the warnings of its input.
func (f *figureFlags) writePanel(result analysis.PanelResult) error {
	fit := *result.Panels[0].Result
	fit.Warnings = result.Warnings
	return f.writeDocument(func(ctx context.Context, run htmlout.RunInfo) (*htmlout.Document, error) {
		return htmlout.NewPanelDocument(ctx, run, &fit)
	})
}

func (f *figureFlags) writePanelComparison(comparison *panel.Comparison) error {
	return f.writeDocument(func(ctx context.Context, run htmlout.RunInfo) (*htmlout.Document, error) {
		return htmlout.NewPanelComparisonDocument(ctx, run, comparison)
	})
}
