package joint

import (
	"math"
	"slices"
	"sync"

	"github.com/tphakala/simd/f32"

	"github.com/dirigo/dirigo/internal/numeric/matmul"
)

// An Evaluator computes the E-step of a mixture. With φ(x) = (1, x, the upper triangle of x xᵀ), each component's
// log density is θ·φ(x). So a block's log densities are one matrix product, and its sufficient statistics another.
// It is safe for concurrent use.
type Evaluator struct {
	dimension, componentCount int
	featureCount              int       // 1 + dimension if the quadratic terms are common to all components
	coefficients              []float32 // θ to base 2, padded to whole tiles
}

// A Block holds the E-step of Count events, the first of which has the index Start.
type Block struct {
	Start, Count     int
	Responsibilities []matmul.Row // for each component; 0 beyond Count

	features, scores []matmul.Row
	maxima, sums     matmul.Row
}

var blockPool = sync.Pool{New: func() any { return new(Block) }}

func roundUp(count, tile int) int { return (count + tile - 1) / tile * tile }

func newEvaluator(dimension, componentCount, featureCount int) *Evaluator {
	size := roundUp(componentCount, matmul.ComponentTile) * featureCount
	return &Evaluator{dimension, componentCount, featureCount, make([]float32, size)}
}

// NewEvaluator returns the evaluator of a mixture. Each value is taken to carry independent noise with variance
// ridge[channel], and the log density is averaged over that noise, so that tied values cannot make it infinite.
func NewEvaluator(components []Component, ridge []float64) *Evaluator {
	d := len(ridge)
	e := newEvaluator(d, len(components), (d+1)*(d+2)/2)
	precision, linear := make([]float64, d*d), make([]float64, d)
	for k, component := range components {
		copy(precision, component.Covariance)
		constant := 2*math.Log(
			max(component.Weight, minWeight),
		) - InvertMatrix(
			precision,
			d,
		) - float64(
			d,
		)*math.Log(
			2*math.Pi,
		)
		MultiplyVector(linear, precision, component.Mean)
		row, p := e.coefficients[k*e.featureCount:], 1+d
		for i := range d {
			constant -= linear[i]*component.Mean[i] + precision[i*d+i]*ridge[i]
			row[1+i] = float32(math.Log2E * linear[i])
			for j := i; j < d; j++ {
				row[p+j-i] = float32(-math.Log2E * precision[i*d+j])
			}
			row[p] /= 2
			p += d - i
		}
		row[0] = float32(math.Log2E * constant / 2)
	}
	return e
}

// VisitBlocks calls visit with each block of points. The block is valid only during the call.
func (e *Evaluator) VisitBlocks(points *Points, visit func(*Block)) {
	e.visitChannels(points, nil, visit)
}

// visitChannels is VisitBlocks for a mixture on some channels of points; nil means all.
func (e *Evaluator) visitChannels(points *Points, channels []int, visit func(*Block)) {
	b := blockPool.Get().(*Block)
	defer blockPool.Put(b)
	featureRows := roundUp(e.featureCount, matmul.FeatureTile)
	scoreRows := roundUp(e.componentCount, matmul.ComponentTile)
	b.features = slices.Grow(b.features[:0], featureRows)[:featureRows]
	b.scores = slices.Grow(b.scores[:0], scoreRows)[:scoreRows]
	b.Responsibilities = b.scores[:e.componentCount]
	clear(b.features[e.featureCount:])
	ones, values := &b.features[0], b.features[1:1+e.dimension]
	for j := range ones {
		ones[j] = 1
	}
	for b.Start = 0; b.Start < points.Count; b.Start += blockSize {
		b.Count = min(blockSize, points.Count-b.Start)
		clear(ones[b.Count:])
		rows := points.rows[b.Start/blockSize*points.Dimension:]
		if channels == nil {
			copy(values, rows)
		}
		for i, channel := range channels {
			values[i] = rows[channel]
		}
		for i, p := 0, 1+e.dimension; p < e.featureCount; i++ {
			for j := i; j < e.dimension; j, p = j+1, p+1 {
				f32.Mul(b.features[p][:], values[i][:], values[j][:])
			}
		}
		matmul.Multiply(b.scores, e.coefficients, b.features[:e.featureCount])
		matmul.ApplySoftmax(b.Responsibilities, ones, &b.maxima, &b.sums)
		visit(b)
	}
}

// computeLogDensities returns the log density of each event of the block. It may be called once for each block.
func (b *Block) computeLogDensities() []float32 {
	f32.LogInPlace(b.sums[:])
	f32.AddScaled(b.sums[:], math.Ln2, b.maxima[:])
	return b.sums[:b.Count]
}

// ComputeLogDensities returns the log density of each event, for a mixture on the given channels; nil means all.
func (e *Evaluator) ComputeLogDensities(points *Points, channels []int) []float32 {
	result := make([]float32, 0, points.Count)
	e.visitChannels(points, channels, func(b *Block) { result = append(result, b.computeLogDensities()...) })
	return result
}

// statistics are the sums of responsibility × φ(x) for each component.
type statistics struct {
	dimension, stride int
	sums              []float64 // indexed by feature × stride + component
	logLikelihood     float64
}

func (e *Evaluator) computeStatistics(points *Points) *statistics {
	s := &statistics{dimension: e.dimension, stride: roundUp(e.componentCount, matmul.ComponentTile)}
	s.sums = make([]float64, s.stride*roundUp(e.featureCount, matmul.FeatureTile))
	e.VisitBlocks(points, func(b *Block) {
		matmul.AccumulateProducts(s.sums, b.scores, b.features)
		s.logLikelihood += float64(f32.Sum(b.computeLogDensities()))
	})
	return s
}

func (s *statistics) getCount(component int) float64 { return s.sums[component] + minWeight }

func (s *statistics) computeMean(component int) []float64 {
	mean := make([]float64, s.dimension)
	for i := range mean {
		mean[i] = s.sums[(1+i)*s.stride+component] / s.getCount(component)
	}
	return mean
}

// computeScatter returns Σ responsibility × ((x − center)(x − center)ᵀ + diag(ridge)).
func (s *statistics) computeScatter(component int, center, ridge []float64) []float64 {
	d, count := s.dimension, s.getCount(component)
	getSum := func(feature int) float64 { return s.sums[feature*s.stride+component] }
	scatter := make([]float64, d*d)
	for i, p := 0, 1+d; i < d; i++ {
		for j := i; j < d; j, p = j+1, p+1 {
			value := getSum(p) - center[i]*getSum(1+j) - center[j]*getSum(1+i) + count*center[i]*center[j]
			scatter[i*d+j], scatter[j*d+i] = value, value
		}
	}
	addDiagonal(scatter, count, ridge)
	return scatter
}
