package mcmc_test

import (
	"fmt"
	"math/rand/v2"

	"github.com/dirigo/dirigo/mcmc"
)

// R-hat detects a chain whose mean differs from the others'.
func ExampleSummarise() {
	rng := rand.New(rand.NewPCG(1, 2))
	chains := make([][]float64, mcmc.Chains)
	for c := range chains {
		for range 1000 {
			chains[c] = append(chains[c], rng.NormFloat64())
		}
	}
	fmt.Printf("%.1f\n", mcmc.Summarise(chains).RHat)
	for i := range chains[0] {
		chains[0][i] += 2
	}
	fmt.Printf("%.1f\n", mcmc.Summarise(chains).RHat)
	// Output:
	// 1.0
	// 1.3
}
