package importance

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/dirigo/dirigo/internal/numeric/kernels"
	"github.com/dirigo/dirigo/internal/numeric/random"
	"github.com/dirigo/dirigo/internal/tilted"
)

// Target is a Dirichlet distribution times an arbitrary tilt g.
type Target struct {
	FreeAlpha     []float64 // the positive parameters
	FreeIndices   []int     // their indices among all coordinates
	CategoryCount int
	Seed          uint64
	EvaluateLog   func(p []float64) float64 // log g
	Evaluate      func(p []float64) float64 // g, for error messages
}

// A Backend approximates the distribution under any g by importance sampling. The proposal mixes the untilted
// Dirichlet, more diffuse components that cover its tails, and components fitted to pilot samples.
type Backend struct {
	Target
	Proposal *Proposal
	Sample   *WeightedSample
	logZ     float64
}

// Thresholds on the importance weights, beyond which New returns tilted.ErrUnreliable.
const (
	minESS       = 400
	maxTailIndex = 0.6 // the weights' tail index; from ½ their variance is infinite
)

// New adapts the proposal in up to 12 pilot runs, draws the final sample, and checks its weights.
func New(target Target) (tilted.Backend, error) {
	s := &Backend{Target: target, Proposal: newProposal(target.FreeAlpha)}
	src := random.NewSource(random.NewStream(target.Seed, fmt.Sprint("simulation ", target.FreeAlpha)))
	size := ChooseSampleSize(len(target.FreeAlpha), 128_000)
	for range 12 {
		pilot, _, err := s.drawSample(src, size/16)
		if err != nil {
			return nil, err
		}
		if pilot.ComputeESS() > 0.25*float64(len(pilot.Weights)) || !s.Proposal.adaptToSample(pilot) {
			break
		}
	}
	var err error
	s.Sample, s.logZ, err = s.drawSample(src, size)
	if err != nil {
		return nil, err
	}
	const remedy = "use a built-in tilt or a polynomial, or a less concentrated formula"
	if math.IsInf(s.logZ, -1) {
		return nil, fmt.Errorf(
			"%w in a sample of %d points; if it is positive on a small region, give that as a box",
			tilted.ErrZeroTilt,
			size,
		)
	}
	ess := s.Sample.ComputeESS()
	if ess < minESS {
		return nil, fmt.Errorf(
			"%w: %d draws have an effective sample size of %.0f, below the minimum %d; %s",
			tilted.ErrUnreliable,
			size,
			ess,
			minESS,
			remedy,
		)
	}
	tailIndex := estimateTailIndex(s.Sample.Weights)
	if tailIndex > maxTailIndex {
		return nil, fmt.Errorf(
			"%w: the importance weights have tail index %.2f, above %g, so the tilt may have no finite mean; %s",
			tilted.ErrUnreliable,
			tailIndex,
			maxTailIndex,
			remedy,
		)
	}
	if s.computeFloorSensitivity() > 1e-3 {
		return nil, fmt.Errorf(
			"%w: it depends on frequencies below 1e-100, where the tilt is still changing and may have no finite mean; %s",
			tilted.ErrUnreliable,
			remedy,
		)
	}
	return s, nil
}

// computeFloorSensitivity returns the relative change in Z if frequencies were clamped at 1e-100. If that is
// significant, so may be the underflow of float64.
func (s *Backend) computeFloorSensitivity() (fraction float64) {
	p := make([]float64, s.CategoryCount)
	shifted := make([]float64, s.CategoryCount)
	total := floats.Sum(s.Sample.Weights)
	for d, weight := range s.Sample.Weights {
		for k, i := range s.FreeIndices {
			p[i] = s.Sample.Columns[k][d]
			shifted[i] = max(s.Sample.Columns[k][d], 1e-100)
		}
		if weight > 0 && !slices.Equal(p, shifted) {
			fraction += weight / total * min(1, math.Abs(math.Expm1(s.EvaluateLog(shifted)-s.EvaluateLog(p))))
		}
	}
	return fraction
}

// EvaluateLogTilt returns log g at the point whose nonzero coordinates have the logarithms logP, and writes the point
// to p.
func (s *Backend) EvaluateLogTilt(logP, p []float64) float64 {
	for k, x := range logP {
		p[s.FreeIndices[k]] = max(kernels.Exp(x), tilted.MinFrequency)
	}
	return s.EvaluateLog(p)
}

// drawSample returns n weighted draws, and their estimate of log Z.
func (s *Backend) drawSample(src *random.Source, n int) (*WeightedSample, float64, error) {
	sample := NewWeightedSample(len(s.FreeAlpha), n)
	logP := make([]float64, len(s.FreeAlpha))
	p := make([]float64, s.CategoryCount)
	for d := range sample.Weights {
		s.Proposal.DrawLogs(src, logP)
		logG := s.EvaluateLogTilt(logP, p)
		if !(logG < math.Inf(1)) {
			return nil, 0, tilted.NewInvalidValueError(p, s.Evaluate(p))
		}
		sample.Weights[d] = logG + s.Proposal.ComputeLogDensityRatio(logP)
		for k, i := range s.FreeIndices {
			sample.Columns[k][d] = p[i]
		}
	}
	maximum := slices.Max(sample.Weights)
	for d, logWeight := range sample.Weights {
		sample.Weights[d] = math.Exp(logWeight - max(maximum, -math.MaxFloat64))
	}
	return sample, maximum + math.Log(floats.Sum(sample.Weights)/float64(len(sample.Weights))), nil
}

// estimateTailIndex returns Hill's estimate from the largest weights.
func estimateTailIndex(weights []float64) (index float64) {
	const largest = 100
	negatedWeights := make([]weightedValue, len(weights))
	for d, w := range weights {
		negatedWeights[d] = weightedValue{-w, 1}
	}
	threshold := -selectWeightedQuantile(negatedWeights, largest+1)
	for _, w := range weights {
		if w > threshold {
			index += math.Log(w/threshold) / largest
		}
	}
	return index
}

// GetMaxWeightDraw returns the draw with the largest importance weight.
func (s *Backend) GetMaxWeightDraw() []float64 {
	point := make([]float64, len(s.FreeAlpha))
	d := floats.MaxIdx(s.Sample.Weights)
	for k, column := range s.Sample.Columns {
		point[k] = column[d]
	}
	return point
}

// DescribeMethod implements [tilted.Backend].
func (*Backend) DescribeMethod() string { return "simulation: importance sampling" }

// GetLogNormalizer implements [tilted.Backend].
func (s *Backend) GetLogNormalizer() float64 { return s.logZ }

// ComputeMean implements [tilted.Backend].
func (s *Backend) ComputeMean() []float64 { return s.Sample.ComputeMean() }

// ComputeCovariance implements [tilted.Backend].
func (*Backend) ComputeCovariance() [][]float64 { return nil }

// GetMarginals implements [tilted.Backend].
func (*Backend) GetMarginals() func(int) tilted.Marginal { return nil }

// NewSampler implements [tilted.Backend].
func (*Backend) NewSampler(*random.Source) tilted.ExactSampler { return nil }
