package preprocess

import (
	"math"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/dirigo/dirigo/density"
)

// boundedScale maps the range between a transform's bounds onto the real line: by the probit of the relative position
// if both are finite, and otherwise by the logarithm of the distance to the bound. A jump or a pole at a bound then
// becomes a smooth tail.
const boundedScale density.Scale = "bounded"

// GetBounds returns the range outside which the density is 0.
func (t Transform) GetBounds() density.Bounds {
	return density.Bounds{
		Lower: getValueOrDefault(t.Lower, math.Inf(-1)),
		Upper: getValueOrDefault(t.Upper, math.Inf(1)),
	}
}

// IsBoundedScale reports whether the bounds map to infinity on the working scale.
func (t Transform) IsBoundedScale() bool { return t.Scale == boundedScale }

func (t *Transform) setBounds(bounds density.Bounds) {
	if !math.IsInf(bounds.Lower, 0) {
		t.Lower = &bounds.Lower
	}
	if !math.IsInf(bounds.Upper, 0) {
		t.Upper = &bounds.Upper
	}
}

func (t Transform) applyBoundedForward(x float64) float64 {
	switch {
	case t.Upper == nil:
		return math.Log(max(x-*t.Lower, 0))
	case t.Lower == nil:
		return -math.Log(max(*t.Upper-x, 0))
	case x-*t.Lower < *t.Upper-x:
		return distuv.UnitNormal.Quantile(max(x-*t.Lower, 0) / (*t.Upper - *t.Lower))
	}
	return -distuv.UnitNormal.Quantile(max(*t.Upper-x, 0) / (*t.Upper - *t.Lower))
}

func (t Transform) applyBoundedInverse(y float64) float64 {
	switch {
	case t.Upper == nil:
		return *t.Lower + math.Exp(y)
	case t.Lower == nil:
		return *t.Upper - math.Exp(-y)
	case y < 0:
		return *t.Lower + (*t.Upper-*t.Lower)*distuv.UnitNormal.CDF(y)
	}
	return *t.Upper - (*t.Upper-*t.Lower)*distuv.UnitNormal.CDF(-y)
}

// computeBoundedSlope returns the derivative of applyBoundedForward, or 0 at a bound.
func (t Transform) computeBoundedSlope(x float64) float64 {
	y := t.applyBoundedForward(x)
	switch {
	case math.IsInf(y, 0):
		return 0
	case t.Upper == nil:
		return 1 / (x - *t.Lower)
	case t.Lower == nil:
		return 1 / (*t.Upper - x)
	}
	return 1 / ((*t.Upper - *t.Lower) * distuv.UnitNormal.Prob(y))
}

// GetInterior returns the range of values that the transform resolves: the bounds, inset on the bounded scale by the
// resolution of double precision.
func (t Transform) GetInterior() density.Bounds {
	interior := t.GetBounds()
	if t.IsBoundedScale() && t.Lower != nil {
		interior.Lower += max(1e-13*math.Abs(interior.Lower), 1e-100)
	}
	if t.IsBoundedScale() && t.Upper != nil {
		interior.Upper -= max(1e-13*math.Abs(interior.Upper), 1e-100)
	}
	return interior
}

// widenAtBounds replaces each value at a bound of the bounded scale by the interval from the bound to halfway to the
// nearest other value, which has one finite end on the working scale.
func (t Transform) widenAtBounds(intervals []density.Interval) {
	bounds, interior := t.GetBounds(), t.GetInterior()
	center := t.ApplyInverse(0)
	lowest, highest := center, center
	for _, interval := range intervals {
		for _, x := range [2]float64{interval.Lower, interval.Upper} {
			if x > interior.Lower && x < interior.Upper {
				lowest, highest = min(lowest, x), max(highest, x)
			}
		}
	}
	for j := range intervals {
		interval := &intervals[j]
		switch {
		case interval.Upper <= interior.Lower:
			interval.Lower, interval.Upper = bounds.Lower, (interior.Lower+lowest)/2
		case interval.Lower >= interior.Upper:
			interval.Lower, interval.Upper = (interior.Upper+highest)/2, bounds.Upper
		case interval.Lower <= interior.Lower && interval.Upper >= interior.Upper: // it would have no finite end
			interval.Lower, interval.Upper = t.ApplyInverse(-3), t.ApplyInverse(3)
		}
	}
}

// fitBoundedTransform returns the bounded scale, standardized for data that are in their original units. It reports
// false if they have no spread inside the bounds.
func fitBoundedTransform(bounds density.Bounds, data []*Data) (Transform, bool) {
	t := Transform{Scale: boundedScale, Spread: 1}
	t.setBounds(bounds)
	interior := t.GetInterior()
	subjects := make([][]density.Interval, len(data))
	for i, d := range data {
		for _, interval := range d.Intervals {
			interval.Lower, interval.Upper = max(interval.Lower, bounds.Lower), min(interval.Upper, bounds.Upper)
			if interval.Upper > interior.Lower && interval.Lower < interior.Upper {
				subjects[i] = append(subjects[i], interval)
			}
		}
	}
	sorted, _ := computePooledQuantiles(subjects)
	if len(sorted) == 0 {
		return t, false
	}
	for i, x := range sorted {
		sorted[i] = min(max(x, interior.Lower), interior.Upper)
	}
	t = t.fitCenterAndSpread(sorted)
	return t, t.Spread > 0 && !math.IsInf(t.Spread, 0)
}
