package popgen

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/dirigo/dirigo/internal/numeric/random"
	"github.com/dirigo/dirigo/internal/numeric/special"
)

// An adaptiveRandomWalk is a random-walk Metropolis proposal. Its step size adapts during warm-up to an acceptance
// rate of 0.4.
type adaptiveRandomWalk struct{ logStepSize float64 }

func (w *adaptiveRandomWalk) drawStep(rng *rand.Rand) float64 {
	return math.Exp(w.logStepSize) * rng.NormFloat64()
}

func (w *adaptiveRandomWalk) acceptAndAdapt(rng *rand.Rand, logRatio, warmupFraction float64) bool {
	accepted := logRatio > -rng.ExpFloat64()
	adaptationRate := 0.5 * (1 - min(warmupFraction, 1))
	if accepted {
		w.logStepSize = min(w.logStepSize+0.6*adaptationRate, 3)
	} else {
		w.logStepSize -= 0.4 * adaptationRate
	}
	return accepted
}

// shiftLogRatio adds delta to log(xᵢ/xⱼ), keeping xᵢ + xⱼ.
func shiftLogRatio(logX []float64, i, j int, delta float64) {
	logTotal := special.LogAddExp(logX[i], logX[j])
	proportion := random.Logistic(logX[i] - logX[j] + delta)
	logX[i], logX[j] = logTotal+proportion.LogX, logTotal+proportion.LogY
}

// drawOtherIndex draws uniformly from the indices below m other than i.
func drawOtherIndex(rng *rand.Rand, i, m int) int { return (i + 1 + rng.IntN(m-1)) % m }

// A sampleState is the MCMC state of one sample: its allele frequencies and latent allele counts.
type sampleState struct {
	*Phenotypes
	phenotypeCounts []int
	expectedCopies  []float64                 // estimated allele counts, used only to scale proposals
	logTilt         func(p []float64) float64 // log g, up to a constant

	logP, p                               []float64
	alleleCounts                          []float64
	randomWalk                            adaptiveRandomWalk
	proposedLogP, proposedP               []float64
	genotypeProbabilities, genotypeCounts []float64
}

func evaluateZeroLogTilt([]float64) float64 { return 0 }

func (ph *Phenotypes) estimateCopies(counts []int) []float64 {
	copies := ph.runGeneCountingEM(counts)
	floats.Scale(2*float64(spectrum(counts).countCopies()), copies)
	return copies
}

func (ph *Phenotypes) newSampleState(
	counts []int,
	expected, start []float64,
	logTilt func([]float64) float64,
) *sampleState {
	newVector := func() []float64 { return make([]float64, len(start)) }
	s := &sampleState{
		Phenotypes:      ph,
		phenotypeCounts: counts,
		expectedCopies:  expected,
		logTilt:         logTilt,
		logP:            newVector(),
		p:               slices.Clone(start),
		alleleCounts:    newVector(),
		proposedLogP:    newVector(),
		proposedP:       newVector(),
	}
	for i, x := range start {
		s.logP[i] = math.Log(x)
	}
	return s
}

// evaluateProposalTilt sets proposedP from proposedLogP, and returns log g at it.
func (s *sampleState) evaluateProposalTilt() float64 {
	for i, x := range s.proposedLogP {
		s.proposedP[i] = max(math.Exp(x), 1e-150)
	}
	return s.logTilt(s.proposedP)
}

func (s *sampleState) acceptProposal() {
	s.logP, s.proposedLogP = s.proposedLogP, s.logP
	s.p, s.proposedP = s.proposedP, s.p
}

// runPairRandomWalk makes a random-walk Metropolis move on log(pᵢ/pⱼ) for each allele i and a random j, with the
// genotypes marginalized. The target density of the logit is pᵢ^αᵢ pⱼ^αⱼ g(p) L(p). The move is needed where data
// augmentation alone mixes slowly: when dominance masks most copies of an allele, or the tilt dominates the
// likelihood.
func (s *sampleState) runPairRandomWalk(rng *rand.Rand, alpha []float64, warmupFraction float64) {
	current := s.logTilt(s.p) + s.computeLogLikelihood(s.phenotypeCounts, s.p)
	for i := range s.p {
		j := drawOtherIndex(rng, i, len(s.p))
		copy(s.proposedLogP, s.logP)
		stepScale := math.Sqrt(1/(alpha[i]+s.expectedCopies[i]) + 1/(alpha[j]+s.expectedCopies[j]))
		shiftLogRatio(s.proposedLogP, i, j, s.randomWalk.drawStep(rng)*stepScale)
		proposed := s.evaluateProposalTilt() + s.computeLogLikelihood(s.phenotypeCounts, s.proposedP)
		logRatio := proposed - current + alpha[i]*(s.proposedLogP[i]-s.logP[i]) + alpha[j]*(s.proposedLogP[j]-s.logP[j])
		if s.randomWalk.acceptAndAdapt(rng, logRatio, warmupFraction) {
			s.acceptProposal()
			current = proposed
		}
	}
}

// drawGenotypes is the Gibbs step for the genotypes given p, which are multinomial within each class. It sets
// alleleCounts.
func (s *sampleState) drawGenotypes(src *random.Source) {
	clear(s.alleleCounts)
	for class, count := range s.phenotypeCounts {
		s.genotypeProbabilities = s.genotypeProbabilities[:0]
		for _, g := range s.genotypes[class] {
			s.genotypeProbabilities = append(s.genotypeProbabilities, g.computeProbability(s.p))
		}
		s.genotypeCounts = append(s.genotypeCounts[:0], s.genotypeProbabilities...)
		src.DrawMultinomial(s.genotypeCounts, float64(count), s.genotypeProbabilities)
		for k, g := range s.genotypes[class] {
			s.alleleCounts[g[0]] += s.genotypeCounts[k]
			s.alleleCounts[g[1]] += s.genotypeCounts[k]
		}
	}
}

// drawFrequencies is an independence Metropolis step: it proposes p from Dirichlet(α + alleleCounts), and accepts with
// probability min(1, g(proposed)/g(current)).
func (s *sampleState) drawFrequencies(src *random.Source, alpha []float64) {
	for i, a := range alpha {
		s.proposedLogP[i] = src.DrawLogGamma(a + s.alleleCounts[i])
	}
	floats.AddConst(-floats.LogSumExp(s.proposedLogP), s.proposedLogP)
	if s.evaluateProposalTilt()-s.logTilt(s.p) > -src.DrawExponential() {
		s.acceptProposal()
	}
}

// A hiddenChain is the Markov chain over all samples of a locus. If α is estimated, there must be no tilt.
type hiddenChain struct {
	samples []*sampleState
	src     *random.Source
	alpha   []float64

	logAlpha, proposedLogAlpha        []float64 // nil for a fixed α
	concentrationWalk, proportionWalk adaptiveRandomWalk
}

func (c *hiddenChain) Step(rng *rand.Rand, warmupFraction float64) {
	for _, s := range c.samples {
		s.runPairRandomWalk(rng, c.alpha, warmupFraction)
		s.drawGenotypes(c.src)
	}
	if c.logAlpha != nil {
		c.updateAlpha(rng, warmupFraction) // with p marginalized, so p must be drawn next
	}
	for _, s := range c.samples {
		s.drawFrequencies(c.src, c.alpha)
	}
}

// computeLogPosterior returns the log density of log α given the allele counts. With A = Σα, the proportions α/A and
// θ = 1/(1 + A) have uniform priors, whose density in log α is ∏ (αᵢ/A) · A/(1 + A)².
func (c *hiddenChain) computeLogPosterior(logAlpha []float64) float64 {
	logTotal := floats.LogSumExp(logAlpha)
	sum := floats.Sum(logAlpha) - float64(len(logAlpha)-1)*logTotal - 2*special.LogAddExp(0, logTotal)
	for i, x := range logAlpha {
		alpha := math.Exp(x)
		for _, s := range c.samples {
			sum += special.LogMultisetCoefficient(alpha, s.alleleCounts[i])
		}
	}
	for _, s := range c.samples {
		sum -= special.LogMultisetCoefficient(math.Exp(logTotal), floats.Sum(s.alleleCounts))
	}
	return sum
}

// updateAlpha makes random-walk Metropolis moves on log α: one on a ratio αᵢ/αⱼ for each allele, then two on Σα.
func (c *hiddenChain) updateAlpha(rng *rand.Rand, warmupFraction float64) {
	current := c.computeLogPosterior(c.logAlpha)
	m := len(c.alpha)
	for move := range m + 2 {
		copy(c.proposedLogAlpha, c.logAlpha)
		w := &c.concentrationWalk
		if move < m {
			w = &c.proportionWalk
			j := drawOtherIndex(rng, move, m)
			pairSum := math.Exp(special.LogAddExp(c.proposedLogAlpha[move], c.proposedLogAlpha[j]))
			stepScale := math.Sqrt(1/(1+pairSum) + 1/(1+floats.Sum(c.samples[0].alleleCounts)))
			shiftLogRatio(c.proposedLogAlpha, move, j, w.drawStep(rng)*stepScale)
		} else {
			floats.AddConst(w.drawStep(rng), c.proposedLogAlpha)
		}
		proposed := c.computeLogPosterior(c.proposedLogAlpha)
		if w.acceptAndAdapt(rng, proposed-current, warmupFraction) {
			c.logAlpha, c.proposedLogAlpha = c.proposedLogAlpha, c.logAlpha
			current = proposed
		}
	}
	for i, x := range c.logAlpha {
		c.alpha[i] = math.Exp(x)
	}
}

// Record writes each sample's frequencies and then, if α is estimated, α/Σα and θ.
func (c *hiddenChain) Record(_ *rand.Rand, draw []float64) {
	for _, s := range c.samples {
		copy(draw, s.p)
		draw = draw[len(s.p):]
	}
	if c.logAlpha != nil {
		total := floats.Sum(c.alpha)
		floats.ScaleTo(draw[:len(c.alpha)], 1/total, c.alpha)
		draw[len(c.alpha)] = 1 / (1 + total)
	}
}
