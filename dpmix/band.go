package dpmix

import (
	"math"

	"github.com/tphakala/simd/f32"

	"github.com/dirigo/dirigo/internal/grid"
	"github.com/dirigo/dirigo/internal/numeric/kernels"
	"github.com/dirigo/dirigo/mcmc"
)

// A bandWorker holds one goroutine's buffers for credible bands.
type bandWorker struct {
	densityBuffer
	mean, lower, upper []float32
	lowest, highest    []float32 // rows of order statistics, the most extreme first
}

// maxBandDraws is the maximum number of draws from which a band is computed.
const maxBandDraws = 480

// summarizeDraws returns the mean curve of the buffered draws. If withBand is set, it also sets lower and
// upper.
func (w *bandWorker) summarizeDraws(
	targetGrid *grid.Grid,
	drawBuffers [mcmc.Chains]*drawBuffer,
	withBand bool,
) []float32 {
	nodeCount := len(targetGrid.Z)
	drawCount := len(drawBuffers[0].endOffsets)
	stride := 1 + (drawCount*len(drawBuffers)-1)/maxBandDraws
	// Of N draws, the k-th smallest has k/(N + 1) of the posterior below it on average.
	rank := max(1, int(0.025*float64((drawCount+stride-1)/stride*len(drawBuffers)+1)+0.5))
	w.mean = resizeSlice(w.mean, nodeCount)
	w.lowest = resizeSlice(w.lowest, rank*nodeCount)
	w.highest = resizeSlice(w.highest, rank*nodeCount)
	clear(w.mean)
	for j := range w.lowest {
		w.lowest[j] = 2
		w.highest[j] = 0
	}
	for _, a := range drawBuffers {
		for drawIndex := range drawCount {
			masses := w.evaluateKernels(targetGrid.Z, a.getDraw(drawIndex))
			targetGrid.ConvertToMasses(masses)
			f32.AddScaled(w.mean, 1/float32(drawCount*len(drawBuffers)), masses)
			if withBand && drawIndex%stride == 0 {
				kernels.UpdateExtremes(w.lowest, w.highest, masses)
			}
		}
	}
	w.lower, w.upper = w.lowest[(rank-1)*nodeCount:], w.highest[(rank-1)*nodeCount:]
	return w.mean
}

// adjustBand multiplies the posterior variance of √Density by varianceFactor, as in a quasi-likelihood. It then scales
// the curves to the continuous share s, and adds the binomial variance of √s, which is (1 − s)/4n.
func (e *Estimate) adjustBand(varianceFactor float64) {
	share := pointMasses(e.PointMasses).getContinuousShare()
	shareError := 1.96 * math.Sqrt((1-share)/(4*e.EffectiveN))
	factor := math.Sqrt(varianceFactor * share)
	for j, f := range e.Density {
		root := math.Sqrt(f)
		// In a far tail, a rare draw can move the mean outside the band.
		below := math.Hypot(factor*max(root-math.Sqrt(e.Lower[j]), 0), shareError*root)
		above := math.Hypot(factor*max(math.Sqrt(e.Upper[j])-root, 0), shareError*root)
		e.Density[j] = share * f
		root = math.Sqrt(e.Density[j])
		lower, upper := max(root-below, 0), root+above
		e.Lower[j], e.Upper[j] = min(lower*lower, e.Density[j]), max(upper*upper, e.Density[j])
	}
}

// addDiscretizationError widens the band by the error of a piecewise linear density on nodes, h²|f″|/8. That is a
// quarter of a node's distance from the chord through its neighbors. It matters only in very large samples.
func (e *Estimate) addDiscretizationError(nodes []float64) {
	for j := 1; j+1 < len(nodes); j++ {
		fraction := (nodes[j] - nodes[j-1]) / (nodes[j+1] - nodes[j-1])
		margin := math.Abs(e.Density[j]-(1-fraction)*e.Density[j-1]-fraction*e.Density[j+1]) / 4
		e.Lower[j], e.Upper[j] = max(e.Lower[j]-margin, 0), e.Upper[j]+margin
	}
}
