package plots

import (
	"math"
	"testing"

	"github.com/dirigo/dirigo/panel"
)

func TestGradeShare(t *testing.T) {
	reference := panel.Range{Lower: 0.1, Median: 0.15, Upper: 0.2}
	for _, c := range []struct {
		estimate float64
		expected int
	}{{0.03, -3}, {0.07, -2}, {0.095, -1}, {0.1, 0}, {0.2, 0}, {0.205, 1}, {0.405, 2}, {0.5, 3}, {math.NaN(), 0}} {
		actual := GradeShare(
			panel.Share{Estimate: c.estimate, Lower: c.estimate - 0.01, Upper: c.estimate + 0.01},
			reference,
		)
		if actual != c.expected {
			t.Errorf("the grade of %v ± 0.01 is %d, expected %d", c.estimate, actual, c.expected)
		}
	}
}
