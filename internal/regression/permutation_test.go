package regression

import (
	"fmt"
	"testing"

	"github.com/dirigo/dirigo/internal/numeric/random"
	"github.com/dirigo/dirigo/internal/testutil"
)

func TestNullTermBesideACorrelatedRealOneKeepsItsLevel(t *testing.T) {
	const unitCount = 12
	rng := random.NewStream(1, "level")
	trialCount := testutil.SelectSize(1000, 10_000)
	rejectionCount := 0
	for trial := range trialCount {
		rows := make([]Row, unitCount)
		responses := make([][]float64, 5)
		for i := range rows {
			age := rng.NormFloat64()
			rows[i] = Row{
				Subject: fmt.Sprintf("s%02d", i),
				Values:  map[string]string{"age": fmt.Sprint(age), "weight": fmt.Sprint(age + rng.NormFloat64())},
			}
			for j := range responses {
				responses[j] = append(responses[j], 2*age+rng.ExpFloat64())
			}
		}
		result, err := requireDesign(t, "age + weight", rows).TestTerm(t.Context(), 1, [][][]float64{responses},
			[]float64{1, 1, 1, 1, 1}, Options{Seed: uint64(trial), Threads: 1, PermutationCount: 99})
		if err != nil {
			t.Fatal(err)
		}
		if result.PValue <= 0.05 {
			rejectionCount++
		}
	}
	t.Logf("%d rejections in %d trials", rejectionCount, trialCount)
	testutil.AssertProportion(t, "rejections", rejectionCount, trialCount, 0.05)
}
