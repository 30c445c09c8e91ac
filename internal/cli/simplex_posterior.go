package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/dirigo/dirigo/internal/analysis"
	"github.com/dirigo/dirigo/internal/output/csvout"
	"github.com/dirigo/dirigo/internal/output/htmlout"
	"github.com/dirigo/dirigo/internal/output/jsonout"
	"github.com/dirigo/dirigo/internal/output/textout"
	"github.com/dirigo/dirigo/simplex"
)

// maxCategories limits the length of --alpha and --counts, since the covariance matrix is quadratic in it.
const maxCategories = 5000

// priorFlags describe a tilted Dirichlet, and counts that update it.
type priorFlags struct {
	app                 *app
	alpha, counts, tilt string
	figures             figureFlags
}

func (f *priorFlags) registerFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(
		&f.alpha,
		"alpha",
		"",
		"the Dirichlet's parameters `A,A,...`, or one for all; 0 pins a coordinate at 0 (default 1/m each)",
	)
	flags.StringVar(&f.counts, "counts", "", "the counts `N,N,...` of the m categories")
	flags.StringVar(&f.tilt, "tilt", "none", "the `TILT`, as above")
	f.figures.registerFlags(f.app, cmd)
}

// parsePrior returns the prior's parameters and the counts, which are 0 if none are given.
func (f *priorFlags) parsePrior() (alpha, counts []float64, tilt simplex.Tilt, err error) {
	err = f.figures.validateFlags(nil)
	if err != nil {
		return nil, nil, nil, err
	}
	alpha, err = parseNumberList("--alpha", f.alpha)
	if err != nil {
		return nil, nil, nil, err
	}
	counts, err = parseNumberList("--counts", f.counts)
	if err != nil {
		return nil, nil, nil, err
	}
	tilt, err = simplex.ParseTilt(f.tilt)
	if err != nil {
		return nil, nil, nil, newUsageError("--tilt: %w", err)
	}
	categoryCount := max(len(alpha), len(counts))
	text := tilt.String()
	if categoryCount < 2 && (strings.HasPrefix(text, "box:") || strings.HasPrefix(text, "powers:")) {
		categoryCount = strings.Count(text, ",") + 1
	}
	switch {
	case categoryCount < 2:
		return nil, nil, nil, newUsageError("give --alpha or --counts, with a number for each of at least 2 categories")
	case len(alpha) > 1 && len(counts) > 0 && len(alpha) != len(counts):
		return nil, nil, nil, newUsageError(
			"--alpha has %d numbers and --counts has %d; give one for each category",
			len(alpha),
			len(counts),
		)
	case alpha == nil:
		alpha = []float64{1 / float64(categoryCount)}
	}
	if len(alpha) == 1 {
		alpha = slices.Repeat(alpha, categoryCount)
	}
	if counts == nil {
		counts = make([]float64, categoryCount)
	}
	return alpha, counts, tilt, nil
}

func (a *app) newPosteriorCommand() *cobra.Command {
	f := &priorFlags{app: a}
	cmd := &cobra.Command{
		Use:   "posterior",
		Short: "Update a tilted Dirichlet with counts, and summarise the result",
		Long: formatLongHelp(
			"dirigo simplex posterior --alpha 1,1 --counts 5,2 --tilt selection:-1",
			"Prints each frequency's posterior mean, median and 95% interval, and the log marginal likelihood.\n\n"+tiltHelp,
		),
		Args: cobra.NoArgs,
		RunE: f.runPosterior,
	}
	f.registerFlags(cmd)
	return cmd
}

func (f *priorFlags) runPosterior(*cobra.Command, []string) error {
	alpha, counts, tilt, err := f.parsePrior()
	if err != nil {
		return err
	}
	if len(alpha) > maxCategories {
		return fmt.Errorf(
			"a posterior takes up to %d categories, not %d; merge the rare ones",
			maxCategories,
			len(alpha),
		)
	}
	prior, err := simplex.NewSeeded(alpha, tilt, f.app.seed)
	if err != nil {
		return err
	}
	result, err := analysis.ComputePosterior(prior, counts, f.figures.isRequested())
	if err != nil {
		return err
	}
	err = f.figures.writeDocument(func(_ context.Context, run htmlout.RunInfo) (*htmlout.Document, error) {
		return htmlout.NewPosteriorDocument(run, result), nil
	})
	if err != nil {
		return err
	}
	return writeResult(f.app, result, textout.WritePosterior, jsonout.WritePosterior, csvout.WritePosterior)
}
