package simplex_test

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/dirigo/dirigo/simplex"
)

func TestAnalyzeReturnsThetaOnlyForCounts(t *testing.T) {
	rows := [][]float64{{18, 2, 5}, {9, 9, 7}, {20, 1, 5}, {6, 4, 15}}
	got, err := simplex.Analyze(t.Context(), rows, simplex.AnalysisOptions{Inference: true})
	if err != nil {
		t.Fatal(err)
	}
	expected := 1 / (1 + floats.Sum(got.Alpha))
	if got.Theta.Value != expected || !(got.Theta.Lower < expected && expected < got.Theta.Upper) {
		t.Errorf("got theta %+v, expected %v inside its interval", got.Theta, expected)
	}
	got, err = simplex.Analyze(t.Context(), rows[:1], simplex.AnalysisOptions{})
	if err != nil || !math.IsNaN(got.Theta.Value) {
		t.Errorf("one sample: got %+v and error %v, expected a theta of NaN", got, err)
	}
	got, err = simplex.Analyze(t.Context(), rows, simplex.AnalysisOptions{Frequencies: true})
	if err != nil || got.Theta != nil {
		t.Errorf("frequencies: got %+v and error %v, expected no theta", got, err)
	}
}
