package dpmix

import (
	"errors"
	"maps"
	"math"
	"slices"

	"github.com/tphakala/simd/f32"

	"github.com/dirigo/dirigo/density"
	"github.com/dirigo/dirigo/internal/grid"
	"github.com/dirigo/dirigo/internal/preprocess"
	"github.com/dirigo/dirigo/mcmc"
)

// pointMasses are the discrete part of a distribution, in increasing order of value. The likelihood factorizes into
// their shares and the continuous part, so the sampler sees only the latter.
type pointMasses []density.PointMass

// maxPointMassSets is the maximum number of subjects whose point masses a model keeps.
const maxPointMassSets = 500

func newPointMasses(d *preprocess.Data) (masses pointMasses) {
	for _, pile := range d.PointMasses {
		masses = append(masses, density.PointMass{Value: pile.Value, Share: pile.Count / d.GetTotalCount()})
	}
	return masses
}

func (p pointMasses) getContinuousShare() float64 {
	share := 1.0
	for _, mass := range p {
		share -= mass.Share
	}
	return max(share, 0)
}

// computeQuantile returns a quantile of the distribution whose continuous part is cdf: x in the data's units, and z on
// the working scale. z is NaN at a point mass.
func (p pointMasses) computeQuantile(t preprocess.Transform, cdf grid.CDF, level float64) (x, z float64) {
	share := p.getContinuousShare()
	for i, mass := range p {
		below := share * cdf.GetProbability(t.ApplyForward(mass.Value))
		if level < below {
			break
		}
		if level <= below+mass.Share || i == len(p)-1 && share < 1e-12 {
			return mass.Value, math.NaN()
		}
		level -= mass.Share
	}
	z = cdf.GetQuantile(level / share)
	bounds := t.GetBounds()
	return min(max(t.ApplyInverse(z), bounds.Lower), bounds.Upper), z
}

// addToCurve returns the curve of the distribution whose continuous part is continuous.
func (p pointMasses) addToCurve(targetGrid *grid.Grid, continuous []float32) []float32 {
	masses := make([]float32, len(continuous))
	f32.Scale(masses, continuous, float32(p.getContinuousShare()))
	for _, mass := range p {
		targetGrid.AddPointMass(masses, mass.Value, mass.Share)
	}
	return masses
}

func validatePointMasses(sets []pointMasses) error {
	for _, set := range sets {
		total := 0.0
		for i, mass := range set {
			total += mass.Share
			if !(mass.Share > 0 && total < 1+1e-9) || i > 0 && mass.Value <= set[i-1].Value {
				return errors.New("point masses must have increasing values, and positive shares that sum to at most 1")
			}
		}
	}
	return nil
}

// storeSeparatedParts sets the model's point masses and spikes from the fitted subjects' data.
func (m *Model) storeSeparatedParts(data []*preprocess.Data) {
	shares := map[float64]float64{}
	for _, d := range data {
		for _, mass := range newPointMasses(d) {
			shares[mass.Value] += mass.Share / float64(len(data))
		}
	}
	for _, value := range slices.Sorted(maps.Keys(shares)) {
		m.commonPointMasses = append(m.commonPointMasses, density.PointMass{Value: value, Share: shares[value]})
	}
	setCount := min(len(data), maxPointMassSets)
	hasSpikes := slices.ContainsFunc(data, func(d *preprocess.Data) bool { return d.Spike != nil })
	for i := range setCount {
		d := data[i*len(data)/setCount]
		if len(shares) > 0 {
			m.pointMassSets = append(m.pointMassSets, newPointMasses(d))
		}
		if hasSpikes {
			m.spikes = append(m.spikes, newSpikeSummary(d))
		}
	}
}

// isSaturationLimit reports whether a point mass at x holds censored values, as at a timeout or under saturation.
func (m *Model) isSaturationLimit(x float64) bool {
	pile := m.sharedPreprocessor.PileAbove
	return pile != nil && *pile == x && !preprocess.IsNaturalBound(x)
}

// hasSeparatedParts reports whether a subject's distance to the common distribution involves point masses or spikes,
// which the sampler does not see.
func (m *Model) hasSeparatedParts(d *preprocess.Data) bool {
	return len(d.PointMasses)+len(m.commonPointMasses)+len(m.spikes) > 0 || d.Spike != nil
}

// computeWholeDistance returns the posterior mean distance between a subject's whole distribution and the
// common one, from 32 draws of each chain.
func (m *Model) computeWholeDistance(
	subjectGrid *grid.Grid,
	d *preprocess.Data,
	drawBuffers [mcmc.Chains]*drawBuffer,
) float64 {
	const drawCount = 32
	common := m.commonPointMasses.addToCurve(subjectGrid, subjectGrid.ResampleCurve(m.grid, m.common))
	calculator := m.newDistanceCalculator(subjectGrid, d)
	scratch := make([]float32, 2*len(common))
	own := newPointMasses(d)
	var buffer densityBuffer
	sum := 0.0
	for _, draws := range drawBuffers {
		for i := range drawCount {
			masses := buffer.evaluateKernels(subjectGrid.Z, draws.getDraw(i*len(draws.endOffsets)/drawCount))
			subjectGrid.ConvertToMasses(masses)
			sum += calculator.ComputeDistance(own.addToCurve(subjectGrid, masses), common, scratch)
		}
	}
	return sum / (drawCount * mcmc.Chains)
}

// simulateWholeDistances replaces the chains' null distances, which exclude point masses and spikes, if the model has any.
func (m *Model) simulateWholeDistances(seed uint64) {
	if !m.hasSeparatedParts(&preprocess.Data{}) || m.Subjects == 1 {
		return
	}
	distances, _ := m.DistancesTo(m, seed, len(m.nullDistances)) // the model has two levels
	slices.Sort(distances)
	for i, distance := range distances {
		m.nullDistances[i] = float32(distance)
	}
}
