package parquet

import (
	"math"
	"math/big"
	"strconv"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress"
)

func TestLogicalTypes(t *testing.T) {
	wideDecimal := parquet.Decimal(18, 38, parquet.FixedLenByteArrayType(16))
	encodeWide := func(digits string) parquet.Value {
		n, _ := new(big.Int).SetString(digits, 10)
		return parquet.FixedLenByteArrayValue(n.FillBytes(make([]byte, 16)))
	}
	for _, c := range []struct {
		node     parquet.Node
		value    parquet.Value
		expected string
	}{
		{parquet.Leaf(parquet.FloatType), parquet.FloatValue(99.9), "99.9"},
		{parquet.Decimal(0, 18, parquet.Int64Type), parquet.Int64Value(90071992547409921), "90071992547409921"},
		{parquet.Decimal(2, 18, parquet.Int64Type), parquet.Int64Value(-90071992547409921), "-900719925474099.21"},
		{wideDecimal, encodeWide("100000000000000000"), "0.1"},
		{wideDecimal, encodeWide("100000000000000001"), "0.100000000000000001"},
		{parquet.Time(parquet.Microsecond), parquet.Int64Value((9*time.Hour + 30*time.Minute).Microseconds()), "09:30:00"},
		{parquet.IntervalNode(), parquet.FixedLenByteArrayValue([]byte{0, 0, 0, 0, 1, 0, 0, 0, 250, 0, 0, 0}), "86400.25"},
		{parquet.IntervalNode(), parquet.FixedLenByteArrayValue([]byte{2, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0}), "interval of 2 months and 0 s"},
	} {
		decoder := newColumnDecoder(0, parquet.LeafColumn{Node: c.node})
		x := decoder.convertValue(&c.value)
		actual := string(decoder.text)
		if !math.IsNaN(x) {
			actual = strconv.FormatFloat(x, 'f', -1, 64)
		}
		if actual != c.expected {
			t.Errorf("%v: got %s, expected %s", c.node.Type(), actual, c.expected)
		}
	}
}

func TestWidenFloat16(t *testing.T) {
	for bits, expected := range map[uint16]float64{0x2e66: 0.1, 0xc100: -2.5, 0x563e: 99.9, 0x7bff: 65504, 0x7c00: math.Inf(1), 1: 6e-8} {
		if widenFloat16(bits) != expected {
			t.Errorf("bits %#x: got %g, expected %g", bits, widenFloat16(bits), expected)
		}
	}
	for bits := range uint16(0x7c00) {
		if widenFloat16(bits) >= widenFloat16(bits+1) {
			t.Fatalf("the values of bits %#x and its successor are not increasing", bits)
		}
	}
}

func TestCodecsAcceptEmptyPages(t *testing.T) {
	for _, codec := range []compress.Codec{snappyCodec{&parquet.Snappy}, gzipCodec{&parquet.Gzip}} {
		encoded, _ := codec.Encode(nil, []byte("values"))
		for expected, input := range map[string][]byte{"": nil, "values": encoded} {
			if actual, err := codec.Decode(
				make([]byte, len(expected)),
				input,
			); err != nil ||
				string(actual) != expected {
				t.Errorf("%v: got %q, %v; expected %q", codec, actual, err, expected)
			}
		}
	}
}
