package xlsx

import (
	"bytes"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/dirigo/dirigo/internal/input/numeral"
	"github.com/dirigo/dirigo/internal/input/raw"
)

// convertCell returns a cell's number, or its text and NaN. Booleans, dates and zero-padded identifiers are text.
func (w *Workbook) convertCell(cell *storedCell) (text []byte, number float64, err error) {
	switch cell.cellType {
	case "s":
		index, err := strconv.Atoi(string(bytes.TrimSpace(cell.value)))
		if err != nil || index < 0 || index >= len(w.sharedStrings) {
			return nil, 0, fmt.Errorf("there is no shared string %s", raw.QuoteText(cell.value))
		}
		return []byte(w.sharedStrings[index]), math.NaN(), nil
	case "b":
		if string(cell.value) == "0" || string(cell.value) == "false" {
			return []byte("FALSE"), math.NaN(), nil
		}
		return []byte("TRUE"), math.NaN(), nil
	case "d":
		return normalizeISODate(cell.value), math.NaN(), nil
	case "", "n":
		if x, err := numeral.ParseFloat(raw.TrimSpace(cell.value)); err == nil {
			text, number = w.applyNumberFormat(x, w.getNumberFormat(cell.styleIndex))
			return text, number, nil
		}
	}
	return unescapeText(cell.value), math.NaN(), nil
}

func (w *Workbook) applyNumberFormat(x float64, format numberFormat) (text []byte, number float64) {
	switch {
	case format.isDuration: // from days to seconds, rounded to microseconds
		return nil, math.Round(x*864e8) / 1e6
	case format.isDate && 0 <= x && x < maxDateSerial:
		return []byte(formatDate(w.dateEpoch, x)), math.NaN()
	case format.paddedWidth > 0 && x == math.Trunc(x) && 0 <= x && x < 1e15:
		return fmt.Appendf(nil, "%0*d", format.paddedWidth, int64(x)), math.NaN()
	}
	return nil, x
}

// normalizeISODate formats an ISO 8601 timestamp as formatDate does. Any other text is unchanged.
func normalizeISODate(text []byte) []byte {
	timestamp, err := time.Parse("2006-01-02T15:04:05", string(bytes.TrimSuffix(text, []byte("Z"))))
	if err != nil {
		return text
	}
	return bytes.TrimSuffix(timestamp.AppendFormat(nil, timestampLayout), []byte(" 00:00:00"))
}

var escapePattern = regexp.MustCompile(`_x[0-9A-Fa-f]{4}_`)

// unescapeText decodes escapes such as _x000D_.
func unescapeText(text []byte) []byte {
	if !bytes.Contains(text, []byte("_x")) {
		return text
	}
	return escapePattern.ReplaceAllFunc(text, func(escape []byte) []byte {
		codePoint, _ := strconv.ParseUint(string(escape[2:6]), 16, 16) // the pattern ensures four hex digits
		return utf8.AppendRune(nil, rune(codePoint))
	})
}
