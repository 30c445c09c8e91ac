package cli

import (
	"errors"
	"strconv"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/dirigo/dirigo/internal/input/format/fcs"
	"github.com/dirigo/dirigo/internal/input/format/prometheus"
	"github.com/dirigo/dirigo/internal/input/table"
)

// formatFlags are the input flags that apply to one file format.
type formatFlags struct {
	cmd                            *cobra.Command
	compensate, stored             bool
	spillover, dataSet, metricType string
	gates, population              string
}

// contentsAnnotation is the key of the annotation of --spillover and --gates that holds the matrix or the gate, from
// its file or from a model.
const contentsAnnotation = "contents"

func (f *formatFlags) registerFlags(cmd *cobra.Command) {
	f.cmd = cmd
	flags := cmd.Flags()
	flags.BoolVar(&f.compensate, "compensate", false,
		"require an FCS file's spillover matrix, which is applied if present; --compensate=false leaves it unapplied")
	flags.StringVar(
		&f.spillover,
		"spillover",
		"",
		"a `FILE` with a spillover matrix to apply instead of an FCS file's own",
	)
	flags.BoolVar(&f.stored, "stored-values", false, "take an FCS file's values as stored, with no gain or log scale")
	flags.StringVar(&f.dataSet, "data-set", "", "the number `N` of an FCS file's data set; all makes each a subject")
	flags.StringVar(&f.gates, "gates", "", "a Gating-ML 2.0 `FILE`; keep the events in its gate --population")
	flags.StringVar(&f.population, "population", "", "the id or `NAME` of a gate in --gates")
	flags.StringVar(&f.metricType, "metric-type", "",
		"the `TYPE` of a Prometheus range result's buckets: counter, increase or gauge")
}

// applyTo sets the format options in opts.
func (f *formatFlags) applyTo(opts *table.Options) (err error) {
	flags := f.cmd.Flags()
	spilloverFlag := flags.Lookup("spillover")
	opts.FCS.Compensate = f.compensate
	opts.FCS.Uncompensated = !f.compensate && flags.Changed("compensate")
	opts.FCS.Stored = f.stored
	if f.spillover != "" {
		matrix, err := table.ReadSpillover(f.cmd.Context(), f.spillover)
		if err != nil {
			return err
		}
		setFlagContents(spilloverFlag, matrix)
	}
	opts.FCS.Spillover = getFlagContents(spilloverFlag)
	if f.dataSet == "all" {
		opts.FCS.DataSet = fcs.AllDataSets
	} else if f.dataSet != "" {
		opts.FCS.DataSet, err = strconv.Atoi(f.dataSet)
		if err != nil || opts.FCS.DataSet < 1 {
			return newUsageError("--data-set %q is not a positive integer, or all", f.dataSet)
		}
	}
	opts.Metrics.Type = prometheus.MetricType(f.metricType)
	return wrapUsageError(errors.Join(opts.FCS.Validate(), opts.Metrics.Validate()))
}

func getFlagContents(flag *pflag.Flag) string {
	if contents, ok := flag.Annotations[contentsAnnotation]; ok {
		return contents[0]
	}
	return ""
}

func setFlagContents(flag *pflag.Flag, contents string) {
	if flag.Annotations == nil {
		flag.Annotations = map[string][]string{}
	}
	flag.Annotations[contentsAnnotation] = []string{contents}
}

// saveFCSFlags stores the FCS flags in a model's labels.
func saveFCSFlags(flags *pflag.FlagSet, labels map[string]string) {
	saved := fcs.SavedOptions{
		Compensate: getBoolIfSet(flags.Lookup("compensate")),
		Spillover:  getFlagContents(flags.Lookup("spillover")),
		DataSet:    flags.Lookup("data-set").Value.String(),
	}
	saved.AddToLabels(labels)
	saveGate(flags, labels)
}

// restoreFCSFlags sets the FCS flags from a model's labels. A compensation flag on the command line overrides all
// of the model's compensation settings.
func restoreFCSFlags(flags *pflag.FlagSet, labels map[string]string) error {
	saved, err := fcs.ParseSavedOptions(labels)
	if err != nil {
		return err
	}
	restoreGate(flags, labels)
	if !flags.Changed("data-set") {
		err = flags.Lookup("data-set").Value.Set(saved.DataSet)
	}
	if flags.Changed("compensate") || flags.Changed("spillover") ||
		flags.Lookup("stored-values").Value.String() == "true" {
		return err
	}
	setFlagContents(flags.Lookup("spillover"), saved.Spillover)
	if saved.Compensate != nil {
		err = errors.Join(err, flags.Set("compensate", strconv.FormatBool(*saved.Compensate)))
	}
	return err
}
