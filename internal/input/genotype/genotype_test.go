package genotype

import (
	"bytes"
	"cmp"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/klauspost/compress/gzip"

	"github.com/dirigo/dirigo/internal/input/format/allelecount"
	"github.com/dirigo/dirigo/internal/input/format/genepop"
	"github.com/dirigo/dirigo/internal/input/raw"
	"github.com/dirigo/dirigo/internal/input/table"
)

func openText(t testing.TB, path, contents string) *raw.Text {
	t.Helper()
	text, err := table.OpenText(t.Context(), path, table.Options{Stdin: strings.NewReader(contents)})
	if err != nil {
		t.Skip("the contents are invalid gzip:", err)
	}
	t.Cleanup(func() { _ = text.Close() })
	return text
}

func readGenepop(text *raw.Text) (*allelecount.Data, error) {
	return genepop.ReadCounts(text.Name, text)
}

func assertCounts(t *testing.T, data *allelecount.Data, expected ...[][]int) {
	t.Helper()
	var actual [][][]int
	for _, locus := range data.Loci {
		actual = append(actual, locus.Counts)
	}
	if !reflect.DeepEqual(actual, expected) {
		t.Errorf("got counts %v, expected %v", actual, expected)
	}
}

func assertContains(t *testing.T, actual any, expected string) {
	t.Helper()
	text := fmt.Sprint(actual)
	if !strings.Contains(text, expected) {
		t.Errorf("got %q, expected it to contain %q", text, expected)
	}
}

// assertWellFormed checks the invariants that hold for any input.
func assertWellFormed(t *testing.T, data *allelecount.Data, fileSize int) {
	for _, locus := range data.Loci {
		if len(locus.Counts) != len(locus.Samples) {
			t.Fatalf("%+v has a wrong number of rows", locus)
		}
		for _, row := range locus.Counts {
			for _, c := range row {
				if c < 0 || len(row) != len(locus.Alleles) || data.IndividualCount > 0 && c > fileSize {
					t.Fatalf("%+v has a count that is impossible for the file", locus)
				}
			}
		}
	}
}

// compressBlocks compresses text as 50-byte gzip members that split lines, as bgzip does.
func compressBlocks(t *testing.T, text string) string {
	var compressed bytes.Buffer
	for i := 0; i <= len(text)+50; i += 50 {
		w := gzip.NewWriter(&compressed)
		w.Extra = []byte("BC\x02\x00\x00\x00")
		_, err := w.Write([]byte(text[min(i, len(text)):min(i+50, len(text))]))
		if err := cmp.Or(err, w.Close()); err != nil {
			t.Fatal(err)
		}
	}
	return compressed.String()
}

func TestLocusNamesWithSpacesBeyondTheHead(t *testing.T) {
	const locusCount = 20_000
	var contents strings.Builder
	contents.WriteString("A title\n")
	for i := range locusCount {
		fmt.Fprintln(&contents, "SNP", i)
	}
	contents.WriteString("Pop\na," + strings.Repeat(" 0102", locusCount))
	opts := Options{Input: table.Options{Stdin: strings.NewReader(contents.String())}, Locus: []string{"SNP 7"}}
	source, err := ReadLoci(t.Context(), "-", opts)
	if err != nil {
		t.Fatal(err)
	}
	assertContains(t, source.Loci, "SNP 7 [01 02] [a] [[1 1]]")
}

func TestDetect(t *testing.T) {
	var manyLoci []string
	for i := range 20_000 {
		manyLoci = append(manyLoci, fmt.Sprint("snp_", i))
	}
	individual := "\nPop\na, " + strings.Repeat("0101 ", len(manyLoci))
	for _, c := range []struct {
		text     string
		expected Format
	}{
		{buildVCF("a"), VCF},
		{compressBlocks(t, buildVCF("a")), VCF},
		{"#CHROM\tPOS\tID\n", VCF},
		{genepopFile, Genepop},
		{"title\n" + strings.Join(manyLoci, "\n") + individual, Genepop},
		{"title\n" + strings.Join(manyLoci, ", ") + individual, Genepop},
		{"pop,A,B\npop 1,3,4\npop 2,5,6\n", ""},
		{"pop\tA\tB\nnorth\t3\t4\n", ""},
		{"pop\tA\tB\nParis, France\t3\t4\n", ""},
		{"pop A B\nnorth 0,3 0,7\n", ""},
		{"sample," + strings.Join(manyLoci, ",") + "\na" + strings.Repeat(",1", len(manyLoci)), ""},
		{"", ""},
	} {
		actual := DetectFormat(openText(t, "-", c.text))
		if actual != c.expected {
			t.Errorf("%.40q: got %q, expected %q", c.text, actual, c.expected)
		}
	}
}
