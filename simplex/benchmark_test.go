package simplex

import (
	"fmt"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/dirigo/dirigo/internal/numeric/random"
)

func buildLinearAlpha(m int) []float64 { return floats.Span(make([]float64, m), 0.5, 5) }

func BenchmarkFit(b *testing.B) {
	for _, c := range []struct {
		rows, m int
		trials  float64
		tilt    Tilt
	}{
		{50, 3, 0, None()}, {100_000, 10, 0, None()}, {2000, 1000, 0, None()}, {100, 10, 100, None()}, {10_000, 100, 1000, None()},
		{50, 3, 0, Selection(0)}, {1000, 50, 200, Selection(0)}, {50, 3, 0, ExpSelection(0)}, {50, 4, 100, ExpSelection(0)}, {30, 30, 100, ExpSelection(0)},
	} {
		b.Run(fmt.Sprint(c), func(b *testing.B) {
			rows := simulateRows(
				random.NewStream(1, "speed"),
				requireValue(New(buildLinearAlpha(c.m), nil)),
				c.rows,
				c.trials,
			)
			for b.Loop() {
				requireValue(
					fitRows(
						b.Context(),
						rows,
						c.trials > 0,
						FitOptions{Tilt: c.tilt, FreeSigma: c.tilt != None(), Threads: 1},
					),
				)
			}
		})
	}
}

func BenchmarkDraw(b *testing.B) {
	for _, m := range []int{3, 20, 100} {
		for _, tilt := range []Tilt{None(), Selection(5), ExpSelection(-20), ExpSelection(10)} {
			b.Run(fmt.Sprint(m, tilt), func(b *testing.B) {
				s := requireValue(New(buildLinearAlpha(m), tilt)).Sampler(nil)
				p := make([]float64, m)
				for b.Loop() {
					s.Draw(p)
				}
			})
		}
	}
}

func BenchmarkHighDimensionalExpSelection(b *testing.B) {
	for _, sigma := range []float64{-5000, 5000} {
		for _, scale := range []float64{0.004, 1, 1e3, 1e6} {
			b.Run(fmt.Sprint(sigma, scale), func(b *testing.B) {
				alpha := slices.Clone(buildLinearAlpha(1000))
				floats.Scale(scale, alpha)
				for b.Loop() {
					requireValue(New(alpha, ExpSelection(sigma))).Mean()
				}
			})
		}
	}
}
