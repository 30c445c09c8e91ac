package importance

import (
	"math"
	"slices"

	"github.com/tphakala/simd/f64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/dirigo/dirigo/internal/numeric/kernels"
	"github.com/dirigo/dirigo/internal/numeric/random"
	"github.com/dirigo/dirigo/internal/tilted"
)

// A Proposal is a mixture of Dirichlets whose first component is the untilted distribution.
type Proposal struct {
	components        []proposalComponent
	cumulativeWeights []float64
	logMean           []float64 // the reference point of the log densities, which avoids cancellation for large parameters
}

type proposalComponent struct {
	shapes                      []random.GammaSampler
	b                           []float64
	weight, referenceLogDensity float64 // the mixture weight, and the log density at logMean
}

func newProposal(b []float64) *Proposal {
	q := &Proposal{logMean: tilted.Dirichlet(b).ComputeMean()}
	for i, x := range q.logMean {
		q.logMean[i] = math.Log(x)
	}
	q.addComponent(b, 0.7)
	var diffuseParameters [][]float64
	for scale := 0.25; len(diffuseParameters) < 2 || slices.Max(b)*scale > 0.1; scale /= 8 {
		diffuse := make([]float64, len(b))
		for i, x := range b {
			diffuse[i] = max(x*scale, min(x/4, 0.25))
		}
		diffuseParameters = append(diffuseParameters, diffuse)
	}
	diffuseParameters = append(diffuseParameters, slices.Repeat([]float64{1}, len(b)))
	for _, diffuse := range diffuseParameters {
		q.addComponent(diffuse, 0.3/float64(len(diffuseParameters)))
	}
	return q
}

func (q *Proposal) addComponent(b []float64, fraction float64) {
	mean := make([]float64, len(b))
	for i, x := range q.logMean {
		mean[i] = math.Exp(x)
	}
	q.components = append(
		q.components,
		proposalComponent{tilted.NewShapes(b), b, fraction, tilted.ComputeLogKernel(b, mean)},
	)
	if len(q.cumulativeWeights) > 0 {
		fraction += q.cumulativeWeights[len(q.cumulativeWeights)-1]
	}
	q.cumulativeWeights = append(q.cumulativeWeights, fraction)
}

// adaptToSample adds a Dirichlet with the mean of pilot and a slightly larger variance. If the ESS is low it first
// tempers the weights, so that the proposal approaches the target in stages. It returns false if the ESS remains too
// low.
func (q *Proposal) adaptToSample(pilot *WeightedSample) bool {
	for range 12 {
		if pilot.ComputeESS() > 50 {
			break
		}
		f64.Sqrt(pilot.Weights, pilot.Weights)
	}
	if !(pilot.ComputeESS() > 3) {
		return false
	}
	b := pilot.ComputeMean()
	totalVariance := 0.0
	for k, column := range pilot.Columns {
		totalVariance += stat.PopVariance(column, pilot.Weights)
		b[k] = max(b[k], 1e-50)
	}
	_, crossTerm := tilted.SumPairProducts(b)
	floats.Scale(0.7*min(max(crossTerm/(totalVariance+1e-300)-1, 1e-3), 1e12), b)
	q.addComponent(b, 0.6*q.cumulativeWeights[len(q.cumulativeWeights)-1])
	return true
}

// DrawLogs writes the logarithms of one draw to logP.
func (q *Proposal) DrawLogs(src *random.Source, logP []float64) {
	var g [1]float64
	shapes := q.components[src.DrawCategorical(q.cumulativeWeights)].shapes
	for i := range logP {
		src.DrawGammas(shapes[i:i+1], g[:], logP[i:])
		logP[i] += math.Log(g[0])
	}
	tilted.NormalizeLogs(logP)
}

// ComputeLogDensityRatio returns the log of the untilted density over the proposal's.
func (q *Proposal) ComputeLogDensityRatio(logP []float64) float64 {
	var buffer [32]float64
	logs := buffer[:0]
	for _, component := range q.components {
		density := component.referenceLogDensity
		for i, b := range component.b {
			density += b * (logP[i] - q.logMean[i])
		}
		logs = append(logs, density)
	}
	maximum := slices.Max(logs)
	sum := 0.0
	for n, component := range q.components {
		sum += component.weight * kernels.Exp(logs[n]-maximum)
	}
	return logs[0] - maximum - math.Log(sum/q.cumulativeWeights[len(q.cumulativeWeights)-1])
}
