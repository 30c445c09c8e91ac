package popgen

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// FromGenotypes counts gene copies, given counts[j][g] individuals of each genotype in each sample.
// A genotype is written AS, A1A2 or HbAS, or as 101/103 with any ploidy and "." for a missing allele.
func FromGenotypes(name string, genotypes, samples []string, counts [][]int) (Locus, error) {
	individuals := Locus{Name: name, Alleles: genotypes, Samples: samples, Counts: counts}
	if err := individuals.validateCounts(); err != nil {
		return Locus{}, err
	}
	genotypeAlleles, err := splitGenotypes(genotypes)
	if err != nil {
		return Locus{}, err
	}
	locus := Locus{Name: name, Samples: samples}
	alleleIndex := map[string]int{}
	for _, allele := range slices.Concat(genotypeAlleles...) {
		if _, ok := alleleIndex[allele]; !ok {
			alleleIndex[allele] = len(alleleIndex)
			locus.Alleles = append(locus.Alleles, allele)
		}
	}
	for _, row := range counts {
		sums := make([]int, len(alleleIndex))
		for g, count := range row {
			for _, allele := range genotypeAlleles[g] {
				sums[alleleIndex[allele]] += count
			}
		}
		locus.Counts = append(locus.Counts, sums)
	}
	return locus, locus.validateCounts()
}

// AreGenotypes reports whether names unambiguously denote genotypes: every name parses as a genotype, and some
// heterozygote is present with both of its homozygotes.
func AreGenotypes(names []string) bool {
	genotypeAlleles, err := splitGenotypes(names)
	if err != nil {
		return false
	}
	homozygous := map[string]bool{}
	for g, alleles := range genotypeAlleles {
		if !strings.ContainsAny(names[g], "/|") && !strings.ContainsFunc(alleles[0], unicode.IsLetter) {
			return false // 11, 12 and 22 are alleles of a microsatellite
		}
		if len(alleles) > 1 && slices.Min(alleles) == slices.Max(alleles) {
			homozygous[alleles[0]] = true
		}
	}
	return slices.ContainsFunc(genotypeAlleles, func(alleles []string) bool {
		return len(alleles) > 1 && slices.Min(alleles) != slices.Max(alleles) && homozygous[slices.Min(alleles)] &&
			homozygous[slices.Max(alleles)]
	})
}

// splitGenotypes returns the alleles of each genotype.
func splitGenotypes(names []string) ([][]string, error) {
	prefix := findGenePrefix(names)
	genotypeAlleles := make([][]string, len(names))
	for g, name := range names {
		letters := []rune(strings.TrimPrefix(name, prefix))
		switch {
		case strings.ContainsAny(name, "/|"):
			for allele := range strings.SplitSeq(strings.ReplaceAll(name, "|", "/"), "/") {
				allele = strings.TrimSpace(allele)
				if allele != "." && allele != "" {
					genotypeAlleles[g] = append(genotypeAlleles[g], allele)
				}
			}
		case len(letters) > 0 && len(letters)%2 == 0:
			genotypeAlleles[g] = []string{string(letters[:len(letters)/2]), string(letters[len(letters)/2:])}
		default:
			return nil, fmt.Errorf(
				"cannot parse %q as a genotype; write its alleles with a slash between them, such as A/S",
				name,
			)
		}
	}
	return genotypeAlleles, nil
}

// findGenePrefix returns the prefix that all names share before their last two letters, such as Hb in HbAA, HbAS and
// HbSS.
func findGenePrefix(names []string) (prefix string) {
	for g, name := range names {
		letters := []rune(name)
		if len(names) < 3 || len(letters) < 2 || g > 0 && string(letters[:len(letters)-2]) != prefix {
			return ""
		}
		prefix = string(letters[:len(letters)-2])
	}
	return prefix
}
