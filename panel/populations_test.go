package panel

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/dirigo/dirigo/internal/testutil"
)

func TestRecoversMixtureWithRarePopulation(t *testing.T) {
	const subjectCount, eventCount = 12, 3000
	for _, dimension := range []int{2, 7, 20, 40} {
		for seed := range uint64(testutil.SelectSize(1, 5)) {
			t.Run(fmt.Sprintf("%d channels, seed %d", dimension, seed), func(t *testing.T) {
				g := newGenerator(seed, dimension, 9, 0.55, 0.3, 0.145, 0.005)
				m := fitJointModel(t, g.getChannels(), g.drawSubjects(t, "s", subjectCount, eventCount, nil))
				if len(m.populations) != len(g.weights) {
					t.Fatalf("found %d populations, expected %d", len(m.populations), len(g.weights))
				}
				for k, p := range m.populations {
					count := g.weights[k] * subjectCount * eventCount
					for c, mean := range p.Mean {
						testutil.AssertWithinStandardErrors(
							t,
							p.Name+": mean",
							mean,
							g.means[k][c],
							math.Sqrt(1/count+g.shiftSD*g.shiftSD/subjectCount),
						)
						testutil.AssertWithinStandardErrors(
							t,
							p.Name+": variance",
							p.Covariance[c][c],
							1+g.shiftSD*g.shiftSD,
							math.Sqrt(2/count),
						)
					}
					testutil.AssertWithinStandardErrors(
						t,
						p.Name+": covariance",
						p.Covariance[0][1],
						g.correlation,
						math.Sqrt(1.1/count),
					)
				}
			})
		}
	}
}

func TestShareIntervalsCover(t *testing.T) {
	for _, distance := range []float64{4, 8} {
		for _, eventCount := range []int{200, 3000} {
			g := newGenerator(1, 4, distance, 0.6, 0.3, 0.1)
			g.shiftSD = 0.2
			m := fitJointModel(t, g.getChannels(), g.drawSubjects(t, "s", 20, 2000, nil))
			if len(m.populations) != len(g.weights) {
				t.Fatalf("distance %v: found %d populations, expected %d", distance, len(m.populations), len(g.weights))
			}
			missCount, trialCount := 0, testutil.SelectSize(150, 1000)
			for range trialCount {
				rows, expected := g.drawRows(eventCount)
				summary, err := m.summarizeSubject(t.Context(), newSubject(t, "new", g.getChannels(), rows))
				if err != nil {
					t.Fatal(err)
				}
				for k, share := range expected {
					actual := summary.Shares[k]
					if share < actual.Lower || share > actual.Upper {
						missCount++
					}
					binomialWidth := 2 * 1.96 * math.Sqrt(actual.Estimate*(1-actual.Estimate)/float64(eventCount))
					if actual.Upper-actual.Lower > 2*binomialWidth {
						t.Fatalf("the interval %+v is over twice as wide as the binomial one", actual)
					}
				}
			}
			trialCount *= len(g.weights)
			t.Logf(
				"distance %v, %d events: coverage %.3f",
				distance,
				eventCount,
				1-float64(missCount)/float64(trialCount),
			)
			testutil.AssertProportionAtMost(t, "misses", missCount, trialCount, 0.05)
		}
	}
}

// The second population is positive in every channel. The first is negative: at a floor, around 0, or at 0.
func TestHandlesFloorsSaturationNegativesAndZeros(t *testing.T) {
	channels := []string{"floor", "saturated", "compensated", "mass"}
	g := newGenerator(1, 4, 1, 0.7, 0.3)
	g.means = [][]float64{{0, 0, 0, 0}, {6, 6, 6, 6}}
	distortRows := func(rows [][]float64) [][]float64 {
		for _, x := range rows {
			x[0] = max(x[0], 0.3)
			x[1] = math.Round(min(100*x[1]+400, 1023))
			x[2] = 100 * math.Sinh(x[2])
			x[3] = max(5*math.Sinh(x[3]/1.5), 0)
		}
		return rows
	}
	var subjects []Subject
	var expected []float64
	for i := range 10 {
		rows, shares := g.drawRows(2000)
		subjects = append(subjects, newSubject(t, fmt.Sprint(i), channels, distortRows(rows)))
		expected = append(expected, shares[1])
	}
	result := fitSubjects(t, channels, subjects, newOptions(""))
	if len(result.Populations) != 2 {
		t.Errorf("found %d populations, expected 2", len(result.Populations))
	}
	for i, share := range expected {
		testutil.AssertWithinStandardErrors(
			t,
			"share",
			result.Populations[1].Shares[i].Estimate,
			share,
			math.Sqrt(share*(1-share)/2000),
		)
	}
	var floorCount, ceilingCount, zeroCount, count float64
	err := result.Model.Simulate(
		t.Context(),
		SimulateOptions{SubjectCount: 100, EventCount: 200},
		func(_ int, x []float64) error {
			if x[0] < 0.3 || x[1] > 1023 || x[3] < 0 {
				return fmt.Errorf("the event %v is beyond a limit", x)
			}
			count++
			for counter, isAtLimit := range map[*float64]bool{&floorCount: x[0] == 0.3, &ceilingCount: x[1] == 1023, &zeroCount: x[3] == 0} {
				if isAtLimit {
					*counter++
				}
			}
			return nil
		},
	)
	if err != nil {
		t.Fatal(err)
	}
	actual, expectedMasses := []float64{
		floorCount / count,
		ceilingCount / count,
		zeroCount / count,
	}, []float64{
		0.7 * 0.618,
		0.3 * 0.409,
		0.7 * 0.5,
	}
	if !floats.EqualApprox(actual, expectedMasses, 0.05) {
		t.Errorf("the simulated point masses are %.3f, expected %.3f", actual, expectedMasses)
	}
}

func TestOneChannelAgreesWithDensityFit(t *testing.T) {
	g := newGenerator(1, 2, 1, 0.7, 0.3)
	g.means = [][]float64{{0}, {6}}
	result := fitSubjects(t, g.getChannels(), g.drawSubjects(t, "s", 8, 1000, nil), Options{})
	fit := result.Fits[0]
	if len(result.Populations) != 2 {
		t.Fatalf("found %d populations, expected 2", len(result.Populations))
	}
	integrateTo := func(values []float64, limit float64) (mass float64) {
		for j := 1; j < len(fit.Grid) && fit.Grid[j] <= limit; j++ {
			mass += (fit.Grid[j] - fit.Grid[j-1]) * (values[j] + values[j-1]) / 2
		}
		return mass
	}
	for i, share := range result.Populations[0].Shares {
		mass := integrateTo(fit.Subjects[i].Density, 3.1)
		if mass < share.Lower || mass > share.Upper {
			t.Errorf("subject %d: the one-channel density has %v in the lower mode, outside %+v", i, mass, share)
		}
	}
	var values []float64
	err := result.Model.Simulate(
		t.Context(),
		SimulateOptions{SubjectCount: 400, EventCount: 100},
		func(_ int, x []float64) error {
			values = append(values, x[0])
			return nil
		},
	)
	if err != nil {
		t.Fatal(err)
	}
	slices.Sort(values)
	for _, x := range fit.Grid {
		actual, expected := stat.CDF(x, stat.Empirical, values, nil), integrateTo(fit.Common, x)
		if math.Abs(actual-expected) > 0.02 {
			t.Fatalf("the joint model's CDF at %v is %v, and the one-channel fit's %v", x, actual, expected)
		}
	}
}

func TestPopulationAroundZeroIsNotSplit(t *testing.T) {
	g := newGenerator(1, 2, 1, 0.9, 0.1)
	g.means, g.shiftSD = [][]float64{{5, 0}, {0, 8}}, 0
	subjects := g.drawSubjects(t, "s", 10, 4000, func(rows [][]float64) {
		for _, row := range rows {
			row[0] = 100 * math.Sinh(0.6*row[0])
		}
	})
	m := fitJointModel(t, g.getChannels(), subjects)
	if len(m.populations) != 2 {
		t.Errorf("found %d populations, expected 2", len(m.populations))
	}
}
