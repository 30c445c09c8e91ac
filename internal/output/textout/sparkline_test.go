package textout

import (
	"regexp"
	"strings"
	"testing"

	"github.com/dirigo/dirigo/internal/analysis"
	"github.com/dirigo/dirigo/internal/numeric/random"
	"github.com/dirigo/dirigo/internal/output/polyline"
	"github.com/dirigo/dirigo/internal/testutil/cohorts"
	"github.com/dirigo/dirigo/screen"
)

func TestSparklineHeightsMatchProbabilities(t *testing.T) {
	edges := []float64{0, 1, 2, 3, 4, 5}
	cdf := polyline.Curve{X: edges, Y: []float64{0, 0.001, 0.041, 0.701, 1, 1}}
	for region, expected := range map[[2]float64]string{{}: " ▁█▄ ", {0.2, 0.9}: "▁▁█▄ ", {4, 5}: " ▁█▄ "} {
		got := drawSparkline(cdf, edges, region)
		if got != expected {
			t.Errorf("region %v: got %q, expected %q", region, got, expected)
		}
	}
}

func TestSparklineRangeCoversFindingAndEndsAtCensoringLimit(t *testing.T) {
	rng := random.NewStream(1, "sparklines")
	opts := screen.Options{
		MaxIterations: 300}
	opts.Limits.CensorBelow = new(80.0)
	subjects := cohorts.RedCells.DrawCohort(rng, cohorts.Typical, 9, 500)
	subjects[0] = cohorts.NewLogNormal(rng, 90, 0.13).
		MixWith(rng, 0.05, cohorts.NewLogNormal(rng, 200, 0.05)).
		DrawSubject("outlier", 500)
	result, err := screen.Fit(t.Context(), subjects, opts)
	if err != nil {
		t.Fatal(err)
	}
	result.Common = result.Subjects[1].Density // as when the outlier is scored against the others
	header, lines := drawSparklines(analysis.DensityFit{Result: result}, []int{0, 1})
	if !regexp.MustCompile(`^<80 \.+ 2\d0$`).MatchString(header) || strings.HasSuffix(lines[0], "  ") ||
		!strings.HasSuffix(lines[1], "   ") {
		t.Errorf("got %q over %q", header, lines)
	}
}
