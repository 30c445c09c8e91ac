package table

import (
	"slices"
	"strconv"

	"github.com/dirigo/dirigo/internal/input/numeral"
	"github.com/dirigo/dirigo/internal/input/option"
	"github.com/dirigo/dirigo/internal/input/raw"
)

// A Kind is a column's type, inferred from the preview rows.
type Kind int

// The kinds of column.
const (
	Empty   Kind = iota // only missing cells
	Numbers             // mostly numbers
	Labels              // mostly text, or zero-padded numbers such as 007
)

func (k Kind) String() string { return [...]string{"empty", "numbers", "labels"}[k] }

// columnType is what the preview rows determine about a column.
type columnType struct {
	kind        Kind
	hasUnit     bool
	decimalMark byte // '.', ',', assumedPoint or unknownMark
}

// unknownMark is the decimal mark of a column that has not determined one. The byte never occurs in UTF-8.
const unknownMark = 0xff

// GetKind returns a column's inferred type.
func (t *Table) GetKind(column int) Kind { return t.columnTypes[column].kind }

func classifyRowCell(r *raw.Row, column int) raw.CellClass {
	if r.IsTyped(column) {
		return raw.NumberCell
	}
	return raw.ClassifyCell(r.GetCell(column))
}

// inferColumnTypes infers each column's kind and decimal mark. A nonzero decimal overrides the marks. A column
// whose cells do not determine its mark takes the mark that the other columns agree on.
func (t *Table) inferColumnTypes(decimal byte) {
	t.columnTypes = make([]columnType, len(t.Header))
	seenMarks := map[byte]bool{}
	mayGroupThousands := make([]bool, len(t.Header))
	for i := range t.columnTypes {
		t.columnTypes[i], mayGroupThousands[i] = t.inferColumnType(i)
		if t.columnTypes[i].kind == Numbers && t.columnTypes[i].decimalMark != unknownMark {
			seenMarks[t.columnTypes[i].decimalMark] = true
		}
	}
	for i := range t.columnTypes {
		c := &t.columnTypes[i]
		switch {
		case decimal != 0:
			c.decimalMark = decimal
		case c.decimalMark != unknownMark:
		case seenMarks['.'] && !seenMarks[',']:
			c.decimalMark = '.'
		case seenMarks[','] && !seenMarks['.'] && t.separator != ',':
			c.decimalMark = ','
		case !seenMarks[','] && t.separator != ';' && (t.separator == ',' || !mayGroupThousands[i]):
			c.decimalMark = assumedPoint
		}
	}
	if seenMarks[','] && decimal == 0 || decimal == ',' {
		t.Notes = append(t.Notes, "numbers have decimal commas")
	}
}

// assumedPoint is an unconfirmed decimal point: "1.234" parses as a decimal fraction, but "1,234" is ambiguous.
const assumedPoint = 0xfe

// inferColumnType infers one column's type. mayGroupThousands is true if the column mixes numbers such as 312 and
// 1.024, in which the point may be a thousands separator.
func (t *Table) inferColumnType(column int) (inferred columnType, mayGroupThousands bool) {
	inferred.decimalMark = unknownMark
	var numberCount, textCount, zeroPaddedCount int
	var hasThreeDigitInteger, hasAmbiguousPoint bool
	for i := range t.PreviewRows {
		r := &t.PreviewRows[i]
		if r.IsTyped(column) {
			numberCount++
			continue
		}
		cell := r.GetCell(column)
		if textCount > 50+10*numberCount {
			break
		}
		if raw.GetMissingReason(cell) != "" || t.MissingCodes.MatchText(cell) != "" {
			continue
		}
		form := numeral.EitherSeparator
		if _, isPlainNumber := numeral.ParsePlain(cell, inferred.decimalMark); !isPlainNumber {
			_, form = numeral.ParseLocalized(cell, 0)
		}
		switch {
		case form == numeral.NotNumeric:
			textCount++
			continue
		case len(cell) > 1 && cell[0] == '0' && cell[1]-'0' < 10:
			zeroPaddedCount++
		case form == numeral.PointForm && inferred.decimalMark == unknownMark:
			inferred.decimalMark = '.'
		case form == numeral.CommaForm && inferred.decimalMark == unknownMark:
			inferred.decimalMark = ','
		}
		numberCount++
		hasThreeDigitInteger = hasThreeDigitInteger || form == numeral.EitherSeparator && len(cell) == 3
		hasAmbiguousPoint = hasAmbiguousPoint || form == numeral.AmbiguousPoint
	}
	switch {
	case textCount > numberCount || zeroPaddedCount > 0 && inferred.decimalMark == unknownMark:
		inferred.kind = Labels
	case numberCount > 0:
		inferred.kind = Numbers
	}
	return inferred, hasThreeDigitInteger && hasAmbiguousPoint
}

// parseNumberSlow parses a cell that the fast number parser rejects, and records the column's decimal mark if the
// cell determines it.
func (t *Table) parseNumberSlow(column int, cell []byte) (x float64, missing string, err error) {
	missing = raw.GetMissingReason(cell)
	if missing == "" {
		missing = t.MissingCodes.MatchText(cell)
	}
	if missing != "" {
		return 0, missing, nil
	}
	mark := &t.columnTypes[column].decimalMark
	if *mark == '.' && !slices.ContainsFunc(cell, func(c byte) bool { return c > '9' && c|0x20 != 'e' }) {
		if x, err := strconv.ParseFloat(string(cell), 64); err == nil { // many digits, or a large exponent
			return x, "", nil
		}
	}
	x, form := numeral.ParseLocalized(cell, *mark)
	isMarkKnown := *mark == '.' || *mark == ','
	_, unit := splitUnit(cell)
	switch {
	case form == numeral.NotNumeric && unit != "":
		return 0, "", t.Errorf(column, "%s has a unit, and other cells have none; write all of them in one way",
			raw.QuoteText(cell))
	case form == numeral.NotNumeric:
		return 0, "", t.Errorf(
			column,
			"%s is not a number; correct it, or if it means \"no value\" add %v%v",
			raw.QuoteText(cell),
			option.Missing.With(raw.QuoteText(cell)),
			t.getHeaderHint(),
		)
	case form == numeral.AmbiguousComma && !isMarkKnown, form == numeral.AmbiguousPoint && *mark == unknownMark:
		return 0, "", t.Errorf(
			column,
			"%s may have a decimal mark or a mark of thousands, and nothing in the first rows tells which; "+
				"add %v or %v",
			raw.QuoteText(cell),
			option.Decimal.With("point"),
			option.Decimal.With("comma"),
		)
	case form == numeral.PointForm && *mark == ',':
		return 0, "", t.Errorf(
			column,
			"%s does not fit the column's decimal commas; write them all one way",
			raw.QuoteText(cell),
		)
	case form == numeral.CommaForm && *mark == '.':
		return 0, "", t.Errorf(
			column,
			"%s does not fit the column's decimal points; write them all one way",
			raw.QuoteText(cell),
		)
	case form == numeral.PointForm, form == numeral.AmbiguousPoint && *mark == assumedPoint:
		*mark = '.'
	case form == numeral.CommaForm:
		*mark = ','
	}
	return x, "", nil
}

// getHeaderHint returns a message suffix that suggests the HeaderRow option if the current row is within three rows
// of the header. Otherwise the suffix is empty.
func (t *Table) getHeaderHint() error {
	if t.headerRow.Number == 0 || t.Current.Number > t.headerRow.Number+3 {
		return option.Errorf("")
	}
	return option.Errorf("; if this row is the header, add %v", option.HeaderRow.With(strconv.Itoa(t.Current.Number)))
}

// GetDecimalMark returns a column's decimal mark. It is neither '.' nor ',' until a cell has determined it.
func (t *Table) GetDecimalMark(column int) byte { return t.columnTypes[column].decimalMark }
