package subjects

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/dirigo/dirigo/density"
	"github.com/dirigo/dirigo/internal/input/numeral"
	"github.com/dirigo/dirigo/internal/input/option"
	"github.com/dirigo/dirigo/internal/input/raw"
	"github.com/dirigo/dirigo/internal/input/schema"
)

// A binAnchor is the point of a bin that a histogram's row specifies.
type binAnchor int

const (
	anchorNone binAnchor = iota // the row has both edges, or an exact value
	anchorLower
	anchorUpper
	anchorCenter
)

func getBinAnchor(m *schema.Mapping) binAnchor {
	switch {
	case m.Center >= 0:
		return anchorCenter
	case m.Lower >= 0 && m.Upper < 0:
		return anchorLower
	case m.Upper >= 0 && m.Lower < 0:
		return anchorUpper
	}
	return anchorNone
}

// bufferedHistogram is a histogram kept until its last row is read, to compute its edges or scale its heights.
type bufferedHistogram struct {
	fileName  string
	anchor    binAnchor
	isDensity bool
	bins      []density.Interval
}

func (r *reader) bufferBin(m *schema.Mapping, s *subjectBuilder, bin density.Interval, counts int) error {
	r.bufferedBinCount++
	if r.bufferedBinCount > raw.MaxBins {
		return m.Table.Errorf(
			-1,
			"there are more than %d bins, which is the limit unless rows have both edges and a count; give %v and %v",
			raw.MaxBins,
			option.Lower,
			option.Upper,
		)
	}
	if s.histogram == nil {
		isDensity := r.layout.Heights == schema.Density ||
			r.layout.Heights == "" && counts >= 0 && !m.IsWide && raw.FoldName(m.Table.Header[counts]) == "density"
		s.histogram = &bufferedHistogram{fileName: m.Table.Name, anchor: getBinAnchor(m), isDensity: isDensity}
	}
	s.histogram.bins = append(s.histogram.bins, bin)
	return nil
}

// flushHistograms adds each buffered histogram to its subject's sample.
func (r *reader) flushHistograms() error {
	var pooledPositions []float64
	for _, s := range r.orderedSubjects {
		if s.histogram != nil {
			pooledPositions = append(pooledPositions, s.histogram.listPositions()...)
		}
	}
	slices.Sort(pooledPositions)
	pooledPositions = slices.Compact(pooledPositions)
	for _, s := range r.orderedSubjects {
		if s.histogram == nil {
			continue
		}
		var err error
		if r.layout.Cumulative {
			err = s.histogram.differenceCounts()
		}
		if err == nil {
			err = s.histogram.computeEdges(pooledPositions, &r.layout)
		}
		if err == nil {
			err = s.histogram.flushBins(s, &r.layout)
		}
		if err != nil {
			return fmt.Errorf("%s, subject %s: %w", s.histogram.fileName, raw.QuoteText(s.name), err)
		}
	}
	return nil
}

// listPositions returns the distinct finite anchor positions, sorted.
func (h *bufferedHistogram) listPositions() (positions []float64) {
	for _, bin := range h.bins {
		if !math.IsInf(bin.Lower, 0) {
			positions = append(positions, bin.Lower)
		}
	}
	slices.Sort(positions)
	return slices.Compact(positions)
}

// computeEdges converts anchor positions to bin edges. A histogram with fewer than 5 positions takes its spacing
// from pooledPositions, those of all subjects.
func (h *bufferedHistogram) computeEdges(pooledPositions []float64, layout *schema.Layout) error {
	if h.anchor == anchorNone {
		return nil
	}
	positions := h.listPositions()
	// A table that lists cumulative counts, or empty or unbounded bins, is assumed to list every bin.
	listsAllBins := layout.Cumulative || slices.ContainsFunc(
		h.bins,
		func(bin density.Interval) bool { return bin.Count == 0 || math.IsInf(bin.Lower, 0) },
	)
	if !listsAllBins && len(positions) < 5 {
		positions = pooledPositions
	}
	spacing, err := inferBinSpacing(positions, layout.BinWidth, h.anchor, listsAllBins)
	if err != nil {
		return err
	}
	for i := range h.bins {
		bin := &h.bins[i]
		index, isFinite := slices.BinarySearch(positions, bin.Lower)
		switch {
		case isFinite:
			bin.Lower, bin.Upper = spacing.getEdges(index, h.anchor)
			if layout.OpenEnds && index == 0 {
				bin.Lower = math.Inf(-1)
			}
			if layout.OpenEnds && index == len(positions)-1 {
				bin.Upper = math.Inf(1)
			}
		case index == 0 && h.anchor != anchorUpper:
			bin.Upper, _ = spacing.getEdges(0, h.anchor)
		case index > 0 && h.anchor != anchorLower:
			_, bin.Lower = spacing.getEdges(len(positions)-1, h.anchor)
		}
	}
	return nil
}

// flushBins scales the heights to the subject's sample size, if layout.N is set, and adds the bins to its sample.
func (h *bufferedHistogram) flushBins(s *subjectBuilder, layout *schema.Layout) error {
	total := 0.0
	for i := range h.bins {
		bin := &h.bins[i]
		width := bin.Upper - bin.Lower
		if h.isDensity && bin.Count > 0 && width != 0 {
			bin.Count *= width
			if math.IsInf(width, 0) {
				return errors.New("an open bin has no width, so its density gives no count; close it, or give shares")
			}
		}
		total += bin.Count
	}
	scale := 1.0
	if total > 0 && h.holdsSharesWithoutN(layout) {
		scale = 1 / total
	}
	if layout.N != "" && total > 0 {
		n, form := numeral.ParseLocalized([]byte(s.sampleSize), '.')
		if form == numeral.NotNumeric || n < 1 || n != math.Trunc(n) || n > density.MaxCount {
			return option.Errorf(
				"its n is %s; %v must give a whole number of 1 or more",
				raw.QuoteText(s.sampleSize),
				option.N,
			)
		}
		scale = n / total
	}
	for _, bin := range h.bins {
		if err := s.builder.AddInterval(bin.Lower, bin.Upper, bin.Count*scale); err != nil && bin.Count > 0 {
			return fmt.Errorf("%w; correct the bins", err)
		}
	}
	return nil
}
