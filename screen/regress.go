package screen

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/dirigo/dirigo/density"
	"github.com/dirigo/dirigo/internal/regression"
)

// RegressOptions control a regression. Only Terms is required.
type RegressOptions struct {
	// Terms is the right side of an R formula over the subjects' Attributes: +, :, *, parentheses, s(COL) for a
	// smooth term, and factor(COL) or numeric(COL) to set a column's type.
	Terms string
	// Baselines maps a column to the level that its others are compared with, and makes it a factor. The default
	// is the first level in alphabetical order, or in numerical order if all are numbers.
	Baselines map[string]string
	// Unit is an attribute, such as a donor. Subjects that share its value are replicates, and count once.
	Unit string
	// Session is the within-subject factor whose levels repeat the measurement, for Regression.Reliabilities. The
	// default is one whose name contains session, visit, occasion, wave or retest.
	Session      string
	Quantiles    []float64 // the levels of the coefficients; default 0.1, 0.2, … 0.9
	Limits       density.Limits
	Permutations int // default 9,999
	Seed         uint64
	Threads      int
}

// A Regression describes how the subjects' quantile functions depend on a formula. Values are in the data's units.
type Regression struct {
	// Subjects counts distinct names, Samples the observations, and Units the independent units.
	Subjects, Samples, Units int
	Permutations             int
	Levels                   []float64 // of every list of quantiles
	// RSquared is the Wasserstein R²: the share of the squared 2-Wasserstein distances from the mean quantile
	// function that the fitted quantile functions explain.
	RSquared  float64
	Intercept Coefficient
	Terms     []RegressionTerm
	// Predictions has an entry for each level of each factor, and for three values of each numeric column.
	Predictions   []Prediction
	Effects       []SubjectEffect // each subject's own within-subject effects
	Reliabilities []Reliability
	Warnings      []string
}

// A RegressionTerm is a main effect or an interaction.
type RegressionTerm struct {
	Name     string
	IsWithin bool // it is estimated and tested within units
	// PValue is the permutation p-value of the hypothesis that the term affects no aspect of the distributions,
	// given the terms that do not contain it. Aspect names the one with the most evidence, such as "spread".
	PValue       float64
	Aspect       string
	Coefficients []Coefficient
	Trend        *Trend // for the main effect of a numeric column that is constant within units; otherwise nil
}

// A Trend holds the data behind a numeric term, with the units sorted by its column.
type Trend struct {
	Column string
	Values []float64 // of the column
	// By level and then by unit: the term's fitted effect, centered at 0, and that plus the unit's residual.
	Effects, PartialResiduals [][]float64
}

// A Coefficient is a slope, or a difference from the baseline, at each quantile level. With an interaction, a main
// effect's coefficient holds at the baseline, or the 0, of the other columns of that interaction.
type Coefficient struct {
	Name      string // such as "age", "group=old" or "condition=inc:session=2"
	Quantiles []CoefficientQuantile
	// Partials are the data behind the estimates, by unit and then by level: the units' own estimates of a
	// within-subject effect, or the partial residuals of the units at a factor's level. Otherwise it is nil.
	Partials [][]float64
}

// A CoefficientQuantile is a coefficient at one level. Lower and Upper bound a 95% band that is simultaneous over
// the levels. Where it depends on a quantile beyond a censoring limit, Estimate is NaN, and the band is infinite on
// the side that the limit hides.
type CoefficientQuantile struct {
	Level, Estimate, Lower, Upper float64
}

// Validate returns an error if an option is invalid, whatever the data.
func (o RegressOptions) Validate() error {
	if _, err := regression.Parse(o.Terms); err != nil {
		return err
	}
	if o.Permutations < 0 || o.Permutations > 1e8 {
		return fmt.Errorf("the number of permutations is %d, and must be between 1 and 100,000,000", o.Permutations)
	}
	return o.getProfileOptions(o.Quantiles).Validate()
}

// ListColumns returns the attributes that the regression reads from each subject, with Unit last.
func (o RegressOptions) ListColumns() ([]string, error) {
	formula, err := regression.Parse(o.Terms)
	if err != nil {
		return nil, err
	}
	if o.Unit == "" {
		return formula.Columns, nil
	}
	if slices.Contains(formula.Columns, o.Unit) {
		return nil, fmt.Errorf("%s identifies the units, so it cannot also be a term", o.Unit)
	}
	return append(formula.Columns, o.Unit), nil
}

// Regress regresses each subject's quantile function on a formula. The subject is the sampling unit, whatever its
// number of values. Subjects with the same name are one subject, measured at several levels of within-subject
// factors. A sample whose counts sum to 1 is a histogram of shares; other samples with fewer than 5 values are
// excluded.
func Regress(ctx context.Context, subjects []density.Subject, opts RegressOptions) (*Regression, error) {
	if err := opts.Validate(); err != nil {
		return nil, err
	}
	if len(subjects) == 0 {
		return nil, errors.New("a regression needs subjects, and there are none")
	}
	r := &Regression{Levels: slices.Clone(opts.getProfileOptions(opts.Quantiles).GetQuantileLevels())}
	data, err := r.prepareData(ctx, subjects, opts)
	if err != nil {
		return nil, err
	}
	engineOptions := regression.Options{Seed: opts.Seed, Threads: opts.Threads, PermutationCount: r.Permutations}
	fit := data.design.Fit(data.extractQuantiles(0, len(r.Levels)))
	coefficients, err := r.estimateCoefficients(ctx, data, fit, engineOptions)
	if err != nil {
		return nil, err
	}
	r.Intercept = coefficients[0]
	aspects, replicates, weights := data.extractAspects()
	for t, term := range data.design.Terms {
		test, err := data.design.TestTerm(ctx, t, data.selectReplicates(t, replicates), weights, engineOptions)
		if err != nil {
			return nil, err
		}
		result := RegressionTerm{Name: term.Name, IsWithin: term.IsWithin, PValue: test.PValue}
		if test.Response >= 0 {
			result.Aspect = aspects[test.Response]
		}
		if test.MinPValue > 0.05 && r.Permutations >= 99 {
			r.Warnings = append(r.Warnings, fmt.Sprintf(
				"with so few subjects the p-value of %s cannot be below about %.2g", term.Name, test.MinPValue))
		}
		for _, column := range term.Columns {
			result.Coefficients = append(result.Coefficients, coefficients[column])
		}
		r.Terms = append(r.Terms, result)
	}
	r.predictDistributions(data)
	return r, r.estimateSubjectEffects(data, fit, opts.Session)
}

// estimateCoefficients returns the coefficient of each column of the design.
func (r *Regression) estimateCoefficients(
	ctx context.Context,
	data *regressionData,
	fit *regression.Fit,
	opts regression.Options,
) ([]Coefficient, error) {
	margins, err := fit.ComputeMargins(ctx, opts)
	if err != nil {
		return nil, err
	}
	coefficients := make([]Coefficient, len(margins))
	var unbounded []string
	for k, column := range data.design.Columns {
		coefficients[k].Name = column.Name
		if math.IsInf(margins[k][0], 0) {
			unbounded = append(unbounded, column.Name)
		}
		weights := fit.ComputeWeights(k)
		minWeight := 1e-9 * max(slices.Max(weights), -slices.Min(weights))
		for j, level := range r.Levels {
			estimate := fit.Coefficients[j][k]
			q := CoefficientQuantile{level, estimate, estimate - margins[k][j], estimate + margins[k][j]}
			for i, p := range data.profiles {
				direction := float64(p.quantiles[j].CensoredSide) * weights[i]
				if direction > minWeight {
					q.Estimate, q.Upper = math.NaN(), math.Inf(1)
				} else if direction < -minWeight {
					q.Estimate, q.Lower = math.NaN(), math.Inf(-1)
				}
			}
			coefficients[k].Quantiles = append(coefficients[k].Quantiles, q)
		}
	}
	if len(unbounded) > 0 {
		r.Warnings = append(r.Warnings, "these coefficients have no band, because they depend on a combination of "+
			"levels with one subject: "+formatNameList(unbounded))
	}
	return coefficients, nil
}
