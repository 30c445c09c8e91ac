package main

import (
	"fmt"
	"io"
	"log"
	"os/exec"
	"strings"

	"github.com/dirigo/dirigo/internal/numeric/random"
)

// adonisScript tests each term given the others, on the Euclidean distances between 100 quantiles, which are
// proportional to Wasserstein distances. Its arguments are the table, the formula and the number of permutations.
const adonisScript = `a <- commandArgs(TRUE); d <- read.csv(a[1])
q <- do.call(rbind, tapply(d$value, d$subject, quantile, (1:100 - 0.5) / 100))
x <- d[match(rownames(q), d$subject), ]; distances <- dist(q)
print(vegan::adonis2(as.formula(paste("distances ~", a[2])), x, by = "margin", permutations = as.integer(a[3])))`

var regressionColumns = strings.Fields("x1 x2 x3 x4 x5 x6 x7 x8 x9")

// generateRegressionTable generates subjects with 100 values each and nine covariates, of which the first shifts them.
func (b *harness) generateRegressionTable(subjectCount int) (string, error) {
	return b.generateInput(fmt.Sprintf("regression_%d.csv", subjectCount), func(w io.Writer) error {
		fmt.Fprintf(w, "subject,%s,value\n", strings.Join(regressionColumns, ","))
		rng := random.NewStream(1, "regression")
		for i := range subjectCount {
			prefix, location := fmt.Sprint("s", i), rng.NormFloat64()
			for k := range regressionColumns {
				x := rng.NormFloat64()
				prefix += fmt.Sprintf(",%.3f", x)
				if k == 0 {
					location += 0.3 * x
				}
			}
			for range 100 {
				fmt.Fprintf(w, "%s,%.3f\n", prefix, 100+location+3*rng.NormFloat64())
			}
		}
		return nil
	})
}

// runRegressionSuite times density regress as the subjects grow, and vegan::adonis2 on the smallest table.
func runRegressionSuite(b *harness) error {
	printTableHeader("Regression: 9 terms, 9,999 permutations", "Program", "Subjects", "CPU s", "Wall s", "Peak MB")
	formula := strings.Join(regressionColumns, "+")
	for _, c := range []struct {
		name         string
		subjectCount int
	}{{"density regress", 400}, {"density regress", 1600}, {"density regress", 6400}, {"vegan::adonis2", 400}} {
		if !b.isRowSelected(fmt.Sprintf("%s %d", c.name, c.subjectCount)) {
			continue
		}
		path, err := b.generateRegressionTable(c.subjectCount)
		if err != nil {
			return err
		}
		var usage processUsage
		if c.name == "density regress" {
			usage, err = b.runDirigo("density", "regress", path, "--value", "value", "--terms", formula, "--csv")
			if err != nil {
				return err
			}
		} else {
			script := strings.ReplaceAll(adonisScript, "\n", "; ")
			usage, err = measureProcess(exec.Command(b.getRscriptPath(false), "-e", script, path, formula, "9999"))
			if err != nil {
				log.Printf("the peer %s is absent: %v", c.name, err)
				continue
			}
		}
		printTableRow("`"+c.name+"`", c.subjectCount, usage.cpuSeconds, usage.wallSeconds, usage.peakMB)
	}
	return nil
}
