package csvout

import (
	"encoding/csv"
	"io"

	"github.com/dirigo/dirigo/internal/analysis"
	"github.com/dirigo/dirigo/internal/output/numfmt"
	"github.com/dirigo/dirigo/internal/output/tabular"
)

// DistancesCorner is the header of the column of names. It distinguishes a matrix of distances from a table of data.
const DistancesCorner = "distance_from"

// WriteSubjectDistances writes matrices[k], the distances between the subjects of result.Fits[k], with a row and a
// column for each subject. Several fits share the columns, and a first column names each row's fit.
func WriteSubjectDistances(w io.Writer, result analysis.DensityResult, matrices [][][]float64) error {
	header := []string{DistancesCorner}
	if result.By != "" {
		header = []string{"group", DistancesCorner}
	}
	nameColumn := len(header) - 1
	columns := map[string]int{}
	for _, fit := range result.Fits {
		for i := range fit.Subjects {
			name := fit.Subjects[i].Name
			if columns[name] == 0 {
				columns[name] = len(header)
				header = append(header, tabular.EscapeCSVCell(name))
			}
		}
	}
	out := csv.NewWriter(w)
	if err := out.Write(header); err != nil {
		return err
	}
	for k, fit := range result.Fits {
		record := make([]string, len(header))
		record[0] = tabular.EscapeCSVCell(fit.Group)
		for i, distances := range matrices[k] {
			record[nameColumn] = tabular.EscapeCSVCell(fit.Subjects[i].Name)
			for j, distance := range distances {
				record[columns[fit.Subjects[j].Name]] = string(numfmt.AppendCSVNumber(nil, distance))
			}
			if err := out.Write(record); err != nil {
				return err
			}
		}
	}
	out.Flush()
	return out.Error()
}
