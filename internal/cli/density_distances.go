package cli

import (
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/dirigo/dirigo/internal/analysis"
	"github.com/dirigo/dirigo/internal/atomicfile"
	"github.com/dirigo/dirigo/internal/output/csvout"
	"github.com/dirigo/dirigo/screen"
)

// distancesKind is that of csvout.WriteSubjectDistances.
var distancesKind = outputKind{"a matrix of distances", `(group,)?` + csvout.DistancesCorner + `,`}

// distancesFlag is the path of --distances, or empty.
type distancesFlag string

func (f *distancesFlag) registerFlag(cmd *cobra.Command) {
	cmd.Flags().
		StringVar((*string)(f), "distances", "", "write the matrix of distances between subjects to `FILE` as CSV")
}

// checkSubjectCount returns an error, before any fit, if dataset has too many subjects for a matrix.
func (f distancesFlag) checkSubjectCount(dataset analysis.Dataset) error {
	subjectCount := 0
	for _, group := range dataset.Groups {
		subjectCount += len(group.Subjects)
	}
	if f != "" && subjectCount > screen.MaxDistanceSubjects {
		return fmt.Errorf("--distances is limited to %d subjects, and there are %d; keep fewer with --where",
			screen.MaxDistanceSubjects, subjectCount)
	}
	return nil
}

func (f distancesFlag) writeMatrices(ctx context.Context, result analysis.DensityResult) (err error) {
	if f == "" {
		return nil
	}
	matrices := make([][][]float64, len(result.Fits))
	for k, fit := range result.Fits {
		matrices[k], err = fit.ComputeDistances(ctx)
		if err != nil {
			return fmt.Errorf("%s%w", analysis.FormatGroupPrefix(result.By, fit.Group), err)
		}
	}
	return atomicfile.WriteFile(string(f), func(w io.Writer) error {
		return csvout.WriteSubjectDistances(w, result, matrices)
	})
}
