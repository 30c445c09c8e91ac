package coulter

import (
	"bytes"
	"fmt"
	"math"
	"slices"

	"github.com/dirigo/dirigo/internal/input/numeral"
	"github.com/dirigo/dirigo/internal/input/option"
	"github.com/dirigo/dirigo/internal/input/raw"
)

// ReadZ2 reads a Z2 file. Its [#Bindiam] section lists the bin edges, and its [#Binheight] section the counts.
func ReadZ2(text *raw.Text) (*Histogram, error) {
	var section string
	var edges, counts []float64
	lowerThreshold := 0.0
	for text.Next() {
		line := raw.TrimSpace(text.Bytes())
		target := &counts
		if section == "[#Bindiam]" {
			target = &edges
		}
		switch {
		case len(line) == 0:
		case line[0] == '[':
			section = string(line)
		case section == "[#Bindiam]" || section == "[#Binheight]":
			x, ok := parseNumber(line)
			if !ok || len(*target) > maxBinCount {
				return nil, text.Errorf(
					"%s in %s is not a number, or is one too many; export the file again",
					raw.QuoteText(line),
					section,
				)
			}
			*target = append(*target, x)
		case bytes.HasPrefix(line, []byte("ThCnts0=")): // two thresholds, each followed by the count above it
			fields := bytes.Split(line[len("ThCnts0="):], []byte(","))
			if len(fields) == 4 {
				lowerThreshold, _ = numeral.ParsePlain(fields[0], '.')
			}
		}
	}
	if err := text.Err(); err != nil {
		return nil, err
	}
	if len(counts) == len(edges) && len(counts) > 0 && counts[len(counts)-1] == 0 { // the last edge has a count of 0
		counts = counts[:len(counts)-1]
	}
	histogram, err := newHistogram(text.Name, "Coulter Z2", "[#Bindiam] and [#Binheight]", edges, counts)
	if err != nil {
		return nil, err
	}
	// Nothing is counted below the bin that contains the lower threshold.
	edgeIndex, _ := slices.BinarySearch(edges, lowerThreshold)
	if edgeIndex > 1 && edgeIndex < len(edges) && slices.Max(counts[:edgeIndex-1]) == 0 {
		histogram.Window[0] = edges[edgeIndex-1]
	}
	scale := findHeightScale(counts)
	if scale > 1 {
		for i, height := range counts {
			histogram.Bins[i].Count = math.Round(height / scale)
		}
		histogram.Notes = []string{
			fmt.Sprintf("heights were divided by %.4g to give the numbers of particles sized", scale),
		}
		return histogram, nil
	}
	smallCounts := slices.DeleteFunc(slices.Clone(counts), func(n float64) bool { return n == 0 || n > 10 })
	if len(smallCounts) >= 20 && slices.Min(smallCounts) > 1 {
		histogram.Warnings = append(
			histogram.Warnings,
			option.Errorf("%s: no bin holds fewer than %g, so the counter has scaled up a smaller number of "+
				"sized particles; give that number with %v if you know it", text.Name, slices.Min(smallCounts), option.N),
		)
	}
	return histogram, nil
}
