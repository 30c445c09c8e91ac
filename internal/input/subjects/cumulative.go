package subjects

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/dirigo/dirigo/density"
	"github.com/dirigo/dirigo/internal/input/option"
	"github.com/dirigo/dirigo/internal/input/raw"
	"github.com/dirigo/dirigo/internal/input/schema"
)

// A countTrend records whether the counts of all histograms rise with the bins' positions, as cumulative counts do.
type countTrend struct {
	riseCount         int
	hasFall           bool
	hasCumulativeName bool
}

// addBin compares a subject's bin with its previous one.
func (trend *countTrend) addBin(m *schema.Mapping, s *subjectBuilder, bin density.Interval) {
	if trend.hasFall {
		return
	}
	if s.previousBin == nil {
		s.previousBin = new(bin)
		trend.hasCumulativeName = trend.hasCumulativeName ||
			slices.ContainsFunc([]int{m.Value, m.Upper, m.Count}, m.HasCumulativeName)
	}
	switch cmp.Compare(bin.Lower, s.previousBin.Lower) * cmp.Compare(bin.Count, s.previousBin.Count) {
	case 1:
		trend.riseCount++
	case -1:
		trend.hasFall = true
	}
	*s.previousBin = bin
}

// checkNotCumulative returns an ambiguity error if the counts never fall, and either rise too often for chance or
// have a name that says that they are cumulative.
func (trend *countTrend) checkNotCumulative(description string) error {
	if trend.hasFall || trend.riseCount == 0 ||
		trend.riseCount < schema.MinCumulativeRises && !trend.hasCumulativeName {
		return nil
	}
	return raw.NewAmbiguousInputError(
		option.Cumulative,
		nil,
		"%s: the counts never decrease from bin to bin. Add %v if they are cumulative, or else %v (or shares, or density)",
		description,
		option.Cumulative,
		option.Heights.With("counts"),
	)
}

// differenceCounts sorts the bins, sums those at one position, and replaces cumulative counts by their differences.
func (h *bufferedHistogram) differenceCounts() error {
	slices.SortStableFunc(h.bins, func(a, b density.Interval) int {
		return cmp.Or(cmp.Compare(a.Upper, b.Upper), cmp.Compare(a.Lower, b.Lower))
	})
	var merged []density.Interval
	for _, bin := range h.bins {
		last := len(merged) - 1
		if last >= 0 && merged[last].Lower == bin.Lower && merged[last].Upper == bin.Upper {
			merged[last].Count += bin.Count
		} else {
			merged = append(merged, bin)
		}
	}
	for i := len(merged) - 1; i > 0; i-- {
		if merged[i].Count < merged[i-1].Count {
			return fmt.Errorf("the count falls from %g to %g at %g, so it is not cumulative; correct it",
				merged[i-1].Count, merged[i].Count, merged[i].Upper)
		}
		merged[i].Count -= merged[i-1].Count
	}
	h.bins = merged
	return nil
}
