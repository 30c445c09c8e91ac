package genotype

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/dirigo/dirigo/internal/input/table"
	"github.com/dirigo/dirigo/internal/numeric/random"
	"github.com/dirigo/dirigo/internal/testutil"
)

// buildVCF writes a VCF from its individuals and its sites, replacing spaces by tabs.
func buildVCF(individuals string, sites ...string) string {
	header := "##fileformat=VCFv4.2\n#CHROM POS ID REF ALT QUAL FILTER INFO"
	if individuals != "" {
		header += " FORMAT " + individuals
	}
	return strings.ReplaceAll(header+"\n"+strings.Join(sites, "\n"), " ", "\t")
}

func openPopulationTable(t *testing.T, path, contents, column string) *PopulationTable {
	t.Helper()
	inputTable, err := table.OpenTable(t.Context(), path, table.Options{Stdin: strings.NewReader(contents)})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = inputTable.Close() })
	return &PopulationTable{inputTable, column}
}

func TestVCFGenotypes(t *testing.T) {
	text := buildVCF("a b c d e f",
		"1 10 . A C,G . PASS . GT 0/0 ./1 1/. 1/2 1 ./.",
		"1 10 . A T . q10 . GT:DP |0|1:3 /0/0/1/1 0|0|0:. . 0/0:12 0|0",
		"1 11 . A . . . . GT 0/0 0/0 0/0 0/0 0/0 0/0 ",
		"",
		"1 12 . A T . . . DP 1 2 3 4 5 6",
		"1 13 . A 1,2,3,4,5,6,7,8,9,10 . . . GT 10/10 0/0 0/0 0/10 0/0 0")
	for _, contents := range []string{text, compressBlocks(t, text), strings.ReplaceAll(text, "\n", "\r\n")} {
		data, err := ReadVCF(openText(t, "-", contents), nil, true)
		if err != nil {
			t.Fatal(err)
		}
		assertCounts(
			t,
			data,
			[][]int{{2, 4, 1}},
			[][]int{{10, 3}},
			[][]int{{12}},
			[][]int{{8, 0, 0, 0, 0, 0, 0, 0, 0, 0, 3}},
		)
		assertContains(t, data.Loci[1], "1:10#2 [A T] [all]")
		for _, expected := range []string{"nothing to count are left out: 1", "copies are left out: 5"} {
			assertContains(t, data.Warnings, expected)
		}
	}
}

// The fast path skips runs of 0/0. Random genotypes with known counts test it at every alignment.
func TestVCFFastPathMatchesSimulatedCounts(t *testing.T) {
	rng := random.NewStream(1, "vcf")
	const individuals = 23
	var names, sites []string
	inputTable := "id,pop\n"
	for i := range individuals {
		names = append(names, fmt.Sprint("i", i))
		if i%4 < 3 {
			inputTable += fmt.Sprintf("i%d,p%d\n", i, i%4)
		}
	}
	var expected [][][]int
	for site := range 2000 {
		counts := [][]int{{0, 0, 0}, {0, 0, 0}, {0, 0, 0}, {0, 0, 0}}
		line := fmt.Sprintf("1 %d . A C,G . . . GT", site)
		separator := []string{"/", "|"}[site%2]
		for i := range individuals {
			alleles := make([]string, []int{2, 2, 2, 2, 2, 2, 1, 4}[rng.IntN(8)])
			for k := range alleles {
				allele := max(0, rng.IntN(24)-20)
				alleles[k] = "012."[allele : allele+1]
				if allele < 3 {
					counts[i%4][allele]++
				}
			}
			line += " " + strings.Join(alleles, separator) + []string{":0/1", "", "", "", "", ""}[rng.IntN(6)]
		}
		sites = append(sites, line)
		expected = append(expected, counts[:3])
	}
	data, err := ReadVCF(
		openText(t, "-", buildVCF(strings.Join(names, " "), sites...)),
		openPopulationTable(t, "-", inputTable, ""),
		true,
	)
	if err != nil {
		t.Fatal(err)
	}
	assertCounts(t, data, expected...)
	assertContains(
		t,
		data.Warnings,
		"5 of the VCF's 23 individuals are left out, having no population in standard input: i3, i7",
	)
}

func TestPopulationTables(t *testing.T) {
	vcf := buildVCF("007 b c", "1 10 . A C . . . GT 0/0 0/1 1/1")
	for _, c := range [][2]string{
		{"sample,pop,super_pop\n007,x,Z\nb,y,Z\nc,x,Z\nother,w,Z\n", ""},
		{"007\tx\nb\ty\nc\tx\n", ""},
		{"c x\nb y\n007 x\n", ""},
		{"site;name\nx;007\ny;b\nx;c\nx;c\n", ""},
		{"id,region,site\n007,Z,x\nb,Z,y\nc,Z,x\n", "Site"},
		{"b,Z,y\n007,Z,x\nc,Z,x\n", "3"},
	} {
		data, err := ReadVCF(openText(t, "-", vcf), openPopulationTable(t, "-", c[0], c[1]), true)
		if err != nil {
			t.Fatalf("%q: %v", c[0], err)
		}
		assertContains(t, data.Loci, "[x y] [[2 2] [1 1]]")
	}
	for inputTable, expected := range map[string]string{
		"id,region,site\nb,Z,y\n": "name one of id, region, site with option PopulationColumn",
		"id,pop\nb,x\nb,y\n":      `"b" is assigned to both "x" and "y"`,
		"id,pop\nB,x\n":           "no population to any individual of the VCF (007, b, c)",
	} {
		_, err := ReadVCF(openText(t, "-", vcf), openPopulationTable(t, "-", inputTable, ""), true)
		assertContains(t, err, expected)
	}
}

func TestInvalidVCF(t *testing.T) {
	compressed := compressBlocks(t, buildVCF("a b", "1 10 . A C . . . GT 0/0 0/1"))
	for text, expected := range map[string]string{
		buildVCF("a b", "1 10 . A C . . . GT 0/0 0/2"):                           `line 3: individual "b": "0/2" does not begin with a genotype`,
		buildVCF("a b", "1 10 . A C . . . GT 0/0 0/"):                            `"0/" does not begin`,
		buildVCF("a b", "1 10 . A C . . . GT 0/0 99999999999999999999999"):       "indices from 0 to 1",
		buildVCF("a b", "1 10 . A C . . . GT A/C 0/0"):                           `individual "a"`,
		buildVCF("a b", "1 10 . A C . . . GT 0/0"):                               "1 genotypes for the 2 individuals",
		buildVCF("a b", "1 10 . A C . . . GT 0/0 0/0 0/0 0/0 0/0"):               "more genotypes than the 2",
		buildVCF("a b", "1 10 . A C . . . DP:GT 1:0/0 2:0/0"):                    "GT must come first",
		buildVCF("a b", "1 10 . A"):                                              "only 4 columns",
		buildVCF("a a"):                                                          `two columns are named "a"`,
		buildVCF("a"):                                                            "no site has genotypes",
		buildVCF("", "1 10 . A C . . AF=0.1"):                                    "no site has genotypes",
		buildVCF("", "1 10 . A C . . AC=5;AN=4"):                                 "cannot exceed AN",
		buildVCF("", "1 10 . A C,G . . AC=1;AN=4"):                               "one for each ALT allele",
		buildVCF("a", "1 10 . A C"+strings.Repeat(",G", 10_000)+" . . . GT 0/0"): "10000 alleles per site",
		"##fileformat=VCFv4.2\n":                                                 "#CHROM is missing",
		"##fileformat=VCFv4.2\n#CHROM POS\n":                                     "line 2: expected the header",
		compressed[:len(compressed)-40]:                                          "cut short or damaged",
	} {
		_, err := ReadVCF(openText(t, "-", text), nil, true)
		assertContains(t, err, expected)
	}
}

func TestAllocationLimitScalesWithFileSize(t *testing.T) {
	names := make([]string, 2000)
	inputTable := "id,pop\n"
	for i := range names {
		names[i] = fmt.Sprint("i", i)
		inputTable += fmt.Sprintf("i%d,p%[1]d\n", i)
	}
	site := "1 10 . A C" + strings.Repeat(",G", 9000) + " . . . GT" + strings.Repeat(" 0", len(names))
	_, err := ReadVCF(
		openText(t, "-", buildVCF(strings.Join(names, " "), site)),
		openPopulationTable(t, "-", inputTable, ""),
		true,
	)
	assertContains(t, err, "line 3: loci x populations x alleles exceeds the limit")
}

// stripGenotypes returns a file without its genotypes, so that its counts come from AC and AN.
func stripGenotypes(t *testing.T, path string) string {
	const columnsThroughInfo = 8
	var sites strings.Builder
	for text := openText(t, path, ""); text.Next(); {
		columns := strings.SplitN(string(text.Bytes()), "\t", columnsThroughInfo+1)
		fmt.Fprintln(&sites, strings.Join(columns[:min(len(columns), columnsThroughInfo)], "\t"))
	}
	return sites.String()
}

func TestRealVCFCountsMatchInfoAC(t *testing.T) {
	for name, sites := range map[string]int{"1000g-chr1-11697036-11836540.vcf.gz": 4296, "gatk.vcf": 37, "1kg.sites.vcf": 171} {
		path := testutil.GetSharedPath(t, "data/raw/vcf/"+name)
		counted, err := ReadVCF(openText(t, path, ""), nil, true)
		if err != nil {
			t.Fatal(err)
		}
		declared, err := ReadVCF(openText(t, "-", stripGenotypes(t, path)), nil, true)
		if err != nil {
			t.Fatal(err)
		}
		if len(counted.Loci) != sites || !reflect.DeepEqual(counted.Loci, declared.Loci) {
			t.Errorf(
				"%s: the counts of %d sites differ from the AC and AN of %d",
				name,
				len(counted.Loci),
				len(declared.Loci),
			)
		}
	}
}

func TestThousandGenomesByContinent(t *testing.T) {
	path := testutil.GetSharedPath(t, "data/raw/vcf/1000g-chr1-11697036-11836540.vcf.gz")
	data, err := ReadVCF(
		openText(t, path, ""),
		openPopulationTable(t, testutil.GetSharedPath(t, "data/1000g-populations.csv"), "", "super_pop"),
		true,
	)
	if err != nil {
		t.Fatal(err)
	}
	_, sites, _ := strings.Cut(stripGenotypes(t, path), "\tINFO\n")
	for l, line := range strings.Split(strings.TrimSpace(sites), "\n") {
		for j, continent := range data.Loci[l].Samples {
			_, frequencies, _ := strings.Cut(line, continent+"_AF=")
			var declared, n float64
			if _, err := fmt.Sscanf(frequencies, "%g", &declared); err != nil {
				t.Fatal(err)
			}
			for _, c := range data.Loci[l].Counts[j] {
				n += float64(c)
			}
			actual := float64(data.Loci[l].Counts[j][1]) / n
			if actual < declared-5.1e-5 || actual > declared+5.1e-5 {
				t.Fatalf("%s in %s: got %v, expected %v", data.Loci[l].Name, continent, actual, declared)
			}
		}
	}
}

func FuzzVCF(f *testing.F) {
	f.Add(buildVCF("a b c", "1 10 . A C,G . PASS . GT:DP 0/0:3 ./1 |2", "1 10 . A . . . . GT 0|0 0|0 0|0"))
	f.Add(buildVCF("", "1 10 . A C,G . . AC=1,2;AN=4"))
	f.Fuzz(func(t *testing.T, contents string) {
		for _, populations := range []*PopulationTable{nil, openPopulationTable(t, "-", "id,pop\na,x\nc,y\n", "")} {
			data, err := ReadVCF(openText(t, "-", contents), populations, true)
			if err == nil && !strings.HasPrefix(contents, "\x1f") {
				assertWellFormed(t, data, len(contents))
			}
		}
	})
}
