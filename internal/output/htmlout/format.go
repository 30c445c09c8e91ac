package htmlout

import (
	"fmt"

	"github.com/dirigo/dirigo/internal/output/display"
)

// formatEstimate formats x to three significant digits.
func formatEstimate(x float64) string { return display.FormatNumber(display.RoundSignificant(x, 3)) }

func formatNumberList(xs []float64) string {
	texts := make([]string, len(xs))
	for i, x := range xs {
		texts[i] = display.FormatNumber(x)
	}
	return display.JoinTruncated(texts)
}

func describePrior(alpha []float64, tilt string) string {
	if tilt == "none" {
		return fmt.Sprintf("a Dirichlet distribution with alpha = (%s)", formatNumberList(alpha))
	}
	return fmt.Sprintf(
		"a Dirichlet distribution with alpha = (%s) and the tilt %s (Feng)",
		formatNumberList(alpha),
		tilt,
	)
}

// formatInterval returns the 95% interval in parentheses, or "" if it is empty or NaN.
func formatInterval(lower, upper float64) string {
	if !(lower < upper) {
		return ""
	}
	return fmt.Sprintf(" (95%% interval %s to %s)", formatEstimate(lower), formatEstimate(upper))
}
