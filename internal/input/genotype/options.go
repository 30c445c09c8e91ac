package genotype

import (
	"slices"

	"github.com/dirigo/dirigo/internal/input/counts"
	"github.com/dirigo/dirigo/internal/input/format/allelecount"
	"github.com/dirigo/dirigo/internal/input/option"
	"github.com/dirigo/dirigo/internal/input/table"
)

// Options configure ReadSource and ReadLoci. The zero value infers everything from the file.
type Options struct {
	Input  table.Options // applies to the file, and to the Populations table
	Layout counts.Layout // of a table

	Populations      string   // the path of a table that assigns a VCF's individuals to populations
	PopulationColumn string   // the column of that table that holds the populations
	Locus            []string // the loci to keep; nil keeps all
	AllSites         bool     // keep the VCF sites that fail their FILTER
	Genotypes        string   // whether a table's categories are genotypes: "yes", "no", or "" to infer it
	Dominance        string   // "ABO" or dominance rules, if a table's categories are phenotypes

	// AssumeGenetic states that the categories are alleles, genotypes or phenotypes, and not arbitrary labels.
	AssumeGenetic bool
}

// The options that errors and warnings refer to.
const (
	optionPopulations      option.Name = "Populations"
	optionPopulationColumn option.Name = "PopulationColumn"
	optionLocus            option.Name = "Locus"
	optionGenotypes        option.Name = "Genotypes"
	optionDominance        option.Name = "Dominance"
	optionWhere            option.Name = "Where"
)

// A UsageError reports options that are invalid, or that do not apply to the file's format.
type UsageError struct{ Err error }

func (e *UsageError) Error() string { return e.Err.Error() }

// Unwrap returns the underlying error, whose options a caller can format.
func (e *UsageError) Unwrap() error { return e.Err }

func newUsageError(format string, args ...any) error {
	return &UsageError{option.Errorf(format, args...)}
}

// checkValues validates the options that do not depend on the file.
func (o *Options) checkValues() error {
	if err := o.Layout.Validate(); err != nil {
		return &UsageError{err}
	}
	if !slices.Contains([]string{"", "yes", "no"}, o.Genotypes) || o.Genotypes != "" && o.Dominance != "" {
		return newUsageError("%s takes yes or no, and does not go with %s", optionGenotypes, optionDominance)
	}
	return nil
}

// checkFormat validates the options against the file's format, which is "" for a table.
func (o *Options) checkFormat(format Format, path, fileName string) error {
	layout := &o.Layout
	describesTable := o.Dominance != "" || len(layout.ListColumnNames()) > 0 || layout.Transpose ||
		layout.Data == "frequencies"
	switch {
	case format != VCF && o.Populations != "", o.Populations == "" && o.PopulationColumn != "":
		return newUsageError(
			"%s goes with a VCF, and %s with %s",
			optionPopulations,
			optionPopulationColumn,
			optionPopulations,
		)
	case format != VCF && o.AllSites:
		return newUsageError("%s goes with a VCF", allelecount.OptionAllSites)
	case format == "":
		return nil
	case describesTable:
		return newUsageError(
			"%s is a %s file, which names its own loci, populations and alleles; leave out the options that describe a table",
			fileName,
			format,
		)
	case o.Populations == "" && len(o.Input.Where) > 0:
		return newUsageError(
			"%s selects rows of a table, or of a VCF's %s; to select loci, use %s",
			optionWhere,
			optionPopulations,
			optionLocus,
		)
	case o.Populations == "-" && path == "-":
		return newUsageError("standard input can be the VCF or %s, not both", optionPopulations)
	}
	return nil
}
