package table

import (
	"context"
	"io"
	"strconv"

	"github.com/dirigo/dirigo/internal/input/format/fcs"
	"github.com/dirigo/dirigo/internal/input/raw"
)

// openFCS opens the data set that opts.FCS.DataSet gives, or else the only one that has the expected channels.
func openFCS(f *File, opts Options) (*Table, error) {
	sets, err := f.ListDataSets()
	if err != nil {
		return nil, err
	}
	number := opts.FCS.DataSet
	if number <= 0 {
		number = findDataSet(sets, opts.ExpectedColumns)
	}
	if 1 <= number && number <= len(sets) {
		return openDataSet(sets[number-1], opts)
	}
	var candidates []string
	for i := range sets {
		candidates = append(candidates, strconv.Itoa(i+1))
	}
	return nil, raw.NewAmbiguousInputError(fcs.OptionDataSet, append(candidates, "all"),
		"%s: which data set is meant? Add %v with a number from 1 to %d, or %v to make each a subject",
		f.Name, fcs.OptionDataSet, len(sets), fcs.OptionDataSet.With("all"))
}

// ListDataSets returns the data sets of an FCS file. They can be read, in order, until the file is closed.
func (f *File) ListDataSets() ([]*fcs.DataSet, error) {
	if f.osFile != nil && !f.IsGzip {
		if info, err := f.osFile.Stat(); err == nil && info.Mode().IsRegular() {
			return fcs.ListDataSets(f.Name, cancelableFile{f.osFile, f.ctx})
		}
	}
	return fcs.ListDataSets(f.Name, f)
}

type randomAccessReader interface {
	io.Reader
	io.ReaderAt
}

// A cancelableFile fails ReadAt once ctx is done.
type cancelableFile struct {
	randomAccessReader
	ctx context.Context
}

func (f cancelableFile) ReadAt(p []byte, offset int64) (int, error) {
	if err := f.ctx.Err(); err != nil {
		return 0, err
	}
	return f.randomAccessReader.ReadAt(p, offset)
}

// findDataSet returns the number of the data set that has more of the channels than any other, or 0 for a tie.
func findDataSet(sets []*fcs.DataSet, channels []string) (number int) {
	if len(sets) == 1 {
		return 1
	}
	bestCount := -1
	for i, set := range sets {
		names := set.ListChannelNames()
		matchCount := 0
		for _, channel := range channels {
			matchCount += min(1, len(MatchNames(names, channel)))
		}
		if matchCount > bestCount {
			number, bestCount = i+1, matchCount
		} else if matchCount == bestCount {
			number = 0
		}
	}
	return number
}

// openDataSet opens an FCS data set with one row per event and one column per channel.
func openDataSet(set *fcs.DataSet, opts Options) (*Table, error) {
	events, err := set.OpenEvents(opts.FCS)
	if err != nil {
		return nil, err
	}
	t := &Table{
		Name:      set.Name,
		Format:    "FCS " + events.Version,
		Source:    events,
		Notes:     events.Notes,
		closeFile: func() error { return nil },
	}
	t.Header, t.Aliases = events.GetChannelNames()
	t.Keywords = set.GetKeywords()
	t.GetCensoring = fcs.GetSaturation
	t.GetColumnWarning = events.GetChannelWarning
	return t, t.initializeColumns(opts)
}

// ReadSpillover reads a table with a column per detector and a row per fluorochrome, in the same order. It returns
// the matrix in the syntax of fcs.Options.Spillover.
func ReadSpillover(ctx context.Context, path string) (string, error) {
	t, err := OpenTable(ctx, path, Options{Decimal: '.'})
	if err != nil {
		return "", err
	}
	defer func() { _ = t.Close() }() // opened read-only
	columns := t.FilterByKind(t.ListNonEmptyColumns(), Numbers)
	var values []float64
	for len(values) <= len(columns)*len(columns) && t.Next() {
		for _, column := range columns {
			x, missing, err := t.ParseNumber(column)
			if missing != "" {
				err = t.Errorf(column, "the spillover coefficient is missing; write 0 for none")
			}
			if err != nil {
				return "", err
			}
			values = append(values, x)
		}
	}
	if err := t.Err(); err != nil {
		return "", err
	}
	matrix, err := fcs.FormatSpillover(t.GetColumnNames(columns), values)
	if err != nil {
		return "", raw.WrapFileError(t.Name, err)
	}
	return matrix, nil
}
