package table

import (
	"math"
	"time"
)

// ParseTimestamp returns the instant in a cell of the current row: an ISO 8601 date or timestamp, or a Unix time in
// seconds, milliseconds, microseconds or nanoseconds. The magnitude of a Unix time after 1973 identifies its unit.
func (t *Table) ParseTimestamp(column int) (instant time.Time, ok bool) {
	const minUnixSeconds, maxUnixSeconds = 1e8, 1e11
	cell := t.GetCell(column)
	x, isNumber := parseCellNumber(cell, t.GetDecimalMark(column))
	if !isNumber {
		instant, kind := parseTime(string(cell))
		return instant.UTC(), kind == dateBound || kind == timestampBound
	}
	for _, unitsPerSecond := range []float64{1, 1e3, 1e6, 1e9} {
		if x >= minUnixSeconds*unitsPerSecond && x < maxUnixSeconds*unitsPerSecond {
			return time.UnixMicro(int64(math.Round(x * (1e6 / unitsPerSecond)))).UTC(), true
		}
	}
	return time.Time{}, false
}

// ParseElapsedTime returns the finite number in a cell of the current row. Missing-value codes do not apply.
func (t *Table) ParseElapsedTime(column int) (x float64, ok bool) {
	x, ok = parseCellNumber(t.GetCell(column), t.GetDecimalMark(column))
	return x, ok && !math.IsInf(x, 0) && !math.IsNaN(x)
}
