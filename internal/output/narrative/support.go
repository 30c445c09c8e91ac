package narrative

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/dirigo/dirigo/internal/analysis"
	"github.com/dirigo/dirigo/internal/output/display"
)

// ListSupportNotes returns sentences on the bounds, point masses and serial dependence of a fit with densities.
func ListSupportNotes(fit analysis.DensityFit) (notes []string) {
	bounds := fit.Model.Mixture().GetBounds()
	lower, upper := display.FormatNumber(bounds.Lower), display.FormatNumber(bounds.Upper)
	switch {
	case !math.IsInf(bounds.Lower, 0) && !math.IsInf(bounds.Upper, 0):
		notes = append(notes, fmt.Sprintf("Bounds: %s to %s.", lower, upper))
	case !math.IsInf(bounds.Upper, 0):
		notes = append(notes, fmt.Sprintf("Upper bound: %s.", upper))
	case !math.IsInf(bounds.Lower, 0) && bounds.Lower != 0: // non-negativity needs no note
		notes = append(notes, fmt.Sprintf("Lower bound: %s.", lower))
	}
	counts := map[float64]float64{}
	var totalCount, effectiveCount, dependentValueCount float64
	dependentCount := 0
	for i := range fit.Subjects {
		s := &fit.Subjects[i]
		totalCount += s.N
		for _, mass := range s.PointMasses {
			counts[mass.Value] += mass.Share * s.N
		}
		if s.EffectiveN < s.N {
			dependentCount++
			dependentValueCount += s.N
			effectiveCount += s.EffectiveN
		}
	}
	formatPercent := func(share float64) string { return display.FormatNumber(display.RoundHalfAway(100*share, 2)) + "%" }
	var masses []string
	for _, value := range slices.Sorted(maps.Keys(counts)) {
		masses = append(masses, formatPercent(counts[value]/totalCount)+" at "+display.FormatNumber(value))
	}
	if len(masses) > 0 {
		notes = append(notes, fmt.Sprintf("Point masses, as shares of all values: %s.", display.JoinTruncated(masses)))
	}
	if dependentCount > 0 {
		notes = append(notes, fmt.Sprintf("Bands are widened for serial dependence in %s (effective n is %s of n).",
			display.FormatCount(dependentCount, "subject"), formatPercent(effectiveCount/dependentValueCount)))
	}
	return notes
}
