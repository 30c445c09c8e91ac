package main

import (
	"fmt"
	"io"
	"math"
	"path/filepath"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/dirigo/dirigo/internal/numeric/random"
	"github.com/dirigo/dirigo/internal/testutil/cohorts"
)

// generateCohort generates a table of subjectCount subjects with 100 values each, from a trimodal density.
func (b *harness) generateCohort(subjectCount int) (string, error) {
	return b.generateInput(fmt.Sprintf("cohort_%d.csv", subjectCount), func(w io.Writer) error {
		fmt.Fprintln(w, "subject,value")
		rng := random.NewStream(uint64(subjectCount), "growth")
		for i := range subjectCount {
			for _, x := range cohorts.WhiteCells.NewGenerator(rng, cohorts.Typical).DrawValues(100) {
				fmt.Fprintf(w, "s%d,%.3f\n", i, x)
			}
		}
		return nil
	})
}

// generateHistograms generates a table of 20 normal subjects with an expected n values each, in 200 bins.
func (b *harness) generateHistograms(n float64) (string, error) {
	return b.generateInput(fmt.Sprintf("histograms_%g.csv", n), func(w io.Writer) error {
		fmt.Fprintln(w, "subject,lower,upper,count")
		rng := random.NewStream(1, "histograms")
		for i := range 20 {
			truth := distuv.Normal{Mu: 100 + 3*rng.NormFloat64(), Sigma: 10 * math.Exp(0.1*rng.NormFloat64())}
			for x := 0.0; x < 200; x++ {
				fmt.Fprintf(w, "s%d,%v,%v,%d\n", i, x, x+1, random.DrawPoisson(rng, n*(truth.CDF(x+1)-truth.CDF(x))))
			}
		}
		return nil
	})
}

// runGrowthSuite times the density commands as their input grows.
func runGrowthSuite(b *harness) error {
	printTableHeader("Densities: growth", "Command", "Subjects", "Values each", "CPU s", "Wall s", "Peak MB")
	model := filepath.Join(b.workDirectory, "cohort.dirigo")
	for _, c := range []struct {
		name     string
		subjects int
		n        float64
		args     []string
	}{
		{"fit --no-verdicts", 100, 100, []string{"fit", "--no-verdicts"}},
		{"fit --no-verdicts", 1000, 100, []string{"fit", "--no-verdicts"}},
		{"fit --no-verdicts", 10_000, 100, []string{"fit", "--no-verdicts"}},
		{"fit --no-verdicts --threads 1", 1000, 100, []string{"fit", "--no-verdicts", "--threads", "1"}},
		{"fit --save", 100, 100, []string{"fit", "--save", model}},
		{"fit", 1000, 100, []string{"fit"}},
		{"score", 1000, 100, []string{"score", model}},
		{"score", 10_000, 100, []string{"score", model}},
		{"fit, counts", 20, 1e3, []string{"fit"}},
		{"fit, counts", 20, 1e6, []string{"fit"}},
		{"fit, counts", 20, 1e9, []string{"fit"}},
	} {
		if !b.isRowSelected(fmt.Sprintf("%s %d", c.name, c.subjects)) {
			continue
		}
		path, err := b.generateCohort(c.subjects)
		if c.n > 100 {
			path, err = b.generateHistograms(c.n)
		}
		if err != nil {
			return err
		}
		usage, err := b.runDirigo(append(append([]string{"density"}, c.args...), path, "--csv")...)
		if err != nil {
			return err
		}
		printTableRow("`"+c.name+"`", c.subjects, c.n, usage.cpuSeconds, usage.wallSeconds, usage.peakMB)
	}
	return nil
}
