package numeral

import (
	"encoding/binary"
	"math"
	"math/bits"
	"strconv"
)

// The lowest and highest bit of each byte, for SWAR (SIMD within a register) tests on eight bytes.
const (
	lowBits  = 0x0101010101010101
	highBits = 0x8080808080808080
)

// ParsePlain parses a cell in plain syntax, such as -12.5 or 1e-3, with correct rounding.
// ok is false for any other syntax, which needs the localized parser.
func ParsePlain(cell []byte, decimalSeparator byte) (x float64, ok bool) {
	x, length := ScanPlain(cell, decimalSeparator)
	return x, length == len(cell) && length > 0
}

// ParseFloat is strconv.ParseFloat with a fast path for plain syntax.
func ParseFloat(text []byte) (float64, error) {
	if x, ok := ParsePlain(text, '.'); ok {
		return x, nil
	}
	return strconv.ParseFloat(string(text), 64)
}

// ScanPlain parses the plain number at the start of text. length is 0 if there is none.
func ScanPlain(text []byte, decimalSeparator byte) (x float64, length int) {
	if len(text) == 0 {
		return 0, 0
	}
	start := 0
	if text[0] == '-' {
		start = 1
	}
	// Fast path: fewer than eight digits on each side of the separator, and no exponent.
	if len(text) > start+16 {
		mantissa, digitCount := parseLeadingDigits(binary.LittleEndian.Uint64(text[start:]))
		end := start + digitCount
		fractionDigits := 0
		if text[end] == decimalSeparator && digitCount < 8 {
			var fraction uint64
			fraction, fractionDigits = parseLeadingDigits(binary.LittleEndian.Uint64(text[end+1:]))
			mantissa = mantissa*integerPowersOfTen[fractionDigits&15] + fraction
			end += 1 + fractionDigits
		}
		if text[end]-'0' > 9 && text[end]|0x20 != 'e' && text[end] != decimalSeparator && digitCount > 0 {
			return applySign(float64(int64(mantissa))/powersOfTen[fractionDigits&15], start), end
		}
		if fractionDigits == 8 && digitCount > 0 { // a float printed at full precision
			mantissa, length = scanDigits(mantissa, text, end)
			fractionDigits += length - end
			if digitCount+fractionDigits <= 19 && mantissa > 0 && length < len(text) && text[length]|0x20 != 'e' {
				return applySign(divideExactly(mantissa, fractionDigits), start), length
			}
		}
	}
	x, length = scanLongNumber(text, start, decimalSeparator)
	return applySign(x, start), length
}

// applySign negates x if signBit is 1. It is branchless, since random signs cause mispredictions.
func applySign(x float64, signBit int) float64 {
	return math.Float64frombits(math.Float64bits(x) | uint64(signBit)<<63)
}

// parseLeadingDigits returns the value of the digits that begin an 8-byte word of text, and their count.
func parseLeadingDigits(word uint64) (value uint64, digitCount int) {
	word ^= '0' * lowBits
	digitCount = bits.TrailingZeros64((word|(word+0x76*lowBits))&highBits) >> 3
	word <<= uint(64 - 8*digitCount)
	word = (word * (10<<8 + 1) >> 8) & 0x00ff00ff00ff00ff    // pairs of digits
	word = (word * (100<<16 + 1) >> 16) & 0x0000ffff0000ffff // groups of four
	return word * (10000<<32 + 1) >> 32, digitCount
}

// scanDigits appends the digits starting at text[i] to number, and returns the index after them.
func scanDigits(number uint64, text []byte, i int) (uint64, int) {
	for i+8 <= len(text) {
		value, digitCount := parseLeadingDigits(binary.LittleEndian.Uint64(text[i:]))
		number = number*integerPowersOfTen[digitCount&15] + value
		i += digitCount
		if digitCount < 8 {
			return number, i
		}
	}
	for ; i < len(text) && text[i]-'0' < 10; i++ {
		number = 10*number + uint64(text[i]-'0')
	}
	return number, i
}

// scanLongNumber parses up to 19 significant digits and an exponent, starting at text[start].
func scanLongNumber(text []byte, start int, decimalSeparator byte) (x float64, length int) {
	mantissa, i := scanDigits(0, text, start)
	digitCount := i - start
	exponent := 0
	if i < len(text) && text[i] == decimalSeparator {
		i++
		fractionStart := i
		if mantissa == 0 && digitCount < 19 {
			digitCount = min(digitCount, 1)
			for i < len(text) && text[i] == '0' {
				i++
			}
		}
		significantStart := i
		mantissa, i = scanDigits(mantissa, text, i)
		digitCount += i - significantStart
		exponent = fractionStart - i
	}
	if digitCount == 0 || digitCount > 19 {
		return 0, 0
	}
	if i+1 < len(text) && text[i]|0x20 == 'e' {
		end := i + 2
		for end < len(text) && end < i+5 && text[end]-'0' < 10 {
			end++
		}
		power, err := strconv.Atoi(string(text[i+1 : end]))
		if err != nil {
			return 0, 0
		}
		exponent += power
		i = end
	}
	switch {
	case exponent < -22 || exponent > 22:
	case mantissa < 1<<53 && exponent <= 0: // both operands are exact
		return float64(int64(mantissa)) / powersOfTen[-exponent], i
	case mantissa < 1<<53:
		return float64(int64(mantissa)) * powersOfTen[exponent], i
	case exponent <= 0:
		return divideExactly(mantissa, -exponent), i
	}
	return 0, 0
}

var integerPowersOfTen = [16]uint64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8}

var powersOfTen = [...]float64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
	1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22}

// divideExactly returns m / 10^k, correctly rounded. It computes 62 or 63 bits of the quotient,
// and sets the last as a sticky bit if there is a remainder, so that the single rounding to 53 bits is correct.
func divideExactly(m uint64, k int) float64 {
	power := math.Float64bits(powersOfTen[k]) // 10^k = (its 53-bit significand) * 2^(its exponent - 1075)
	divisor := power<<11 | 1<<63
	shift := bits.LeadingZeros64(m)
	m <<= shift
	quotient, remainder := bits.Div64(m>>2, m<<62, divisor)
	if remainder != 0 {
		quotient |= 1
	}
	scale := -62 - shift + 11 - (int(power>>52) - 1075)
	return float64(int64(quotient)) * math.Float64frombits(uint64(1023+scale)<<52)
}
