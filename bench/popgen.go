package main

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"log"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"time"

	"github.com/dirigo/dirigo/internal/input/genotype"
	"github.com/dirigo/dirigo/internal/input/table"
	"github.com/dirigo/dirigo/internal/numeric/random"
)

func runPopgenSuite(b *harness) error {
	data := filepath.Join(filepath.Dir(b.peersDirectory), "data")
	genomes := filepath.Join(data, "raw", "vcf", "1000g-chr1-11697036-11836540.vcf.gz")
	small, err1 := b.simulateVCF(2_000, 500, true)
	medium, err2 := b.simulateVCF(20_000, 500, false)
	large, err3 := b.simulateVCF(200_000, 500, false)
	populations, err4 := b.generateInput("popgen-populations.csv", func(w io.Writer) error {
		for i := range 500 {
			fmt.Fprintf(w, "i%d,p%d\n", i, i%10)
		}
		return nil
	})
	alleles, err5 := b.generateInput("popgen-300-alleles.csv", func(w io.Writer) error {
		fmt.Fprintln(w, "population,allele,count")
		for i := range 300 {
			fmt.Fprintf(w, "one,a%d,%d\n", i, 1+300/(i+1))
		}
		return nil
	})
	if err := cmp.Or(err1, err2, err3, err4, err5); err != nil {
		return err
	}
	printTableHeader("The whole command", "Job", "CPU, s", "Wall, s", "Peak MB")
	for _, c := range []struct {
		name string
		args []string
	}{
		{"selection HLA", []string{"selection", filepath.Join(data, "hla-solberg.csv"), "--sample", "population", "--category", "allele", "--count", "count", "--by", "locus"}},
		{"selection one sample, 300 alleles", []string{"selection", alleles}},
		{"selection 1000 Genomes, 26 populations", []string{"selection", genomes, "--populations", filepath.Join(data, "1000g-populations.csv")}},
		{"selection 1000 Genomes, one sample", []string{"selection", genomes}},
		{"tests 1000 Genomes, 26 populations", []string{"selection", genomes, "--populations", filepath.Join(data, "1000g-populations.csv"), "--no-sigma"}},
		{"fit 1000 Genomes, 26 populations", []string{"fit", genomes, "--populations", filepath.Join(data, "1000g-populations.csv")}},
		{"tests 20,000 sites, 10 populations", []string{"selection", medium, "--populations", populations, "--no-sigma"}},
		{"tests 200,000 sites, 10 populations", []string{"selection", large, "--populations", populations, "--no-sigma"}},
		{"selection 20,000 sites, 10 populations", []string{"selection", medium, "--populations", populations}},
		{"selection 200,000 sites, 10 populations", []string{"selection", large, "--populations", populations}},
	} {
		if b.isRowSelected(c.name) && checkFileExists(c.args[1]) {
			cmd := exec.Command(b.dirigoPath, append(append([]string{"simplex"}, c.args...), "--json")...)
			cmd.Stdout = io.Discard
			usage, err := measureProcess(cmd)
			if err != nil {
				return err
			}
			printTableRow(c.name, usage.cpuSeconds, usage.wallSeconds, usage.peakMB)
		}
	}
	// Counting comes last: it runs in this process, whose peak memory later child processes would inherit.
	printTableHeader("Counting alleles, on one core", "File", "Dirigo, s", "bcftools, s", "Ratio")
	for _, c := range []struct{ name, path string }{
		{"count 1000 Genomes, 4,296 x 2,504, bgzip", genomes}, {"count 2,000 x 500, GT:AD:DP:GQ:PL", small},
		{"count 20,000 x 500", medium}, {"count 200,000 x 500", large},
	} {
		if b.isRowSelected(c.name) && checkFileExists(c.path) {
			if err := b.timeCounting(c.name, c.path); err != nil {
				return err
			}
		}
	}
	return nil
}

func checkFileExists(path string) bool {
	_, err := os.Stat(path)
	if err != nil {
		log.Printf("%s is absent", filepath.Base(path))
	}
	return err == nil
}

// timeCounting prints the minimum of three timings each for Dirigo and bcftools. The fill-AN-AC plugin
// is the fastest way to count alleles from GT with bcftools; parsing dominates its time.
func (b *harness) timeCounting(name, path string) error {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	dirigoResult, peerResult := math.Inf(1), math.Inf(1)
	for range 3 {
		start := time.Now()
		text, err := table.OpenText(context.Background(), path, table.Options{})
		if err != nil {
			return err
		}
		_, err = genotype.ReadVCF(text, nil, false)
		if err := cmp.Or(err, text.Close()); err != nil {
			return err
		}
		dirigoResult = min(dirigoResult, time.Since(start).Seconds())
		peer := exec.Command("bcftools", "+fill-AN-AC", "-Ou", "-o", os.DevNull, path)
		usage, err := measureProcess(peer)
		if err != nil {
			log.Printf("the peer bcftools is absent: %v", err)
			printTableRow(name, dirigoResult, "absent", "")
			return nil
		}
		peerResult = min(peerResult, usage.wallSeconds)
	}
	printTableRow(name, dirigoResult, peerResult, peerResult/dirigoResult)
	return nil
}

// simulateVCF writes sites with the neutral spectrum 1/p, in ten populations at θ = 0.05, with one
// genotype in a hundred missing.
func (b *harness) simulateVCF(sites, individuals int, withDepths bool) (string, error) {
	return b.generateInput(fmt.Sprintf("popgen-%dx%d.vcf", sites, individuals), func(w io.Writer) error {
		rng := random.NewStream(1, "vcf")
		keys := "GT"
		depths := ""
		fmt.Fprint(w, "##fileformat=VCFv4.2\n##contig=<ID=1>\n")
		for _, key := range [][3]string{{"GT", "1", "String"}, {"AD", "R", "Integer"}, {"DP", "1", "Integer"}, {"GQ", "1", "Integer"}, {"PL", "G", "Integer"}} {
			fmt.Fprintf(w, "##FORMAT=<ID=%s,Number=%s,Type=%s,Description=\"\">\n", key[0], key[1], key[2])
		}
		if withDepths {
			keys = "GT:AD:DP:GQ:PL"
			depths = ":14,12:26:99:310,0,425"
		}
		fmt.Fprint(w, "#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT")
		for i := range individuals {
			fmt.Fprintf(w, "\ti%d", i)
		}
		var line bytes.Buffer
		for site := range sites {
			var p [10]float64
			ancestor := math.Pow(1000, -rng.Float64())
			for j := range p {
				p[j] = random.NewSource(rng).DrawBeta(19*ancestor, 19*(1-ancestor)+1e-9).X
			}
			fmt.Fprintf(&line, "\n1\t%d\t.\tA\tG\t.\tPASS\t.\t%s", 100*(site+1), keys)
			for i := range individuals {
				copies := 0
				for range 2 {
					if rng.Float64() < p[i%len(p)] {
						copies++
					}
				}
				if rng.IntN(100) == 0 {
					copies = 3
				}
				line.WriteString([]string{"\t0/0", "\t0/1", "\t1/1", "\t./."}[copies])
				line.WriteString(depths)
			}
			_, _ = line.WriteTo(w) // the buffered writer keeps its first error
		}
		fmt.Fprintln(w)
		return nil
	})
}
