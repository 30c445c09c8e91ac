package outlier

import (
	"encoding/csv"
	"fmt"
	"math"
	"os"
	"slices"
	"strconv"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/dirigo/dirigo/density"
	"github.com/dirigo/dirigo/internal/numeric/random"
	"github.com/dirigo/dirigo/internal/testutil"
	"github.com/dirigo/dirigo/internal/testutil/cohorts"
)

// rejectionRates gathers, for each of several detectors, the share of typical subjects at each level.
// Subjects judged by one detector are not independent, so the detector is the unit.
type rejectionRates struct {
	shares [3][]float64
}

var alarmLevels = [3]float64{0.05, 0.01, 0.001}

func (a *rejectionRates) addResults(results []Result) {
	for k, level := range alarmLevels {
		a.shares[k] = append(a.shares[k], computeRejectionRate(results, level))
	}
}

func (a *rejectionRates) checkRates(t *testing.T, label string) {
	t.Helper()
	line := label
	for k, level := range alarmLevels {
		mean, sd := stat.MeanStdDev(a.shares[k], nil)
		if mean > 1.2*level+testutil.MaxZScore*sd/math.Sqrt(float64(len(a.shares[k]))) {
			t.Errorf("%s: %.4f of typical subjects have p ≤ %v", label, mean, level)
		}
		line += fmt.Sprintf("  %.4f", mean)
	}
	t.Log(line)
}

// computeMissRate returns 1 − AUC.
func computeMissRate(typical, unusual []Result) (miss float64) {
	for _, u := range unusual {
		miss += computeRejectionRate(typical, u.PValue) / float64(len(unusual))
	}
	return miss
}

func TestFamilies(t *testing.T) {
	for _, n := range []int{30, 300, 5000}[:testutil.SelectSize(2, 3)] {
		var all rejectionRates
		var misses []float64
		for _, family := range cohorts.ListFamilies() {
			var own rejectionRates
			for run := range testutil.SelectSize(1, 12) {
				rng := random.NewStream(uint64(run), fmt.Sprint(family.Name, n))
				detector := fitDetector(t, family.DrawCohort(rng, cohorts.Typical, 39, n))
				typical := scoreSubjects(detector, family.DrawCohort(rng, cohorts.Typical, 100, n))
				var unusual []Result
				for _, kind := range family.Kinds {
					unusual = append(unusual, scoreSubjects(detector, family.DrawCohort(rng, kind, 12, n))...)
				}
				for _, j := range slices.Concat(typical, unusual) {
					checkValidResult(t, family.Name, j)
				}
				all.addResults(typical)
				own.addResults(typical)
				misses = append(misses, computeMissRate(typical, unusual))
			}
			if runCount := len(own.shares[0]); runCount > 1 {
				own.checkRates(
					t,
					fmt.Sprintf("%s, n = %d: miss %.3f", family.Name, n, stat.Mean(misses[len(misses)-runCount:], nil)),
				)
			}
		}
		all.checkRates(t, fmt.Sprintf("all families, n = %d", n))
		// A mean, a standard deviation and a skew miss about 0.14 at n = 30, and 0.07 at 300.
		limit := 0.025
		if n == 30 {
			limit = 0.085
		}
		if miss := stat.Mean(misses, nil); miss > limit {
			t.Errorf("n = %d: 1 − AUC is %.3f", n, miss)
		}
	}
}

func TestFewReferences(t *testing.T) {
	for _, references := range []int{1, 2, 3, 5, 11} {
		var all rejectionRates
		power, runCount := 0.0, testutil.SelectSize(18, 270)
		for run := range runCount {
			rng, family, n := random.NewStream(uint64(run), "few"), cohorts.ListFamilies()[run%9], []int{30, 300}[run%2]
			detector := fitDetector(t, family.DrawCohort(rng, cohorts.Typical, references, n))
			all.addResults(scoreSubjects(detector, family.DrawCohort(rng, cohorts.Typical, 20, n)))
			power += computeRejectionRate(
				scoreSubjects(detector, family.DrawCohort(rng, cohorts.Shift, 5, n)),
				0.05,
			) / float64(
				runCount,
			)
		}
		all.checkRates(t, fmt.Sprintf("%d references: power %.2f", references, power))
	}
}

// An outlying reference must not make new typical subjects look unusual, in any direction.
func TestNewSubjectsAfterRemovingOutliers(t *testing.T) {
	for outlierCount := range 2 {
		var either, higher rejectionRates
		power, runCount := 0.0, testutil.SelectSize(10, 200)
		for run := range runCount {
			rng := random.NewStream(uint64(run), "aside")
			family := cohorts.ListFamilies()[run%10]
			n := []int{60, 1000}[run/10%2]
			typical := family.DrawCohort(rng, cohorts.Typical, 14+20, n)
			shifted := family.DrawCohort(rng, cohorts.Shift, 5, n)
			outliers := family.DrawCohort(rng, family.Kinds[rng.IntN(len(family.Kinds))], outlierCount, n)
			detector := fitDetector(t, slices.Concat(typical[:14], outliers))
			var oneSided []Result
			for _, s := range typical[14:] {
				oneSided = append(oneSided, detector.Test(s.Sample, Criteria{Direction: Higher}))
			}
			higher.addResults(oneSided)
			either.addResults(scoreSubjects(detector, typical[14:]))
			power += computeRejectionRate(scoreSubjects(detector, shifted), 0.05) / float64(runCount)
		}
		either.checkRates(t, fmt.Sprintf("%d outliers: power %.2f", outlierCount, power))
		higher.checkRates(t, fmt.Sprintf("%d outliers, higher", outlierCount))
	}
}

// readRealCohort reads a long table from the shared data.
func readRealCohort(t *testing.T, file, subject, value string) (subjects []density.Subject) {
	t.Helper()
	f, err := os.Open(testutil.GetSharedPath(t, "data/"+file))
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = f.Close() }()
	rows, err := csv.NewReader(f).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	nameIndex := slices.Index(rows[0], subject)
	valueIndex := slices.Index(rows[0], value)
	values := map[string][]float64{}
	for _, row := range rows[1:] {
		if values[row[nameIndex]] == nil {
			subjects = append(subjects, density.Subject{Name: row[nameIndex]})
		}
		x, err := strconv.ParseFloat(row[valueIndex], 64)
		if err != nil {
			t.Fatal(err)
		}
		values[row[nameIndex]] = append(values[row[nameIndex]], x)
	}
	for i, s := range subjects {
		subjects[i].Sample, _ = density.NewSample(values[s.Name])
	}
	return subjects
}

func TestRealCohortsSplitAtRandom(t *testing.T) {
	var all rejectionRates
	for _, c := range [][3]string{
		{"lexdec.csv", "subject", "rt_ms"}, {"seattle-rtt.csv", "host", "rtt"}, {"ec2-latency-by-day.csv", "day", "latency"},
		{"flow-hiv.csv", "subject", "fsc"}, {"flow-hiv.csv", "subject", "ssc"}, {"flow-hiv.csv", "subject", "CD3"},
		{"flow-hiv.csv", "subject", "CD38"}, {"flow-hiv.csv", "subject", "CD27"},
	} {
		subjects, rng := readRealCohort(t, c[0], c[1], c[2]), random.NewStream(1, c[2])
		var own rejectionRates
		for range testutil.SelectSize(2, 40) {
			rng.Shuffle(len(subjects), func(i, j int) { subjects[i], subjects[j] = subjects[j], subjects[i] })
			half := (len(subjects) + 1) / 2
			results := scoreSubjects(fitDetector(t, subjects[:half]), subjects[half:])
			own.addResults(results)
			if c[2] != "latency" { // that server has labelled anomalies, so its flags need not be false
				all.addResults(results)
			}
		}
		t.Logf(
			"%s %s: %.3f %.3f %.3f",
			c[0],
			c[2],
			stat.Mean(own.shares[0], nil),
			stat.Mean(own.shares[1], nil),
			stat.Mean(own.shares[2], nil),
		)
	}
	// Some of their subjects are odd beyond doubt, which shows at the lower levels.
	all.checkRates(t, "all real cohorts")
}

func TestBelinRubin(t *testing.T) {
	subjects := readRealCohort(t, "belin-rubin.csv", "subject", "rt_ms")
	detector, controls := fitWithOptions(t, subjects[:11], fitOptions{})
	patients := scoreSubjects(detector, subjects[11:])
	if !slices.Equal(findFlagged(patients), []int{2, 3, 4, 5}) || len(findFlagged(controls.Results)) > 0 {
		t.Errorf("the controls get %+v, and the patients %+v", controls.Results, patients)
	}
}

func TestSlowestSeattleHostIsFlagged(t *testing.T) {
	subjects := readRealCohort(t, "seattle-rtt.csv", "host", "rtt")
	results := screenCohort(t, subjects)
	index := slices.IndexFunc(subjects, func(s density.Subject) bool { return s.Name == "n12" })
	if !slices.Contains(findFlagged(results), index) {
		t.Errorf("n12 gets %+v", results[index])
	}
}
