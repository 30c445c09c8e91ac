package dpmix

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/dirigo/dirigo/density"
	"github.com/dirigo/dirigo/internal/grid"
	"github.com/dirigo/dirigo/internal/numeric/kernels"
	"github.com/dirigo/dirigo/internal/numeric/random"
	"github.com/dirigo/dirigo/internal/preprocess"
)

// simulateMixture appends the kernels of a new subject drawn from p, using s as a buffer.
func (m *Model) simulateMixture(
	gaussians []kernels.GaussianKernel,
	rng *rand.Rand,
	p *population,
	s *subjectState,
	w *workspace,
) []kernels.GaussianKernel {
	s.atoms = s.atoms[:0]
	s.varianceFloor = m.preprocessor.WithinSubjectSD * m.preprocessor.WithinSubjectSD / 256
	s.sampleMixture(rng, p, w, 10)
	s.lastMixture = s.atoms
	return s.appendKernels(gaussians)
}

// A NewSubject is a subject simulated from the posterior.
type NewSubject struct {
	model       *Model
	masses      []float32
	cdf         grid.CDF
	pointMasses pointMasses
}

// Simulate draws a new subject from the posterior predictive distribution. A positive alpha0 replaces the
// fitted α0, to show its effect. A model of one subject returns that subject's mean density.
func (m *Model) Simulate(rng *rand.Rand, alpha0 float64) (*NewSubject, error) {
	if !(alpha0 >= 0 && alpha0 <= maxAlpha0) || m.grid == nil || rng == nil {
		return nil, fmt.Errorf(
			"simulation requires a fitted model, a non-nil rng and alpha0 from 0 to 100,000; alpha0 is %v",
			alpha0,
		)
	}
	masses := m.common
	if m.Subjects > 1 {
		chain := m.populations[rng.IntN(len(m.populations))]
		p := &chain[rng.IntN(len(chain))]
		if alpha0 > 0 {
			p = p.scaleAlpha0(alpha0 / (p.sumShares() - p.components[0].share))
		}
		gaussians := m.simulateMixture(nil, rng, p, new(subjectState), new(workspace))
		if len(m.spikes) > 0 {
			spike := m.spikes[rng.IntN(len(m.spikes))]
			gaussians = append(gaussians, kernels.NewGaussianKernel(spike.Odds, spike.Mean, spike.SD*spike.SD))
		}
		masses = new(densityBuffer).evaluateKernels(m.grid.Z, gaussians)
		m.grid.ConvertToMasses(masses)
	}
	subject := &NewSubject{model: m, masses: masses, cdf: m.grid.NewCDF(masses)}
	if len(m.pointMassSets) > 0 {
		subject.pointMasses = m.pointMassSets[rng.IntN(len(m.pointMassSets))]
	}
	return subject, nil
}

// scaleAlpha0 returns a copy with α0 multiplied by factor.
func (p *population) scaleAlpha0(factor float64) *population {
	copied := &population{slices.Clone(p.components)}
	for k := 1; k < len(copied.components); k++ {
		copied.components[k].share *= factor
	}
	return copied
}

// Density returns the subject's density on a grid in the data's units, without its point masses.
func (s *NewSubject) Density() (grid, density []float64) {
	density = s.model.grid.ComputeDensity(s.masses)
	floats.Scale(s.pointMasses.getContinuousShare(), density)
	return slices.Clone(s.model.grid.X), density
}

// GetPointMasses returns the subject's point masses, which are those of a random fitted subject.
func (s *NewSubject) GetPointMasses() []density.PointMass { return slices.Clone(s.pointMasses) }

// Value draws one of the subject's values. One beyond a censoring limit is recorded at the limit.
func (s *NewSubject) Value(rng *rand.Rand) float64 {
	f := s.model.preprocessor
	x, z := s.pointMasses.computeQuantile(f.Transform, s.cdf, max(rng.Float64(), 1e-12))
	if math.IsNaN(z) {
		return x
	}
	for _, limit := range []*float64{f.Limits.CensorBelow, f.Limits.TruncateBelow, f.PileBelow} {
		if limit != nil {
			x = max(x, *limit)
		}
	}
	for _, limit := range []*float64{f.Limits.CensorAbove, f.Limits.TruncateAbove, f.PileAbove} {
		if limit != nil {
			x = min(x, *limit)
		}
	}
	return x
}

func (m *Model) simulateCDFs(seed uint64, n int) []grid.CDF {
	rng := random.NewStream(seed, "new subjects")
	cdfs := make([]grid.CDF, n)
	for i := range cdfs {
		s, _ := m.Simulate(rng, 0) // these arguments are always valid
		cdfs[i] = s.cdf
	}
	return cdfs
}

// DistancesTo returns the distances from n subjects simulated from this model to the common density
// of another, in that one's metric. This is how Tomlinson and Escobar compare two groups.
func (m *Model) DistancesTo(other *Model, seed uint64, n int) ([]float64, error) {
	if m.Subjects < 2 || other == nil || other.grid == nil || n < 0 {
		return nil, errOneLevel
	}
	targetGrid := other.grid
	calculator := other.newDistanceCalculator(other.grid, &preprocess.Data{})
	common := other.commonPointMasses.addToCurve(targetGrid, other.common)
	scratch := make([]float32, 2*len(targetGrid.Z))
	distances := make([]float64, n)
	rng := random.NewStream(seed, "new subjects")
	for i := range distances {
		s, _ := m.Simulate(rng, 0) // these arguments are always valid
		masses := targetGrid.ProjectCDF(func(x float64) float64 {
			return s.cdf.GetProbability(m.preprocessor.Transform.ApplyForward(x))
		})
		distances[i] = calculator.ComputeDistance(s.pointMasses.addToCurve(targetGrid, masses), common, scratch)
	}
	return distances, nil
}

// testGoodnessOfFit returns the Kolmogorov–Smirnov distance between d and the common density, and its
// posterior predictive p-value, from simulated subjects with the same count and cut points.
func (summarizer *estimator) testGoodnessOfFit(name string, d *preprocess.Data) (difference, p float64) {
	cuts := grid.NewCutPoints(d, summarizer.commonCDF.GetQuantile)
	rng := random.NewStream(summarizer.opts.Seed, string(density.GoodnessOfFit)+name)
	difference = cuts.ComputeKSDistance(summarizer.commonCDF)
	n := int(math.Round(min(d.N, 1e9)))
	nullDistances := make([]float32, len(summarizer.simulated))
	for i, cdf := range summarizer.simulated {
		remaining := n
		before := 0.0
		for j, z := range cuts.Z {
			below := cdf.GetProbability(z)
			remaining -= random.DrawBinomial(rng, remaining, min((below-before)/(1-before), 1))
			cuts.Cumulative[j] = 1 - float64(remaining)/float64(n)
			before = below
		}
		nullDistances[i] = float32(cuts.ComputeKSDistance(summarizer.commonCDF))
	}
	slices.Sort(nullDistances)
	return difference, computePValue(nullDistances, difference)
}
