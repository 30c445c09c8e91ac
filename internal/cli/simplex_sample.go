package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/dirigo/dirigo/internal/analysis"
	"github.com/dirigo/dirigo/internal/output/csvout"
	"github.com/dirigo/dirigo/internal/output/htmlout"
	"github.com/dirigo/dirigo/internal/output/jsonout"
)

type sampleFlags struct {
	priorFlags
	drawCount int
	logScale  bool
}

func (a *app) newSampleCommand() *cobra.Command {
	f := &sampleFlags{app: a}
	cmd := &cobra.Command{
		Use:   "sample",
		Short: "Draw frequencies from a tilted Dirichlet",
		Long: formatLongHelp("dirigo simplex sample --alpha 2,1,3 --tilt exp-selection:-20 -n 1000",
			"Prints CSV with a row for each draw: from the prior, or with --counts from the posterior.\n"+
				"The draws are exact and independent, unless a warning says that they are a Markov chain's.\n\n"+tiltHelp),
		Args: cobra.NoArgs,
		RunE: f.runSample,
	}
	f.registerFlags(cmd)
	cmd.Flags().IntVarP(&f.drawCount, "number", "n", 1000, "how many draws")
	cmd.Flags().
		BoolVar(&f.logScale, "log", false, "print the logarithms, which keep their digits where a tiny alpha rounds a frequency to 0")
	return cmd
}

func (f *sampleFlags) runSample(cmd *cobra.Command, _ []string) error {
	if f.drawCount < 1 {
		return newUsageError("-n must be at least 1")
	}
	alpha, counts, tilt, err := f.parsePrior()
	if err != nil {
		return err
	}
	stream, err := analysis.NewDrawStream(
		analysis.DrawRequest{
			Alpha:     alpha,
			Counts:    counts,
			Tilt:      tilt,
			Seed:      f.app.seed,
			DrawCount: f.drawCount,
			LogScale:  f.logScale,
		},
	)
	if err != nil {
		return err
	}
	err = f.figures.writeDocument(func(_ context.Context, run htmlout.RunInfo) (*htmlout.Document, error) {
		return htmlout.NewDrawsDocument(run, stream, stream.PeekFrequencies()), nil
	})
	if err != nil {
		return err
	}
	f.app.printWarnings(stream.Warnings...)
	if f.app.json {
		return jsonout.WriteDrawStream(cmd.Context(), jsonout.NewVersionedWriter(f.app.stdout), stream)
	}
	return csvout.WriteDrawStream(cmd.Context(), f.app.stdout, stream)
}
