package subjects

import (
	"context"
	"errors"
	"maps"
	"math"
	"slices"

	"github.com/dirigo/dirigo/density"
	"github.com/dirigo/dirigo/internal/input/raw"
	"github.com/dirigo/dirigo/internal/input/schema"
	"github.com/dirigo/dirigo/internal/input/table"
)

// readWithCovariates returns one cohort, in which a subject has a sample for each combination of the values of
// layout.Covariates. Those values are its attributes, and are empty where they are missing.
func readWithCovariates(ctx context.Context, paths []string, opts table.Options, layout schema.Layout) (*Data, error) {
	if len(layout.By) > 0 {
		return nil, errors.New("covariates cannot be combined with cohorts; make the cohorts' column a covariate")
	}
	layout.By = layout.Covariates
	data, err := (&reader{opts: opts, layout: layout}).readFiles(ctx, paths)
	if err != nil {
		return nil, err
	}
	var merged Cohort
	for _, cohort := range data.Cohorts {
		for _, s := range cohort.Subjects {
			attributes := map[string]string{}
			maps.Copy(attributes, s.Attributes)
			for k, value := range cohort.Values {
				if raw.GetMissingReason([]byte(value)) != "" ||
					slices.Contains(opts.Missing, value) && value != schema.None {
					value = ""
				}
				attributes[layout.Covariates[k]] = value
			}
			s.Attributes = attributes
			merged.Subjects = append(merged.Subjects, s)
		}
	}
	data.Cohorts = []Cohort{merged}
	return data, nil
}

// holdsSharesWithoutN reports whether the bins are heights of an unknown number of values, which a regression allows.
func (h *bufferedHistogram) holdsSharesWithoutN(layout *schema.Layout) bool {
	if layout.Covariates == nil || layout.N != "" || layout.Heights == schema.Counts {
		return false
	}
	return layout.Heights != "" || h.isDensity ||
		slices.ContainsFunc(h.bins, func(bin density.Interval) bool { return bin.Count != math.Trunc(bin.Count) })
}

// describeValueCount describes the number of values, which histograms of shares do not have.
func (d *Data) describeValueCount(valueCount float64, noun string) string {
	var shareTotal float64
	for _, cohort := range d.Cohorts {
		for _, s := range cohort.Subjects {
			if s.Sample.HoldsShares() {
				shareTotal += s.Sample.N()
			}
		}
	}
	if shareTotal > 0 && shareTotal == valueCount {
		return "their histograms of shares"
	}
	return formatCount(valueCount, noun)
}
