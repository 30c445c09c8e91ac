package bayesfactor

import (
	"math"

	"github.com/tphakala/simd/f64"
	"gonum.org/v1/gonum/mat"

	"github.com/dirigo/dirigo/internal/numeric/special"
	"github.com/dirigo/dirigo/internal/outlier/constants"
	"github.com/dirigo/dirigo/internal/outlier/linalg"
	"github.com/dirigo/dirigo/internal/outlier/mixedmodel"
)

// testDirections sets the evidence for each pair of alternatives that moves the effects along a line.
func (w *workspace) testDirections() {
	e := w.evidence
	shiftGap := math.Abs(w.aligned[mixedmodel.ShiftEffect] - e.Effects[mixedmodel.ShiftEffect])
	isMisaligned := shiftGap > mixedmodel.ComputeBoundedExp(e.Effects[mixedmodel.ScaleEffect])
	for i, direction := range computeDirections(w.model.Mean) {
		up, down := Alternative(2*i), Alternative(2*i+1)
		information := linalg.ComputeQuadraticForm(&w.information, direction)
		z := 0.0
		if information > constants.MinInformationRatio*linalg.ComputeQuadraticForm(w.model.GetPrecision(), direction) {
			z = f64.DotProduct(direction, w.score) / math.Sqrt(information)
		}
		// Far from the mean the score statistic is inaccurate, and the likelihood ratio is not.
		if math.Abs(z) > constants.RefitThreshold || (up == ShiftUp && isMisaligned) {
			z = w.computeSignedRoot(direction)
		}
		corrected := w.convertStudentToNormal(z)
		e.LogFactors[up], e.LogFactors[down] = computeLogFactor(corrected), computeLogFactor(-corrected)
		e.Gains[up], e.Gains[down] = computeLogFactor(z), computeLogFactor(-z)
	}
}

// computeDirections returns the change of effects for ShiftUp, Wider, WeightUp and ComponentsWider.
func computeDirections(effects []float64) [4][]float64 {
	newVector := func() []float64 { return make([]float64, len(effects)) }
	shift, scale, weight, width := newVector(), newVector(), newVector(), newVector()
	mixture := mixedmodel.NewMixture(effects)
	mean, sd := mixture.ComputeMoments()
	shift[mixedmodel.ShiftEffect] = 1
	scale[mixedmodel.ScaleEffect] = 1
	scale[mixedmodel.ShiftEffect] = effects[mixedmodel.ShiftEffect] - mean // holds the mixture's mean fixed
	for k, c := range mixture {
		offset := mixedmodel.GetComponentOffset(k)
		weight[offset+mixedmodel.WeightEffect] = math.Tanh((c.Mean - mean) / sd)
		width[offset+mixedmodel.WidthEffect] = 1
	}
	if len(mixture) == 1 {
		weight = shift
	}
	return [...][]float64{shift, scale, weight, width}
}

// computeSignedRoot frees the mean along direction, and returns the signed root of twice the gain in
// log posterior.
func (w *workspace) computeSignedRoot(direction []float64) float64 {
	m := w.model
	dual := linalg.MultiplyVector(m.GetPrecision(), direction)
	w.precision.CloneFrom(m.GetPrecision())
	linalg.AddOuter(&w.precision, -constants.RelaxedFraction/(f64.DotProduct(dual, direction)+1e-100), dual)
	starts := [][]float64{w.evidence.Effects, w.aligned}
	if direction[mixedmodel.ShiftEffect] == 0 && direction[mixedmodel.ScaleEffect] == 0 {
		starts = starts[:1]
	}
	mode, logPosterior := w.fitter.FindMode(&w.precision, starts...)
	root := math.Sqrt(2 * max(logPosterior-w.nullLogPosterior, 0))
	return math.Copysign(root, f64.DotProduct(dual, mode)-f64.DotProduct(dual, m.Mean))
}

// testJointly tests the effects from index from to index to, against a prior wider in them by a diagonal
// S. Twice the gain in log posterior is about Q = gᵀ(A + S⁻¹)⁻¹g, for the score g and information A.
func (w *workspace) testJointly(alternative Alternative, from, to int) {
	covariance := w.model.GetCovariance()
	information := w.information.Slice(from, to, from, to).(*mat.Dense)
	w.scratch.CloneFrom(information)
	for j := from; j < to; j++ {
		w.scratch.RawRowView(j - from)[j-from] += 1 / (constants.JointVarianceRatio * covariance.At(j, j))
	}
	if !w.factor.FactorizeWithRidge(&w.scratch) {
		return // cancellation has destroyed A, so the Bayes factor stays at 1
	}
	w.factor.Invert(&w.scratch)
	w.product.Reset()
	w.product.Mul(&w.scratch, information)
	null := newScaledChiSquare(&w.product)
	z := null.convertToNormal(linalg.ComputeQuadraticForm(&w.scratch, w.score[from:to]))
	// If the wider covariance cannot be factorized, the score statistic stays.
	if z > constants.RefitThreshold && w.setWidenedPrecision(from, to) {
		_, logPosterior := w.fitter.FindMode(&w.precision, w.evidence.Effects, w.aligned)
		z = null.convertToNormal(2 * (logPosterior - w.nullLogPosterior))
	}
	w.evidence.LogFactors[alternative] = computeLogFactor(w.convertStudentToNormal(z))
	w.evidence.Gains[alternative] = computeLogFactor(z)
}

// setWidenedPrecision sets precision to that of a joint alternative, and reports whether it exists.
func (w *workspace) setWidenedPrecision(from, to int) bool {
	w.scratch.CloneFrom(w.model.GetCovariance())
	for j := from; j < to; j++ {
		w.scratch.RawRowView(j)[j] *= 1 + constants.JointVarianceRatio
	}
	if !w.factor.Factorize(&w.scratch) {
		return false
	}
	w.factor.Invert(&w.precision)
	return true
}

// A scaledChiSquare is Satterthwaite's approximation to a weighted sum of χ² variates.
type scaledChiSquare struct{ mean, freedom float64 }

// minPositive guards divisions and logarithms.
const minPositive = 1e-9

// newScaledChiSquare approximates the sum whose weights are the eigenvalues of a.
func newScaledChiSquare(a *mat.Dense) scaledChiSquare {
	size, _ := a.Dims()
	squareSum := minPositive
	for i := range size {
		for j, x := range a.RawRowView(i) {
			squareSum += x * a.At(j, i)
		}
	}
	mean := max(a.Trace(), minPositive)
	return scaledChiSquare{mean, max(mean*mean/squareSum, 1)}
}

// convertToNormal returns the normal deviate of q: the signed root of its deviance, corrected for skewness.
func (s scaledChiSquare) convertToNormal(q float64) float64 {
	ratio := max(q/s.mean, minPositive)
	root := math.Sqrt(s.freedom * max(ratio-1-math.Log(ratio), 0))
	return math.Copysign(root, ratio-1) + math.Sqrt(2/s.freedom)/3
}

// convertStudentToNormal allows for estimated variances, by Wallace's approximation to the t distribution.
func (w *workspace) convertStudentToNormal(t float64) float64 {
	freedom := float64(w.model.SubjectCount) + constants.ExtraFreedom
	return math.Copysign(math.Sqrt((freedom-0.5)*math.Log1p(t*t/freedom)), t)
}

// computeLogFactor returns the log Bayes factor of a normal deviate z, for a positive mean against 0.
func computeLogFactor(z float64) float64 {
	means := constants.GetEffectSizes()
	means[len(means)-1] = max(means[len(means)-1], z)
	sum := math.Inf(-1)
	for _, mean := range means {
		sum = special.LogAddExp(sum, mean*z-mean*mean/2)
	}
	return max(sum-math.Log(float64(len(means))), constants.MinLogFactor)
}
