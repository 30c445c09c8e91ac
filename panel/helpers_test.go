package panel

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/dirigo/dirigo/density"
	"github.com/dirigo/dirigo/internal/numeric/random"
)

// A generator draws subjects from a known two-level mixture. Each population has unit variances.
type generator struct {
	rng         *rand.Rand
	means       [][]float64
	weights     []float64
	correlation float64 // between adjacent channels
	shiftSD     float64 // of a subject's means
	logWeightSD float64
}

// newGenerator returns populations whose means are evenly spaced on a circle in a random plane, with adjacent ones
// distance apart.
func newGenerator(seed uint64, dimension int, distance float64, weights ...float64) *generator {
	g := &generator{
		rng:         random.NewStream(seed, "test"),
		weights:     weights,
		correlation: 0.3,
		shiftSD:     0.1,
		logWeightSD: 0.2,
	}
	first, second := make([]float64, dimension), make([]float64, dimension)
	for c := range first {
		first[c], second[c] = g.rng.NormFloat64(), g.rng.NormFloat64()
	}
	floats.Scale(1/floats.Norm(first, 2), first)
	floats.AddScaled(second, -floats.Dot(first, second), first)
	floats.Scale(1/floats.Norm(second, 2), second)
	step := 2 * math.Pi / float64(len(weights))
	radius := distance / 2 / math.Sin(step/2)
	for k := range weights {
		mean := make([]float64, dimension)
		floats.AddScaled(mean, radius*math.Cos(float64(k)*step), first)
		floats.AddScaled(mean, radius*math.Sin(float64(k)*step), second)
		g.means = append(g.means, mean)
	}
	return g
}

func (g *generator) getChannels() (channels []string) {
	for c := range g.means[0] {
		channels = append(channels, fmt.Sprint("CD", c+1))
	}
	return channels
}

// drawRows returns one subject's events and its true shares.
func (g *generator) drawRows(count int) (rows [][]float64, shares []float64) {
	var means [][]float64
	for k, weight := range g.weights {
		shares = append(shares, weight*math.Exp(g.logWeightSD*g.rng.NormFloat64()))
		means = append(means, nil)
		for _, mean := range g.means[k] {
			means[k] = append(means[k], mean+g.shiftSD*g.rng.NormFloat64())
		}
	}
	floats.Scale(1/floats.Sum(shares), shares)
	for range count {
		k := 0
		for u := g.rng.Float64() - shares[0]; u > 0 && k < len(shares)-1; u -= shares[k] {
			k++
		}
		row, noise := make([]float64, len(means[k])), g.rng.NormFloat64()
		for c := range row {
			noise = g.correlation*noise + math.Sqrt(1-g.correlation*g.correlation)*g.rng.NormFloat64()
			row[c] = means[k][c] + noise
		}
		rows = append(rows, row)
	}
	return rows, shares
}

// drawSubjects returns subjects named prefix0, prefix1 and so on. modify, if not nil, changes each one's events.
func (g *generator) drawSubjects(
	t testing.TB,
	prefix string,
	subjectCount, eventCount int,
	modify func(rows [][]float64),
) (subjects []Subject) {
	for i := range subjectCount {
		rows, _ := g.drawRows(eventCount)
		if modify != nil {
			modify(rows)
		}
		subjects = append(subjects, newSubject(t, fmt.Sprint(prefix, i), g.getChannels(), rows))
	}
	return subjects
}

func newSubject(t testing.TB, name string, channels []string, rows [][]float64) Subject {
	t.Helper()
	events, err := NewEvents(channels, rows)
	if err != nil {
		t.Fatal(err)
	}
	return Subject{Name: name, Events: events}
}

// newOptions skips the samplers. If referencePrefix is not empty, it selects the references by name.
func newOptions(referencePrefix string) (opts Options) {
	opts.NoDensities = true
	if referencePrefix != "" {
		opts.Reference = func(s density.Subject) bool { return strings.HasPrefix(s.Name, referencePrefix) }
	}
	return opts
}

func fitSubjects(t testing.TB, channels []string, subjects []Subject, opts Options) *Result {
	t.Helper()
	result, err := Fit(t.Context(), channels, subjects, opts)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// fitJointModel fits the joint model alone, on the automatic scales.
func fitJointModel(t testing.TB, channels []string, subjects []Subject) *Model {
	t.Helper()
	isReference := make([]bool, len(subjects))
	for i := range isReference {
		isReference[i] = true
	}
	m, _, err := fitModel(t.Context(), channels, subjects, isReference, Options{})
	if err != nil {
		t.Fatal(err)
	}
	return m
}
