package popgen

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
)

// Limits on the size of one sample.
const (
	maxCopies  = 2_000_000_000
	maxAlleles = 20_000
)

// A Locus holds the gene copies that were counted at one genomic position. A diploid
// individual gives two copies.
type Locus struct {
	Name    string
	Alleles []string
	Samples []string // the populations
	Counts  [][]int  // Counts[j][i] copies of allele i were seen in sample j
	// Phenotypes is set where the alleles could not be counted. Counts[j] then holds the individuals
	// in each of its classes, and Alleles is not used.
	Phenotypes *Phenotypes
}

func (l Locus) validateCounts() error {
	if len(l.Counts) != len(l.Samples) {
		return fmt.Errorf("locus %q has %d samples but %d rows of counts", l.Name, len(l.Samples), len(l.Counts))
	}
	columns := len(l.Alleles)
	limit := maxCopies
	if l.Phenotypes != nil {
		columns = len(l.Phenotypes.genotypes)
		limit = maxCopies / 2
		if columns == 0 {
			return errors.New("Locus.Phenotypes has no classes; create it with NewPhenotypes")
		}
	}
	if columns > maxAlleles {
		return fmt.Errorf("locus %q has %d alleles; the limit is %d", l.Name, columns, maxAlleles)
	}
	for j, counts := range l.Counts {
		if len(counts) != columns {
			return fmt.Errorf(
				"locus %q, sample %q has %d counts, and needs %d",
				l.Name,
				l.Samples[j],
				len(counts),
				columns,
			)
		}
		n := 0
		for _, c := range counts {
			if c < 0 {
				return fmt.Errorf(
					"locus %q, sample %q has a count of %d; counts cannot be negative",
					l.Name,
					l.Samples[j],
					c,
				)
			}
			if c > limit-n {
				return fmt.Errorf(
					"locus %q, sample %q has more than %d gene copies, which is the limit",
					l.Name,
					l.Samples[j],
					maxCopies,
				)
			}
			n += c
		}
	}
	return nil
}

// A spectrum is an allele frequency spectrum: the positive counts of a sample in increasing order, without allele
// labels. It is sufficient for the tests and for the likelihood of σ. A genome has few distinct spectra, so results
// are computed once for each.
type spectrum []int

func (s spectrum) countCopies() (n int) {
	for _, c := range s {
		n += c
	}
	return n
}

// A spectrumCatalog assigns consecutive indices to distinct spectra, in order of first occurrence.
type spectrumCatalog struct {
	spectra    []spectrum
	indexByKey map[string]int
	sortBuffer spectrum
	keyBuffer  []byte
}

func (c *spectrumCatalog) internSpectrum(counts []int) int {
	c.sortBuffer = c.sortBuffer[:0]
	for _, count := range counts {
		if count > 0 {
			c.sortBuffer = append(c.sortBuffer, count)
		}
	}
	slices.Sort(c.sortBuffer)
	c.keyBuffer = appendKey(c.keyBuffer[:0], c.sortBuffer...)
	spectrumIndex, ok := c.indexByKey[string(c.keyBuffer)]
	if !ok {
		if c.indexByKey == nil {
			c.indexByKey = map[string]int{}
		}
		spectrumIndex = len(c.spectra)
		c.indexByKey[string(c.keyBuffer)] = spectrumIndex
		c.spectra = append(c.spectra, slices.Clone(c.sortBuffer))
	}
	return spectrumIndex
}

func appendKey(key []byte, values ...int) []byte {
	for _, v := range values {
		key = binary.AppendUvarint(key, uint64(v))
	}
	return key
}
