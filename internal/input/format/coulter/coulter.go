// Package coulter reads the particle size histograms of Beckman Coulter's Z2 and Multisizer counters.
package coulter

import (
	"fmt"

	"github.com/dirigo/dirigo/density"
	"github.com/dirigo/dirigo/internal/input/numeral"
)

const maxBinCount = 1 << 16

// A Histogram holds particle counts by diameter, in micrometers.
type Histogram struct {
	Format   string
	Bins     []density.Interval
	Window   [2]float64 // the range of diameters that the instrument counted
	Notes    []string
	Warnings []error
}

// newHistogram validates the edges and counts. sectionNames says where the file lists them, for error messages.
func newHistogram(fileName, format, sectionNames string, edges, counts []float64) (*Histogram, error) {
	if len(counts) == 0 || len(edges) != len(counts)+1 {
		return nil, fmt.Errorf(
			"%s: %s give %d edges for %d counts, so the file is incomplete; export it again",
			fileName,
			sectionNames,
			len(edges),
			len(counts),
		)
	}
	bins := make([]density.Interval, len(counts))
	for i, count := range counts {
		if edges[i] > edges[i+1] || count < 0 {
			return nil, fmt.Errorf(
				"%s: in %s, bin %d runs backwards or has a negative count; export the file again",
				fileName,
				sectionNames,
				i+1,
			)
		}
		bins[i] = density.Interval{Lower: edges[i], Upper: edges[i+1], Count: count}
	}
	return &Histogram{Format: format, Bins: bins, Window: [2]float64{edges[0], edges[len(counts)]}}, nil
}

// parseNumber accepts a decimal point or a decimal comma, since these files have no thousands separators.
func parseNumber(cell []byte) (float64, bool) {
	if x, ok := numeral.ParsePlain(cell, '.'); ok {
		return x, true
	}
	return numeral.ParsePlain(cell, ',')
}
