package gating

import (
	"errors"
	"fmt"
	"math"
)

const maxDecades = 100 // of M and M+A, so that 10^M is far from overflow

// A transform is a nondecreasing scale function or a ratio, with its result clamped to [lower, upper].
type transform struct {
	lower, upper float64

	scale         func(x float64) float64
	domainMin     float64        // scale is undefined below it
	biexponential *biexponential // non-nil for logicle and hyperlog

	ratio    func(x, y float64) float64
	channels []nameElement // the operands of ratio
}

var identityTransform = &transform{
	lower:     math.Inf(-1),
	upper:     math.Inf(1),
	domainMin: math.Inf(-1),
	scale:     func(x float64) float64 { return x },
}

func newTransform(element *transformationElement) (*transform, error) {
	if len(element.Functions) != 1 {
		return nil, fmt.Errorf("%d functions are defined; expected 1", len(element.Functions))
	}
	var parser numberParser
	t := &transform{
		lower:     parser.parseBound("boundMin", element.BoundMin, math.Inf(-1)),
		upper:     parser.parseBound("boundMax", element.BoundMax, math.Inf(1)),
		domainMin: math.Inf(-1),
	}
	err := t.initializeFunction(element.Functions[0], &parser)
	switch {
	case parser.err != nil:
		return nil, parser.err
	case t.lower > t.upper:
		return nil, fmt.Errorf("boundMin=%g exceeds boundMax=%g", t.lower, t.upper)
	}
	return t, err
}

// initializeFunction accepts all parameters for which the function is defined and increasing.
func (t *transform) initializeFunction(f functionElement, parser *numberParser) error {
	switch f.XMLName.Local {
	case "flin":
		top, offset := parser.parseFinite("T", f.T), parser.parseFinite("A", f.A)
		if top <= 0 || top+offset <= 0 {
			return fmt.Errorf("flin has T=%g, A=%g; expected T > 0 and T+A > 0", top, offset)
		}
		t.scale = func(x float64) float64 { return (x + offset) / (top + offset) }
	case "flog":
		top, decades := parser.parseFinite("T", f.T), parser.parseFinite("M", f.M)
		if top <= 0 || decades <= 0 {
			return fmt.Errorf("flog has T=%g, M=%g; expected T > 0 and M > 0", top, decades)
		}
		floor := math.Inf(-1)
		if math.IsInf(t.lower, -1) {
			t.domainMin = 0
		} else {
			floor = 0 // negative values map to boundMin
		}
		t.scale = func(x float64) float64 { return computeLog10(max(x, floor)/top)/decades + 1 }
	case "fasinh", "logicle", "hyperlog":
		return t.initializeSymmetricScale(f, parser)
	case "fratio":
		a, b, c := parser.parseFinite("A", f.A), parser.parseFinite("B", f.B), parser.parseFinite("C", f.C)
		if len(f.Channels) != 2 {
			return errors.New("fratio needs exactly 2 fcs-dimension elements")
		}
		t.channels = f.Channels
		t.ratio = func(x, y float64) float64 { return a * (x - b) / (y - c) }
	default:
		return newUnknownNameError("function", f.XMLName.Local,
			[]string{"flin", "flog", "fasinh", "logicle", "hyperlog", "fratio"})
	}
	return nil
}

// computeLog10 is monotone, and unlike math.Log10 exact at powers of 10, where both the values of log-amplified
// channels and gate boundaries occur.
func computeLog10(x float64) float64 {
	y := math.Log10(x)
	exponent := math.Round(y)
	if !(math.Abs(y-exponent) < 1e-12) {
		return y
	}
	power := math.Pow10(int(exponent))
	switch {
	case x > power:
		return max(y, exponent)
	case x < power:
		return min(y, exponent)
	}
	return exponent
}

func (t *transform) initializeSymmetricScale(f functionElement, parser *numberParser) error {
	kind := f.XMLName.Local
	top, decades, extra := parser.parseFinite("T", f.T), parser.parseFinite("M", f.M), parser.parseFinite("A", f.A)
	if !(top > 0 && min(decades, decades+extra) > 0 && max(decades, decades+extra) <= maxDecades) {
		return fmt.Errorf("%s has T=%g, M=%g, A=%g; expected T > 0, and M and M+A in (0, %d]",
			kind, top, decades, extra, maxDecades)
	}
	if kind == "fasinh" {
		factor := math.Sinh(decades*math.Ln10) / top
		t.scale = func(x float64) float64 { return (math.Asinh(x*factor)/math.Ln10 + extra) / (decades + extra) }
		return nil
	}
	width := parser.parseFinite("W", f.W)
	if !(width >= 0 && width < decades) || width == 0 && kind == "hyperlog" {
		return fmt.Errorf("%s has W=%g, M=%g; expected 0 < W < M, or W = 0 for logicle", kind, width, decades)
	}
	t.biexponential = newBiexponential(kind == "hyperlog", top, width, decades, extra)
	if !(t.biexponential.unit > 0 && t.biexponential.unit < math.MaxFloat64) {
		return fmt.Errorf("%s with T=%g, W=%g, M=%g, A=%g overflows float64", kind, top, width, decades, extra)
	}
	t.scale = t.biexponential.solveScale
	return nil
}

func (t *transform) clampValue(y float64) float64 {
	if y < t.lower {
		return t.lower
	}
	if y > t.upper {
		return t.upper
	}
	return y
}

func (t *transform) transformValue(x float64) float64 {
	return t.clampValue(t.scale(x))
}

// prepareApproximation must precede approximateValue. It returns the bound on the approximation's absolute error.
func (t *transform) prepareApproximation() float64 {
	if t.biexponential == nil {
		return 0
	}
	if t.biexponential.table == nil {
		t.biexponential.buildTable()
	}
	return t.biexponential.tolerance
}

// approximateValue is transformValue with table interpolation instead of root finding.
func (t *transform) approximateValue(x float64) float64 {
	if t.biexponential == nil {
		return t.transformValue(x)
	}
	return t.clampValue(t.biexponential.interpolateScale(x))
}

// findThreshold returns the least x with transformValue(x) >= y, or NaN if there is none. Bisection over the
// float64 values, unlike the analytic inverse, agrees with transformValue in rounding and in clamping.
func (t *transform) findThreshold(y float64) float64 {
	if t.transformValue(t.domainMin) >= y {
		return t.domainMin
	}
	if !(t.transformValue(math.Inf(1)) >= y) {
		return math.NaN()
	}
	// The rank of x is the bit pattern of |x|, with the sign of x.
	convertRank := func(rank int64) float64 {
		return math.Copysign(math.Float64frombits(uint64(max(rank, -rank))), float64(rank))
	}
	high := int64(math.Float64bits(math.Inf(1)))
	low := -int64(math.Float64bits(math.Abs(t.domainMin)))
	for low+1 < high {
		middle := low + int64(uint64(high-low)/2)
		if t.transformValue(convertRank(middle)) >= y {
			high = middle
		} else {
			low = middle
		}
	}
	return convertRank(high)
}

// invertInterval returns the closed interval of x with lower <= transformValue(x) < upper. A NaN bound denotes an
// empty interval. upper = +Inf is inclusive.
func (t *transform) invertInterval(lower, upper float64) interval {
	result := interval{t.findThreshold(lower), math.Inf(1)}
	end := t.findThreshold(upper)
	switch {
	case math.IsInf(end, -1):
		result.upper = math.NaN()
	case !math.IsNaN(end) && !math.IsInf(upper, 1):
		result.upper = math.Nextafter(end, math.Inf(-1))
	}
	return result
}

// An interval is closed.
type interval struct{ lower, upper float64 }

func (i interval) containsValue(x float64) bool {
	return x >= i.lower && x <= i.upper
}
