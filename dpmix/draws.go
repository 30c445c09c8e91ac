package dpmix

import (
	"math"

	"github.com/tphakala/simd/f32"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/dirigo/dirigo/internal/preprocess"
	"github.com/dirigo/dirigo/internal/sampling"
	"github.com/dirigo/dirigo/mcmc"
)

// Draws are the kept draws of a result. Chains, draws, subjects and points count from 0, and what is
// undefined is NaN.
type Draws struct {
	concentrations [2][]float32
	subjects       [][][]float32 // by subject and quantity, with the chains concatenated
	pointCount     int
}

// Len returns the number of draws in each of the [mcmc.Chains] chains.
func (d *Draws) Len() int {
	n := math.MaxInt
	for _, columns := range d.subjects {
		if columns != nil {
			n = min(n, len(columns[0])/mcmc.Chains)
		}
	}
	return n % math.MaxInt
}

// Points returns the number of points at which densities were kept.
func (d *Draws) Points() int { return d.pointCount }

// Alpha0 returns a draw of α0. There is none when a saved model was scored.
func (d *Draws) Alpha0(chain, draw int) float64 {
	return getDrawValue(d.concentrations[alpha0Index], chain, draw)
}

// Alpha00 returns a draw of α00.
func (d *Draws) Alpha00(chain, draw int) float64 {
	return getDrawValue(d.concentrations[alpha00Index], chain, draw)
}

// Distance returns a draw of a subject's distance to the common density.
func (d *Draws) Distance(chain, draw, subject int) float64 {
	return d.Density(chain, draw, subject, -1)
}

// Density returns a draw of a subject's density at one of RunOptions.At.
func (d *Draws) Density(chain, draw, subject, point int) float64 {
	if subject < 0 || subject >= len(d.subjects) || point < -1 || point+1 >= len(d.subjects[subject]) {
		return math.NaN()
	}
	return getDrawValue(d.subjects[subject][point+1], chain, draw)
}

func getDrawValue(column []float32, chain, draw int) float64 {
	n := len(column) / mcmc.Chains
	if chain >= 0 && chain < mcmc.Chains && draw >= 0 && draw < n {
		return float64(column[chain*n+draw])
	}
	return math.NaN()
}

func extractColumn(run *sampling.Result, quantity int) []float32 {
	out := make([]float32, 0, mcmc.Chains*run.CountDrawsPerChain())
	for _, x := range run.GetDraws(quantity) {
		out = append(out, float32(x))
	}
	return out
}

// storeDraws stores a subject's draws if KeepDraws is set. distanceIndex is the index of its distance in run.
func (summarizer *estimator) storeDraws(
	result *Result,
	subject int,
	d *preprocess.Data,
	run *sampling.Result,
	distanceIndex int,
) {
	if result.Draws == nil {
		return
	}
	columns := [][]float32{extractColumn(run, distanceIndex)}
	estimate := &result.Subjects[subject]
	// Goodness of fit, and a distance that includes point masses or spikes, are computed after sampling and have no draws.
	if summarizer.simulated != nil || summarizer.model.hasSeparatedParts(d) {
		for i := range columns[0] {
			columns[0][i] = float32(estimate.Distance)
		}
	}
	transform, spike := summarizer.model.preprocessor.Transform, newSpikeSummary(d)
	share := newPointMasses(d).getContinuousShare() / (1 + spike.Odds)
	for k, x := range summarizer.opts.At {
		column := extractColumn(run, distanceIndex+1+len(summarizer.model.deciles)+k)
		spikeDensity := distuv.Normal{Mu: spike.Mean, Sigma: spike.SD}.Prob(transform.ApplyForward(x))
		f32.AddScalar(column, column, float32(spike.Odds*spikeDensity*transform.ComputeJacobian(x)))
		f32.Scale(column, column, float32(share))
		columns = append(columns, column)
	}
	result.Draws.subjects[subject] = columns
}
