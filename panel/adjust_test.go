package panel

import (
	"bytes"
	"fmt"
	"slices"
	"testing"

	"github.com/dirigo/dirigo/density"
	"github.com/dirigo/dirigo/screen"
)

// labelSubjects gives the subjects one attribute.
func labelSubjects(subjects []Subject, column, value string) []Subject {
	for i := range subjects {
		subjects[i].Attributes = map[string]string{column: value}
	}
	return subjects
}

// newAffineChange returns a function that multiplies every value by gain, and then adds offset.
func newAffineChange(gain, offset float64) func([][]float64) {
	return func(rows [][]float64) {
		for _, row := range rows {
			for c := range row {
				row[c] = gain*row[c] + offset
			}
		}
	}
}

func TestPanelAdjustsForBatches(t *testing.T) {
	g := newGenerator(1, 3, 5, 0.6, 0.4)
	drawBatch := func(prefix, batch string, count int, gain, offset float64) []Subject {
		return labelSubjects(g.drawSubjects(t, prefix, count, 500, newAffineChange(gain, offset)), "batch", batch)
	}
	opts := newOptions("reference")
	opts.Scale, opts.Design.Covariates = density.Linear, []string{"batch"}
	references := slices.Concat(drawBatch("referenceA", "A", 20, 1, 0), drawBatch("referenceB", "B", 8, 1.2, 2))
	var file bytes.Buffer
	if err := Save(&file, fitSubjects(t, g.getChannels(), references, opts).Model); err != nil {
		t.Fatal(err)
	}
	models, err := Load(&file)
	if err != nil {
		t.Fatal(err)
	}
	subjects := slices.Concat(
		drawBatch("unanchored", "D", 1, 1, 0),
		drawBatch("shifted", "C", 1, 1.5, 0),
		drawBatch(
			"referenceC",
			"C",
			5,
			1.5,
			-4,
		),
		drawBatch("newB", "B", 10, 1.2, 2),
		drawBatch("newC", "C", 10, 1.5, -4),
	)
	result, err := models[0].Score(t.Context(), subjects, ScoreOptions{Controls: opts.Reference})
	if err != nil {
		t.Fatal(err)
	}
	expected := slices.Concat(
		[]screen.Verdict{screen.TooFewSubjects, screen.Unusual}, slices.Repeat([]screen.Verdict{screen.Typical}, 25),
	)
	for i, s := range result.Subjects {
		if s.Verdict != expected[i] {
			t.Errorf("%s is %s with p = %v (%s), expected %s", s.Name, s.Verdict, s.PValue, s.Reason, expected[i])
		}
	}
}

func TestPanelCountsReplicatesOnce(t *testing.T) {
	g := newGenerator(1, 3, 5, 0.6, 0.4)
	var subjects []Subject
	for donor := range 15 {
		subjects = append(
			subjects,
			labelSubjects(g.drawSubjects(t, "tube", 2, 500, nil), "donor", fmt.Sprint(donor))...)
	}
	// One outlying donor has most of the tubes.
	subjects = append(
		subjects,
		labelSubjects(g.drawSubjects(t, "outlying", 35, 500, newAffineChange(1, 3)), "donor", "x")...)
	opts := newOptions("")
	opts.Design.Unit = "donor"
	for i, s := range fitSubjects(t, g.getChannels(), subjects, opts).Subjects {
		// Benjamini and Hochberg's procedure admits moderate p-values beside so many discoveries.
		if i >= 30 && s.Verdict != screen.Unusual || i < 30 && s.PValue < 0.05/30 {
			t.Errorf("a tube of donor %s is %s, with p = %v", s.Attributes["donor"], s.Verdict, s.PValue)
		}
	}
}
