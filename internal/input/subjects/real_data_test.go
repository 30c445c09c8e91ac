package subjects

import (
	"encoding/csv"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/dirigo/dirigo/density"
	"github.com/dirigo/dirigo/internal/input/format/fcs"
	"github.com/dirigo/dirigo/internal/input/schema"
	"github.com/dirigo/dirigo/internal/input/table"
	"github.com/dirigo/dirigo/internal/testutil"
)

func readShared(t *testing.T, layout schema.Layout, names ...string) (*Data, error) {
	t.Helper()
	for i, name := range names {
		names[i] = testutil.GetSharedPath(t, "data/"+name)
	}
	return ReadSubjects(t.Context(), names, table.Options{}, layout)
}

func TestRealFCSFilesMatchOtherReaders(t *testing.T) {
	expectedRows := requireValue(
		csv.NewReader(strings.NewReader(string(requireValue(os.ReadFile(testutil.GetSharedPath(t, "data/fcs-expected.csv")))))).
			ReadAll(),
	)
	if len(expectedRows) < 90 {
		t.Fatalf("only %d rows are expected", len(expectedRows))
	}
	for _, expected := range expectedRows[1:] {
		events := requireValue(
			table.OpenTable(
				t.Context(),
				testutil.GetSharedPath(t, "data/raw/fcs/"+expected[0]),
				table.Options{FCS: fcs.Options{Stored: true}},
			),
		)
		column := requireValue(strconv.Atoi(expected[3])) - 1
		var values []float64
		sum := 0.0
		for events.Next() {
			x, _, err := events.ParseNumber(column)
			requireNoError(t, err)
			values = append(values, x)
			sum += x
		}
		requireNoError(t, events.Err(), events.Close())
		if expected[0] == "0877408774.B08" && column >= 5 {
			// The reference readers drop $P6N after an empty value and shift the later names. These names are correct.
			expected[4] = []string{"FL1-A", "FL4-H", "Time"}[column-5]
		}
		if events.Format != "FCS "+expected[1] || strconv.Itoa(len(values)) != expected[2] ||
			events.Header[column] != expected[4] {
			t.Fatalf("%v: got %s, %d events, %q", expected, events.Format, len(values), events.Header[column])
		}
		for i, actual := range []float64{values[0], values[len(values)-1], slices.Min(values), slices.Max(values), sum / float64(len(values))} {
			x := requireValue(strconv.ParseFloat(expected[5+i], 64))
			if math.Abs(actual-x) > 1e-8*math.Abs(x) {
				t.Errorf("%s, %s: %s = %v, expected %v", expected[0], expected[4], expectedRows[0][5+i], actual, x)
			}
		}
	}
}

func TestRealExportsMatchLongFormatCopies(t *testing.T) {
	formatWithoutNames := func(data *Data, err error) string {
		requireNoError(t, err)
		for i := range data.Cohorts[0].Subjects {
			data.Cohorts[0].Subjects[i].Name = ""
		}
		return formatData(data, nil)
	}
	// The copy holds the Z2's heights, which are a multiple of the counts, rounded.
	counted := requireValue(
		readShared(t, schema.Layout{}, "raw/coulter/lat0um_0_1.=#Z2", "raw/coulter/wt_0min_0_1.=#Z2"),
	)
	for i, scaled := range requireValue(readShared(t, schema.Layout{}, "coulter-z2-cells.csv")).Cohorts[0].Subjects {
		sample := counted.Cohorts[0].Subjects[i].Sample
		scale := scaled.Sample.N() / sample.N()
		matchBin := func(count, height density.Interval) bool {
			return count.Lower == height.Lower && count.Upper == height.Upper &&
				math.Abs(count.Count*scale-height.Count) < 1
		}
		if math.Abs(scale-2.6) > 0.1 ||
			!slices.EqualFunc(slices.Collect(sample.Intervals()), slices.Collect(scaled.Sample.Intervals()), matchBin) {
			t.Errorf(
				"%s: the heights are not the counts times %g, or that is not their step of about 2.6",
				scaled.Name,
				scale,
			)
		}
	}
	checkResult(
		t,
		"Multisizer",
		formatWithoutNames(readShared(t, schema.Layout{}, "raw/coulter/Silikers_test_30_2012-06-14.#M3.CSV")),
		formatWithoutNames(readShared(t, schema.Layout{}, "coulter-multisizer-particles.csv")),
	)
	checkResult(
		t,
		"reaction times",
		formatWithoutNames(readShared(t, schema.Layout{RowPerSubject: true}, "raw/schiz.asc")),
		formatWithoutNames(readShared(t, schema.Layout{}, "belin-rubin.csv")),
	)
}

func TestRealScrapes(t *testing.T) {
	for name, expected := range map[string][2]float64{"kube-apiserver-request-duration.txt": {172, 136}, "traefik.txt": {77, 787_262_719}} {
		subjects := requireValue(readShared(t, schema.Layout{}, "raw/prometheus/"+name)).Cohorts[0].Subjects
		maxCount := 0.0
		for _, s := range subjects {
			maxCount = max(maxCount, s.Sample.N())
		}
		actual := [2]float64{float64(len(subjects)), maxCount}
		if actual != expected {
			t.Errorf("%s: series and largest count are %v, expected %v", name, actual, expected)
		}
	}
}
