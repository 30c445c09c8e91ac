package exponential

import (
	"cmp"
	"math"
	"slices"

	"github.com/dirigo/dirigo/internal/tilted/inversion"
	"github.com/dirigo/dirigo/internal/tilted/series"
)

// maxAbsSigma is the largest supported |σ|.
const maxAbsSigma = 100_000

// maxSeriesCells limits the series' tables, which take 8 bytes for each coordinate and term.
const maxSeriesCells = 30_000_000

// ComputeSigmaLimit returns the largest supported |σ| for m coordinates.
func ComputeSigmaLimit(m int) float64 { return min(maxAbsSigma, float64(maxSeriesCells/m)) }

// ComputeLogNormalizers returns log E[exp(σH)] under Dirichlet(b) for each σ in sigmas. It sorts b.
func ComputeLogNormalizers(b, sigmas []float64) []float64 {
	order := make([]int, len(sigmas))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(i, j int) int { return cmp.Compare(math.Abs(sigmas[j]), math.Abs(sigmas[i])) })
	slices.Sort(b)
	// expansion is keyed by σ < 0. Each series is valid for all later σ of its sign, which have smaller magnitudes.
	logZ := make([]float64, len(sigmas))
	expansion := map[bool]*series.PowerSeries{}
	for processedCount, i := range order {
		sigma := sigmas[i]
		negative := sigmas[i] < 0
		if negative && expansion[negative] == nil &&
			estimateInversionCost(b)*float64(len(order)-processedCount) < estimateSeriesCost(b, sigma) {
			inverted := inversion.NewExpBackend(b, sigma)
			if inverted != nil {
				logZ[i] = inverted.GetLogNormalizer()
				continue
			}
		}
		if expansion[negative] == nil {
			expansion[negative] = new(series.NewPowerSeries(b, sigma))
		}
		logZ[i] = min(sigma, 0) + expansion[negative].EvaluateLog(math.Abs(sigma))
	}
	return logZ
}
