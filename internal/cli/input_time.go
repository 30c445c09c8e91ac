package cli

import (
	"errors"

	"github.com/spf13/pflag"

	"github.com/dirigo/dirigo/internal/input/schema"
	"github.com/dirigo/dirigo/internal/input/subjects"
)

func registerWindowFlags(flags *pflag.FlagSet, layout *schema.Layout) {
	flags.StringVar(&layout.Time, "time", "", "the `COL` of times; its windows, or each subject's, are the subjects")
	flags.StringVar(&layout.Every, "every", "",
		"the `LENGTH` of a window of --time: 30s, 5m, 1h, 1d, or a number in that column's units")
}

// getWindowFlags returns the flags that define time windows, or nil if there are none.
func getWindowFlags(flags *pflag.FlagSet) *subjects.SavedWindows {
	if !flags.Changed("time") {
		return nil
	}
	return &subjects.SavedWindows{
		Time:    flags.Lookup("time").Value.String(),
		Every:   flags.Lookup("every").Value.String(),
		Subject: getListIfSet(flags.Lookup("subject")),
	}
}

// restoreWindowFlags sets those flags of saved that are not on the command line. --subject none without --time
// scores each file whole.
func restoreWindowFlags(flags *pflag.FlagSet, saved *subjects.SavedWindows) (err error) {
	subject := getListIfSet(flags.Lookup("subject"))
	if saved == nil || len(subject) == 1 && subject[0] == schema.None && !flags.Changed("time") {
		return nil
	}
	for name, value := range map[string]string{"time": saved.Time, "every": saved.Every} {
		if !flags.Changed(name) {
			err = errors.Join(err, flags.Lookup(name).Value.Set(value))
		}
	}
	return errors.Join(err, setListDefault(flags.Lookup("subject"), saved.Subject))
}
