package cli

import (
	"errors"
	"strconv"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/dirigo/dirigo/internal/input/subjects"
)

// saveInputFlags stores the input flags that a model must keep in its labels.
func saveInputFlags(cmd *cobra.Command, labels map[string]string) {
	flags := cmd.Flags()
	saved := subjects.SavedOptions{
		Missing:      getListIfSet(flags.Lookup("missing")),
		Timeout:      getListIfSet(flags.Lookup("timeout")),
		StoredValues: getBoolIfSet(flags.Lookup("stored-values")),
		Windows:      getWindowFlags(flags),
	}
	saved.AddToLabels(labels)
	saveFCSFlags(flags, labels)
}

// restoreInputFlags sets the input flags that are not on the command line from a model's labels.
func restoreInputFlags(cmd *cobra.Command, labels map[string]string) error {
	saved, err := subjects.ParseSavedOptions(labels)
	if err != nil {
		return err
	}
	flags := cmd.Flags()
	return errors.Join(
		setListDefault(flags.Lookup("missing"), saved.Missing),
		setListDefault(flags.Lookup("timeout"), saved.Timeout),
		setBoolDefault(flags.Lookup("stored-values"), saved.StoredValues),
		restoreWindowFlags(flags, saved.Windows),
		restoreFCSFlags(flags, labels),
	)
}

func getListIfSet(flag *pflag.Flag) []string {
	if list, ok := flag.Value.(pflag.SliceValue); ok && flag.Changed {
		return list.GetSlice()
	}
	return nil
}

func getBoolIfSet(flag *pflag.Flag) *bool {
	if !flag.Changed {
		return nil
	}
	return new(flag.Value.String() == "true")
}

func setListDefault(flag *pflag.Flag, values []string) error {
	if list, ok := flag.Value.(pflag.SliceValue); ok && !flag.Changed && values != nil {
		return list.Replace(values)
	}
	return nil
}

func setBoolDefault(flag *pflag.Flag, value *bool) error {
	if flag.Changed || value == nil {
		return nil
	}
	return flag.Value.Set(strconv.FormatBool(*value))
}
