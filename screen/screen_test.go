package screen

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/dirigo/dirigo/density"
	"github.com/dirigo/dirigo/internal/numeric/random"
	"github.com/dirigo/dirigo/internal/testutil/cohorts"
)

// fitBriefly fits with 50 iterations, since no verdict depends on the sampler.
func fitBriefly(t *testing.T, subjects []density.Subject, reference func(density.Subject) bool) *Result {
	t.Helper()
	var opts Options
	opts.MaxIterations = 50
	opts.Reference = reference
	r, err := Fit(t.Context(), subjects, opts)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestTooFewSubjectsVerdict(t *testing.T) {
	subjects := []density.Subject{
		newNormalSubject("a", 100, 10),
		newNormalSubject("b", 101, 10),
		newNormalSubject("c", 99, 10),
		newNormalSubject("d", 102, 10),
		newNormalSubject("e", 98, 10),
	}
	for count, expected := range map[int]Verdict{1: TooFewSubjects, 2: TooFewSubjects, 4: TooFewSubjects, 5: Typical} {
		r := fitBriefly(t, subjects[:count], nil)
		warned := strings.Contains(strings.Join(r.Warnings, " "), "give 5 or more")
		s := r.Subjects[0]
		if s.Verdict != expected || !(s.PValue > 0.05) || warned != (count == 2 || count == 4) {
			t.Errorf("%d subjects: %+v, %q", count, s.Finding, r.Warnings)
		}
	}
	far := fitBriefly(t, append(subjects[:3:3], newNormalSubject("far", 300, 10)), nil).Subjects[3]
	if far.Verdict != Unusual {
		t.Errorf("a subject 20 standard deviations from three others: %+v", far.Finding)
	}
	s := fitBriefly(t, subjects[:3], func(s density.Subject) bool { return s.Name != "a" }).Subjects[0]
	if s.Verdict != Typical {
		t.Errorf("against two references: %+v", s.Finding)
	}
}

func TestScoreAgreesWithNamedReferences(t *testing.T) {
	rng := random.NewStream(1, "agree")
	subjects := append(
		cohorts.RedCells.DrawCohort(rng, cohorts.Tail, 1, 300),
		cohorts.RedCells.DrawCohort(rng, cohorts.Typical, 13, 300)...)
	fit := fitBriefly(t, subjects, func(s density.Subject) bool { return s.Name != "13" })
	var opts ScoreOptions
	opts.MaxIterations = 50
	scored, err := fit.Model.Score(t.Context(), subjects[13:], opts)
	if err != nil {
		t.Fatal(err)
	}
	// The findings are compared as text, since NaN fields never compare equal.
	got := fmt.Sprint(scored.Subjects[0].Finding)
	expected := fmt.Sprint(fit.Subjects[13].Finding)
	if got != expected {
		t.Errorf("scored %+v, but fitted %+v", got, expected)
	}
}

func TestModelIsSafeForConcurrentUse(t *testing.T) {
	model := fitBriefly(
		t,
		cohorts.RedCells.DrawCohort(random.NewStream(1, "shared"), cohorts.Typical, 6, 100),
		nil,
	).Model
	subjects := []density.Subject{newNormalSubject("a", 94, 9), newNormalSubject("b", 300, 2)}
	var group sync.WaitGroup
	var results [4]string
	for i := range results {
		group.Go(func() {
			var opts ScoreOptions
			opts.MaxIterations = 50
			scored, err := model.Score(t.Context(), subjects, opts)
			resemblances, other := Resemble(t.Context(), []*Model{model, model}, subjects, opts)
			if err := errors.Join(err, other, Save(io.Discard, model)); err != nil {
				t.Error(err)
				return
			}
			results[i] = fmt.Sprint(scored.Subjects, resemblances)
		})
	}
	group.Wait()
	if len(slices.Compact(results[:])) > 1 {
		t.Error("concurrent scores differ")
	}
}
