package dpmix

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/dirigo/dirigo/internal/binning"
	"github.com/dirigo/dirigo/internal/numeric/kernels"
	"github.com/dirigo/dirigo/internal/numeric/random"
	"github.com/dirigo/dirigo/internal/numeric/special"
	"github.com/dirigo/dirigo/internal/testutil"
	"github.com/dirigo/dirigo/mcmc"
)

// A testModel is a small model, implemented here independently of the sampler, with an observation scheme.
type testModel struct {
	prior           resolvedPrior
	subjectCount, n int
	// How values from 0 to 1.5 are observed: "exact", "interval" (interval-censored) or "truncated".
	observation string
}

// newTightPrior keeps the tails light enough for the tests to have power.
func newTightPrior(kind Kind, subjects int) resolvedPrior {
	p := Prior{
		LogAlpha0:    &Normal{0.5, 0.6},
		Alpha00Gamma: &Gamma{3, 4},
		Mean:         &Normal{0.2, 0.8},
		LogVariance:  &Normal{-1, 0.5},
		LogKappa:     &Normal{0.3, 0.6},
		LogShape:     &Normal{1.8, 0.4},
	}.applyDefaults(
		kind,
		subjects,
		1,
		1,
	)
	p.broadShare *= 8
	return p
}

// A parameterDraw is one value of all the parameters.
type parameterDraw struct {
	population
	alpha0, alpha00, shape float64
	mixtures               [][]atom
}

func sampleNormal(rng *rand.Rand, n Normal) float64 { return n.Mean + n.SD*rng.NormFloat64() }

// sampleGEM returns stick-breaking weights that leave out less than 1e-5.
func sampleGEM(rng *rand.Rand, alpha float64) (weights []float64) {
	for remaining := 1.0; remaining > 1e-5; {
		v := 1 - math.Pow(rng.Float64(), 1/alpha)
		weights = append(weights, remaining*v)
		remaining = remaining * (1 - v)
	}
	return weights
}

func sampleCategorical(rng *rand.Rand, n int, weight func(int) float64) int {
	best := 0.0
	choice := 0
	for i := range n {
		key := weight(i) / rng.ExpFloat64()
		if key > best {
			best = key
			choice = i
		}
	}
	return choice
}

func (w testModel) samplePrior(rng *rand.Rand) (t parameterDraw) {
	p := &w.prior
	t.alpha0 = math.Exp(sampleNormal(rng, p.logAlpha0))
	t.alpha00 = distuv.Gamma{Alpha: p.alpha00.Shape, Beta: p.alpha00.Rate, Src: rng}.Rand()
	for t.shape < minShape {
		t.shape = math.Exp(sampleNormal(rng, p.logShape))
	}
	pi := []float64{1}
	if !p.isOneLevel {
		pi = sampleGEM(rng, t.alpha00)
	}
	t.components = []component{newBroadComponent(p.broadShare, 1, p.slotCount > 0)}
	for _, weight := range pi {
		t.components = append(t.components, component{
			share:     t.alpha0 * weight,
			slotCount: p.slotCount,
			shape:     t.shape,
			mean: sampleNormal(
				rng,
				p.mean,
			),
			variance: math.Exp(sampleNormal(rng, p.logVariance)),
			kappa:    math.Exp(sampleNormal(rng, p.logKappa)),
		})
	}
	for range w.subjectCount {
		t.mixtures = append(t.mixtures, sampleSubjectMixture(rng, t.components))
	}
	return t
}

func sampleSubjectMixture(rng *rand.Rand, components []component) (atoms []atom) {
	alpha := 0.0
	total := math.Inf(-1)
	for k, c := range components {
		alpha += c.share
		for range c.slotCount {
			atoms = append(atoms, atom{component: k, weight: random.DrawLogGamma(rng, c.share/float64(c.slotCount))})
			total = special.LogAddExp(total, atoms[len(atoms)-1].weight)
		}
	}
	for l := range atoms {
		atoms[l].weight = math.Exp(atoms[l].weight - total)
	}
	if atoms == nil {
		for _, weight := range sampleGEM(rng, alpha) {
			atoms = append(
				atoms,
				atom{
					component: sampleCategorical(
						rng,
						len(components),
						func(k int) float64 { return components[k].share },
					),
					weight: weight,
				},
			)
		}
	}
	for l := range atoms {
		a := &atoms[l]
		c := components[atoms[l].component]
		a.variance = 1 / distuv.Gamma{Alpha: c.shape, Beta: c.shape * c.variance, Src: rng}.Rand()
		a.mean = sampleNormal(rng, Normal{c.mean, math.Sqrt(a.variance / c.kappa)})
	}
	return atoms
}

// resampleData draws new data for a subject from a mixture, with their allocations.
func (w testModel) resampleData(rng *rand.Rand, s *subjectState, mixture []atom) {
	var values []float64
	allocated := make([][]float64, len(mixture))
	for len(values) < w.n {
		l := sampleCategorical(rng, len(mixture), func(l int) float64 { return mixture[l].weight })
		x := float64(float32(sampleNormal(rng, Normal{mixture[l].mean, math.Sqrt(mixture[l].variance)})))
		allocated[l] = append(allocated[l], x)
		if w.observation != "truncated" || x < 0 || x > 1.5 {
			values = append(values, x)
		}
	}
	*s = newSubjectState(w.binValues(values))
	for l, x := range allocated {
		if len(x) > 0 {
			mean, variance := stat.PopMeanVariance(x, nil)
			s.atoms = append(
				s.atoms,
				atom{
					component: mixture[l].component,
					stats:     sufficientStats{float64(len(x)), mean, variance * float64(len(x))},
				},
			)
		}
	}
}

// binValues gives each value its own cell, of negligible width. The range from 0 to 1.5 starts at a cell's
// center.
func (w testModel) binValues(values []float64) *binning.Cells {
	c := &binning.Cells{Width: 0.04, N: len(values)}
	span := binning.Span{}
	for j := 0; j < 38 && w.observation != "exact"; j++ {
		c.Centers = append(c.Centers, float32(j)*0.04)
		c.Counts = append(c.Counts, 0)
		span.Coverage = append(span.Coverage, min(float32(j)+0.5, 1))
	}
	for _, x := range values {
		if w.observation == "interval" && x >= 0 && x <= 1.5 {
			span.Count++
		} else {
			c.Centers = append(c.Centers, float32(x))
			c.Counts = append(c.Counts, 1)
		}
	}
	for len(c.Centers)%kernels.LaneCount != 0 {
		c.Centers = append(c.Centers, 0)
		c.Counts = append(c.Counts, 0)
	}
	switch w.observation {
	case "interval":
		c.Spans = []binning.Span{span}
	case "truncated":
		c.TruncatedSpans = []binning.Span{span}
	}
	return c
}

// newJointSampler returns a sampler whose state and data are a draw from their joint distribution.
func (w testModel) newJointSampler(rng *rand.Rand, t parameterDraw) *sampler {
	s := newSampler(rng, nil, &w.prior, 1)
	s.components = slices.Clone(t.components)
	s.alpha00 = t.alpha00
	s.shape = t.shape
	s.countCap = binning.MaxValueCount
	s.subjects = make([]subjectState, w.subjectCount)
	s.work.minHMCCount = 0
	s.work.effort = raisedEffort
	for i := range s.subjects {
		w.resampleData(rng, &s.subjects[i], t.mixtures[i])
	}
	return s
}

var featureNames = []string{
	"log alpha0",
	"alpha00",
	"log a",
	"G0's mean of m",
	"of m²",
	"of log s²",
	"of log κ",
	"Σπ²",
	"a subject's Σw²",
	"its mean of μ",
	"of log v",
	"of |μ - m|/√v",
	"of log(v/s²)",
	"of π",
	"its broad weight",
	"its density at 0",
	"its sum of log(v/s²) over all but slight atoms",
}

// computeFeatures are bounded or light-tailed functions of the state that do not depend on labels.
func computeFeatures(t parameterDraw) []float64 {
	f := make([]float64, len(featureNames))
	f[0] = math.Log(t.alpha0)
	f[1] = t.alpha00
	f[2] = math.Log(t.shape)
	for _, c := range t.components[1:] {
		for i, x := range []float64{c.mean, c.mean * c.mean, math.Log(c.variance), math.Log(c.kappa), c.share / t.alpha0} {
			f[3+i] += c.share / t.alpha0 * x
		}
	}
	for _, mixture := range t.mixtures {
		for _, a := range mixture {
			c := t.components[a.component]
			for i, x := range []float64{a.weight, math.Tanh(a.mean), math.Tanh(math.Log(a.variance) / 3), math.Tanh(math.Abs(a.mean-c.mean) / math.Sqrt(a.variance)),
				math.Tanh(math.Log(a.variance / c.variance)), c.share / (1 + t.alpha0), float64(1 - min(a.component, 1)), math.Exp(-a.mean*a.mean/2/a.variance) / math.Sqrt(a.variance+0.01)} {
				f[8+i] += a.weight * x / float64(len(t.mixtures))
			}
			if a.weight > 0.08 { // well above the last stick, which holds the remaining mass
				f[16] += math.Tanh(math.Log(a.variance / c.variance))
			}
		}
	}
	return f
}

func (s *sampler) getParameters() parameterDraw {
	t := parameterDraw{population: s.population, alpha0: s.getAlpha0(), alpha00: s.alpha00, shape: s.shape}
	for _, subject := range s.subjects {
		t.mixtures = append(t.mixtures, subject.lastMixture)
	}
	return t
}

func listTestModels() map[string]testModel {
	return map[string]testModel{
		"one level":        {newTightPrior(DP, 1), 1, 6, "exact"},
		"dp":               {newTightPrior(DP, 3), 3, 4, "exact"},
		"intervals":        {newTightPrior(Finite, 2), 2, 5, "interval"},
		"truncated":        {newTightPrior(DP, 1), 1, 3, "truncated"},
		"finite truncated": {newTightPrior(Finite, 2), 2, 3, "truncated"},
		"finite":           {newTightPrior(Finite, 3), 3, 4, "exact"},
	}
}

// Geweke (2004): a chain that alternates a sweep with new data has the prior as its stationary
// distribution if, and in practice only if, the sweep leaves the posterior unchanged.
func TestJointDistribution(t *testing.T) {
	for name, w := range listTestModels() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			rng := random.NewStream(1, name)
			draws := testutil.SelectSize(15_000, 300_000)
			direct := make([][]float64, len(featureNames))
			chained := make([][mcmc.Chains][]float64, len(featureNames))
			for chain := range mcmc.Chains {
				s := w.newJointSampler(rng, w.samplePrior(rng))
				for i := range draws {
					s.Step(rng, 1)
					for j, x := range computeFeatures(s.getParameters()) {
						chained[j][chain] = append(chained[j][chain], x)
					}
					for k := range s.subjects {
						w.resampleData(rng, &s.subjects[k], s.subjects[k].lastMixture)
					}
					if i%5 == 0 {
						for j, x := range computeFeatures(w.samplePrior(rng)) {
							direct[j] = append(direct[j], x)
						}
					}
				}
			}
			for j, label := range featureNames {
				mean, sd := stat.MeanStdDev(direct[j], nil)
				got := mcmc.Summarise(chained[j][:])
				if sd > 1e-9 && (j != 1 || !w.prior.isOneLevel) {
					testutil.AssertWithinStandardErrors(
						t,
						label,
						got.Mean,
						mean,
						math.Hypot(got.MCError(), sd/math.Sqrt(float64(len(direct[j])))),
					)
				}
			}
		})
	}
}

// Simulation-based calibration (Talts and others 2018): over draws from the prior, the rank of the true value
// among posterior draws is uniform. The chain's initial state is independent of the true value.
func TestSimulationBasedCalibration(t *testing.T) {
	for name, w := range listTestModels() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			const kept, thin = 9, 15
			w.n = 25
			rng := random.NewStream(2, name)
			cohorts := testutil.SelectSize(250, 10_000)
			ranks := make([][]float64, len(featureNames))
			extremes := make([]int, len(featureNames))
			for range cohorts {
				truth := w.samplePrior(rng)
				s := w.newJointSampler(rng, truth)
				s.components = append(s.components[:1], w.prior.sampleComponent(rng, minShape, 1))
				if !w.prior.isOneLevel {
					s.components = append(s.components, w.prior.sampleComponent(rng, minShape, 1))
				}
				s.shape = minShape
				s.alpha00 = 1
				for i := range s.subjects {
					s.subjects[i].atoms = nil
				}
				expected := computeFeatures(truth)
				below := make([]float64, len(featureNames))
				for i := range 150 + kept*thin {
					s.Step(rng, 1)
					if i >= 150 && i%thin == 0 {
						for j, x := range computeFeatures(s.getParameters()) {
							if x < expected[j] {
								below[j]++
							}
						}
					}
				}
				for j, rank := range below {
					ranks[j] = append(ranks[j], rank)
					if rank == 0 || rank == kept {
						extremes[j]++
					}
				}
			}
			for _, j := range []int{0, 2, 3, 5, 6, 8, 9, 10, 15} {
				testutil.AssertMean(t, "the rank of "+featureNames[j], ranks[j], kept/2.0)
				// Autocorrelation slightly inflates the frequency of extreme ranks.
				testutil.AssertProportionAtMost(
					t,
					fmt.Sprint("an extreme rank of ", featureNames[j]),
					extremes[j],
					cohorts,
					1.15*2/(kept+1),
				)
			}
		})
	}
}
