package panel

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/dirigo/dirigo/internal/testutil"
	"github.com/dirigo/dirigo/screen"
)

// newDiagonalGenerator returns two populations, at (0, 0) and (6, 6).
func newDiagonalGenerator(seed uint64) *generator {
	g := newGenerator(seed, 2, 1, 0.6, 0.4)
	g.means = [][]float64{{0, 0}, {6, 6}}
	return g
}

// addJointPopulation exchanges CD2 between pairs of events, 10% of them in all. No channel's values change.
func addJointPopulation(rows [][]float64) {
	for i := 0; i < len(rows)/10; i += 2 {
		rows[i][1], rows[i+1][1] = rows[i+1][1], rows[i][1]
	}
}

// addBlasts moves 20% of the events to (6, 0).
func addBlasts(rows [][]float64) {
	for _, row := range rows[:len(rows)/5] {
		row[0], row[1] = 6+row[0]/20, row[1]/20
	}
}

func assertUnusualByPrefix(t *testing.T, result *Result, prefix string) {
	t.Helper()
	for _, s := range result.Subjects {
		if (s.Verdict == screen.Unusual) != strings.HasPrefix(s.Name, prefix) {
			t.Errorf("%s is %s, with p = %.2g and scores %.1f", s.Name, s.Verdict, s.PValue, s.test.Scores)
		}
	}
}

func TestFindsPopulationThatNoChannelShows(t *testing.T) {
	g := newDiagonalGenerator(1)
	subjects := slices.Concat(
		g.drawSubjects(t, "reference", 15, 1000, nil), g.drawSubjects(t, "typical", 2, 1000, nil),
		g.drawSubjects(t, "odd", 1, 1000, addJointPopulation), g.drawSubjects(t, "odd blasts", 1, 1000, addBlasts),
	)
	result := fitSubjects(t, g.getChannels(), subjects, newOptions("reference"))
	assertUnusualByPrefix(t, result, "odd")
	for c, fit := range result.Fits {
		if fit.Subjects[17].Verdict != screen.Typical {
			t.Errorf("channel %d alone finds the subject %s", c, fit.Subjects[17].Verdict)
		}
	}
	reason := result.Subjects[18].Reason
	if !strings.HasPrefix(
		reason,
		"20% of events are outside the usual populations, centered on CD1 high, CD2 low (reference ",
	) {
		t.Errorf("the reason is %q", reason)
	}
	projection, err := result.Project(18, 500)
	if err != nil {
		t.Fatal(err)
	}
	for i, dot := range projection.Dots {
		isBlast := projection.X.Values[int(dot.X*63)] > 5.5 && projection.Y.Values[int(dot.Y*63)] < 0.5
		if isBlast && !dot.Unusual {
			t.Fatalf("dot %d, %+v, is not marked", i, dot)
		}
	}
	markedCount := len(slices.DeleteFunc(projection.Dots, func(dot Dot) bool { return !dot.Unusual }))
	testutil.AssertProportion(t, "marked dots", markedCount, 500, 0.2)
}

func TestSimilarOutliersDoNotMaskEachOther(t *testing.T) {
	for _, outlierCount := range []int{1, 4, 8} {
		g := newDiagonalGenerator(2)
		subjects := slices.Concat(
			g.drawSubjects(t, "typical", 20-outlierCount, 1000, nil),
			g.drawSubjects(t, "odd", outlierCount, 1000, addJointPopulation),
		)
		t.Run(fmt.Sprint(outlierCount, " of 20"), func(t *testing.T) {
			assertUnusualByPrefix(t, fitSubjects(t, g.getChannels(), subjects, newOptions("")), "odd")
		})
	}
}

func TestFalseAlarmsAtAnyEventCount(t *testing.T) {
	const level, newCount = 0.05, 25
	eventCounts, cohortCount := []int{20, 400, 2000}, testutil.SelectSize(2, 20)
	for _, referenceCount := range []int{3, 8, 25} {
		alarmCounts := make([]int, len(eventCounts))
		for seed := range cohortCount {
			g := newGenerator(uint64(seed), 3, 5, 0.6, 0.3, 0.1)
			model := fitSubjects(
				t,
				g.getChannels(),
				g.drawSubjects(t, "s", referenceCount, 400, nil),
				newOptions(""),
			).Model
			for j, eventCount := range eventCounts {
				result, err := model.Score(
					t.Context(),
					g.drawSubjects(t, "new", newCount, eventCount, nil),
					ScoreOptions{},
				)
				if err != nil {
					t.Fatal(err)
				}
				alarmCounts[j] += len(
					slices.DeleteFunc(result.Subjects, func(s SubjectResult) bool { return s.PValue > level }),
				)
			}
		}
		for j, alarmCount := range alarmCounts {
			label := fmt.Sprintf("%d references, %d events", referenceCount, eventCounts[j])
			t.Logf("%s: %.3f", label, float64(alarmCount)/float64(cohortCount*newCount))
			testutil.AssertProportionAtMost(t, label, alarmCount, cohortCount*newCount, level)
		}
	}
}

func TestVerdictsWithLittleData(t *testing.T) {
	g := newDiagonalGenerator(3)
	subjects := slices.Concat(
		g.drawSubjects(t, "reference", 6, 300, nil),
		g.drawSubjects(t, "tiny", 1, 3, nil),
		[]Subject{{Name: "empty"}},
	)
	result := fitSubjects(t, g.getChannels(), subjects, newOptions("reference"))
	if result.Subjects[6].Verdict != screen.TooLittleData || result.Subjects[7].Verdict != screen.NoData {
		t.Errorf("the verdicts are %q and %q", result.Subjects[6].Verdict, result.Subjects[7].Verdict)
	}
	for count := 1; count <= 2; count++ {
		for _, s := range fitSubjects(t, g.getChannels(), subjects[:count], newOptions("")).Subjects {
			expected := fitSubjects(t, g.getChannels()[:1], subjects[:count], newOptions("")).Fits[0].Subjects[0].Verdict
			if s.Verdict != expected {
				t.Errorf("among %d subjects the verdict is %q, expected %q", count, s.Verdict, expected)
			}
		}
	}
}

func TestDirectionAndMinEffect(t *testing.T) {
	g := newDiagonalGenerator(4)
	model := fitSubjects(t, g.getChannels(), g.drawSubjects(t, "s", 12, 500, nil), newOptions("")).Model
	raised := g.drawSubjects(t, "raised", 1, 500, func(rows [][]float64) {
		for _, row := range rows {
			row[1] += 3
		}
	})
	for settings, expected := range map[screen.VerdictOptions]screen.Verdict{
		{Direction: screen.Higher}: screen.Unusual, {Direction: screen.Lower}: screen.Typical,
		{MinEffect: screen.Effect{Size: 1}}: screen.Unusual, {MinEffect: screen.Effect{Size: 20}}: screen.Typical,
	} {
		result, err := model.Score(t.Context(), raised, ScoreOptions{VerdictOptions: settings})
		if err != nil {
			t.Fatal(err)
		}
		if result.Subjects[0].Verdict != expected {
			t.Errorf("with %+v the verdict is %q, expected %q", settings, result.Subjects[0].Verdict, expected)
		}
	}
}

func TestOneStrayEventIsNotUnusual(t *testing.T) {
	g := newDiagonalGenerator(5)
	g.means[1] = []float64{12, 12}
	stray := g.drawSubjects(t, "stray", 1, 2000, func(rows [][]float64) { rows[0] = []float64{12, 0} })
	subjects := append(g.drawSubjects(t, "reference", 15, 2000, nil), stray...)
	assertUnusualByPrefix(t, fitSubjects(t, g.getChannels(), subjects, newOptions("reference")), "none")
}
