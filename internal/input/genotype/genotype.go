// Package genotype reads allele counts from Genepop files, VCFs, and tables of allele, genotype or phenotype counts.
package genotype

import (
	"bytes"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dirigo/dirigo/internal/input/format/allelecount"
	"github.com/dirigo/dirigo/internal/input/format/genepop"
	"github.com/dirigo/dirigo/internal/input/format/vcf"
	"github.com/dirigo/dirigo/internal/input/raw"
)

// A Format is a genotype file format.
type Format string

// The supported formats.
const (
	Genepop Format = "Genepop"
	VCF     Format = "VCF"
)

// pooledSampleName names the single sample of a VCF that is read without a population table.
const pooledSampleName = "all"

// DetectFormat identifies the format from the first lines or the file extension. It returns "" for any other text.
func DetectFormat(text *raw.Text) Format {
	head := text.PeekLines()
	extension := strings.ToLower(filepath.Ext(strings.TrimSuffix(text.Name, ".gz")))
	switch {
	case vcf.MatchHead(head):
		return VCF
	case genepop.MatchHead(head), extension == ".gen", extension == ".genepop":
		return Genepop
	}
	return ""
}

// bufferLocusNames extends the text's buffer past a list of names, one on each line, so that DetectFormat sees the
// "Pop" line that follows the loci of a Genepop file.
func bufferLocusNames(text *raw.Text) {
	const maxBufferedBytes = 16 << 20
	offset := bytes.IndexByte(text.PeekLines(), '\n') + 1 // skip the title
	for {
		head := text.PeekLines()
		if bytes.ContainsAny(head[offset:], ",;\t") || len(head) > maxBufferedBytes || !text.FillBuffer() {
			return
		}
		offset = len(head)
	}
}

// ReadVCF counts the alleles at each site in each population. If populations is nil, all individuals form one sample.
// allSites keeps the sites that fail their FILTER.
func ReadVCF(text *raw.Text, populations *PopulationTable, allSites bool) (*allelecount.Data, error) {
	reader, err := vcf.NewReader(text.Name, text)
	if err != nil {
		return nil, err
	}
	reader.AllSites = allSites
	if populations == nil {
		return reader.ReadCounts(
			vcf.Assignment{
				Populations:       []string{pooledSampleName},
				PopulationIndices: make([]int32, len(reader.Individuals)),
			},
		)
	}
	assignment, warnings, err := populations.assignIndividuals(reader.Individuals)
	if err != nil {
		return nil, err
	}
	data, err := reader.ReadCounts(assignment)
	if err != nil {
		return nil, err
	}
	data.Warnings = slices.Concat(warnings, data.Warnings)
	return data, nil
}
