package screen

import (
	"math"
	"slices"
)

// locationAspect is the name of the aspect that moves all the quantiles together.
const locationAspect = "location"

// significanceLevel is the false discovery rate of [AdjustedComparison.Differs].
const significanceLevel = 0.05

// IsSignificant reports whether QValue is at most 0.05.
func (c AdjustedComparison) IsSignificant() bool { return c.QValue <= significanceLevel }

// Differs reports whether the difference is significant, and meets CompareOptions.Direction and MinEffect.
func (c AdjustedComparison) Differs() bool { return c.IsSignificant() && c.MeetsCriteria }

// IsRelevant reports whether PValue is at most 0.05, and the difference meets CompareOptions.Direction and MinEffect.
func (c *Comparison) IsRelevant() bool { return c.PValue <= significanceLevel && c.MeetsCriteria }

// listProfileLevels returns the requested quantile levels, followed by 0.5.
func (o CompareOptions) listProfileLevels() []float64 {
	return slices.Concat(o.GetQuantileLevels(), []float64{0.5})
}

// setQuantiles sets c.Quantiles and c.MeetsCriteria. differences are at the levels of listProfileLevels, with each
// censored quantile at its limit. isShift reports that the test's leading aspect is the location of these two groups.
func (c *Comparison) setQuantiles(differences []QuantileDifference, isShift bool, opts CompareOptions) {
	median := differences[len(differences)-1]
	c.Quantiles = differences[:len(differences)-1]
	c.MeetsCriteria = opts.meetsCriteria(c.Quantiles, median, isShift)
	isCensored := false
	for k := range c.Quantiles {
		q := &c.Quantiles[k]
		for g, censoredCount := range q.Censored {
			if censoredCount > 0 {
				q.Means[g], q.Difference, isCensored = math.NaN(), math.NaN(), true
			}
		}
	}
	if isCensored {
		noun := "quantile"
		if len(opts.Quantiles) == 0 {
			noun = "decile"
		}
		c.Warnings = append(c.Warnings, "where a subject's "+noun+" lies beyond a censoring limit, "+
			"the difference is not known and its interval is open")
	}
}

func (o CompareOptions) hasCriteria() bool {
	return o.Direction == Higher || o.Direction == Lower || o.MinEffect.Size > 0
}

// meetsCriteria implements Comparison.MeetsCriteria. A significant test does not show that a given quantile differs,
// so that quantile needs evidence too: its own interval, or a shift of location that is large enough at the median.
func (o CompareOptions) meetsCriteria(quantiles []QuantileDifference, median QuantileDifference, isShift bool) bool {
	if !o.hasCriteria() {
		return true
	}
	for direction, sign := range map[Direction]float64{Higher: 1, Lower: -1} {
		if !slices.Contains([]Direction{"", Either, direction}, o.Direction) {
			continue
		}
		isLargeEnough := func(q QuantileDifference) bool {
			threshold := o.MinEffect.Size
			if o.MinEffect.Relative {
				threshold *= math.Abs(q.Means[0])
			}
			return sign*q.Difference > 0 && sign*q.Difference >= threshold
		}
		isShifted := isShift && isLargeEnough(median)
		for _, q := range quantiles {
			if isLargeEnough(q) && (isShifted || min(sign*q.Lower, sign*q.Upper) > 0) {
				return true
			}
		}
	}
	return false
}
