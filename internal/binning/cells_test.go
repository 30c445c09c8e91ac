package binning

import (
	"math"
	"testing"

	"github.com/dirigo/dirigo/density"
	"github.com/dirigo/dirigo/internal/numeric/random"
	"github.com/dirigo/dirigo/internal/preprocess"
	"github.com/dirigo/dirigo/internal/testutil/cohorts"
)

func TestCellsPreserveEffectiveCount(t *testing.T) {
	rng := random.NewStream(1, "cells")
	rounded := cohorts.NewLogNormal(rng, 300, 0.5).MapValues(math.Round)
	var repeated density.Builder
	for _, x := range rounded.DrawValues(200) {
		if err := repeated.AddCount(x, 6); err != nil {
			t.Fatal(err)
		}
	}
	subjects := []density.Subject{
		rounded.DrawSubject("few", 7),
		rounded.DrawSubject("many", 50_000),
		rounded.MapValues(func(x float64) float64 { return min(x, 500) }).
			DrawSubject("deadline", 900),
		{Sample: repeated.Sample()},
	}
	preprocessor, data, err := preprocess.New(subjects, density.Auto, density.Limits{})
	if err != nil {
		t.Fatal(err)
	}
	for i, expected := range []int{7, 50_000, 900, 200} {
		c := NewCells(preprocessor, data[i])
		total := 0.0
		for _, count := range c.DistributeSpans() {
			total += count
		}
		if c.N != expected || math.Abs(total-float64(expected)) > 1e-6 || c.ScaleCounts(5).N != 5 {
			t.Errorf("subject %d has %d values, and its cells %v; expected %d", i, c.N, total, expected)
		}
	}
}
