package dataset

import (
	"context"
	"errors"

	"github.com/dirigo/dirigo/internal/input/format/fcs"
	"github.com/dirigo/dirigo/internal/input/format/prometheus"
	"github.com/dirigo/dirigo/internal/input/table"
)

// AllDataSets, as SubjectOptions.DataSet, makes each data set of an FCS file a subject.
const AllDataSets = fcs.AllDataSets

// applyFormatOptions sets and validates the options that apply to one file format.
func (o *SubjectOptions) applyFormatOptions(ctx context.Context, opts *table.Options) (err error) {
	opts.FCS.Compensate = o.Compensate
	opts.FCS.Uncompensated = o.Uncompensated
	opts.FCS.Stored = o.StoredValues
	opts.FCS.DataSet = o.DataSet
	opts.Metrics.Type = prometheus.MetricType(o.MetricType)
	if o.Spillover != "" {
		opts.FCS.Spillover, err = table.ReadSpillover(ctx, o.Spillover)
	}
	return errors.Join(err, opts.FCS.Validate(), opts.Metrics.Validate())
}
