package simplex

import (
	"math"

	"github.com/dirigo/dirigo/internal/numeric/random"
	"github.com/dirigo/dirigo/internal/tilted/importance"
)

// StdErrors are the Monte Carlo standard errors of a distribution's summaries. Each has the shape of its summary, and
// is nil or 0 if that summary is exact.
type StdErrors struct {
	LogNormalizer float64
	Mean          []float64
	Covariance    [][]float64
	Quantiles     [][]float64
}

// StdErrors returns the Monte Carlo standard errors, with quantiles at levels, or nil if every summary is exact. The
// error of a log marginal combines the prior's and the posterior's LogNormalizer errors.
func (d *Dist) StdErrors(levels ...float64) (*StdErrors, error) {
	if d.categoryCount == 0 {
		return nil, errUninitializedDist
	}
	if err := checkLevels(levels...); err != nil || d.backend.GetMarginals() != nil {
		return nil, err
	}
	sample := d.getSample()
	errs := &StdErrors{}
	for _, row := range sample.EstimateStandardError(func(sample *importance.WeightedSample) [][]float64 { return sample.ComputeQuantiles(levels) }) {
		errs.Quantiles = append(errs.Quantiles, d.scatterValues(make([]float64, d.categoryCount), row))
	}
	if d.backend.ComputeCovariance() == nil {
		errs.Covariance = d.scatterMatrix(sample.EstimateStandardError((*importance.WeightedSample).ComputeCovariance))
	}
	_, isImportanceSampled := d.backend.(*importance.Backend)
	if isImportanceSampled {
		errs.Mean = d.scatterValues(
			make([]float64, d.categoryCount),
			sample.EstimateStandardError(func(sample *importance.WeightedSample) [][]float64 { return [][]float64{sample.ComputeMean()} })[0],
		)
		errs.LogNormalizer = math.Sqrt(max(0, 1/sample.ComputeESS()-1/float64(len(sample.Weights))))
	}
	return errs, nil
}

func (d *Dist) drawSample() *importance.WeightedSample {
	if s, ok := d.backend.(*importance.Backend); ok {
		return s.Sample
	}
	sample := importance.NewWeightedSample(len(d.freeAlpha), importance.ChooseSampleSize(len(d.freeAlpha), 32_000))
	fillSample(sample, d.Sampler(random.NewStream(d.seed, "cloud")), 0, len(sample.Weights))
	return sample
}

// fillSample writes n draws of equal weight to sample, starting at index from.
func fillSample(sample *importance.WeightedSample, sampler *Sampler, from, n int) {
	var p []float64
	for d := from; d < from+n; d++ {
		sample.Weights[d] = 1
		p = sampler.Draw(p)
		for k, i := range sampler.freeIndices {
			sample.Columns[k][d] = p[i]
		}
	}
}
