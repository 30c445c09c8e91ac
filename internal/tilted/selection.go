package tilted

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/dirigo/dirigo/internal/numeric/random"
)

// Selection is the distribution under 1 + σH: a mixture of Dirichlet(b + eᵢ + eⱼ) over ordered pairs, with weight
// squareWeight·bᵢ(bᵢ+1) when i = j and crossWeight·bᵢbⱼ otherwise.
type Selection struct {
	b, complementSums                   []float64
	squareWeight, crossWeight, logScale float64
	total, totalWeight                  float64 // the sums of b and of the weights
}

// NewSelection returns Dirichlet(b) tilted by exp(logScale)·(squareWeight·H + crossWeight·(1 - H)).
func NewSelection(b []float64, squareWeight, crossWeight, logScale float64) *Selection {
	s := &Selection{
		b:              b,
		total:          floats.Sum(b),
		complementSums: SumComplements(b),
		squareWeight:   squareWeight,
		crossWeight:    crossWeight,
		logScale:       logScale,
	}
	squares, products := SumPairProducts(b)
	s.totalWeight = s.squareWeight*(squares+s.total) + s.crossWeight*products
	return s
}

// DescribeMethod implements [Backend].
func (*Selection) DescribeMethod() string { return "exact: closed form" }

// GetLogNormalizer implements [Backend].
func (s *Selection) GetLogNormalizer() float64 {
	return s.logScale + math.Log(s.totalWeight/(s.total*(s.total+1)))
}

// computeExpectedIncrement returns the expected increment of bᵢ over the mixture's components.
func (s *Selection) computeExpectedIncrement(i int) float64 {
	return 2 * s.b[i] * (s.squareWeight*(s.b[i]+1) + s.crossWeight*s.complementSums[i]) / s.totalWeight
}

// ComputeMean implements [Backend].
func (s *Selection) ComputeMean() []float64 {
	mean := make([]float64, len(s.b))
	for i, b := range s.b {
		mean[i] = (b + s.computeExpectedIncrement(i)) / (s.total + 2)
	}
	return mean
}

// ComputeCovariance includes the between-component covariance, which Feng's equation 3.9 omits.
func (s *Selection) ComputeCovariance() [][]float64 {
	mean := s.ComputeMean()
	covariance := NewSymmetricMatrix(len(s.b), func(i, j int) float64 {
		if i == j {
			return 0
		}
		between := 2*s.crossWeight*s.b[i]*s.b[j]/s.totalWeight - s.computeExpectedIncrement(
			i,
		)*s.computeExpectedIncrement(
			j,
		)
		return (between/(s.total+2) - mean[i]*mean[j]) / (s.total + 3)
	})
	for i, row := range covariance {
		row[i] = -floats.Sum(row)
	}
	return covariance
}

// GetMarginals implements [Backend].
func (s *Selection) GetMarginals() func(int) Marginal {
	return func(i int) Marginal {
		squares, products := SumPairProducts(slices.Delete(slices.Clone(s.b), i, i+1))
		r := s.complementSums[i]
		remainderWeight := (s.squareWeight*(squares+r) + s.crossWeight*products) / (r * (r + 1))
		return Marginal{A: s.b[i], B: r, HasBoundedFactor: true, LogFactor: func(p random.Proportion) float64 {
			return math.Log(s.squareWeight*p.X*p.X + 2*s.crossWeight*p.X*p.Y + remainderWeight*p.Y*p.Y)
		}}
	}
}

// NewSampler selects a pair (i, j) with j ≤ i, and then draws from that component.
func (s *Selection) NewSampler(src *random.Source) ExactSampler {
	m := len(s.b)
	cumulativeAlpha := floats.CumSum(make([]float64, m), s.b)
	pairWeights := make([]float64, 2*m)
	var shifted [3][]random.GammaSampler
	for i, b := range s.b {
		pairWeights[2*i] = s.squareWeight * b * (b + 1)
		if i > 0 {
			pairWeights[2*i+1] = 2 * s.crossWeight * b * cumulativeAlpha[i-1]
		}
		for k := range shifted {
			shifted[k] = append(shifted[k], random.NewGammaSampler(b+float64(k)))
		}
	}
	floats.CumSum(pairWeights, pairWeights)
	shapes := slices.Clone(shifted[0])
	return func(g, scale []float64) bool {
		pairIndex := src.DrawCategorical(pairWeights)
		i, j := pairIndex/2, pairIndex/2
		shapes[i] = shifted[2][i]
		if pairIndex%2 == 1 {
			j = src.DrawCategorical(cumulativeAlpha[:i])
			shapes[i] = shifted[1][i]
			shapes[j] = shifted[1][j]
		}
		scaled := src.DrawGammas(shapes, g, scale)
		shapes[i] = shifted[0][i]
		shapes[j] = shifted[0][j]
		return scaled
	}
}
