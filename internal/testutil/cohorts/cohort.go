// Package cohorts simulates cohorts with known ground truth, for tests. No family is an instance of a model that
// Dirigo fits.
package cohorts

import (
	"fmt"
	"math/rand/v2"

	"github.com/dirigo/dirigo/density"
)

// A Generator draws the next value of one subject.
type Generator func() float64

// An OutlierKind is a type of outlier.
type OutlierKind string

// The kinds. Family.Kinds lists those that a family supports.
const (
	Typical    OutlierKind = ""
	Shift      OutlierKind = "shift"
	Spread     OutlierKind = "spread"
	ExtraMode  OutlierKind = "extra" // a second population
	Tail       OutlierKind = "tail"  // a few extreme values
	Split      OutlierKind = "split" // two modes with about the typical mean and variance
	Reweighted OutlierKind = "mix"   // the typical modes in other proportions
	Skew       OutlierKind = "skew"
)

// A Family is a population of subjects.
type Family struct {
	Name  string
	Kinds []OutlierKind
	// NewGenerator draws a subject. The returned generator keeps using rng.
	NewGenerator func(rng *rand.Rand, kind OutlierKind) Generator
}

// DrawValues draws n values.
func (s Generator) DrawValues(n int) []float64 {
	values := make([]float64, n)
	for i := range values {
		values[i] = s()
	}
	return values
}

// DrawSubject draws n values as a subject.
func (s Generator) DrawSubject(name string, n int) density.Subject {
	sample, err := density.NewSample(s.DrawValues(n))
	if err != nil {
		panic(err) // no family draws a value that is not finite
	}
	return density.Subject{Name: name, Sample: sample}
}

// MapValues returns a generator that applies f to each value.
func (s Generator) MapValues(f func(float64) float64) Generator {
	return func() float64 { return f(s()) }
}

// MixWith returns a generator that draws from other with probability weight, and otherwise from s.
func (s Generator) MixWith(rng *rand.Rand, weight float64, other Generator) Generator {
	return func() float64 {
		if rng.Float64() < weight {
			return other()
		}
		return s()
	}
}

// DrawCohort draws count subjects of one kind, with n values each.
func (f Family) DrawCohort(rng *rand.Rand, kind OutlierKind, subjectCount, n int) []density.Subject {
	subjects := make([]density.Subject, subjectCount)
	for i := range subjects {
		subjects[i] = f.NewGenerator(rng, kind).DrawSubject(fmt.Sprintf("%s%d", kind, i+1), n)
	}
	return subjects
}
