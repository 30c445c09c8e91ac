package joint

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/dirigo/dirigo/internal/parallel"
)

// A Template is the population level of the model. Subject i has its own mixture, with
//
//	weights ~ Dirichlet(Concentration × Weight),  meanₖ ~ N(Mean, Between),  covarianceₖ ~ inverse Wishart about Within.
type Template struct {
	// Components are the mixture of the pooled events. The last is the background, which has no random effects.
	Components    []Component `json:"components"`
	Within        [][]float64 `json:"within"`
	Between       [][]float64 `json:"between"`
	Concentration float64     `json:"concentration"`
	Ridge         []float64   `json:"ridge"`
	// Populations lists the components of each population, in decreasing order of weight.
	Populations [][]int `json:"populations"`

	pooled                            *Evaluator
	withinPrecision, betweenPrecision [][]float64
}

// FitTemplate fits the template to the subjects, whose leading events are in pool.
func FitTemplate(
	ctx context.Context,
	subjects []*Points,
	pool *Points,
	ridge []float64,
	threads int,
) (*Template, error) {
	const initialBetweenShare, rounds, maxSubjectCount = 0.1, 3, 48
	components, err := growMixture(ctx, pool, ridge, threads)
	if err != nil {
		return nil, err
	}
	t := &Template{Components: components, Ridge: ridge, Concentration: 1}
	for _, c := range components[:len(components)-1] {
		within := scaleCopy(1-initialBetweenShare, c.Covariance)
		addDiagonal(within, initialBetweenShare, ridge)
		t.Within, t.Between = append(t.Within, within), append(t.Between, scaleCopy(initialBetweenShare, c.Covariance))
	}
	t.Populations = mergeComponents(components, pool, ridge)
	fits := make([]*SubjectFit, min(len(subjects), maxSubjectCount))
	for range rounds {
		if err := t.Restore(); err != nil {
			return nil, err
		}
		err := parallel.RunTasks(ctx, threads, len(fits), func(_, i int) error {
			fits[i] = t.FitSubject(subjects[i].GetPrefix(pool.Count / 8))
			return nil
		})
		if err != nil {
			return nil, err
		}
		t.updateRandomEffects(fits)
	}
	return t, t.Restore()
}

// updateRandomEffects is the M-step of Within and Between. Concentration is estimated by the method of moments.
func (t *Template) updateRandomEffects(fits []*SubjectFit) {
	const priorSubjectCount, maxConcentration = 2, 1e5
	for k := range t.Within {
		count := getPriorCount(len(t.Ridge))
		within, between := scaleCopy(count, t.Within[k]), scaleCopy(priorSubjectCount, t.Between[k])
		for _, fit := range fits {
			mean := fit.Components[k].Mean
			count += fit.statistics.getCount(k)
			floats.Add(within, fit.statistics.computeScatter(k, mean, t.Ridge))
			floats.AddScaled(within, fit.statistics.getCount(k), fit.meanCovariances[k])
			floats.Add(between, fit.meanCovariances[k])
			AddOuterProduct(between, 1, subtractVectors(mean, t.Components[k].Mean))
		}
		t.Within[k] = scaleCopy(1/count, within)
		t.Between[k] = scaleCopy(1/float64(len(fits)+priorSubjectCount), between)
	}
	// E Σₖ (wₖ − πₖ)² = (1 − Σ πₖ²)(1/(α + 1) + 1/n), to first order.
	excess, diversity := 0.0, 1.0
	for _, c := range t.Components {
		diversity -= c.Weight * c.Weight
	}
	for _, fit := range fits {
		for k, c := range t.Components {
			residual := fit.Components[k].Weight - c.Weight
			excess += residual * residual / max(diversity, minWeight)
		}
		excess -= 1 / float64(fit.count)
	}
	t.Concentration = max(1/max(excess/float64(len(fits)), 1/maxConcentration)-1, 1)
}

// Refit returns a copy whose pooled mixture is refitted to other events, for cross-validation.
func (t *Template) Refit(pool *Points) *Template {
	const steps = 6
	refitted := *t
	refitted.Components = slices.Clone(t.Components)
	runEM(refitted.Components, len(t.Within), pool, t.Ridge, steps)
	refitted.pooled = NewEvaluator(refitted.Components, t.Ridge)
	return &refitted
}

// GetEvaluator returns the evaluator of the pooled mixture.
func (t *Template) GetEvaluator() *Evaluator { return t.pooled }

// Restore validates the template, and derives what is not saved.
func (t *Template) Restore() error {
	d, count := len(t.Ridge), len(t.Components)-1
	isValid := d > 0 && slices.Min(t.Ridge) > 0 && count > 0 && count < MaxComponentCount && len(t.Within) == count &&
		len(t.Between) == count && t.Concentration > 0
	invert := func(matrix []float64) []float64 {
		inverse := slices.Clone(matrix)
		isValid = isValid && len(matrix) == d*d && math.Abs(InvertMatrix(inverse, d)) < math.Inf(1)
		return inverse
	}
	t.withinPrecision, t.betweenPrecision = nil, nil
	for k, c := range t.Components {
		isValid = isValid && len(c.Mean) == d && c.Weight >= 0 && c.Weight <= 1+1e-3
		invert(c.Covariance)
		if isValid && k < count {
			t.withinPrecision = append(t.withinPrecision, invert(t.Within[k]))
			t.betweenPrecision = append(t.betweenPrecision, invert(t.Between[k]))
		}
	}
	if !isValid {
		return errors.New(
			"the template has a parameter of the wrong size, or a covariance that is not positive definite",
		)
	}
	members := slices.Sorted(slices.Values(slices.Concat(t.Populations...)))
	if len(members) != count || len(slices.Compact(members)) != count || members[0] != 0 ||
		members[count-1] != count-1 {
		return errors.New("the template's populations are not a partition of its components")
	}
	t.pooled = NewEvaluator(t.Components, t.Ridge)
	return nil
}
