package simplex

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

// Theta is the differentiation 1/(1 + Σα) of samples under a plain Dirichlet: the overdispersion of the
// Dirichlet-multinomial, and F_ST in population genetics.
type Theta struct {
	Value    float64
	Interval // both ends are NaN if there is no interval for Σα
}

// ComputeTheta returns theta at alpha. Its interval is the image of intervals.Total; intervals may be nil.
func ComputeTheta(alpha []float64, intervals *Intervals) Theta {
	theta := Theta{1 / (1 + floats.Sum(alpha)), Interval{math.NaN(), math.NaN()}}
	if intervals != nil {
		theta.Lower = 1 / (1 + intervals.Total.Upper)
		theta.Upper = 1 / (1 + intervals.Total.Lower)
	}
	return theta
}
