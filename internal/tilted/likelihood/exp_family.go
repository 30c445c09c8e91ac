package likelihood

import (
	"cmp"
	"context"
	"encoding/binary"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/dirigo/dirigo/internal/parallel"
	"github.com/dirigo/dirigo/internal/tilted"
	"github.com/dirigo/dirigo/internal/tilted/exponential"
	"github.com/dirigo/dirigo/internal/tilted/series"
)

// ExpFamily is exp(σH), with the transformed sigma asinh(σ/2).
type ExpFamily struct {
	RowCount, totalHomozygosity float64     // the number of rows; and for frequencies, their total homozygosity
	rows                        [][]float64 // the distinct rows of counts, the largest total first, and then zeros for the prior
	multiplicities              []float64
	SigmaLimit                  float64
	threads                     int
}

// The largest |σ| in a fit. The limit is lower for counts, which need one series per row.
const (
	frequencySigmaLimit = 20_000
	countSigmaLimit     = 3_000
)

// NewExpFamily prepares the family for rows of counts or frequencies.
func NewExpFamily(rows [][]float64, counts bool, threads int) *ExpFamily {
	m := len(rows[0])
	f := &ExpFamily{
		RowCount:   float64(len(rows)),
		SigmaLimit: min(frequencySigmaLimit, exponential.ComputeSigmaLimit(m)),
		threads:    threads,
	}
	indexByRow := map[string]int{}
	if counts {
		f.SigmaLimit = min(f.SigmaLimit, countSigmaLimit)
		rows = slices.SortedStableFunc(
			slices.Values(rows),
			func(a, b []float64) int { return cmp.Compare(floats.Sum(b), floats.Sum(a)) },
		)
	}
	for _, row := range rows {
		if !counts {
			total := floats.Sum(row)
			f.totalHomozygosity += tilted.ComputeHomozygosity(row) / (total * total)
			continue
		}
		var key []byte
		for _, n := range row {
			key = binary.AppendUvarint(key, uint64(n))
		}
		if _, ok := indexByRow[string(key)]; !ok {
			indexByRow[string(key)] = len(f.rows)
			f.rows = append(f.rows, row)
			f.multiplicities = append(f.multiplicities, 0)
		}
		f.multiplicities[indexByRow[string(key)]]++
	}
	f.rows = append(f.rows, make([]float64, m))
	f.multiplicities = append(f.multiplicities, -f.RowCount)
	return f
}

// ComputeSigma implements [Family].
func (*ExpFamily) ComputeSigma(transformedSigma float64) float64 {
	return 2 * math.Sinh(transformedSigma)
}

// TransformSigma implements [Family].
func (*ExpFamily) TransformSigma(sigma float64) float64 { return math.Asinh(sigma / 2) }

// GetBounds implements [Family].
func (f *ExpFamily) GetBounds() (lo, hi float64) {
	return f.TransformSigma(-f.SigmaLimit), f.TransformSigma(f.SigmaLimit)
}

func (f *ExpFamily) estimateCost(point *Point) float64 {
	length := float64(series.ComputeLength(point.Alpha, f.ComputeSigma(point.TransformedSigma)))
	cacheSpeedup := min(max(float64(min(len(f.rows), len(point.Alpha)))/4, 1), 8)
	return float64(len(f.rows)*len(point.Alpha)) / cacheSpeedup * min(length*(60+20*math.Sqrt(length)), 1e5+100*length)
}

func (f *ExpFamily) addTiltTerms(ctx context.Context, point *Point) error {
	sigma := f.ComputeSigma(point.TransformedSigma)
	m := len(point.Alpha)
	rowGradients := make([]tilted.ExpGradient, len(f.rows)) // to be added in order
	chunkSize := min(len(f.rows), max(32, len(f.rows)/8))   // rows in a chunk share caches
	processChunk := func(_, chunkIndex int) error {
		from, to := chunkIndex*chunkSize, min((chunkIndex+1)*chunkSize, len(f.rows))
		factory := exponential.Factory{Sigma: sigma}
		for k := from; k < to && ctx.Err() == nil; k++ {
			factory.RemainingCount = to - k
			if k == len(f.rows)-1 {
				factory.TransformCache = nil // the cached saddle point does not fit the prior
			}
			rowGradients[k] = factory.ComputeGradient(floats.AddTo(make([]float64, m), point.Alpha, f.rows[k]))
		}
		return ctx.Err()
	}
	var err error
	if chunkSize == len(f.rows) { // a small table takes less time than starting a goroutine
		err = processChunk(0, 0)
	} else {
		err = parallel.RunTasks(ctx, f.threads, (len(f.rows)+chunkSize-1)/chunkSize, processChunk)
	}
	if err != nil {
		return err
	}
	tiltLogLik := sigma * f.totalHomozygosity
	slope := f.totalHomozygosity
	for k, rowGradient := range rowGradients {
		floats.AddScaled(point.AlphaGradient, f.multiplicities[k], rowGradient.AlphaGradient)
		slope += f.multiplicities[k] * rowGradient.SigmaDerivative
		tiltLogLik += f.multiplicities[k] * rowGradient.LogNormalizer
	}
	point.Value += tiltLogLik
	point.TransformedSigmaSlope = slope * 2 * math.Cosh(point.TransformedSigma)
	point.RoundingError += 1e-14 * f.RowCount * (float64(m) + math.Abs(sigma))
	return nil
}
