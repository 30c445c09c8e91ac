package gating

import "math"

// The table has 2^mantissaBits cells in each octave of u = 1 + |x|/unit, so the bits of u are the cell's index.
const (
	mantissaBits = 5
	tableOctaves = 24
	cellShift    = 52 - mantissaBits
	bitsOfOne    = 1023 << 52
)

// biexponential is the logicle or hyperlog scale y(x). Both are odd about (0, origin), and for z = y − origin ≥ 0
//
//	x = g(z) = a·(exp(bz) − 1) − c·(exp(−dz) − 1) + linear·z,
//
// with linear = 0 for logicle and c = 0 for hyperlog. g is increasing and convex.
type biexponential struct {
	a, b, c, d, linear float64
	origin             float64
	unit               float64 // g′(0)/b, the order of magnitude of the linear region

	table     [][4]float64 // the coefficients of a cubic for z in each cell
	tolerance float64      // bounds the table's absolute error
}

// newBiexponential takes the parameters T, W, M and A.
func newBiexponential(isHyperlog bool, top, width, decades, extra float64) *biexponential {
	w := width / (decades + extra)
	s := &biexponential{a: 1, b: (decades + extra) * math.Ln10, origin: (extra + width) / (decades + extra)}
	if isHyperlog {
		s.linear = math.Exp(s.b*w) / w
	} else {
		// g″(0) = 0 requires 2·ln(d/b) + w·(b+d) = 0, which is increasing and convex in r = ln(d/b).
		r := findConvexRoot(0, func(r float64) (float64, float64) {
			return 2*r + w*s.b*(1+math.Exp(r)), 2 + w*s.b*math.Exp(r)
		})
		s.d, s.c = s.b*math.Exp(r), math.Exp(-2*r)
	}
	unscaledTop, _ := s.evaluateInverse(1 - s.origin)
	s.a = top / unscaledTop
	s.c *= s.a
	s.linear *= s.a
	_, slope := s.evaluateInverse(0)
	s.unit = slope / s.b
	return s
}

// findConvexRoot runs Newton's method on an increasing convex function from an upper bound on its root. The
// iterates decrease monotonically until rounding error dominates.
func findConvexRoot(x float64, evaluate func(float64) (value, slope float64)) float64 {
	for range 500 {
		value, slope := evaluate(x)
		next := x - value/slope
		if !(next < x) {
			break
		}
		x = next
	}
	return x
}

// evaluateInverse returns g(z) and g′(z).
func (s *biexponential) evaluateInverse(z float64) (value, slope float64) {
	growth, decay := math.Expm1(s.b*z), math.Expm1(-s.d*z)
	return s.a*growth - s.c*decay + s.linear*z, s.a*s.b*(growth+1) + s.c*s.d*(decay+1) + s.linear
}

// solveOffset returns z with g(z) = x ≥ 0. The exponential term and the tangent at 0 each bound z from above.
func (s *biexponential) solveOffset(x float64) float64 {
	if math.IsInf(x/s.a, 1) {
		return (math.Log(x) - math.Log(s.a)) / s.b
	}
	return findConvexRoot(min(math.Log1p(x/s.a), x/s.unit)/s.b, func(z float64) (float64, float64) {
		value, slope := s.evaluateInverse(z)
		return value - x, slope
	})
}

func (s *biexponential) solveScale(x float64) float64 {
	return s.origin + math.Copysign(s.solveOffset(math.Abs(x)), x)
}

// buildTable fits cubic Hermite interpolants. Their error peaks near the cells' midpoints, where it is measured.
func (s *biexponential) buildTable() {
	s.table = make([][4]float64, tableOctaves<<mantissaBits)
	maxError := 0.0
	x0, z0, slope0 := 0.0, 0.0, s.unit*s.b
	for i := range s.table {
		x1 := (math.Float64frombits(bitsOfOne+uint64(i+1)<<cellShift) - 1) * s.unit
		z1 := s.solveOffset(x1)
		_, slope1 := s.evaluateInverse(z1)
		rise, tangent0, tangent1 := z1-z0, (x1-x0)/slope0, (x1-x0)/slope1
		s.table[i] = [4]float64{z0, tangent0, 3*rise - 2*tangent0 - tangent1, tangent0 + tangent1 - 2*rise}
		midpoint := (x0 + x1) / 2
		maxError = max(maxError, math.Abs(s.interpolateScale(midpoint)-s.solveScale(midpoint)))
		x0, z0, slope0 = x1, z1, slope1
	}
	s.tolerance = 16*maxError + 1e-12
}

func (s *biexponential) interpolateScale(x float64) float64 {
	bits := math.Float64bits(1+math.Abs(x)/s.unit) - bitsOfOne
	index := bits >> cellShift
	if index >= uint64(len(s.table)) {
		return s.solveScale(x)
	}
	c := &s.table[index]
	t := float64(int64(bits&(1<<cellShift-1))) / (1 << cellShift)
	return s.origin + math.Copysign(c[0]+t*(c[1]+t*(c[2]+t*c[3])), x)
}
