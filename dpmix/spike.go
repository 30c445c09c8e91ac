package dpmix

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/dirigo/dirigo/internal/binning"
	"github.com/dirigo/dirigo/internal/numeric/kernels"
	"github.com/dirigo/dirigo/internal/numeric/random"
	"github.com/dirigo/dirigo/internal/preprocess"
	"github.com/dirigo/dirigo/mcmc"
)

// listRequirements returns the requirements for a grid to resolve a subject's cells and its spike, and to reach each
// point mass inside its domain.
func listRequirements(
	p *preprocess.Preprocessor,
	cells *binning.Cells,
	d *preprocess.Data,
) []binning.ResolutionRequirement {
	requirements := cells.GetRequirements()
	for _, pile := range d.PointMasses {
		z, step := p.Transform.ApplyForward(pile.Value), 0.05
		if slices.Contains(p.PointMasses, pile.Value) { // its node must hold almost none of the continuous mass
			step = max(p.WithinSubjectSD/1000, 2e-6*max(1, math.Abs(z)))
		}
		if !math.IsInf(z, 0) {
			requirements = append(
				requirements,
				binning.ResolutionRequirement{From: z, To: z, Step: step, IsSpike: true},
			)
		}
	}
	if d.Spike != nil {
		mean, sd := d.Spike.Mean, d.Spike.SD
		requirements = append(requirements, binning.ResolutionRequirement{
			From:    mean - 3*sd,
			To:      mean + 3*sd,
			Step:    sd / min(max(math.Pow(d.Spike.Count, 0.25), 3), 10),
			IsSpike: true,
		})
	}
	return requirements
}

// computeSpikeLogLikelihood returns the log-likelihood of a normal over the uniform background of the spike's window.
func computeSpikeLogLikelihood(spike *preprocess.Spike, normal distuv.Normal) (sum float64) {
	background := spike.BackgroundCount / spike.Count / (spike.To - spike.From)
	for _, interval := range spike.Intervals {
		width := interval.Upper - interval.Lower
		pointDensity := normal.Prob(preprocess.GetMidpoint(interval))
		if width > 0.01*normal.Sigma {
			pointDensity = (normal.CDF(interval.Upper) - normal.CDF(interval.Lower)) / width
		}
		sum += interval.Count * math.Log(pointDensity+background)
	}
	return sum
}

// newSpikeSampler returns a function that draws the spike's mean and SD by random-walk Metropolis. The prior is flat in
// the mean and the log SD, within 5 SDs and a factor of 10 of their moment estimates.
func newSpikeSampler(rng *rand.Rand, spike *preprocess.Spike) func() distuv.Normal {
	current := distuv.Normal{Mu: spike.Mean, Sigma: spike.SD}
	logLikelihood := computeSpikeLogLikelihood(spike, current)
	drawNormal := func() distuv.Normal {
		for range 4 {
			// Step sizes of several magnitudes suit both exact values and a few wide bins.
			step := math.Exp2(float64(rng.IntN(3))) / math.Sqrt(spike.Count)
			proposed := distuv.Normal{
				Mu:    current.Mu + step*spike.SD*rng.NormFloat64(),
				Sigma: current.Sigma * math.Exp(0.7*step*rng.NormFloat64()),
			}
			if math.Abs(proposed.Mu-spike.Mean) > 5*spike.SD || math.Abs(math.Log10(proposed.Sigma/spike.SD)) > 1 {
				continue
			}
			proposedLogLikelihood := computeSpikeLogLikelihood(spike, proposed)
			if acceptMetropolis(rng, proposedLogLikelihood-logLikelihood) {
				current, logLikelihood = proposed, proposedLogLikelihood
			}
		}
		return current
	}
	for range 100 + int(math.Sqrt(min(spike.Count, binning.MaxValueCount))) { // warm-up
		drawNormal()
	}
	return drawNormal
}

// addSpikeDraws adds a posterior draw of the subject's spike, if it has one, to each buffered draw of its mixture.
func addSpikeDraws(seed uint64, name string, d *preprocess.Data, drawBuffers [mcmc.Chains]*drawBuffer) {
	if d.Spike == nil {
		return
	}
	rng := random.NewStream(seed, "spike of "+name)
	drawNormal := newSpikeSampler(rng, d.Spike)
	for _, buffer := range drawBuffers {
		var extended drawBuffer
		var gaussians []kernels.GaussianKernel
		for i := range buffer.endOffsets {
			// The mixture's weights sum to 1 and curves are normalized, so the spike's weight is the odds of its share.
			odds := random.DrawGamma(rng, d.Spike.Count) / random.DrawGamma(rng, d.N)
			normal := drawNormal()
			gaussians = append(append(gaussians[:0], buffer.getDraw(i)...),
				kernels.NewGaussianKernel(odds, normal.Mu, normal.Variance()))
			extended.addDraw(gaussians, true, false)
		}
		*buffer = extended
	}
}

// A spikeSummary is a fitted subject's spike on the working scale, for simulation. Odds is 0 if it has none.
type spikeSummary struct {
	Odds float64 `json:"odds"`
	Mean float64 `json:"mean"`
	SD   float64 `json:"sd"`
}

func newSpikeSummary(d *preprocess.Data) spikeSummary {
	if d.Spike == nil {
		return spikeSummary{SD: 1}
	}
	return spikeSummary{d.Spike.Count / d.N, d.Spike.Mean, d.Spike.SD}
}

func validateSpikes(spikes []spikeSummary) error {
	for _, s := range spikes {
		if !(s.Odds >= 0 && s.Odds < 1e6 && math.Abs(s.Mean) < 1e6 && s.SD > 1e-7 && s.SD < 1e6) {
			return fmt.Errorf("the spike %+v is out of range", s)
		}
	}
	return nil
}
