package screen

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/integrate"

	"github.com/dirigo/dirigo/density"
	"github.com/dirigo/dirigo/dpmix"
	"github.com/dirigo/dirigo/internal/numeric/random"
	"github.com/dirigo/dirigo/internal/testutil"
)

var edgeCaseKinds = []string{
	"tiny",
	"tied",
	"constant",
	"heavy-tailed",
	"many modes",
	"huge counts",
	"censored",
	"wide bins",
}

// generateEdgeCaseCohort draws a few subjects of one of edgeCaseKinds, in arbitrary units.
func generateEdgeCaseCohort(rng *rand.Rand, kind string) []density.Subject {
	unit := math.Pow(10, 24*rng.Float64()-12)
	origin := []float64{0, 0, 5, 1000}[rng.IntN(4)]
	modes := 2 + rng.IntN(8)
	step := 0.2 + 1.5*rng.Float64()
	subjects := make([]density.Subject, 1+rng.IntN(6))
	for i := range subjects {
		var b density.Builder
		n := 5 + rng.IntN(150)
		shift := 0.3 * rng.NormFloat64()
		constant := rng.IntN(2) == 0
		if kind == "tiny" {
			n = rng.IntN(5)
		}
		for range n {
			x := shift + rng.NormFloat64()
			width := 0.0
			count := 1.0
			switch kind {
			case "tied":
				x = step * math.Round(x/step)
			case "constant":
				if constant {
					x = math.Round(3 * shift)
				}
			case "heavy-tailed":
				x /= math.Pow(rng.Float64(), 1.5)
			case "many modes":
				x += 12 * float64(rng.IntN(modes))
			case "huge counts":
				x = math.Floor(4*x) / 4
				width = 0.25
				count = math.Round(1e9 * math.Exp(-(x-shift)*(x-shift)/2))
			case "censored":
				if x > step-0.7 {
					x = step - 0.7
					width = math.Inf(1)
				}
			case "wide bins":
				x = 2 * math.Floor(x/2)
				width = 2
				count = 100
			}
			_ = b.AddInterval(unit*(origin+x), unit*(origin+x+width), count) // all are within the limits
		}
		subjects[i] = density.Subject{Name: fmt.Sprint(i), Sample: b.Sample()}
	}
	return subjects
}

// isRejectionJustified reports whether the cohort has the defect that err names.
func isRejectionJustified(err error, subjects []density.Subject, isReference func(density.Subject) bool) bool {
	nonEmptyCount := 0
	varyingCount := 0
	scoredCount := 0
	for _, s := range subjects {
		if isReference != nil && !isReference(s) {
			scoredCount++
			continue
		}
		intervals := slices.Collect(s.Sample.Intervals())
		if len(intervals) > 0 {
			nonEmptyCount++
		}
		if len(intervals) > 1 || len(intervals) == 1 && isBin(intervals[0]) {
			varyingCount++
		}
	}
	switch {
	case errors.Is(err, ErrConstantReferences):
		return nonEmptyCount > 0 && varyingCount == 0
	case strings.Contains(err.Error(), "no values to fit"):
		return nonEmptyCount == 0
	case strings.Contains(err.Error(), "fitted to one subject"):
		return nonEmptyCount == 1 && scoredCount > 0
	}
	return false
}

func isBin(interval density.Interval) bool {
	return interval.Lower < interval.Upper && !math.IsInf(interval.Upper-interval.Lower, 0)
}

// Every cohort gets a finite result, is rejected for a defect that it has, or is reported as not converged;
// the last is rare. At least 85% of the cohorts are fitted. DIRIGO_COHORTS sets their number.
func TestEdgeCaseCohorts(t *testing.T) {
	cohorts := testutil.SelectSize(len(edgeCaseKinds), 1000)
	outcomeCounts := map[string]int{}
	if n, err := strconv.Atoi(os.Getenv("DIRIGO_COHORTS")); err == nil {
		cohorts = n
	}
	for seed := range cohorts {
		rng := random.NewStream(uint64(seed), "awkward")
		kind := edgeCaseKinds[seed%len(edgeCaseKinds)]
		subjects := generateEdgeCaseCohort(rng, kind)
		opts := Options{}
		if len(subjects) > 2 && rng.IntN(3) == 0 {
			opts.Reference = func(s density.Subject) bool { return s.Name != "0" }
		}
		if rng.IntN(8) == 0 {
			opts.Model = dpmix.DP
		}
		r, err := Fit(t.Context(), subjects, opts)
		switch {
		case err != nil:
			outcomeCounts["rejected"]++
			if !isRejectionJustified(err, subjects, opts.Reference) {
				t.Errorf("cohort %d (%s): unjustified rejection: %v", seed, kind, err)
			}
			continue
		case !r.Diagnostics.Converged:
			outcomeCounts["not converged"]++
			t.Logf(
				"cohort %d (%s, %d subjects, %q): %s",
				seed,
				kind,
				len(subjects),
				opts.Model,
				r.Diagnostics.Shortfall,
			)
		default:
			outcomeCounts["converged"]++
		}
		for _, s := range r.Subjects {
			if s.N == 0 {
				if s.Verdict != NoData {
					t.Errorf("cohort %d (%s), empty subject %s: verdict %q", seed, kind, s.Name, s.Verdict)
				}
				continue
			}
			mass := integrate.Trapezoidal(r.Grid, s.Density)
			band := integrate.Trapezoidal(r.Grid, s.Upper)
			discreteMass := 0.0
			for _, pointMass := range s.PointMasses {
				discreteMass += pointMass.Share
			}
			if !(math.Abs(mass+discreteMass-1) < 0.01 && band >= mass && s.Distance >= 0 && s.Distance <= 1) ||
				math.IsNaN(s.PValue) != (s.N < 5) {
				t.Errorf(
					"cohort %d (%s), subject %s: mass %v, band %v, distance %v, p %v",
					seed,
					kind,
					s.Name,
					mass,
					band,
					s.Distance,
					s.PValue,
				)
			}
		}
	}
	t.Log(outcomeCounts)
	if outcomeCounts["rejected"] > int(0.15*float64(cohorts)) {
		t.Errorf("%d of %d cohorts were rejected, expected at most 15%%", outcomeCounts["rejected"], cohorts)
	}
	testutil.AssertProportionAtMost(t, "not converged", outcomeCounts["not converged"], cohorts, 0.02)
}
