package dpmix

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/integrate"
	"gonum.org/v1/gonum/interp"

	"github.com/dirigo/dirigo/density"
	"github.com/dirigo/dirigo/internal/preprocess"
	"github.com/dirigo/dirigo/mcmc"
)

// needsSeparateFit reports whether a scored subject with data d lies where the population has no information on it.
func (m *Model) needsSeparateFit(subject density.Subject, d *preprocess.Data) bool {
	return hasValues(d) && !m.preprocessor.CanRepresent(subject.Sample, d) &&
		!preprocess.AreConstant([]density.Subject{subject})
}

// fitSeparately sets a scored subject's estimate from a one-level fit on its own working scale, and returns the grid of
// its curves. It returns nil diagnostics if the subject cannot be fitted alone.
func (summarizer *estimator) fitSeparately(
	ctx context.Context,
	result *Result,
	index int,
	subject density.Subject,
	d *preprocess.Data,
) (*mcmc.Diagnostics, []float64) {
	m := summarizer.model
	opts := Options{Limits: m.Limits(), RunOptions: summarizer.opts}
	opts.Threads, opts.Progress = 1, nil
	bounds := m.GetBounds()
	if _, isOutside := preprocess.FindValueOutside(subject.Sample, bounds, m.Limits()); !isOutside {
		opts.Bounds = &bounds
	}
	separate, err := Fit(ctx, []density.Subject{subject}, opts)
	if err != nil {
		return nil, nil
	}
	e := separate.Subjects[0]
	if m.Metric == density.GoodnessOfFit {
		e.Distance, e.PDistance = summarizer.testGoodnessOfFit(subject.Name, d)
	} else {
		e.Distance = m.computeDistanceFrom(separate.Model)
		e.PDistance = computePValue(m.nullDistances, e.Distance)
	}
	result.Subjects[index] = e
	if result.Draws != nil {
		columns := separate.Draws.subjects[0]
		for i := range columns[0] {
			columns[0][i] = float32(e.Distance)
		}
		result.Draws.subjects[index] = columns
	}
	return &separate.Diagnostics, separate.Grid
}

// computeDistanceFrom returns the distance from another model's common distribution to this one's.
func (m *Model) computeDistanceFrom(other *Model) float64 {
	cdf := other.grid.NewCDF(other.common)
	masses := other.commonPointMasses.addToCurve(m.grid, m.grid.ProjectCDF(func(x float64) float64 {
		return cdf.GetProbability(other.preprocessor.Transform.ApplyForward(x))
	}))
	distance := m.newDistanceCalculator(m.grid, &preprocess.Data{}).
		ComputeDistance(masses, m.commonPointMasses.addToCurve(m.grid, m.common), make([]float32, 2*len(masses)))
	if m.Metric == density.Wasserstein { // the projection moved the mass beyond the grid to its ends
		for j, mass := range other.commonPointMasses.addToCurve(other.grid, other.common)[:len(other.grid.X)] {
			x := other.grid.X[j]
			distance += float64(mass) * max(m.grid.X[0]-x, x-m.grid.X[len(m.grid.X)-1], 0)
		}
	}
	return distance
}

// mergeGrids resamples every curve onto one grid. separateGrids holds, for each subject, the grid of its separate fit or nil.
func (r *Result) mergeGrids(separateGrids [][]float64) {
	separateCount := 0
	for _, nodes := range separateGrids {
		separateCount += min(len(nodes), 1)
	}
	if separateCount == 0 {
		return
	}
	// The density drops to 0 at the ends of the model's grid, which may be bounds.
	merged := slices.Concat([]float64{math.Nextafter(r.Grid[0], math.Inf(-1))}, r.Grid,
		[]float64{math.Nextafter(r.Grid[len(r.Grid)-1], math.Inf(1))})
	for _, nodes := range separateGrids {
		merged = addNodes(merged, nodes, max(32, 8192/separateCount))
	}
	resampleCurves(r.Grid, merged, &r.Common)
	for i := range r.Subjects {
		e, nodes := &r.Subjects[i], separateGrids[i]
		if nodes == nil {
			nodes = r.Grid
		}
		if e.Density != nil {
			resampleCurves(nodes, merged, &e.Density, &e.Lower, &e.Upper)
		}
	}
	r.Grid = merged
}

// addNodes returns merged with up to maxCount of nodes added, wherever merged is less than half as fine as they are.
func addNodes(merged, nodes []float64, maxCount int) []float64 {
	if nodes == nil {
		return merged
	}
	stride := 1 + len(nodes)/maxCount
	last := len(nodes) - 1
	added := []float64{
		math.Nextafter(nodes[0], math.Inf(-1)), nodes[0], nodes[last], math.Nextafter(nodes[last], math.Inf(1)),
	}
	for j := stride; j < last; j += stride {
		k, _ := slices.BinarySearch(merged, nodes[j])
		if k == 0 || k == len(merged) || merged[k]-merged[k-1] > 2*(nodes[j]-nodes[j-stride]) {
			added = append(added, nodes[j])
		}
	}
	merged = append(merged, added...)
	slices.Sort(merged)
	return slices.Compact(merged)
}

// resampleCurves linearly interpolates curves from one grid to another, with 0 outside the first. It rescales them
// all so that the first keeps its integral.
func resampleCurves(from, to []float64, curves ...*[]float64) {
	integral := integrate.Trapezoidal(from, *curves[0])
	for _, curve := range curves {
		var interpolator interp.PiecewiseLinear
		_ = interpolator.Fit(from, *curve) // it always returns nil
		*curve = make([]float64, len(to))
		for j, x := range to {
			if x >= from[0] && x <= from[len(from)-1] {
				(*curve)[j] = max(interpolator.Predict(x), 0)
			}
		}
	}
	resampledIntegral := integrate.Trapezoidal(to, *curves[0])
	for _, curve := range curves {
		if resampledIntegral > 0 {
			floats.Scale(integral/resampledIntegral, *curve)
		}
	}
}
