package mcmc

import (
	"math"
	"testing"
)

// The expected values are from R's package posterior, on the same numbers.
func TestSummariseMatchesRPosteriorPackage(t *testing.T) {
	for _, c := range []struct {
		record    func(float64) float64
		rHat, ess float64
	}{{func(x float64) float64 { return x }, 1.0347170, 203.1265761}, {math.RoundToEven, 1.0300229, 233.2231024}} {
		chains := make([][]float64, 4)
		for i := range chains {
			k := float64(i + 1)
			state := int64(i+1) * 7919
			v := 0.0
			for range 501 {
				state = state * 48271 % 2147483647
				v = 0.8*v + (float64(state)/2147483647-0.5)*(1+0.2*k)
				chains[i] = append(chains[i], c.record(v+0.05*k))
			}
		}
		s := Summarise(chains)
		if math.Abs(s.RHat-c.rHat) > 1e-4 || math.Abs(s.ESS/c.ess-1) > 1e-3 {
			t.Errorf("R-hat %v and ESS %v, expected %v and %v", s.RHat, s.ESS, c.rHat, c.ess)
		}
	}
}
