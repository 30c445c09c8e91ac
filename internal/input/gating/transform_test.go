package gating

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
)

// computeReferenceInverse evaluates the specification's B (logicle) or EH (hyperlog), reflected about x1.
func computeReferenceInverse(isHyperlog bool, top, width, decades, extra, y float64) float64 {
	w, x2, b := width/(decades+extra), extra/(decades+extra), (decades+extra)*math.Ln10
	x1, x0 := x2+w, x2+2*w
	lower, d := 0.0, b
	for range 200 {
		middle := (lower + d) / 2
		if 2*math.Log(middle/b)+w*(b+middle) > 0 {
			d = middle
		} else {
			lower = middle
		}
	}
	evaluate := func(y float64) float64 {
		if isHyperlog {
			return math.Exp(b*y) + math.Exp(b*x0)/w*y
		}
		return math.Exp(b*y) - math.Exp(x0*(b+d)-d*y)
	}
	return math.Copysign(top*(evaluate(x1+math.Abs(y-x1))-evaluate(x1))/(evaluate(1)-evaluate(x1)), y-x1)
}

func TestBiexponentialMatchesDefinition(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for i := range 60 {
		isHyperlog, top, decades := i%2 == 1, math.Pow(10, 7*random.Float64()), 1+7*random.Float64()
		width := decades / 2 * random.Float64()
		if i%10 == 0 {
			width = 0
		}
		extra := -width + (decades-width)*random.Float64()
		s := newBiexponential(isHyperlog, top, width, decades, extra)
		s.buildTable()
		if !(s.tolerance < 1e-6) {
			t.Errorf("case %d: tolerance = %g", i, s.tolerance)
		}
		for range 500 {
			y := 3*random.Float64() - 1
			x := computeReferenceInverse(isHyperlog, top, width, decades, extra, y)
			exact, approximate := s.solveScale(x), s.interpolateScale(x)
			if !(math.Abs(exact-y) < 1e-12 && math.Abs(approximate-exact) <= s.tolerance) {
				t.Fatalf("case %d, x = %g: solved %v, interpolated %v; expected %v", i, x, exact, approximate, y)
			}
		}
	}
}

func TestAsinhMatchesDefinition(t *testing.T) {
	x := 1000 * math.Sinh((0.7*5-1)*math.Ln10) / math.Sinh(4*math.Ln10)
	elements := formatTransform("", `<fasinh T="1000" M="4" A="1"/>`) + formatRange("g", "X", scaled+`min="0.7"`)
	checkMembership(t, bindGate(t, elements, nil), eventList{{x + 1e-9}}, eventList{{x - 1e-9}})
}

func TestLogRangeIsHalfOpenAtPowersOfTen(t *testing.T) {
	for exponent := range 8 {
		bounds := fmt.Sprintf(`min="%g" max="%g"`, float64(exponent)/8, float64(exponent+1)/8)
		filter := bindGate(t, formatTransform("", `<flog T="1e8" M="8"/>`)+formatRange("g", "X", scaled+bounds), nil)
		checkMembership(t, filter, eventList{{math.Pow10(exponent)}}, eventList{{math.Pow10(exponent + 1)}})
	}
}

// The events are closer to the boundary than the table's error, so they need the exact transform.
func TestEventsNearTransformedBoundary(t *testing.T) {
	const margin = 1e-12
	transformation := formatTransform("", logicleFunction)
	createEvents := func(x, y float64) eventList {
		return eventList{{
			computeReferenceInverse(false, 262144, 0.5, 4.5, 0, x),
			computeReferenceInverse(false, 262144, 0.5, 4.5, 0, y),
		}}
	}
	polygon := bindGate(t, transformation+formatPolygon(scaled, 0, 0, 1, 0, 1, 0.7), nil)
	circle := bindGate(t, transformation+formatEllipse(scaled, 0.5, 0.04, 0), nil)
	for i := range 200 {
		x := (float64(i) + 0.5) / 200
		checkMembership(t, polygon, createEvents(x, 0.7*x-margin), createEvents(x, 0.7*x+margin))
		sine, cosine := math.Sincos(2 * math.Pi * x)
		checkMembership(t, circle, createEvents(0.5+(0.4-margin)*cosine, 0.5+(0.4-margin)*sine),
			createEvents(0.5+(0.4+margin)*cosine, 0.5+(0.4+margin)*sine))
	}
}

func BenchmarkContainsEvent(b *testing.B) {
	random := rand.New(rand.NewPCG(1, 2))
	events := make(eventList, 1<<16)
	for i := range events {
		events[i] = [3]float64{math.Exp(12 * random.Float64()), math.Exp(12 * random.Float64())}
	}
	for _, c := range [][2]string{
		{"range", formatRange("g", "X", scaled+`min="0.3" max="0.7"`)},
		{"polygon", formatPolygon(scaled, 0, 0.3, 0.5, 0, 1, 0.3, 1, 0.7, 0.5, 1, 0, 0.7)},
		{"ellipse", formatEllipse(scaled, 0.5, 0.04, 0.01)},
	} {
		b.Run(c[0], func(b *testing.B) {
			filter := bindGate(b, formatTransform("", logicleFunction)+c[1], nil)
			for i := 0; b.Loop(); i++ {
				filter.ContainsEvent(events[i&(1<<16-1)][:])
			}
		})
	}
}
