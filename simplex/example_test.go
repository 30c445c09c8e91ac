package simplex_test

import (
	"context"
	"fmt"
	"log"
	"math"

	"github.com/dirigo/dirigo/simplex"
)

func Example() {
	prior, err := simplex.New([]float64{1, 1}, simplex.Selection(-1))
	if err != nil {
		log.Fatal(err)
	}
	posterior, logMarginal, err := prior.Observe([]float64{5, 2})
	if err != nil {
		log.Fatal(err)
	}
	interval, err := posterior.Quantiles(0.025, 0.975)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf(
		"p1 = %.4f (%.4f to %.4f), log marginal %.4f\n",
		posterior.Mean()[0],
		interval[0][0],
		interval[1][0],
		logMarginal,
	)
	// Output: p1 = 0.6364 (0.3475 to 0.8784), log marginal -1.8971
}

func ExampleDist_Sampler() {
	d, err := simplex.New([]float64{1, 2, 3}, simplex.Ordered())
	if err != nil {
		log.Fatal(err)
	}
	p := d.Sampler(nil).Draw(nil)
	fmt.Println(p[0] >= p[1] && p[1] >= p[2])
	// Output: true
}

func ExampleFitCounts() {
	rows := [][]float64{{18, 2, 5}, {9, 9, 7}, {20, 0, 5}, {6, 4, 15}, {14, 8, 3}}
	fit, err := simplex.FitCounts(
		context.Background(),
		rows,
		simplex.FitOptions{Tilt: simplex.Selection(0), FreeSigma: true},
	)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("sigma is identified:", fit.SigmaIdentified)
	// Output: sigma is identified: false
}

func ExampleFormula() {
	tilt, err := simplex.Formula("(p1 - p2)^2")
	if err != nil {
		log.Fatal(err)
	}
	d, err := simplex.New([]float64{2, 1}, tilt)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s: %.2f\n", d.Method(), d.Mean())
	// Output: exact: mixture of Dirichlets: [0.80 0.20]
}

// After 20 copies of one allele and none of the other, the chance that the next is the first again.
func ExampleDist_LogMarginal() {
	posterior, err := simplex.New([]float64{1 + 20, 1}, simplex.Selection(-1))
	if err != nil {
		log.Fatal(err)
	}
	logP, err := posterior.LogMarginal([]float64{1, 0})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.4f\n", math.Exp(logP))
	// Output: 0.9167
}
