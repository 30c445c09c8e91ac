package mixedmodel

import (
	"math"

	"github.com/dirigo/dirigo/internal/outlier/constants"
)

// Indices of the effects that all components share.
const (
	ShiftEffect = iota
	ScaleEffect
	ContaminationEffect
	SharedEffectCount
)

// Indices of component k's effects, relative to GetComponentOffset(k).
const (
	WeightEffect = iota
	LocationEffect
	WidthEffect
	componentEffectCount
)

// GetComponentOffset returns the index of component k's first effect.
func GetComponentOffset(k int) int { return SharedEffectCount + componentEffectCount*k }

func countComponents(effects []float64) int {
	return (len(effects) - SharedEffectCount) / componentEffectCount
}

// A Component is one normal of a mixture.
type Component struct{ Weight, Mean, SD float64 }

// A Mixture is a mixture of normals.
type Mixture []Component

// NewMixture returns the normal components of effects, with weights that sum to 1.
func NewMixture(effects []float64) Mixture {
	mixture := make(Mixture, countComponents(effects))
	scale := ComputeBoundedExp(effects[ScaleEffect])
	total := 0.0
	for k := range mixture {
		own := effects[GetComponentOffset(k):]
		mixture[k] = Component{
			Weight: ComputeBoundedExp(own[WeightEffect]),
			Mean:   effects[ShiftEffect] + scale*own[LocationEffect],
			SD:     scale * ComputeBoundedExp(own[WidthEffect]),
		}
		total += mixture[k].Weight
	}
	for k := range mixture {
		mixture[k].Weight /= total
	}
	return mixture
}

// ComputeMoments returns the mixture's mean and standard deviation.
func (m Mixture) ComputeMoments() (mean, sd float64) {
	for _, c := range m {
		mean += c.Weight * c.Mean
	}
	variance := 0.0
	for _, c := range m {
		variance += c.Weight * (c.SD*c.SD + (c.Mean-mean)*(c.Mean-mean))
	}
	return mean, math.Sqrt(variance)
}

// ComputeComponentSD returns the weighted geometric mean of the components' standard deviations.
func (m Mixture) ComputeComponentSD() float64 {
	sum := 0.0
	for _, c := range m {
		sum += c.Weight * math.Log(c.SD)
	}
	return math.Exp(sum)
}

// EvaluateCDF returns the probability below z.
func (m Mixture) EvaluateCDF(z float64) (sum float64) {
	for _, c := range m {
		cdf, _, _ := evaluateNormal((z - c.Mean) / c.SD)
		sum += c.Weight * cdf
	}
	return sum
}

// findQuantile bisects mean ± 4 SD, which by Cantelli's inequality covers levels from 0.1 to 0.9.
func (m Mixture) findQuantile(level float64) float64 {
	z, sd := m.ComputeMoments()
	step := 2 * sd
	for range constants.MaxBisectionIterations {
		z += math.Copysign(step, level-m.EvaluateCDF(z))
		if step < constants.BisectionTolerance*sd {
			break
		}
		step /= 2
	}
	return z
}

// ComputeBoundedExp returns exp(x), with x clamped so that products of results stay finite and positive.
func ComputeBoundedExp(x float64) float64 {
	const limit = 40
	return math.Exp(max(-limit, min(x, limit)))
}
