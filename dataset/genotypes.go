package dataset

import (
	"context"
	"io"

	"github.com/dirigo/dirigo/internal/input/counts"
	"github.com/dirigo/dirigo/internal/input/genotype"
	"github.com/dirigo/dirigo/internal/input/table"
	"github.com/dirigo/dirigo/popgen"
)

// GenotypeOptions configure [ReadGenotypes]. The zero value infers everything from the file.
type GenotypeOptions struct {
	Stdin    io.Reader // what the path "-" reads
	Encoding string    // of text that is not UTF-8 and has no byte-order mark, such as "windows-1252"
	Sheet    string    // a workbook's sheet, by name or number
	Locus    []string  // the loci to keep, named CHROM:POS in a VCF; nil keeps all
	AllSites bool      // keep the VCF sites that fail their FILTER

	// Populations is the path of a table that assigns a VCF's individuals to populations.
	// Without it, all individuals form one sample.
	Populations      string
	PopulationColumn string // the column of that table that holds the populations

	// The remaining fields describe a table of counts.
	Columns   []string // the category columns of a wide table
	Sample    string   // the column that names the samples
	Category  string   // the column of a long table that names the alleles, genotypes or phenotypes
	Count     string   // the count column of a long table; without one, each row counts once
	By        []string // the columns that name the locus
	Genotypes string   // whether the categories are genotypes: "yes", "no", or "" to infer it
	Dominance string   // "ABO" or rules such as "A1>A2>O,B>O", if the categories are phenotypes
	Data      string   // "counts" confirms that numbers which could be percentages or allele names are counts
	Ignore    []string // columns that have no role
	Transpose bool     // the samples are in columns, which Columns then names, and the categories in rows
	N         string   // the column of sample sizes, which converts frequencies to counts
	Ploidy    int      // the counts for each unit of N, such as 2 for diploid individuals; by default, inferred
}

// Genotypes is the result of [ReadGenotypes].
type Genotypes struct {
	Loci     []popgen.Locus
	Warnings []string // what was inferred or excluded
}

// ReadGenotypes reads the counts at each locus from a Genepop file, a VCF, or a table of allele, genotype or
// phenotype counts, as 'dirigo simplex selection' does. The file may be compressed with gzip.
func ReadGenotypes(ctx context.Context, path string, opts GenotypeOptions) (*Genotypes, error) {
	source, err := genotype.ReadLoci(ctx, path, genotype.Options{
		Input: table.Options{Stdin: opts.Stdin, Encoding: opts.Encoding, Sheet: opts.Sheet},
		Layout: counts.Layout{
			Columns:   opts.Columns,
			Sample:    opts.Sample,
			Category:  opts.Category,
			Count:     opts.Count,
			By:        opts.By,
			Data:      opts.Data,
			Ignore:    opts.Ignore,
			Transpose: opts.Transpose,
			N:         opts.N,
			Ploidy:    opts.Ploidy,
		},
		Populations:      opts.Populations,
		PopulationColumn: opts.PopulationColumn,
		Locus:            opts.Locus,
		Genotypes:        opts.Genotypes,
		Dominance:        opts.Dominance,
		AllSites:         opts.AllSites,
		AssumeGenetic:    true,
	})
	if err != nil {
		return nil, exportAmbiguity(err)
	}
	result := &Genotypes{Loci: source.Loci}
	for _, warning := range source.Warnings {
		result.Warnings = append(result.Warnings, warning.Error())
	}
	return result, nil
}
