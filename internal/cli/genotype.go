package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/dirigo/dirigo/internal/input/counts"
	"github.com/dirigo/dirigo/internal/input/genotype"
	"github.com/dirigo/dirigo/internal/output/display"
	"github.com/dirigo/dirigo/popgen"
)

// genotypeFlags are the flags that let a command read genotypes and phenotypes.
type genotypeFlags struct {
	populations, populationColumn string
	loci                          []string
	genotypes, dominance          string
	allSites                      bool

	assumeGenetic bool // sets genotype.Options.AssumeGenetic
}

func (f *genotypeFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(
		&f.populations,
		"populations",
		"",
		"a table `FILE` that gives each individual of a VCF its population",
	)
	flags.StringVar(
		&f.populationColumn,
		"population-column",
		"",
		"the `COL` of --populations that holds them (default: found)",
	)
	flags.BoolVar(&f.allSites, "all-sites", false, "keep the VCF sites that fail their FILTER")
	flags.StringSliceVar(&f.loci, "locus", nil, "keep only the loci of these `NAMES`; a VCF's are CHROM:POS")
	flags.StringVar(
		&f.genotypes,
		"genotypes",
		"",
		"whether a table counts individuals by genotype: `yes` or no (default: yes for such as AA, AS, SS)",
	)
	flags.StringVar(
		&f.dominance,
		"dominance",
		"",
		"a table counts individuals by phenotype, under these `RULES`: ABO, or such as 'A1>A2>O,B>O'",
	)
}

// A genotypeSource is a genotype.Source whose warnings are worded for the command.
type genotypeSource struct {
	fileName string
	loci     []popgen.Locus
	warnings []string
	contents *genotype.Source
}

// getCategoryTables returns a table of samples by categories for each group or locus.
func (s *genotypeSource) getCategoryTables() []counts.CategoryTable {
	return s.contents.GetCategoryTables()
}

// readSource reads a genotype file or a table.
func (f *compositionFlags) readSource(ctx context.Context, path string) (*genotypeSource, error) {
	return f.callReader(ctx, path, genotype.ReadSource)
}

// readLoci reads a genotype file or a table as loci. frequenciesAdvice ends the error for a table that has no counts.
func (f *compositionFlags) readLoci(ctx context.Context, path, frequenciesAdvice string) (*genotypeSource, error) {
	s, err := f.callReader(ctx, path, genotype.ReadLoci)
	if errors.Is(err, genotype.ErrFrequencies) {
		return nil, fmt.Errorf("%w; %s", err, frequenciesAdvice)
	}
	return s, err
}

// callReader converts the flags into options, calls read, and gives a usage error its exit status.
func (f *compositionFlags) callReader(
	ctx context.Context,
	path string,
	read func(context.Context, string, genotype.Options) (*genotype.Source, error),
) (*genotypeSource, error) {
	inputOptions, err := f.table.buildOptions()
	if err != nil {
		return nil, err
	}
	contents, err := read(ctx, path, genotype.Options{
		Input:            inputOptions,
		Layout:           f.layout,
		Populations:      f.genotypes.populations,
		PopulationColumn: f.genotypes.populationColumn,
		Locus:            f.genotypes.loci,
		Genotypes:        f.genotypes.genotypes,
		Dominance:        f.genotypes.dominance,
		AllSites:         f.genotypes.allSites,
		AssumeGenetic:    f.genotypes.assumeGenetic,
	})
	if _, ok := errors.AsType[*genotype.UsageError](err); ok {
		return nil, newUsageError("%w", err)
	}
	if err != nil {
		return nil, err
	}
	fmt.Fprintln(f.table.app.stderr, "read", display.EscapeControls(contents.FormatSummary()))
	s := &genotypeSource{fileName: contents.FileName, loci: contents.Loci, contents: contents}
	for _, warning := range contents.Warnings {
		s.warnings = append(s.warnings, formatError(warning))
	}
	return s, nil
}
