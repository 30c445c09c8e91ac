// Package hdr reads HdrHistogram's interval logs and percentile distributions.
package hdr

import (
	"bytes"
	"cmp"
	"maps"
	"regexp"
	"slices"

	hdrhistogram "github.com/HdrHistogram/hdrhistogram-go"

	"github.com/dirigo/dirigo/density"
	"github.com/dirigo/dirigo/internal/input/numeral"
	"github.com/dirigo/dirigo/internal/input/raw"
)

var (
	logPattern = regexp.MustCompile(
		`\A(?:(?:#.*)?\n)*(?:"StartTimestamp",|(?:Tag=[^,\n]*,)?(?:[\d.]+,){3}(?:HIST|DHIST))`,
	)
	percentilePattern = regexp.MustCompile(`\A(?:(?:#.*)?\n)*\s*Value\s+Percentile\s+TotalCount\s`)
)

// DetectLog reports whether a file starts like an interval log.
func DetectLog(head []byte) bool { return logPattern.Match(head) }

// DetectPercentiles reports whether a file starts like a percentile distribution.
func DetectPercentiles(head []byte) bool { return percentilePattern.Match(head) }

// ReadLog returns the sum of the interval histograms of each tag, labeled with the tag, or with "untagged".
func ReadLog(lines raw.Lines) ([]raw.Histogram, error) {
	var tags []string
	sums := map[string]map[[2]int64]float64{} // by tag, then by a bucket's lowest and highest integer
	binCount := 0
	for lines.Next() {
		line := raw.TrimSpace(lines.Bytes())
		if len(line) == 0 || line[0] == '#' || line[0] == '"' {
			continue
		}
		// The library's log reader skips a malformed line silently, so only its decoder is used.
		fields := bytes.SplitN(line, []byte(","), 6)
		tag := "untagged"
		if name, ok := bytes.CutPrefix(fields[0], []byte("Tag=")); ok {
			tag, fields = string(name), fields[1:]
		}
		if len(fields) != 4 {
			return nil, lines.Errorf(
				"an HdrHistogram interval is not a start, a length, a maximum and a histogram; export the log again",
			)
		}
		histogram, err := hdrhistogram.Decode(fields[3])
		if err != nil {
			return nil, lines.Errorf(
				"the HdrHistogram cannot be decoded (%v); export integer histograms in the V2 encoding",
				err.Error(),
			)
		}
		if sums[tag] == nil {
			tags = append(tags, tag)
			sums[tag] = map[[2]int64]float64{}
		}
		sum := sums[tag]
		binCount -= len(sum)
		for _, bar := range histogram.Distribution() {
			if bar.Count > 0 {
				sum[[2]int64{bar.From, bar.To}] += float64(bar.Count)
			}
		}
		binCount += len(sum)
		if binCount > raw.MaxBins || len(tags) > raw.MaxSubjects {
			return nil, lines.Errorf(
				"there are more than %d tags or %d buckets, which is the limit; split the log",
				raw.MaxSubjects,
				raw.MaxBins,
			)
		}
	}
	histograms := make([]raw.Histogram, len(tags))
	for i, tag := range tags {
		histograms[i] = raw.Histogram{Labels: []string{tag}, Bins: convertBuckets(sums[tag])}
	}
	return histograms, lines.Err()
}

// convertBuckets returns sorted bins. The integers from a to b cover the interval from a to b+1.
func convertBuckets(counts map[[2]int64]float64) (bins []density.Interval) {
	compareBounds := func(a, b [2]int64) int { return cmp.Or(cmp.Compare(a[0], b[0]), cmp.Compare(a[1], b[1])) }
	for _, bounds := range slices.SortedFunc(maps.Keys(counts), compareBounds) {
		bins = append(
			bins,
			density.Interval{Lower: float64(bounds[0]), Upper: float64(bounds[1]) + 1, Count: counts[bounds]},
		)
	}
	if bins == nil { // an empty histogram is still a subject
		return []density.Interval{{Upper: 1}}
	}
	return bins
}

// ReadPercentiles reads rows of a value, a percentile and a cumulative count. Each bin ends at a row's value, and
// the first is the minimum.
func ReadPercentiles(lines raw.Lines) ([]raw.Histogram, error) {
	var bins []density.Interval
	var previousValue, previousCount float64
	for lines.Next() {
		fields := bytes.Fields(lines.Bytes())
		if len(fields) == 0 || fields[0][0] == '#' || bins == nil && string(fields[0]) == "Value" {
			continue
		}
		value, valueErr := numeral.ParseFloat(fields[0])
		count, countErr := numeral.ParseFloat(fields[min(2, len(fields)-1)])
		if bins == nil {
			previousValue = value
		}
		if len(fields) < 3 || cmp.Or(valueErr, countErr) != nil ||
			!(value >= previousValue && count >= previousCount) ||
			len(bins) == raw.MaxBins {
			return nil, lines.Errorf(
				"Value and TotalCount are not non-decreasing numbers; give each HdrHistogram its own file",
			)
		}
		bins = append(bins, density.Interval{Lower: previousValue, Upper: value, Count: count - previousCount})
		previousValue, previousCount = value, count
	}
	return []raw.Histogram{{Bins: bins}}, lines.Err()
}
