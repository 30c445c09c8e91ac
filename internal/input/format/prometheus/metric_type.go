package prometheus

import (
	"regexp"
	"slices"
	"strings"

	"github.com/dirigo/dirigo/internal/input/option"
	"github.com/dirigo/dirigo/internal/input/raw"
)

// A MetricType says how the histograms of a series at successive timestamps are related.
type MetricType string

// The metric types. The zero value infers the type.
const (
	Counter  MetricType = "counter"  // cumulative since the last reset
	Increase MetricType = "increase" // each covers a window of time
	Gauge    MetricType = "gauge"    // each is a current state
)

const optionMetricType option.Name = "MetricType"

var metricTypes = []string{string(Counter), string(Increase), string(Gauge)}

// Validate returns an error for an invalid type.
func (o *Options) Validate() error {
	if o.Type != "" && !slices.Contains(metricTypes, string(o.Type)) {
		return option.Errorf(
			"%v is not counter, increase or gauge",
			optionMetricType.With(raw.QuoteText(string(o.Type))),
		)
	}
	if o.Window > 0 && (o.Type == Counter || o.Type == Gauge) {
		return option.Errorf("%v applies to rate(), so leave out %v", optionWindow, optionMetricType)
	}
	return nil
}

// windowRulePattern matches a recording rule, named level:metric:operations, whose operations include a window function.
var windowRulePattern = regexp.MustCompile(`:[^:]*(rate|increase|delta)[^:]*$`)

// resolveMetricType returns the given or declared type of series with several timestamps. Without one, it returns
// the only type that fits the name and the values, or an ambiguity error.
func (c *collector) resolveMetricType(hasFractions bool) (MetricType, error) {
	isRawMetric := c.selectedFamily != "" && !strings.Contains(c.selectedFamily, ":")
	switch {
	case c.opts.Type != "":
		return c.opts.Type, nil
	case c.declaredTypes[c.selectedFamily] != "":
		return c.declaredTypes[c.selectedFamily], nil
	case windowRulePattern.MatchString(c.selectedFamily), hasFractions && !isRawMetric:
		return Increase, nil
	}
	var stepCount, resetCount int
	hasGrowth := false
	for _, s := range c.series {
		for previous, current := range s.iterateSteps() {
			increments, isReset := computeIncrements(previous, current)
			stepCount++
			if isReset {
				resetCount++
			}
			hasGrowth = hasGrowth || sumCounts(increments) > 0
		}
	}
	// A raw metric is a counter or a gauge histogram. A gauge falls in about half of its steps or more, and a counter
	// only on a restart. An expression that falls may also be an increase, or a sum of which one term restarted.
	if isRawMetric && (resetCount < 2 || 4*resetCount < stepCount) || resetCount == 0 && hasGrowth {
		return Counter, nil
	}
	return "", raw.NewAmbiguousInputError(
		optionMetricType,
		metricTypes,
		"%s: the buckets fall in %d of %d steps, and their type is not declared; add %v if they are counters that restart, "+
			"%v if they come from increase(), or %v for a gauge histogram",
		c.fileName,
		resetCount,
		stepCount,
		optionMetricType.With(string(Counter)),
		optionMetricType.With(string(Increase)),
		optionMetricType.With(string(Gauge)),
	)
}
