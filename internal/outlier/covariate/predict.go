package covariate

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

const (
	maxLeverage        = 10 // a prediction with a greater relative variance is not used
	maxDispersionRatio = 3  // bounds the covariates' effect on the residual SD
)

// A Prediction is the distribution of a row's responses among references like it.
type Prediction struct {
	IsDefined bool
	Means     [responseCount]float64
	// SDRatios are the predictive SDs, which include the error of Means, relative to the residual SDs.
	SDRatios   [responseCount]float64
	Covariates string // as in "age 63, batch B"
	Caveat     string // why the references do not cover the row; it is set if IsDefined is false, and may be otherwise
}

// GetLocationSD returns the residual SD of location.
func (m *Model) GetLocationSD() float64 { return math.Sqrt(m.Regressions[Location].Variance) }

// predictRows predicts each row from the model without the members of set that are in the row's unit.
func (m *Model) predictRows(rows []Row, set *trainingSet) []Prediction {
	type unitKey struct {
		name string
		row  *Row // for a row without a unit
	}
	getKey := func(row *Row) unitKey {
		if row.Unit == "" {
			return unitKey{row: row}
		}
		return unitKey{name: row.Unit}
	}
	members, indices := map[unitKey][]int{}, map[unitKey][]int{}
	for j, row := range set.rows {
		members[getKey(row)] = append(members[getKey(row)], j)
	}
	for i := range rows {
		indices[getKey(&rows[i])] = append(indices[getKey(&rows[i])], i)
	}
	predictions := make([]Prediction, len(rows))
	for key, unitIndices := range indices {
		var posteriors [responseCount]*posterior
		for k, r := range m.Regressions {
			var own []*observation
			for _, j := range members[key] {
				own = append(own, set.observations[k][j])
			}
			posteriors[k] = r.posterior.removeObservations(own)
		}
		for _, i := range unitIndices {
			predictions[i] = m.predictRow(&rows[i], posteriors)
		}
	}
	return predictions
}

func (m *Model) predictRow(row *Row, posteriors [responseCount]*posterior) Prediction {
	x, caveat := m.Terms.encodeRow(row)
	p := Prediction{Covariates: m.Terms.describeCells(row, false), Caveat: caveat}
	if x == nil {
		return p
	}
	var leverages [responseCount]float64
	for k := range responseCount {
		p.Means[k], leverages[k] = posteriors[k].predictMean(x)
		if !(leverages[k] <= maxLeverage) {
			p.Caveat = "no other control sample, or only discordant ones, for " + p.Covariates
			return p
		}
	}
	dispersion := min(max(math.Pow(max(floats.Dot(x, m.Dispersion), 0), 2), 1.0/maxDispersionRatio), maxDispersionRatio)
	for k, r := range m.Regressions {
		// The outlier test allows for the row's own noise, so only the variance that the prediction adds is counted.
		p.SDRatios[k] = math.Sqrt(1 + leverages[k]*r.getPrecision(row.Noises[k]))
	}
	p.SDRatios[Location] *= dispersion * math.Exp(m.SpreadPower*p.Means[LogSpread])
	p.IsDefined = true
	return p
}

// Predict predicts new rows. The references among them are controls, which estimate the effects of levels that the
// model lacks. A row whose levels the model has does not depend on the other rows.
func (m *Model) Predict(rows []Row) ([]Prediction, error) {
	predictions := m.predictRows(rows, &trainingSet{})
	extended := *m
	extended.Terms = slices.Clone(m.Terms)
	var controls []*Row
	for _, row := range sortReferences(rows) {
		isNew := false
		for k, term := range m.Terms {
			cell := row.Attributes[term.Column]
			if term.Levels == nil || IsMissing(cell) || slices.Contains(term.Levels, cell) {
				continue
			}
			isNew = true
			if !slices.Contains(extended.Terms[k].Levels, cell) {
				extended.Terms[k].Levels = append(slices.Clip(extended.Terms[k].Levels), cell)
			}
		}
		if isNew {
			controls = append(controls, row)
		}
	}
	if len(controls) == 0 {
		return predictions, nil
	}
	if err := extended.Terms.validateSize(); err != nil {
		return nil, err
	}
	set := extended.Terms.newTrainingSet(controls)
	if err := extended.updateFrom(m, set); err != nil {
		return nil, err
	}
	for i, prediction := range extended.predictRows(rows, set) {
		if !predictions[i].IsDefined {
			predictions[i] = prediction
		}
	}
	return predictions, nil
}

// updateFrom sets the regressions of m, whose terms extend those of prior, from prior and the controls in set.
// A new level has a flat prior.
func (m *Model) updateFrom(prior *Model, set *trainingSet) (err error) {
	columns := []int{0} // in m, of each column of prior
	for k, term := range prior.Terms {
		for j := range term.getWidth() {
			columns = append(columns, m.Terms.getOffset(k)+j)
		}
	}
	size := m.Terms.getOffset(len(m.Terms))
	m.Dispersion = make([]float64, size)
	for k, r := range prior.Regressions {
		s := newSystem(size).addPenalties(slices.Repeat([]float64{flatPenalty}, size))
		for i, row := range columns {
			s.vector[row], m.Dispersion[row] = r.Vector[i], prior.Dispersion[i]
			for j, column := range columns {
				s.matrix[row*size+column] = r.Matrix[i*len(columns)+j]
			}
		}
		m.Regressions[k], err = updateRegression(
			regression{s.matrix, s.vector, r.Variance, r.Noise, nil},
			set.observations[k],
		)
		if err != nil {
			return err
		}
	}
	return nil
}
