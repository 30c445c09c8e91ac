package series

import (
	"gonum.org/v1/gonum/floats"

	"github.com/dirigo/dirigo/internal/numeric/kernels"
	"github.com/dirigo/dirigo/internal/numeric/random"
	"github.com/dirigo/dirigo/internal/tilted"
)

// maxCachedTerms is the size at which a sampler clears its row cache.
const maxCachedTerms = 8 << 20

// A rowDistribution is the distribution of j in one row, ready to draw from.
type rowDistribution struct {
	cumulativeWeights []float64
	indices           []int32
}

// seriesSampler draws the chain of indices, and then the betas that they select.
type seriesSampler struct {
	*Backend
	src             *random.Source
	convolvers      []*convolver
	rows            [][]rowDistribution
	cachedTermCount int
}

// NewSampler implements [tilted.Backend].
func (e *Backend) NewSampler(src *random.Source) tilted.ExactSampler {
	m := len(e.b)
	s := &seriesSampler{Backend: e, src: src, convolvers: make([]*convolver, m-1), rows: make([][]rowDistribution, m-1)}
	initialCDF := floats.CumSum(make([]float64, len(e.weights)), e.weights)
	untilted := tilted.NewShapes(e.b)
	shapes := make([]random.GammaSampler, 2*m)
	pairs := make([]float64, 2*m)
	pairScales := make([]float64, 2*m)
	getShiftedShape := func(k, increment int) random.GammaSampler {
		if increment == 0 {
			return untilted[k]
		}
		return random.NewGammaSampler(e.b[k] + float64(increment))
	}
	if e.sigma > 0 { // the product of the betas is Dirichlet(b + 2u)
		return func(g, scale []float64) bool {
			n := src.DrawCategorical(initialCDF)
			for k := range m - 1 {
				j := s.drawNextIndex(k, n)
				shapes[k] = getShiftedShape(k, 2*(n-j))
				n = j
			}
			shapes[m-1] = getShiftedShape(m-1, 2*n)
			return src.DrawGammas(shapes[:m], g, scale)
		}
	}
	return func(g, scale []float64) bool {
		n := src.DrawCategorical(initialCDF)
		for k := range m - 1 {
			j := s.drawNextIndex(k, n)
			shapes[2*k] = getShiftedShape(k, n-j)
			shapes[2*k+1] = random.NewGammaSampler(e.tables[k+1].total + float64(n+j))
			n = j
		}
		scaled := src.DrawGammas(shapes[:2*m-2], pairs, pairScales)
		breakStick(g, scale, pairs, pairScales)
		return scaled
	}
}

// drawNextIndex draws the index after coordinate k.
func (s *seriesSampler) drawNextIndex(k, n int) int {
	if n == 0 || len(s.tables[k+1].ratios) == 1 {
		return 0
	}
	if n >= len(s.rows[k]) || s.rows[k][n].indices == nil {
		s.cacheRow(k, n)
	}
	row := &s.rows[k][n]
	return int(row.indices[s.src.DrawCategorical(row.cumulativeWeights)])
}

func (s *seriesSampler) cacheRow(k, n int) {
	if s.cachedTermCount > maxCachedTerms {
		clear(s.rows)
		s.cachedTermCount = 0
	}
	if s.convolvers[k] == nil || n >= s.convolvers[k].length {
		l := s.newConvolver()
		l.length = min(l.length, n+n/4+16)
		l.loadTables(l.newSingletonTable(s.b[k]), s.tables[k+1])
		s.convolvers[k] = l
	}
	l := s.convolvers[k]
	s.rows[k] = append(s.rows[k], make([]rowDistribution, l.length-len(s.rows[k]))...)
	var row rowDistribution
	l.computeRow(n)
	total := 0.0
	for _, span := range l.activeRanges {
		for j := span.lo; j <= span.hi; j++ {
			total += l.terms[j]
			row.cumulativeWeights = append(row.cumulativeWeights, total)
			row.indices = append(row.indices, int32(j))
		}
	}
	s.rows[k][n] = row
	s.cachedTermCount += len(row.indices)
}

// breakStick converts pairs of gamma variates, for each coordinate and the remaining stick, into a point in g and
// scale.
func breakStick(g, scale, pairs, pairScales []float64) {
	stick := 1.0
	stickScale := 0.0
	for k := range len(g) - 1 {
		x := pairs[2*k]
		y := pairs[2*k+1]
		total := pairs[2*k] + pairs[2*k+1]
		partScale := 0.0
		remainderScale := 0.0
		difference := pairScales[2*k] - pairScales[2*k+1]
		if difference < 0 {
			total = x*kernels.Exp(difference) + y
			partScale = difference
		} else if difference > 0 {
			total = x + y*kernels.Exp(-difference)
			remainderScale = -difference
		}
		stick /= total
		g[k] = stick * x
		scale[k] = stickScale + partScale
		stick *= y
		stickScale += remainderScale
	}
	scale[len(g)-1] = stickScale
	g[len(g)-1] = stick
}
