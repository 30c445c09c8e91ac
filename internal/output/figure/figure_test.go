package figure

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/dirigo/dirigo/density"
)

func getTickLabels(ticks []Tick) (texts []string) {
	for _, t := range ticks {
		texts = append(texts, t.Label)
	}
	return texts
}

func TestTicksAreRound(t *testing.T) {
	for _, c := range []struct {
		axis     Axis
		expected string
	}{
		{Axis{Min: 0, Max: 1}, "0 0.2 0.4 0.6 0.8 1.0"},
		{Axis{Min: -31, Max: 42}, "−30 −20 −10 0 10 20 30 40"},
		{Axis{Min: 13.79, Max: 14.02}, "13.80 13.85 13.90 13.95 14.00"},
		{Axis{Min: 0, Max: 3.2e9}, "0 5e8 1.0e9 1.5e9 2.0e9 2.5e9 3.0e9"},
		{Axis{Min: 0.0008, Max: 20, Scale: Scale{Kind: density.Log}}, "0.001 0.01 0.1 1 10"},
		{Axis{Min: 180, Max: 1500, Scale: Scale{Kind: density.Log}}, "200 300 500 1000"},
	} {
		actual := strings.Join(getTickLabels(c.axis.computeRoundTicks(7)), " ")
		if actual != c.expected {
			t.Errorf("%+v: got %q, expected %q", c.axis, actual, c.expected)
		}
	}
}

func TestTickLabelsMatchPositions(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		size := math.Pow(10, 24*rng.Float64()-12)
		a := Axis{Min: size * rng.NormFloat64()}
		a.Max = a.Min + size*math.Pow(10, 8*rng.Float64()-5)
		switch rng.IntN(3) {
		case 1:
			a = Axis{Min: size, Max: size * (1 + math.Pow(10, 9*rng.Float64()-3)), Scale: Scale{Kind: density.Log}}
		case 2:
			a.Scale = Scale{
				density.Asinh,
				a.DenormalizePosition(rng.Float64()),
				(a.Max - a.Min) * math.Pow(10, -4*rng.Float64()),
			}
		}
		ticks := a.layOutTicks(7)
		if len(ticks) < 2 || len(ticks) > 12 {
			t.Fatalf("%+v has the ticks %q", a, getTickLabels(ticks))
		}
		for _, tick := range ticks {
			x, err := strconv.ParseFloat(strings.ReplaceAll(tick.Label, "−", "-"), 64)
			if err != nil || math.Abs(a.NormalizeValue(x)-tick.Position) > 1e-4 {
				t.Fatalf("%+v: the label %q is at %v", a, tick.Label, tick.Position)
			}
		}
	}
}

func computeShapes(marks ...Mark) []Shape {
	p := Panel{X: Axis{Max: 1}, Y: Axis{Max: 1}, Marks: marks}
	return p.ComputeLayout(1).Shapes
}

func TestLineIsClippedToPanel(t *testing.T) {
	actual := computeShapes(NewLine([]float64{0, 0.5, 1}, []float64{0, 2, 0}, Style{}))[0].Paths
	expected := [][]Point{{{0, 0}, {0.25, 1}}, {{0.75, 1}, {1, 0}}}
	if !slices.EqualFunc(actual, expected, slices.Equal) {
		t.Errorf("got %v, expected %v", actual, expected)
	}
}

func TestLayoutPointsAreFiniteAndInUnitSquare(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	drawCoordinate := func() float64 {
		return []float64{math.NaN(), math.Inf(1), math.Inf(-1), 1e300, 0, 1, rng.Float64(), rng.Float64(), 3 * rng.NormFloat64()}[rng.IntN(9)]
	}
	pointCount := 0
	for range 2000 {
		m := Mark{Geometry: Geometry(rng.IntN(3))}
		for range rng.IntN(9) {
			m.X, m.Y = append(m.X, drawCoordinate()), append(m.Y, drawCoordinate())
		}
		for _, shape := range computeShapes(m) {
			for _, p := range slices.Concat(shape.Paths...) {
				pointCount++
				if !isInUnitSquare(p) {
					t.Fatalf("%+v gives the point %v", m, p)
				}
			}
		}
	}
	if pointCount < 1000 {
		t.Errorf("%d points remain after clipping, expected at least 1000", pointCount)
	}
}

func TestSimplificationPreservesNarrowPeak(t *testing.T) {
	var m Mark
	for j := range 2001 {
		x := float64(j) / 2000
		m.X, m.Y = append(m.X, x), append(m.Y, 0.9*math.Exp(-(x-0.3)*(x-0.3)/4e-6))
	}
	line := computeShapes(m)[0].Paths[0]
	top := slices.MaxFunc(line, func(p, q Point) int { return int(1e6 * (p[1] - q[1])) })
	if len(line) > 30 || top != (Point{0.3, 0.9}) {
		t.Errorf("%d points, the highest %v", len(line), top)
	}
}
