package simplex

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/dirigo/dirigo/internal/numeric/special"
	"github.com/dirigo/dirigo/internal/parallel"
	"github.com/dirigo/dirigo/internal/tilted"
)

// Misfit returns a goodness-of-fit p-value for each sample: the probability that a sample of the same size from the
// fitted prior is at least as improbable. With up to 200 samples each bootstrap replicate refits alpha, which accounts
// for a sample's influence on the fit. A p-value is NaN if the sample is empty or there is no finite estimate.
func (f *Fit) Misfit(ctx context.Context) ([]float64, error) {
	pValues := slices.Repeat([]float64{math.NaN()}, len(f.rows))
	if f.untiltedMaximum == nil || f.Status == NoFiniteEstimate {
		return pValues, nil
	}
	prior, err := f.newDist(f.estimate.Alpha, f.estimate.TransformedSigma)
	if err != nil {
		return nil, err
	}
	groups := f.buildMisfitGroups()
	untiltedOptions := f.opts
	untiltedOptions.Tilt = nil
	untiltedOptions.FreeSigma = false
	untiltedOptions.TwoStage = false
	shouldRefit := f.objective.FreeAlphaCount > 0 && len(f.rows) <= 200
	// The smallest p-value must remain significant after a multiple-testing adjustment over the samples.
	maxDraws := max(2000, 50*len(f.rows))
	const streamCount = 4 // random streams that run in parallel
	simulators := make([]*rowSimulator, streamCount)
	for streamIndex := range simulators {
		simulators[streamIndex] = f.newRowSimulator(prior, fmt.Sprint("misfit ", streamIndex))
	}
	for pending := groups; len(pending) > 0; pending = slices.DeleteFunc(slices.Clone(pending), func(g *misfitGroup) bool { return g.hasEnoughDraws(maxDraws) }) {
		var nullDraws [streamCount][][]float64
		err := parallel.RunTasks(ctx, f.opts.Threads, streamCount, func(_, streamIndex int) (err error) {
			if shouldRefit {
				nullDraws[streamIndex], err = f.drawRefittedSurprisals(
					ctx,
					simulators[streamIndex],
					untiltedOptions,
					pending,
				)
			} else {
				nullDraws[streamIndex] = f.drawSurprisals(simulators[streamIndex], pending)
			}
			return err
		})
		if err != nil {
			return nil, err
		}
		for _, streamDraws := range nullDraws {
			for k, g := range pending {
				g.addNullDraws(streamDraws[k])
			}
		}
	}
	for _, g := range groups {
		exceedanceCount := 0
		for k, row := range slices.Backward(g.rowIndices) {
			exceedanceCount += g.binCounts[k]
			pValues[row] = float64(1+exceedanceCount) / float64(1+g.drawCount)
		}
	}
	return pValues, nil
}

// computeSurprisal returns the negative log probability of row under the untilted fit, which is cheap to refit and,
// with alpha free, close to the tilted fit. For frequencies the density is that of the log ratios.
func (f *Fit) computeSurprisal(alpha, row []float64) float64 {
	total := floats.Sum(row)
	tilt := 0.0
	if f.objective.FreeAlphaCount == 0 && f.objective.Family != nil && total > 0 {
		tilt = max(f.getTilt(f.estimate.TransformedSigma).evaluateLog(tilted.Dirichlet(row).ComputeMean()), -1e3)
	}
	if f.isCounts {
		return -tilted.ComputeLogDirichletMultinomial(alpha, row) - tilt
	}
	deviance := 0.0
	sum := floats.Sum(alpha)
	for i, a := range alpha {
		deviance += special.PoissonDeviance(a, sum*row[i]/total)
	}
	return deviance - tilt
}

// A misfitGroup holds rows with the same total, which share a null distribution.
type misfitGroup struct {
	total      float64
	rowIndices []int // in ascending order of surprisal
	surprisals []float64
	binCounts  []int // the number of null draws between each row's surprisal and the next row's
	drawCount  int
}

func (f *Fit) buildMisfitGroups() (groups []*misfitGroup) {
	byTotal := map[float64]*misfitGroup{}
	for r, row := range f.rows {
		total := 1.0
		if f.isCounts {
			total = floats.Sum(row)
		}
		if total == 0 {
			continue
		}
		if byTotal[total] == nil {
			byTotal[total] = &misfitGroup{total: total}
			groups = append(groups, byTotal[total])
		}
		g := byTotal[total]
		g.rowIndices = append(g.rowIndices, r)
		g.surprisals = append(g.surprisals, f.computeSurprisal(f.untiltedMaximum.Alpha, row))
	}
	for _, g := range groups {
		g.binCounts = make([]int, len(g.rowIndices))
		order := make([]int, len(g.rowIndices))
		floats.Argsort(g.surprisals, order)
		for k, from := range order {
			order[k] = g.rowIndices[from]
		}
		g.rowIndices = order
	}
	return groups
}

func (g *misfitGroup) addNullDraws(nullDraws []float64) {
	g.drawCount += len(nullDraws)
	for _, x := range nullDraws {
		above, _ := slices.BinarySearch(g.surprisals, x+1e-9*(1+math.Abs(x)))
		if above > 0 { // ties count
			g.binCounts[above-1]++
		}
	}
}

func (g *misfitGroup) hasEnoughDraws(maxDraws int) bool {
	return g.drawCount >= maxDraws || g.drawCount >= 200 && g.binCounts[len(g.binCounts)-1] >= 30
}

func (f *Fit) drawSurprisals(r *rowSimulator, groups []*misfitGroup) [][]float64 {
	nullDraws := make([][]float64, len(groups))
	row := make([]float64, len(f.freeIndices))
	for k, g := range groups {
		for range max(25, len(g.rowIndices), g.drawCount/8) {
			r.simulateRow(row, g.total)
			nullDraws[k] = append(nullDraws[k], f.computeSurprisal(f.untiltedMaximum.Alpha, row))
		}
	}
	return nullDraws
}

func (f *Fit) drawRefittedSurprisals(
	ctx context.Context,
	r *rowSimulator,
	opts FitOptions,
	groups []*misfitGroup,
) ([][]float64, error) {
	nullDraws := make([][]float64, len(groups))
	for range 5 {
		refit, rows, err := f.fitReplicate(ctx, r, opts)
		if err != nil {
			return nil, err
		}
		alpha := f.untiltedMaximum.Alpha // for a degenerate table, which has no maximizer
		point := cmp.Or(refit.untiltedMaximum, refit.jointMaximum)
		if point != nil {
			alpha = refit.scatterValues(make([]float64, refit.categoryCount), point.Alpha)
		}
		for k, g := range groups {
			for _, row := range g.rowIndices {
				nullDraws[k] = append(nullDraws[k], f.computeSurprisal(alpha, rows[row]))
			}
		}
	}
	return nullDraws, nil
}
