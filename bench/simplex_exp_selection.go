package main

import (
	"context"
	"fmt"
	"slices"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/dirigo/dirigo/internal/numeric/random"
	"github.com/dirigo/dirigo/simplex"
)

func (b *harness) timeHighDimensionalSelection() error {
	printTableHeader("exp(sigma H) at m = 1,000: ms for the normalizer and all means, and for the whole posterior",
		"Alphas", "sigma = -5000", "-200", "+200", "+5000", "Whole, -5000", "Whole, +5000")
	for _, size := range []float64{0.01, 1, 2, 100, 1e6} {
		for _, spread := range []string{"equal", "all different"} {
			if !b.isRowSelected("wide " + spread) {
				continue
			}
			alpha := slices.Repeat([]float64{size}, 1000)
			cells := []any{fmt.Sprintf("%g, %s", size, spread)}
			if spread != "equal" {
				floats.Mul(alpha, floats.Span(make([]float64, 1000), 0.5, 1.5))
			}
			for _, sigma := range []float64{-5000, -200, 200, 5000} {
				seconds, err := measureMinSeconds(func() error { return computeSummaries(alpha, sigma, false) })
				cells = append(cells, 1e3*seconds)
				if err != nil {
					return err
				}
			}
			for _, sigma := range []float64{-5000, 5000} {
				start := time.Now()
				if err := computeSummaries(alpha, sigma, true); err != nil {
					return err
				}
				cells = append(cells, 1e3*time.Since(start).Seconds())
			}
			printTableRow(cells...)
		}
	}
	return nil
}

// computeSummaries computes the normalizer and the means, and with includeQuantiles also the covariance and
// three quantiles of each coordinate.
func computeSummaries(alpha []float64, sigma float64, includeQuantiles bool) error {
	d, err := simplex.New(alpha, simplex.ExpSelection(sigma))
	if err != nil {
		return err
	}
	d.Mean()
	if includeQuantiles {
		d.Covariance()
		_, err = d.Quantiles(0.025, 0.5, 0.975)
	}
	return err
}

// timeSelectionFits times the joint estimate of alpha and sigma from counts, once each.
func (b *harness) timeSelectionFits() error {
	printTableHeader(
		"Fitting exp(sigma H) to counts, 100 in a row: seconds",
		"Rows x categories",
		"True sigma = -300",
		"0",
		"+60",
	)
	for _, size := range [][2]int{{50, 4}, {30, 30}, {300, 30}} {
		name := fmt.Sprint(size[0], " x ", size[1])
		if !b.isRowSelected("sigma " + name) {
			continue
		}
		cells := []any{name}
		for _, sigma := range []float64{-300, 0, 60} {
			truth, err := simplex.New(makeLinearAlphas(size[1]), simplex.ExpSelection(sigma))
			if err != nil {
				return err
			}
			rng := random.NewStream(1, name)
			rows := make([][]float64, size[0])
			sampler := truth.Sampler(rng)
			src := random.NewSource(rng)
			for k := range rows {
				rows[k] = make([]float64, size[1])
				src.DrawMultinomial(rows[k], 100, sampler.Draw(nil))
			}
			start := time.Now()
			if _, err := simplex.FitCounts(
				context.Background(),
				rows,
				simplex.FitOptions{Tilt: simplex.ExpSelection(0), FreeSigma: true, Threads: 1},
			); err != nil {
				return err
			}
			cells = append(cells, time.Since(start).Seconds())
		}
		printTableRow(cells...)
	}
	return nil
}
