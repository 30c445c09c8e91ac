package fcs

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/bits"
	"strconv"
	"strings"

	"github.com/dirigo/dirigo/internal/input/numeral"
	"github.com/dirigo/dirigo/internal/input/raw"
)

// A channel is one parameter of an event: where it is stored, and how it is scaled.
type channel struct {
	name, alias         string // $PnN and $PnS
	offset, size        int    // in bytes, within an event
	dataType            byte   // 'I', 'F', 'D' or 'A', as in $DATATYPE
	bigEndian           bool
	isPadded            bool // an integer whose $PnB is not a multiple of 8, stored in a word
	isTime, hasTimeStep bool
	mask                uint64
	valueRange          float64   // $PnR
	gain                float64   // $PnG, or 1/$TIMESTEP for the time
	decades, logMinimum float64   // $PnE; 0 decades means linear
	scaleCache          []float64 // a cache of scale values by stored value, for a small logarithmic range

	terms          []compensationTerm // nil if the channel is not compensated
	absentDetector string             // the quoted name of a detector that compensation needs and the data set lacks
}

// parseChannel parses the $Pn keywords of parameter n.
func (k keywords) parseChannel(n int) (channel, error) {
	makeKey := func(suffix string) string { return "$P" + strconv.Itoa(n) + suffix }
	c := channel{
		name:  raw.NormalizeLabel([]byte(k[makeKey("N")])),
		alias: raw.NormalizeLabel([]byte(k[makeKey("S")])),
		gain:  1,
	}
	if c.name == "" { // optional in FCS 2.0
		c.name = makeKey("")[1:]
	}
	c.isTime = strings.EqualFold(c.name, "time") || strings.EqualFold(k[makeKey("TYPE")], "time")
	dataTypeKey := "$DATATYPE"
	if k[makeKey("DATATYPE")] != "" {
		dataTypeKey = makeKey("DATATYPE")
	}
	dataType := strings.ToUpper(k[dataTypeKey])
	if len(dataType) != 1 || !strings.Contains("IFDA", dataType) {
		return c, k.newValueError(dataTypeKey, "I, F, D or A")
	}
	bitCount, err := k.parseInteger(makeKey("B"), 1)
	c.dataType = dataType[0]
	c.size = int(min(bitCount, 1000) / 8)
	switch {
	case err != nil:
		return c, err
	case c.dataType == 'A' && bitCount <= 64:
		c.size = int(bitCount) // in characters
	case c.dataType == 'I' && bitCount%8 != 0 && bitCount < 64:
		c.isPadded = true
		c.size = 1 << bits.Len(uint(c.size))
	case bitCount > 64 || c.dataType == 'F' && bitCount != 32 || c.dataType == 'D' && bitCount != 64:
		return c, k.newValueError(
			makeKey("B"),
			"32 for floats, 64 for doubles, or at most 64 for integers",
		)
	}
	c.valueRange, err = strconv.ParseFloat(k[makeKey("R")], 64)
	if err != nil || !(c.valueRange >= 1 && c.valueRange < math.Inf(1)) {
		c.valueRange = math.NaN()
		if c.dataType == 'I' {
			return c, k.newValueError(makeKey("R"), "a number of 1 or more")
		}
	}
	c.mask = math.MaxUint64
	if c.valueRange > 1 && c.valueRange < 1<<63 {
		c.mask >>= bits.LeadingZeros64(uint64(math.Ceil(c.valueRange)) - 1)
	}
	if c.isPadded {
		c.mask &= 1<<bitCount - 1
	}
	timeStep, _ := strconv.ParseFloat(k["$TIMESTEP"], 64)
	if c.isTime && timeStep > 0 && timeStep < math.Inf(1) {
		c.gain = 1 / timeStep
		c.hasTimeStep = true
	}
	gainText := k[makeKey("G")]
	if gainText != "" && !c.isTime {
		c.gain, err = strconv.ParseFloat(gainText, 64)
		if err != nil || !(c.gain >= 0 && c.gain < math.Inf(1)) {
			return c, k.newValueError(makeKey("G"), "a positive number")
		}
		if c.gain == 0 { // some instruments write 0 for no gain
			c.gain = 1
		}
	}
	amplificationText := k[makeKey("E")]
	if amplificationText != "" && (c.dataType == 'I' || c.dataType == 'A') {
		_, err := fmt.Sscanf(strings.ReplaceAll(amplificationText, " ", ""), "%g,%g", &c.decades, &c.logMinimum)
		if err != nil ||
			!(c.decades >= 0 && c.decades < 100 && c.logMinimum >= 0 && c.logMinimum < 1e40) || c.decades > 0 && math.IsNaN(c.valueRange) {
			return c, k.newValueError(makeKey("E"), "two numbers such as 4,1 or 0,0")
		}
		if c.logMinimum == 0 {
			c.logMinimum = 1
		}
	}
	return c, nil
}

// decodeValue returns the channel's stored value in an event, before scaling.
func (c *channel) decodeValue(event []byte) float64 {
	field := event[c.offset : c.offset+c.size]
	var word uint64
	switch {
	case c.dataType == 'A':
		if x, ok := numeral.ParsePlain(raw.TrimSpace(field), '.'); ok {
			return x
		}
		return math.NaN()
	case c.size == 4 && c.bigEndian:
		word = uint64(binary.BigEndian.Uint32(field))
	case c.size == 4:
		word = uint64(binary.LittleEndian.Uint32(field))
	case c.bigEndian:
		for _, b := range field {
			word = word<<8 | uint64(b)
		}
	default:
		for i, b := range field {
			word |= uint64(b) << (8 * i)
		}
	}
	switch c.dataType {
	case 'F':
		return float64(math.Float32frombits(uint32(word)))
	case 'D':
		return math.Float64frombits(word)
	}
	return float64(word & c.mask)
}

// scaleValue converts a stored value x to a scale value: logMinimum·10^(decades·x/valueRange), or x/gain.
func (c *channel) scaleValue(x float64) float64 {
	if c.decades == 0 {
		return x / c.gain
	}
	i := int(x)
	if c.dataType == 'I' && x < float64(len(c.scaleCache)) {
		if c.scaleCache[i] == 0 {
			c.scaleCache[i] = c.logMinimum * math.Pow(10, c.decades*x/c.valueRange)
		}
		return c.scaleCache[i]
	}
	return c.logMinimum * math.Pow(10, c.decades*x/c.valueRange)
}

// getSaturation returns +1 for a stored value at the maximum of the range, and -1 at the minimum of a
// logarithmic range. Floats may exceed $PnR, so they are saturated only at exactly $PnR or $PnR - 1.
func (c *channel) getSaturation(x float64) int {
	switch {
	case x > 0 && x < c.valueRange-1, c.valueRange < 64, c.isTime:
	case c.dataType == 'I' && x >= c.valueRange-1, x == c.valueRange-1, x == c.valueRange:
		return 1
	case c.decades > 0 && x == 0:
		return -1
	}
	return 0
}
