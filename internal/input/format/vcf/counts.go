package vcf

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"strconv"
	"strings"
)

// Nearly all genotypes are diploid and homozygous for the reference allele.
// These constants are two such fields with their tabs, as little-endian 64-bit words.
const (
	phasedReferencePair   = ('0' | '|'<<8 | '0'<<16 | '\t'<<24) * (1 + 1<<32)
	unphasedReferencePair = ('0' | '/'<<8 | '0'<<16 | '\t'<<24) * (1 + 1<<32)
)

// countGenotypes initializes counts as if every individual were 0/0, and corrects them for the others.
// fields is the part of the line after FORMAT.
func (r *Reader) countGenotypes(fields []byte, counts [][]int) error {
	for j, size := range r.populationSizes {
		counts[j][0] = 2 * size
	}
	populationIndices := r.assignment.PopulationIndices
	offset := 0
	for i := 0; ; i++ {
		for offset+8 <= len(fields) {
			word := binary.LittleEndian.Uint64(fields[offset:])
			if word != phasedReferencePair && word != unphasedReferencePair {
				break
			}
			offset += 8
			i += 2
		}
		if i >= len(populationIndices) {
			return fmt.Errorf("there are more genotypes than the %d individuals of the header", len(populationIndices))
		}
		j := populationIndices[i]
		if j != NoPopulation {
			counts[j][0] -= 2
			length, ok := r.countGenotype(fields[offset:], counts[j])
			if !ok {
				field, _, _ := bytes.Cut(fields[offset:], []byte("\t"))
				return fmt.Errorf(
					"individual %.40q: %.40q does not begin with a genotype such as 0/1 or ./., with allele indices from 0 to %d",
					r.Individuals[i],
					field,
					len(counts[j])-1,
				)
			}
			offset += length
		}
		if offset == len(fields) || fields[offset] != '\t' {
			tabDistance := bytes.IndexByte(fields[offset:], '\t')
			if tabDistance < 0 && i+1 < len(populationIndices) {
				return fmt.Errorf(
					"there are %d genotypes for the %d individuals of the header; the line is truncated",
					i+1,
					len(populationIndices),
				)
			}
			if tabDistance < 0 {
				return nil
			}
			offset += tabDistance
		}
		offset++
	}
}

// countGenotype adds the genotype at the start of text, of any ploidy, to counts, and returns its length.
func (r *Reader) countGenotype(text []byte, counts []int) (length int, ok bool) {
	offset := 0
	if len(text) > 0 && (text[0] == '/' || text[0] == '|') {
		offset++
	}
	for ; offset < len(text); offset++ {
		start := offset
		allele := 0
		for ; offset < len(text) && text[offset]-'0' <= 9 && allele < len(counts); offset++ {
			allele = 10*allele + int(text[offset]-'0')
		}
		switch {
		case allele >= len(counts):
			return 0, false
		case offset > start:
			counts[allele]++
		case text[offset] == '.':
			r.missingCopyCount++
			offset++
		default:
			return 0, false
		}
		if offset == len(text) || text[offset] == '\t' || text[offset] == ':' {
			return offset, true
		}
		if text[offset] != '/' && text[offset] != '|' {
			break
		}
	}
	return 0, false
}

// parseInfoCounts fills counts from the INFO keys AN (all gene copies) and AC (those of each ALT allele).
func parseInfoCounts(info []byte, counts []int) (found bool, err error) {
	var ac, an string
	for field := range bytes.SplitSeq(info, []byte(";")) {
		key, value, _ := bytes.Cut(field, []byte("="))
		switch string(key) {
		case "AC":
			ac = string(value)
		case "AN":
			an = string(value)
		}
	}
	if an == "" || an == "." || (ac == "" || ac == ".") && len(counts) > 1 {
		return false, nil
	}
	counts[0], err = strconv.Atoi(an)
	valid := err == nil && counts[0] >= 0
	remaining := ac
	for i := 1; valid && i < len(counts); i++ {
		value, suffix, hasMore := strings.Cut(remaining, ",")
		remaining = suffix
		counts[i], err = strconv.Atoi(value)
		valid = err == nil && counts[i] >= 0 && counts[i] <= counts[0] && hasMore == (i+1 < len(counts))
		counts[0] -= counts[i]
	}
	if !valid {
		return false, fmt.Errorf(
			"AC=%.40s and AN=%.40s are not counts: AC needs one for each ALT allele, and their sum cannot exceed AN",
			ac,
			an,
		)
	}
	return true, nil
}
