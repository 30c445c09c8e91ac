package dataset_test

import (
	"context"
	"fmt"
	"log"
	"strings"
	"testing"

	"github.com/dirigo/dirigo/dataset"
)

func ExampleReadGenotypes() {
	table := strings.NewReader("population,AA,AS,SS\ncoast,80,18,2\nhills,95,5,0\n")
	opts := dataset.GenotypeOptions{Stdin: table, Data: "counts"} // rows that sum to 100 could be percentages
	genotypes, err := dataset.ReadGenotypes(context.Background(), "-", opts)
	if err != nil {
		log.Fatal(err)
	}
	locus := genotypes.Loci[0]
	fmt.Println(locus.Samples, locus.Alleles, locus.Counts)
	// Output: [coast hills] [A S] [[178 22] [195 5]]
}

func TestReadGenotypesFormats(t *testing.T) {
	const directory = "../examples/genetics/"
	for _, c := range []struct {
		file                    string
		opts                    dataset.GenotypeOptions
		locusCount, sampleCount int
		hasPhenotypes           bool
	}{
		{"islands.gen", dataset.GenotypeOptions{}, 5, 8, false},
		{"islands.gen", dataset.GenotypeOptions{Locus: []string{"MHC"}}, 1, 8, false},
		{"rivers.vcf", dataset.GenotypeOptions{}, 3, 1, false},
		{"rivers.vcf", dataset.GenotypeOptions{Populations: directory + "rivers.csv"}, 3, 4, false},
		{"abo.csv", dataset.GenotypeOptions{}, 1, 6, true},
	} {
		genotypes, err := dataset.ReadGenotypes(t.Context(), directory+c.file, c.opts)
		if err != nil {
			t.Fatal(err)
		}
		first := genotypes.Loci[0]
		if len(genotypes.Loci) != c.locusCount || len(first.Samples) != c.sampleCount ||
			(first.Phenotypes != nil) != c.hasPhenotypes {
			t.Errorf("%+v: got %d loci, beginning with %+v", c, len(genotypes.Loci), first)
		}
	}
}

func TestReadGenotypesErrorsNameOptionsNotFlags(t *testing.T) {
	for table, expected := range map[string]string{
		"pop,AA,AS\nx,80,18\n": "option Genotypes = yes",
		"pop,a,b\nx,0.3,0.7\n": "holds frequencies",
	} {
		_, err := dataset.ReadGenotypes(t.Context(), "-", dataset.GenotypeOptions{Stdin: strings.NewReader(table)})
		if err == nil || !strings.Contains(err.Error(), expected) || strings.Contains(err.Error(), "--") {
			t.Errorf("%q: got %v, expected %q", table, err, expected)
		}
	}
}
