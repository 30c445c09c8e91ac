package sampling

import (
	"fmt"
	"math"

	"github.com/dirigo/dirigo/mcmc"
)

// A rule bounds a quantity's R-hat and bulk effective sample size.
type rule struct{ maxRHat, minESS float64 }

// minimumRule is the rule that every converged run meets.
var minimumRule = rule{maxRHat: 1.05, minESS: 100}

// newTargetRule returns the rule that a run aims at. Its R-hat threshold is 1.01 for up to ten required
// quantities, and 0.01 more for each further factor of ten, up to that of minimumRule. At an ESS of 400, a third of
// the quantities of a converged run exceed 1.01 by chance, and one in 10,000 exceeds 1.04.
func newTargetRule(quantities []Quantity) rule {
	requiredCount := 0.0
	for _, q := range quantities {
		if q.Role == Required {
			requiredCount++
		}
	}
	return rule{maxRHat: min(1+0.01*max(1, math.Log10(requiredCount)), minimumRule.maxRHat), minESS: 400}
}

// computeLengthFactor returns the factor by which the run must grow for a quantity to pass, assuming that ESS is
// proportional to the run length and R-hat - 1 inversely so. It is below 1 if the quantity passes.
func (r rule) computeLengthFactor(s mcmc.Summary) float64 {
	factor := max(r.minESS/s.ESS, (s.RHat-1)/(r.maxRHat-1))
	if math.IsNaN(factor) {
		return math.Inf(1)
	}
	return factor
}

func (r rule) isMetBy(s mcmc.Summary) bool { return r.computeLengthFactor(s) < 1 }

func (r rule) describeShortfall(name string, s mcmc.Summary) string {
	if math.IsNaN(s.RHat + s.ESS) {
		return name + " has too few usable draws to diagnose"
	}
	return fmt.Sprintf("%s has R-hat %.3f and ESS %.0f, and needs below %.3f and above %.0f",
		name, s.RHat, s.ESS, r.maxRHat, r.minESS)
}
