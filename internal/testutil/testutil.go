// Package testutil provides assertions whose tolerances derive from Monte Carlo error, the switch for long test
// runs, and paths to shared test data.
package testutil

import (
	"math"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

// MaxZScore is the tolerance of an estimate, in standard errors. A correct program exceeds it in about 7 of a million
// checks, so a test does not depend on its seed.
const MaxZScore = 4.5

// IsLongRun reports whether DIRIGO_LONG is set, which enables the long tests.
func IsLongRun() bool { return os.Getenv("DIRIGO_LONG") != "" }

// SelectSize returns longSize if DIRIGO_LONG is set, and otherwise quickSize.
func SelectSize(quickSize, longSize int) int {
	if IsLongRun() {
		return longSize
	}
	return quickSize
}

// GetSharedPath returns the path of a file in the directory ../shared, relative to the repository root. It skips the
// test if the file does not exist.
func GetSharedPath(t testing.TB, name string) string {
	t.Helper()
	_, sourcePath, _, _ := runtime.Caller(0)
	path := filepath.Join(filepath.Dir(sourcePath), "..", "..", "..", "shared", filepath.FromSlash(name))
	if _, err := os.Stat(path); err != nil {
		t.Skipf("cannot access ../shared/%s: %v", name, err)
	}
	return path
}

// AssertWithinStandardErrors checks that actual is within MaxZScore standard errors of expected.
func AssertWithinStandardErrors(t testing.TB, label string, actual, expected, stdErr float64) {
	t.Helper()
	if !(math.Abs(actual-expected) <= MaxZScore*stdErr) {
		t.Errorf(
			"%s = %.6g, expected %.6g: off by %.1f standard errors",
			label,
			actual,
			expected,
			(actual-expected)/stdErr,
		)
	}
}

// AssertRelativeError checks that actual differs from expected by at most tolerance·|expected|.
func AssertRelativeError(t testing.TB, label string, actual, expected, tolerance float64) {
	t.Helper()
	if !(math.Abs(actual-expected) <= tolerance*math.Abs(expected)) {
		t.Errorf("%s = %.16g, expected %.16g within a relative error of %g", label, actual, expected, tolerance)
	}
}

// AssertMean checks the mean of independent draws.
func AssertMean(t testing.TB, label string, draws []float64, expected float64) {
	t.Helper()
	mean, sd := stat.MeanStdDev(draws, nil)
	AssertWithinStandardErrors(t, "mean of "+label, mean, expected, sd/math.Sqrt(float64(len(draws))))
}

// AssertProportion checks that successCount out of trialCount independent trials is consistent with probability p.
func AssertProportion(t testing.TB, label string, successCount, trialCount int, p float64) {
	t.Helper()
	AssertProportionAtMost(t, label, successCount, trialCount, p)
	AssertProportionAtMost(t, "not "+label, trialCount-successCount, trialCount, 1-p)
}

// AssertProportionAtMost checks that successCount out of trialCount independent trials is consistent with a
// probability of p or less, by the exact binomial tail.
func AssertProportionAtMost(t testing.TB, label string, successCount, trialCount int, p float64) {
	t.Helper()
	if successCount > 0 &&
		(distuv.Binomial{N: float64(trialCount), P: p}).Survival(
			float64(successCount-1),
		) < distuv.UnitNormal.CDF(
			-MaxZScore,
		) {
		t.Errorf("%s: %d of %d, too many for a probability of %.4g", label, successCount, trialCount, p)
	}
}
