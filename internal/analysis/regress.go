package analysis

import (
	"context"
	"slices"

	"github.com/dirigo/dirigo/density"
	"github.com/dirigo/dirigo/screen"
)

// A RegressionRequest is the input of [RegressDensities].
type RegressionRequest struct {
	Value    string // the name of the measured variable
	Subjects []density.Subject
	Options  screen.RegressOptions
	Warnings []string
}

// RegressionResult is the result of [RegressDensities]. Its warnings begin with those of the request.
type RegressionResult struct {
	*screen.Regression
	Value   string
	Formula string
	Unit    string // the column of the independent units, if they are not the subjects
}

// RegressDensities regresses the subjects' quantile functions on a formula.
func RegressDensities(ctx context.Context, request RegressionRequest) (RegressionResult, error) {
	regression, err := screen.Regress(ctx, request.Subjects, request.Options)
	if err != nil {
		return RegressionResult{}, err
	}
	regression.Warnings = slices.Concat(request.Warnings, regression.Warnings)
	return RegressionResult{regression, request.Value, request.Options.Terms, request.Options.Unit}, nil
}
