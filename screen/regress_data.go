package screen

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/tphakala/simd/f64"

	"github.com/dirigo/dirigo/density"
	"github.com/dirigo/dirigo/internal/outlier/constants"
	"github.com/dirigo/dirigo/internal/preprocess"
	"github.com/dirigo/dirigo/internal/regression"
)

// gridSize is the number of evenly spaced levels at which a quantile function is evaluated for R² and predictions.
const gridSize = 200

// nominalCount is the number of values that a histogram of shares stands for in a regression. It is large enough
// that the quantiles are those of the histogram, and has no other effect, because subjects are not weighted by n.
const nominalCount = 1e9

// regressionData holds a design and the profile of each of its rows. A profile's quantiles are at the reported
// levels, and then on the grid.
type regressionData struct {
	design   *regression.Design
	profiles []*profile
}

// getProfileOptions selects the linear scale, because terms are additive in the data's units: an interaction that
// is absent there is present on any other scale.
func (o RegressOptions) getProfileOptions(levels []float64) (opts CompareOptions) {
	opts.Scale, opts.Limits, opts.Quantiles = density.Linear, o.Limits, levels
	opts.Seed, opts.Threads = o.Seed, o.Threads
	return opts
}

// scaleShares returns a sample whose counts sum to 1 with nominalCount values, and any other sample as it is.
func scaleShares(sample *density.Sample) (*density.Sample, error) {
	if !sample.HoldsShares() {
		return sample, nil
	}
	var builder density.Builder
	for interval := range sample.Intervals() {
		if err := builder.AddInterval(interval.Lower, interval.Upper, interval.Count*nominalCount); err != nil {
			return nil, err
		}
	}
	return builder.Sample(), nil
}

// getLowerDecileCount returns the count that 90% of counts reach, and sorts them.
func getLowerDecileCount(counts []float64) float64 {
	slices.Sort(counts)
	return counts[len(counts)/10]
}

// getRegressionSubsampleSize returns the size to which the tests subsample, or 0. The bias of a sample quantile is
// of order 1/n, and would be detected as the effect of any term that is associated with n.
func getRegressionSubsampleSize(subjects []density.Subject) int {
	const maxSizeRatio, maxSubsampleSize = 1.25, 500
	var counts []float64
	for _, s := range subjects {
		if s.Sample.N() >= constants.MinValueCount {
			counts = append(counts, s.Sample.N())
		}
	}
	if len(counts) == 0 {
		return 0
	}
	size := getLowerDecileCount(counts)
	if size > maxSubsampleSize || counts[len(counts)-1-len(counts)/10] <= maxSizeRatio*size {
		return 0
	}
	return int(size)
}

// prepareData summarizes the subjects, builds the design, and sets r's counts and its warnings about the data.
func (r *Regression) prepareData(
	ctx context.Context,
	subjects []density.Subject,
	opts RegressOptions,
) (*regressionData, error) {
	formula, err := regression.Parse(opts.Terms)
	if err != nil {
		return nil, err
	}
	subjects = slices.Clone(subjects)
	for i, s := range subjects {
		subjects[i].Name = cmp.Or(s.Name, fmt.Sprint("subject ", i+1))
		subjects[i].Sample, err = scaleShares(s.Sample)
		if err != nil {
			return nil, fmt.Errorf("subject %q: %w", s.Name, err)
		}
	}
	levels := slices.Clone(r.Levels)
	for k := range gridSize {
		levels = append(levels, (float64(k)+0.5)/gridSize)
	}
	profiles, err := newProfiles(ctx, subjects, getRegressionSubsampleSize(subjects), opts.getProfileOptions(levels))
	if err != nil {
		return nil, err
	}
	profiles, rows, err := r.selectRows(profiles, opts)
	if err != nil {
		return nil, err
	}
	design, err := regression.NewDesign(formula, rows, opts.Baselines)
	if err != nil {
		return nil, err
	}
	data := &regressionData{design: design}
	names := map[string]bool{}
	var censored []string
	for _, i := range design.Rows {
		p := profiles[i]
		data.profiles = append(data.profiles, p)
		names[p.Name] = true
		if slices.ContainsFunc(
			p.quantiles[:len(r.Levels)],
			func(q preprocess.Quantile) bool { return q.CensoredSide != 0 },
		) {
			censored = append(censored, p.Name)
		}
	}
	r.Subjects, r.Samples, r.Units = len(names), len(design.Rows), len(design.Units)
	r.Permutations = cmp.Or(opts.Permutations, regression.DefaultPermutationCount)
	r.Warnings = append(r.Warnings, design.Warnings...)
	if len(censored) > 0 {
		r.Warnings = append(r.Warnings, "where a quantile lies beyond a censoring limit, a coefficient is not known "+
			"and its band is open, and the tests, R² and predictions use the limit: "+formatNameList(slices.Compact(censored)))
	}
	return data, nil
}

// selectRows excludes the profiles that have too few values or no unit, and describes the others.
func (r *Regression) selectRows(
	all []*profile,
	opts RegressOptions,
) (kept []*profile, rows []regression.Row, err error) {
	columns, err := opts.ListColumns()
	if err != nil {
		return nil, nil, err
	}
	for _, column := range columns {
		if !slices.ContainsFunc(all, func(p *profile) bool { return p.Attributes[column] != "" }) {
			return nil, nil, fmt.Errorf("no subject has a value of %q", column)
		}
	}
	var tooFewValues, withoutUnit []string
	for _, p := range all {
		row := regression.Row{Subject: p.Name, Values: p.Attributes}
		if opts.Unit != "" {
			row.Unit = p.Attributes[opts.Unit]
		}
		switch {
		case p.n < constants.MinValueCount:
			tooFewValues = append(tooFewValues, p.Name)
		case opts.Unit != "" && row.Unit == "":
			withoutUnit = append(withoutUnit, p.Name)
		default:
			kept, rows = append(kept, p), append(rows, row)
		}
	}
	if 2*len(tooFewValues) > len(all) {
		return nil, nil, fmt.Errorf("%d of %d samples have fewer than %d values; each subject needs that many at each "+
			"combination of the columns that vary within it", len(tooFewValues), len(all), constants.MinValueCount)
	}
	if len(tooFewValues) > 0 {
		r.Warnings = append(r.Warnings, fmt.Sprintf("left out, with fewer than %d values in a sample: %s",
			constants.MinValueCount, formatNameList(slices.Compact(tooFewValues))))
	}
	if len(withoutUnit) > 0 {
		r.Warnings = append(
			r.Warnings,
			fmt.Sprintf("left out where %s is missing: %s", opts.Unit, formatNameList(withoutUnit)),
		)
	}
	return kept, rows, nil
}

// extractQuantiles returns count of the profiles' quantiles from index start, by level and then by row.
func (d *regressionData) extractQuantiles(start, count int) [][]float64 {
	responses := make([][]float64, count)
	for j := range responses {
		responses[j] = make([]float64, len(d.profiles))
		for i, p := range d.profiles {
			responses[j][i] = p.quantiles[start+j].Value
		}
	}
	return responses
}

// extractAspects returns the aspects that the samples are large enough for, and their values by subsample, aspect and
// row.
func (d *regressionData) extractAspects() (names []string, replicates [][][]float64, weights []float64) {
	counts := make([]float64, len(d.profiles))
	replicateCount := 1
	for i, p := range d.profiles {
		counts[i] = p.summaries[0].n
		replicateCount = max(replicateCount, len(p.summaries))
	}
	count := getLowerDecileCount(counts)
	replicates = make([][][]float64, replicateCount)
	for _, a := range listAspects() {
		if count < a.minCount {
			continue
		}
		names, weights = append(names, a.name), append(weights, a.weight)
		for k := range replicates {
			values := make([]float64, len(d.profiles))
			for i, p := range d.profiles {
				values[i] = a.evaluate(&p.summaries[k%len(p.summaries)])
			}
			replicates[k] = append(replicates[k], values)
		}
	}
	return names, replicates, weights
}

// selectReplicates returns the responses for the test of term t. The subsamples' mean has equal biases and the most
// power, but a variance that depends on n. If the term largely determines n, the subsamples are therefore kept
// separate, as in [Compare], which also equalizes the variances.
func (d *regressionData) selectReplicates(t int, replicates [][][]float64) [][][]float64 {
	const minPartialRSquared = 0.25
	reciprocals := make([]float64, len(d.profiles))
	for i, p := range d.profiles {
		reciprocals[i] = 1 / p.n
	}
	if len(replicates) == 1 || d.design.ComputePartialRSquared(t, reciprocals) >= minPartialRSquared {
		return replicates
	}
	means := make([][]float64, len(replicates[0]))
	for j := range means {
		means[j] = make([]float64, len(d.profiles))
		for _, responses := range replicates {
			f64.AddScaled(means[j], 1/float64(len(replicates)), responses[j])
		}
	}
	return [][][]float64{means}
}
