package panel

import (
	"bytes"
	"context"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/dirigo/dirigo/internal/testutil"
	"github.com/dirigo/dirigo/screen"
)

func assertErrorContains(t *testing.T, err error, expected string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), expected) {
		t.Errorf("the error is %v, expected one that contains %q", err, expected)
	}
}

// buildWithSource returns events that keep only a sample of rows, and read *rows again when they are fitted.
func buildWithSource(t *testing.T, channels []string, rows *[][]float64) *Events {
	t.Helper()
	source := func(_ context.Context, add func([]float64) error) error {
		for _, row := range *rows {
			if err := add(row); err != nil {
				return err
			}
		}
		return nil
	}
	builder, err := NewBuilder(channels, source)
	if err != nil {
		t.Fatal(err)
	}
	if err := source(t.Context(), builder.Add); err != nil {
		t.Fatal(err)
	}
	return builder.Build()
}

func TestResultsIgnoreOrderNamesSeedAndThreads(t *testing.T) {
	g := newDiagonalGenerator(1)
	var subjects, shuffled []Subject
	for i, eventCount := range []int{40000, 500, 500, 700, 900, 500} { // the first exceeds the sample
		rows, _ := g.drawRows(eventCount)
		subjects = append(subjects, newSubject(t, fmt.Sprint(i), g.getChannels(), rows))
		g.rng.Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
		shuffled = slices.Insert(
			shuffled,
			0,
			Subject{Name: fmt.Sprint("other", -i), Events: buildWithSource(t, g.getChannels(), &rows)},
		)
	}
	opts := newOptions("")
	expected := fitSubjects(t, g.getChannels(), subjects, opts)
	opts.Seed, opts.Threads = 99, 1
	actual := fitSubjects(t, g.getChannels(), shuffled, opts)
	for i, s := range expected.Subjects {
		j := len(subjects) - 1 - i
		testutil.AssertRelativeError(t, "p-value", actual.Subjects[j].PValue, s.PValue, 1e-9)
		for k, population := range expected.Populations {
			if actual.Populations[k].Shares[j] != population.Shares[i] {
				t.Errorf(
					"subject %d has the shares %+v and %+v",
					i,
					actual.Populations[k].Shares[j],
					population.Shares[i],
				)
			}
		}
	}
}

func TestEveryEventCountsTowardsShares(t *testing.T) {
	g := newDiagonalGenerator(1)
	g.means[1] = []float64{12, 12}
	model := fitSubjects(t, g.getChannels(), g.drawSubjects(t, "s", 5, 500, nil), newOptions("")).Model
	rows, _ := g.drawRows(100000)
	subjects := []Subject{{Name: "large", Events: buildWithSource(t, g.getChannels(), &rows)}}
	result, err := model.Score(t.Context(), subjects, ScoreOptions{})
	if err != nil {
		t.Fatal(err)
	}
	highCount := len(slices.DeleteFunc(slices.Clone(rows), func(row []float64) bool { return row[0]+row[1] < 12 }))
	actual := result.Populations[1].Shares[0].Estimate * float64(len(rows))
	// A sample of 16,384 events would be off by about 350.
	if math.Abs(actual-float64(highCount)) > 20 || len(subjects[0].Events.sample) != 2*16384 {
		t.Errorf(
			"counted %v events, expected %d; the sample has %d values",
			actual,
			highCount,
			len(subjects[0].Events.sample),
		)
	}
	rows = rows[1:]
	_, err = model.Score(t.Context(), subjects, ScoreOptions{})
	assertErrorContains(t, err, `subject "large" had 100000 events, and has 99999`)
}

func TestSampleKeepsRepeatedEventsInProportion(t *testing.T) {
	rows := slices.Concat(slices.Repeat([][]float64{{0}}, 90000), slices.Repeat([][]float64{{1}}, 10000))
	prefix := newSubject(t, "s", []string{"x"}, rows).Events.sample[:2000]
	testutil.AssertProportion(
		t,
		"ones",
		len(slices.DeleteFunc(prefix, func(x float64) bool { return x == 0 })),
		2000,
		0.1,
	)
}

func TestSavedModelScoresAsTheFitDid(t *testing.T) {
	g := newDiagonalGenerator(1)
	subjects := slices.Concat(g.drawSubjects(t, "reference", 8, 400, nil), g.drawSubjects(t, "new", 1, 400, addBlasts))
	fit := fitSubjects(t, g.getChannels(), subjects, newOptions("reference"))
	fit.Model.Labels = map[string]string{"gate": "Lymphocytes"}
	var file, densityFile bytes.Buffer
	if Save(&file, fit.Model) != nil || screen.Save(&densityFile, fit.Fits[0].Model) != nil {
		t.Fatal("saving failed")
	}
	for expected, text := range map[Kind]string{PanelKind: file.String(), DensityKind: densityFile.String()} {
		actual, err := ReadKind(strings.NewReader(text))
		if actual != expected {
			t.Errorf("the kind is %q (%v), expected %q", actual, err, expected)
		}
	}
	_, err := Load(&densityFile)
	assertErrorContains(t, err, "not a panel")
	_, err = Load(strings.NewReader(strings.Replace(file.String(), "CD1", "CD9", 1)))
	assertErrorContains(t, err, "damaged")
	models, err := Load(&file)
	if err != nil {
		t.Fatal(err)
	}
	scored, err := models[0].Score(t.Context(), subjects[8:], ScoreOptions{})
	if err != nil {
		t.Fatal(err)
	}
	if !reflect.DeepEqual(scored.Subjects, fit.Subjects[8:]) ||
		scored.Populations[1].Shares[0] != fit.Populations[1].Shares[8] ||
		models[0].Labels["gate"] != "Lymphocytes" {
		t.Errorf("scored %+v, expected %+v", scored.Subjects, fit.Subjects[8:])
	}
}

func TestCompareFindsThePopulationsThatDiffer(t *testing.T) {
	g := newGenerator(1, 2, 8, 0.55, 0.35, 0.1)
	g.logWeightSD = 0.1
	first := Group{"before", g.drawSubjects(t, "s", 8, 1000, nil)}
	g.weights = []float64{0.55, 0.25, 0.2}
	second := Group{"after", g.drawSubjects(t, "s", 8, 1000, nil)}
	slices.Reverse(second.Subjects)
	opts := CompareOptions{Paired: true, NoDistances: true}
	for range 2 {
		comparison, err := Compare(t.Context(), g.getChannels(), first, second, opts)
		if err != nil {
			t.Fatal(err)
		}
		for k, expected := range []float64{0, -0.1, 0.1} {
			p := comparison.Populations[k]
			if (p.QValue <= 0.01) != (expected != 0) || comparison.PValue > 0.01 {
				t.Errorf("paired %v: %+v, with the overall p-value %v", opts.Paired, p, comparison.PValue)
			}
			testutil.AssertWithinStandardErrors(t, p.Name, p.Difference, expected, (p.Upper-p.Lower)/4.5)
		}
		opts.Paired, second.Subjects = false, g.drawSubjects(t, "other", 8, 1000, nil)
	}
}

func TestBadInputIsAnError(t *testing.T) {
	g := newDiagonalGenerator(1)
	subjects := append(g.drawSubjects(t, "s", 3, 50, nil), newSubject(t, "P07", []string{"CD1"}, [][]float64{{1}}))
	_, err := Fit(t.Context(), g.getChannels(), subjects, newOptions(""))
	assertErrorContains(t, err, `subject "P07" has no channel "CD2"`)
	_, err = Fit(t.Context(), []string{"CD1", "CD1"}, subjects, newOptions(""))
	assertErrorContains(t, err, `"CD1" is listed twice`)
	_, err = Fit(t.Context(), g.getChannels(), subjects[:3], newOptions("absent"))
	assertErrorContains(t, err, "no subject is a reference")
	_, err = NewEvents(g.getChannels(), [][]float64{{1, 2}, {1, math.NaN()}})
	assertErrorContains(t, err, `rows[1]: the value NaN in channel "CD2"`)
	_, err = new(Model).Score(t.Context(), subjects, ScoreOptions{})
	assertErrorContains(t, err, "not been fitted")
	assertErrorContains(t, new(Builder).Add([]float64{1}), "1 values for 0 channels")
}
