package panel_test

import (
	"context"
	"fmt"
	"log"
	"math/rand/v2"

	"github.com/dirigo/dirigo/panel"
)

func ExampleFit() {
	channels := []string{"CD4", "CD8"}
	rng := rand.New(rand.NewPCG(1, 2))
	var subjects []panel.Subject
	for i := range 12 {
		cd8Count := 280 + 4*i
		if i == 11 {
			cd8Count = 800
		}
		var rows [][]float64
		for j := range 1000 {
			cd4, cd8 := 8.0, 1.0
			if j < cd8Count {
				cd4, cd8 = cd8, cd4
			}
			rows = append(rows, []float64{cd4 + rng.NormFloat64(), cd8 + rng.NormFloat64()})
		}
		events, err := panel.NewEvents(channels, rows)
		if err != nil {
			log.Fatal(err)
		}
		subjects = append(subjects, panel.Subject{Name: fmt.Sprint("tube ", i), Events: events})
	}
	result, err := panel.Fit(context.Background(), channels, subjects, panel.Options{NoDensities: true})
	if err != nil {
		log.Fatal(err)
	}
	for _, s := range result.Subjects[10:] {
		fmt.Printf("%s is %s: %s\n", s.Name, s.Verdict, s.Reason)
	}
	// Output:
	// tube 10 is typical: no difference shown
	// tube 11 is unusual: 80% of events are CD8 high, CD4 low (reference 28 to 32%)
}
