package popgen

import (
	"fmt"
	"strings"
	"testing"
)

var aboClasses = []string{"A", "B", "AB", "O"}

func TestFromGenotypes(t *testing.T) {
	for names, expected := range map[string]string{
		"AA AS SS":             "[A S] [[23 5]]",
		"HbSS HbAS HbAA":       "[S A] [[23 5]]",
		"AA Aa aa":             "[A a] [[23 5]]",
		"A1A1 A1A2 A2A2":       "[A1 A2] [[23 5]]",
		"101/101 101/98 98|98": "[101 98] [[23 5]]",
		"A/A/A/A A/A/A/B B/.":  "[A B] [[49 4]]",
		"A/A A/. ./.":          "[A] [[23]]",
	} {
		locus, err := FromGenotypes("l", strings.Fields(names), []string{"s"}, [][]int{{10, 3, 1}})
		actual := fmt.Sprint(locus.Alleles, locus.Counts)
		if err != nil || actual != expected {
			t.Errorf("%s: got %s, %v, expected %s", names, actual, err, expected)
		}
	}
	if _, err := FromGenotypes("l", []string{"AA", "ASS"}, []string{"s"}, [][]int{{1, 2}}); err == nil {
		t.Error("ASS was read as a genotype")
	}
}

func TestAreGenotypes(t *testing.T) {
	for names, expected := range map[string]bool{
		"AA AS SS": true, "MM MN NN": true, "AA AS SS AC": true, "0/0 0/1 1/1": true, "HbAA HbAS HbSS": true, "A/A A/G G/G ./.": true,
		"AA AS": false, "A B AB O": false, "11 12 22": false, "0101 0102 0202": false, "sand silt clay": false, "a1 a2 a3": false,
		"01:01 01:02 02:02": false, "./. .": false, "": false,
	} {
		actual := AreGenotypes(strings.Fields(names))
		if actual != expected {
			t.Errorf("%s: got %v", names, actual)
		}
	}
}

func TestMaximumLikelihood(t *testing.T) {
	for _, c := range []struct {
		classes, dominance string
		counts             []int
		expected           string
	}{
		{"A B AB O", ABO, []int{440, 110, 40, 410}, "[A B O] [0.2793 0.0782 0.6426]"},
		{"0 b/a a b", "A > O, B > O", []int{410, 40, 440, 110}, "[A B O] [0.2793 0.0782 0.6426]"},
		{"A B AB O", ABO, []int{75, 0, 0, 25}, "[A B O] [0.5000 0.0000 0.5000]"},
		{"A B AB O", ABO, []int{0, 0, 8, 0}, "[A B O] [0.5000 0.5000 0.0000]"},
		{"d D", "D>d", []int{16, 84}, "[D d] [0.6000 0.4000]"},
		{"d D", "D>d", []int{0, 84}, "[D d] [1.0000 0.0000]"},
		// Exactly the proportions that these frequencies give.
		{"A1 A2 B A1B A2B O", "A1>A2>O,B>O", []int{28, 11, 24, 8, 4, 25}, "[A1 A2 B O] [0.2000 0.1000 0.2000 0.5000]"},
	} {
		ph := mustSucceed(NewPhenotypes(strings.Fields(c.classes), c.dominance))
		actual := fmt.Sprintf("%v %.4f", ph.Alleles(), mustSucceed(ph.MaximumLikelihood(c.counts)))
		if actual != c.expected {
			t.Errorf("%s %v: got %s, expected %s", c.classes, c.counts, actual, c.expected)
		}
	}
}

func TestInvalidPhenotypesAreRejected(t *testing.T) {
	for _, c := range [][3]string{
		{"A B O", ABO, "the phenotype AB is not among A, B, O"},
		{"A B AB O total", ABO, `no genotype looks like "total"`},
		{"A B", "A>B,B>A", "has a cycle"},
		{"A B", "A>", "cannot parse the dominance"},
		{"A", "A", "names one allele"},
	} {
		if _, err := NewPhenotypes(strings.Fields(c[0]), c[1]); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%s with %s: got %v, expected %q", c[0], c[1], err, c[2])
		}
	}
	for _, counts := range [][]int{{0, 0, 0, 0}, {1, 2, 3}, {1, 2, 3, -1}} {
		if _, err := mustSucceed(NewPhenotypes(aboClasses, ABO)).MaximumLikelihood(counts); err == nil {
			t.Errorf("%v was accepted", counts)
		}
	}
	if _, err := new(Phenotypes).MaximumLikelihood(nil); err == nil {
		t.Error("the zero value was accepted")
	}
}
