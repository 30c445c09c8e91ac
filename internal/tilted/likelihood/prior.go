package likelihood

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/dirigo/dirigo/internal/numeric/random"
)

// AddAlphaPrior adds the log prior of the alphas' logarithms. With k of them, proportions that are uniform and
// a density Total/(A + Total)² for their sum give ∏α · A^(1-k)/(A + Total)².
func (s *Objective) AddAlphaPrior(point *Point, total float64) {
	if s.FreeAlphaCount == 0 {
		return
	}
	sum := 0.0
	k := float64(s.FreeAlphaCount)
	for i, c := range s.CoordinateIndices {
		if c >= 0 {
			sum += point.Alpha[i]
		}
	}
	point.Value += floats.Sum(point.X[:s.FreeAlphaCount]) + (1-k)*math.Log(sum) - 2*math.Log(sum+total)
	for c := range s.FreeAlphaCount {
		point.Gradient[c]++
	}
	for i, c := range s.CoordinateIndices {
		if c >= 0 {
			point.Gradient[c] += point.Alpha[i] * ((1-k)/sum - 2/(sum+total))
			point.curvature[i] += 1 / (point.Alpha[i] * point.Alpha[i] * float64(len(s.CoordinateIndices)))
		}
	}
}

// FamilyWithPrior reparameterizes a Family so that the prior on sigma is standard, and adds that prior. For exp(σH)
// the transformed sigma is σ/SigmaSD, with a normal prior. For 1 + σH it is log(1+σ), with a logistic prior.
type FamilyWithPrior struct {
	Family
	SigmaSD float64
}

// ComputeSigma implements [Family].
func (p *FamilyWithPrior) ComputeSigma(transformedSigma float64) float64 {
	_, isLinear := p.Family.(*LinearFamily)
	if isLinear {
		return math.Expm1(transformedSigma)
	}
	return transformedSigma * p.SigmaSD
}

// GetBounds implements [Family].
func (p *FamilyWithPrior) GetBounds() (lo, hi float64) {
	if exp, ok := p.Family.(*ExpFamily); ok {
		return -exp.SigmaLimit / p.SigmaSD, exp.SigmaLimit / p.SigmaSD
	}
	return -25, 25
}

func (p *FamilyWithPrior) estimateCost(*Point) float64 { return 0 }

func (p *FamilyWithPrior) addTiltTerms(ctx context.Context, point *Point) error {
	transformedSigma := point.TransformedSigma
	inner := p.TransformSigma(p.ComputeSigma(transformedSigma))
	point.TransformedSigma = inner
	err := p.Family.addTiltTerms(ctx, point)
	_, isLinear := p.Family.(*LinearFamily)
	if isLinear {
		t := random.Logistic(transformedSigma)
		point.Value = point.Value + t.LogX + t.LogY
		point.TransformedSigmaSlope = point.TransformedSigmaSlope*inner*(1-inner) + t.Y - t.X
	} else {
		point.Value -= transformedSigma * transformedSigma / 2
		point.TransformedSigmaSlope = point.TransformedSigmaSlope*p.SigmaSD/(2*math.Cosh(inner)) - transformedSigma
	}
	point.TransformedSigma = transformedSigma
	return err
}
