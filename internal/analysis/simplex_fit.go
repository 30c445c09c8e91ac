package analysis

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/dirigo/dirigo/internal/parallel"
	"github.com/dirigo/dirigo/simplex"
)

// MisfitLevel is the false discovery rate at which a sample is reported to fit the common prior badly.
const MisfitLevel = 0.05

// profilePointCount is the approximate number of values of sigma in a profile likelihood.
const profilePointCount = 60

// A SimplexGroup is the table of samples and categories for one fit.
type SimplexGroup struct {
	Group               string
	Samples, Categories []string
	Rows                [][]float64
	Frequencies         bool // Rows are frequencies, and not counts
}

// A SimplexRequest is the input of [FitSimplex].
type SimplexRequest struct {
	Groups []SimplexGroup
	// Options apply to every group. A single value in Alpha is repeated for each category.
	Options simplex.AnalysisOptions
	// PlottedFitCount is the number of leading fits that get a Prior and a SigmaProfile.
	PlottedFitCount int
	Progress        func(done, expected int) // may be nil
}

// SimplexResult holds one fitted tilted Dirichlet for each group.
type SimplexResult struct {
	Fits        []SimplexFit
	Grouped     bool
	SampleTable bool // the main table lists samples, and not parameters
	Warnings    []string
}

// SimplexFit is one group's fit.
type SimplexFit struct {
	SimplexGroup
	*simplex.Analysis
	Options simplex.FitOptions

	Prior           *simplex.Dist // the distribution at the estimates; nil if they are not finite
	SigmaProfile    []simplex.ProfilePoint
	SigmaProfileErr error // why SigmaProfile is nil although sigma was estimated
}

// A SimplexGroupError is the error of the fit to SimplexRequest.Groups[Index].
type SimplexGroupError struct {
	Index int
	Err   error
}

// Error implements error.
func (e *SimplexGroupError) Error() string { return e.Err.Error() }

// Unwrap returns Err.
func (e *SimplexGroupError) Unwrap() error { return e.Err }

// FitSimplex fits the groups in parallel. If several fail, it returns the error of the lowest index.
func FitSimplex(ctx context.Context, request SimplexRequest) ([]SimplexFit, error) {
	groupCount := len(request.Groups)
	if groupCount == 1 && request.Options.Hierarchical != nil {
		request.Options.Hierarchical = new(*request.Options.Hierarchical)
		request.Options.Hierarchical.Progress = request.Progress
	}
	var finishedCount atomic.Int64
	fits := make([]SimplexFit, groupCount)
	errs := make([]error, groupCount)
	err := parallel.RunTasks(ctx, request.Options.Threads, groupCount, func(_, k int) error {
		fits[k], errs[k] = fitSimplexGroup(ctx, request.Groups[k], request.Options)
		if errs[k] == nil && k < request.PlottedFitCount {
			errs[k] = fits[k].addPlotData(ctx)
		}
		if request.Progress != nil {
			request.Progress(int(finishedCount.Add(1)), groupCount)
		}
		return nil
	})
	for k, groupErr := range errs {
		if groupErr != nil {
			return nil, &SimplexGroupError{k, groupErr}
		}
	}
	return fits, err
}

func fitSimplexGroup(ctx context.Context, group SimplexGroup, opts simplex.AnalysisOptions) (SimplexFit, error) {
	if len(opts.Alpha) == 1 {
		opts.Alpha = slices.Repeat(opts.Alpha, len(group.Categories))
	}
	opts.Frequencies = group.Frequencies
	result, err := simplex.Analyze(ctx, group.Rows, opts)
	return SimplexFit{SimplexGroup: group, Analysis: result, Options: opts.FitOptions}, err
}

// addPlotData sets Prior and SigmaProfile. It fails only if ctx is canceled.
func (f *SimplexFit) addPlotData(ctx context.Context) error {
	if f.Hierarchy != nil || f.Fit.Status != simplex.NoFiniteEstimate {
		tilts := map[string]simplex.Tilt{
			"selection":     simplex.Selection(f.Sigma),
			"exp-selection": simplex.ExpSelection(f.Sigma),
		}
		prior, err := simplex.New(f.Alpha, tilts[f.GetTiltName()])
		if err == nil {
			f.Prior = prior
		}
	}
	if f.Options.FreeSigma {
		f.SigmaProfile, f.SigmaProfileErr = f.Fit.SigmaProfile(ctx, profilePointCount)
	}
	return ctx.Err()
}

// GetMethodName returns "ml", "two-stage" or "hierarchical".
func (f *SimplexFit) GetMethodName() string {
	switch {
	case f.Hierarchy != nil:
		return "hierarchical"
	case f.Options.TwoStage:
		return "two-stage"
	}
	return "ml"
}

// GetDataKind returns "frequencies" or "counts".
func (f *SimplexFit) GetDataKind() string {
	if f.Frequencies {
		return "frequencies"
	}
	return "counts"
}

// GetTiltName returns "none", "selection" or "exp-selection".
func (f *SimplexFit) GetTiltName() string {
	name, _, _ := strings.Cut(f.Options.Tilt.String(), ":")
	return name
}

// IsTilted reports whether the model has a sigma.
func (f *SimplexFit) IsTilted() bool { return f.GetTiltName() != "none" }

// FindMisfits returns the indices of the samples with a q-value of at most MisfitLevel, by increasing p-value.
func (f *SimplexFit) FindMisfits() (indices []int) {
	for k, qValue := range f.QValues {
		if qValue <= MisfitLevel {
			indices = append(indices, k)
		}
	}
	slices.SortStableFunc(indices, func(j, k int) int { return cmp.Compare(f.PValues[j], f.PValues[k]) })
	return indices
}
