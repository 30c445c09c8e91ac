package subjects

import (
	"math"

	"github.com/dirigo/dirigo/density"
	"github.com/dirigo/dirigo/internal/input/option"
	"github.com/dirigo/dirigo/internal/input/raw"
	"github.com/dirigo/dirigo/internal/input/schema"
)

// addBin adds a histogram row: a value or a bin, with a count for each of the row's subjects.
func (r *reader) addBin(m *schema.Mapping, entry *indexEntry) error {
	t := m.Table
	if !m.IsWide && entry.subjects[0] == nil {
		return nil
	}
	bin, column, missing, err := readBin(m)
	if err != nil {
		return err
	}
	for i, s := range entry.subjects {
		counts := m.Count
		if m.IsWide {
			counts = m.WideColumns[i]
			if counts >= len(t.Current.Cells) && getBinAnchor(m) == anchorNone {
				break
			}
		}
		if s == nil {
			continue
		}
		bin.Count, err = r.readCount(m, counts)
		if err != nil {
			return err
		}
		if missing == "" && counts >= 0 && t.MeasureName == "" {
			r.countTrend.addBin(m, s, bin)
		}
		switch {
		case missing == "" && (r.layout.N != "" || r.layout.Cumulative || getBinAnchor(m) != anchorNone ||
			r.layout.Covariates != nil && counts >= 0 && t.MeasureName == ""):
			err = r.bufferBin(m, s, bin, counts)
		case missing != "" && r.layout.N != "":
			err = t.Errorf(column, "a height needs a value or a bin; fill it in, or remove the row")
		case missing != "" || bin.Lower == bin.Upper:
			err = r.addWeightedValue(t, s, column, bin.Lower, missing, bin.Count)
		default:
			err = s.builder.AddInterval(bin.Lower, bin.Upper, bin.Count)
			if err != nil {
				err = t.Errorf(column, "%w; correct the row", err)
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// readBin returns the current row's interval and its column. If the row has one number, both edges equal it.
func readBin(m *schema.Mapping) (bin density.Interval, column int, missing string, err error) {
	t := m.Table
	switch {
	case m.Bin >= 0:
		missing = raw.GetMissingReason(t.GetCell(m.Bin))
		if missing == "" {
			missing = t.MissingCodes.MatchText(t.GetCell(m.Bin))
		}
		ok := false
		bin.Lower, bin.Upper, ok = schema.ParseBinLabel(t.GetText(m.Bin), t.GetDecimalMark(m.Bin))
		if !ok && missing == "" {
			err = t.Errorf(
				m.Bin,
				"%s is not a bin; write it like 10-20, (10,20], <10 or 100+, with no mark of thousands",
				raw.QuoteText(t.GetCell(m.Bin)),
			)
		}
		return bin, m.Bin, missing, err
	case m.Lower >= 0 && m.Upper >= 0:
		var upperMissing string
		bin.Lower, missing, err = t.ParseNumber(m.Lower)
		if err == nil {
			bin.Upper, upperMissing, err = t.ParseNumber(m.Upper)
		}
		if missing != "" && upperMissing == "" { // a missing edge is unbounded
			bin.Lower = math.Inf(-1)
			missing = ""
		} else if missing == "" && upperMissing != "" {
			bin.Upper = math.Inf(1)
		}
		return bin, m.Lower, missing, err
	}
	column = max(m.Value, m.Lower, m.Upper, m.Center)
	bin.Lower, missing, err = t.ParseNumber(column)
	bin.Upper = bin.Lower
	return bin, column, missing, err
}

// readCount returns the current row's count or height in column, or 1 if column is negative.
func (r *reader) readCount(m *schema.Mapping, column int) (float64, error) {
	if column < 0 {
		return 1, nil
	}
	t := m.Table
	count, missing, err := t.ParseNumber(column)
	allowsFractions := r.layout.N != "" || r.layout.Heights == schema.Counts || t.MeasureName != "" ||
		r.layout.Covariates != nil
	switch {
	case err != nil:
		return 0, err
	case missing == "empty" && m.IsWide:
		return 0, nil
	case missing != "" && raw.GetMissingReason(t.GetCell(column)) != "":
		return 0, t.Errorf(column, "the count is missing; write 0 if the bin is empty, or remove the row")
	case count < 0 || math.IsInf(count, 0):
		return 0, t.Errorf(column, "%s cannot be a count; correct it", raw.QuoteText(t.GetCell(column)))
	case !allowsFractions && (count != math.Trunc(count) || m.HasHeights):
		return 0, raw.NewAmbiguousInputError(
			option.N,
			nil,
			"%v",
			t.Errorf(column, "%s is a height and not a count, so the number of values is unknown; "+
				"add %v with that number or a column that holds it, or %v if these are counts", raw.QuoteText(t.GetCell(column)), option.N, option.Heights.With("counts")),
		)
	}
	return count, nil
}
