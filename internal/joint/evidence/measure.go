// Package evidence tests a subject's events against the references', jointly in all channels.
//
// A [Measurer] reduces the events to [Features]. A [Rule] standardizes those on the references, each reference
// with itself left out, and calibrates the resulting scores with package calibration. docs/panels.md has the method.
package evidence

import (
	"math"
	"slices"

	"github.com/tphakala/simd/f32"

	"github.com/dirigo/dirigo/internal/joint"
)

// A Statistic is one kind of departure from the references.
type Statistic int

// The statistics. The first scalarCount are computed from features that are standardized one by one.
const (
	Sparse          Statistic = iota // too many events where the template's density is low
	Decoupled                        // in some events, one channel is independent of the others
	Shares                           // a population is too large or too small
	Medians                          // the channels' medians
	Channels                         // Fisher's sum of the one-channel p-values
	CellExcess                       // too many events in one cell, given the other cells
	ComponentExcess                  // the same, in one component of the template
	Shifts                           // the components' means
	StatisticCount

	scalarCount = CellExcess
)

// An Observation is a scalar feature, with the variance that sampling its events gives it.
type Observation struct{ Value, Noise float64 }

// Features are what the test uses of one subject.
type Features struct {
	Count      float64 // of the sampled events
	Scalars    [scalarCount][]Observation
	Cells      []float64 // each cell's share of the events
	Components []float64 // each component's share, under the template
	Shifts     []float64 // of the heaviest components' means, in between-subject SDs
}

// sparseLevels are the shares of the pooled events that lie below the thresholds of density.
var sparseLevels = [...]float64{0.002, 0.01, 0.05}

// decoupledShare is the ε of [Measurer.computeDecouplingTerms], and maxLogRatio bounds one event's log density ratio.
const decoupledShare, maxLogRatio = 0.003, 8

// A Measurer computes features. It is safe for concurrent use.
type Measurer struct {
	Cells      joint.Cells                `json:"cells"`
	Thresholds [len(sparseLevels)]float32 `json:"thresholds"` // of the template's log density
	// MaxShiftCount bounds the events from which shifts are estimated. More events would be shrunk less than the
	// references' were.
	MaxShiftCount int `json:"max_shift_count"`
	// DecouplingVariances hold, for each channel, the variance of the pooled events' decoupling terms.
	DecouplingVariances []float64 `json:"decoupling_variances"`

	template      *joint.Template
	cells         *joint.Evaluator
	alone, others []*joint.Evaluator // the template's marginals in each channel, and in all but that channel
}

// NewMeasurer fits the cells and the thresholds to the pooled events of references with medianCount events each.
func NewMeasurer(template *joint.Template, pool *joint.Points, medianCount int) *Measurer {
	const maxCellCount, minCellSize, minVariance = 300, 60, 1e-12
	m := &Measurer{MaxShiftCount: medianCount + medianCount/2}
	m.Cells = joint.FitCells(pool, max(min(maxCellCount, pool.Count/minCellSize), 2))
	logDensities := template.GetEvaluator().ComputeLogDensities(pool, nil)
	m = m.WithTemplate(template)
	for c := range m.alone {
		m.DecouplingVariances = append(
			m.DecouplingVariances,
			max(float64(f32.Variance(m.computeDecouplingTerms(pool, logDensities, c))), minVariance),
		)
	}
	slices.Sort(logDensities)
	for i, level := range sparseLevels {
		m.Thresholds[i] = logDensities[int(level*float64(pool.Count))]
	}
	return m
}

// WithTemplate returns a copy that measures against template.
func (m Measurer) WithTemplate(template *joint.Template) *Measurer {
	m.template, m.cells, m.alone, m.others = template, m.Cells.NewEvaluator(), nil, nil
	d := len(template.Ridge)
	for c := 0; c < d && d > 1; c++ {
		m.alone = append(m.alone, joint.NewEvaluator(joint.Marginalize(template.Components, template.Ridge, []int{c})))
		m.others = append(
			m.others,
			joint.NewEvaluator(joint.Marginalize(template.Components, template.Ridge, listOtherChannels(d, c))),
		)
	}
	return &m
}

func listOtherChannels(count, omitted int) (channels []int) {
	for c := range count {
		if c != omitted {
			channels = append(channels, c)
		}
	}
	return channels
}

// A Summary is what is known of a subject before it is measured.
type Summary struct {
	Points     *joint.Points
	Fit        *joint.SubjectFit // under the measurer's template; nil if there is none
	Shares     []joint.Share
	EventCount float64   // behind Shares
	PValues    []float64 // of the one-channel tests
}

// Measure returns a subject's features.
func (m *Measurer) Measure(s Summary) *Features {
	count := float64(s.Points.Count)
	f := &Features{Count: count, Cells: m.cells.ComputeMeanResponsibilities(s.Points)}
	f.Components = m.template.GetEvaluator().ComputeMeanResponsibilities(s.Points)
	logDensities := m.template.GetEvaluator().ComputeLogDensities(s.Points, nil)
	for _, threshold := range m.Thresholds {
		sparseCount := 0.0
		for _, logDensity := range logDensities {
			if logDensity < threshold {
				sparseCount++
			}
		}
		f.Scalars[Sparse] = append(f.Scalars[Sparse], observeShare(sparseCount/count, count))
	}
	for c := range m.alone {
		const maxCount = 4096 // bounds the cost, which is that of one E-step for each channel
		terms := m.computeDecouplingTerms(s.Points.GetPrefix(maxCount), logDensities, c)
		// The terms are skewed, and the pool may hold no large one. The noise includes half of one, so that a single
		// stray event cannot make a subject unusual.
		termCount, maxTerm := float64(len(terms)), math.Log1p(decoupledShare*math.Exp(maxLogRatio))
		noise := m.DecouplingVariances[c]/termCount + maxTerm*maxTerm/(2*termCount*termCount)
		f.Scalars[Decoupled] = append(f.Scalars[Decoupled], Observation{float64(f32.Mean(terms)), noise})
	}
	for _, share := range s.Shares {
		f.Scalars[Shares] = append(f.Scalars[Shares], observeShare(share.Estimate, s.EventCount))
	}
	fisherSum := 0.0
	for c, p := range s.PValues {
		f.Scalars[Medians] = append(f.Scalars[Medians], measureMedian(s.Points, c))
		if !math.IsNaN(p) {
			fisherSum -= math.Log(max(p, 1e-300))
		}
	}
	// The root of a sum of unit exponentials has a variance of about 1/4.
	f.Scalars[Channels] = []Observation{{math.Sqrt(fisherSum), 0.25}}
	if s.Fit == nil || s.Points.Count > m.MaxShiftCount {
		s.Fit = m.template.FitSubject(s.Points.GetPrefix(m.MaxShiftCount))
	}
	for _, k := range m.listShiftComponents() {
		for c, mean := range s.Fit.Components[k].Mean {
			sd := math.Sqrt(m.template.Between[k][c*len(m.template.Ridge)+c])
			f.Shifts = append(f.Shifts, (mean-m.template.Components[k].Mean[c])/sd)
		}
	}
	return f
}

// listShiftComponents returns the components whose means are features: those of the largest populations.
func (m *Measurer) listShiftComponents() []int {
	const maxFeatureCount = 336
	components := slices.Concat(m.template.Populations...)
	return components[:min(len(components), maxFeatureCount/len(m.template.Ridge))]
}

// observeShare applies the arcsine root, which stabilizes the binomial variance.
func observeShare(share, count float64) Observation {
	return Observation{math.Asin(math.Sqrt(min(share, 1))), 1 / (4 * count)}
}

// measureMedian returns a channel's median. Its standard error is from the order statistics about it. The
// medians have weight only if events are few, so it sorts no more than maxCount.
func measureMedian(points *joint.Points, channel int) Observation {
	const maxCount, minNoise = 512, 1e-4
	values := points.GetPrefix(maxCount).SortChannel(channel)
	count := len(values)
	offset := min(int(math.Sqrt(float64(count))), (count-1)/2)
	standardError := (values[count/2+offset] - values[(count-1)/2-offset]) / 4
	return Observation{(values[count/2] + values[(count-1)/2]) / 2, standardError*standardError + minNoise}
}

// computeDecouplingTerms returns each event's log-likelihood ratio of (1 − ε) f(x) + ε f(x_c) f(x_others) to f(x).
// With a small ε it is close to the score test, and rests on the events that are rare under f.
func (m *Measurer) computeDecouplingTerms(points *joint.Points, logDensities []float32, channel int) []float32 {
	terms := m.alone[channel].ComputeLogDensities(points, []int{channel})
	f32.Add(terms, terms, m.others[channel].ComputeLogDensities(points, listOtherChannels(points.Dimension, channel)))
	f32.Sub(terms, terms, logDensities)
	f32.Clamp(terms, terms, -maxLogRatio, maxLogRatio)
	f32.ExpInPlace(terms)
	f32.Affine(terms, terms, decoupledShare, 1-decoupledShare)
	f32.LogInPlace(terms)
	return terms
}
