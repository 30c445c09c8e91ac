package mixedmodel

import (
	"math"
	"slices"

	"github.com/tphakala/simd/f64"

	"github.com/dirigo/dirigo/internal/outlier/constants"
)

const binCount = constants.PooledBinCount

// A pooledHistogram holds all subjects' values, each standardized by its subject's shift and scale.
type pooledHistogram struct {
	edges, midpoints, counts []float64
	contamination            []float64 // each bin's probability under the contamination component
	n                        float64
}

func newPooledHistogram() *pooledHistogram {
	p := &pooledHistogram{
		edges:         make([]float64, binCount+1),
		midpoints:     make([]float64, binCount),
		counts:        make([]float64, binCount),
		contamination: make([]float64, binCount),
	}
	for i := range p.edges {
		p.edges[i] = constants.PooledGridScale * math.Sinh(constants.PooledGridHalfWidth*(2*float64(i)/binCount-1))
	}
	for i := range p.midpoints {
		p.midpoints[i] = (p.edges[i] + p.edges[i+1]) / 2
	}
	setContamination(p.contamination, p.edges, 0, constants.ContaminationScale)
	return p
}

// getBinPosition returns the fractional bin index of a standardized value u.
func getBinPosition(u float64) float64 {
	position := binCount / 2 * (1 + math.Asinh(u/constants.PooledGridScale)/constants.PooledGridHalfWidth)
	return max(0, min(position, binCount-1e-6))
}

// poolSubjects distributes each cell's count over the bins in proportion to the current template.
func (t *trainer) poolSubjects() *pooledHistogram {
	p := newPooledHistogram()
	standardized := slices.Clone(t.model.Mean)
	standardized[ShiftEffect], standardized[ScaleEffect] = 0, 0
	masses := make([]float64, binCount)
	f64.Scale(masses, p.contamination, constants.ContaminationFloor)
	for _, c := range NewMixture(standardized) {
		AddNormal(masses, p.edges, c.Weight, c.Mean, c.SD)
	}
	for i, h := range t.histograms {
		shift, scale := t.effects[i][ShiftEffect], ComputeBoundedExp(t.effects[i][ScaleEffect])
		n := t.weights[i] * min(t.model.GetEffectiveCount(h.N), constants.MaxPooledCount)
		p.n += n
		for cell, count := range h.Counts {
			if count > 0 {
				from := getBinPosition((h.Edges[cell] - shift) / scale)
				to := getBinPosition((h.Edges[cell+1] - shift) / scale)
				p.addCount(count*n/h.N, from, to, masses)
			}
		}
	}
	return p
}

// addCount distributes count between the bin positions from and to, in proportion to masses.
func (p *pooledHistogram) addCount(count, from, to float64, masses []float64) {
	getOverlap := func(bin int) float64 {
		return masses[bin] * (min(to, float64(bin+1)) - max(from, float64(bin)) + 1e-9)
	}
	total := 0.0
	for bin := int(from); bin <= int(to); bin++ {
		total += getOverlap(bin)
	}
	for bin := int(from); bin <= int(to); bin++ {
		p.counts[bin] += count * getOverlap(bin) / total
	}
}
