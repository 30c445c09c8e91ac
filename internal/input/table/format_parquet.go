package table

import (
	"github.com/dirigo/dirigo/internal/input/format/parquet"
)

func openParquet(f *File, opts Options) (*Table, error) {
	section, err := f.openRandomAccess()
	if err != nil {
		return nil, err
	}
	rows, err := parquet.Read(f.ctx, f.Name, section)
	if err != nil {
		return nil, err
	}
	t := &Table{
		Name:   f.Name,
		Format: "Parquet",
		Source: rows,
		Header: append([]string{}, rows.Header...),
		Notes:  rows.Notes,
	}
	return t, t.initializeColumns(opts)
}
