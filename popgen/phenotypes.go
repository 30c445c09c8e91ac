package popgen

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
)

// ABO is the dominance of the ABO blood groups.
const ABO = "A>O,B>O"

// maxHiddenAlleles limits a locus with dominance, whose genotypes are all enumerated.
const maxHiddenAlleles = 30

// Phenotypes are classes of diploid individuals within which dominance hides the genotype. What
// is inferred from them assumes Hardy-Weinberg proportions within each sample.
type Phenotypes struct {
	alleles   []string
	genotypes [][]genotype // of each class
}

type genotype [2]int

// NewPhenotypes describes classes such as A, B, AB and O. Dominance lists rules such as "A>O,B>O" or
// "A1>A2>O,B>O", and alleles that no rule orders are codominant. A class is named by the one or two
// expressed alleles, with or without a slash between them. Every possible class must be given.
func NewPhenotypes(classes []string, dominance string) (*Phenotypes, error) {
	ph := &Phenotypes{genotypes: make([][]genotype, len(classes))}
	dominates, err := ph.parseDominance(dominance)
	if err != nil {
		return nil, err
	}
	for i := range ph.alleles {
		for j := i; j < len(ph.alleles); j++ {
			expressed := genotype{i, j}
			if dominates[i][j] {
				expressed = genotype{i, i}
			} else if dominates[j][i] {
				expressed = genotype{j, j}
			}
			class, err := ph.findClass(classes, expressed)
			if err != nil {
				return nil, err
			}
			ph.genotypes[class] = append(ph.genotypes[class], genotype{i, j})
		}
	}
	for class, genotypes := range ph.genotypes {
		if genotypes == nil {
			return nil, fmt.Errorf(
				"no genotype looks like %q under the dominance %s; leave it out, or name all of its alleles in the dominance",
				classes[class],
				dominance,
			)
		}
	}
	return ph, nil
}

// parseDominance sets ph.alleles, with the recessive alleles last, and returns the transitive dominance relation:
// dominates[i][j] is true if allele i masks allele j.
func (ph *Phenotypes) parseDominance(text string) (dominates [maxHiddenAlleles][maxHiddenAlleles]bool, err error) {
	var rules [][]string
	for rule := range strings.SplitSeq(strings.Join(strings.Fields(text), ""), ",") {
		ordering := strings.Split(rule, ">")
		rules = append(rules, ordering)
		if slices.Contains(ordering, "") {
			return dominates, fmt.Errorf("cannot parse the dominance %q; write it like %s", text, ABO)
		}
	}
	for _, recessive := range []bool{false, true} {
		for _, rule := range rules {
			for k, allele := range rule {
				if (k > 0 && k == len(rule)-1) == recessive && !slices.Contains(ph.alleles, allele) {
					ph.alleles = append(ph.alleles, allele)
				}
				if len(ph.alleles) > maxHiddenAlleles {
					return dominates, fmt.Errorf(
						"the dominance names more alleles than the limit of %d",
						maxHiddenAlleles,
					)
				}
			}
		}
	}
	if len(ph.alleles) < 2 {
		return dominates, fmt.Errorf("the dominance %q names one allele; write it like %s", text, ABO)
	}
	for _, rule := range rules {
		for k := 1; k < len(rule); k++ {
			dominates[slices.Index(ph.alleles, rule[k-1])][slices.Index(ph.alleles, rule[k])] = true
		}
	}
	for k, allele := range ph.alleles { // Warshall's transitive closure
		for i := range ph.alleles {
			for j := range ph.alleles {
				dominates[i][j] = dominates[i][j] || dominates[i][k] && dominates[k][j]
			}
		}
		if dominates[k][k] {
			return dominates, fmt.Errorf("the dominance %q has a cycle through allele %s", text, allele)
		}
	}
	return dominates, nil
}

// findClass returns the index of the class named after the expressed alleles. Matching is case-insensitive unless
// two alleles differ only in case.
func (ph *Phenotypes) findClass(classes []string, expressed genotype) (int, error) {
	a, b := ph.alleles[expressed[0]], ph.alleles[expressed[1]]
	spellings := []string{a + b, b + a, a + "/" + b, b + "/" + a}
	if a == b {
		spellings = []string{a}
	}
	if a == "O" && b == "O" {
		spellings = append(spellings, "0") // as much of Europe writes it
	}
	caseSensitive := slices.ContainsFunc(ph.alleles, func(x string) bool {
		return x != a && strings.EqualFold(x, a) || x != b && strings.EqualFold(x, b)
	})
	for class, name := range classes {
		if slices.ContainsFunc(
			spellings,
			func(s string) bool { return s == name || !caseSensitive && strings.EqualFold(s, name) },
		) {
			return class, nil
		}
	}
	return 0, fmt.Errorf(
		"the phenotype %s is not among %s; give its counts, even if they are all 0",
		spellings[0],
		strings.Join(classes, ", "),
	)
}

// Alleles returns the names of the alleles, in the order of every result.
func (ph *Phenotypes) Alleles() []string { return slices.Clone(ph.alleles) }

func (g genotype) computeProbability(p []float64) float64 {
	if g[0] == g[1] {
		return p[g[0]] * p[g[0]]
	}
	return 2 * p[g[0]] * p[g[1]]
}

func (ph *Phenotypes) computeClassProbability(class int, p []float64) (sum float64) {
	for _, g := range ph.genotypes[class] {
		sum += g.computeProbability(p)
	}
	return sum
}

// computeLogLikelihood omits the multinomial coefficient.
func (ph *Phenotypes) computeLogLikelihood(counts []int, p []float64) (sum float64) {
	for class, count := range counts {
		if count > 0 {
			sum += float64(count) * math.Log(ph.computeClassProbability(class, p))
		}
	}
	return sum
}

// MaximumLikelihood returns the allele frequencies that make the individuals counted in each class
// most probable. They are estimates, not counts: for their uncertainty see [HiddenFrequencies].
func (ph *Phenotypes) MaximumLikelihood(counts []int) ([]float64, error) {
	if err := (Locus{Phenotypes: ph, Samples: []string{""}, Counts: [][]int{counts}}).validateCounts(); err != nil {
		return nil, err
	}
	if spectrum(counts).countCopies() == 0 {
		return nil, errors.New("all phenotype counts are 0; at least one must be positive")
	}
	return ph.runGeneCountingEM(counts), nil
}

// runGeneCountingEM runs the gene-counting EM algorithm: the E step apportions each class to its genotypes given p,
// and the M step counts alleles. It converges to a recessive frequency of 0 only as 1/iterations, so if it does not
// converge, the smallest frequency is set to 0 and kept there if the likelihood does not decrease.
func (ph *Phenotypes) runGeneCountingEM(counts []int) []float64 {
	m := len(ph.alleles)
	copies := 2 * float64(spectrum(counts).countCopies())
	p := slices.Repeat([]float64{1 / float64(m)}, m)
	next := make([]float64, m)
	runEMStep := func() (change float64) {
		clear(next)
		for class, count := range counts {
			if count == 0 {
				continue
			}
			scale := float64(count) / (copies * ph.computeClassProbability(class, p))
			for _, g := range ph.genotypes[class] {
				next[g[0]] += scale * g.computeProbability(p)
				next[g[1]] += scale * g.computeProbability(p)
			}
		}
		for i := range p {
			change = max(change, math.Abs(next[i]-p[i]))
			p[i] = next[i]
		}
		return change
	}
	iterateToConvergence := func() bool {
		for range 200_000 {
			if !(runEMStep() > 1e-13) {
				return true
			}
		}
		return false
	}
	for range m {
		if copies == 0 || iterateToConvergence() {
			break
		}
		interiorEstimate := slices.Clone(p)
		smallestIndex := -1
		for i, x := range p {
			if x > 0 && (smallestIndex < 0 || x < p[smallestIndex]) {
				smallestIndex = i
			}
		}
		p[smallestIndex] = 0
		runEMStep()
		if !(ph.computeLogLikelihood(counts, p) >= ph.computeLogLikelihood(counts, interiorEstimate)-1e-9*copies) {
			return interiorEstimate
		}
	}
	return p
}
