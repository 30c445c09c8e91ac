package parquet

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"
)

// exactDigitCount is the number of significant decimal digits that a float64 always preserves.
const exactDigitCount = 15

// widenFloat32 returns the shortest decimal that rounds to x, so that a stored 99.9 equals a typed 99.9.
func widenFloat32(x float32) float64 {
	var buffer [32]byte
	wide, _ := strconv.ParseFloat(string(strconv.AppendFloat(buffer[:0], float64(x), 'e', -1, 32)), 64)
	return wide
}

// widenFloat16 is widenFloat32 for the bits of an IEEE 754 half-precision number. Integers stay exact.
func widenFloat16(bits uint16) float64 {
	exponent, mantissa := int(bits>>10&31), float64(bits&1023)
	sign := 1 - 2*float64(bits>>15)
	switch {
	case exponent == 31 && mantissa > 0:
		return math.NaN()
	case exponent == 31:
		return sign * math.Inf(1)
	case exponent > 0:
		mantissa += 1024
	}
	spacing := math.Ldexp(1, max(exponent, 1)-25)
	x := mantissa * spacing
	if mantissa == 1024 { // the spacing halves below a power of two
		spacing /= 2
	}
	for scale := 10.0; x != math.Trunc(x); scale *= 10 {
		rounded := math.Round(x*scale) / scale
		if math.Abs(rounded-x) < spacing/2 {
			return sign * rounded
		}
	}
	return sign * x
}

// convertDecimal returns unscaled·10^-scale. If a float64 would round it, it appends the exact text and returns NaN.
func (c *columnDecoder) convertDecimal(unscaled *big.Int, scale int) float64 {
	digits := strings.TrimPrefix(unscaled.String(), "-")
	isExact := len(strings.TrimRight(digits, "0")) <= exactDigitCount && len(digits)-scale <= exactDigitCount
	if scale > 0 {
		digits = strings.Repeat("0", max(0, scale+1-len(digits))) + digits
		point := len(digits) - scale
		digits = strings.TrimSuffix(digits[:point]+"."+strings.TrimRight(digits[point:], "0"), ".")
	}
	if unscaled.Sign() < 0 {
		digits = "-" + digits
	}
	if isExact {
		x, _ := strconv.ParseFloat(digits, 64)
		return x
	}
	c.text = append(c.text, digits...)
	return math.NaN()
}

// convertInterval returns an INTERVAL in seconds. One with months has no fixed length, and becomes text.
func (c *columnDecoder) convertInterval(b []byte) float64 {
	months := binary.LittleEndian.Uint32(b)
	days := binary.LittleEndian.Uint32(b[4:])
	milliseconds := binary.LittleEndian.Uint32(b[8:])
	seconds := (float64(days)*864e5 + float64(milliseconds)) / 1000
	if months == 0 {
		return seconds
	}
	c.text = fmt.Appendf(c.text, "interval of %d months and %g s", months, seconds)
	return math.NaN()
}
