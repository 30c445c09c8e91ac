package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/dirigo/dirigo/density"
)

// panelFlags are the flags of the density commands that apply to a panel.
var panelFlags = strings.Fields(`
	subject value ignore samples samples-key where missing encoding sheet separator decimal header-row no-header
	compensate spillover stored-values data-set gates population
	adjust unit reference group paired by level direction min-count min-effect fail-on-unusual no-densities no-verdicts
	scale cofactor censor-below censor-above model distance no-distances alpha0 alpha00 prior frequentist max-iterations
	quantiles save report plots plot-format subjects values`)

// checkPanelFlags returns a usage error for a flag that is not in panelFlags, or is in excluded.
func checkPanelFlags(cmd *cobra.Command, excluded ...string) (err error) {
	cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) {
		if err == nil && flag.Changed &&
			(!slices.Contains(panelFlags, flag.Name) || slices.Contains(excluded, flag.Name)) {
			err = newUsageError("--%s does not apply to a panel in density %s; remove it, or analyze one channel",
				flag.Name, cmd.Name())
		}
	})
	return err
}

func registerCofactorFlag(cmd *cobra.Command) {
	cmd.Flags().
		Float64("cofactor", 0, "the cofactor `X` of --scale asinh, as in asinh(value/X) (default: from the data)")
}

// applyCofactorFlag replaces scale by the one of --cofactor, if that is given.
func applyCofactorFlag(cmd *cobra.Command, scale *density.Scale) error {
	flags := cmd.Flags()
	if !flags.Changed("cofactor") {
		return nil
	}
	if flags.Changed("scale") && *scale != density.Asinh {
		return newUsageError("--cofactor applies only to --scale asinh, and the scale is %s", *scale)
	}
	cofactor, err := flags.GetFloat64("cofactor")
	*scale = density.NewAsinhScale(cofactor)
	if scale.GetCofactor() == 0 {
		return newUsageError(
			"--cofactor %g is not a number from %g to %g",
			cofactor,
			1/density.MaxValue,
			density.MaxValue,
		)
	}
	return err
}
