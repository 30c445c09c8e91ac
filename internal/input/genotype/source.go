package genotype

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/dirigo/dirigo/internal/input/counts"
	"github.com/dirigo/dirigo/internal/input/format/allelecount"
	"github.com/dirigo/dirigo/internal/input/format/genepop"
	"github.com/dirigo/dirigo/internal/input/option"
	"github.com/dirigo/dirigo/internal/input/raw"
	"github.com/dirigo/dirigo/internal/input/table"
	"github.com/dirigo/dirigo/popgen"
)

// ErrFrequencies is wrapped by the error of ReadLoci for a table that has frequencies instead of counts.
var ErrFrequencies = errors.New("frequencies, which do not give the sample size")

// A Source is the contents of a genotype file or of a table.
type Source struct {
	FileName string
	Loci     []popgen.Locus         // from a genotype file; ReadLoci also fills it from Tables, in the same order
	Tables   []counts.CategoryTable // from a table, one for each group
	Warnings []error

	details   string // the columns or individuals that were read, for FormatSummary
	dominance string // Options.Dominance, or the rules that were inferred
}

// ReadSource reads path, or standard input for "-", as a genotype file or else as a table.
func ReadSource(ctx context.Context, path string, opts Options) (*Source, error) {
	if err := opts.checkValues(); err != nil {
		return nil, err
	}
	file, err := table.OpenFile(ctx, path, opts.Input.Stdin)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }() // opened read-only

	var text *raw.Text
	var format Format
	tableOptions := opts.Input
	tableOptions.ExpectedColumns = opts.Layout.ListColumnNames()
	tableOptions.DetectGenotypeFormat = func(decoded *raw.Text) string {
		text = decoded
		bufferLocusNames(decoded)
		format = DetectFormat(decoded)
		return string(format)
	}
	inputTable, err := file.OpenTable(tableOptions) // fails, with text unconsumed, if the callback detects a format
	if err != nil && format == "" {
		return nil, err
	}
	if err := opts.checkFormat(format, path, file.Name); err != nil {
		return nil, err
	}
	source := &Source{FileName: file.Name, dominance: opts.Dominance}
	if format == "" {
		err = source.readTable(inputTable, &opts)
	} else {
		err = source.readGenotypeFile(ctx, text, format, &opts)
	}
	if err != nil {
		return nil, err
	}
	source.warnSimilarNames()
	if err := source.filterLoci(opts.Locus); err != nil {
		return nil, err
	}
	return source, nil
}

// ReadLoci is ReadSource followed by the conversion of each table into a locus of gene copies or of phenotypes.
func ReadLoci(ctx context.Context, path string, opts Options) (*Source, error) {
	source, err := ReadSource(ctx, path, opts)
	if err != nil {
		return nil, err
	}
	for k := range source.Tables {
		inputTable := &source.Tables[k]
		if inputTable.IsFrequencies {
			return nil, fmt.Errorf("%s holds %w", source.FileName, ErrFrequencies)
		}
		locus := popgen.Locus{
			Name:    inputTable.Group,
			Alleles: inputTable.Categories,
			Samples: inputTable.Samples,
			Counts:  getIntegerCounts(inputTable),
		}
		if source.dominance != "" {
			locus, err = newPhenotypeLocus(inputTable, source.dominance)
			if err != nil {
				return nil, err
			}
		}
		source.Loci = append(source.Loci, locus)
	}
	return source, nil
}

// FormatSummary describes in one line what was read. The samples and categories are the largest group's.
func (s *Source) FormatSummary() string {
	var sampleCount, categoryCount int
	for _, group := range s.Tables {
		sampleCount, categoryCount = max(sampleCount, len(group.Samples)), max(categoryCount, len(group.Categories))
	}
	for _, locus := range s.Loci {
		sampleCount, categoryCount = max(sampleCount, len(locus.Samples)), max(categoryCount, len(locus.Alleles))
	}
	shape := fmt.Sprintf("%d x %d (samples x categories)", sampleCount, categoryCount)
	groupCount := max(len(s.Tables), len(s.Loci))
	if groupCount > 1 {
		shape = fmt.Sprintf("%d loci or groups of up to %s", groupCount, shape)
	}
	return fmt.Sprintf("%s: %s; %s", s.FileName, shape, s.details)
}

// GetCategoryTables returns a table of samples by categories for each group or locus.
func (s *Source) GetCategoryTables() []counts.CategoryTable {
	if len(s.Tables) > 0 {
		return s.Tables
	}
	var tables []counts.CategoryTable
	for _, locus := range s.Loci {
		if len(locus.Alleles) == 0 { // all genotypes are missing; the fit reports a column of zeros and excludes it
			locus.Alleles = []string{""}
			locus.Counts = slices.Repeat([][]int{{0}}, len(locus.Samples))
		}
		tables = append(tables, counts.CategoryTable{
			Group:      locus.Name,
			Samples:    locus.Samples,
			Categories: locus.Alleles,
			File:       s.FileName,
			Rows:       convertToFloats(locus.Counts),
		})
	}
	return tables
}

func (s *Source) readGenotypeFile(ctx context.Context, text *raw.Text, format Format, opts *Options) (err error) {
	var populations *PopulationTable
	if opts.Populations != "" {
		inputTable, err := openPopulations(ctx, opts.Populations, opts.Input)
		if err != nil {
			return err
		}
		defer func() { _ = inputTable.Close() }() // opened read-only
		populations = &PopulationTable{Table: inputTable, Column: opts.PopulationColumn}
	}
	var data *allelecount.Data
	if format == Genepop {
		data, err = genepop.ReadCounts(text.Name, text)
	} else {
		data, err = ReadVCF(text, populations, opts.AllSites)
	}
	if err != nil {
		return err
	}
	s.Loci = data.Loci
	s.details = fmt.Sprintf("%s, individuals: %d", format, data.IndividualCount)
	if data.FilteredSiteCount > 0 {
		s.addWarningf("sites that fail their FILTER are left out: %d; %s keeps them",
			data.FilteredSiteCount, allelecount.OptionAllSites)
	}
	s.appendWarnings(data.Warnings)
	return nil
}

func (s *Source) appendWarnings(messages []string) {
	for _, message := range messages {
		s.Warnings = append(s.Warnings, errors.New(message))
	}
}

// addWarningf appends a warning that begins with the file name.
func (s *Source) addWarningf(format string, args ...any) {
	s.Warnings = append(s.Warnings, option.Errorf("%s: %w", s.FileName, option.Errorf(format, args...)))
}

// warnSimilarNames warns of two samples, or two groups, whose names differ only in case, Unicode form or a final dot.
func (s *Source) warnSimilarNames() {
	var samples, groups []string
	if len(s.Loci) > 0 {
		samples = s.Loci[0].Samples
	}
	for _, inputTable := range s.Tables {
		groups = append(groups, inputTable.Group)
		if inputTable.RowNumbers == nil { // the rows of a wide table are never merged, whatever their names
			samples = append(samples, inputTable.Samples...)
		}
	}
	for _, names := range [][]string{samples, groups} {
		firstSpelling := map[string]string{}
		for _, name := range names {
			key := strings.ToLower(strings.TrimRight(norm.NFKC.String(name), "."))
			firstSpelling[key] = cmp.Or(firstSpelling[key], name)
			if firstSpelling[key] != name {
				s.addWarningf(
					"%q and %q were kept apart; if they are the same, spell them alike",
					firstSpelling[key],
					name,
				)
				break
			}
		}
	}
}

// filterLoci keeps only the named loci and groups, or all of them if names is empty.
func (s *Source) filterLoci(names []string) error {
	if len(names) == 0 {
		return nil
	}
	found := map[string]bool{}
	for _, name := range names {
		found[name] = false
	}
	var lastName string
	shouldRemove := func(name string) bool {
		lastName = name
		_, requested := found[name]
		if requested {
			found[name] = true
		}
		return !requested
	}
	s.Loci = slices.DeleteFunc(s.Loci, func(locus popgen.Locus) bool { return shouldRemove(locus.Name) })
	s.Tables = slices.DeleteFunc(s.Tables, func(table counts.CategoryTable) bool { return shouldRemove(table.Group) })
	for _, name := range names {
		if !found[name] {
			return fmt.Errorf("%s: no locus is named %q; the last one is named %q", s.FileName, name, lastName)
		}
	}
	return nil
}
