package outlier

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/dirigo/dirigo/density"
	"github.com/dirigo/dirigo/internal/outlier/constants"
	"github.com/dirigo/dirigo/internal/outlier/covariate"
	"github.com/dirigo/dirigo/internal/outlier/explain"
	"github.com/dirigo/dirigo/internal/parallel"
	"github.com/dirigo/dirigo/internal/preprocess"
)

// A Member is a subject with its role in a study design.
type Member struct {
	density.Subject
	IsReference bool
	Unit        string // members that share a non-empty unit are replicates
}

// A preparedMember is a member on its own working scale.
type preparedMember struct {
	Member
	data      *preprocess.Data
	alignment *Alignment // nil without covariates
}

func (m *preparedMember) isTestable() bool {
	return hasEnoughValues(m.data) && (m.alignment == nil || m.alignment.IsDefined)
}

// prepareMembers reads the members, and aligns them by predict unless that is nil.
func (d *Detector) prepareMembers(
	ctx context.Context, members []Member, threads int, predict func([]covariate.Row) ([]covariate.Prediction, error),
) ([]preparedMember, error) {
	prepared, rows := make([]preparedMember, len(members)), make([]covariate.Row, len(members))
	err := parallel.RunTasks(ctx, threads, len(members), func(_, i int) error {
		prepared[i] = preparedMember{Member: members[i], data: d.Frame.ReadSample(members[i].Sample)}
		rows[i] = d.newRow(members[i], prepared[i].data)
		return nil
	})
	if err != nil || predict == nil {
		return prepared, err
	}
	predictions, err := predict(rows)
	if err != nil {
		return nil, err
	}
	return prepared, parallel.RunTasks(ctx, threads, len(members), func(_, i int) error {
		m := &prepared[i]
		if hasEnoughValues(m.data) {
			m.alignment = d.newAlignment(m.Sample, rows[i], predictions[i])
			m.data = m.alignment.frame.ReadSample(m.Sample)
		}
		return nil
	})
}

// FitDesign is like [Fit], with covariates in the syntax of [covariate.ParseTerm] and with replicates. It tests every
// member, against the references of the other units. preprocessor was estimated from the references.
func FitDesign(
	ctx context.Context, members []Member, terms []string, preprocessor *preprocess.Preprocessor, opts Options,
) (*Detector, *Cohort, error) {
	d, err := newDetector(preprocessor)
	if err != nil {
		return nil, nil, err
	}
	var predict func([]covariate.Row) ([]covariate.Prediction, error)
	if len(terms) > 0 {
		predict = func(rows []covariate.Row) ([]covariate.Prediction, error) { return d.fitAdjustment(terms, rows) }
	}
	prepared, err := d.prepareMembers(ctx, members, opts.Threads, predict)
	if err != nil {
		return nil, nil, err
	}
	cohort := &Cohort{Results: make([]Result, len(members))}
	representatives := selectRepresentatives(prepared)
	var indices []int
	for i, representative := range representatives {
		if representative == i {
			indices = append(indices, i)
		}
	}
	if len(indices) == 0 && len(terms) > 0 {
		return nil, nil, fmt.Errorf("no reference can be predicted from the others by the covariates %q; "+
			"a level needs 2 references, so merge levels or adjust for fewer covariates", terms)
	}
	if slices.ContainsFunc(indices, func(i int) bool { return members[i].Unit != "" }) {
		d.UnitCount = len(indices)
	}
	fitted, err := d.fitReferences(ctx, prepared, indices, cohort, opts)
	if err != nil {
		return nil, nil, err
	}
	cohort.addReplicatesToSubgroups(members, representatives)
	return d, cohort, parallel.RunTasks(ctx, opts.Threads, len(members), func(_, i int) error {
		representative := representatives[i]
		if representative == i {
			return nil
		}
		cohort.Results[i] = d.testMember(&prepared[i], fitted[representative], opts.Criteria)
		return nil
	})
}

// selectRepresentatives returns, for each member, the index of the reference that represents its unit, or −1.
//
// A representative must vary as a single replicate does, which a unit's mean or central replicate would not. So the
// units, in the order of their medians, take the replicate at a rank that follows a low-discrepancy sequence.
func selectRepresentatives(members []preparedMember) []int {
	representatives, medians := slices.Repeat([]int{-1}, len(members)), make([]float64, len(members))
	replicates := map[string][]int{}
	for i, m := range members {
		switch {
		case !m.IsReference || !m.isTestable():
		case m.Unit == "":
			representatives[i] = i
		default:
			replicates[m.Unit], medians[i] = append(replicates[m.Unit], i), computeSortKey(m.data)
		}
	}
	compareMembers := func(i, j int) int {
		if medians[i] != medians[j] {
			return cmp.Compare(medians[i], medians[j])
		}
		return preprocess.CompareIntervals(members[i].data.Intervals, members[j].data.Intervals)
	}
	var units [][]int
	for _, indices := range replicates {
		slices.SortFunc(indices, compareMembers)
		units = append(units, indices)
	}
	slices.SortFunc(units, func(a, b []int) int {
		return cmp.Or(compareMembers(a[len(a)/2], b[len(b)/2]), slices.CompareFunc(a, b, compareMembers))
	})
	selected := map[string]int{}
	for k, indices := range units {
		_, fraction := math.Modf(0.5 + float64(k)*math.Phi)
		selected[members[indices[0]].Unit] = indices[int(fraction*float64(len(indices)))]
	}
	for i, m := range members {
		representative, isFound := selected[m.Unit]
		if isFound {
			representatives[i] = representative
		}
	}
	return representatives
}

// addReplicatesToSubgroups puts each reference in the subgroup of its representative.
func (c *Cohort) addReplicatesToSubgroups(members []Member, representatives []int) {
	for g, subgroup := range c.Subgroups {
		c.Subgroups[g].Indices = nil
		for i, representative := range representatives {
			_, isFound := slices.BinarySearch(subgroup.Indices, representative)
			if isFound && members[i].IsReference {
				c.Subgroups[g].Indices = append(c.Subgroups[g].Indices, i)
			}
		}
	}
}

// TestMembers tests new subjects against a detector that has covariates. The references among them are controls,
// which anchor the levels that the detector lacks.
func (d *Detector) TestMembers(ctx context.Context, members []Member, opts Options) ([]Result, error) {
	prepared, err := d.prepareMembers(
		ctx,
		members,
		opts.Threads,
		func(rows []covariate.Row) ([]covariate.Prediction, error) {
			d.Adjustment.centerRows(rows)
			return d.Adjustment.Regression.Predict(rows)
		},
	)
	if err != nil {
		return nil, err
	}
	results := make([]Result, len(members))
	return results, parallel.RunTasks(ctx, opts.Threads, len(members), func(_, i int) error {
		results[i] = d.testMember(&prepared[i], nil, opts.Criteria)
		return nil
	})
}

// WidenPValue returns the p-value of a test against otherCount independent units, and whether they are too few to
// call a subject typical. The variation between so few units is known chiefly from its prior, so the p-value's normal
// deviate is referred to the Student distribution that their number supports.
func WidenPValue(pValue float64, otherCount int) (widened float64, isInconclusive bool) {
	if otherCount >= constants.MinPeerCount-1 || math.IsNaN(pValue) {
		return pValue, false
	}
	student := distuv.StudentsT{Sigma: 1, Nu: max(float64(otherCount-1), 1)}
	return 2 * student.CDF(distuv.UnitNormal.Quantile(max(min(pValue, 1), 1e-300)/2)), true
}

// newUncoveredResult returns the result of a subject for whose covariates nothing can be predicted.
func newUncoveredResult(alignment *Alignment) Result {
	result := newResult(math.NaN(), explain.Explanation{Reason: alignment.Caveat, From: math.NaN(), To: math.NaN()})
	result.Alignment = alignment
	return result
}
