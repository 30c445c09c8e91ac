package tilted

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/dirigo/dirigo/internal/numeric/random"
	"github.com/dirigo/dirigo/internal/numeric/special"
)

// Dirichlet is the untilted distribution, given by its parameters.
type Dirichlet []float64

// DescribeMethod implements [Backend].
func (Dirichlet) DescribeMethod() string { return "exact: closed form" }

// GetLogNormalizer implements [Backend].
func (Dirichlet) GetLogNormalizer() float64 { return 0 }

// ComputeMean implements [Backend].
func (b Dirichlet) ComputeMean() []float64 {
	mean := make([]float64, len(b))
	total := floats.Sum(b)
	for i, x := range b {
		mean[i] = x / total
	}
	return mean
}

// ComputeCovariance implements [Backend].
func (b Dirichlet) ComputeCovariance() [][]float64 {
	total := floats.Sum(b)
	remainder := SumComplements(b)
	scale := 1 / (total * total * (total + 1))
	return NewSymmetricMatrix(len(b), func(i, j int) float64 {
		if i == j {
			return b[i] * remainder[i] * scale
		}
		return -b[i] * b[j] * scale
	})
}

// GetMarginals implements [Backend].
func (b Dirichlet) GetMarginals() func(int) Marginal {
	remainder := SumComplements(b)
	return func(i int) Marginal { return Marginal{A: b[i], B: remainder[i], HasBoundedFactor: true} }
}

// NewSampler implements [Backend].
func (b Dirichlet) NewSampler(src *random.Source) ExactSampler {
	shapes := NewShapes(b)
	return func(g, scale []float64) bool { return src.DrawGammas(shapes, g, scale) }
}

// NewShapes precomputes the gamma sampler of each parameter in b.
func NewShapes(b []float64) []random.GammaSampler {
	shapes := make([]random.GammaSampler, len(b))
	for i, x := range b {
		shapes[i] = random.NewGammaSampler(x)
	}
	return shapes
}

// Vertex is the point mass that results when only one parameter is positive. Its value is log g at that point.
type Vertex float64

// DescribeMethod implements [Backend].
func (Vertex) DescribeMethod() string { return "exact: a single point" }

// GetLogNormalizer implements [Backend].
func (v Vertex) GetLogNormalizer() float64 { return float64(v) }

// ComputeMean implements [Backend].
func (Vertex) ComputeMean() []float64 { return []float64{1} }

// ComputeCovariance implements [Backend].
func (Vertex) ComputeCovariance() [][]float64 { return [][]float64{{0}} }

// GetMarginals implements [Backend].
func (Vertex) GetMarginals() func(int) Marginal { return func(int) Marginal { return Marginal{} } }

// NewSampler implements [Backend].
func (Vertex) NewSampler(src *random.Source) ExactSampler { return Dirichlet{1}.NewSampler(src) }

// ComputeLogKernel returns log[∏ pᵢ^bᵢ Γ(B) / ∏ Γ(bᵢ)] + B(1 - Σp), where B = Σb. The last term
// vanishes on the simplex, and cancels the rounding in p.
func ComputeLogKernel(b, p []float64) float64 {
	total := floats.Sum(b)
	sum := -special.LogGammaPeakDensity(total)
	for i, x := range b {
		sum += special.LogGammaPeakDensity(x) - special.PoissonDeviance(x, total*p[i])
	}
	return sum
}

// ComputeLogDirichletMultinomial returns log P(counts) under Dirichlet(alpha). It evaluates likelihood × prior ÷
// posterior at the posterior mean, where all three are near their modes, to avoid cancellation.
func ComputeLogDirichletMultinomial(alpha, counts []float64) float64 {
	total := floats.Sum(alpha)
	n := floats.Sum(counts)
	if n == 0 {
		return 0
	}
	sum := -computeLogPeakRatio(total, n)
	for i, a := range alpha {
		if a == 0 {
			continue
		}
		p := (a + counts[i]) / (total + n)
		sum -= special.PoissonDeviance(a, total*p) + special.PoissonDeviance(counts[i], n*p)
		if counts[i] > 0 {
			sum += computeLogPeakRatio(a, counts[i])
		}
	}
	return sum
}

func computeLogPeakRatio(a, n float64) float64 {
	return special.LogGammaPeakDensity(
		a,
	) - special.LogGammaPeakDensity(
		a+n,
	) + special.LogGammaPeakDensity(
		n,
	) - math.Log(
		n,
	)
}
