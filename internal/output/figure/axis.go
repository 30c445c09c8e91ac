package figure

import (
	"cmp"
	"math"

	"github.com/dirigo/dirigo/density"
	"github.com/dirigo/dirigo/internal/preprocess"
)

// Scale is an axis transform: t = x, log x or asinh((x − Origin)/Cofactor).
type Scale struct {
	Kind             density.Scale // default linear
	Origin, Cofactor float64
}

// transformSpread is the Spread of the preprocess.Transform that implements a nonlinear Scale. It is a power
// of two, so rescaling is exact, and it keeps the log or asinh of every float64 below the threshold at which
// the transform compresses the tails.
const transformSpread = 128

// IsNonlinear reports whether the scale is log or asinh.
func (s Scale) IsNonlinear() bool { return s.Kind == density.Log || s.Kind == density.Asinh }

func (s Scale) getTransform() preprocess.Transform {
	return preprocess.Transform{Scale: s.Kind, Origin: s.Origin, Cofactor: s.Cofactor, Spread: transformSpread}
}

// TransformValue returns the transformed coordinate t of x.
func (s Scale) TransformValue(x float64) float64 {
	if !s.IsNonlinear() {
		return x
	}
	return transformSpread * s.getTransform().ApplyForward(x)
}

// InvertTransform returns the value x whose transformed coordinate is t.
func (s Scale) InvertTransform(t float64) float64 {
	if !s.IsNonlinear() {
		return t
	}
	return s.getTransform().ApplyInverse(t / transformSpread)
}

// GetJacobian returns dx/dt, the factor that converts a density of x to a density of t.
func (s Scale) GetJacobian(x float64) float64 {
	switch s.Kind {
	case density.Log:
		return x
	case density.Asinh:
		return math.Hypot(x-s.Origin, s.Cofactor)
	}
	return 1
}

// Axis covers the range from Min to Max, in data units.
type Axis struct {
	Label         string
	Min, Max      float64
	Scale         Scale
	Ticks         []Tick // default: round numbers
	isCategorical bool
}

// Tick is a labeled value on an axis.
type Tick struct {
	Position float64
	Label    string
}

// NewAxis returns an axis that covers the finite values, with a 3% margin.
func NewAxis(label string, scale Scale, values ...float64) Axis {
	from, to := math.Inf(1), math.Inf(-1)
	for _, x := range values {
		t := scale.TransformValue(x)
		if !math.IsNaN(t) && !math.IsInf(t, 0) {
			from, to = min(from, t), max(to, t)
		}
	}
	if from > to {
		from, to = 0, 1
	}
	margin := cmp.Or((to-from)*0.03, math.Abs(to)*0.1, 1)
	return Axis{
		Label: label,
		Scale: scale,
		Min:   scale.InvertTransform(from - margin),
		Max:   scale.InvertTransform(to + margin),
	}
}

// NewZeroBasedAxis returns an axis from 0 to at least 1.02·maximum, rounded up so that similar maxima give the
// same axis.
func NewZeroBasedAxis(label string, maximum float64) Axis {
	if !(maximum > 1e-300 && maximum < 1e300) {
		maximum = 1
	}
	unit := roundToNiceStep(maximum / 12)
	return Axis{Label: label, Max: unit * math.Ceil(1.02*maximum/unit)}
}

// NewCategoricalAxis returns a vertical axis with names[i] at coordinate i, from top to bottom.
func NewCategoricalAxis(names ...string) Axis {
	a := Axis{Min: float64(len(names)) - 0.4, Max: -0.6, isCategorical: true}
	for i, name := range names {
		a.Ticks = append(a.Ticks, Tick{float64(i), name})
	}
	return a
}

// NormalizeValue returns the normalized coordinate of x: 0 at Min and 1 at Max.
func (a Axis) NormalizeValue(x float64) float64 { return a.newNormalizer()(x) }

// newNormalizer returns the function from a value to its normalized coordinate, with the endpoints
// transformed once.
func (a Axis) newNormalizer() func(float64) float64 {
	const maxCoordinate = 1e6 // outside the panel, but finite so that clipping can interpolate
	from := a.Scale.TransformValue(a.Min)
	length := a.Scale.TransformValue(a.Max) - from
	return func(x float64) float64 {
		return max(-maxCoordinate, min((a.Scale.TransformValue(x)-from)/length, maxCoordinate))
	}
}

// DenormalizePosition returns the value at a normalized coordinate.
func (a Axis) DenormalizePosition(position float64) float64 {
	return a.Scale.InvertTransform((1-position)*a.Scale.TransformValue(a.Min) + position*a.Scale.TransformValue(a.Max))
}
