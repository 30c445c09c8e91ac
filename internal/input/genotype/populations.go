package genotype

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/dirigo/dirigo/internal/input/format/allelecount"
	"github.com/dirigo/dirigo/internal/input/format/vcf"
	"github.com/dirigo/dirigo/internal/input/option"
	"github.com/dirigo/dirigo/internal/input/raw"
	"github.com/dirigo/dirigo/internal/input/table"
)

// A PopulationTable assigns the individuals of a VCF to populations. Its header is optional.
type PopulationTable struct {
	Table  *table.Table
	Column string // of the populations; optional if it is unambiguous
}

// openPopulations opens a population table. If its lines differ in their numbers of tabs, but not of blank-separated
// fields, any run of blanks is the separator.
func openPopulations(ctx context.Context, path string, opts table.Options) (*table.Table, error) {
	file, err := table.OpenFile(ctx, path, opts.Stdin)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }() // opened read-only
	contents, err := io.ReadAll(io.LimitReader(file, raw.MaxBufferedBytes+1))
	if err != nil {
		return nil, raw.WrapFileError(file.Name, err)
	}
	if len(contents) > raw.MaxBufferedBytes {
		return nil, fmt.Errorf("%s: the table is over the limit of %d MB", file.Name, raw.MaxBufferedBytes>>20)
	}
	tabCounts, fieldCounts := map[int]bool{}, map[int]bool{}
	for line := range bytes.Lines(contents) {
		fields := bytes.Fields(line)
		if len(fields) > 1 && fields[0][0] != '#' {
			tabCounts[bytes.Count(line, []byte("\t"))] = true
			fieldCounts[len(fields)] = true
		}
	}
	if opts.Separator == 0 && len(tabCounts) > 1 && len(fieldCounts) == 1 {
		var normalized []byte
		for line := range bytes.Lines(contents) {
			normalized = append(append(normalized, bytes.Join(bytes.Fields(line), []byte("\t"))...), '\n')
		}
		contents = normalized
	}
	buffered, err := table.OpenFile(ctx, "-", bytes.NewReader(contents))
	if err != nil {
		return nil, err
	}
	buffered.Name = file.Name
	return buffered.OpenTable(opts)
}

// A membership is one row of a population table.
type membership struct{ individual, population string }

func (p *PopulationTable) assignIndividuals(
	individuals []string,
) (assignment vcf.Assignment, warnings []string, err error) {
	if len(individuals) == 0 {
		return assignment, nil, option.Errorf(
			"the VCF has no individuals for %s to assign; leave out %s",
			p.Table.Name,
			optionPopulations,
		)
	}
	labels, err := p.readLabels(individuals)
	if err != nil {
		return assignment, nil, err
	}
	assignment.PopulationIndices = make([]int32, len(individuals))
	indexByLabel := map[string]int32{}
	var unassigned []string
	for i, label := range labels {
		if label == "" {
			assignment.PopulationIndices[i] = vcf.NoPopulation
			unassigned = append(unassigned, individuals[i])
			continue
		}
		if _, ok := indexByLabel[label]; !ok {
			indexByLabel[label] = int32(len(assignment.Populations))
			assignment.Populations = append(assignment.Populations, label)
		}
		assignment.PopulationIndices[i] = indexByLabel[label]
	}
	if len(unassigned) == len(individuals) {
		return assignment, nil, fmt.Errorf(
			"%s gives no population to any individual of the VCF (%s)",
			p.Table.Name,
			allelecount.FormatNames(individuals),
		)
	}
	warnings = append(warnings, p.Table.GetWarnings()...)
	if unassigned != nil {
		warnings = append(
			warnings,
			fmt.Sprintf("%d of the VCF's %d individuals are left out, having no population in %s: %s",
				len(unassigned), len(individuals), p.Table.Name, allelecount.FormatNames(unassigned)),
		)
	}
	return assignment, warnings, nil
}

// readLabels returns each individual's population, or "" if it has none.
func (p *PopulationTable) readLabels(individuals []string) ([]string, error) {
	indexByName := make(map[string]int, len(individuals))
	for i, name := range individuals {
		indexByName[name] = i
	}
	header, parseRow, err := p.newRowParser(indexByName)
	if err != nil {
		return nil, err
	}
	labels := make([]string, len(individuals))
	if i, ok := indexByName[header.individual]; ok { // the table has no header: this is its first row
		labels[i] = header.population
	}
	for p.Table.Next() {
		row := parseRow()
		i, ok := indexByName[row.individual]
		if !ok || row.population == "" {
			continue
		}
		if labels[i] != "" && labels[i] != row.population {
			return nil, p.Table.Errorf(
				-1,
				"%.40q is assigned to both %.40q and %.40q; keep one row",
				row.individual,
				labels[i],
				row.population,
			)
		}
		labels[i] = row.population
	}
	return labels, p.Table.Err()
}

// newRowParser returns the header parsed as a row, and a function that parses the current row.
func (p *PopulationTable) newRowParser(indexByName map[string]int) (membership, func() membership, error) {
	inputTable := p.Table
	if len(inputTable.Header) == 1 { // "name population", which separator detection takes for one column
		splitLine := func(line string) membership {
			individual, population, _ := strings.Cut(line, " ")
			return membership{individual, strings.TrimSpace(population)}
		}
		return splitLine(inputTable.Header[0]), func() membership { return splitLine(inputTable.GetText(0)) }, nil
	}
	individualColumn := p.findIndividualColumn(indexByName)
	populationColumn, err := p.findPopulationColumn(individualColumn)
	if err != nil {
		return membership{}, nil, err
	}
	parseRow := func() membership {
		_, missingCode, _ := inputTable.ParseNumber(populationColumn)
		if missingCode != "" {
			return membership{}
		}
		return membership{inputTable.GetText(individualColumn), inputTable.GetText(populationColumn)}
	}
	return membership{inputTable.Header[individualColumn], inputTable.Header[populationColumn]}, parseRow, nil
}

// findIndividualColumn returns the column whose preview rows match the most individuals, or else column 0.
func (p *PopulationTable) findIndividualColumn(indexByName map[string]int) int {
	var bestColumn, bestMatchCount int
	for column := range p.Table.Header {
		matches := map[string]bool{}
		for _, cell := range p.Table.GetPreviewCells(column) {
			if _, ok := indexByName[cell]; ok {
				matches[cell] = true
			}
		}
		if len(matches) > bestMatchCount {
			bestColumn = column
			bestMatchCount = len(matches)
		}
	}
	return bestColumn
}

func (p *PopulationTable) findPopulationColumn(individualColumn int) (int, error) {
	inputTable := p.Table
	if p.Column != "" {
		return inputTable.FindColumn(p.Column)
	}
	var candidates []int
	for column, name := range inputTable.Header {
		if column == individualColumn || inputTable.GetKind(column) == table.Empty {
			continue
		}
		if slices.Contains([]string{"pop", "population"}, strings.ToLower(name)) {
			return column, nil
		}
		candidates = append(candidates, column)
	}
	if len(candidates) != 1 {
		return 0, option.Errorf(
			"%s: cannot tell which column holds the populations; name one of %s with %s, or give its number",
			inputTable.Name,
			allelecount.FormatNames(inputTable.Header),
			optionPopulationColumn,
		)
	}
	return candidates[0], nil
}
