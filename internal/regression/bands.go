package regression

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/tphakala/simd/f64"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/dirigo/dirigo/internal/numeric/random"
	"github.com/dirigo/dirigo/internal/parallel"
)

const (
	bandCoverage  = 0.95
	bandDrawCount = 4000
)

var errDecomposition = errors.New("a matrix decomposition failed; rescale the covariates")

// ComputeMargins returns, by column and then by response, the half-widths of 95% bands that are simultaneous over
// the responses. They are infinite for a coefficient that depends on a unit that is fitted exactly.
//
// The standard errors are Bell and McCaffrey's (2002) cluster-robust ones, with their degrees of freedom. The
// pointwise level is that of the maximum of normal variables with the estimates' correlations.
func (f *Fit) ComputeMargins(ctx context.Context, opts Options) ([][]float64, error) {
	d := f.design
	adjusted, exact := map[*stratum][][]float64{}, map[*stratum][][]float64{}
	for _, s := range []*stratum{f.between, f.within} {
		var err error
		adjusted[s], exact[s], err = s.adjustForLeverage()
		if err != nil {
			return nil, err
		}
	}
	var unitResiduals, rowResiduals [][]float64
	for _, residuals := range f.Residuals {
		unitResiduals = append(unitResiduals, d.computeUnitMeans(residuals))
		rowResiduals = append(rowResiduals, d.subtractUnitMeans(residuals))
	}
	margins := make([][]float64, len(d.Columns))
	return margins, parallel.RunTasks(ctx, opts.Threads, len(d.Columns), func(_, column int) error {
		getWeights := func(bases map[*stratum][][]float64) (between, within []float64) {
			return f.computeRowWeights(column, func(s *stratum, k int) []float64 { return s.combineBasis(bases[s], k) })
		}
		between, within := getWeights(adjusted)
		exactBetween, exactWithin := getWeights(exact)
		if f64.SumOfSquares(exactBetween)+f64.SumOfSquares(exactWithin) >
			rankTolerance*(f64.SumOfSquares(between)+f64.SumOfSquares(within)) {
			margins[column] = slices.Repeat([]float64{math.Inf(1)}, len(f.Residuals))
			return nil
		}
		influences := mat.NewDense(len(d.Units), len(f.Residuals), nil)
		influences.Apply(func(g, j int, _ float64) float64 {
			start, end := d.GetUnitRange(g)
			return between[g]*unitResiduals[j][g] + f64.DotProduct(within[start:end], rowResiduals[j][start:end])
		}, influences)
		s, weights := f.between, between
		if slices.Contains(f.within.columns, column) {
			s, weights = f.within, within
		}
		var err error
		margins[column], err = computeBand(
			random.NewStream(opts.Seed, "band"),
			influences,
			s.computeDegreesOfFreedom(weights),
		)
		return err
	})
}

// adjustForLeverage returns Q with each unit's rows multiplied by (I − H)^−½, where H is the unit's block of the
// hat matrix. The directions in which the leverage is 1 are returned separately, in exact.
func (s *stratum) adjustForLeverage() (adjusted, exact [][]float64, err error) {
	for _, q := range s.basis {
		adjusted = append(adjusted, make([]float64, len(q)))
		exact = append(exact, make([]float64, len(q)))
	}
	for g := 0; g+1 < len(s.offsets) && len(s.basis) > 0; g++ {
		start := s.offsets[g]
		block := mat.NewDense(s.offsets[g+1]-start, len(s.basis), nil)
		block.Apply(func(i, k int, _ float64) float64 { return s.basis[k][start+i] }, block)
		var svd mat.SVD
		if !svd.Factorize(block, mat.SVDThinU) {
			return nil, nil, errDecomposition
		}
		var left mat.Dense
		svd.UTo(&left)
		for j, value := range svd.Values(nil) {
			target, factor := exact, 1.0
			if 1-value*value > rankTolerance {
				target, factor = adjusted, 1/math.Sqrt(1-value*value)
			}
			u := mat.Col(nil, j, &left)
			for k, q := range s.basis {
				f64.AddScaled(target[k][start:start+len(u)], factor*f64.DotProduct(u, q[start:start+len(u)]), u)
			}
		}
	}
	return adjusted, exact, nil
}

// computeDegreesOfFreedom returns Satterthwaite's (tr G)²/tr G² for the variance estimate with the given weights.
// G = diag(‖a_g‖²) − WWᵀ, where row g of W is Q_gᵀa_g, is never formed, so the cost is linear in the units.
func (s *stratum) computeDegreesOfFreedom(weights []float64) float64 {
	var trace, traceOfSquare float64
	w := make([]float64, len(s.basis))
	crossProducts := make([]float64, len(w)*len(w))
	for g := range len(s.offsets) - 1 {
		a := weights[s.offsets[g]:s.offsets[g+1]]
		for k, q := range s.basis {
			w[k] = f64.DotProduct(q[s.offsets[g]:s.offsets[g+1]], a)
		}
		for k := range w {
			f64.AddScaled(crossProducts[k*len(w):(k+1)*len(w)], w[k], w)
		}
		diagonal, projected := f64.SumOfSquares(a), f64.SumOfSquares(w)
		trace += diagonal - projected
		traceOfSquare += diagonal * (diagonal - 2*projected)
	}
	return max(1, trace*trace/(traceOfSquare+f64.SumOfSquares(crossProducts)))
}

// computeBand returns the half-widths for estimates whose covariance is the cross product of influences, which it
// overwrites.
func computeBand(rng *rand.Rand, influences *mat.Dense, degreesOfFreedom float64) ([]float64, error) {
	_, responseCount := influences.Dims()
	margins := make([]float64, responseCount)
	for j := range margins {
		margins[j] = mat.Norm(influences.ColView(j), 2)
	}
	influences.Apply(
		func(_, j int, x float64) float64 { return x / max(margins[j], math.SmallestNonzeroFloat64) },
		influences,
	)
	var svd mat.SVD
	if !svd.Factorize(influences, mat.SVDThinV) {
		return nil, errDecomposition
	}
	var loadings mat.Dense
	svd.VTo(&loadings)
	values := svd.Values(nil)
	normals := make([]float64, len(values))
	maxima := make([]float64, bandDrawCount)
	for draw := range maxima {
		for k, value := range values {
			normals[k] = value * rng.NormFloat64()
		}
		for j := range responseCount {
			maxima[draw] = max(maxima[draw], math.Abs(f64.DotProduct(loadings.RawRowView(j), normals)))
		}
	}
	slices.Sort(maxima)
	// The level lies between the pointwise one and Bonferroni's; clamping removes Monte Carlo error at both ends.
	const tail = (1 - bandCoverage) / 2
	level := distuv.UnitNormal.CDF(maxima[int(bandCoverage*bandDrawCount)])
	level = min(max(level, 1-tail), 1-tail/float64(responseCount))
	f64.Scale(margins, margins, distuv.StudentsT{Sigma: 1, Nu: degreesOfFreedom}.Quantile(level))
	return margins, nil
}
