package gating

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"
)

const (
	scaled          = `transformation-ref="t" `
	compensated     = `compensation-ref="m" `
	logicleFunction = `<logicle T="262144" W="0.5" M="4.5" A="0"/>`
	logFunction     = `<flog T="10000" M="4"/>`
	quadrantGate    = `<QuadrantGate id="q" parent_id="y"><divider id="d" compensation-ref="FCS">
		<fcs-dimension name="X"/><value>3</value><value> 1 </value></divider>
		<Quadrant id="g"><position divider_ref="d" location="1"/></Quadrant></QuadrantGate>`
	ratioGate = `<RectangleGate id="g"><dimension compensation-ref="uncompensated" min="2" max="4">
		<new-dimension transformation-ref="t"/></dimension></RectangleGate>`
)

type eventList = [][3]float64

var (
	halfPlanes    = formatRange("x", "X", `min="0"`) + formatRange("y", "Y", `min="0"`)
	ratioFunction = `<fratio A="2" B="1" C="-1">` + formatChannels("X Y") + "</fratio>"
	wideMatrix    = formatMatrix(false, "X Y Z", []float64{1, 1, 0}, []float64{0, 1, 1})
	rangeOfA      = formatRange("g", "A", compensated+`min="1.99" max="2.01"`)
)

var membershipCases = []struct {
	name, elements  string
	inside, outside eventList
}{
	{
		"half-open range",
		formatRange("g", "X", `min="0" max="2"`),
		eventList{{0}},
		eventList{{2}, {-1e-300}, {math.NaN()}},
	},
	{"alias", formatRange("g", "CD4", `min="-INF" max="2"`), eventList{{-9, 5}}, eventList{{2}}},
	{"quadrant with parent", halfPlanes + quadrantGate, eventList{{1}, {2.9}}, eventList{{0.9}, {3}, {2, -1}}},
	{"and", halfPlanes + formatBoolean("g", "and", "x !y"), eventList{{1, -1}}, eventList{{1, 1}, {-1, -1}}},
	{"or", halfPlanes + formatBoolean("g", "or", "x y"), eventList{{1, -1}, {-1, 1}}, eventList{{-1, -1}}},
	{"not", halfPlanes + formatBoolean("g", "not", "x"), eventList{{-1}}, eventList{{1}}},
	{"not of complement", halfPlanes + formatBoolean("g", "not", "!x"), eventList{{1}}, eventList{{-1}}},
	{
		"polygon boundary", formatPolygon("", 0, 0, 4, 0, 4, 4),
		eventList{{0, 0}, {4, 4}, {2, 2}, {2, 0}, {4, 1}, {3, 1}}, eventList{{1, 2}, {5, 0}, {0, 4}, {1, math.NaN()}},
	},
	{
		"even-odd rule", formatPolygon("", 0, 10, 6, -8, -10, 3, 10, 3, -6, -8),
		eventList{{0, 8}, {7, 2}}, eventList{{0, 0}, {0, -7}},
	},
	{"ellipse boundary", formatEllipse("", 1, 4, 0), eventList{{5, 1}}, eventList{{5.001, 1}, {math.NaN()}}},
	{"rotated ellipse", formatEllipse("", 0, 4, 3), eventList{{3, 3}}, eventList{{3, -3}}},
	{
		"flin", formatTransform("", `<flin T="90" A="10"/>`) + formatRange("g", "X", scaled+`min="0.1" max="0.5"`),
		eventList{{0}, {39.9}}, eventList{{-0.1}, {40}},
	},
	{
		"flog domain", formatTransform("", logFunction) + formatRange("g", "X", scaled+`max="1"`),
		eventList{{0}, {9999}}, eventList{{-1}, {10000}},
	},
	{
		"boundMin", formatTransform(`boundMin="0"`, logFunction) + formatRange("g", "X", scaled+`min="0" max="0.5"`),
		eventList{{-1}, {0}, {0.5}}, eventList{{101}},
	},
	{
		"max at boundMin", formatTransform(`boundMin="0"`, logicleFunction) + formatRange("g", "X", scaled+`max="0"`),
		nil, eventList{{-1e9}, {math.Inf(-1)}},
	},
	{
		"min above boundMax", formatTransform(`boundMax="1"`, logFunction) + formatRange("g", "X", scaled+`min="1.1"`),
		nil, eventList{{1e9}, {math.Inf(1)}},
	},
	{
		"clamped to polygon edge",
		formatTransform(`boundMin="0" boundMax="1"`, logicleFunction) + formatPolygon(scaled, 0, 0, 1, 0, 1, 1),
		eventList{{1e9, 0}, {1e9, 1e9}, {0, -1e9}}, eventList{{0, 1e9}},
	},
	{"fratio", formatTransform("", ratioFunction) + ratioGate, eventList{{3, 1}}, eventList{{5, 1}, {1, -1}, {2, -1}}},
	{
		"bounded fratio",
		formatTransform(`boundMax="3"`, ratioFunction) + ratioGate,
		eventList{{2, -1}},
		eventList{{1, 1}},
	},
	{
		"square matrix", formatMatrix(false, "Y X", []float64{1, 0.5}, []float64{0.25, 1}) + rangeOfA,
		eventList{{5, 3}}, eventList{{3, 5}, {5, 2}},
	},
	{
		"detector name", formatMatrix(false, "Y X", []float64{1, 0.5}, []float64{0.25, 1}) +
			formatRange("g", "Y", compensated+`min="1.99" max="2.01"`),
		eventList{{5, 3}}, eventList{{5, 2}},
	},
	// The residual (1, -1, 1) is orthogonal to both spectra.
	{"least squares", wideMatrix + rangeOfA, eventList{{2, 7, 5}, {3, 6, 6}}, eventList{{2, 8, 5}}},
	{
		"inverted matrix",
		formatMatrix(true, "X Y Z", []float64{1, 0}, []float64{-1, 1}, []float64{2, 0}) + rangeOfA,
		eventList{{1, 3, 2}}, eventList{{2, 3, 2}},
	},
}

func checkMembership(t *testing.T, filter *Filter, inside, outside eventList) {
	t.Helper()
	for i, event := range slices.Concat(inside, outside) {
		if filter.ContainsEvent(event[:]) != (i < len(inside)) {
			t.Errorf("ContainsEvent(%v) is not %t", event, i < len(inside))
		}
		if testing.AllocsPerRun(10, func() { filter.ContainsEvent(event[:]) }) != 0 {
			t.Errorf("ContainsEvent(%v) allocates", event)
		}
	}
}

func TestMembership(t *testing.T) {
	for _, c := range membershipCases {
		t.Run(c.name, func(t *testing.T) { checkMembership(t, bindGate(t, c.elements, nil), c.inside, c.outside) })
	}
}

func TestFileSpillover(t *testing.T) {
	spillover := &Spillover{Channels: []int{2, 0}, Matrix: mat.NewDense(2, 2, []float64{1, 0.5, 0.25, 1})}
	const bounds = `min="3.99" max="4.01" `
	elements := formatRange("g", "X", bounds+`compensation-ref="FCS"`)
	filter := bindGate(t, elements, spillover)
	checkMembership(t, filter, eventList{{5, 0, 3}}, eventList{{4, 0, 3}})
	if !slices.Equal(filter.ListChannels(), []int{0, 2}) {
		t.Errorf("ListChannels() = %v; expected [0 2]", filter.ListChannels())
	}
	for _, uncompensated := range []*Filter{
		bindGate(t, elements, nil),
		bindGate(t, formatRange("g", "X", bounds), spillover),
		bindGate(t, formatRange("g", "Y", bounds+`compensation-ref="FCS"`), spillover),
	} {
		checkMembership(t, uncompensated, eventList{{4, 4, 3}}, eventList{{5, 5, 3}})
	}
}

// Without memoization, this graph needs 2^100 evaluations.
func TestSharedOperandsAreEvaluatedOnce(t *testing.T) {
	elements := formatRange("n0", "X", `min="0"`) + formatBoolean("g", "not", "n100")
	for i := range 100 {
		elements += formatBoolean(fmt.Sprint("n", i+1), "and", fmt.Sprintf("n%d n%[1]d", i))
	}
	checkMembership(t, bindGate(t, elements, nil), eventList{{-1}}, eventList{{1}})
}

func TestSelectionByName(t *testing.T) {
	text := `<?xml version="1.0" encoding="ISO-8859-1"?>` + formatDocument(
		halfPlanes+wideMatrix+formatGate("Rectangle", "g",
			"<custom_info><cytobank><name>\xb5 cells</name></cytobank></custom_info>"+formatDimension("X", `min="1"`)),
	)
	file, err := Parse(strings.NewReader(text))
	requireNoError(t, err)
	if !slices.Equal(file.ListGates(), []GateInfo{{ID: "x"}, {ID: "y"}, {ID: "g", Name: "µ cells"}}) {
		t.Errorf("ListGates() = %v", file.ListGates())
	}
	gate, err := file.SelectGate("µ cells")
	requireNoError(t, err)
	encoded, err := gate.MarshalText()
	requireNoError(t, err)
	if roundTripGate(t, gate).GetName() != "µ cells" || strings.Count(string(encoded), ` id="`) != 1 {
		t.Errorf("expected only the gate µ cells in %s", encoded)
	}
}

func TestErrors(t *testing.T) {
	scaledRange := formatRange("g", "X", scaled+`min="0"`)
	for _, c := range [][2]string{
		{"", "defines no gate"},
		{"<a>", "XML syntax error on line 1"},
		{halfPlanes, `unknown gate "g"; expected one of "x", "y"`},
		{halfPlanes + halfPlanes, `duplicate gate id "x"`},
		{`<PolygonGate id="a" name="g"/><PolygonGate id="b" name="g"/>`, `ambiguous; use one of the ids "a", "b"`},
		{formatBoolean("g", "not", "a") + `<PolygonGate id="a" parent_id="g"/>`, `among the gates "g", "a"`},
		{formatBoolean("g", "not", "a"), `gate "g": unknown gate "a"`},
		{halfPlanes + formatBoolean("g", "not", "x y"), "not has 2 operands"},
		{formatGate("Boolean", "g", ""), "exactly one of and, or and not"},
		{formatGate("Polytope", "g", formatDimension("X", "")), "not a gate type"},
		{strings.Replace(quadrantGate, `_ref="d"`, `_ref="e"`, 1), `unknown divider "e"; expected one of "d"`},
		{formatRange("g", "W", `min="0"`), `unknown channel "W"; expected one of "X", "Y", "Z", "CD4"`},
		{formatRange("g", "CD4", `min="0"`), "matches several channels"},
		{formatRange("g", "X", ""), "neither min nor max"},
		{formatRange("g", "X", `min="NaN"`), `min is "NaN"`},
		{formatPolygon("", 0, 0, 1, 1), "at least 3 vertices"},
		{formatPolygon("", 0, 0, 1, 1, 2, math.Inf(1)), "expected a finite number"},
		{formatEllipse("", 0, 1, 1), "singular"},
		{scaledRange, `unknown transformation "t"`},
		{formatTransform("", ratioFunction) + scaledRange, "must reference an fratio"},
		{formatTransform("", `<biex/>`) + scaledRange, `unknown function "biex"`},
		{formatTransform("", `<flog T="1"/>`) + scaledRange, `M is ""`},
		{formatTransform("", `<hyperlog T="1" W="0" M="4" A="0"/>`) + scaledRange, "W=0"},
		{formatTransform(`boundMin="2" boundMax="1"`, logFunction) + scaledRange, "exceeds boundMax"},
		{rangeOfA, `unknown spectrumMatrix "m"`},
		{formatMatrix(false, "X Y", []float64{1, 2}, []float64{2, 4}) + rangeOfA, "no inverse"},
		{formatMatrix(false, "X Y", []float64{1, 2}, []float64{2}) + rangeOfA, "1 values; expected 2"},
		{wideMatrix + formatRange("g", "X", compensated+`min="0"`), `unknown fluorochrome "X"`},
	} {
		gate, err := selectGate(formatDocument(c[0]), "g")
		if err == nil {
			_, err = gate.Bind(channelNames, []string{"CD4", "CD4"}, nil)
		}
		if err == nil || !strings.Contains(err.Error(), c[1]) {
			t.Errorf("%s: error %v; expected %s", c[0], err, c[1])
		}
	}
}

func TestUnsupportedDocuments(t *testing.T) {
	for text, expected := range map[string]string{
		"a,b\n":        "no XML element",
		"<Workspace/>": `root element is "Workspace"`,
		`<Gating-ML xmlns="http://www.isac-net.org/std/Gating-ML/v1.5/gating"/>`: "namespace",
		strings.Repeat(" ", maxDocumentBytes+1):                                  "limit of 32 MiB",
	} {
		_, err := Parse(strings.NewReader(text))
		if err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("error %v; expected %s", err, expected)
		}
	}
}

// FuzzParse checks that every valid gate round-trips with the same membership.
func FuzzParse(f *testing.F) {
	for _, c := range membershipCases {
		f.Add(formatDocument(c.elements), 1.0, 2.0)
	}
	f.Fuzz(func(t *testing.T, text string, x, y float64) {
		gate, err := selectGate(text, "g")
		if err != nil {
			return
		}
		decoded := roundTripGate(t, gate)
		filter, err := gate.Bind(channelNames, nil, nil)
		if err != nil {
			return
		}
		decodedFilter, err := decoded.Bind(channelNames, nil, nil)
		requireNoError(t, err)
		event := []float64{x, y, x - y}
		if filter.ContainsEvent(event) != decodedFilter.ContainsEvent(event) {
			t.Errorf("the round trip changed ContainsEvent(%v)", event)
		}
	})
}
