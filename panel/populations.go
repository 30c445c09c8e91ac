package panel

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/dirigo/dirigo/internal/joint"
)

const defaultMarkerCount = 3

// describePopulations sets the populations' names and moments from the pooled events of the references.
func (m *Model) describePopulations(subjects []Subject, references *referenceSet) {
	const minProbability = 1e-4
	d, count := len(m.channels), len(m.template.Populations)
	columns := make([][]int, len(subjects))
	for j, s := range subjects {
		columns[j] = m.findColumns(s.Events)
	}
	weights := make([]float64, count)
	locations := make([][]float64, count)
	means := make([][]float64, count)
	scatters := make([][]float64, count)
	for k, members := range m.template.Populations {
		locations[k], means[k], scatters[k] = make([]float64, d), make([]float64, d), make([]float64, d*d)
		total := 0.0
		for _, member := range members {
			floats.AddScaled(locations[k], m.template.Components[member].Weight, m.template.Components[member].Mean)
			total += m.template.Components[member].Weight
		}
		floats.Scale(1/total, locations[k])
	}
	residual := make([]float64, d)
	m.template.VisitPopulations(
		m.template.GetEvaluator(),
		references.pool,
		func(k, start int, probabilities []float32) {
			for j, probability := range probabilities {
				if k == count || probability < minProbability {
					continue
				}
				owner, weight := references.owners[start+j], float64(probability)
				events := subjects[owner].Events
				for c, column := range columns[owner] {
					x := events.sample[references.offsets[start+j]*len(events.channels)+column]
					residual[c] = events.convertValue(column, &m.channels[c], x) - means[k][c]
				}
				// West's (1979) update of a weighted mean and scatter.
				weights[k] += weight
				floats.AddScaled(means[k], weight/weights[k], residual)
				joint.AddOuterProduct(scatters[k], weight*(1-weight/weights[k]), residual)
			}
		},
	)
	for k, name := range m.nameLocations(locations) {
		floats.Scale(1/max(weights[k], minProbability), scatters[k])
		m.populations = append(
			m.populations,
			Population{Name: name, Mean: means[k], Covariance: slices.Collect(slices.Chunk(scatters[k], d))},
		)
	}
}

// cloneMoments returns a copy that shares no storage with the model.
func (p Population) cloneMoments() Population {
	p.Mean, p.Covariance = slices.Clone(p.Mean), slices.Clone(p.Covariance)
	for c, row := range p.Covariance {
		p.Covariance[c] = slices.Clone(row)
	}
	return p
}

// nameLocation lists the markerCount channels in which a location is furthest from the pooled median. Each is low,
// dim or high, by thirds of the pooled events' range on the working scale.
func (m *Model) nameLocation(location []float64, markerCount int) string {
	order, distances := make([]int, len(location)), make([]float64, len(location))
	for c, z := range location {
		order[c] = c
		distances[c] = math.Abs(m.channels[c].getPosition(z) - m.channels[c].getPosition(m.channels[c].Median))
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(distances[b], distances[a]) })
	var markers []string
	for _, c := range order[:min(markerCount, len(order))] {
		level := int(min(max(3*m.channels[c].getPosition(location[c]), 0), 2))
		markers = append(markers, m.channels[c].Name+" "+[]string{"low", "dim", "high"}[level])
	}
	return strings.Join(markers, ", ")
}

// nameLocations returns unique names. Locations with the same markers get more of them, and at last a number.
func (m *Model) nameLocations(locations [][]float64) []string {
	const maxMarkerCount = 5
	getKey := func(name string) string {
		return strings.Join(slices.Sorted(strings.SplitSeq(name, ", ")), ", ")
	}
	names := make([]string, len(locations))
	for markerCount := defaultMarkerCount; markerCount <= maxMarkerCount; markerCount++ {
		counts := map[string]int{}
		for _, name := range names {
			counts[getKey(name)]++
		}
		for k, name := range names {
			if name == "" || counts[getKey(name)] > 1 {
				names[k] = m.nameLocation(locations[k], markerCount)
			}
		}
	}
	counts := map[string]int{}
	for k, name := range names {
		counts[getKey(name)]++
		if counts[getKey(name)] > 1 {
			names[k] = fmt.Sprintf("%s (%d)", name, counts[getKey(name)])
		}
	}
	return names
}
