package simplex

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/dirigo/dirigo/internal/parallel"
	"github.com/dirigo/dirigo/internal/tilted/likelihood"
)

// An Interval is a range of a parameter. Both ends are NaN if it is not known.
type Interval struct{ Lower, Upper float64 }

func newUnknownInterval() Interval { return Interval{math.NaN(), math.NaN()} }

// Intervals holds an interval for each parameter. A parameter that is fixed has its value at both ends.
type Intervals struct {
	Alpha []Interval // nil if they were too costly; see [FitOptions.Exhaustive]
	Total Interval   // the sum of alpha
	Sigma Interval
}

// maxIntervalCost limits the estimated nanoseconds that the intervals for alpha take.
const maxIntervalCost = 10e9

// Intervals returns intervals from the profile likelihood, at a level such as 0.95. They are about
// the joint maximum, for a two-stage fit too. An end of a parameter's range is included when the
// data do not rule it out, so an interval may run to 0, -1 or infinity.
func (f *Fit) Intervals(ctx context.Context, level float64) (*Intervals, error) {
	result, cost, err := f.computeTotalAndSigmaIntervals(ctx, level)
	if err != nil || !f.opts.Exhaustive && cost*float64(f.objective.FreeAlphaCount) > maxIntervalCost {
		return result, err
	}
	result.Alpha = make([]Interval, f.categoryCount)
	for i, a := range f.Alpha {
		result.Alpha[i] = Interval{a, a}
		if f.isFree(i) {
			result.Alpha[i] = newUnknownInterval()
		}
	}
	if !f.hasProfile() {
		return result, nil
	}
	coordinateIntervals := make([]Interval, f.objective.FreeAlphaCount)
	err = parallel.RunTasks(ctx, f.opts.Threads, len(coordinateIntervals), func(_, c int) (err error) {
		coordinateIntervals[c], _, err = f.computeAlphaInterval(ctx, level, c)
		return err
	})
	for k, c := range f.objective.CoordinateIndices {
		if c >= 0 {
			result.Alpha[f.freeIndices[k]] = coordinateIntervals[c]
		}
	}
	return result, err
}

func (f *Fit) hasProfile() bool { return f.jointMaximum != nil && !math.IsInf(f.LogLik, 0) }

// computeTotalAndSigmaIntervals returns the intervals for sigma and the sum of alpha, and the estimated cost of the
// latter.
func (f *Fit) computeTotalAndSigmaIntervals(
	ctx context.Context,
	level float64,
) (result *Intervals, cost float64, err error) {
	if err := checkLevels(level); err != nil {
		return nil, 0, err
	}
	result = &Intervals{Total: newUnknownInterval(), Sigma: Interval{f.Sigma, f.Sigma}}
	if f.opts.FreeSigma {
		result.Sigma = newUnknownInterval()
	}
	if !f.hasProfile() {
		return result, 0, nil
	}
	result.Total, cost, err = f.computeAlphaInterval(ctx, level, -1)
	if err == nil && f.profile != nil {
		result.Sigma, err = f.computeSigmaInterval(ctx, level)
	}
	return result, cost, err
}

// computeAlphaInterval profiles one coordinate of f.objective, or the sum of alpha if coordinate is -1.
func (f *Fit) computeAlphaInterval(ctx context.Context, level float64, coordinate int) (Interval, float64, error) {
	objective := f.newObjective(ctx, f.opts.FreeSigma && f.objective.Family != nil)
	objective.Tolerance = 1e-7
	objective.CoordinateIndices = slices.Clone(objective.CoordinateIndices)
	var profiledIndices []int
	var fixed, center float64
	for k, c := range f.objective.CoordinateIndices {
		switch {
		case c >= 0 && coordinate < 0:
			profiledIndices = append(profiledIndices, k)
			center += f.jointMaximum.Alpha[k]
		case c >= 0 && c == coordinate:
			profiledIndices = append(profiledIndices, k)
			center = f.jointMaximum.Alpha[k]
			objective.CoordinateIndices[k] = -1
		case coordinate < 0:
			fixed += f.jointMaximum.Alpha[k]
		case c > coordinate:
			objective.CoordinateIndices[k]--
		}
	}
	if profiledIndices == nil {
		return Interval{fixed, fixed}, 0, nil
	}
	if coordinate >= 0 {
		objective.FreeAlphaCount--
	}
	findEndpoint := func(bound float64) float64 {
		last := f.jointMaximum
		x := findIntervalEndpoint(
			math.Log(max(center, likelihood.MinAlpha)),
			math.Log(bound),
			0.2,
			f.jointMaximum.Value,
			level,
			func(x float64) (value, slope float64) {
				alpha := slices.Clone(last.Alpha)
				if f.untiltedMaximum != nil {
					alpha = objective.ResetDivergedAlpha(alpha, f.untiltedMaximum.Alpha)
				}
				ratio := math.Exp(x) / alpha[profiledIndices[0]]
				if coordinate < 0 {
					objective.FixedTotal = math.Exp(x)
				} else if f.Status == NoFiniteEstimate {
					alpha = f.scaleFreeAlpha(alpha, ratio)
				}
				for _, k := range profiledIndices {
					if coordinate >= 0 {
						alpha[k] = math.Exp(x)
					}
				}
				last = objective.MaximizeWithRestarts(alpha, last.TransformedSigma)
				for _, k := range profiledIndices {
					slope += last.Alpha[k] * last.AlphaGradient[k]
				}
				return last.Value, slope
			},
		)
		if x == math.Log(bound) {
			return fixed + math.Pow(bound, math.Inf(1)) // 0 or +Inf
		}
		return fixed + math.Exp(x)
	}
	interval := Interval{findEndpoint(100 * likelihood.MinAlpha), math.Inf(1)}
	if f.limitFrequencies == nil {
		interval.Upper = findEndpoint(max(1e12, 100*center))
	}
	return interval, objective.Cost, objective.Err
}

// findIntervalEndpoint searches from a point inside the confidence set toward bound, and returns where the profile
// likelihood leaves the set, or bound. It uses Newton's method on √(2·(maximum - value)), which is nearly linear.
func findIntervalEndpoint(
	from, bound, step, maximum, level float64,
	profile func(x float64) (value, slope float64),
) float64 {
	target := distuv.UnitNormal.Quantile((1 + level) / 2)
	direction := math.Copysign(1, bound-from)
	maxDistance := math.Abs(bound - from)
	if maxDistance < 1e-9 {
		return bound
	}
	inside := 0.0
	outside := math.Inf(1)
	distance := min(step, maxDistance)
	for range 80 {
		value, slope := profile(from + direction*distance)
		root := math.Sqrt(2 * max(maximum-value, 0))
		if root < target {
			inside = distance
		} else {
			outside = distance
		}
		if inside == maxDistance {
			return bound
		}
		next := distance - (target-root)*root/(direction*slope)
		if math.Abs(root-target) < 2e-3 && next >= inside && next <= outside || outside-inside < 1e-7 {
			return from + direction*min(max(next, inside), outside, maxDistance)
		}
		if !(next > inside && next < outside) || root < 0.02 {
			next = (inside + outside) / 2
		}
		distance = min(next, maxDistance, distance+max(3*step, min(3*distance, 2.5)))
	}
	return from + direction*distance
}

// computeSigmaInterval spans the whole confidence set, which may be disconnected.
func (f *Fit) computeSigmaInterval(ctx context.Context, level float64) (Interval, error) {
	objective := f.newObjective(ctx, false)
	z := distuv.UnitNormal.Quantile((1 + level) / 2)
	objective.Tolerance = 1e-8
	inside := slices.DeleteFunc(
		slices.Clone(f.profile),
		func(point *likelihood.Point) bool { return point.Value < f.jointMaximum.Value-z*z/2 },
	)
	if len(inside) == 0 {
		return newUnknownInterval(), nil
	}
	lo, hi := objective.Family.GetBounds()
	findEndpoint := func(last *likelihood.Point, bound float64) float64 {
		transformedSigma := findIntervalEndpoint(
			last.TransformedSigma,
			bound,
			(hi-lo)/50,
			f.jointMaximum.Value,
			level,
			func(transformedSigma float64) (value, slope float64) {
				last = objective.MaximizeFrom(
					objective.ResetDivergedAlpha(last.Alpha, f.getInitialAlpha()),
					min(max(transformedSigma, lo), hi),
				)
				return last.Value, last.TransformedSigmaSlope
			},
		)
		_, isExpFamily := objective.Family.(*likelihood.ExpFamily)
		if isExpFamily && transformedSigma == bound {
			return math.Copysign(math.Inf(1), bound)
		}
		return objective.Family.ComputeSigma(transformedSigma)
	}
	return Interval{findEndpoint(inside[0], lo), findEndpoint(inside[len(inside)-1], hi)}, objective.Err
}

// A ProfilePoint is the highest log-likelihood at one sigma, and the alpha that gives it.
type ProfilePoint struct {
	Sigma, LogLik float64
	Alpha         []float64
}

// SigmaProfile returns the profile likelihood at about n values of sigma, in increasing order, with
// the estimate among them. Under [Selection] they run from -1 to +Inf. Under [ExpSelection] they
// run past the 95% interval, or to the search limit.
func (f *Fit) SigmaProfile(ctx context.Context, n int) ([]ProfilePoint, error) {
	switch {
	case !f.opts.FreeSigma:
		return nil, errors.New("sigma was not estimated, so it has no profile")
	case f.profile == nil:
		return nil, errNoEstimate
	}
	transformedSigmas := floats.Span(
		make([]float64, min(max(n, 2), 10_000)),
		f.profile[0].TransformedSigma,
		f.profile[len(f.profile)-1].TransformedSigma,
	)
	transformedSigmas[len(transformedSigmas)-1] = f.profile[len(f.profile)-1].TransformedSigma
	transformedSigmas = slices.Compact(
		slices.Sorted(
			slices.Values(
				append(transformedSigmas, f.jointMaximum.TransformedSigma, f.objective.Family.TransformSigma(0)),
			),
		),
	)
	profile := make([]ProfilePoint, len(transformedSigmas))
	err := parallel.RunTasks(ctx, f.opts.Threads, len(transformedSigmas), func(_, k int) error {
		objective := f.newObjective(ctx, false)
		objective.Tolerance = 1e-9
		nearest := slices.MinFunc(f.profile, func(p, q *likelihood.Point) int {
			return cmp.Compare(
				math.Abs(p.TransformedSigma-transformedSigmas[k]),
				math.Abs(q.TransformedSigma-transformedSigmas[k]),
			)
		})
		point := objective.MaximizeFrom(
			objective.ResetDivergedAlpha(nearest.Alpha, f.getInitialAlpha()),
			transformedSigmas[k],
		)
		profile[k] = ProfilePoint{
			objective.Family.ComputeSigma(point.TransformedSigma),
			point.Value,
			f.scatterValues(make([]float64, f.categoryCount), point.Alpha),
		}
		return objective.Err
	})
	return profile, err
}
