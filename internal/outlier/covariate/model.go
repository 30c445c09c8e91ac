package covariate

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
)

// The indices of the responses.
const (
	Location = iota
	LogSpread
	responseCount
)

// A Row is one subject.
type Row struct {
	Attributes  map[string]string
	Unit        string // rows that share a non-empty unit are replicates
	IsReference bool
	// Responses are its summaries, and Noises their sampling variances, which are positive.
	Responses, Noises [responseCount]float64
}

// A Model is the regression of the references' summaries on their covariates. It is safe for concurrent use.
type Model struct {
	Terms       design                     `json:"terms"`
	Regressions [responseCount]*regression `json:"regressions"`
	// The residual SD of location is proportional to spread^SpreadPower × (x · Dispersion)².
	SpreadPower float64   `json:"spread_power"`
	Dispersion  []float64 `json:"dispersion"`
}

// A trainingSet holds the references whose covariates are usable.
type trainingSet struct {
	rows         []*Row
	observations [responseCount][]*observation
}

// sortReferences returns the references in an order that depends only on their responses.
func sortReferences(rows []Row) (references []*Row) {
	for i := range rows {
		if rows[i].IsReference {
			references = append(references, &rows[i])
		}
	}
	slices.SortStableFunc(references, func(a, b *Row) int { return slices.Compare(a.Responses[:], b.Responses[:]) })
	return references
}

// newTrainingSet encodes the references. A unit's replicates at the same levels share one weight.
func (d design) newTrainingSet(references []*Row) *trainingSet {
	getKey := func(row *Row) [2]string { return [2]string{row.Unit, d.describeCells(row, true)} }
	set, replicateCounts := &trainingSet{}, map[[2]string]float64{}
	var matrix [][]float64
	for _, row := range references {
		x, _ := d.encodeRow(row)
		if x != nil {
			set.rows, matrix = append(set.rows, row), append(matrix, x)
			replicateCounts[getKey(row)]++
		}
	}
	for i, row := range set.rows {
		share := 1.0
		if row.Unit != "" {
			share /= replicateCounts[getKey(row)]
		}
		for k := range responseCount {
			set.observations[k] = append(set.observations[k], &observation{
				x: matrix[i], y: row.Responses[k], noise: row.Noises[k], share: share, weight: 1, precision: 1,
			})
		}
	}
	return set
}

// Fit fits the terms, each in the syntax of [ParseTerm], to the references among rows, and predicts every row.
// The responses should be centered near 0.
func Fit(terms []string, rows []Row) (*Model, []Prediction, error) {
	const minDispersionCount = 15 // references per level
	m, references := &Model{}, sortReferences(rows)
	var curves, effects []block
	for k, text := range terms {
		term, err := newTerm(text, references)
		if err != nil {
			return nil, nil, err
		}
		if slices.ContainsFunc(m.Terms, func(other Term) bool { return other.Column == term.Column }) {
			return nil, nil, fmt.Errorf("the covariate %q is listed twice", term.Column)
		}
		m.Terms = append(m.Terms, term)
		start, end := m.Terms.getOffset(k), m.Terms.getOffset(k+1)
		if term.Levels == nil {
			curves, end = append(curves, block{start: start + 1, end: end}), start+1
		}
		// The residuals within a small level determine each other, so they cannot also estimate its own SD.
		effects = append(effects, block{start, end, len(references) < minDispersionCount*len(term.Levels)})
	}
	if err := m.Terms.validateSize(); err != nil {
		return nil, nil, err
	}
	set := m.Terms.newTrainingSet(references)
	if len(set.rows) == 0 {
		return nil, nil, fmt.Errorf("no reference has all of the covariates %q", terms)
	}
	for k := range responseCount {
		var err error
		m.Regressions[k], err = fitRegression(set.observations[k], curves)
		if err != nil {
			return nil, nil, err
		}
	}
	if err := m.fitDispersion(set, slices.Concat(effects, curves)); err != nil {
		return nil, nil, err
	}
	return m, m.predictRows(rows, set), nil
}

// fitDispersion models how the residual SD of location varies. It is proportional to the predicted spread, as under a
// change of gain, unless a constant SD fits clearly better. What remains is regressed on the covariates through the
// roots of the absolute residuals, which are nearly normal.
func (m *Model) fitDispersion(set *trainingSet, blocks []block) error {
	const minGain = 2 // in log likelihood
	residuals, _ := m.Regressions[Location].computeResiduals(set.observations[Location])
	var roots []*observation
	var logSpreads []float64
	var count, constantSum, proportionalSum, logSpreadSum float64
	for i, o := range set.observations[Location] {
		if math.IsNaN(residuals[i]) || o.weight == minWeight {
			continue
		}
		logSpread, _ := m.Regressions[LogSpread].posterior.predictMean(o.x)
		root := *o
		root.y, root.precision = math.Sqrt(residuals[i]), 1
		roots, logSpreads = append(roots, &root), append(logSpreads, logSpread)
		weight, square := root.getWeight(), residuals[i]*residuals[i]
		count, logSpreadSum = count+weight, logSpreadSum+weight*logSpread
		constantSum, proportionalSum = constantSum+weight*square, proportionalSum+weight*square*math.Exp(-2*logSpread)
	}
	size := m.Terms.getOffset(len(m.Terms))
	m.Dispersion = make([]float64, size)
	m.Dispersion[0] = 1
	if constantSum == 0 {
		return nil
	}
	if count/2*math.Log(proportionalSum/constantSum)+logSpreadSum < minGain {
		m.SpreadPower = 1
	}
	mean := 0.0
	for i, root := range roots {
		root.y *= math.Exp(-m.SpreadPower * logSpreads[i] / 2)
		mean += root.getWeight() * root.y / count
	}
	for _, root := range roots {
		root.y /= mean
	}
	penalties := selectPenalties(roots, blocks, minGain)
	var err error
	m.Dispersion, _, err = newSystem(size).addPenalties(penalties).addObservations(roots).solveCoefficients()
	return err
}

// Restore validates a model that was read from a file, and derives what is not saved.
func (m *Model) Restore() error {
	if m == nil || len(m.Terms) == 0 {
		return errors.New("terms is missing")
	}
	size := m.Terms.getOffset(len(m.Terms))
	isInvalid := func(t Term) bool { return len(t.Levels) == 0 && (t.Levels != nil || !(t.Min < t.Max)) }
	if slices.ContainsFunc(m.Terms, isInvalid) || len(m.Dispersion) != size || m.SpreadPower < 0 || m.SpreadPower > 1 {
		return errors.New("terms, dispersion or spread_power has the wrong length or is out of range")
	}
	for k, r := range m.Regressions {
		if r == nil || len(r.Vector) != size || len(r.Matrix) != size*size || min(r.Variance, r.Noise) <= 0 {
			return fmt.Errorf("regressions[%d] has the wrong size or is out of range", k)
		}
		if err := cmp.Or(m.Terms.validateSize(), r.setSystem(system{r.Matrix, r.Vector})); err != nil {
			return err
		}
	}
	return nil
}
