package simplex

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/dirigo/dirigo/internal/numeric/random"
	"github.com/dirigo/dirigo/internal/parallel"
	"github.com/dirigo/dirigo/internal/tilted"
)

// maxBootstrapCost limits the estimated nanoseconds that a p-value's refits take.
const maxBootstrapCost = 2e9

// A rowSimulator simulates rows like the observed ones, on the selected columns.
type rowSimulator struct {
	sampler  *Sampler
	src      *random.Source
	isCounts bool
	p        []float64
}

func (f *Fit) newRowSimulator(prior *Dist, stream string) *rowSimulator {
	rng := random.NewStream(f.opts.Seed, stream)
	return &rowSimulator{sampler: prior.Sampler(rng), src: random.NewSource(rng), isCounts: f.isCounts}
}

func (r *rowSimulator) simulateRow(row []float64, total float64) {
	r.p = r.sampler.Draw(r.p)
	if r.isCounts {
		r.src.DrawMultinomial(row, total, r.p)
		return
	}
	for i, x := range r.p {
		row[i] = max(x, tilted.MinFrequency)
	}
}

// fitReplicate simulates a whole table from the prior, and fits it.
func (f *Fit) fitReplicate(ctx context.Context, r *rowSimulator, opts FitOptions) (*Fit, [][]float64, error) {
	rows := tilted.NewMatrix(len(f.rows), len(f.freeIndices))
	for k, row := range rows {
		r.simulateRow(row, floats.Sum(f.rows[k]))
	}
	opts.Threads = 1
	if opts.Alpha != nil {
		opts.Alpha = f.applyFixedAlpha(slices.Repeat([]float64{math.NaN()}, len(f.freeIndices)))
	}
	refit, err := fitRows(ctx, rows, f.isCounts, opts)
	return refit, rows, err
}

// A Gain compares a fit of sigma with the untilted Dirichlet under the same constraints on alpha.
type Gain struct {
	LogLik float64 // how much higher the log-likelihood is
	// PValue is the probability of a gain at least this large under the untilted Dirichlet.
	PValue float64
	// Replicates is the size of the parametric bootstrap behind PValue. It is 0 if refits were too
	// costly; PValue is then from χ² on one degree of freedom, which a boundary only makes conservative.
	Replicates int
}

// Gain runs the likelihood-ratio test of sigma = 0. It uses a parametric bootstrap, since sigma is often on a boundary
// and weakly identified, and a two-stage gain is not a likelihood ratio.
func (f *Fit) Gain(ctx context.Context) (Gain, error) {
	if !f.opts.FreeSigma {
		return Gain{}, errors.New("sigma was not estimated, so there is no gain to test")
	}
	gain := Gain{LogLik: f.computeGain(), PValue: 1}
	if gain.LogLik == 0 {
		return gain, nil
	}
	const batchSize, exceedanceLimit = 20, 30 // sequential Monte Carlo p-value (Besag and Clifford 1991)
	batchLimit := int(
		min(2000, maxBootstrapCost/(f.objective.Cost+100*float64(len(f.rows)*f.categoryCount))),
	) / batchSize
	if batchLimit < 5 {
		gain.PValue = math.Erfc(math.Sqrt(gain.LogLik))
		return gain, nil
	}
	nullDist, err := New(f.untiltedMaximum.Alpha, nil)
	exceedanceCount := 0
	for ; batchLimit > 0 && exceedanceCount < exceedanceLimit && err == nil; batchLimit-- {
		var gains [batchSize]float64
		err = parallel.RunTasks(ctx, f.opts.Threads, batchSize, func(_, k int) error {
			refit, _, err := f.fitReplicate(
				ctx,
				f.newRowSimulator(nullDist, fmt.Sprint("gain ", gain.Replicates+k)),
				f.opts,
			)
			if err == nil {
				gains[k] = refit.computeGain()
			}
			return err
		})
		exceedanceCount += floats.Count(func(g float64) bool { return g >= gain.LogLik-1e-9 }, gains[:])
		gain.Replicates += batchSize
	}
	gain.PValue = float64(1+exceedanceCount) / float64(1+gain.Replicates)
	return gain, err
}

func (f *Fit) computeGain() float64 {
	if f.estimate == nil || f.untiltedMaximum == nil {
		return 0
	}
	return max(0, f.LogLik-f.untiltedMaximum.Value)
}
