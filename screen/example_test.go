package screen_test

import (
	"bytes"
	"context"
	"fmt"
	"log"
	"math/rand/v2"

	"github.com/dirigo/dirigo/density"
	"github.com/dirigo/dirigo/screen"
)

// tube simulates 300 cell volumes.
func tube(rng *rand.Rand, name string, mean float64) density.Subject {
	values := make([]float64, 300)
	own := mean + 2*rng.NormFloat64()
	for i := range values {
		values[i] = own + 11*rng.NormFloat64()
	}
	sample, err := density.NewSample(values)
	if err != nil {
		log.Fatal(err)
	}
	return density.Subject{Name: name, Sample: sample}
}

// Fit a healthy reference set, save it, and score new subjects against it.
func Example() {
	ctx := context.Background()
	rng := rand.New(rand.NewPCG(1, 2))
	var healthy []density.Subject
	for i := range 20 {
		healthy = append(healthy, tube(rng, fmt.Sprint("donor ", i), 90))
	}
	fit, err := screen.Fit(ctx, healthy, screen.Options{})
	if err != nil {
		log.Fatal(err)
	}
	var file bytes.Buffer
	if err := screen.Save(&file, fit.Model); err != nil {
		log.Fatal(err)
	}

	models, err := screen.Load(&file)
	if err != nil {
		log.Fatal(err)
	}
	today, err := models[0].Score(ctx, []density.Subject{tube(rng, "A", 90), tube(rng, "B", 68)}, screen.ScoreOptions{})
	if err != nil {
		log.Fatal(err)
	}
	for _, s := range today.Subjects {
		fmt.Println(s.Name, s.Verdict)
	}
	// Output:
	// A typical
	// B unusual
}
