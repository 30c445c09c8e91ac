package genotype

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode"

	"gonum.org/v1/gonum/floats"

	"github.com/dirigo/dirigo/internal/input/counts"
	"github.com/dirigo/dirigo/internal/input/option"
	"github.com/dirigo/dirigo/internal/input/table"
	"github.com/dirigo/dirigo/popgen"
)

// readTable reads a table of counts or frequencies, and converts genotype counts into gene copies.
func (s *Source) readTable(inputTable *table.Table, opts *Options) error {
	layout := inferLayout(inputTable, opts)
	layout.AreAlleles = func(categories []string) bool {
		return (opts.AssumeGenetic || strings.EqualFold(layout.Category, "allele")) && opts.Dominance == "" &&
			opts.Genotypes != "yes" && !popgen.AreGenotypes(categories) && !areBloodGroups(categories)
	}
	result, err := counts.ReadCounts(inputTable, layout)
	if err != nil {
		return err
	}
	s.Tables = result.Tables
	s.details = result.Summary
	s.appendWarnings(result.Warnings)
	switch {
	case opts.Dominance != "" && layout.Data == "frequencies" && layout.N == "":
		return s.estimateAlleleFrequencies()
	case opts.Dominance != "" || opts.Genotypes == "no":
		return nil
	case opts.Genotypes == "yes" || strings.EqualFold(layout.Category, "genotype") || s.matchCategories(popgen.AreGenotypes):
		return s.countGeneCopies()
	case s.matchCategories(areBloodGroups) && opts.AssumeGenetic:
		s.dominance = popgen.ABO
		s.addWarningf("A, B, AB and O were read as individuals' blood groups, as with %s", optionDominance.With("ABO"))
	case s.matchCategories(areBloodGroups):
		s.addWarningf(
			"A, B, AB and O were fitted as four categories; for the frequencies of the three alleles, add %s",
			optionDominance.With("ABO"),
		)
	case s.matchCategories(mayBeGenotypes) && opts.AssumeGenetic:
		return option.Errorf(
			"%s: the categories may be genotypes, which count individuals, or alleles, which count gene copies; "+
				"add %s or %s",
			s.FileName,
			optionGenotypes.With("yes"),
			optionGenotypes.With("no"),
		)
	}
	return nil
}

// inferLayout completes opts.Layout from conventional column names. It groups by a column named
// "locus", so that the alleles of different loci are never summed.
func inferLayout(inputTable *table.Table, opts *Options) counts.Layout {
	layout := opts.Layout
	if layout.Category == "" && layout.Columns == nil && !layout.Transpose {
		layout.Category = findUnusedColumn(inputTable, &layout, "allele", "genotype", "phenotype")
	}
	categoryInferred := layout.Category != opts.Layout.Category
	locusColumn := findUnusedColumn(inputTable, &layout, "locus")
	if layout.Sample == "" && !layout.Transpose && (locusColumn != "" || categoryInferred || opts.AssumeGenetic) {
		layout.Sample = findUnusedColumn(inputTable, &layout, "population", "pop", "sample")
	}
	locusFilterCount := 0
	for _, condition := range opts.Input.Where {
		if !condition.Not && strings.EqualFold(strings.TrimSpace(condition.Column), locusColumn) {
			locusFilterCount++
		}
	}
	if locusFilterCount == 1 && layout.By != nil { // a single locus, which the group names need not repeat
		return layout
	}
	if locusColumn != "" && (layout.Category != "" || layout.Sample != "" || layout.Transpose || opts.AssumeGenetic) {
		layout.By = append(slices.Clone(layout.By), locusColumn)
	}
	return layout
}

// findUnusedColumn returns the first of names that is a column of table with no role in layout, or "".
func findUnusedColumn(inputTable *table.Table, layout *counts.Layout, names ...string) string {
	used := map[int]bool{}
	for _, name := range layout.ListColumnNames() {
		index, err := inputTable.FindColumn(name)
		if err == nil {
			used[index] = true
		}
	}
	for _, name := range names {
		index, err := inputTable.FindColumn(name)
		if err == nil && !used[index] {
			return name
		}
	}
	return ""
}

// matchCategories reports whether the categories of any table satisfy predicate.
func (s *Source) matchCategories(predicate func(categories []string) bool) bool {
	return slices.ContainsFunc(s.Tables, func(table counts.CategoryTable) bool { return predicate(table.Categories) })
}

func areBloodGroups(categories []string) bool {
	_, err := popgen.NewPhenotypes(categories[:min(len(categories), 5)], popgen.ABO)
	return err == nil
}

// mayBeGenotypes recognizes ambiguous categories, such as AA and AS without SS.
func mayBeGenotypes(categories []string) bool {
	hasHomozygote := false
	for _, name := range categories {
		letters := []rune(strings.ReplaceAll(name, "/", ""))
		if len(letters) != 2 || !unicode.IsLetter(letters[0]) && !strings.Contains(name, "/") {
			return false
		}
		hasHomozygote = hasHomozygote || letters[0] == letters[1]
	}
	return hasHomozygote
}

// getIntegerCounts returns a table's counts. A row of frequencies is scaled to a total of 1e8, for
// functions that take counts of individuals but depend only on their proportions.
func getIntegerCounts(table *counts.CategoryTable) [][]int {
	counts := make([][]int, len(table.Rows))
	for j, row := range table.Rows {
		counts[j] = make([]int, len(row))
		for i, x := range row {
			if table.IsFrequencies && x > 0 {
				x *= 1e8 / floats.Sum(row)
			}
			counts[j][i] = int(math.Round(x))
		}
	}
	return counts
}

func convertToFloats(counts [][]int) [][]float64 {
	rows := make([][]float64, len(counts))
	for j, row := range counts {
		rows[j] = make([]float64, len(row))
		for i, count := range row {
			rows[j][i] = float64(count)
		}
	}
	return rows
}

// countGeneCopies replaces each table's genotype counts by allele counts.
func (s *Source) countGeneCopies() error {
	for k := range s.Tables {
		inputTable := &s.Tables[k]
		locus, err := popgen.FromGenotypes(
			inputTable.Group,
			inputTable.Categories,
			inputTable.Samples,
			getIntegerCounts(inputTable),
		)
		if err != nil {
			return option.Errorf("%s: %w; or add %s", s.FileName, err, optionGenotypes.With("no"))
		}
		if len(locus.Alleles) == 0 {
			return fmt.Errorf("%s: every genotype of %q is missing; remove its rows", s.FileName, inputTable.Group)
		}
		if k == 0 {
			s.addWarningf(
				"the categories were read as individuals' genotypes, and turned into gene copies of %s; %s keeps them as they are",
				strings.Join(locus.Alleles[:min(len(locus.Alleles), 12)], ", "),
				optionGenotypes.With("no"),
			)
		}
		inputTable.Categories = locus.Alleles
		inputTable.Rows = convertToFloats(locus.Counts)
	}
	return nil
}

// newPhenotypeLocus interprets a table's categories as phenotypes under the dominance rules.
func newPhenotypeLocus(table *counts.CategoryTable, dominance string) (popgen.Locus, error) {
	if strings.EqualFold(dominance, "ABO") {
		dominance = popgen.ABO
	}
	phenotypes, err := popgen.NewPhenotypes(table.Categories, dominance)
	if err != nil {
		return popgen.Locus{}, fmt.Errorf("%s: %w", strings.TrimSuffix(table.File+", "+table.Group, ", "), err)
	}
	return popgen.Locus{
		Name:       table.Group,
		Samples:    table.Samples,
		Counts:     getIntegerCounts(table),
		Phenotypes: phenotypes,
	}, nil
}

// estimateAlleleFrequencies replaces each table's phenotype frequencies by maximum-likelihood allele frequencies.
func (s *Source) estimateAlleleFrequencies() error {
	for k := range s.Tables {
		inputTable := &s.Tables[k]
		locus, err := newPhenotypeLocus(inputTable, s.dominance)
		if err != nil {
			return err
		}
		for j, counts := range locus.Counts {
			inputTable.Rows[j], err = locus.Phenotypes.MaximumLikelihood(counts)
			if err != nil {
				return fmt.Errorf("%s, sample %q: %w", s.FileName, inputTable.Samples[j], err)
			}
		}
		inputTable.Categories = locus.Phenotypes.Alleles()
	}
	s.addWarningf(
		"the allele frequencies are maximum-likelihood estimates from the phenotypes; without counts, their uncertainty is unknown",
	)
	return nil
}
