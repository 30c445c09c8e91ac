package cli

import (
	"github.com/spf13/cobra"

	"github.com/dirigo/dirigo/internal/analysis"
	"github.com/dirigo/dirigo/screen"
)

// gateFlags are the flags that make density compare a pass-or-fail check.
type gateFlags struct {
	failOnDifference     bool
	direction, minEffect string
}

func (f *gateFlags) registerFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.BoolVar(&f.failOnDifference, "fail-on-difference", false, "exit with status 4 if the groups differ")
	flags.StringVar(&f.direction, "direction", "",
		"count only a quantile on one `SIDE` of the baseline's: higher or lower (default either)")
	flags.StringVar(&f.minEffect, "min-effect", "",
		"count only a quantile `SIZE` from the baseline's: 5%, or 20 in the data's units")
}

func (f *gateFlags) applyTo(cmd *cobra.Command, opts *screen.CompareOptions) (err error) {
	opts.Direction = screen.Direction(f.direction)
	if !cmd.Flags().Changed("min-effect") {
		return nil
	}
	opts.MinEffect, err = screen.ParseEffect(f.minEffect)
	if err != nil {
		return newUsageError("--min-effect: %w", err)
	}
	return nil
}

// checkResult returns the error of --fail-on-difference, or nil if result passes.
func (f *gateFlags) checkResult(result analysis.ComparisonResult) error {
	differingCount := result.CountDifferences()
	if !f.failOnDifference || differingCount == 0 {
		return nil
	}
	if len(result.Fits) == 1 {
		return newExitError(statusUnusual, "the groups differ")
	}
	return newExitError(statusUnusual, "the groups differ in %d of %d comparisons", differingCount, len(result.Fits))
}
