package mixedmodel

import (
	"math"

	"gonum.org/v1/gonum/stat/distuv"
)

// The standard normal is tabulated at tableSteps points per unit, out to ±tableLimit.
const tableSteps, tableLimit = 32, 7

// A taylorExpansion holds the Taylor coefficients of Φ about z.
type taylorExpansion struct{ z, cdf, pdf, second, third float64 }

var normalTable = func() (table [2*tableSteps*tableLimit + 1]taylorExpansion) {
	for i := range table {
		z := float64(i)/tableSteps - tableLimit
		pdf := distuv.UnitNormal.Prob(z)
		table[i] = taylorExpansion{z, distuv.UnitNormal.CDF(z), pdf, -z * pdf / 2, (z*z - 1) * pdf / 6}
	}
	return table
}()

// getExpansion returns the table entry nearest to z, for |z| < tableLimit.
func getExpansion(z float64) *taylorExpansion {
	return &normalTable[int(z*tableSteps+(tableLimit*tableSteps+0.5))]
}

func (t *taylorExpansion) evaluateCDF(z float64) float64 {
	d := z - t.z
	return t.cdf + d*(t.pdf+d*(t.second+d*t.third))
}

// evaluateNormal returns Φ(z), φ(z) and zφ(z). Φ is within 2e-9; in the tails a mixture's
// contamination component outweighs that error.
func evaluateNormal(z float64) (cdf, pdf, moment float64) {
	if !(z > -tableLimit) {
		return 0, 0, 0
	}
	if z >= tableLimit {
		return 1, 0, 0
	}
	t := getExpansion(z)
	d := z - t.z
	pdf = t.pdf + d*(2*t.second+3*d*t.third)
	return t.evaluateCDF(z), pdf, z * pdf
}

// AddNormal adds weight × each cell's probability under a normal to probabilities.
func AddNormal(probabilities, edges []float64, weight, mean, sd float64) {
	inverseSD := 1 / sd
	below, _, _ := evaluateNormal((edges[0] - mean) * inverseSD)
	for cell, edge := range edges[1:] {
		z := (edge - mean) * inverseSD
		if z >= tableLimit {
			probabilities[cell] += weight * (1 - below)
			return
		}
		if z > -tableLimit {
			cdf := getExpansion(z).evaluateCDF(z)
			if cdf > below {
				probabilities[cell] += weight * (cdf - below)
				below = cdf
			}
		}
	}
}

// setContamination sets each cell's probability under Student's t with 2 degrees of freedom.
func setContamination(probabilities, edges []float64, center, scale float64) {
	const maxDeviate, minProbability = 1e9, 1e-12 // keep z² and log p finite
	evaluateCDF := func(edge float64) float64 {
		z := max(-maxDeviate, min((edge-center)/scale, maxDeviate))
		return z / (2 * math.Sqrt(2+z*z))
	}
	below := evaluateCDF(edges[0])
	for cell, edge := range edges[1:] {
		above := evaluateCDF(edge)
		probabilities[cell] = max(above-below, minProbability)
		below = above
	}
}
