// Package vcf counts the alleles in a Variant Call Format file, in one streaming pass.
// Memory is proportional to sites times populations, and not to the number of genotypes.
package vcf

import (
	"bytes"
	"errors"
	"fmt"
	"strings"

	"github.com/dirigo/dirigo/internal/input/format/allelecount"
	"github.com/dirigo/dirigo/internal/input/option"
	"github.com/dirigo/dirigo/internal/input/raw"
	"github.com/dirigo/dirigo/popgen"
)

// Limits on input. docs/popgen-input.md lists them.
const (
	maxSites          = 20_000_000
	maxAllelesPerSite = 10_000
	maxIndividuals    = 2_000_000
)

// Indices of the fixed columns. The individuals' columns follow them.
const (
	columnChrom = iota
	columnPos
	_
	columnRef
	columnAlt
	_
	columnFilter
	columnInfo
	columnFormat
	fixedColumnCount
)

// NoPopulation is the population index of an individual that is excluded from the counts.
const NoPopulation = -1

// An Assignment maps individuals to populations.
type Assignment struct {
	Populations       []string
	PopulationIndices []int32 // for each individual, an index into Populations, or NoPopulation
}

// A Reader is a VCF whose header has been read.
type Reader struct {
	Individuals []string // in column order
	AllSites    bool     // whether ReadCounts keeps the sites that fail their FILTER

	fileName  string
	lines     raw.Lines
	allocator allelecount.Allocator

	assignment      Assignment
	populationSizes []int
	data            allelecount.Data
	nameOccurrences map[string]int // of the site names at the current position

	missingCopyCount, skippedSiteCount int
}

// MatchHead reports whether head, the first lines of a file, belongs to a VCF.
func MatchHead(head []byte) bool {
	trimmed := bytes.TrimSpace(head)
	return bytes.HasPrefix(trimmed, []byte("##fileformat=VCF")) || bytes.HasPrefix(trimmed, []byte("#CHROM")) ||
		bytes.Contains(head, []byte("\n#CHROM\tPOS"))
}

// NewReader reads the meta-information lines and the header line.
func NewReader(fileName string, lines raw.Lines) (*Reader, error) {
	for lines.Next() {
		line := bytes.TrimSpace(lines.Bytes())
		if len(line) == 0 || bytes.HasPrefix(line, []byte("##")) {
			continue
		}
		individuals, err := parseHeader(line)
		if err != nil {
			return nil, lines.Errorf("%w", err)
		}
		return &Reader{
			Individuals:     individuals,
			fileName:        fileName,
			lines:           lines,
			nameOccurrences: map[string]int{},
		}, nil
	}
	if err := lines.Err(); err != nil {
		return nil, err
	}
	return nil, fmt.Errorf("%s: the header line #CHROM is missing; the file is truncated", fileName)
}

// parseHeader returns the names of the individuals.
func parseHeader(line []byte) ([]string, error) {
	if !bytes.HasPrefix(line, []byte("#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO")) {
		return nil, errors.New("expected the header #CHROM, POS, ID, REF, ALT, QUAL, FILTER, INFO, separated by tabs")
	}
	if bytes.Count(line, []byte("\t")) >= fixedColumnCount+maxIndividuals {
		return nil, fmt.Errorf("there are more individuals than the limit of %d", maxIndividuals)
	}
	columns := strings.Split(string(line), "\t")
	individuals := columns[min(fixedColumnCount, len(columns)):]
	seen := map[string]bool{}
	for _, name := range individuals {
		if seen[name] {
			return nil, fmt.Errorf(
				"two columns are named %.40q; an individual must be counted once, so rename or remove one",
				name,
			)
		}
		seen[name] = true
	}
	return individuals, nil
}

// ReadCounts counts the alleles at each site in each population, from the GT field.
// For a file without individuals, the counts are AC and AN, and assignment must have one population.
func (r *Reader) ReadCounts(assignment Assignment) (*allelecount.Data, error) {
	r.assignment = assignment
	r.populationSizes = make([]int, len(assignment.Populations))
	for _, j := range assignment.PopulationIndices {
		if j != NoPopulation {
			r.populationSizes[j]++
			r.data.IndividualCount++
		}
	}
	for r.lines.Next() {
		r.allocator.RecordLine(r.lines.Bytes())
		line := bytes.TrimRight(r.lines.Bytes(), " \t")
		if len(line) == 0 {
			continue
		}
		if err := r.parseSite(line); err != nil {
			return nil, r.lines.Errorf("%w", err)
		}
	}
	if err := r.lines.Err(); err != nil {
		return nil, err
	}
	if len(r.data.Loci) == 0 && r.data.FilteredSiteCount > 0 {
		return nil, option.Errorf(
			"%s: no site that passes its FILTER has counts; add %v to keep the %d that fail it",
			r.fileName,
			allelecount.OptionAllSites,
			r.data.FilteredSiteCount,
		)
	}
	if len(r.data.Loci) == 0 {
		return nil, fmt.Errorf(
			"%s: no site has genotypes (GT) or, in a file without individuals, AC and AN",
			r.fileName,
		)
	}
	r.addWarnings()
	return &r.data, nil
}

func (r *Reader) addWarnings() {
	if len(r.Individuals) == 0 {
		r.data.AddWarningf("%s has no genotypes, so the counts are its AC and AN", r.fileName)
	}
	if r.skippedSiteCount > 0 {
		r.data.AddWarningf("%s: sites with nothing to count are left out: %d", r.fileName, r.skippedSiteCount)
	}
	r.data.WarnMissingCopies(r.fileName, r.missingCopyCount)
}

func (r *Reader) parseSite(line []byte) error {
	var fields [fixedColumnCount][]byte
	for i := range fields {
		var hasMore bool
		fields[i], line, hasMore = bytes.Cut(line, []byte("\t"))
		if !hasMore && (i < columnInfo || len(r.Individuals) > 0) {
			return fmt.Errorf("the line has only %d columns; it is truncated, or not separated by tabs", i+1)
		}
	}
	position := string(fields[columnChrom]) + ":" + string(fields[columnPos])
	if !r.AllSites && string(fields[columnFilter]) != "PASS" && string(fields[columnFilter]) != "." {
		r.data.FilteredSiteCount++
		r.makeSiteName(position) // so that the other sites' names do not depend on AllSites
		return nil
	}
	if len(r.data.Loci) == maxSites || bytes.Count(fields[columnAlt], []byte(",")) >= maxAllelesPerSite-1 {
		return fmt.Errorf(
			"the limits are %d sites, and %d alleles per site; read one region at a time",
			maxSites,
			maxAllelesPerSite,
		)
	}
	alleles := []string{string(fields[columnRef])}
	if string(fields[columnAlt]) != "." {
		alleles = append(alleles, strings.Split(string(fields[columnAlt]), ",")...)
	}
	counts, err := r.allocator.AllocateCounts(len(r.populationSizes), len(alleles))
	if err != nil {
		return err
	}
	hasCounts := false
	formatKeys := fields[columnFormat]
	switch {
	case len(r.Individuals) == 0:
		hasCounts, err = parseInfoCounts(fields[columnInfo], counts[0])
	case string(formatKeys) == "GT" || bytes.HasPrefix(formatKeys, []byte("GT:")):
		hasCounts = true
		err = r.countGenotypes(line, counts)
	case bytes.Contains(formatKeys, []byte(":GT:")) || bytes.HasSuffix(formatKeys, []byte(":GT")):
		err = fmt.Errorf("FORMAT is %.40q, but GT must come first", formatKeys)
	}
	if err != nil {
		return err
	}
	if !hasCounts {
		r.skippedSiteCount++
		return nil
	}
	name := r.makeSiteName(position)
	r.data.Loci = append(
		r.data.Loci,
		popgen.Locus{Name: name, Alleles: alleles, Samples: r.assignment.Populations, Counts: counts},
	)
	return nil
}

// makeSiteName disambiguates the sites at one position, which are adjacent in a sorted file.
func (r *Reader) makeSiteName(position string) string {
	if r.nameOccurrences[position] == 0 {
		clear(r.nameOccurrences)
	}
	return allelecount.MakeUniqueName(r.nameOccurrences, position)
}
