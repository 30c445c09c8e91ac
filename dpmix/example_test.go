package dpmix_test

import (
	"context"
	"fmt"
	"log"
	"math/rand/v2"

	"github.com/dirigo/dirigo/density"
	"github.com/dirigo/dirigo/dpmix"
)

// A single subject gets a one-level fit. This one is known only by its histogram.
func ExampleFit() {
	var b density.Builder
	for i, count := range []float64{20, 140, 340, 340, 140, 20} {
		if err := b.AddInterval(70+10*float64(i), 80+10*float64(i), count); err != nil {
			log.Fatal(err)
		}
	}
	result, err := dpmix.Fit(context.Background(), []density.Subject{{Sample: b.Sample()}}, dpmix.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("converged: %v, median: %.0f\n", result.Diagnostics.Converged, result.Subjects[0].Quantiles[4])
	// Output: converged: true, median: 100
}

// A draw from a Dirichlet process whose base distribution is the standard normal.
func ExampleSticks() {
	rng := rand.New(rand.NewPCG(1, 2))
	draw := map[float64]float64{}
	total := 0.0
	for weight, remaining := range dpmix.Sticks(rng, 5) {
		draw[rng.NormFloat64()] = weight
		total += weight
		if remaining < 1e-6 {
			break
		}
	}
	fmt.Printf("%.4f\n", total)
	// Output: 1.0000
}
