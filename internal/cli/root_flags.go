package cli

import (
	"fmt"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// checkRepeatedFlags returns an error if args repeat a flag that takes one value, of which pflag would keep the
// last. A flag is repeatable if its type is a list. A switch may be repeated with the same value.
func checkRepeatedFlags(cmd *cobra.Command, args []string) error {
	if cmd.DisableFlagParsing { // a shell's completion request
		return nil
	}
	flags := pflag.NewFlagSet(cmd.Name(), pflag.ContinueOnError)
	flags.AddFlagSet(cmd.Flags())
	values := map[*pflag.Flag]string{}
	return flags.ParseAll(args, func(flag *pflag.Flag, value string) error {
		_, isList := flag.Value.(pflag.SliceValue)
		previous, isRepeated := values[flag]
		values[flag] = value
		if !isRepeated || isList || flag.Value.Type() == "bool" && value == previous {
			return nil
		}
		return fmt.Errorf("--%s takes one value, and was given both %q and %q; keep one", flag.Name, previous, value)
	})
}
