package dpmix

import (
	"errors"
	"math"
	"slices"
	"sort"

	"github.com/tphakala/simd/f32"

	"github.com/dirigo/dirigo/density"
	"github.com/dirigo/dirigo/internal/grid"
	"github.com/dirigo/dirigo/internal/preprocess"
	"github.com/dirigo/dirigo/internal/sampling"
	"github.com/dirigo/dirigo/mcmc"
)

// A Model is the posterior of the population of subjects: draws of G0 and α0, and the common density. It holds
// no subject's values. It is safe for concurrent use.
type Model struct {
	Description

	sharedPreprocessor *preprocess.Preprocessor // the outlier test's, without bounds or point masses
	preprocessor       *preprocess.Preprocessor // the sampler's
	commonPointMasses  pointMasses              // the mean over the fitted subjects
	pointMassSets      []pointMasses            // of up to maxPointMassSets fitted subjects, for simulation; nil if none has any
	spikes             []spikeSummary           // likewise
	grid               *grid.Grid
	common             []float32 // the continuous part, normalized
	deciles            []float32 // of the pooled values; convergence is monitored at them
	lowerCensorLimit   *float64  // the censoring limits that all subjects share, on the working scale
	upperCensorLimit   *float64
	nullDistances      []float32 // distances of simulated new subjects, increasing
	populations        [mcmc.Chains][]population

	coarseGrid     *grid.Grid              // for distances
	nullCalculator grid.DistanceCalculator // for simulated subjects
}

// A Description holds a model's settings and the summary of its fit.
type Description struct {
	Kind        Kind           `json:"kind"`
	Metric      density.Metric `json:"metric"`
	Frequentist bool           `json:"frequentist"`
	Subjects    int            `json:"subjects"` // the number with data; with 1, the model has one level
	Converged   bool           `json:"converged"`
	// The concentrations are nil when their draws have not converged, or when the model has none.
	Alpha0  *Concentration `json:"alpha0"`
	Alpha00 *Concentration `json:"alpha00"`
}

// A Concentration is a posterior median with its 95% interval and its diagnostics.
type Concentration struct {
	Median float64 `json:"median"`
	Lower  float64 `json:"lower"`
	Upper  float64 `json:"upper"`
	RHat   float64 `json:"rhat"`
	ESS    float64 `json:"ess"`
}

var (
	errNotFitted = errors.New("the model has not been fitted")
	errConstant  = errors.New(
		"each subject to fit has only one distinct value, so there is no density to estimate; check which columns identify the subjects and the values",
	)
	errOneLevel = errors.New(
		"the model was fitted to one subject, so it has no estimate of between-subject variation; fit two or more",
	)
)

// maxPopulationDraws is the maximum number of population draws that a model keeps per chain.
const maxPopulationDraws = 128

// Scale returns the scale on which the kernels are normal.
func (m *Model) Scale() density.Scale { return m.sharedPreprocessor.Transform.Scale }

// GetBounds returns the stated or estimated range outside which the fitted subjects' densities are 0.
func (m *Model) GetBounds() density.Bounds { return m.preprocessor.GetBounds() }

// GetPreprocessor returns the preprocessor that converts samples to the working scale. Its type is internal:
// it serves the other packages of this module.
func (m *Model) GetPreprocessor() *preprocess.Preprocessor { return m.sharedPreprocessor }

// GetAxisTransform returns the transform on which to plot densities: the mixture's, which point masses do not distort,
// unless that is the bounded scale. Its type is internal: it serves the other packages of this module.
func (m *Model) GetAxisTransform() preprocess.Transform {
	switch {
	case m.preprocessor.Transform.Scale == density.Log && m.sharedPreprocessor.Transform.Scale != density.Log:
		return m.sharedPreprocessor.Transform // a point mass may be negative
	case !m.preprocessor.Transform.IsBoundedScale():
		return m.preprocessor.Transform
	case preprocess.IsNaturalBound(m.GetBounds().Upper): // proportions and percentages
		return preprocess.Transform{Scale: density.Linear, Spread: 100}
	}
	return m.sharedPreprocessor.Transform
}

// Limits returns the limits with which the model was fitted, and with which it scores.
func (m *Model) Limits() density.Limits { return m.preprocessor.Limits }

// NullDistances returns, in increasing order, the distances to the common density of new subjects
// simulated from the posterior.
func (m *Model) NullDistances() []float64 {
	out := make([]float64, len(m.nullDistances))
	for i, d := range m.nullDistances {
		out[i] = float64(d)
	}
	return out
}

// setCensoringLimits sets the limits beyond which no subject has uncensored values.
func (m *Model) setCensoringLimits(data []*preprocess.Data) {
	minimum, maximum := math.Inf(1), math.Inf(-1)
	for _, d := range data {
		lower, upper := d.GetFiniteRange()
		minimum, maximum = min(minimum, lower), max(maximum, upper)
	}
	for _, d := range data {
		lower, upper := d.GetUncensoredRange()
		if lower == minimum {
			m.lowerCensorLimit = &minimum
		}
		if upper == maximum {
			m.upperCensorLimit = &maximum
		}
	}
}

func (m *Model) getUncensoredRange() (lower, upper float64) {
	lower, upper = math.Inf(-1), math.Inf(1)
	if m.lowerCensorLimit != nil {
		lower = *m.lowerCensorLimit
	}
	if m.upperCensorLimit != nil {
		upper = *m.upperCensorLimit
	}
	return lower, upper
}

// initializeDerivedFields sets the fields that are not serialized.
func (m *Model) initializeDerivedFields() {
	m.coarseGrid = m.grid.Coarsen()
	m.nullCalculator = m.newDistanceCalculator(m.coarseGrid, &preprocess.Data{})
}

// newDistanceCalculator returns the calculator for a subject's data d. Goodness of fit is not a distance
// between curves, so under that metric the chains monitor the Hellinger distance.
func (m *Model) newDistanceCalculator(targetGrid *grid.Grid, d *preprocess.Data) grid.DistanceCalculator {
	lower, upper := m.getUncensoredRange()
	subjectLower, subjectUpper := d.GetUncensoredRange()
	metric := m.Metric
	if metric == density.GoodnessOfFit {
		metric = density.Hellinger
	}
	return targetGrid.NewDistanceCalculator(metric, max(lower, subjectLower), min(upper, subjectUpper))
}

// storePosterior sets the model's posterior summaries and draws from a finished run.
func (m *Model) storePosterior(c *cohort, run *sampling.Result, chains []*fitChain) {
	m.Converged = run.Converged
	m.common = make([]float32, len(m.grid.Z))
	var h densityBuffer
	stride := 1 + len(c.cells)/8 // the mean of many subjects needs few draws of each
	m.storeSeparatedParts(c.data)
	for k, chain := range chains {
		m.populations[k] = chain.populations
		for i := range chain.drawBuffers {
			a := &chain.drawBuffers[i]
			weight := float32(max(newPointMasses(c.data[i]).getContinuousShare(), 1e-6))
			for drawIndex := i % len(a.endOffsets) % stride; drawIndex < len(a.endOffsets); drawIndex += stride {
				masses := h.evaluateKernels(m.grid.Z, a.getDraw(drawIndex))
				m.grid.ConvertToMasses(masses)
				f32.AddScaled(m.common, weight, masses)
			}
		}
	}
	f32.Scale(m.common, m.common, 1/f32.Sum(m.common))
	if c.prior.isOneLevel {
		return
	}
	m.Alpha0 = summarizeConcentration(run, alpha0Index)
	m.Alpha00 = summarizeConcentration(run, alpha00Index)
	p := c.prior.logAlpha0
	if m.Frequentist && m.Alpha0 != nil && p.SD > 0 &&
		math.Abs(math.Log(m.Alpha0.Median)-p.Mean) > 0.9*searchRadius*p.SD {
		m.Alpha0 = nil // a maximum at the boundary of the search range is not an estimate
	}
	distances := run.GetDraws(nullDistanceIndex)
	slices.Sort(distances)
	m.nullDistances = make([]float32, min(len(distances), 2000))
	for i := range m.nullDistances {
		m.nullDistances[i] = float32(distances[(2*i+1)*len(distances)/(2*len(m.nullDistances))])
	}
}

func summarizeConcentration(run *sampling.Result, quantity int) *Concentration {
	if !run.Passed[quantity] {
		return nil
	}
	draws := run.GetDraws(quantity)
	s := run.Summaries[quantity]
	slices.Sort(draws)
	return &Concentration{draws[len(draws)/2], draws[len(draws)/40], draws[len(draws)-1-len(draws)/40], s.RHat, s.ESS}
}

// computePValue returns the Monte Carlo p-value of distance in the sorted null distances, counting the
// observed one.
func computePValue(nullDistances []float32, distance float64) float64 {
	smallerCount := sort.Search(len(nullDistances), func(i int) bool { return nullDistances[i] >= float32(distance) })
	return float64(1+len(nullDistances)-smallerCount) / float64(1+len(nullDistances))
}

// roundToFloat32 returns a copy rounded to single precision, as it is serialized.
func (p *population) roundToFloat32() population {
	copied := population{slices.Clone(p.components)}
	for k := range copied.components {
		c := &copied.components[k]
		for _, x := range c.getParameterPointers() {
			*x = float64(float32(*x))
		}
		c.logNormalizer = c.computeLogNormalizer()
	}
	return copied
}

func (c *component) getParameterPointers() [5]*float64 {
	return [5]*float64{&c.share, &c.mean, &c.variance, &c.kappa, &c.shape}
}
