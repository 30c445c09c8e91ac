package simplex

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/dirigo/dirigo/internal/tilted"
	"github.com/dirigo/dirigo/internal/tilted/likelihood"
)

// recordLimit records a limit in which every free alpha goes to 0 or to infinity.
func (f *Fit) recordLimit(alpha, logLik float64, note string) {
	f.scatterValues(f.Alpha, f.applyFixedAlpha(slices.Repeat([]float64{alpha}, len(f.freeIndices))))
	f.Status = NoFiniteEstimate
	f.LogLik = logLik
	f.Note = note
	if f.opts.FreeSigma {
		f.Sigma = math.NaN()
		f.SigmaIdentified = false
	}
}

// recordMonomorphicLimit records the limit alpha → 0 for a table in which no row has counts in two categories.
func (f *Fit) recordMonomorphicLimit(nonemptyRowCount float64) {
	fractions := make([]float64, len(f.freeIndices))
	logLik := 0.0
	for _, row := range f.rows {
		i := floats.MaxIdx(row)
		if row[i] > 0 {
			fractions[i] += 1 / nonemptyRowCount
		}
	}
	for i := range fractions {
		if f.opts.EqualAlpha {
			fractions[i] = 1 / float64(len(fractions))
		}
		logLik += nonemptyRowCount * fractions[i] * math.Log(fractions[i])
	}
	f.jointMaximum = &likelihood.Point{Alpha: f.scaleFreeAlpha(fractions, 1e-9), Value: logLik}
	f.recordLimit(
		0,
		logLik,
		"no sample has more than one category, so the likelihood rises as alpha shrinks to 0; in the limit each sample is fixed for one category",
	)
}

// recordSingleCategory records the result for a table in which only one category is observed.
func (f *Fit) recordSingleCategory() {
	f.limitFrequencies = []float64{1}
	f.recordLimit(math.Inf(1), 0, "only one category is seen; the limit is a point mass on it")
	if f.objective.FreeAlphaCount == 0 {
		f.Status = Boundary
		f.Note = "only one category is seen: the other alphas are 0, and the prior is a point mass"
		f.estimate = &likelihood.Point{Alpha: f.applyFixedAlpha([]float64{0})}
	}
}

// tryMultinomialLimit records the limit alpha → ∞, in which all rows have the same frequencies, if point is no better
// than that limit. It reports whether it did so.
func (f *Fit) tryMultinomialLimit(point *likelihood.Point) bool {
	stats, ok := f.objective.Statistics.(*likelihood.CountStatistics)
	if !ok || f.objective.FreeAlphaCount == 0 {
		return false
	}
	limitFrequencies := slices.Clone(stats.ColumnSums)
	for k, c := range f.objective.CoordinateIndices {
		if c < 0 && stats.ColumnSums[k] > 0 {
			return false
		}
		if c >= 0 && f.opts.EqualAlpha {
			limitFrequencies[k] = 1
		}
	}
	limitFrequencies = tilted.Dirichlet(limitFrequencies).ComputeMean()
	approximateLimit, roundingError := stats.ApproximateLogMultinomial(limitFrequencies)
	if point.Value > approximateLimit+roundingError+point.RoundingError+1e-6 {
		return false
	}
	limit := likelihood.ComputeLogMultinomial(f.rows, limitFrequencies)
	if point.Value > limit+point.RoundingError+1e-9 {
		return false
	}
	f.limitFrequencies = limitFrequencies
	f.jointMaximum = &likelihood.Point{
		Alpha:            f.scaleFreeAlpha(limitFrequencies, 1e4*floats.Sum(stats.ColumnSums)),
		TransformedSigma: point.TransformedSigma,
		Value:            limit,
	}
	f.recordLimit(
		math.Inf(1),
		limit,
		"the counts vary no more than multinomial sampling explains, so the likelihood rises as alpha grows without bound; in the limit all samples share one set of frequencies",
	)
	for k, p := range limitFrequencies {
		if p == 0 && f.objective.CoordinateIndices[k] >= 0 {
			f.Alpha[f.freeIndices[k]] = 0
		}
	}
	return true
}

// classifyExpEstimate distinguishes a sigma that diverges from a finite one beyond family.SigmaLimit.
func (f *Fit) classifyExpEstimate(family *likelihood.ExpFamily, isAtBound bool) {
	point := f.estimate
	m := len(f.freeIndices)
	limit := math.Inf(-1) // of the log-likelihood, as |sigma| → ∞ with the estimate's sign
	stats, ok := f.objective.Statistics.(*likelihood.CountStatistics)
	if ok && f.Sigma < 0 {
		limit = likelihood.ComputeLogMultinomial(f.rows, stats.ComputePooledFrequencies(true))
	} else if ok && !stats.HasPolymorphicRow && (isAtBound || f.objective.FreeAlphaCount == 0) {
		limit = computeVertexLogLikelihood(f.rows, point.Alpha)
	} else if !ok && isAtBound && math.Abs(point.TransformedSigmaSlope) > 0.4*family.RowCount && math.Abs(point.TransformedSigmaSlope) < 0.6*family.RowCount*float64(m-1) {
		limit = math.Inf(1) // it gains ½ log|σ| for each row and each direction in which the rows do not vary
	}
	switch {
	case limit >= point.Value-point.RoundingError:
		f.Status = NoFiniteEstimate
		f.LogLik = limit
		f.Sigma = math.Copysign(math.Inf(1), f.Sigma)
		f.SigmaIdentified = false
		f.Note = "the likelihood rises as sigma runs to infinity; the limit puts all its mass on a few points"
		for k, a := range point.Alpha {
			if f.objective.CoordinateIndices[k] >= 0 && !f.isCounts && !f.opts.TwoStage &&
				a > family.SigmaLimit/float64(100*m*m) {
				f.Alpha[f.freeIndices[k]] = math.Inf(1)
			}
		}
	case isAtBound:
		f.Status = Boundary
		f.SigmaIdentified = false
		f.Note = fmt.Sprintf(
			"the likelihood is still rising at sigma = %.0f, the largest size that a fit tries",
			f.Sigma,
		)
	}
}

// computeVertexLogLikelihood returns the log-likelihood of rows that each have one category, as σ → +∞. The
// distribution then puts equal mass on the vertices with the largest alpha.
func computeVertexLogLikelihood(rows [][]float64, alpha []float64) (sum float64) {
	maximum := slices.Max(alpha)
	ties := float64(floats.Count(func(a float64) bool { return a == maximum }, alpha))
	for _, row := range rows {
		i := floats.MaxIdx(row)
		if row[i] > 0 {
			sum += computeLogIndicator(alpha[i] == maximum) - math.Log(ties)
		}
	}
	return sum
}
