package series

import (
	"sync"

	"github.com/dirigo/dirigo/internal/numeric/random"
	"github.com/dirigo/dirigo/internal/tilted"
)

// alternatingBackend is the series in H for σ < 0. When |σ|H is small it has few terms and little cancellation. Its
// weights have both signs, so it computes only the quantities that are linear in them.
type alternatingBackend struct {
	*Backend
	getPositiveSeries func() *Backend
}

// NewAlternating returns nil if the series would lose four digits.
func NewAlternating(b []float64, sigma float64) tilted.ExpBackend {
	e := buildMomentTables(b, -sigma)
	var ok bool
	e.weights, e.logZ, ok = e.tables[0].computeWeights(sigma)
	if !ok {
		return nil
	}
	return &alternatingBackend{e, sync.OnceValue(func() *Backend { return New(b, sigma) })}
}

func (a *alternatingBackend) ComputeCovariance() [][]float64 {
	return a.getPositiveSeries().ComputeCovariance()
}
func (a *alternatingBackend) GetMarginals() func(int) tilted.Marginal {
	return a.getPositiveSeries().GetMarginals()
}
func (a *alternatingBackend) NewSampler(src *random.Source) tilted.ExactSampler {
	return a.getPositiveSeries().NewSampler(src)
}
