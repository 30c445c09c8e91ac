package density

import "math"

// HoldsShares reports whether the sample is a histogram of shares: several counts that sum to 1, up to rounding.
func (s *Sample) HoldsShares() bool {
	if math.Abs(s.N()-1) > 0.05 {
		return false
	}
	for interval := range s.Intervals() {
		if interval.Count < s.N() {
			return true
		}
	}
	return false
}
