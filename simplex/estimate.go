package simplex

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/dirigo/dirigo/internal/tilted/likelihood"
)

// maximizeLikelihood maximizes the untilted and then the tilted likelihood, and classifies the result.
func (f *Fit) maximizeLikelihood() {
	f.Alpha = make([]float64, f.categoryCount)
	if !f.maximizeUntilted() {
		return
	}
	f.jointMaximum = f.untiltedMaximum
	_, untilted := f.opts.Tilt.(noTilt)
	if !untilted {
		f.maximizeTilted()
	}
	if f.objective.Err != nil || f.tryMultinomialLimit(f.jointMaximum) {
		return
	}
	f.estimate = f.jointMaximum
	if f.opts.TwoStage {
		if f.tryMultinomialLimit(f.untiltedMaximum) {
			return
		}
		f.estimate = f.runSecondStage()
	}
	f.recordEstimate()
}

// applyFixedAlpha overwrites the alphas that are not free with their values.
func (f *Fit) applyFixedAlpha(alpha []float64) []float64 {
	for k, i := range f.freeIndices {
		if !f.isFree(i) {
			alpha[k] = f.opts.Alpha[i]
		}
	}
	return alpha
}

func (f *Fit) scaleFreeAlpha(p []float64, total float64) []float64 {
	return f.applyFixedAlpha(floats.ScaleTo(make([]float64, len(p)), total, p))
}

// maximizeUntilted finds the untilted maximum. It returns false if the data are degenerate, and the result is already
// recorded.
func (f *Fit) maximizeUntilted() bool {
	allFree := !slices.Contains(f.objective.CoordinateIndices, -1)
	if len(f.freeIndices) == 1 {
		f.recordSingleCategory()
		return false
	}
	if stats, ok := f.objective.Statistics.(*likelihood.FrequencyStatistics); ok {
		start, deficit := stats.EstimateInitialAlpha(f.opts.EqualAlpha)
		if allFree && deficit < 1e-14 {
			f.recordLimit(
				math.Inf(1),
				math.Inf(1),
				"the samples do not vary, so the likelihood grows without bound as alpha does; the limit is a point mass at their frequencies",
			)
			return false
		}
		if !allFree { // the fixed alphas set the scale
			fixed := slices.Index(f.objective.CoordinateIndices, -1)
			floats.Scale(max(f.opts.Alpha[f.freeIndices[fixed]], 0.1)/start[fixed], start)
		}
		f.untiltedMaximum = f.objective.MaximizeFrom(f.applyFixedAlpha(start), 0)
		return true
	}
	stats := f.objective.Statistics.(*likelihood.CountStatistics)
	pooled := stats.ComputePooledFrequencies(f.opts.EqualAlpha)
	if allFree && !stats.HasPolymorphicRow && !f.isTiltZeroAtVertices() {
		f.recordMonomorphicLimit(stats.NonemptyRowCount)
		return false
	}
	f.untiltedMaximum = f.objective.MaximizeFrom(f.scaleFreeAlpha(pooled, stats.EstimateTotalByMoments(pooled)), 0)
	// The likelihood can have a second local maximum along the scale of alpha.
	limit, _ := stats.ApproximateLogMultinomial(pooled)
	if f.objective.FreeAlphaCount > 0 && (stats.CountTerms() < 2000 || f.untiltedMaximum.Value < limit+10) {
		for total := 0.01; total < 1e10; total *= 10 {
			point := f.objective.NewPoint(f.scaleFreeAlpha(pooled, total), 0)
			f.objective.EvaluatePoint(point)
			if point.Value > f.untiltedMaximum.Value-2 &&
				math.Abs(math.Log(floats.Sum(point.Alpha)/floats.Sum(f.untiltedMaximum.Alpha))) > 2 &&
				total < 1e7 ||
				point.Value > f.untiltedMaximum.Value+point.RoundingError {
				f.untiltedMaximum = likelihood.SelectHigherPoint(
					f.untiltedMaximum,
					f.objective.MaximizeFrom(point.Alpha, 0),
				)
			}
		}
	}
	return true
}

// getInitialAlpha returns the untilted estimate, scaled down if it has diverged.
func (f *Fit) getInitialAlpha() []float64 {
	total := floats.Sum(f.untiltedMaximum.Alpha)
	upperLimit := math.Inf(1)
	if stats, ok := f.objective.Statistics.(*likelihood.CountStatistics); ok {
		upperLimit = 10 * floats.Sum(stats.ColumnSums)
	}
	return f.scaleFreeAlpha(f.untiltedMaximum.Alpha, min(1, upperLimit/total))
}

// newFamily returns nil without a tilt.
func (f *Fit) newFamily(typical []float64, threads int) likelihood.Family {
	switch f.opts.Tilt.(type) {
	case selectionTilt:
		return likelihood.NewLinearFamily(f.rows, f.isCounts, typical)
	case expTilt:
		return likelihood.NewExpFamily(f.rows, f.isCounts, threads)
	}
	return nil
}

func (f *Fit) maximizeTilted() {
	start := f.getInitialAlpha()
	f.objective.Family = f.newFamily(start, f.opts.Threads)
	if !f.opts.FreeSigma {
		f.jointMaximum = f.objective.MaximizeFrom(start, f.objective.Family.TransformSigma(f.Sigma))
		return
	}
	f.jointMaximum, f.profile = f.objective.MaximizeOverSigma(start)
	lo, hi := f.profile[0], f.profile[len(f.profile)-1]
	f.SigmaIdentified = min(lo.Value, hi.Value) < f.jointMaximum.Value-likelihood.HalfChiSquare95
}

func (f *Fit) runSecondStage() *likelihood.Point {
	objective := f.newObjective(f.objective.Context, false)
	objective.CoordinateIndices = slices.Repeat([]int{-1}, len(f.freeIndices))
	objective.FreeAlphaCount = 0
	best, _ := objective.MaximizeOverSigma(f.untiltedMaximum.Alpha)
	f.objective.Err = objective.Err
	return best
}

// recordEstimate sets the exported fields from f.estimate, and detects estimates on a boundary.
func (f *Fit) recordEstimate() {
	point := f.estimate
	f.scatterValues(f.Alpha, point.Alpha)
	f.LogLik = point.Value
	for k, a := range point.Alpha {
		if f.objective.CoordinateIndices[k] >= 0 && a < 1e4*likelihood.MinAlpha {
			f.Alpha[f.freeIndices[k]] = 0
			f.Status = Boundary
			f.Note = "the likelihood is highest as an alpha falls to 0, the end of its range"
		}
	}
	if f.objective.FreeAlphaCount == 0 && slices.ContainsFunc(f.opts.Alpha, math.IsNaN) {
		f.Status = Boundary
		f.Note = "the categories with a free alpha are never seen, so their alphas are 0"
	}
	if !f.opts.FreeSigma {
		return
	}
	f.Sigma = f.objective.Family.ComputeSigma(point.TransformedSigma)
	lo, hi := f.objective.Family.GetBounds()
	if exp, ok := f.objective.Family.(*likelihood.ExpFamily); ok {
		f.classifyExpEstimate(exp, point.TransformedSigma == lo || point.TransformedSigma == hi)
	} else if point.TransformedSigma == lo {
		f.Status = Boundary
		f.Note = "sigma is -1, the lower end of its range, where g = 1 - H"
	} else if point.TransformedSigma == hi {
		f.Status = Boundary
		f.Note = "sigma is +inf, the upper end of its range, where g = H"
	}
}
