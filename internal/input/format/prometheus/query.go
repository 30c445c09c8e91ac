package prometheus

import (
	"cmp"
	"errors"
	"fmt"
	"hash/maphash"
	"math"
	"slices"
	"strings"

	"github.com/dirigo/dirigo/density"
	"github.com/dirigo/dirigo/internal/input/raw"
)

// A queryParser parses a JSON response of the query API: a vector or a matrix of classic buckets
// or of native histograms.
type queryParser struct {
	*jsonReader
	*collector

	// The current result, whose members may come in any order.
	labels  []labelPair
	samples []querySample
	// The previous result's labels, whose strings are reused when they repeat.
	previousLabels []labelPair
}

type querySample struct {
	timestamp, value float64
	isNative         bool
	bins             []density.Interval
}

// ReadQuery reads a response of the query API. fileName is used in messages.
func ReadQuery(fileName string, lines raw.Lines, opts Options) (*Family, error) {
	p := &queryParser{jsonReader: newJSONReader(lines), collector: newCollector(fileName, opts)}
	p.readObject(p.parseResponseMember)
	p.checkEnd()
	if p.err != nil {
		return nil, p.err
	}
	return p.buildFamily("Prometheus query result")
}

func (p *queryParser) parseResponseMember(name []byte) {
	switch string(name) {
	case "data":
		p.readObject(p.parseResponseMember)
	case "error":
		p.setError(fmt.Errorf("the query failed with %q; correct it and run it again", p.readScalar()))
	case "warnings":
		p.readArray(func(int) { p.addWarningf("%s: Prometheus warns: %s", p.fileName, string(p.readScalar())) })
	case "resultType":
		resultType := string(p.readScalar())
		if resultType != "vector" && resultType != "matrix" {
			p.setError(
				fmt.Errorf(
					"resultType is %s, and a histogram is a vector or a matrix; query the buckets",
					raw.QuoteText(resultType),
				),
			)
		}
	case "result":
		p.readArray(p.parseResult)
	default:
		p.skipValue()
	}
}

func (p *queryParser) parseResult(index int) {
	p.labels = p.labels[:0]
	p.samples = p.samples[:0]
	p.readObject(func(name []byte) {
		switch string(name) {
		case "metric":
			p.readObject(p.parseLabel)
		case "value", "histogram":
			p.parseSample(0)
		case "values", "histograms":
			p.readArray(p.parseSample)
		default:
			p.skipValue()
		}
	})
	if p.err != nil {
		return
	}
	if err := p.addResult(); err != nil {
		p.setError(fmt.Errorf("in result %d, %w", index+1, err))
	}
}

func (p *queryParser) parseLabel(name []byte) {
	index := len(p.labels)
	if index > raw.MaxColumns {
		p.setError(raw.ErrTooManyColumns)
	}
	if index == len(p.previousLabels) {
		p.previousLabels = append(p.previousLabels, labelPair{})
	}
	label := &p.previousLabels[index]
	raw.SetStringIfChanged(&label.name, name)
	raw.SetStringIfChanged(&label.value, p.readScalar())
	p.labels = append(p.labels, *label)
}

// parseSample parses [timestamp, "value"] or [timestamp, {"buckets": [...]}].
func (p *queryParser) parseSample(index int) {
	var sample querySample
	elementCount := 0
	p.readArray(func(i int) {
		elementCount++
		switch {
		case i == 0:
			timestamp, err := parseTimestamp(p.readScalar())
			p.setError(err)
			sample.timestamp = timestamp
		case p.decoder.PeekKind() == '{':
			sample.isNative = true
			sample.bins = p.parseNativeHistogram()
		default:
			sample.value = p.readNumber()
		}
	})
	if elementCount != 2 {
		p.setError(errors.New("a sample is not a timestamp and a value; query it again"))
	}
	if index > raw.MaxBins {
		p.setError(errTooManySeries)
	}
	p.samples = append(p.samples, sample)
}

func (p *queryParser) parseNativeHistogram() (bins []density.Interval) {
	zeroIndex := -1
	p.readObject(func(name []byte) {
		if string(name) != "buckets" {
			p.skipValue()
			return
		}
		p.readArray(func(int) {
			bin, isClosed := p.parseNativeBucket()
			if math.IsInf(bin.Lower, -1) && bin.Upper > 0 { // the first custom bucket is like a classic one
				bin.Lower = 0
			} else if isClosed && bin.Lower == -bin.Upper {
				zeroIndex = len(bins)
			}
			bins = append(bins, bin)
		})
	})
	if zeroIndex >= 0 {
		clampZeroBucket(bins, zeroIndex)
	}
	return bins
}

// parseNativeBucket parses [boundary rule, "lower", "upper", "count"]. Rule 3 closes both ends.
func (p *queryParser) parseNativeBucket() (bin density.Interval, isClosed bool) {
	var elements [4]float64
	elementCount := 0
	p.readArray(func(i int) {
		elements[min(i, 3)] = p.readNumber()
		elementCount++
	})
	if elementCount != 4 {
		p.setError(errors.New("a native bucket is not a boundary rule, two bounds and a count; query it again"))
	}
	return density.Interval{Lower: elements[1], Upper: elements[2], Count: elements[3]}, elements[0] == 3
}

func (p *queryParser) readNumber() float64 {
	x, err := parseNumber(p.readScalar())
	p.setError(err)
	return x
}

// addResult adds the current result's samples to the collector, if they are histograms of the selected family.
func (p *queryParser) addResult() error {
	var name, bound string
	labels := p.labels[:0]
	for _, label := range p.labels {
		switch label.name {
		case "__name__":
			name = label.value
		case "le":
			bound = label.value
		default:
			labels = append(labels, label)
		}
	}
	samples := slices.DeleteFunc(p.samples, func(sample querySample) bool { return !sample.isNative && bound == "" })
	if len(samples) == 0 || !p.selectFamily(strings.TrimSuffix(name, "_bucket")) {
		return nil
	}
	s, err := p.getSeries(labels)
	if err != nil {
		return err
	}
	for _, sample := range samples {
		if sample.isNative {
			err = p.addNativeHistogram(s, sample.timestamp, sample.bins)
		} else {
			upperBound, parseErr := parseNumber([]byte(bound))
			bucket := classicBucket{upperBound, sample.value, maphash.String(spellingSeed, bound)}
			err = cmp.Or(parseErr, p.addClassicBucket(s, sample.timestamp, bucket))
		}
		if err != nil {
			return err
		}
	}
	return nil
}
