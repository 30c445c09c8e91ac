package evidence

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/dirigo/dirigo/internal/joint"
	"github.com/dirigo/dirigo/internal/preprocess"
)

// minOtherWeight is the weight of other references below which a subject cannot be standardized.
const minOtherWeight = 0.5

// minSlack keeps a downdate positive despite rounding error.
const minSlack = 1e-9

// A scalarNull holds the weighted moments of one feature among the references.
type scalarNull struct {
	Weight  float64 `json:"weight"`
	Mean    float64 `json:"mean"`
	Scatter float64 `json:"scatter"`
	Noise   float64 `json:"noise"` // the mean sampling variance
}

func fitScalarNull(weights []float64, getObservation func(reference int) Observation) scalarNull {
	null := scalarNull{Weight: floats.Sum(weights)}
	for i, weight := range weights {
		null.Mean += weight * getObservation(i).Value / null.Weight
		null.Noise += weight * getObservation(i).Noise / null.Weight
	}
	for i, weight := range weights {
		residual := getObservation(i).Value - null.Mean
		null.Scatter += weight * residual * residual
	}
	return null
}

// computeZScore returns the statistic of Student's prediction test, with ownWeight left out. The variance is at least
// the sampling variance, and grows by as much as the subject's exceeds the references'.
func (null scalarNull) computeZScore(o Observation, ownWeight float64) float64 {
	others := null.Weight - ownWeight
	if others < minOtherWeight {
		return 0
	}
	residual := (o.Value - null.Mean) * null.Weight / others
	variance := (null.Scatter - ownWeight*residual*(o.Value-null.Mean)) / max(others-1, minOtherWeight)
	return residual / math.Sqrt((max(variance, null.Noise)+max(o.Noise-null.Noise, 0))*(1+1/others))
}

// compressStudent shrinks a Student statistic so that its tail is no heavier than exponential, as the calibration
// assumes. It changes nothing if there are many references.
func compressStudent(t, referenceWeight float64) float64 {
	if math.Abs(t) <= 1 {
		return t
	}
	tail := 2 * distuv.StudentsT{Sigma: 1, Nu: max(referenceWeight-1, 1)}.CDF(-math.Abs(t))
	return math.Copysign(max(min(math.Abs(t), -math.Log(tail)), 1), t)
}

// A vectorNull holds the weighted mean of a vector of features, and the inverse of its scatter plus a diagonal ridge.
type vectorNull struct {
	Weight  float64   `json:"weight"`
	Mean    []float64 `json:"mean"`
	Inverse []float64 `json:"inverse"`
}

// fitVectorNull adds to each variance relativeRidge times itself, and commonRidge times the median reference's mean
// squared residual. commonRidge is raised if the references are few, as one variance may then be small by chance.
// No variance is less than minVariance.
func fitVectorNull(vectors [][]float64, weights []float64, commonRidge, relativeRidge, minVariance float64) vectorNull {
	const minRidge, priorWeight = 1e-9, 2
	size := len(vectors[0])
	null := vectorNull{Weight: floats.Sum(weights), Mean: make([]float64, size), Inverse: make([]float64, size*size)}
	for i, vector := range vectors {
		floats.AddScaled(null.Mean, weights[i]/null.Weight, vector)
	}
	residual, variances := make([]float64, size), make([]float64, len(vectors))
	for i, vector := range vectors {
		floats.SubTo(residual, vector, null.Mean)
		variances[i] = floats.Dot(residual, residual) / float64(size)
		joint.AddOuterProduct(null.Inverse, weights[i], residual)
	}
	ridge := (commonRidge*null.Weight + priorWeight) * max(preprocess.ComputeUpperMedian(variances), minRidge)
	for j := range size {
		null.Inverse[j*size+j] = max((1+relativeRidge)*null.Inverse[j*size+j], minVariance*null.Weight) + ridge
	}
	joint.InvertMatrix(null.Inverse, size)
	return null
}

// A deletion is a vector's residual r from the other references' mean. Their scatter is the whole one less
// downdate × r rᵀ, so by the Sherman-Morrison formula its inverse maps r to product/slack.
type deletion struct {
	residual, product []float64 // product = Inverse r
	downdate, slack   float64   // slack = 1 − downdate × rᵀ Inverse r
}

func (null vectorNull) deleteVector(vector []float64, ownWeight float64) deletion {
	others := null.Weight - ownWeight
	d := deletion{make([]float64, len(vector)), make([]float64, len(vector)), ownWeight * others / null.Weight, 1}
	if others >= minOtherWeight {
		floats.Scale(null.Weight/others, floats.SubTo(d.residual, vector, null.Mean))
		joint.MultiplyVector(d.product, null.Inverse, d.residual)
		d.slack = max(1-d.downdate*floats.Dot(d.residual, d.product), minSlack)
	}
	return d
}

// computeDistanceTerms returns the terms of the squared Mahalanobis distance, with ownWeight left out.
func (null vectorNull) computeDistanceTerms(vector []float64, ownWeight float64) []float64 {
	d := null.deleteVector(vector, ownWeight)
	floats.Mul(d.product, d.residual)
	floats.Scale(null.Weight/d.slack, d.product)
	return d.product
}

// findMaxExcess returns the largest z-score of a feature given the others, with ownWeight left out of the scatter and
// of that feature's ridge. The vector has extraVariance more than the references in every direction.
func (null vectorNull) findMaxExcess(vector []float64, ownWeight, relativeRidge, extraVariance float64) (best float64) {
	d, size := null.deleteVector(vector, ownWeight), len(vector)
	for j, product := range d.product {
		row := null.Inverse[j*size:][:size]
		precision := row[j] + d.downdate*product*product/d.slack
		precision *= max(1-relativeRidge*d.downdate*d.residual[j]*d.residual[j]*precision, minSlack)
		best = max(best, product/d.slack/math.Sqrt(precision/null.Weight+extraVariance*floats.Dot(row, row)))
	}
	return best
}
