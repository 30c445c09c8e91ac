package screen_test

import (
	"errors"
	"slices"
	"testing"

	"github.com/dirigo/dirigo/internal/numeric/random"
	"github.com/dirigo/dirigo/internal/numeric/special"
	"github.com/dirigo/dirigo/internal/testutil/cohorts"
	"github.com/dirigo/dirigo/screen"
)

func TestFitGroupsAdjustsAcrossGroups(t *testing.T) {
	rng := random.NewStream(1, "groups")
	groups := []screen.Group{
		{Name: "red", Subjects: cohorts.RedCells.DrawCohort(rng, cohorts.Typical, 8, 100)},
		{Name: "white", Subjects: cohorts.WhiteCells.DrawCohort(rng, cohorts.Typical, 8, 100)},
	}
	opts := screen.Options{NoDensities: true}
	results, err := screen.FitGroups(t.Context(), groups, opts)
	if err != nil {
		t.Fatal(err)
	}
	var pValues, qValues []float64
	for _, subject := range slices.Concat(results[0].Subjects, results[1].Subjects) {
		pValues = append(pValues, subject.PValue)
		qValues = append(qValues, subject.QValue)
	}
	expected := special.AdjustBenjaminiHochberg(pValues)
	if !slices.Equal(qValues, expected) {
		t.Errorf("got q-values %v, expected %v", qValues, expected)
	}

	_, err = screen.FitGroups(t.Context(), append(groups, screen.Group{Name: "empty"}), opts)
	if groupErr, ok := errors.AsType[*screen.GroupError](err); !ok || groupErr.Index != 2 {
		t.Errorf("got %v, expected a GroupError with index 2", err)
	}
	_, err = screen.ScoreGroups(t.Context(), nil, groups, screen.ScoreOptions{})
	if err == nil {
		t.Error("expected an error for 0 models and 2 groups")
	}
}
