package linalg

import (
	"testing"

	"gonum.org/v1/gonum/mat"
)

func TestFactorizationReportsFailure(t *testing.T) {
	var factor Cholesky
	singular := mat.NewDense(2, 2, []float64{1, 1, 1, 1})
	if factor.Factorize(singular) || !factor.FactorizeWithRidge(singular) {
		t.Error("expected a singular matrix to factorize only with a ridge")
	}
	if factor.FactorizeWithRidge(mat.NewDense(2, 2, []float64{1, 2, 2, 1})) {
		t.Error("factorized an indefinite matrix")
	}
}
