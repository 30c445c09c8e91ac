package cli

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/dirigo/dirigo/density"
	"github.com/dirigo/dirigo/internal/input/subjects"
	"github.com/dirigo/dirigo/internal/output/display"
	"github.com/dirigo/dirigo/screen"
)

func registerDesignFlags(cmd *cobra.Command, design *screen.Design) {
	cmd.Flags().StringSliceVar(&design.Covariates, "adjust", nil,
		"judge each subject against references with the same `COLS`, such as age,batch; s(COL) or factor(COL) states the kind")
	cmd.Flags().StringVar(&design.Unit, "unit", "",
		"subjects that share `COL`, such as one donor's tubes, are replicates and count once")
}

// listAttributes returns the columns that the subjects need for the design, the references and the saved covariates.
func (f *screenFlags) listAttributes(reference referenceRule, savedCovariates ...string) []string {
	columns := slices.Concat(
		f.design.GetColumns(),
		screen.Design{Covariates: savedCovariates}.GetColumns(),
		slices.Collect(maps.Keys(reference)),
	)
	slices.Sort(columns)
	return slices.Compact(columns)
}

// printCovariates states how each covariate was interpreted.
func (a *app) printCovariates(terms []string) {
	if len(terms) > 0 {
		fmt.Fprintln(a.stderr, display.EscapeControls("Adjusted for "+strings.Join(terms, ", ")+"."))
	}
}

// newControlPredicate returns the predicate of score --reference, which must match a subject of some cohort.
func (r referenceRule) newControlPredicate(data *subjects.Data) (func(density.Subject) bool, error) {
	var all []density.Subject
	for _, cohort := range data.Cohorts {
		all = append(all, cohort.Subjects...)
	}
	return r.newPredicate(all)
}

// findSplitUnits returns a warning if joined --subject columns split a unit, and --unit is not given.
func (f *screenFlags) findSplitUnits(data *subjects.Data) []string {
	if data.SplitUnitColumn == "" || f.design.Unit != "" || f.verdictOptions.NoVerdicts {
		return nil
	}
	return []string{fmt.Sprintf(
		"several subjects have the same %s, and are taken as independent; if they are replicates, add --unit %q",
		data.SplitUnitColumn, data.SplitUnitColumn,
	)}
}
