package mixedmodel

import (
	"math"
	"slices"

	"github.com/tphakala/simd/f64"
	"gonum.org/v1/gonum/mat"

	"github.com/dirigo/dirigo/internal/outlier/constants"
)

// tieMargin keeps rounding error from deciding between equal log-likelihoods.
const tieMargin = 1e-6

// A template is a mixture fitted to a pooled histogram. Its weights and contamination sum to 1.
type template struct {
	mixture       Mixture
	contamination float64
	logLikelihood float64
	probabilities []float64
}

func newNormalTemplate() template {
	return template{mixture: Mixture{{1, 0, 1}}, contamination: constants.InitialContaminationShare}
}

// getEffects returns the template as effects, at the given shift and log scale.
func (t template) getEffects(shift, logScale float64) []float64 {
	effects := []float64{ShiftEffect: shift, ScaleEffect: logScale, ContaminationEffect: math.Log(t.contamination)}
	for _, c := range t.mixture {
		effects = append(effects, math.Log(c.Weight), c.Mean, math.Log(c.SD))
	}
	return effects
}

// selectTemplate adds components greedily, and returns the best mixture by penalized likelihood.
func (p *pooledHistogram) selectTemplate() template {
	penalty := math.Log(p.n + constants.PenaltyCountOffset)
	tolerance := constants.TemplateTolerance * penalty
	current := p.fitTemplate(newNormalTemplate(), tolerance)
	best := current
	for k := 2; k <= min(constants.MaxComponents, len(best.mixture)+constants.ComponentLookahead); k++ {
		var next template
		for _, mixture := range []Mixture{splitWidestComponent(current.mixture), p.addComponent(current)} {
			start := template{mixture: mixture, contamination: current.contamination + constants.ContaminationFloor}
			candidate := p.fitTemplate(start, constants.TemplateScreeningTolerance*penalty)
			if next.mixture == nil || candidate.logLikelihood > next.logLikelihood+tieMargin {
				next = candidate
			}
		}
		current = p.fitTemplate(next, tolerance)
		if current.logLikelihood-best.logLikelihood > penalty*float64(k-len(best.mixture)) {
			best = current
		}
	}
	return best
}

// splitWidestComponent returns mixture with the component of the largest weight × SD split in two.
func splitWidestComponent(mixture Mixture) Mixture {
	widest := 0
	for k, c := range mixture {
		if c.Weight*c.SD > mixture[widest].Weight*mixture[widest].SD {
			widest = k
		}
	}
	c := mixture[widest]
	sd := constants.SplitComponentRatio * c.SD
	result := append(slices.Clone(mixture), Component{c.Weight / 2, c.Mean + sd, sd})
	result[widest] = Component{c.Weight / 2, c.Mean - sd, sd}
	return result
}

// addComponent returns the mixture of t with a component where the Poisson deviance of an excess is largest.
func (p *pooledHistogram) addComponent(t template) Mixture {
	added := Component{constants.DefaultComponentWeight, 0, constants.DefaultComponentSD}
	bestGain := 0.0
	for _, size := range constants.GetExcessWindowSizes() {
		for from := 0; from+size <= binCount; from += size / 2 {
			observed := f64.Sum(p.counts[from : from+size])
			expected := p.n * f64.Sum(t.probabilities[from:from+size])
			gain := observed*math.Log(observed/expected) - observed + expected
			if observed > expected && gain > bestGain+tieMargin {
				lower, upper := p.edges[from], p.edges[from+size]
				sd := (upper - lower) / constants.WindowWidthInSDs
				added = Component{(observed - expected) / p.n, (lower + upper) / 2, sd}
				bestGain = gain
			}
		}
	}
	return append(slices.Clone(t.mixture), added)
}

// fitTemplate runs EM from start until the log-likelihood changes by less than tolerance.
func (p *pooledHistogram) fitTemplate(start template, tolerance float64) template {
	t := template{slices.Clone(start.mixture), start.contamination, math.Inf(-1), make([]float64, binCount)}
	masses := mat.NewDense(len(t.mixture), binCount, nil)
	ratios, scratch := make([]float64, binCount), make([]float64, binCount)
	for iteration := 0; ; iteration++ {
		masses.Zero()
		f64.Scale(t.probabilities, p.contamination, t.contamination)
		for k, c := range t.mixture {
			AddNormal(masses.RawRowView(k), p.edges, c.Weight, c.Mean, c.SD)
			f64.Add(t.probabilities, t.probabilities, masses.RawRowView(k))
		}
		previous := t.logLikelihood
		f64.Log(scratch, t.probabilities)
		t.logLikelihood = f64.DotProduct(scratch, p.counts)
		if math.Abs(t.logLikelihood-previous) < tolerance || iteration == constants.MaxTemplateIterations {
			return t
		}
		f64.Div(ratios, p.counts, t.probabilities)
		p.updateTemplate(&t, masses, ratios, scratch)
	}
}

// updateTemplate is the M-step. Each component has one pseudo-value at its current mean, and a prior
// that shrinks its SD toward the others'. It overwrites masses and scratch.
func (p *pooledHistogram) updateTemplate(t *template, masses *mat.Dense, ratios, scratch []float64) {
	total := p.n + float64(len(t.mixture)) + constants.ContaminationPseudoCount
	contaminationCount := t.contamination * f64.DotProduct(ratios, p.contamination)
	t.contamination = (contaminationCount + constants.ContaminationPseudoCount) / total
	priorSD := t.mixture.ComputeComponentSD()
	for k, c := range t.mixture {
		counts := masses.RawRowView(k)
		f64.Mul(counts, counts, ratios)
		n := f64.Sum(counts)
		mean := (f64.DotProduct(counts, p.midpoints) + c.Mean) / (n + 1)
		f64.AddScalar(scratch, p.midpoints, -mean)
		f64.Mul(scratch, scratch, scratch)
		squares := f64.DotProduct(counts, scratch) + constants.WidthPriorCount*priorSD*priorSD
		sd := math.Sqrt(squares / (n + constants.WidthPriorCount))
		minSD := constants.MinComponentSDRatio * math.Hypot(constants.PooledGridScale, mean)
		t.mixture[k] = Component{(n + 1) / total, mean, max(sd, minSD)}
	}
}
