//go:build ignore

// Simulate writes the files of the population-genetics guide. Run it in this directory:
//
//	go run simulate.go
//
// A test checks that it gives the committed files. A change to the samplers of package simplex
// requires new files, and new figures in the guide.
package main

import (
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/dirigo/dirigo/simplex"
)

var rng = rand.New(rand.NewPCG(1, 1))

// drawFrequencies draws one population's allele frequencies.
func drawFrequencies(alpha []float64, tilt simplex.Tilt) []float64 {
	d, err := simplex.New(alpha, tilt)
	if err != nil {
		log.Fatal(err)
	}
	return d.Sampler(rng).Draw(nil)
}

// drawDivergedFrequencies draws a population that has diverged from an ancestor by theta.
func drawDivergedFrequencies(ancestor []float64, theta float64) []float64 {
	return drawFrequencies(floats.ScaleTo(make([]float64, len(ancestor)), 1/theta-1, ancestor), nil)
}

// drawGenotype draws two gene copies.
func drawGenotype(p []float64) (a, b int) {
	alleles := distuv.NewCategorical(p, rng)
	return int(alleles.Rand()), int(alleles.Rand())
}

// writeIslandsGenepop simulates isolated populations, each at mutation-drift-selection equilibrium.
func writeIslandsGenepop(out *strings.Builder) {
	sigmas := []float64{0, 0, 0, 0, -150}
	fmt.Fprintln(
		out,
		"Simulated: 8 isolated populations; sigma is -150 at MHC and 0 elsewhere\nms1\nms2\nms3\nms4\nMHC",
	)
	for island := range 8 {
		var p [][]float64
		for _, sigma := range sigmas {
			p = append(p, drawFrequencies(slices.Repeat([]float64{0.1}, 16), simplex.ExpSelection(sigma)))
		}
		fmt.Fprintln(out, "Pop")
		for range 40 {
			fmt.Fprintf(out, "isle%d,", island+1)
			for _, locus := range p {
				a, b := drawGenotype(locus)
				if rng.Float64() < 0.02 {
					a, b = -1, -1
				}
				fmt.Fprintf(out, " %02d%02d", a+1, b+1)
			}
			fmt.Fprintln(out)
		}
	}
}

var rivers = []string{"north", "east", "south", "west"}

const individualsPerRiver = 15

func writeRiversVCF(out *strings.Builder) {
	fmt.Fprint(
		out,
		"##fileformat=VCFv4.2\n##source=simulated: 4 populations at theta 0.1, no selection\n##contig=<ID=1>\n",
		"##FORMAT=<ID=GT,Number=1,Type=String,Description=\"Genotype\">\n#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT",
	)
	for i := range len(rivers) * individualsPerRiver {
		fmt.Fprintf(out, "\tfish%d", i+1)
	}
	for site := range 3 {
		fmt.Fprintf(out, "\n1\t%d\t.\tA\tG\t.\tPASS\t.\tGT", 1000*(site+1))
		ancestor := drawFrequencies([]float64{2, 1}, nil)
		for range rivers {
			p := drawDivergedFrequencies(ancestor, 0.1)
			for range individualsPerRiver {
				a, b := drawGenotype(p)
				fmt.Fprintf(out, "\t%d/%d", min(a, b), max(a, b))
			}
		}
	}
	fmt.Fprintln(out)
}

func writeRiverPopulations(out *strings.Builder) {
	fmt.Fprintln(out, "sample,population")
	for i := range len(rivers) * individualsPerRiver {
		fmt.Fprintf(out, "fish%d,%s\n", i+1, rivers[i/individualsPerRiver])
	}
}

// newCountTableWriter returns a writer of class counts for towns that diverged from one ancestor.
func newCountTableWriter(
	header string,
	ancestor []float64,
	theta float64,
	getClassIndex func(a, b int) int,
) func(*strings.Builder) {
	return func(out *strings.Builder) {
		fmt.Fprintln(out, "town,"+header)
		for town, n := range []int{1200, 600, 300, 150, 60, 15} {
			p := drawDivergedFrequencies(ancestor, theta)
			counts := make([]int, strings.Count(header, ",")+1)
			for range n {
				counts[getClassIndex(drawGenotype(p))]++
			}
			fmt.Fprintf(out, "town%d", town+1)
			for _, count := range counts {
				fmt.Fprint(out, ",", count)
			}
			fmt.Fprintln(out)
		}
	}
}

func main() {
	bloodGroup := [3][3]int{{0, 2, 0}, {2, 1, 1}, {0, 1, 3}}
	for _, file := range []struct {
		name  string
		write func(*strings.Builder)
	}{
		{"islands.gen", writeIslandsGenepop},
		{"rivers.vcf", writeRiversVCF},
		{"rivers.csv", writeRiverPopulations},
		{"genotypes.csv", newCountTableWriter("AA,AS,SS", []float64{0.88, 0.12}, 0.02, func(a, b int) int { return a + b })},
		{"abo.csv", newCountTableWriter("A,B,AB,O", []float64{0.27, 0.08, 0.65}, 0.01, func(a, b int) int { return bloodGroup[a][b] })},
	} {
		var out strings.Builder
		file.write(&out)
		if err := os.WriteFile(file.name, []byte(out.String()), 0o666); err != nil {
			log.Fatal(err)
		}
	}
}
