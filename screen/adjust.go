package screen

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/dirigo/dirigo/density"
	"github.com/dirigo/dirigo/internal/outlier"
	"github.com/dirigo/dirigo/internal/outlier/covariate"
)

// A Design names the attributes of the subjects for which the verdicts allow. The zero value names none. It does
// not affect the densities. docs/adjustment.md describes the method.
type Design struct {
	// Covariates are the attributes, such as age and batch, at which each subject is compared with the references.
	// "s(COL)" states that COL is a number with a smooth effect, and "factor(COL)" that each of its values is a
	// level. For a plain "COL" this is inferred.
	Covariates []string
	// Unit is an attribute, such as donor. Subjects with the same value are replicates: they count as one
	// reference, and are not tested against each other.
	Unit string
}

// GetColumns returns the names of the attributes that the subjects need.
func (d Design) GetColumns() (columns []string) {
	for _, term := range d.Covariates {
		column, _ := covariate.ParseTerm(term)
		columns = append(columns, column)
	}
	if d.Unit != "" {
		columns = append(columns, d.Unit)
	}
	return columns
}

func (d Design) validateColumns(noVerdicts bool) error {
	columns := d.GetColumns()
	for i, column := range columns {
		switch {
		case noVerdicts:
			return errors.New("covariates and units affect only the verdicts, which are turned off")
		case column == "":
			return errors.New("the name of a covariate is empty")
		case slices.Contains(columns[:i], column):
			return fmt.Errorf("%q is listed twice among the covariates and the unit", column)
		}
	}
	return nil
}

// newMembers returns the subjects with their units. It returns an error for a column that no subject has.
func (d Design) newMembers(subjects []Subject, isReference func(density.Subject) bool) ([]outlier.Member, error) {
	for _, column := range d.GetColumns() {
		hasColumn := func(s Subject) bool { _, isFound := s.Attributes[column]; return isFound }
		if len(subjects) > 0 && !slices.ContainsFunc(subjects, hasColumn) {
			return nil, fmt.Errorf("no subject has the attribute %q", column)
		}
	}
	members := make([]outlier.Member, len(subjects))
	for i, s := range subjects {
		members[i] = outlier.Member{Subject: s.Subject, IsReference: isReference(s.Subject)}
		if d.Unit != "" && !covariate.IsMissing(s.Attributes[d.Unit]) {
			members[i].Unit = s.Attributes[d.Unit]
		}
	}
	return members, nil
}

// GetCovariates returns the covariates with which the model was fitted, each as "s(COL)" or "factor(COL)".
func (m *Model) GetCovariates() (terms []string) {
	if m == nil || m.detector == nil {
		return nil
	}
	for _, term := range m.detector.GetCovariates() {
		function := "s"
		if term.Levels != nil {
			function = "factor"
		}
		terms = append(terms, function+"("+term.Column+")")
	}
	return terms
}

// An Expectation describes the references that have one subject's covariates.
type Expectation struct {
	Covariates string // as in "age 63, batch B"
	// The 2.5%, 50% and 97.5% points of their medians, in the data's units. They are NaN if the subject was not tested.
	Lower, Median, Upper float64
	// Caveat says why the references do not cover the subject, which is then never [Typical]. It is usually empty.
	Caveat string

	alignment *outlier.Alignment
}

// ConvertToBaseline returns the value that corresponds to the subject's value x at the references' average covariates.
// It is increasing in x.
func (e *Expectation) ConvertToBaseline(x float64) float64 {
	if e == nil || e.alignment == nil {
		return x
	}
	return e.alignment.ConvertToBaseline(x)
}

func newExpectation(result outlier.Result) *Expectation {
	if result.Alignment == nil {
		return nil
	}
	return &Expectation{
		Covariates: result.Alignment.Covariates, Caveat: result.Alignment.Caveat, alignment: result.Alignment,
		Lower: result.Alignment.Medians[0], Median: result.Alignment.Medians[1], Upper: result.Alignment.Medians[2],
	}
}

// GetCaveat returns Caveat, or "" if e is nil.
func (e *Expectation) GetCaveat() string {
	if e == nil {
		return ""
	}
	return e.Caveat
}

// fitDesign fits the model's detector with opts.Design, and tests every subject.
func (r *Result) fitDesign(ctx context.Context, opts Options) error {
	members, err := opts.Design.newMembers(
		r.Subjects,
		func(s density.Subject) bool { return opts.Reference == nil || opts.Reference(s) },
	)
	if err != nil {
		return err
	}
	detector, cohort, err := outlier.FitDesign(ctx, members, opts.Design.Covariates, r.Model.preprocessor,
		outlier.Options{Threads: opts.Threads, Criteria: r.Settings.getCriteria()})
	if err != nil {
		return err
	}
	r.Model.detector = detector
	subjects := make([]*Subject, len(r.Subjects))
	var withoutUnit []string
	for i := range subjects {
		subjects[i] = &r.Subjects[i]
		if opts.Design.Unit != "" && members[i].Unit == "" {
			withoutUnit = append(withoutUnit, members[i].Name)
		}
	}
	if len(withoutUnit) > 0 {
		r.Warnings = append(r.Warnings, fmt.Sprintf(
			"%s is missing, so each is a unit of its own: %s", opts.Design.Unit, formatNameList(withoutUnit),
		))
	}
	r.recordCohort(cohort, subjects)
	r.finishDesign()
	return nil
}

// scoreDesign tests every subject against a model that has covariates.
func (r *Result) scoreDesign(ctx context.Context, opts ScoreOptions) error {
	design := Design{Covariates: r.Model.GetCovariates(), Unit: opts.Design.Unit}
	members, err := design.newMembers(
		r.Subjects,
		func(s density.Subject) bool { return opts.Controls != nil && opts.Controls(s) },
	)
	if err != nil {
		return err
	}
	results, err := r.Model.detector.TestMembers(
		ctx, members, outlier.Options{Threads: opts.Threads, Criteria: r.Settings.getCriteria()},
	)
	if err != nil {
		return err
	}
	for i, result := range results {
		r.Subjects[i].Finding, r.Subjects[i].Reference = newFinding(result), members[i].IsReference
	}
	r.finishDesign()
	return nil
}

// validateScoreDesign returns an error if opts assume covariates that the model lacks.
func (m *Model) validateScoreDesign(opts ScoreOptions) error {
	fitted := slices.Sorted(slices.Values(Design{Covariates: m.GetCovariates()}.GetColumns()))
	requested := slices.Sorted(slices.Values(Design{Covariates: opts.Design.Covariates}.GetColumns()))
	switch {
	case len(requested) > 0 && !slices.Equal(requested, fitted):
		return fmt.Errorf("the model was fitted with the covariates %q, and not %q; fit it again", fitted, requested)
	case opts.Controls != nil && len(fitted) == 0:
		return errors.New(
			"control samples anchor a new batch, but the model has no covariates; fit it with the batch as one",
		)
	}
	return nil
}

// finishDesign assigns the verdicts, and warns of the subjects that the references do not cover.
func (r *Result) finishDesign() {
	const maxWarningCount = 5
	Adjust(r)
	names, uncoveredCount := map[string][]string{}, 0
	for _, s := range r.Subjects {
		caveat := s.Expected.GetCaveat()
		if caveat != "" {
			names[caveat], uncoveredCount = append(names[caveat], s.Name), uncoveredCount+1
		}
	}
	for k, caveat := range slices.Sorted(maps.Keys(names)) {
		if k == maxWarningCount {
			r.Warnings = append(
				r.Warnings,
				fmt.Sprintf("the references do not cover the covariates of %d more subjects", uncoveredCount),
			)
			break
		}
		r.Warnings = append(
			r.Warnings,
			fmt.Sprintf("%s, so %s cannot be called typical", caveat, formatNameList(names[caveat])),
		)
		uncoveredCount -= len(names[caveat])
	}
	if slices.ContainsFunc(r.Subjects, func(s Subject) bool { return s.inconclusive }) {
		r.Warnings = append(
			r.Warnings,
			"there are too few independent references to call every subject typical; add more units",
		)
	}
}
