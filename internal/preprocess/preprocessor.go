package preprocess

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/dirigo/dirigo/density"
)

// A Preprocessor holds the transform, limits and rounding step estimated from the fitted subjects. It converts any
// sample, fitted or new, independently of the other samples.
type Preprocessor struct {
	Transform Transform      `json:"transform"`
	Limits    density.Limits `json:"limits"`
	// Values equal to PileBelow or PileAbove, saturation values that the fitted subjects share, are censored.
	PileBelow       *float64 `json:"pile_below,omitempty"`
	PileAbove       *float64 `json:"pile_above,omitempty"`
	RoundingStep    float64  `json:"rounding"` // the median, for subjects with too few levels to infer theirs
	LogFloor        float64  `json:"floor"`    // on the log scale, values ≤ 0 are left-censored at it
	WithinSubjectSD float64  `json:"within"`   // the median over subjects, on the working scale
	// PointMasses are the values at which the fitted subjects share a point mass. Only FitSupport sets them.
	PointMasses []float64 `json:"point_masses,omitempty"`
}

// New estimates a preprocessor from subjects, and returns each subject's data on the working scale.
func New(subjects []density.Subject, scale density.Scale, limits density.Limits) (*Preprocessor, []*Data, error) {
	scale = cmp.Or(scale, density.Auto)
	if err := ValidateSettings(scale, limits); err != nil {
		return nil, nil, err
	}
	f := &Preprocessor{Limits: limits}
	findings := density.Survey(subjects)
	f.poolFindings(findings)
	data := make([]*Data, len(subjects))
	for i, subject := range subjects {
		data[i] = f.buildIntervals(subject.Sample, findings[i])
	}
	if err := f.fitTransform(subjects, data, scale); err != nil {
		return nil, nil, err
	}
	if err := f.transformSubjects(data); err != nil {
		return nil, nil, err
	}
	return f, data, nil
}

// transformSubjects converts the fitted subjects' data to the working scale, and sets WithinSubjectSD.
func (p *Preprocessor) transformSubjects(data []*Data) error {
	var subjectSDs []float64
	for _, d := range data {
		p.transformData(d)
		if d.N >= 5 && d.ComputeRobustSD() > 0 {
			subjectSDs = append(subjectSDs, d.ComputeRobustSD())
		}
	}
	p.WithinSubjectSD = min(1, ComputeLowerMedian(subjectSDs, 1))
	if !(p.WithinSubjectSD >= minWithinSubjectSD) {
		return fmt.Errorf(
			"median within-subject SD is %.3g of the pooled SD, below the minimum %g; fit the subjects separately, or center each",
			p.WithinSubjectSD,
			minWithinSubjectSD,
		)
	}
	return nil
}

// minWithinSubjectSD keeps the cell centers of a typical subject distinct in single precision.
const minWithinSubjectSD = 1e-4

// ValidateSettings returns an error if scale or limits are invalid regardless of the data.
func ValidateSettings(scale density.Scale, limits density.Limits) error {
	if !slices.Contains([]density.Scale{density.Auto, density.Linear, density.Log, density.Asinh}, scale) &&
		scale.GetCofactor() == 0 {
		return fmt.Errorf("unknown scale %q; the scales are auto, linear, log and asinh", scale)
	}
	for _, limit := range []*float64{limits.CensorBelow, limits.CensorAbove, limits.TruncateBelow, limits.TruncateAbove} {
		if limit != nil && !(math.Abs(*limit) <= density.MaxValue) {
			return fmt.Errorf("the limit %v is not a finite number", *limit)
		}
	}
	below := max(
		getValueOrDefault(limits.CensorBelow, math.Inf(-1)),
		getValueOrDefault(limits.TruncateBelow, math.Inf(-1)),
	)
	above := min(
		getValueOrDefault(limits.CensorAbove, math.Inf(1)),
		getValueOrDefault(limits.TruncateAbove, math.Inf(1)),
	)
	if below >= above {
		return fmt.Errorf("the lower limit %v is not below the upper limit %v", below, above)
	}
	return nil
}

// Validate checks a deserialized preprocessor.
func (p *Preprocessor) Validate() error {
	t := p.Transform
	if t.Scale == density.Auto ||
		!(t.Spread > 0 && p.WithinSubjectSD >= minWithinSubjectSD && p.WithinSubjectSD <= 1 && p.RoundingStep >= 0) ||
		t.Scale == density.Asinh && !(t.Cofactor > 0) ||
		t.Scale == density.Log && !(p.LogFloor > 0) {
		return fmt.Errorf(
			"transform %+v, within %g, rounding %g or floor %g is out of range",
			t,
			p.WithinSubjectSD,
			p.RoundingStep,
			p.LogFloor,
		)
	}
	if t.IsBoundedScale() && (t.Lower != nil || t.Upper != nil) {
		t.Scale = density.Linear
	}
	return cmp.Or(ValidateBounds(t.GetBounds()), ValidateSettings(t.Scale, p.Limits))
}

// poolFindings sets the median rounding step and the outermost saturation values.
func (p *Preprocessor) poolFindings(findings []density.Findings) {
	var roundings []float64
	for _, sampleFindings := range findings {
		if sampleFindings.Rounding > 0 {
			roundings = append(roundings, sampleFindings.Rounding)
		}
		if sampleFindings.Below.Count > 0 && sampleFindings.Below.Value < getValueOrDefault(p.PileBelow, math.Inf(1)) {
			p.PileBelow = new(sampleFindings.Below.Value)
		}
		if sampleFindings.Above.Count > 0 && sampleFindings.Above.Value > getValueOrDefault(p.PileAbove, math.Inf(-1)) {
			p.PileAbove = new(sampleFindings.Above.Value)
		}
	}
	if 4*len(roundings) >= len(findings) {
		p.RoundingStep = ComputeLowerMedian(roundings, 0)
	}
}

// fitTransform sets Transform and LogFloor from data that are still in their original units.
func (p *Preprocessor) fitTransform(subjects []density.Subject, data []*Data, scale density.Scale) error {
	positive := true
	p.LogFloor = math.Inf(1)
	for i, d := range data {
		for _, interval := range d.Intervals {
			// A bin that ends at 0, or a rounded 0, counts as a small positive value; anything lower is
			// negative.
			if interval.Upper < 0 ||
				interval.Lower < -interval.Upper && !math.IsInf(interval.Lower, 0) && !math.IsInf(interval.Upper, 0) {
				positive = false
				if scale == density.Log {
					return fmt.Errorf(
						"subject %q has negative values, for which the log scale is undefined; choose asinh or auto",
						subjects[i].Name,
					)
				}
			}
			p.LogFloor = min(p.LogFloor, getMinPositiveBound(interval))
		}
	}
	positive = positive && !math.IsInf(p.LogFloor, 0)
	if !positive {
		p.LogFloor = 0
	}
	var uncensored, all [][]density.Interval
	for _, d := range data {
		intervals := slices.Clone(d.Intervals)
		for j, interval := range intervals {
			if positive && interval.Lower <= 0 {
				intervals[j].Upper = max(interval.Upper, p.LogFloor)
				intervals[j].Lower = min(intervals[j].Upper, p.LogFloor) / 3
			}
		}
		all = append(all, intervals)
		uncensored = append(uncensored, slices.DeleteFunc(slices.Clone(intervals), IsCensored))
	}
	sorted, n := computePooledQuantiles(uncensored)
	if len(sorted) < 8 || sorted[0] == sorted[len(sorted)-1] {
		sorted, n = computePooledQuantiles(all)
	}
	switch {
	case len(sorted) == 0:
		return ErrNoValues
	case sorted[len(sorted)-1]-sorted[0] <= 1e-12*math.Abs(sorted[0])+1e-140:
		return &ConstantError{Value: sorted[0]}
	}
	p.Transform = selectTransform(scale, sorted, n, positive)
	return nil
}

// GetWindow returns the bounds of the truncation window on the working scale; they may be infinite.
func (p *Preprocessor) GetWindow() (lower, upper float64) {
	return p.Transform.ApplyForward(
			getValueOrDefault(p.Limits.TruncateBelow, math.Inf(-1)),
		), p.Transform.ApplyForward(
			getValueOrDefault(p.Limits.TruncateAbove, math.Inf(1)),
		)
}

// IsCensored reports whether an interval has an infinite bound.
func IsCensored(interval density.Interval) bool {
	return math.IsInf(interval.Lower, 0) || math.IsInf(interval.Upper, 0)
}

// MinLogValue is the smallest value that the log scale distinguishes from 0.
const MinLogValue = 1e-200

func getMinPositiveBound(interval density.Interval) float64 {
	switch {
	case interval.Lower > 0:
		return max(interval.Lower, MinLogValue)
	case interval.Upper > 0:
		return max(interval.Upper, MinLogValue)
	}
	return math.Inf(1)
}

func getValueOrDefault(x *float64, defaultValue float64) float64 {
	if x == nil {
		return defaultValue
	}
	return *x
}
