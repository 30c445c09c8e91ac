package exponential

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/dirigo/dirigo/internal/tilted"
	"github.com/dirigo/dirigo/internal/tilted/inversion"
	"github.com/dirigo/dirigo/internal/tilted/series"
)

// A Factory computes with many parameter vectors under one σ. Its caches are most effective when the vectors come in
// descending order of their sums.
type Factory struct {
	Sigma           float64
	RemainingCount  int // the number of parameter vectors still to be processed
	TransformCache  *inversion.TransformCache
	logSeries       *series.LogSeries
	logSeriesFailed bool // the series in H has cancelled, or left the range of a float64
	inversionFailed bool // an inversion has failed, so it would also fail for smaller parameters
}

// New returns Dirichlet(b) tilted by exp(sigma·H), by the cheapest accurate method.
func New(b []float64, sigma float64) tilted.ExpBackend {
	return (&Factory{Sigma: sigma, RemainingCount: 1}).newBackend(b)
}

// canUseSeriesInH reports whether to attempt the series in H. For σ < 0 it alternates, so |σ|·E[H] must be small.
func (e *Factory) canUseSeriesInH(b []float64) bool {
	total := floats.Sum(b)
	return !e.logSeriesFailed && -e.Sigma*(tilted.ComputeHomozygosity(b)+total) < 4*total*(total+1)
}

// ComputeGradient returns log Z and its derivatives at b, from the cached logarithmic series when that is applicable.
func (e *Factory) ComputeGradient(b []float64) tilted.ExpGradient {
	length := series.ComputeLength(b, math.Abs(e.Sigma))
	if length > series.MaxLogSeriesLength || !e.canUseSeriesInH(b) {
		return e.newBackend(b).ComputeGradient()
	}
	var c []float64
	if e.logSeries != nil {
		c = e.logSeries.ComputeCoefficients(b, length)
	}
	if c == nil {
		e.logSeries = series.NewLogSeries(
			b,
			min(length+min(e.RemainingCount-1, 3)*length/12, series.MaxLogSeriesLength),
		) // extra terms for later rows
		c = e.logSeries.ComputeCoefficients(b, length)
	}
	if c != nil {
		if s, ok := e.logSeries.ComputeGradient(b, c, e.Sigma); ok {
			return s
		}
	}
	e.logSeriesFailed = true
	return e.newBackend(b).ComputeGradient()
}

// newBackend selects the positive series, which is always accurate, unless σ < 0 and another method is cheaper and
// accurate.
func (e *Factory) newBackend(b []float64) tilted.ExpBackend {
	if e.Sigma >= 0 {
		return series.New(b, e.Sigma)
	}
	if e.TransformCache != nil {
		inverted := e.TransformCache.NewBackend(b)
		if inverted != nil {
			return inverted
		}
	}
	seriesCost := estimateSeriesCost(b, e.Sigma)
	alternatingCost := estimateSeriesCost(b, -e.Sigma)
	inversionCost := estimateInversionCost(b) / min(float64(e.RemainingCount), 6)
	if e.canUseSeriesInH(b) && alternatingCost < 0.6*seriesCost &&
		(alternatingCost < 2*inversionCost || e.inversionFailed) {
		alternatingSeries := series.NewAlternating(b, e.Sigma)
		if alternatingSeries != nil {
			return alternatingSeries
		}
	}
	if inversionCost < seriesCost && !e.inversionFailed {
		inverted := inversion.NewExpBackend(b, e.Sigma)
		e.inversionFailed = inverted == nil
		if !e.inversionFailed {
			if inverted.TaperingError == 0 {
				e.TransformCache = inverted.NewTransformCache()
			}
			return inverted
		}
	}
	return series.New(b, e.Sigma)
}

// estimateSeriesCost counts the terms of the chain of tables. One of length L has about L^1.5.
func estimateSeriesCost(b []float64, sigma float64) float64 {
	length := float64(series.ComputeLength(b, sigma))
	return float64(len(b)-1) * length * math.Sqrt(length)
}

// estimateInversionCost is in the units of estimateSeriesCost.
func estimateInversionCost(b []float64) float64 {
	return 4e3 * float64(len(slices.Compact(slices.Sorted(slices.Values(b)))))
}
