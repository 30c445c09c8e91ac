package screen

import (
	"context"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/dirigo/dirigo/density"
	"github.com/dirigo/dirigo/dpmix"
)

// GroupDistances are Tomlinson and Escobar's comparison. Each group is fitted separately, and new subjects
// simulated from each are measured against one group's common density. They describe the distance between the
// groups relative to the variation within one; they are not a test.
type GroupDistances struct {
	Group string // whose common density it is
	// The 5, 50 and 95% points of the distances of that group's own simulated subjects, and of the other's.
	Own, Other [3]float64
	// Beyond is the share of the other group's simulated subjects that are further than 95% of its own.
	Beyond float64
}

// simulatedSubjectCount is the number of subjects simulated from each group.
const simulatedSubjectCount = 2000

// fitSeparately sets c.Fits and c.Distances. If a group cannot be fitted alone, it adds a warning instead.
func (c *Comparison) fitSeparately(ctx context.Context, groups [2][]*profile, opts dpmix.Options) error {
	var fits [2]*Result
	for g, group := range groups {
		subjects := make([]density.Subject, len(group))
		for i, p := range group {
			subjects[i] = p.Subject
		}
		var err error
		fits[g], err = Fit(ctx, subjects, Options{Options: opts, NoVerdicts: true})
		if err != nil {
			c.Warnings = append(
				c.Warnings,
				fmt.Sprintf("there are no distances, because %q cannot be fitted alone: %v", c.Groups[g], err),
			)
			return ctx.Err()
		}
	}
	c.Fits = fits
	c.Diagnostics = fits[0].Diagnostics.Join(fits[1].Diagnostics)
	if !c.Diagnostics.Converged {
		return nil
	}
	for g, fit := range fits {
		d := GroupDistances{Group: c.Groups[g]}
		var distances []float64
		for from, quantiles := range []*[3]float64{&d.Own, &d.Other} {
			var err error
			distances, err = fits[(g+from)%2].Model.mixture.DistancesTo(
				fit.Model.mixture,
				opts.Seed,
				simulatedSubjectCount,
			)
			if err != nil {
				return err
			}
			slices.Sort(distances)
			for j, level := range []float64{0.05, 0.5, 0.95} {
				quantiles[j] = stat.Quantile(level, stat.LinInterp, distances, nil)
			}
		}
		nearerCount, _ := slices.BinarySearch(distances, d.Own[2])
		d.Beyond = float64(simulatedSubjectCount-nearerCount) / simulatedSubjectCount
		c.Distances = append(c.Distances, d)
	}
	return nil
}
