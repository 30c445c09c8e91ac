// Package prometheus reads histograms from Prometheus and OpenMetrics text, and from responses of the query API.
package prometheus

import (
	"cmp"
	"errors"
	"fmt"
	"hash/maphash"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/dirigo/dirigo/density"
	"github.com/dirigo/dirigo/internal/input/option"
	"github.com/dirigo/dirigo/internal/input/raw"
)

// Options select a histogram, and state what its sample values are.
type Options struct {
	Metric string        // required if the file has several histograms
	Window time.Duration // the range of rate(), if the sample values are rates
	Type   MetricType    // of series with several timestamps
	Counts bool          // fractional sample values are counts, as from increase()

	FormatOption option.Formatter // formats the options that warnings name; nil uses their Go names
}

// The options that errors and warnings refer to. A caller sets Metric through Value, and Counts through Heights.
const (
	optionValue   option.Name = "Value"
	optionWindow  option.Name = "Window"
	optionHeights option.Name = "Heights"
)

const maxWarnings = 10

// A Family is the series of one histogram metric.
type Family struct {
	Name, Format    string
	Labels          []string
	Series          []raw.Histogram
	Notes, Warnings []string
}

// A collector accumulates the histograms of one metric family.
type collector struct {
	fileName string
	opts     Options

	familyNames    []string // of all histograms in the file, in order
	seenFamilies   map[string]bool
	selectedFamily string
	declaredTypes  map[string]MetricType // by family, from the exposition format

	series      []*series
	seriesByKey map[string]*series
	labelNames  map[string]bool
	lastSeries  *series     // a one-entry cache for getSeries
	lastLabels  []labelPair // its key, in input order
	bucketCount int
	warnings    []string
}

type labelPair struct{ name, value string }

// A series is the histograms of one label set, at one or more timestamps.
type series struct {
	labels           []labelPair // sorted by name, with no empty values
	snapshots        []snapshot
	indexByTimestamp map[float64]int // into snapshots; nil until there are two
}

// A snapshot is a histogram at one timestamp. convertToBins converts its classic buckets to bins.
type snapshot struct {
	timestamp        float64
	classicBuckets   []classicBucket
	bins             []density.Interval
	isNative, hasNaN bool
}

type classicBucket struct {
	upperBound, cumulativeCount float64
	spelling                    uint64 // a hash of the label le, which distinguishes "1" from "1.0"
}

var spellingSeed = maphash.MakeSeed()

func newCollector(fileName string, opts Options) *collector {
	opts.Metric = strings.TrimSuffix(opts.Metric, "_bucket")
	if opts.FormatOption == nil {
		opts.FormatOption = option.Setting.String
	}
	return &collector{
		fileName:      fileName,
		opts:          opts,
		seenFamilies:  map[string]bool{},
		declaredTypes: map[string]MetricType{},
		seriesByKey:   map[string]*series{},
		labelNames:    map[string]bool{},
	}
}

// selectFamily records a histogram's family name, and reports whether its samples should be collected.
func (c *collector) selectFamily(family string) bool {
	if !c.seenFamilies[family] && len(c.familyNames) < raw.MaxColumns {
		c.seenFamilies[family] = true
		c.familyNames = append(c.familyNames, family)
	}
	if family == c.opts.Metric || family == "" || c.opts.Metric == "" && len(c.familyNames) == 1 {
		c.selectedFamily = family
		return true
	}
	return false
}

var errTooManySeries = fmt.Errorf(
	"there are more than %d series or %d buckets, which is the limit; sum them by fewer labels in the query",
	raw.MaxSubjects,
	raw.MaxBins,
)

// getSeries returns the series with these labels, creating it if needed. It reorders labels.
// A label with an empty value is equivalent to an absent one.
func (c *collector) getSeries(labels []labelPair) (*series, error) {
	if c.lastSeries != nil && slices.Equal(labels, c.lastLabels) {
		return c.lastSeries, nil
	}
	c.lastLabels = append(c.lastLabels[:0], labels...)
	for _, label := range labels {
		c.labelNames[label.name] = true
		if len(c.labelNames) > raw.MaxColumns {
			return nil, raw.ErrTooManyColumns
		}
	}
	labels = slices.DeleteFunc(labels, func(label labelPair) bool { return label.value == "" })
	slices.SortFunc(labels, func(a, b labelPair) int { return strings.Compare(a.name, b.name) })
	const separator = 0xff // never part of valid UTF-8
	var key []byte
	for _, label := range labels {
		key = append(append(key, label.name...), separator)
		key = append(append(key, label.value...), separator)
	}
	s := c.seriesByKey[string(key)]
	if s == nil {
		if len(c.series) == raw.MaxSubjects {
			return nil, errTooManySeries
		}
		s = &series{labels: slices.Clone(labels)}
		c.seriesByKey[string(key)] = s
		c.series = append(c.series, s)
	}
	c.lastSeries = s
	return s, nil
}

// getSnapshot returns the snapshot of s at timestamp, creating it if needed, and counts newBuckets against the limit.
func (c *collector) getSnapshot(s *series, timestamp float64, newBuckets int) (*snapshot, error) {
	c.bucketCount += max(1, newBuckets)
	if c.bucketCount > raw.MaxBins {
		return nil, errTooManySeries
	}
	if len(s.snapshots) == 1 && s.snapshots[0].timestamp == timestamp {
		return &s.snapshots[0], nil
	}
	i, ok := s.indexByTimestamp[timestamp]
	if !ok {
		i = len(s.snapshots)
		s.snapshots = append(s.snapshots, snapshot{timestamp: timestamp})
		if i == 1 {
			s.indexByTimestamp = map[float64]int{s.snapshots[0].timestamp: 0}
		}
		if i > 0 {
			s.indexByTimestamp[timestamp] = i
		}
	}
	return &s.snapshots[i], nil
}

func (c *collector) addClassicBucket(s *series, timestamp float64, bucket classicBucket) error {
	target, err := c.getSnapshot(s, timestamp, 1)
	if err != nil {
		return err
	}
	target.classicBuckets = append(target.classicBuckets, bucket)
	return nil
}

func (c *collector) addNativeHistogram(s *series, timestamp float64, bins []density.Interval) error {
	target, err := c.getSnapshot(s, timestamp, len(bins))
	if err != nil {
		return err
	}
	if target.isNative {
		return errors.New("the series occurs twice at one timestamp; give each scrape its own file")
	}
	target.bins = bins
	target.isNative = true
	return nil
}

// addWarningf records up to maxWarnings distinct warnings.
func (c *collector) addWarningf(format string, args ...any) {
	if len(c.warnings) == maxWarnings {
		return
	}
	warning := option.Format(option.Errorf(format, args...), c.opts.FormatOption)
	if !slices.Contains(c.warnings, warning) {
		c.warnings = append(c.warnings, warning)
	}
}

func (s *series) String() string {
	var parts []string
	for _, label := range s.labels {
		parts = append(parts, label.name+"="+raw.QuoteText(label.value))
	}
	return "{" + strings.Join(parts, ",") + "}"
}

// buildFamily returns the family that opts.Metric names, or the only one.
func (c *collector) buildFamily(format string) (*Family, error) {
	switch {
	case len(c.familyNames) == 0:
		return nil, raw.NoRowsError{
			Reason: fmt.Errorf(
				"%s: there is no histogram; query a metric whose name ends in _bucket, and keep its label le",
				c.fileName,
			),
		}
	case c.opts.Metric == "" && len(c.familyNames) > 1:
		return nil, raw.NewAmbiguousInputError(
			optionValue,
			c.familyNames,
			"%s: which histogram is meant? Add %s with one of %s",
			c.fileName,
			optionValue,
			raw.FormatList(c.familyNames),
		)
	case len(c.series) == 0:
		return nil, raw.NoRowsError{
			Reason: fmt.Errorf(
				"%s: there is no histogram %s; the histograms are %s",
				c.fileName,
				raw.QuoteText(c.opts.Metric),
				raw.FormatList(c.familyNames),
			),
		}
	}
	notes, err := c.reduceSeries()
	if err != nil {
		return nil, err
	}
	if len(c.labelNames)*len(c.series) > 4*raw.MaxBins {
		return nil, fmt.Errorf("%s: %w", c.fileName, errTooManySeries)
	}
	family := &Family{
		Name:     cmp.Or(c.selectedFamily, c.opts.Metric, "value"),
		Format:   format,
		Labels:   slices.Sorted(maps.Keys(c.labelNames)),
		Warnings: c.warnings,
	}
	notes = append(notes, fmt.Sprintf("%d series of %s", len(c.series), family.Name))
	family.Notes = notes
	for _, s := range c.series {
		histogram := raw.Histogram{Labels: make([]string, len(family.Labels)), Bins: s.snapshots[0].bins}
		for _, label := range s.labels {
			column, _ := slices.BinarySearch(family.Labels, label.name)
			histogram.Labels[column] = label.value
		}
		if len(histogram.Bins) == 0 { // an empty series is still a subject
			histogram.Bins = []density.Interval{{Upper: math.Inf(1)}}
		}
		family.Series = append(family.Series, histogram)
	}
	return family, nil
}
