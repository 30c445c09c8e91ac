package prometheus

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"hash/maphash"
	"math"
	"strings"

	"github.com/dirigo/dirigo/internal/input/numeral"
	"github.com/dirigo/dirigo/internal/input/raw"
)

// An expositionParser parses the text exposition format of Prometheus and OpenMetrics.
type expositionParser struct {
	*collector
	labels []labelPair
	// A histogram's bucket lines are identical up to the value of le, so that prefix is parsed once.
	cachedPrefix  []byte
	currentSeries *series // nil if the family is not selected
}

// ReadExposition reads a scrape in the text exposition format. fileName is used in messages.
func ReadExposition(fileName string, lines raw.Lines, opts Options) (*Family, error) {
	p := &expositionParser{collector: newCollector(fileName, opts)}
	format := "Prometheus text"
	for lines.Next() {
		line := raw.TrimSpace(lines.Bytes())
		if string(line) == "# EOF" {
			format = "OpenMetrics text"
		}
		if len(line) > 0 && line[0] == '#' {
			p.parseComment(line)
		} else if len(line) > 0 {
			if err := p.parseLine(line); err != nil {
				return nil, lines.Errorf("%w", err)
			}
		}
	}
	if err := lines.Err(); err != nil {
		return nil, err
	}
	if format == "Prometheus text" { // whose timestamps are in milliseconds
		for _, s := range p.series {
			for i := range s.snapshots {
				s.snapshots[i].timestamp /= 1000
			}
		}
	}
	return p.buildFamily(format)
}

func (p *expositionParser) parseLine(line []byte) error {
	if suffix, ok := bytes.CutPrefix(line, p.cachedPrefix); ok && len(p.cachedPrefix) > 0 {
		if bound, sample, ok := bytes.Cut(suffix, []byte(`"} `)); ok && bytes.IndexByte(bound, '"') < 0 {
			return p.parseBucket(bound, sample)
		}
	}
	if !bytes.Contains(line, []byte("_bucket")) && !bytes.Contains(line, []byte(":")) {
		return nil // a counter, a gauge, a sum or a count
	}
	name, bound, sample, err := p.parseLabels(line)
	if err != nil {
		return fmt.Errorf("%w in %s; scrape it again", err, raw.QuoteText(line))
	}
	family, isClassic := strings.CutSuffix(name, "_bucket")
	isClassic = isClassic || strings.Contains(name, ":") // a recording rule may have any suffix
	isComposite := bytes.HasPrefix(sample, []byte("{")) && !bytes.Contains(sample, []byte("quantile:"))
	if !isComposite && (!isClassic || bound == "") {
		return nil
	}
	p.currentSeries = nil
	p.cachedPrefix = p.cachedPrefix[:0]
	if p.selectFamily(family) {
		p.currentSeries, err = p.getSeries(p.labels)
		if err != nil {
			return err
		}
	}
	if isComposite {
		return p.parseCompositeValue(string(sample))
	}
	boundOffset := bytes.LastIndex(line[:len(line)-len(sample)], []byte(`le="`+bound+`"} `))
	if boundOffset > 0 && strings.IndexByte("{, ", line[boundOffset-1]) >= 0 {
		p.cachedPrefix = append(p.cachedPrefix, line[:boundOffset+len(`le="`)]...)
	}
	return p.parseBucket([]byte(bound), sample)
}

// parseLabels parses name{label="value",...}. It stores the labels other than le in p.labels, and
// returns the metric name, the value of le, and the remainder of the line.
func (p *expositionParser) parseLabels(line []byte) (name, bound string, remaining []byte, err error) {
	nameEnd := bytes.IndexAny(line, "{ \t")
	if nameEnd < 0 {
		return "", "", nil, errors.New("there is no value")
	}
	name = string(line[:nameEnd])
	remaining = raw.TrimSpace(line[nameEnd:])
	p.labels = p.labels[:0]
	if len(remaining) == 0 || remaining[0] != '{' || bytes.HasPrefix(remaining, []byte("{count:")) ||
		bytes.HasPrefix(remaining, []byte("{gcount:")) {
		return name, "", remaining, nil
	}
	remaining = remaining[1:]
	for len(p.labels) <= raw.MaxColumns {
		remaining = bytes.TrimLeft(remaining, ", \t")
		if len(remaining) > 0 && remaining[0] == '}' {
			return name, bound, raw.TrimSpace(remaining[1:]), nil
		}
		var label labelPair
		var isQuoted bool
		label.name, remaining, isQuoted = cutQuotedString(remaining)
		if isQuoted && !bytes.HasPrefix(raw.TrimSpace(remaining), []byte("=")) {
			name = label.name // a metric name that needs quoting is written inside the braces
			continue
		}
		before, after, hasValue := bytes.Cut(remaining, []byte("="))
		label.name += string(raw.TrimSpace(before))
		if hasValue {
			label.value, remaining, hasValue = cutQuotedString(raw.TrimSpace(after))
		}
		switch {
		case !hasValue || label.name == "":
			return "", "", nil, errors.New(`a label is not of the form name="value"`)
		case label.name == "le":
			bound = label.value
		default:
			p.labels = append(p.labels, label)
		}
	}
	return "", "", nil, raw.ErrTooManyColumns
}

// cutQuotedString unescapes the quoted string at the start of text. If there is none, remaining is text.
func cutQuotedString(text []byte) (value string, remaining []byte, ok bool) {
	if len(text) == 0 || text[0] != '"' {
		return "", text, false
	}
	unescaped := make([]byte, 0, 64)
	for i := 1; i < len(text); i++ {
		c := text[i]
		if c == '"' {
			return string(unescaped), text[i+1:], true
		}
		if c == '\\' && i+1 < len(text) {
			i++
			c = text[i]
			if c == 'n' {
				c = '\n'
			}
		}
		unescaped = append(unescaped, c)
	}
	return "", text, false
}

// parseBucket adds a classic bucket. sample has the form "count [timestamp] [# exemplar]".
func (p *expositionParser) parseBucket(bound, sample []byte) error {
	if p.currentSeries == nil {
		return nil
	}
	value, suffix := cutField(sample)
	upperBound, boundErr := parseNumber(bound)
	count, countErr := parseNumber(value)
	timestamp, timestampErr := parseOptionalTimestamp(suffix)
	if err := cmp.Or(boundErr, countErr, timestampErr); err != nil {
		return err
	}
	return p.addClassicBucket(
		p.currentSeries,
		timestamp,
		classicBucket{upperBound, count, maphash.Bytes(spellingSeed, bound)},
	)
}

// cutField returns the first field of text that is separated by spaces or tabs, and the remainder.
func cutField(text []byte) (field, remaining []byte) {
	text = raw.TrimSpace(text)
	for i, c := range text {
		if c == ' ' || c == '\t' {
			return text[:i], text[i+1:]
		}
	}
	return text, nil
}

// parseComment records the type in a line "# TYPE family type".
func (p *expositionParser) parseComment(line []byte) {
	keyword, remaining := cutField(line[1:])
	if string(keyword) != "TYPE" || len(p.declaredTypes) >= raw.MaxColumns {
		return
	}
	name, remaining := cutField(remaining)
	family := strings.TrimSuffix(strings.Trim(string(name), `"`), "_bucket")
	switch string(raw.TrimSpace(remaining)) {
	case "histogram", "counter":
		p.declaredTypes[family] = Counter
	case "gaugehistogram", "gauge":
		p.declaredTypes[family] = Gauge
	}
}

// parseOptionalTimestamp parses the text after a sample value, and returns 0 if it has no timestamp.
func parseOptionalTimestamp(suffix []byte) (float64, error) {
	field, _ := cutField(suffix)
	if len(field) == 0 || field[0] == '#' || bytes.HasPrefix(field, []byte("st@")) {
		return 0, nil
	}
	return parseTimestamp(field)
}

func parseTimestamp(text []byte) (float64, error) {
	timestamp, err := parseNumber(text)
	if err == nil && !(math.Abs(timestamp) < 1e30) {
		err = fmt.Errorf("%s is not a timestamp; scrape or query it again", raw.QuoteText(text))
	}
	return timestamp, err
}

func parseNumber(text []byte) (float64, error) {
	x, err := numeral.ParseFloat(text)
	if err != nil {
		return 0, fmt.Errorf("%s is not a number; scrape or query it again", raw.QuoteText(text))
	}
	return x, nil
}
