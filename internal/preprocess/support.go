package preprocess

import (
	"fmt"
	"math"
	"slices"

	"github.com/dirigo/dirigo/density"
)

// FitSupport derives the mixture's preprocessor from p, which was estimated from the same subjects, and returns each
// subject's data under it. It separates point masses and spikes from the continuous values, and applies bounds to the latter; nil
// bounds are estimated. Without bounds or point masses it returns p. The outlier test uses p itself.
func (p *Preprocessor) FitSupport(
	subjects []density.Subject,
	data []*Data,
	scale density.Scale,
	statedBounds *density.Bounds,
) (*Preprocessor, []*Data, error) {
	if statedBounds != nil {
		if err := checkInsideBounds(subjects, *statedBounds, p.Limits); err != nil {
			return nil, nil, err
		}
	}
	shared := findSharedPointMasses(subjects, p.Limits)
	remainders := slices.Clone(subjects)
	pointMasses := make([][]density.Pile, len(subjects))
	hasPointMasses := false
	for i, subject := range subjects {
		remainders[i].Sample, pointMasses[i] = removePointMasses(subject.Sample, shared, p.Limits)
		hasPointMasses = hasPointMasses || len(pointMasses[i]) > 0
	}
	support := new(*p)
	if hasPointMasses {
		refitted, refittedData, err := New(remainders, scale, p.Limits)
		if err == nil { // otherwise the continuous values are too few for a density, and nothing is separated
			support, data = refitted, refittedData
			support.PointMasses = shared
		} else {
			hasPointMasses, remainders, pointMasses = false, subjects, make([][]density.Pile, len(subjects))
		}
	}
	data = support.applyBounds(subjects, remainders, pointMasses, data, statedBounds)
	for i, d := range data {
		d.attachPointMasses(pointMasses[i])
	}
	separateSpikes(data)
	if !hasPointMasses && support.Transform.Lower == nil && support.Transform.Upper == nil {
		return p, data, nil
	}
	return support, data, nil
}

func checkInsideBounds(subjects []density.Subject, bounds density.Bounds, limits density.Limits) error {
	for _, subject := range subjects {
		x, isOutside := FindValueOutside(subject.Sample, bounds, limits)
		if isOutside {
			return fmt.Errorf("subject %q has the value %g, outside the bounds %g and %g; "+
				"widen the bounds, or exclude the value", subject.Name, x, bounds.Lower, bounds.Upper)
		}
	}
	return nil
}

// applyBounds sets the transform's bounds, and returns the remainders' data. If the density is non-negligible at a
// bound, the working scale becomes the bounded one. Otherwise the bounds only limit the grid.
func (p *Preprocessor) applyBounds(
	subjects, remainders []density.Subject,
	pointMasses [][]density.Pile,
	data []*Data,
	statedBounds *density.Bounds,
) []*Data {
	// A pile that is too small to be a point mass is not censored if it lies at a natural or stated bound.
	isBound := func(x float64) bool {
		if statedBounds != nil {
			return x == statedBounds.Lower || x == statedBounds.Upper
		}
		return IsNaturalBound(x)
	}
	bounded := *p
	for _, pile := range []**float64{&bounded.PileBelow, &bounded.PileAbove} {
		if *pile != nil && isBound(**pile) {
			*pile = nil
		}
	}
	totalCount := 0.0
	for _, d := range data {
		totalCount += d.N
	}
	lower, upper := newTail(1, totalCount), newTail(-1, totalCount)
	findings := density.Survey(remainders)
	for i, subject := range subjects {
		if isBound(findings[i].Above.Value) {
			findings[i].Above = density.Pile{}
		}
		d := bounded.buildIntervals(remainders[i].Sample, findings[i])
		lower.addSubject(subject.Sample, d, pointMasses[i])
		upper.addSubject(subject.Sample, d, pointMasses[i])
	}
	lower.finishPooling()
	upper.finishPooling()
	bounds := findBounds(lower, upper, p.Limits, p.Transform.ApplyInverse(0))
	if statedBounds != nil {
		bounds = *statedBounds
	}
	p.Transform.setBounds(bounds)
	// A histogram's end bin does not show the shape at the bound, and the log scale already maps 0 to infinity.
	isLowerDense := lower.isExact && lower.isDenseAt(bounds.Lower) &&
		(bounds.Lower != 0 || p.Transform.Scale != density.Log)
	// Under saturation the mixture continues beyond the bound; see RestoreSaturation.
	isSaturated := upper.isPointMass && -upper.extreme == bounds.Upper && !IsNaturalBound(bounds.Upper)
	if isLowerDense || upper.isExact && !isSaturated && upper.isDenseAt(bounds.Upper) {
		original := make([]*Data, len(remainders))
		for i, remainder := range remainders {
			original[i] = bounded.buildIntervals(remainder.Sample, findings[i])
		}
		var isValid bool
		bounded.Transform, isValid = fitBoundedTransform(
			density.Bounds{
				Lower: p.insetBound(lower, bounds.Lower),
				Upper: p.insetBound(upper, bounds.Upper),
			},
			original,
		)
		if isValid && bounded.transformSubjects(original) == nil {
			*p = bounded
			return original
		}
	}
	copies := make([]*Data, len(data))
	for i, d := range data {
		copies[i] = new(*d)
	}
	return copies
}

// insetBound returns the bound of the continuous values. A point mass at a bound takes its whole rounding interval, so
// they end half a step short of it.
func (p *Preprocessor) insetBound(t *tail, bound float64) float64 {
	end := t.direction * t.nearest[0].Lower
	gap := t.direction * (end - bound)
	if slices.Contains(p.PointMasses, bound) && gap > 0 && gap < p.RoundingStep {
		return end
	}
	return bound
}

// GetBounds returns the transform's bounds, extended to the shared point masses.
func (p *Preprocessor) GetBounds() density.Bounds {
	bounds := p.Transform.GetBounds()
	for _, x := range p.PointMasses {
		bounds.Lower, bounds.Upper = min(bounds.Lower, x), max(bounds.Upper, x)
	}
	return bounds
}

// RestoreSaturation returns the data for the likelihood: d, with a point mass at a finite end of the working scale put
// back as right-censored values. The mixture then need not jump to 0 at that bound, where the grid ends.
func (p *Preprocessor) RestoreSaturation(d *Data) *Data {
	last := len(d.PointMasses) - 1
	if last < 0 || p.Transform.IsBoundedScale() || d.PointMasses[last].Value != p.Transform.GetBounds().Upper {
		return d
	}
	pile := d.PointMasses[last]
	restored := *d
	restored.Intervals = append(slices.Clip(d.Intervals), density.Interval{
		Lower: p.Transform.ApplyForward(pile.Value - p.RoundingStep/2), Upper: math.Inf(1), Count: pile.Count,
	})
	restored.N += pile.Count
	return &restored
}

// ReadContinuous is [Preprocessor.ReadSample] for a preprocessor from FitSupport: it separates the point masses and the spike.
func (p *Preprocessor) ReadContinuous(sample *density.Sample) *Data {
	remainder, pointMasses := removePointMasses(sample, p.PointMasses, p.Limits)
	d := p.ReadSample(remainder)
	if AreConstant([]density.Subject{{Sample: remainder}}) && d.CensoredCount == 0 && !p.CanRepresent(remainder, d) {
		values := slices.Clone(p.PointMasses)
		for interval := range remainder.Intervals() { // one value that the scale cannot resolve is a point mass too
			values = append(values, interval.Lower)
		}
		remainder, pointMasses = removePointMasses(sample, values, p.Limits)
		d = p.ReadSample(remainder)
	}
	d.attachPointMasses(pointMasses)
	d.separateSpike()
	return d
}

// attachPointMasses records the point masses that were removed from d. If no value remains, d receives one
// uninformative interval, so that the subject stays in the sampler; its continuous share is 0.
func (d *Data) attachPointMasses(pointMasses []density.Pile) {
	d.PointMasses = pointMasses
	d.ContinuousCount = d.N
	if d.N < 1 && len(pointMasses) > 0 {
		d.Intervals = []density.Interval{{Lower: -3, Upper: 3, Count: 1}}
		d.N = 1
	}
}

// GetTotalCount returns the number of values, point masses included.
func (d *Data) GetTotalCount() float64 {
	if len(d.PointMasses) == 0 && d.Spike == nil {
		return d.N
	}
	total := d.ContinuousCount
	for _, pile := range d.PointMasses {
		total += pile.Count
	}
	return total
}

// CanRepresent reports whether the working scale resolves a sample with data d: no value is outside its domain, and
// the subject lies short of the compressed tails and is not far narrower or wider than the fitted subjects.
func (p *Preprocessor) CanRepresent(sample *density.Sample, d *Data) bool {
	domain := p.GetBounds()
	if p.Transform.Scale == density.Log {
		domain.Lower = max(domain.Lower, 0)
	}
	if _, isOutside := FindValueOutside(sample, domain, p.Limits); isOutside {
		return false
	}
	return d.N < 5 || max(-d.ComputeQuantile(0.1), d.ComputeQuantile(0.9)) <= tailStart &&
		d.ComputeRobustSD() >= p.WithinSubjectSD/10
}
