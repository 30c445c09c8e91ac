package table

import (
	"fmt"
	"regexp"
	"strings"
	"sync"
)

const (
	exportAsCSV     = "; export the table as CSV"
	convertGenotype = "; convert it to Genepop or VCF, or give a table of allele counts"
)

// binarySignatures identifies the binary formats that are not read, by the bytes at an offset.
var binarySignatures = []struct {
	offset             int
	magic, description string
}{
	{
		0,
		"\xd0\xcf\x11\xe0",
		"an old or password-protected Excel workbook, or an E-Prime data file; save it as plain xlsx or as CSV",
	},
	{0, "\x28\xb5\x2f\xfd", "compressed with zstd; pipe it through zstdcat, and give - as the file"},
	{0, "\xfd7zXZ", "compressed with xz; pipe it through xzcat, and give - as the file"},
	{4, "1AY&SY", "compressed with bzip2; pipe it through bzcat, and give - as the file"},
	{0, "\x04\x22\x4d\x18", "compressed with LZ4; pipe it through lz4cat, and give - as the file"},
	{0, "7z\xbc\xaf\x27\x1c", "a 7z archive; unpack it"},
	{0, "Rar!\x1a\x07", "a RAR archive; unpack it"},
	{257, "ustar\x00", "a tar archive; unpack it"},
	{257, "ustar  \x00", "a tar archive; unpack it"},
	{30, "mimetypeapplication/vnd.oasis", "an OpenDocument file; save it as xlsx or as CSV"},
	{0, "%PDF-", "a PDF" + exportAsCSV},
	{0, "$FL2", "an SPSS file; export it as CSV"},
	{0, "$FL3", "an SPSS file; export it as CSV"},
	{0, "<stata_dta>", "a Stata file; export it with export delimited"},
	{12, "\xc2\xea\x81\x60\xb3\x14\x11\xcf", "a SAS data set; export it as CSV with PROC EXPORT"},
	{0, "HEADER RECORD*******LIB", "a SAS transport file" + exportAsCSV},
	{0, "RDX2\n", "an R data file; export the table with write.csv"},
	{0, "RDX3\n", "an R data file; export the table with write.csv"},
	{0, "X\n\x00\x00\x00", "an R RDS file; export the table with write.csv"},
	{0, "MATLAB 5.0 MAT-file", "a MATLAB file; export the table with writetable"},
	{0, "MATLAB 7.3 MAT-file", "a MATLAB file; export the table with writetable"},
	{0, "\x89HDF\r\n", "an HDF5 file; export the table as CSV, or a BIOM table with biom convert --to-tsv"},
	{0, "\x93NUMPY", "a NumPy array; export it with numpy.savetxt"},
	{0, "\x80\x04\x95", "a Python pickle" + exportAsCSV},
	{0, "\x80\x05\x95", "a Python pickle" + exportAsCSV},
	{0, "ARROW1\x00", "an Arrow or Feather file; export it as Parquet"},
	{0, "Obj\x01", "an Avro file; export it as Parquet"},
	{0, "PARE\x15", "an encrypted Parquet file; export it without encryption"},
	{0, "SQLite format 3\x00", "a SQLite database; export a query with sqlite3 -header -csv"},
	{8, "DUCK\x40\x00", "a DuckDB database; export a query as Parquet with COPY"},
	{0, "BCF\x02", "a BCF file; convert it to VCF with bcftools view"},
	{0, "BAM\x01", "a BAM file of reads; call the variants, and give the VCF"},
	{0, "\x6c\x1b\x01", "a PLINK .bed file; convert it to VCF with plink --recode vcf"},
}

type textSignature struct {
	pattern     *regexp.Regexp
	description string
}

// getTextSignatures returns the patterns of the text formats that are not read, anchored at the start of the file.
var getTextSignatures = sync.OnceValue(func() []textSignature {
	return []textSignature{
		{
			regexp.MustCompile(`\A\*\*\* Header Start \*\*\*`),
			"an E-Prime log; export it from E-DataAid as tab-delimited text",
		},
		{
			regexp.MustCompile(
				`\A\d+[ \t]+\d+[ \t]+\d+[ \t]+[123][ \t]*\n(?:\S*[A-Za-z]\S*[ \t]*\n)+(?:\s*\d+[ \t]+\d+|\z)`,
			),
			"an FSTAT file" + convertGenotype,
		},
		{regexp.MustCompile(`\A(?:#.*\n|\s)*\[Profile\]`), "an Arlequin project" + convertGenotype},
		{regexp.MustCompile(`\A(?i)#NEXUS\s`), "a NEXUS file" + convertGenotype},
		{
			regexp.MustCompile(`\A>.*\n[ACGTUNacgtun-]{20}`),
			"a FASTA file of sequences; give a table of counts, or a VCF",
		},
		{regexp.MustCompile(`\A@.*\n[ACGTN]+\n\+`), "a FASTQ file of reads; give a table of counts, or a VCF"},
		{
			regexp.MustCompile(`\A\{[^\[]*"format": ?"Biological Observation Matrix`),
			"a BIOM table; convert it with biom convert --to-tsv",
		},
		{
			regexp.MustCompile(`\A\{"Time":"[^"]*","Action":`),
			"the output of go test -json; run the benchmarks without -json",
		},
		{regexp.MustCompile(`\A(?i)<(?:!doctype html|html)[\s>]`), "an HTML page" + exportAsCSV},
		{regexp.MustCompile(`\A<\?xml\s`), "an XML document" + exportAsCSV},
		{regexp.MustCompile(`\A\{\\rtf`), "an RTF document; save it as plain text"},
	}
})

// checkBinarySignature returns an error if head starts a known binary format that is not read.
func checkBinarySignature(fileName string, head []byte) error {
	text := string(head)
	for _, signature := range binarySignatures {
		if strings.HasPrefix(text[min(signature.offset, len(text)):], signature.magic) {
			return fmt.Errorf("%s: this is %s", fileName, signature.description)
		}
	}
	return nil
}

// checkTextSignature returns an error if head starts a known text format that is not read.
func checkTextSignature(fileName string, head []byte) error {
	for _, signature := range getTextSignatures() {
		if signature.pattern.Match(head) {
			return fmt.Errorf("%s: this is %s", fileName, signature.description)
		}
	}
	return nil
}
