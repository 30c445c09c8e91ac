package numfmt

import (
	"context"
	"errors"
	"io"
)

// BufferSize is the number of bytes that a streaming writer accumulates before each write.
const BufferSize = 1 << 16

// A RowFormat is the syntax of a stream of rows of comma-separated proportions.
type RowFormat struct {
	Prefix, Separator, Suffix string                       // before the first row, between rows, after the last row
	AppendNumber              func([]byte, float64) []byte // the fallback of AppendProportion
}

// WriteRows writes rowCount rows in constant memory. getNextRow may reuse its argument.
func (f RowFormat) WriteRows(
	ctx context.Context,
	w io.Writer,
	rowCount int,
	getNextRow func([]float64) []float64,
) error {
	buffer := []byte(f.Prefix)
	var row []float64
	for i := range rowCount {
		if i > 0 {
			buffer = append(buffer, f.Separator...)
		}
		row = getNextRow(row)
		for _, x := range row {
			buffer = append(AppendProportion(buffer, x, f.AppendNumber), ',')
		}
		buffer = buffer[:len(buffer)-1]
		if len(buffer) > BufferSize {
			if _, err := w.Write(buffer); err != nil || ctx.Err() != nil {
				return errors.Join(err, ctx.Err())
			}
			buffer = buffer[:0]
		}
	}
	_, err := w.Write(append(buffer, f.Suffix...))
	return err
}
