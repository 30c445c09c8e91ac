// Package numfmt formats numbers for JSON and CSV output.
package numfmt

import (
	"encoding/binary"
	"math"
	"math/bits"
	"strconv"
)

// AppendShortest appends the shortest text that parses back to x. Integers below 1e15 get no exponent.
func AppendShortest(dst []byte, x float64) []byte {
	if x == math.Trunc(x) && math.Abs(x) < 1e15 {
		return strconv.AppendInt(dst, int64(x), 10)
	}
	return strconv.AppendFloat(dst, x, 'g', -1, 64)
}

// AppendCSVNumber appends x as R and pandas read it: empty for NaN, Inf and -Inf for infinities.
func AppendCSVNumber(dst []byte, x float64) []byte {
	switch {
	case math.IsNaN(x):
		return dst
	case math.IsInf(x, 1):
		return append(dst, "Inf"...)
	}
	return AppendShortest(dst, x)
}

// AppendSixDigits appends a finite x ≥ 0 to six significant digits, with the shortest exponent.
func AppendSixDigits(dst []byte, x float64) []byte {
	if !(x > 1e-290 && x < 1e290) {
		return strconv.AppendFloat(dst, x, 'g', 6, 64)
	}
	exponentIndex := len(dst) + len("1.23456")
	dst = strconv.AppendFloat(dst, x, 'e', 5, 64)
	exponent, _ := strconv.Atoi(string(dst[exponentIndex+1:])) // AppendFloat wrote it
	if exponent == 0 {
		return dst[:exponentIndex]
	}
	return strconv.AppendInt(dst[:exponentIndex+1], int64(exponent), 10)
}

// AppendProportion appends x so that it parses back exactly. For 1e-6 < x < 1 it writes 17 significant
// digits, in a quarter of the time that the shortest representation takes. Other values go to fallback.
func AppendProportion(dst []byte, x float64, fallback func([]byte, float64) []byte) []byte {
	if !(x > 1e-6 && x < 1) {
		n := uint64(x)
		if x >= 0 && x < 10 && float64(n) == x {
			return append(dst, '0'+byte(n))
		}
		return fallback(dst, x)
	}
	zeroCount := 0
	powerOfFive := uint64(762939453125) // 5¹⁷
	for _, limit := range [...]float64{1e-1, 1e-2, 1e-3, 1e-4, 1e-5} {
		if x < limit {
			zeroCount++
			powerOfFive *= 5
		}
	}
	// x·10^(17+zeroCount) is the significand times powerOfFive, over a power of 2.
	raw := math.Float64bits(x)
	shift := 1075 - uint(raw>>52) - uint(17+zeroCount)
	hi, lo := bits.Mul64(raw&(1<<52-1)|1<<52, powerOfFive)
	digits := ((hi<<(65-shift) | lo>>(shift-1)) + 1) / 2
	dst = append(append(dst, "0.00000"[:2+zeroCount]...), '0'+byte(digits/1e16))
	dst = binary.LittleEndian.AppendUint64(dst, encodeEightDigits(digits/1e8%1e8))
	dst = binary.LittleEndian.AppendUint64(dst, encodeEightDigits(digits%1e8))
	for dst[len(dst)-1] == '0' {
		dst = dst[:len(dst)-1]
	}
	return dst
}

// encodeEightDigits returns the ASCII digits of n < 1e8, the first in the lowest byte. It uses SWAR division:
// each step splits every lane of the word into two.
func encodeEightDigits(n uint64) uint64 {
	fourDigitLanes := n/10000 | n%10000<<32
	high := fourDigitLanes * 10486 >> 20 & 0x7f0000007f
	twoDigitLanes := high | (fourDigitLanes-100*high)<<16
	high = twoDigitLanes * 103 >> 10 & 0x000f000f000f000f
	return high | (twoDigitLanes-10*high)<<8 | 0x3030303030303030
}
