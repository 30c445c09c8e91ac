// Package allelecount holds what the Genepop and VCF parsers share: their result, and a limit on its size.
package allelecount

import (
	"fmt"

	"github.com/dirigo/dirigo/internal/input/option"
	"github.com/dirigo/dirigo/internal/namelist"
	"github.com/dirigo/dirigo/popgen"
)

// Limits on the count cells, summed over all loci, populations and alleles. docs/popgen-input.md lists them.
const (
	maxCells = 250_000_000
	// A file may allocate baseCells cells, plus cellsPerByte for each byte read.
	baseCells    = 4_000_000
	cellsPerByte = 4
)

// OptionAllSites keeps the VCF sites that fail their FILTER.
const OptionAllSites option.Name = "AllSites"

// Data is the allele counts of a genotype file.
type Data struct {
	Loci              []popgen.Locus // all have the same samples, which are the populations
	IndividualCount   int
	FilteredSiteCount int // the VCF sites that are excluded because they fail their FILTER
	Warnings          []string
}

// AddWarningf appends a formatted warning.
func (d *Data) AddWarningf(format string, args ...any) {
	d.Warnings = append(d.Warnings, fmt.Sprintf(format, args...))
}

// WarnMissingCopies appends a warning if missingCount is positive.
func (d *Data) WarnMissingCopies(fileName string, missingCount int) {
	if missingCount > 0 {
		d.AddWarningf("%s: missing gene copies are left out: %d", fileName, missingCount)
	}
}

// An Allocator allocates count matrices, and keeps their total size proportional to the input size.
type Allocator struct {
	byteCount, cellCount int
}

// RecordLine raises the allocation limit for one line of input.
func (a *Allocator) RecordLine(line []byte) { a.byteCount += len(line) + 1 }

// AllocateCounts returns a zero matrix with a row for each population and a column for each allele.
func (a *Allocator) AllocateCounts(populationCount, alleleCount int) ([][]int, error) {
	a.cellCount += populationCount * alleleCount
	limit := min(maxCells, baseCells+cellsPerByte*a.byteCount)
	if a.cellCount > limit {
		return nil, fmt.Errorf("loci x populations x alleles exceeds the limit of %d counts for a file of this size; "+
			"read one region at a time, or fewer populations", limit)
	}
	cells := make([]int, populationCount*alleleCount)
	rows := make([][]int, populationCount)
	for j := range rows {
		end := (j + 1) * alleleCount
		rows[j] = cells[j*alleleCount : end : end]
	}
	return rows, nil
}

// FormatNames joins the first five names, and counts the others.
func FormatNames(names []string) string {
	return namelist.Join(names, 5)
}

// MakeUniqueName returns name on its first occurrence, and name#2, name#3 and so on afterwards.
// It updates occurrences.
func MakeUniqueName(occurrences map[string]int, name string) string {
	occurrences[name]++
	if occurrences[name] > 1 {
		return MakeUniqueName(occurrences, fmt.Sprintf("%s#%d", name, occurrences[name]))
	}
	return name
}
