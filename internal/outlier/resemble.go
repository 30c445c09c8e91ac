package outlier

import (
	"math"
	"slices"

	"github.com/dirigo/dirigo/density"
	"github.com/dirigo/dirigo/internal/numeric/special"
	"github.com/dirigo/dirigo/internal/outlier/histogram"
)

// A Resemblance says which of several reference sets a subject is most like.
type Resemblance struct {
	// Best is the index of the likeliest detector among those that do not reject the subject. It is −1
	// when all reject it, or when it has too few values.
	Best int
	// LogFactor is the natural log of the Bayes factor for Best against the likeliest other detector.
	// It is NaN when Best is −1.
	LogFactor float64
	// For each detector: its posterior probability under a uniform prior, and the two-sided p-value.
	// Both are NaN for a subject with too few values.
	Probabilities, PValues []float64
}

// Resemble compares one sample with two or more detectors. One rejects it at a p-value of at most level.
func Resemble(sample *density.Sample, detectors []*Detector, level float64) Resemblance {
	result := Resemblance{
		Best:          -1,
		LogFactor:     math.NaN(),
		Probabilities: slices.Repeat([]float64{math.NaN()}, len(detectors)),
	}
	var coarsest *histogram.Histogram // in the data's units; every model can give it a probability
	for _, d := range detectors {
		result.PValues = append(result.PValues, d.Test(sample, Criteria{}).PValue)
		data := d.Frame.ReadSample(sample)
		if !hasEnoughValues(data) || d.Model == nil {
			continue
		}
		own := histogram.New(d.Frame, d.Ends, data)
		if coarsest == nil || len(own.Counts) < len(coarsest.Counts) {
			coarsest = own.Transform(d.Frame.Transform.ApplyInverse)
		}
	}
	if coarsest == nil {
		return result
	}
	n := coarsest.N
	for _, d := range detectors {
		if d.Model != nil {
			n = min(n, d.Model.GetEffectiveCount(coarsest.N))
		}
	}
	logLikelihoods, logTotal := slices.Repeat([]float64{math.Inf(-1)}, len(detectors)), math.Inf(-1)
	for i, d := range detectors {
		if d.Model == nil || math.IsNaN(result.PValues[i]) {
			continue
		}
		logLikelihoods[i] = d.computeLogMarginal(coarsest, n)
		logTotal = special.LogAddExp(logTotal, logLikelihoods[i])
		if result.PValues[i] > level && (result.Best < 0 || logLikelihoods[i] > logLikelihoods[result.Best]) {
			result.Best = i
		}
	}
	for i, logLikelihood := range logLikelihoods {
		result.Probabilities[i] = math.Exp(logLikelihood - logTotal)
	}
	if result.Best >= 0 && len(detectors) > 1 {
		others := slices.Delete(slices.Clone(logLikelihoods), result.Best, result.Best+1)
		result.LogFactor = logLikelihoods[result.Best] - slices.Max(others)
	}
	return result
}

// computeLogMarginal returns the log probability of a histogram in the data's units, whose values count
// as n. A cell's probability does not depend on the working scale, so detectors are comparable.
func (d *Detector) computeLogMarginal(original *histogram.Histogram, n float64) float64 {
	const bound = 1e3 // stands for what the log scale cannot hold
	lower, upper := d.Frame.GetWindow()
	scaled := original.Transform(func(x float64) float64 {
		return max(lower, -bound, min(d.Frame.Transform.ApplyForward(x), bound, upper))
	})
	scaled.Edges[0], scaled.Edges[len(scaled.Counts)] = lower, upper
	return d.Model.ComputeLogMarginal(scaled, n)
}
