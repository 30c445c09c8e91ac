package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// A flagGroup is a heading in the help, and the space-separated names of the flags under it.
type flagGroup struct{ heading, names string }

// flagGroups are the headings of the density commands. The last one takes every flag that no other names.
var flagGroups = []flagGroup{
	{"Design", "subject value reference group paired by adjust unit versus"},
	{"Verdicts", "level direction min-count min-effect fail-on-unusual no-densities no-verdicts"},
	{"Scale and limits", "scale cofactor bounds censor-below censor-above truncate timeout independent"},
	{"Densities and the sampler", "model distance no-distances alpha0 alpha00 prior frequentist max-iterations"},
	{"Output", "quantiles save report plots plot-format plot-group draws at help"},
	{"Input", ""},
}

// writeGroupedUsage writes a command's usage with its flags under the headings of flagGroups.
func writeGroupedUsage(cmd *cobra.Command) error {
	sets := make([]pflag.FlagSet, len(flagGroups))
	cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) {
		index := slices.IndexFunc(flagGroups, func(group flagGroup) bool {
			return slices.Contains(strings.Fields(cmp.Or(group.names, flag.Name)), flag.Name)
		})
		sets[index].AddFlag(flag)
	})
	var text strings.Builder
	fmt.Fprintf(&text, "Usage:\n  %s\n", cmd.UseLine())
	for i, group := range flagGroups {
		if sets[i].HasAvailableFlags() {
			fmt.Fprintf(&text, "\n%s:\n%s", group.heading, sets[i].FlagUsages())
		}
	}
	_, err := fmt.Fprintf(cmd.OutOrStderr(), "%s\nGlobal Flags:\n%s", text.String(), cmd.InheritedFlags().FlagUsages())
	return err
}
