// Package genepop counts the alleles in a Genepop file, in one streaming pass.
//
// A Genepop file has a title line, the locus names, and then populations that each begin with a
// line "Pop". An individual is an identifier, a comma and a genotype for each locus, on one line or
// more. A genotype has 4 or 6 digits, or 2 or 3 if it is haploid; an allele of zeros is missing.
package genepop

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dirigo/dirigo/internal/input/format/allelecount"
	"github.com/dirigo/dirigo/internal/input/raw"
	"github.com/dirigo/dirigo/popgen"
)

const maxLoci = 2_000_000

// locusCounts accumulates the allele counts of one locus in sparse form.
type locusCounts struct {
	name                string
	genotypeDigits      int           // 0 until the first non-missing genotype
	entries             []sparseEntry // ordered by population
	lastPopulationStart int           // index in entries of the last population's first entry
}

type sparseEntry struct{ population, allele, copyCount int32 }

type population struct {
	name            string // the text after "Pop", or else the identifier that all its individuals share
	hasExplicitName bool
}

type parser struct {
	fileName  string
	lines     raw.Lines
	allocator allelecount.Allocator

	loci              []locusCounts
	populations       []population
	pendingPopulation *population // declared, but with no individual yet
	headerComplete    bool        // the first "Pop" line has been parsed
	nextLocusIndex    int
	expectsGenotypes  bool // the current individual has fewer genotypes than there are loci
	individualCount   int
	missingCopyCount  int
}

// ReadCounts counts the alleles at each locus in each population.
func ReadCounts(fileName string, lines raw.Lines) (*allelecount.Data, error) {
	p := &parser{fileName: fileName, lines: lines}
	lines.Next() // skip the title
	for lines.Next() {
		p.allocator.RecordLine(lines.Bytes())
		if err := p.parseLine(bytes.TrimSpace(lines.Bytes())); err != nil {
			return nil, err
		}
	}
	if err := cmp.Or(lines.Err(), p.checkIndividualComplete()); err != nil {
		return nil, err
	}
	if p.individualCount == 0 {
		return nil, fmt.Errorf(
			"%s: there are no individuals; a Genepop file has a title, the locus names, a line \"Pop\", "+
				"and then lines such as \"ind1, 0102 0303\"",
			fileName,
		)
	}
	return p.buildData()
}

// parsePopLine reports whether line begins a population. Some programs write its name after "Pop".
func parsePopLine(line []byte) (name string, ok bool) {
	if len(line) < 3 || !bytes.EqualFold(line[:3], []byte("pop")) {
		return "", false
	}
	suffix := line[3:]
	if len(suffix) > 0 && (suffix[0] != ' ' && suffix[0] != '\t' || bytes.IndexByte(suffix, ',') >= 0) {
		return "", false
	}
	return string(bytes.TrimSpace(suffix)), true
}

func (p *parser) parseLine(line []byte) error {
	if name, ok := parsePopLine(line); ok {
		if len(p.loci) == 0 {
			return p.lines.Errorf(
				"no locus is named before \"Pop\"; the first line is a title, and the names follow it",
			)
		}
		p.pendingPopulation = &population{name: name, hasExplicitName: name != ""}
		p.headerComplete = true
		return p.checkIndividualComplete()
	}
	if !p.headerComplete {
		return p.parseLocusNames(line)
	}
	if identifier, genotypes, ok := bytes.Cut(line, []byte(",")); ok {
		if err := p.beginIndividual(bytes.TrimSpace(identifier)); err != nil {
			return err
		}
		line = genotypes
	} else if !p.expectsGenotypes && len(line) > 0 && !p.splitLocusNames() {
		return p.lines.Errorf("the line has no comma, and the previous individual has all its %d genotypes; "+
			"put a comma between the identifier and the genotypes", len(p.loci))
	}
	for genotype := range bytes.FieldsSeq(line) {
		if !p.expectsGenotypes && !p.splitLocusNames() {
			return p.lines.Errorf(
				"there are more genotypes than the %d loci; check the locus names, which begin on line 2, below a title",
				len(p.loci),
			)
		}
		if err := p.countGenotype(&p.loci[p.nextLocusIndex], genotype); err != nil {
			return err
		}
		p.nextLocusIndex++
		p.expectsGenotypes = p.nextLocusIndex < len(p.loci)
	}
	return nil
}

func (p *parser) parseLocusNames(line []byte) error {
	for field := range bytes.FieldsFuncSeq(line, func(c rune) bool { return c == ',' || c == '\t' }) {
		name := bytes.TrimSpace(field)
		if len(name) > 0 {
			p.loci = append(p.loci, locusCounts{name: string(name)})
		}
		if len(p.loci) > maxLoci {
			return p.lines.Errorf("there are more loci than the limit of %d; is the line \"Pop\" missing?", maxLoci)
		}
	}
	return nil
}

// splitLocusNames splits the locus names at blanks, and reports whether that gives more loci. A blank may be a
// separator or part of a name, so it is called only when an individual has more genotypes than there are names.
func (p *parser) splitLocusNames() bool {
	if p.individualCount != 1 {
		return false
	}
	var names []string
	for _, locus := range p.loci {
		for name := range strings.FieldsSeq(locus.name) {
			if len(names) == maxLoci {
				return false
			}
			names = append(names, name)
		}
	}
	if len(names) <= len(p.loci) {
		return false
	}
	p.loci = append(p.loci, make([]locusCounts, len(names)-len(p.loci))...)
	for i, name := range names {
		p.loci[i].name = name
	}
	p.expectsGenotypes = true
	return true
}

func (p *parser) beginIndividual(identifier []byte) error {
	if err := p.checkIndividualComplete(); err != nil {
		return err
	}
	if p.pendingPopulation != nil {
		if len(p.populations) == raw.MaxSubjects {
			return p.lines.Errorf("there are more populations than the limit of %d", raw.MaxSubjects)
		}
		p.pendingPopulation.name = cmp.Or(p.pendingPopulation.name, string(identifier))
		p.populations = append(p.populations, *p.pendingPopulation)
		p.pendingPopulation = nil
	}
	current := &p.populations[len(p.populations)-1]
	if !current.hasExplicitName && current.name != string(identifier) {
		current.name = ""
	}
	p.nextLocusIndex = 0
	p.expectsGenotypes = true
	p.individualCount++
	return nil
}

func (p *parser) checkIndividualComplete() error {
	if p.expectsGenotypes {
		return p.lines.Errorf(
			"the individual that ends here has %d genotypes for %d loci; write 0000 for a missing genotype",
			p.nextLocusIndex,
			len(p.loci),
		)
	}
	return nil
}

func (p *parser) countGenotype(locus *locusCounts, genotype []byte) error {
	digitCount := len(genotype)
	code := 0
	for _, c := range genotype {
		if c < '0' || c > '9' || digitCount > 6 {
			return p.lines.Errorf(
				"locus %.40q: %.40q is not a genotype; write 4 or 6 digits, or 2 or 3 if it is haploid, and zeros for a missing allele",
				locus.name,
				genotype,
			)
		}
		code = 10*code + int(c-'0')
	}
	if code == 0 { // a missing genotype may have any number of digits
		ploidy := 1
		if cmp.Or(locus.genotypeDigits, digitCount) >= 4 {
			ploidy = 2
		}
		p.missingCopyCount += ploidy
		return nil
	}
	locus.genotypeDigits = cmp.Or(locus.genotypeDigits, digitCount)
	if digitCount != locus.genotypeDigits || digitCount == 1 || digitCount == 5 {
		return p.lines.Errorf(
			"locus %.40q: %q has %d digits, but all genotypes of a locus must have the same width: 2, 3, 4 or 6; "+
				"if a spreadsheet dropped leading zeros, export the cells as text",
			locus.name,
			genotype,
			digitCount,
		)
	}
	switch digitCount {
	case 4:
		p.countAllele(locus, code/100)
		p.countAllele(locus, code%100)
	case 6:
		p.countAllele(locus, code/1000)
		p.countAllele(locus, code%1000)
	default:
		p.countAllele(locus, code)
	}
	return nil
}

func (p *parser) countAllele(locus *locusCounts, allele int) {
	if allele == 0 {
		p.missingCopyCount++
		return
	}
	populationIndex := int32(len(p.populations) - 1)
	if len(locus.entries) > 0 && locus.entries[locus.lastPopulationStart].population != populationIndex {
		locus.lastPopulationStart = len(locus.entries)
	}
	for i := locus.lastPopulationStart; i < len(locus.entries); i++ {
		if locus.entries[i].allele == int32(allele) {
			locus.entries[i].copyCount++
			return
		}
	}
	locus.entries = append(locus.entries, sparseEntry{populationIndex, int32(allele), 1})
}

// getPopulationNames returns the names in the file if all are distinct and non-empty, or else pop1, pop2, ….
func (p *parser) getPopulationNames() []string {
	names := make([]string, len(p.populations))
	seen := map[string]bool{}
	for j, current := range p.populations {
		names[j] = current.name
		seen[current.name] = true
	}
	if seen[""] || len(seen) < len(names) {
		for j := range names {
			names[j] = fmt.Sprint("pop", j+1)
		}
	}
	return names
}

// buildData converts the sparse counts into a dense matrix for each locus.
func (p *parser) buildData() (*allelecount.Data, error) {
	data := &allelecount.Data{IndividualCount: p.individualCount}
	populationNames := p.getPopulationNames()
	nameOccurrences := map[string]int{}
	var haploidLoci []string
	var alleles []int32
	for _, locus := range p.loci {
		alleles = alleles[:0]
		for _, entry := range locus.entries {
			alleles = append(alleles, entry.allele)
		}
		slices.Sort(alleles)
		alleles = slices.Compact(alleles)
		counts, err := p.allocator.AllocateCounts(len(populationNames), len(alleles))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", p.fileName, err)
		}
		for _, entry := range locus.entries {
			i, _ := slices.BinarySearch(alleles, entry.allele)
			counts[entry.population][i] = int(entry.copyCount)
		}
		alleleDigits := locus.genotypeDigits / 2
		if locus.genotypeDigits == 2 || locus.genotypeDigits == 3 {
			alleleDigits = locus.genotypeDigits
			haploidLoci = append(haploidLoci, locus.name)
		}
		alleleNames := make([]string, len(alleles))
		for i, allele := range alleles {
			alleleNames[i] = fmt.Sprintf("%0*d", alleleDigits, allele)
		}
		name := allelecount.MakeUniqueName(nameOccurrences, locus.name)
		data.Loci = append(
			data.Loci,
			popgen.Locus{Name: name, Alleles: alleleNames, Samples: populationNames, Counts: counts},
		)
	}
	if haploidLoci != nil {
		data.AddWarningf(
			"%s: loci whose genotypes have 2 or 3 digits are haploid, with one gene copy an individual: %s",
			p.fileName,
			allelecount.FormatNames(haploidLoci),
		)
	}
	data.WarnMissingCopies(p.fileName, p.missingCopyCount)
	return data, nil
}
