package cli

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/pflag"

	"github.com/dirigo/dirigo/internal/analysis"
	"github.com/dirigo/dirigo/internal/input/gating"
	"github.com/dirigo/dirigo/internal/input/subjects"
	"github.com/dirigo/dirigo/internal/input/table"
	"github.com/dirigo/dirigo/internal/output/jsonout"
	"github.com/dirigo/dirigo/internal/output/textout"
)

// labelGate is the label of a saved model that holds the gate, as Gating-ML.
const labelGate = "--gates"

// readGate returns the gate of --gates and --population, or else that of a saved model, or nil.
func (f *formatFlags) readGate() (*gating.Gate, error) {
	flag := f.cmd.Flags().Lookup("gates")
	if f.gates == "" && f.population != "" {
		return nil, newUsageError("--population needs the file that defines it; add --gates FILE")
	}
	if f.gates == "" && getFlagContents(flag) != "" {
		gate := &gating.Gate{}
		if err := gate.UnmarshalText([]byte(getFlagContents(flag))); err != nil {
			return nil, fmt.Errorf("the model's gate is not valid: %w", err)
		}
		return gate, nil
	}
	gate, err := table.ReadGate(f.cmd.Context(), f.gates, f.population)
	if gate == nil {
		return nil, err
	}
	text, err := gate.MarshalText()
	setFlagContents(flag, string(text))
	return gate, err
}

func saveGate(flags *pflag.FlagSet, labels map[string]string) {
	text := getFlagContents(flags.Lookup("gates"))
	if text != "" {
		labels[labelGate] = text
	}
}

// restoreGate selects a model's gate, unless --gates is given. An empty --gates selects no gate.
func restoreGate(flags *pflag.FlagSet, labels map[string]string) {
	if !flags.Changed("gates") {
		setFlagContents(flags.Lookup("gates"), labels[labelGate])
	}
}

func convertGateCounts(counts *subjects.GateCounts) *analysis.GateCounts {
	if counts == nil {
		return nil
	}
	converted := &analysis.GateCounts{Population: counts.Population}
	for _, s := range counts.Subjects {
		converted.Subjects = append(
			converted.Subjects,
			analysis.GateCount{
				Subject: s.Subject,
				Group:   strings.Join(s.CohortValues, " "),
				Before:  s.Before,
				After:   s.After,
			},
		)
	}
	return converted
}

// writeGatedResult is like writeResult, and adds the counts of the input's gate: as a member of the JSON, as a table
// after the text, or on standard error with --csv.
func writeGatedResult[R any](
	input *subjectFlags,
	result R,
	writeText, writeJSON, writeCSV func(io.Writer, R) error,
) error {
	a, counts := input.app, input.gateCounts
	if counts != nil && a.json {
		writeJSONWithGate := func(w io.Writer, result R) error {
			return jsonout.WriteWithGate(w, counts, func(w io.Writer) error { return writeJSON(w, result) })
		}
		return writeResult(a, result, writeText, writeJSONWithGate, writeCSV)
	}
	if err := writeResult(a, result, writeText, writeJSON, writeCSV); err != nil {
		return err
	}
	if a.csv {
		return textout.WriteGateCounts(a.stderr, counts)
	}
	return textout.WriteGateCounts(a.stdout, counts)
}
