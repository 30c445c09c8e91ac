package cli

import (
	"cmp"
	"encoding/csv"
	"fmt"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/dirigo/dirigo/internal/analysis"
	"github.com/dirigo/dirigo/internal/output/tabular"
)

type simulateFlags struct {
	app                      *app
	subjectCount, valueCount int
	alpha0                   float64
}

func (a *app) newSimulateCommand() *cobra.Command {
	f := &simulateFlags{app: a}
	cmd := &cobra.Command{
		Use:   "simulate MODEL",
		Short: "Draw new subjects from a saved model, as CSV",
		Long: formatLongHelp("dirigo density simulate healthy.dirigo --subjects 20 -n 500 > simulated.csv",
			"Draws new subjects from the posterior of a model that density fit --save wrote.\n"+
				"The output is a long table, which density fit and density score read."),
		Args: cobra.ExactArgs(1),
		RunE: f.runSimulate,
	}
	cmd.Flags().IntVar(&f.subjectCount, "subjects", 10, "how many subjects")
	cmd.Flags().IntVarP(&f.valueCount, "values", "n", 100, "how many values each has")
	cmd.Flags().Float64Var(&f.alpha0, "alpha0", 0, "use `A` in place of the fitted alpha0")
	return cmd
}

func (f *simulateFlags) runSimulate(cmd *cobra.Command, args []string) error {
	if f.subjectCount < 1 || f.valueCount < 1 || f.app.json {
		return newUsageError("--subjects and --values must be 1 or more, and the output is always CSV")
	}
	file, err := loadModel(args[0])
	if err != nil && isPanelModel(args[0]) {
		return f.simulatePanel(cmd, args[0])
	}
	if err != nil {
		return err
	}
	for _, fit := range file.models {
		if fit.Mixture() == nil {
			return fmt.Errorf(
				"%s was fitted with --no-densities, so it cannot simulate; fit it again without that flag",
				args[0],
			)
		}
	}
	writer := csv.NewWriter(f.app.stdout)
	labels := file.models[0].Labels
	record := []string{"subject", tabular.EscapeCSVCell(cmp.Or(labels[labelValue], "value"))}
	if labels[labelBy] != "" {
		record = append(record, tabular.EscapeCSVCell(labels[labelBy]))
	}
	if err := writer.Write(record); err != nil {
		return err
	}
	for _, fit := range file.models {
		for i := range f.subjectCount {
			record[0] = fmt.Sprint("simulated-", i+1)
			if len(record) > 2 {
				record[2] = tabular.EscapeCSVCell(fit.Labels[labelGroup])
			}
			streamName := record[0] + " " + fit.Labels[labelGroup]
			err := analysis.SimulateValues(
				fit.Mixture(),
				f.app.seed,
				streamName,
				f.alpha0,
				f.valueCount,
				func(value float64) error {
					record[1] = strconv.FormatFloat(value, 'g', 10, 64)
					return cmp.Or(writer.Write(record), cmd.Context().Err())
				},
			)
			if err != nil {
				return err
			}
		}
	}
	writer.Flush()
	return writer.Error()
}
