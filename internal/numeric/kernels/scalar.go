package kernels

import "math"

// Log and Exp take a third of the time of package math's functions, and are less accurate in the last
// digits. Their lookup tables replace a division and most terms of a series.

const tableBits = 7

var logTable, expTable = buildTables()

func buildTables() (logs [1 << tableBits]struct{ inverse, log float64 }, powers [1 << tableBits]float64) {
	for i := range logs {
		center := 1 + (float64(i)+0.5)/(1<<tableBits)
		logs[i].inverse = 1 / center
		logs[i].log = math.Log(center)
		powers[i] = math.Exp2(float64(i) / (1 << tableBits))
	}
	return logs, powers
}

// Log returns log x, to within 1e-12.
func Log(x float64) float64 {
	const fraction, one = 1<<52 - 1, 1023 << 52
	bits := math.Float64bits(x)
	if bits>>52-1 >= 2046 { // not a normal positive number
		return math.Log(x)
	}
	entry := &logTable[bits>>(52-tableBits)%(1<<tableBits)]
	r := math.Float64frombits(bits&fraction|one)*entry.inverse - 1
	return float64(int(bits>>52)-1023)*math.Ln2 + entry.log + r + r*r*(r*(1.0/3)-0.5-r*r*0.25)
}

// Exp returns exp x, to within |x| + 2 rounding errors.
func Exp(x float64) float64 {
	const roundingConstant = 3 << 51 // adding it leaves a number's nearest integer in the low bits
	if !(x > -700 && x < 700) {
		return math.Exp(x)
	}
	t := x*(1<<tableBits/math.Ln2) + roundingConstant
	n := math.Float64bits(t)
	r := x - (t-roundingConstant)*(math.Ln2/(1<<tableBits))
	scale := math.Float64frombits(math.Float64bits(expTable[n%(1<<tableBits)]) + n>>tableBits<<52)
	return scale * (1 + r + r*r*(0.5+r*(1.0/6)+r*r*(1.0/24+r*(1.0/120))))
}
