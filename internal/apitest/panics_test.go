package apitest

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"runtime"
	"runtime/debug"
	"strings"
	"testing"

	"github.com/dirigo/dirigo/density"
	"github.com/dirigo/dirigo/internal/numeric/random"
	"github.com/dirigo/dirigo/internal/testutil"
	"github.com/dirigo/dirigo/mcmc"
	"github.com/dirigo/dirigo/popgen"
	"github.com/dirigo/dirigo/simplex"
)

// apiFuzzer calls functions with random edge-case arguments, and then calls the methods of their results.
type apiFuzzer struct {
	*testing.T
	rng        *rand.Rand
	candidates map[reflect.Type][]any
	reported   map[string]bool
}

func addCandidates[T any](c *apiFuzzer, values ...T) {
	for _, v := range values {
		c.candidates[reflect.TypeFor[T]()] = append(c.candidates[reflect.TypeFor[T]()], v)
	}
}

func newAPIFuzzer(t *testing.T, name string) *apiFuzzer {
	c := &apiFuzzer{t, random.NewStream(1, name), map[reflect.Type][]any{}, map[string]bool{}}
	nan, inf := math.NaN(), math.Inf(1)
	addCandidates[context.Context](c, t.Context())
	addCandidates(c, nil, c.rng)
	addCandidates(c, false, false, true)
	addCandidates[uint64](c, 0, math.MaxUint64)
	addCandidates(c, 0, 0, -1, 1, 2, 7, math.MinInt)
	addCandidates(c, 0, 0, 0.5, 0.95, 1, -1, 3, nan, inf, -inf, 5e-324, math.MaxFloat64)
	addCandidates(
		c,
		"",
		"A",
		"\xff",
		">",
		popgen.ABO,
		"A>A",
		"p1",
		"p9",
		"p0",
		"1/0",
		"log(",
		"0",
		"box:",
		"box:0..1,1..0",
		"powers:nan",
		"selection:nan",
	)
	addCandidates(
		c,
		nil,
		nil,
		[]float64{},
		[]float64{1},
		[]float64{0, 0},
		[]float64{1, 0},
		[]float64{1, 1},
		[]float64{0.5, 0.5},
		[]float64{2, 5},
		[]float64{nan, 1},
		[]float64{inf, 1},
		[]float64{-1, 2},
		[]float64{1e-100, 1e18},
		[]float64{0, 1, 2},
	)
	addCandidates(
		c,
		nil,
		[][]float64{{}},
		[][]float64{nil, {1, 2}},
		[][]float64{{1}},
		[][]float64{{0, 0}},
		[][]float64{{1, 2}},
		[][]float64{{nan, 1}, {1, inf}},
		[][]float64{
			{3, 0},
			{0, 4},
		},
		[][]float64{{3, 0}, {5, 0}},
		[][]float64{{1, 1}, {1, 1}},
		[][]float64{{9, 1}, {2, 7}, {0, 0}},
		[][]float64{{9, 1}, {2, 7}, {4, 4}},
	)
	addCandidates(
		c,
		nil,
		[]int{0, 0, 0, 0},
		[]int{0, 0, 0, 5},
		[]int{-1, 2, 3, 4},
		[]int{math.MaxInt, math.MaxInt, 0, 1},
	)
	addCandidates(
		c,
		nil,
		[][]int{nil},
		[][]int{{0, 0}},
		[][]int{{3, 0}},
		[][]int{{-1, 2}},
		[][]int{{1, 2, 3}},
		[][]int{{4, 0, 1, 2}},
		[][]int{{0, 0, 0, 0}},
		[][]int{{math.MaxInt, 1, 1}},
	)
	addCandidates(
		c,
		nil,
		[]string{""},
		[]string{"one"},
		[]string{"A", "A"},
		[]string{"/", "./."},
		[]string{"AA", "AS", "SS"},
		[]string{"A", "B", "AB", "O"},
	)
	addCandidates(c, nil, func([]float64) float64 { return nan }, func([]float64) float64 { return 0 })
	addCandidates(
		c,
		nil,
		nil,
		nil,
		simplex.None(),
		simplex.Ordered(),
		simplex.Selection(-1),
		simplex.Selection(inf),
		simplex.Selection(nan),
		simplex.ExpSelection(0),
		simplex.ExpSelection(
			nan,
		),
		simplex.Powers(),
		simplex.Polynomial(),
		simplex.Polynomial(simplex.Term{}),
		simplex.Box(nil, []float64{1}),
		simplex.Func(nil),
	)
	return c
}

// generateValue returns a random candidate of type t, or else builds a value from the candidates of its
// elements or fields.
func (c *apiFuzzer) generateValue(t reflect.Type) reflect.Value {
	v := reflect.New(t).Elem()
	candidates := c.candidates[t]
	if candidates != nil {
		candidate := candidates[c.rng.IntN(len(candidates))]
		if candidate != nil {
			v.Set(reflect.ValueOf(candidate))
		}
		return v
	}
	switch t.Kind() {
	case reflect.Slice:
		for range c.rng.IntN(3) {
			v = reflect.Append(v, c.generateValue(t.Elem()))
		}
	case reflect.Pointer:
		if c.rng.IntN(2) == 0 {
			v = reflect.New(t.Elem())
		}
	case reflect.Struct:
		for field, fieldValue := range v.Fields() {
			if field.IsExported() && c.rng.IntN(2) == 0 {
				fieldValue.Set(c.generateValue(field.Type))
			}
		}
	}
	return v
}

func (c *apiFuzzer) callFunction(name string, f reflect.Value, depth int) {
	var args []reflect.Value
	for t := range f.Type().Ins() {
		args = append(args, c.generateValue(t))
	}
	defer func() {
		panicValue := recover()
		if panicValue != nil && !c.reported[name] {
			_, trace, _ := strings.Cut(string(debug.Stack()), "\npanic(")
			c.Errorf("%s: %v\nwith %+v\n%.700s", name, panicValue, formatArguments(args), trace)
			c.reported[name] = true
		}
	}()
	call := f.Call
	if f.Type().IsVariadic() {
		call = f.CallSlice
	}
	results := call(args)
	n := len(results)
	if n > 0 && results[n-1].Type() == reflect.TypeFor[error]() && !results[n-1].IsNil() {
		return
	}
	for _, result := range results {
		c.callMethods(result, depth-1)
	}
}

func formatArguments(args []reflect.Value) (texts []string) {
	for _, arg := range args {
		texts = append(texts, fmt.Sprintf("%+v", arg))
	}
	return texts
}

func (c *apiFuzzer) callMethods(v reflect.Value, depth int) {
	kind := v.Kind()
	if depth == 0 || (kind == reflect.Pointer || kind == reflect.Interface) && v.IsNil() {
		return
	}
	for method, f := range v.Methods() {
		name := v.Type().String() + "." + method.Name
		if method.IsExported() {
			c.callFunction(name, f, depth)
		}
	}
}

func TestEdgeCaseArgumentsDoNotPanic(t *testing.T) {
	abo, err := popgen.NewPhenotypes([]string{"A", "B", "AB", "O"}, popgen.ABO)
	if err != nil {
		t.Fatal(err)
	}
	for _, f := range []any{
		simplex.New, simplex.NewSeeded, simplex.FitCounts, simplex.FitFrequencies, simplex.ExpLogNormalizers,
		simplex.Box, simplex.Formula, simplex.Func, simplex.ParseTilt, simplex.Polynomial, simplex.Powers, simplex.Selection, simplex.ExpSelection,
		popgen.AreGenotypes, popgen.FromGenotypes, popgen.NewPhenotypes, popgen.Neutrality, popgen.Selection, popgen.HiddenFrequencies,
		density.NewSample, density.Survey, mcmc.Summarise,
	} {
		name := runtime.FuncForPC(reflect.ValueOf(f).Pointer()).Name()
		t.Run(name[strings.LastIndex(name, "/")+1:], func(t *testing.T) {
			c := newAPIFuzzer(t, name)
			addCandidates(
				c,
				simplex.HierarchicalOptions{MaxIterations: 1},
				simplex.HierarchicalOptions{MaxIterations: 30},
				simplex.HierarchicalOptions{Total: math.NaN()},
			)
			one := []string{"one"}
			addCandidates(
				c,
				popgen.Locus{},
				popgen.Locus{Samples: one},
				popgen.Locus{Samples: one, Counts: [][]int{nil}},
				popgen.Locus{
					Phenotypes: abo,
				},
				popgen.Locus{Phenotypes: &popgen.Phenotypes{}},
				popgen.Locus{Alleles: one},
				popgen.Locus{Samples: one, Alleles: one, Counts: [][]int{{3}}},
				popgen.Locus{Samples: one, Alleles: []string{"a", "b"}, Counts: [][]int{{0, 0}}},
				popgen.Locus{Samples: one, Phenotypes: abo, Counts: [][]int{{0, 0, 0, 0}}},
				popgen.Locus{Samples: []string{"", ""}, Phenotypes: abo, Counts: [][]int{{0, 0, 0, 1}, {0, 0, 0, 0}}},
			)
			for range testutil.SelectSize(150, 1500) {
				c.callFunction(name, reflect.ValueOf(f), 3)
			}
		})
	}
}

func TestZeroValuesDoNotPanic(t *testing.T) {
	c := newAPIFuzzer(t, "zero values")
	for range 50 {
		for _, zero := range []any{
			new(simplex.Dist), new(simplex.Sampler), new(simplex.Fit), new(simplex.Hierarchy), new(simplex.CellError),
			new(popgen.Phenotypes), popgen.LocusTests{Tests: []*popgen.Test{nil}}, new(popgen.Hidden),
			new(density.Builder), new(density.Sample), mcmc.Diagnostics{}, mcmc.Summary{},
		} {
			c.callMethods(reflect.ValueOf(zero), 3)
		}
	}
}
