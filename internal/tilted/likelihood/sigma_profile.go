package likelihood

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// MaximizeOverSigma profiles the likelihood over a grid of sigma, outward from 0, and then maximizes jointly from each
// local maximum. It returns the best point, and the sorted profile including those maxima.
func (s *Objective) MaximizeOverSigma(start []float64) (best *Point, profile []*Point) {
	s.Tolerance = 1e-5
	origin := s.MaximizeFrom(start, s.Family.TransformSigma(0))
	profile = []*Point{origin}
	ascentDirection := math.Copysign(1, origin.TransformedSigmaSlope)
	for _, direction := range []float64{ascentDirection, -ascentDirection} {
		_, isExpFamily := s.Family.(*ExpFamily)
		if isExpFamily {
			profile = s.extendProfile(profile, start, direction)
			continue
		}
		point := origin
		for _, transformedSigma := range buildLinearGrid(origin.TransformedSigma, direction) {
			point = s.MaximizeFrom(s.ResetDivergedAlpha(point.Alpha, start), transformedSigma)
			profile = append(profile, point)
		}
	}
	compareBySigma := func(p, q *Point) int { return cmp.Compare(p.TransformedSigma, q.TransformedSigma) }
	slices.SortFunc(profile, compareBySigma)
	s.Tolerance = 0
	s.FreeSigma = true
	grid := slices.Clone(profile)
	maximum := findHighestPoint(profile)
	for k, point := range grid {
		// The ascent direction brackets a maximum if the adjacent grid point there is lower.
		next := k + int(math.Copysign(1, point.TransformedSigmaSlope))
		isAtBound := next < 0 || next == len(grid)
		isStationary := math.Abs(point.TransformedSigmaSlope) < 1e-7
		if point == maximum ||
			point.Value > maximum.Value-3*HalfChiSquare95 && !isStationary &&
				(isAtBound || grid[next].Value <= point.Value) {
			peak := s.MaximizeFrom(point.Alpha, point.TransformedSigma)
			profile = append(profile, peak)
			best = SelectHigherPoint(cmp.Or(best, peak), peak)
		}
	}
	s.FreeSigma = false
	slices.SortFunc(profile, compareBySigma)
	return best, profile
}

func findHighestPoint(points []*Point) *Point {
	return slices.MaxFunc(points, func(p, q *Point) int { return cmp.Compare(p.Value, q.Value) })
}

// buildLinearGrid returns the transformed sigmas of a LinearFamily from origin to the bound in direction.
func buildLinearGrid(origin, direction float64) []float64 {
	grid := []float64{0, 0.01, 0.04, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.96, 0.99, 1}
	if direction < 0 {
		slices.Reverse(grid)
	}
	return slices.DeleteFunc(grid, func(w float64) bool { return (w-origin)*direction <= 0 })
}

// maxProfileDrop is the decrease from the maximum at which the profile of exp(σH) ends. Large |σ| is expensive, and
// for frequencies the profile is concave.
const maxProfileDrop = HalfChiSquare95 + 0.5

// extendProfile extends the profile of exp(σH) from its first point, the origin, in one direction.
func (s *Objective) extendProfile(profile []*Point, start []float64, direction float64) []*Point {
	s.Tolerance = 1e-3
	_, end := s.Family.GetBounds()
	previous, point := profile[0], profile[0]
	for size := 0.0; size < end && s.Err == nil; {
		step := 1.0
		decrease := findHighestPoint(profile).Value - point.Value
		slope := point.TransformedSigmaSlope * direction
		if decrease > maxProfileDrop && slope < 0 {
			break
		}
		if slope < 0 { // the decrease is about quadratic in σ, so step slightly beyond maxProfileDrop
			step = min(step, 0.5*math.Log1p(2*(maxProfileDrop+0.7-decrease)/-slope))
		}
		size = min(size+max(step, 0.1), end)
		computeSigma := s.Family.ComputeSigma
		sigma := computeSigma(point.TransformedSigma)
		multiple := (computeSigma(size*direction) - sigma) / (sigma - computeSigma(previous.TransformedSigma))
		alpha := s.ResetDivergedAlpha(extrapolateAlpha(previous, point, multiple), start)
		next := s.MaximizeFrom(alpha, size*direction)
		previous = point
		point = next
		profile = append(profile, next)
	}
	return profile
}

// extrapolateAlpha returns point.Alpha + multiple·(point.Alpha - previous.Alpha), with a lower limit. Under exp(σH)
// the optimal alphas are nearly linear in sigma.
func extrapolateAlpha(previous, point *Point, multiple float64) []float64 {
	alpha := slices.Clone(point.Alpha)
	for i, a := range alpha {
		if a != previous.Alpha[i] {
			alpha[i] = max(a+multiple*(a-previous.Alpha[i]), a/4)
		}
	}
	return alpha
}

// ResetDivergedAlpha returns a copy of alpha in which free values that diverged to 0 or infinity are reset from
// initialAlpha. The gradient vanishes in those limits, so the optimizer cannot return from them.
func (s *Objective) ResetDivergedAlpha(alpha, initialAlpha []float64) []float64 {
	hasDiverged := floats.Sum(alpha) > 1e4*(floats.Sum(initialAlpha)+1)
	alpha = slices.Clone(alpha)
	for i, c := range s.CoordinateIndices {
		if c >= 0 && hasDiverged {
			alpha[i] = initialAlpha[i]
		} else if c >= 0 {
			alpha[i] = max(alpha[i], 1e-3*min(initialAlpha[i], 1))
		}
	}
	return alpha
}

// HalfChiSquare95 is the drop in log-likelihood at the ends of a 95% profile interval.
const HalfChiSquare95 = 1.920729410347062

// SelectHigherPoint returns second if its value exceeds that of first by more than rounding error, and first
// otherwise.
func SelectHigherPoint(first, second *Point) *Point {
	if second.Value > first.Value+max(first.RoundingError, second.RoundingError) {
		return second
	}
	return first
}

// MaximizeWithRestarts is MaximizeFrom, and under 1 + σH it also restarts from both bounds of sigma, which may be
// local maxima.
func (s *Objective) MaximizeWithRestarts(alpha []float64, transformedSigma float64) *Point {
	best := s.MaximizeFrom(alpha, transformedSigma)
	_, isLinear := s.Family.(*LinearFamily)
	if isLinear && s.FreeSigma {
		for _, end := range []float64{0, 1} {
			if end != best.TransformedSigma {
				best = SelectHigherPoint(best, s.MaximizeFrom(best.Alpha, end))
			}
		}
	}
	return best
}
