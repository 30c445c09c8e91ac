package simplex

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/dirigo/dirigo/internal/parallel"
	"github.com/dirigo/dirigo/internal/tilted"
)

var errNotCounts = errors.New("only counts have a posterior for each sample")

// newPosterior returns one row's posterior, on the selected columns.
func (f *Fit) newPosterior(row int, alpha []float64, transformedSigma float64) (*Dist, error) {
	return f.newDist(floats.AddTo(make([]float64, len(alpha)), alpha, f.rows[row]), transformedSigma)
}

// Means returns each sample's shrunken frequencies: its posterior mean under the fitted prior, or
// the limit of that when there is no finite estimate.
func (f *Fit) Means(ctx context.Context) ([][]float64, error) {
	if !f.isCounts {
		return nil, errNotCounts
	}
	means := tilted.NewMatrix(len(f.rows), f.categoryCount)
	point := cmp.Or(f.estimate, f.jointMaximum)
	_, isUntilted := f.opts.Tilt.(noTilt)
	err := parallel.RunTasks(ctx, f.opts.Threads, len(f.rows), func(_, r int) error {
		row := f.rows[r]
		switch {
		case f.limitFrequencies != nil:
			f.scatterValues(means[r], f.limitFrequencies)
		case f.estimate == nil && floats.Sum(row) > 0: // alpha goes to 0
			f.scatterValues(means[r], tilted.Dirichlet(row).ComputeMean())
		case isUntilted || f.estimate == nil:
			total := floats.Sum(point.Alpha) + floats.Sum(row)
			for k, i := range f.freeIndices {
				means[r][i] = (point.Alpha[k] + row[k]) / total
			}
		default:
			posterior, err := f.newPosterior(r, point.Alpha, point.TransformedSigma)
			if err != nil {
				return err
			}
			f.scatterValues(means[r], posterior.Mean())
		}
		return nil
	})
	return means, err
}

// SampleIntervals returns each sample's central posterior interval for each frequency, at a level such as 0.95. They
// treat the fitted prior as known; [Fit.Hierarchical] accounts for its uncertainty. They are NaN when there is no
// finite estimate, since the limiting intervals would have zero width.
func (f *Fit) SampleIntervals(ctx context.Context, level float64) ([][]Interval, error) {
	if !f.isCounts {
		return nil, errNotCounts
	}
	if err := checkLevels(level); err != nil {
		return nil, err
	}
	intervals := make([][]Interval, len(f.rows))
	err := parallel.RunTasks(ctx, f.opts.Threads, len(f.rows), func(_, r int) error {
		if f.Status == NoFiniteEstimate || len(f.freeIndices) == 1 {
			intervals[r] = slices.Repeat([]Interval{newUnknownInterval()}, f.categoryCount)
			return nil
		}
		posterior, err := f.newPosterior(r, f.estimate.Alpha, f.estimate.TransformedSigma)
		if err != nil {
			return err
		}
		endpoints, err := posterior.Quantiles((1-level)/2, math.Nextafter((1+level)/2, 0))
		if err != nil {
			return err
		}
		intervals[r] = f.scatterIntervals(endpoints)
		return nil
	})
	return intervals, err
}

// scatterIntervals builds intervals from the endpoints for the selected columns. Other columns get [0, 0].
func (f *Fit) scatterIntervals(endpoints [][]float64) []Interval {
	intervals := make([]Interval, f.categoryCount)
	for k, i := range f.freeIndices {
		intervals[i] = Interval{endpoints[0][k], endpoints[1][k]}
	}
	return intervals
}
