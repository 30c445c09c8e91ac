package popgen_test

import (
	"context"
	"fmt"
	"log"

	"github.com/dirigo/dirigo/popgen"
	"github.com/dirigo/dirigo/simplex"
)

func ExampleNeutrality() {
	locus := popgen.Locus{
		Alleles: []string{"a", "b", "c", "d"},
		Samples: []string{"island"},
		Counts:  [][]int{{12, 11, 9, 8}},
	}
	results, err := popgen.Neutrality(context.Background(), []popgen.Locus{locus}, popgen.Options{})
	if err != nil {
		log.Fatal(err)
	}
	t := results[0].Tests[0]
	fmt.Printf("F %.3f against %.3f, Fnd %.2f, p %.4f\n", t.FObserved, t.FExpected, t.Fnd, t.Watterson.P)
	// Output: F 0.256 against 0.503, Fnd -1.68, p 0.0028
}

func ExampleSelection() {
	locus := popgen.Locus{
		Alleles: []string{"a", "b", "c", "d"},
		Samples: []string{"north", "south", "east", "west"},
		Counts:  [][]int{{35, 31, 34, 0}, {0, 30, 38, 32}, {36, 0, 30, 34}, {29, 37, 0, 34}},
	}
	evidence, err := popgen.Selection(context.Background(), []popgen.Locus{locus}, popgen.SelectionOptions{})
	if err != nil {
		log.Fatal(err)
	}
	s := evidence[0].Exponential
	fmt.Printf("P(sigma < 0) %.2f, log10 Bayes factor %.1f\n", s.Negative, s.Log10BayesFactor)
	// Output: P(sigma < 0) 1.00, log10 Bayes factor 4.5
}

func ExampleFromGenotypes() {
	locus, err := popgen.FromGenotypes("HBB", []string{"AA", "AS", "SS"}, []string{"village"}, [][]int{{80, 18, 2}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(locus.Alleles, locus.Counts)
	// Output: [A S] [[178 22]]
}

func ExampleHiddenFrequencies() {
	abo, err := popgen.NewPhenotypes([]string{"A", "B", "AB", "O"}, popgen.ABO)
	if err != nil {
		log.Fatal(err)
	}
	locus := popgen.Locus{Phenotypes: abo, Samples: []string{"donors"}, Counts: [][]int{{440, 110, 40, 410}}}
	posterior, err := popgen.HiddenFrequencies(
		context.Background(),
		locus,
		popgen.HiddenOptions{Tilt: simplex.Selection(-1)},
	)
	if err != nil {
		log.Fatal(err)
	}
	for i, allele := range abo.Alleles() {
		e := posterior.Frequencies[0][i]
		fmt.Printf("%s %.2f (%.2f to %.2f)\n", allele, e.Value, e.Lower, e.Upper)
	}
	// Output:
	// A 0.28 (0.26 to 0.30)
	// B 0.08 (0.07 to 0.09)
	// O 0.64 (0.62 to 0.66)
}
