package genotype

import (
	"fmt"
	"strings"
	"testing"

	"github.com/dirigo/dirigo/internal/testutil"
)

const genepopFile = `Pop genetics, a title
short, long
mtDNA
Pop
north 1, 0102 100104 01
north 2, 0200 000000 02
POP
  , 0303 104090 00
`

func TestGenepopSyntaxVariants(t *testing.T) {
	for name, text := range map[string]string{
		"plain":                  genepopFile,
		"CRLF and BOM":           "\ufeff" + strings.ReplaceAll(genepopFile, "\n", "\r\n"),
		"tabs":                   strings.NewReplacer(" 0", "\t0", " 1", "\t1", "\n", "\t\n").Replace(genepopFile),
		"long records":           strings.NewReplacer(" 100104", "\n100104", ", 0303 ", ",\n0303\n").Replace(genepopFile),
		"empty lines":            strings.ReplaceAll(genepopFile, "\n", "\n\n") + "pop\n",
		"no title":               strings.Replace(genepopFile, "Pop genetics, a title", "", 1),
		"short missing genotype": strings.Replace(genepopFile, "000000", "0", 1),
		"compressed":             compressBlocks(t, genepopFile),
	} {
		t.Run(name, func(t *testing.T) {
			file := openText(t, "-", text)
			assertContains(t, DetectFormat(file), "Genepop")
			data, err := readGenepop(file)
			if err != nil {
				t.Fatal(err)
			}
			assertCounts(t, data, [][]int{{1, 2, 0}, {0, 0, 2}}, [][]int{{0, 1, 1}, {1, 0, 1}}, [][]int{{1, 1}, {0, 0}})
			assertContains(t, data.Loci[1], "long [090 100 104] [pop1 pop2]")
			assertContains(t, data.Warnings, "one gene copy an individual: mtDNA")
			assertContains(t, data.Warnings, "left out: 4")
		})
	}
}

func TestGenepopNames(t *testing.T) {
	for text, expected := range map[string]string{
		"t\na\npop\nbay, 0101\nbay, 0102\npop\nreef, 0202\n":       "[bay reef]",
		"t\na\npop Bay\nx, 0101\ny, 0102\npop\tReef\nz, 0202\n":    "[Bay Reef]",
		"t\na\npop\nbay, 0101\npop\nbay, 0202\n":                   "[pop1 pop2]",
		"t\na\npop\npop 1, 0101\npop\npop, 0202\n":                 "[pop 1 pop]",
		"t\na,a\npop\nbay, 0101 0101\nb, 0101 0101\nbay, 0000 0\n": "a#2 [01] [pop1]",
	} {
		data, err := readGenepop(openText(t, "-", text))
		if err != nil {
			t.Fatal(err)
		}
		assertContains(t, data.Loci, expected)
	}
}

func TestInvalidGenepop(t *testing.T) {
	for text, expected := range map[string]string{
		"t\na,b\npop\nx, 0101\ny, 0101 0101\n":  "line 5: the individual that ends here has 1 genotypes for 2 loci",
		"t\na,b\npop\nx, 0101\n":                "line 4: the individual that ends here has 1",
		"a\nb\npop\nx, 0101 0101\n":             "line 4: there are more genotypes than the 1 loci",
		"t\na\npop\nx 0101\n":                   "line 4: the line has no comma",
		"t\na\npop\nx, 1012\ny, 102\n":          `line 5: locus "a": "102" has 3 digits`,
		"t\na\npop\nx, 98102\n":                 "dropped leading zeros",
		"t\na\npop\nx, A/T\n":                   `"A/T" is not a genotype`,
		"a,b\npop\nx, 0101 0101\n":              "line 2: no locus is named",
		"t\na\npop\n":                           "there are no individuals",
		"t\n" + strings.Repeat("a,", 2_000_001): "more loci than the limit",
	} {
		_, err := readGenepop(openText(t, "-", text))
		assertContains(t, err, expected)
	}
}

func TestRealGenepopFiles(t *testing.T) {
	for name, expected := range map[string]string{"PEL1600withCoord.txt": "14 loci, 22 populations", "w2.txt": "6 loci, 107 populations"} {
		text := openText(t, testutil.GetSharedPath(t, "data/raw/genepop/"+name), "")
		assertContains(t, DetectFormat(text), "Genepop")
		data, err := readGenepop(text)
		if err != nil {
			t.Fatal(err)
		}
		assertContains(t, fmt.Sprintf("%d loci, %d populations", len(data.Loci), len(data.Loci[0].Samples)), expected)
		copies := 0
		for _, locus := range data.Loci {
			for _, row := range locus.Counts {
				for _, c := range row {
					copies += c
				}
			}
		}
		missing := 2*data.IndividualCount*len(data.Loci) - copies
		if missing > 0 {
			assertContains(t, data.Warnings, fmt.Sprintf("left out: %d]", missing))
		}
	}
}

func FuzzGenepop(f *testing.F) {
	f.Add(genepopFile)
	f.Add("t\na\npop Bay\nx,\n0101\npop\n")
	f.Fuzz(func(t *testing.T, contents string) {
		text := openText(t, "-", contents)
		DetectFormat(text)
		data, err := readGenepop(text)
		if err == nil && !strings.HasPrefix(contents, "\x1f") {
			assertWellFormed(t, data, len(contents))
		}
	})
}
