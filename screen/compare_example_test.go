package screen_test

import (
	"context"
	"fmt"
	"log"
	"math"
	"math/rand/v2"

	"github.com/dirigo/dirigo/density"
	"github.com/dirigo/dirigo/screen"
)

func ExampleCompare() {
	// Twelve people a group, with the same median response time. The tired ones vary more.
	rng := rand.New(rand.NewPCG(1, 2))
	newGroup := func(name string, spread float64) screen.Group {
		g := screen.Group{Name: name}
		for i := range 12 {
			median := 500 + 40*rng.NormFloat64()
			times := make([]float64, 200)
			for j := range times {
				times[j] = median * math.Exp(spread*rng.NormFloat64())
			}
			sample, err := density.NewSample(times)
			if err != nil {
				log.Fatal(err)
			}
			g.Subjects = append(g.Subjects, density.Subject{Name: fmt.Sprint(name, i), Sample: sample})
		}
		return g
	}
	c, err := screen.Compare(
		context.Background(),
		newGroup("rested", 0.15),
		newGroup("tired", 0.3),
		screen.CompareOptions{NoDistances: true},
	)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(c.PValue < 0.001, c.Aspect)
	fmt.Println("slower at the ninth decile:", c.Quantiles[8].Lower > 0)
	// Output:
	// true spread
	// slower at the ninth decile: true
}
