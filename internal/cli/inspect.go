package cli

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/spf13/cobra"

	"github.com/dirigo/dirigo/density"
	"github.com/dirigo/dirigo/internal/analysis"
	"github.com/dirigo/dirigo/internal/input/subjects"
	"github.com/dirigo/dirigo/internal/output/display"
	"github.com/dirigo/dirigo/internal/output/jsonout"
)

func (a *app) newInspectCommand() *cobra.Command {
	flags := &subjectFlags{app: a}
	var deadline float64
	cmd := &cobra.Command{
		Use:   "inspect FILE...",
		Short: "Show how files are understood, before any fit",
		Long: formatLongHelp("dirigo inspect times.csv\ndirigo inspect tubes/ --value CD4 --samples sheet.xlsx",
			"Shows the format, the columns or channels, and each subject's n, missing values, rounding and\n"+
				"piles at a limit, then the command to run next. It takes the same flags for input as density fit."),
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, files []string) error {
			if cmd.Flags().Changed("censor-above") {
				flags.deadline = &deadline
			}
			result, err := inspectFiles(cmd.Context(), flags, files)
			if err != nil {
				return err
			}
			result.Next = result.buildNextCommand(cmd.Flags(), files)
			a.printWarnings(result.Warnings...)
			return a.printResult(result, result.buildMainTable)
		},
	}
	flags.registerFlags(cmd)
	cmd.Flags().Float64Var(&deadline, "censor-above", 0, "the deadline `X`, for --timeout")
	return cmd
}

// inspection is the result of the inspect command.
type inspection struct {
	Format    string              `json:"format"`
	Files     []inspectedFile     `json:"files"`
	Columns   []inspectedColumn   `json:"columns"`
	Value     *string             `json:"value"`
	Subjects  []inspectedSubject  `json:"subjects"`
	Ambiguity *inspectedAmbiguity `json:"question"`
	Gate      *jsonout.Gate       `json:"gate,omitempty"`
	Channels  []string            `json:"channels,omitempty"`
	Next      string              `json:"next"`
	Warnings  []string            `json:"warnings"`

	gateCounts *analysis.GateCounts
	command    string // the suggested next subcommand
}

type inspectedFile struct {
	File   string   `json:"file"`
	Format string   `json:"format"`
	Notes  []string `json:"notes"`
}

type inspectedColumn struct {
	Name     string         `json:"name"`
	Alias    string         `json:"alias,omitempty"`
	Kind     string         `json:"kind"`
	Role     string         `json:"role,omitempty"`
	N        int            `json:"n"`
	Missing  int            `json:"missing"`
	Min      jsonout.Number `json:"min"`
	Mean     jsonout.Number `json:"mean"`
	Max      jsonout.Number `json:"max"`
	Examples []string       `json:"examples,omitempty"`

	implied bool // the format determines its role, so no flag is needed
}

type inspectedSubject struct {
	Subject           string         `json:"subject"`
	N                 jsonout.Number `json:"n"`
	Missing           int            `json:"missing"`
	Reasons           map[string]int `json:"missing_by_reason"`
	Censored          jsonout.Number `json:"censored"`
	Min               jsonout.Number `json:"min"`
	Max               jsonout.Number `json:"max"`
	Rounding          jsonout.Number `json:"rounding"`
	LowerBoundaryMass *boundaryMass  `json:"pile_below"`
	UpperBoundaryMass *boundaryMass  `json:"pile_above"`
}

// A boundaryMass is a point mass at a sample's minimum or maximum, which suggests censoring.
type boundaryMass struct {
	Value float64 `json:"value"`
	Count float64 `json:"count"`
}

// An inspectedAmbiguity is an ambiguity that a flag must resolve before the subjects can be read.
type inspectedAmbiguity struct {
	Flag       string   `json:"flag"`
	Candidates []string `json:"candidates"`
	Message    string   `json:"message"`
}

func inspectFiles(ctx context.Context, flags *subjectFlags, files []string) (*inspection, error) {
	opts, layout, err := flags.buildOptions(nil, nil)
	if err != nil {
		return nil, err
	}
	in, err := subjects.Inspect(ctx, files, opts, layout)
	if err != nil {
		return nil, err
	}
	result := &inspection{
		command:  "density fit",
		Files:    []inspectedFile{},
		Columns:  []inspectedColumn{},
		Subjects: []inspectedSubject{},
		Warnings: []string{},
	}
	for _, f := range in.Files {
		result.Format = in.Files[0].Format
		result.Files = append(result.Files, inspectedFile{f.Name, f.Format, append([]string{}, f.Notes...)})
	}
	for _, c := range in.Columns {
		result.Columns = append(
			result.Columns,
			inspectedColumn{c.Name, c.Alias, c.Kind.String(), c.Role, c.ValueCount, c.MissingCount,
				jsonout.Number(c.Min), jsonout.Number(c.Mean), jsonout.Number(c.Max), c.Examples, c.Implied},
		)
	}
	result.gateCounts = convertGateCounts(in.Gate)
	result.Gate = jsonout.NewGate(result.gateCounts)
	switch {
	case in.Content == subjects.Alleles:
		result.command = "simplex selection"
	case in.Content == subjects.Composition:
		result.command = "simplex fit"
	case in.Ambiguity != nil:
		result.Ambiguity = &inspectedAmbiguity{
			formatFlag(in.Ambiguity.Option.With("")),
			append([]string{}, in.Ambiguity.Candidates...),
			formatError(in.Ambiguity),
		}
	default:
		result.Value = &in.Data.Value
		codeErr := in.Data.CheckMissingCodes(density.Auto, density.Limits{CensorAbove: flags.deadline}, formatFlag)
		result.Warnings = append(result.Warnings, in.Data.Warnings...)
		if codeErr != nil {
			result.Warnings = append(result.Warnings, formatError(codeErr))
		}
		if in.Data.Unit != "" {
			result.Files[0].Notes = append(result.Files[0].Notes, "the values are read in "+in.Data.Unit)
		}
		w := in.Data.Window
		if w != nil {
			result.Files[0].Notes = append(
				result.Files[0].Notes,
				fmt.Sprintf("a fit is truncated to the instrument's range, %g to %g", w[0], w[1]),
			)
		}
		cohort := in.Data.Cohorts[0].Subjects
		if in.Data.Panel != nil {
			result.Channels = in.Data.Panel.Channels
			result.Files[0].Notes = append(result.Files[0].Notes,
				"the subjects' ranges, rounding and piles are those of the first channel, "+result.Channels[0])
		}
		for i, findings := range density.Survey(cohort) {
			result.Subjects = append(result.Subjects, describeSubject(cohort[i], findings))
		}
	}
	return result, nil
}

func describeSubject(s density.Subject, findings density.Findings) inspectedSubject {
	undefined := jsonout.Number(math.NaN())
	result := inspectedSubject{
		Subject:  s.Name,
		N:        jsonout.Number(s.Sample.N()),
		Reasons:  map[string]int{},
		Min:      undefined,
		Max:      undefined,
		Rounding: undefined,
	}
	maps.Copy(result.Reasons, s.Sample.Missing())
	for _, count := range result.Reasons {
		result.Missing += count
	}
	var ends []float64
	for interval := range s.Sample.Intervals() {
		for _, end := range []float64{interval.Lower, interval.Upper} {
			if math.IsInf(end, 0) {
				result.Censored += jsonout.Number(interval.Count)
			} else {
				ends = append(ends, end)
			}
		}
	}
	if ends != nil {
		result.Min = jsonout.Number(slices.Min(ends))
		result.Max = jsonout.Number(slices.Max(ends))
	}
	if findings.Rounding > 0 {
		result.Rounding = jsonout.Number(display.RoundSignificant(findings.Rounding, 6)) // 0.00999999999999979 is 0.01
	}
	if findings.Below.Count > 0 {
		result.LowerBoundaryMass = (*boundaryMass)(&findings.Below)
	}
	if findings.Above.Count > 0 {
		result.UpperBoundaryMass = (*boundaryMass)(&findings.Above)
	}
	return result
}
