package explain

import (
	"fmt"
	"math"
	"strconv"

	"github.com/dirigo/dirigo/density"
	"github.com/dirigo/dirigo/internal/preprocess"
)

// formatValue writes three significant digits, or as many more as resolve a tenth of a subject's spread.
func (s *Subject) formatValue(x float64) string {
	const minDigits, maxDigits = 3, 15
	digits := minDigits
	resolution := s.Frame.WithinSubjectSD / 10 / s.Frame.Transform.ComputeJacobian(x)
	required := math.Floor(math.Log10(math.Abs(x))) - math.Floor(math.Log10(resolution)) + 1
	if required > minDigits {
		digits = int(min(required, maxDigits))
	}
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(x, 'e', digits-1, 64), 64)
	if math.Abs(rounded) >= 1e-5 && math.Abs(rounded) < 1e12 {
		return strconv.FormatFloat(rounded, 'f', -1, 64)
	}
	return strconv.FormatFloat(rounded+0, 'g', -1, 64)
}

// isZeroPile reports whether a lower censoring limit is a pile of zeros on the log scale, which
// stand for nothing smaller.
func (s *Subject) isZeroPile(limit float64) bool {
	return limit == 0 && s.Frame.Transform.Scale == density.Log && s.Frame.Limits.CensorBelow == nil
}

func (s *Subject) formatQuantile(q preprocess.Quantile) string {
	switch {
	case q.CensoredSide < 0 && !s.isZeroPile(q.Value):
		return s.formatValue(q.Value) + " or less"
	case q.CensoredSide > 0:
		return s.formatValue(q.Value) + " or more"
	}
	return s.formatValue(q.Value)
}

func formatPercent(share float64) string {
	switch {
	case share < 0.0001:
		return "under 0.01%"
	case share < 0.0095:
		return fmt.Sprintf("%.1g%%", 100*share)
	case share >= 0.995 && share < 1-1e-9:
		return "over 99%"
	}
	return fmt.Sprintf("%.0f%%", 100*share)
}
