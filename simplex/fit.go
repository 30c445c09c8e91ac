package simplex

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/dirigo/dirigo/internal/tilted"
	"github.com/dirigo/dirigo/internal/tilted/likelihood"
)

// FitOptions say what to estimate. The zero value fits a untilted Dirichlet with every alpha free.
type FitOptions struct {
	// Tilt is [None], [Selection] or [ExpSelection].
	Tilt Tilt
	// FreeSigma estimates the tilt's sigma, instead of fixing it at its value.
	FreeSigma bool
	// Alpha, if not nil, fixes each alpha at its value, except those that are NaN.
	Alpha []float64
	// EqualAlpha makes all the estimated alphas equal.
	EqualAlpha bool
	// TwoStage is the procedure of Feng's Table 2: alpha without the tilt, and then sigma at that
	// alpha. It does not find the joint maximum.
	TwoStage bool
	// Exhaustive removes the cost limit, of several seconds, on the intervals for alpha.
	Exhaustive bool

	Seed    uint64 // for the p-values and the hierarchical fit
	Threads int    // default: every core
}

// A Status says what kind of maximum a likelihood has.
type Status string

// The statuses.
const (
	Interior         Status = "interior"
	Boundary         Status = "boundary"           // a parameter is at an end of its range
	NoFiniteEstimate Status = "no finite estimate" // the likelihood only approaches its supremum
)

// A Fit is a maximum-likelihood estimate. Its methods read the rows again, so those must not change.
type Fit struct {
	// Alpha is the estimate, or its limit, which may be 0 or +Inf.
	Alpha []float64
	// Sigma is 0 without a tilt, and NaN if it has no effect in the limit.
	Sigma float64
	// LogLik is the maximum or supremum. For counts it includes the multinomial coefficients.
	LogLik float64
	Status Status
	// Note describes the boundary or the limit.
	Note string
	// SigmaIdentified is false when sigma was estimated but neither end of its range differs significantly from the
	// estimate, at the 95% level. Sigma should then not be interpreted.
	SigmaIdentified bool

	opts      FitOptions
	isCounts  bool
	face                           // the selected columns
	rows      [][]float64          // of those columns
	objective likelihood.Objective // over the free alphas, with the tilt

	untiltedMaximum  *likelihood.Point   // the maximum without the tilt
	jointMaximum     *likelihood.Point   // the joint maximum, or a point near the limit
	estimate         *likelihood.Point   // jointMaximum, unless the fit is in two stages
	profile          []*likelihood.Point // over sigma, in order
	limitFrequencies []float64           // in the limit of infinite alphas, the frequencies that all rows share
}

// A CellError says which cell of a table cannot be used. Row and Column count from 0.
type CellError struct {
	Row, Column int
	Problem     string
}

func (e *CellError) Error() string {
	return fmt.Sprintf("row %d, column %d: %s", e.Row+1, e.Column+1, e.Problem)
}

// FitFrequencies finds the maximum-likelihood tilted Dirichlet for rows of positive
// frequencies. Each row is scaled to sum to 1.
func FitFrequencies(ctx context.Context, rows [][]float64, opts FitOptions) (*Fit, error) {
	return fitRows(ctx, rows, false, opts)
}

// FitCounts finds the empirical Bayes prior for rows of counts: the tilted Dirichlet under which
// they are most probable. A category that is never observed gets an alpha of 0, if that alpha is free.
func FitCounts(ctx context.Context, rows [][]float64, opts FitOptions) (*Fit, error) {
	return fitRows(ctx, rows, true, opts)
}

func fitRows(ctx context.Context, rows [][]float64, counts bool, opts FitOptions) (*Fit, error) {
	f := &Fit{opts: opts, isCounts: counts, Status: Interior, SigmaIdentified: true}
	if err := f.validateRows(rows); err != nil {
		return nil, err
	}
	if err := f.loadRows(rows); err != nil {
		return nil, err
	}
	f.objective.Context = ctx
	f.maximizeLikelihood()
	if f.objective.Err != nil {
		return nil, f.objective.Err
	}
	f.objective.Context = nil
	return f, nil
}

func (f *Fit) validateRows(rows [][]float64) error {
	if len(rows) == 0 {
		return errors.New("there are no samples to fit")
	}
	f.categoryCount = len(rows[0])
	if f.categoryCount == 0 {
		return errors.New("there are no categories to fit")
	}
	for k, row := range rows {
		if len(row) != f.categoryCount {
			return fmt.Errorf("row %d has %d values, and the first has %d", k+1, len(row), f.categoryCount)
		}
	}
	o := &f.opts
	switch t := o.Tilt.(type) {
	case nil, noTilt:
		o.Tilt = None()
		if o.FreeSigma {
			return errors.New("there is no sigma to estimate without a tilt; choose selection or exp-selection")
		}
	case selectionTilt:
		f.Sigma = float64(t)
	case expTilt:
		f.Sigma = float64(t)
	default:
		return fmt.Errorf(
			"cannot fit the tilt %s; the tilts that can be fitted are none, selection and exp-selection",
			t,
		)
	}
	if o.TwoStage && !o.FreeSigma {
		return errors.New("the two-stage fit estimates sigma; choose selection or exp-selection, with no value")
	}
	if o.Alpha != nil {
		if len(o.Alpha) != f.categoryCount {
			return fmt.Errorf("there are %d alphas for %d categories; give one for each", len(o.Alpha), f.categoryCount)
		}
		o.Alpha = slices.Clone(o.Alpha)
		fixed := append(slices.Clone(o.Alpha), 0) // a single category is allowed here
		for i := range o.Alpha {
			if f.isFree(i) {
				fixed[i] = 1
			}
		}
		if _, err := newFace(fixed, 0); err != nil {
			return err
		}
	}
	if o.FreeSigma {
		return nil
	}
	return o.Tilt.validateParameters(f.categoryCount)
}

func (f *Fit) isFree(column int) bool { return f.opts.Alpha == nil || math.IsNaN(f.opts.Alpha[column]) }

func (f *Fit) isFixedAtZero(column int) bool { return f.opts.Alpha != nil && f.opts.Alpha[column] == 0 }

// loadRows chooses the selected columns, and summarizes them.
func (f *Fit) loadRows(rows [][]float64) error {
	f.selectColumns(rows, func(i int) bool { return !f.isFixedAtZero(i) })
	if len(f.freeIndices) < f.categoryCount {
		if err := f.findInvalidCell(rows); err != nil {
			return err
		}
	}
	if !f.isCounts {
		stats := likelihood.NewFrequencyStatistics(f.rows)
		f.objective.Statistics = stats
		if stats == nil {
			return f.findInvalidCell(rows)
		}
		return nil
	}
	stats := likelihood.NewCountStatistics(f.rows)
	if stats == nil {
		return f.findInvalidCell(rows)
	}
	if stats.NonemptyRowCount == 0 {
		return errors.New("every count is 0, so there is nothing to fit")
	}
	used := make([]bool, f.categoryCount)
	for k, i := range f.freeIndices {
		used[i] = stats.ColumnSums[k] > 0 || !f.isFree(i) || f.opts.EqualAlpha
	}
	// With g = 1 - H a single category has no mass, so the optimizer must approach 0 in the other alphas.
	retained := len(slices.DeleteFunc(slices.Clone(f.freeIndices), func(i int) bool { return !used[i] }))
	if retained < len(f.freeIndices) && (retained > 1 || !f.isTiltZeroAtVertices()) {
		f.selectColumns(rows, func(i int) bool { return used[i] })
		stats = likelihood.NewCountStatistics(f.rows)
	}
	f.objective.Statistics = stats
	return nil
}

func (f *Fit) isTiltZeroAtVertices() bool {
	t, ok := f.opts.Tilt.(selectionTilt)
	return ok && t == -1 && !f.opts.FreeSigma
}

// selectColumns selects the columns for which use is true, and assigns optimization coordinates to their free alphas.
func (f *Fit) selectColumns(rows [][]float64, use func(column int) bool) {
	f.freeIndices = make([]int, 0, f.categoryCount)
	f.objective.CoordinateIndices = make([]int, 0, f.categoryCount)
	f.objective.FreeAlphaCount = 0
	for i := range f.categoryCount {
		if !use(i) {
			continue
		}
		coordinate := -1
		if f.isFree(i) {
			if f.objective.FreeAlphaCount == 0 || !f.opts.EqualAlpha {
				f.objective.FreeAlphaCount++
			}
			coordinate = f.objective.FreeAlphaCount - 1
		}
		f.freeIndices = append(f.freeIndices, i)
		f.objective.CoordinateIndices = append(f.objective.CoordinateIndices, coordinate)
	}
	f.rows = rows
	if len(f.freeIndices) < f.categoryCount {
		f.rows = tilted.NewMatrix(len(rows), len(f.freeIndices))
		for r, row := range rows {
			for k, i := range f.freeIndices {
				f.rows[r][k] = row[i]
			}
		}
	}
}

func (f *Fit) findInvalidCell(rows [][]float64) error {
	for r, row := range rows {
		for i, x := range row {
			problem := ""
			switch {
			case f.isCounts && !likelihood.IsCount(x):
				problem = fmt.Sprintf("%g is not a count; it must be a whole number, 0 or more", x)
			case !(x >= 0 && x <= 1e100):
				problem = fmt.Sprintf("%g is not a frequency", x)
			case f.isFixedAtZero(i) && x > 0:
				problem = fmt.Sprintf("%g is impossible, since this category's alpha is fixed at 0", x)
			case !f.isCounts && x == 0 && !f.isFixedAtZero(i):
				problem = "a frequency of 0 has no likelihood under a Dirichlet; fit the counts behind the frequencies, " +
					"merge this category with another, or leave out the row or the column"
			default:
				continue
			}
			return &CellError{r, i, problem}
		}
	}
	return nil
}

var errNoEstimate = errors.New("there is no finite estimate")

// Prior returns the fitted distribution, or an error if there is no finite estimate.
func (f *Fit) Prior() (*Dist, error) {
	if f.estimate == nil || f.Status == NoFiniteEstimate {
		return nil, errNoEstimate
	}
	return f.newDist(f.scatterValues(make([]float64, f.categoryCount), f.estimate.Alpha), f.estimate.TransformedSigma)
}

func (f *Fit) newDist(alpha []float64, transformedSigma float64) (*Dist, error) {
	return NewSeeded(alpha, f.getTilt(transformedSigma), f.opts.Seed)
}

func (f *Fit) getTilt(transformedSigma float64) Tilt {
	if f.opts.FreeSigma && f.objective.Family != nil {
		return replaceSigma(f.opts.Tilt, f.objective.Family.ComputeSigma(transformedSigma))
	}
	return f.opts.Tilt
}

// replaceSigma returns the tilt of the same kind with another sigma.
func replaceSigma(tilt Tilt, sigma float64) Tilt {
	switch tilt.(type) {
	case selectionTilt:
		return Selection(sigma)
	case expTilt:
		return ExpSelection(sigma)
	}
	return tilt
}

// newObjective returns a copy of f.objective, for use by one goroutine.
func (f *Fit) newObjective(ctx context.Context, freeSigma bool) *likelihood.Objective {
	objective := f.objective
	objective.Context = ctx
	objective.FreeSigma = freeSigma
	objective.Cost = 0
	return &objective
}
