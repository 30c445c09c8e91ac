package subjects

import (
	"context"
	"errors"
	"fmt"

	"github.com/dirigo/dirigo/internal/input/format/fcs"
	"github.com/dirigo/dirigo/internal/input/raw"
	"github.com/dirigo/dirigo/internal/input/schema"
	"github.com/dirigo/dirigo/internal/input/table"
)

// readDataSets reads a file. With fcs.AllDataSets, it reads each data set as a file named like "plate:2".
func (r *reader) readDataSets(ctx context.Context, file schema.File) error {
	if r.opts.FCS.DataSet != fcs.AllDataSets {
		return r.readFile(ctx, file)
	}
	f, err := table.OpenFile(ctx, file.Path, r.opts.Stdin)
	if err != nil {
		return err
	}
	defer func() { _ = f.Close() }() // opened read-only
	sets, err := f.ListDataSets()
	if err != nil {
		return err
	}
	defer func() { r.opts.FCS.OpenedDataSet = nil }()
	for i, set := range sets {
		part := file
		part.Subject = fmt.Sprintf("%s:%d", file.Subject, i+1)
		r.opts.FCS.OpenedDataSet, r.dataSetNumber = set, i+1
		err := r.readFile(ctx, part)
		if errors.As(err, new(raw.NoRowsError)) {
			r.emptyFiles = append(r.emptyFiles, emptyFile{part, err})
		} else if err != nil {
			return err
		}
	}
	return nil
}
