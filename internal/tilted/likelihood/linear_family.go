package likelihood

import (
	"context"
	"math"

	"github.com/tphakala/simd/f64"
	"gonum.org/v1/gonum/floats"

	"github.com/dirigo/dirigo/internal/tilted"
)

// LinearFamily is 1 + σH, written as w·H/h + (1-w)(1-H)/(1-h) for a typical homozygosity h. The transformed sigma w
// ranges from 0 (σ = -1) through h (σ = 0) to 1 (σ = +∞), and is approximately the mixture weight of the H term.
type LinearFamily struct {
	h, heterozygosity     float64
	rows                  [][]float64 // nil for frequencies
	squareSums, crossSums []float64   // each row's tilted.SumPairProducts
	rowTotals             []float64
}

// NewLinearFamily prepares the family for rows of counts or frequencies, with h = E[H] under Dirichlet(alpha).
func NewLinearFamily(rows [][]float64, counts bool, alpha []float64) *LinearFamily {
	total := floats.Sum(alpha)
	sums := tilted.NewMatrix(3, len(rows))
	squares, products := tilted.SumPairProducts(alpha)
	f := &LinearFamily{squareSums: sums[0], crossSums: sums[1], rowTotals: sums[2]}
	f.heterozygosity = max(products/(squares+total+products), 1e-9)
	f.h = 1 - f.heterozygosity
	for k, row := range rows {
		f.rowTotals[k] = floats.Sum(row)
		f.squareSums[k], f.crossSums[k] = tilted.SumPairProducts(row)
		if !counts {
			f.squareSums[k] /= (f.rowTotals[k] * f.rowTotals[k])
			f.crossSums[k] = max(f.crossSums[k]/(f.rowTotals[k]*f.rowTotals[k]), 1e-150)
		}
	}
	if counts {
		f.rows = rows
	}
	return f
}

// GetBounds implements [Family].
func (*LinearFamily) GetBounds() (lo, hi float64) { return 0, 1 }

// ComputeSigma implements [Family].
func (f *LinearFamily) ComputeSigma(w float64) float64 {
	if w == f.h {
		return 0
	}
	return w*f.heterozygosity/((1-w)*f.h) - 1
}

// TransformSigma implements [Family].
func (f *LinearFamily) TransformSigma(sigma float64) float64 {
	if sigma == 0 {
		return f.h
	}
	return 1 / (1 + f.heterozygosity/((1+sigma)*f.h))
}

func (f *LinearFamily) estimateCost(point *Point) float64 {
	return 10*float64(len(f.squareSums)) + float64(len(f.rows)*(30+len(point.Alpha)/3))
}

// addTiltTerms uses Z(b) = W(b)/(B(B+1)), where W = u(Σb² + B) + vΣbᵢbⱼ, and b is alpha or alpha + a row of counts.
//
//nolint:unparam // the signature is that of Family
func (f *LinearFamily) addTiltTerms(_ context.Context, point *Point) error {
	u := point.TransformedSigma / f.h
	v := (1 - point.TransformedSigma) / f.heterozygosity
	n := float64(len(f.squareSums))
	total := floats.Sum(point.Alpha)
	complementSums := tilted.SumComplements(point.Alpha)
	squares, products := tilted.SumPairProducts(point.Alpha)
	squares += total
	weight := u*squares + v*products
	logZ := math.Log(weight / (total * (total + 1)))
	priorSigmaSlope := (squares/f.h - products/f.heterozygosity) / weight
	// inverses is Σ 1/W, and common is the part of the gradient that is equal for all alphas.
	inverses := -n / weight
	common := n * (1/total + 1/(total+1))
	tiltLogLik := 0.0
	for k, squareTerm := range f.squareSums {
		crossTerm := f.crossSums[k]
		size := 1.0
		if f.rows != nil {
			squareTerm += squares + f.rowTotals[k] + 2*f64.DotProduct(f.rows[k], point.Alpha)
			crossTerm += products + 2*f64.DotProduct(f.rows[k], complementSums)
			size = (total + f.rowTotals[k]) * (total + f.rowTotals[k] + 1)
		}
		inverse := 1 / (u*squareTerm + v*crossTerm)
		tiltLogLik -= math.Log(size*inverse) + logZ
		point.TransformedSigmaSlope += (squareTerm/f.h-crossTerm/f.heterozygosity)*inverse - priorSigmaSlope
		if f.rows != nil {
			inverses += inverse
			common = common + 2*v*f.rowTotals[k]*inverse - (2*(total+f.rowTotals[k])+1)/size
			f64.AddScaled(point.AlphaGradient, 2*(u-v)*inverse, f.rows[k])
		}
	}
	for i, a := range point.Alpha {
		point.AlphaGradient[i] += common + inverses*(u*(2*a+1)+2*v*complementSums[i])
	}
	point.Value += tiltLogLik
	point.RoundingError += 2e-15 * n * (1 + math.Abs(logZ))
	return nil
}
