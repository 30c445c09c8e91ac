package prometheus

import (
	"errors"
	"math"
	"slices"
	"strings"

	"github.com/dirigo/dirigo/density"
	"github.com/dirigo/dirigo/internal/input/raw"
)

const maxCompositeFields = 20

// parseCompositeValue adds a histogram in the one-line form of OpenMetrics 2, such as
// {count:3,sum:1,bucket:[1:2,+Inf:3]} or {count:3,sum:1,schema:0,...,positive_spans:[0:2],positive_buckets:[1,2]}.
func (p *expositionParser) parseCompositeValue(text string) error {
	if p.currentSeries == nil {
		return nil
	}
	body, suffix, closed := strings.Cut(text[1:], "}")
	timestamp, err := parseOptionalTimestamp([]byte(suffix))
	if err != nil {
		return err
	}
	fields, err := parseCompositeFields(body)
	if err != nil {
		return err
	}
	if !closed {
		return errors.New("the histogram has no closing brace; scrape it again")
	}
	if fields["gcount"] != nil {
		p.declaredTypes[p.selectedFamily] = Gauge
	}
	if fields["schema"] != nil {
		bins, err := decodeNativeBins(fields)
		if err != nil {
			return err
		}
		return p.addNativeHistogram(p.currentSeries, timestamp, bins)
	}
	pairs := fields["bucket"]
	if len(pairs) == 0 || len(pairs)%2 != 0 {
		return errors.New("the histogram has neither a schema nor pairs of bounds and counts; scrape it again")
	}
	for pair := range slices.Chunk(pairs, 2) {
		if err := p.addClassicBucket(
			p.currentSeries,
			timestamp,
			classicBucket{upperBound: pair[0], cumulativeCount: pair[1]},
		); err != nil {
			return err
		}
	}
	return nil
}

// parseCompositeFields parses name:number and name:[numbers] entries. A pair such as 1:2 yields two numbers.
func parseCompositeFields(body string) (map[string][]float64, error) {
	fields := map[string][]float64{}
	for body != "" && len(fields) < maxCompositeFields {
		var name, values string
		name, body, _ = strings.Cut(strings.TrimLeft(body, ", "), ":")
		if strings.HasPrefix(body, "[") {
			values, body, _ = strings.Cut(body[1:], "]")
		} else {
			values, body, _ = strings.Cut(body, ",")
		}
		var numbers []float64
		for value := range strings.FieldsFuncSeq(values, func(r rune) bool { return r == ',' || r == ':' || r == ' ' }) {
			x, err := parseNumber([]byte(value))
			if err != nil {
				return nil, err
			}
			if len(numbers) == raw.MaxBins {
				return nil, errTooManySeries
			}
			numbers = append(numbers, x)
		}
		fields[name] = numbers
	}
	return fields, nil
}

var errInconsistentNative = errors.New(
	"the native histogram's schema, spans and buckets are inconsistent; scrape it again",
)

// decodeNativeBins expands exponential buckets: bucket i has the upper bound 2^(i/2^schema).
// A span is an index offset from the previous bucket, and a number of consecutive buckets.
func decodeNativeBins(fields map[string][]float64) ([]density.Interval, error) {
	schema := fields["schema"][0]
	zeroThreshold, zeroCount := fields["zero_threshold"], fields["zero_count"]
	if !(schema >= -4 && schema <= 8) || len(zeroThreshold) != 1 || len(zeroCount) != 1 {
		return nil, errInconsistentNative
	}
	var bins []density.Interval
	for _, sign := range []string{"negative", "positive"} {
		spans, counts := fields[sign+"_spans"], fields[sign+"_buckets"]
		index := 0.0
		for ; len(spans) >= 2 && spans[1] >= 0 && spans[1] <= float64(len(counts)); spans = spans[2:] {
			index += spans[0]
			for range int(spans[1]) {
				bin := density.Interval{
					Lower: math.Exp2((index - 1) / math.Exp2(schema)),
					Upper: math.Exp2(index / math.Exp2(schema)),
					Count: counts[0],
				}
				if sign == "negative" {
					bin.Lower, bin.Upper = -bin.Upper, -bin.Lower
				}
				bins = append(bins, bin)
				counts = counts[1:]
				index++
			}
		}
		if len(spans)+len(counts) > 0 {
			return nil, errInconsistentNative
		}
	}
	bins = append(bins, density.Interval{Lower: -zeroThreshold[0], Upper: zeroThreshold[0], Count: zeroCount[0]})
	clampZeroBucket(bins, len(bins)-1)
	return bins, nil
}

// clampZeroBucket limits the zero bucket to the sign of the other buckets if they have only one, as Prometheus does.
func clampZeroBucket(bins []density.Interval, zeroIndex int) {
	hasNegative := slices.ContainsFunc(bins, func(bin density.Interval) bool { return bin.Upper < 0 })
	hasPositive := slices.ContainsFunc(bins, func(bin density.Interval) bool { return bin.Lower > 0 })
	if !hasNegative {
		bins[zeroIndex].Lower = 0
	} else if !hasPositive {
		bins[zeroIndex].Upper = 0
	}
}
