package subjects

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/dirigo/dirigo/density"
	"github.com/dirigo/dirigo/internal/input/option"
	"github.com/dirigo/dirigo/internal/input/schema"
)

// commonMissingCodes are the numbers that are conventionally recorded for a missing response.
var commonMissingCodes = []float64{-99999, -9999, -999.9, -999, -99.9, -99, -9, -1, 0, 99, 999, 999.9, 9999, 99999}

// SetDefaultTruncation truncates limits to the instrument's window, unless limits already has a truncation.
func (d *Data) SetDefaultTruncation(limits *density.Limits) {
	if d.Window != nil && limits.TruncateBelow == nil && limits.TruncateAbove == nil {
		limits.TruncateBelow = &d.Window[0]
		limits.TruncateAbove = &d.Window[1]
	}
}

// CheckMissingCodes returns an error if a member of commonMissingCodes stands apart from a cohort's other values. For
// 0, which is often real, it appends a warning to d.Warnings instead. Codes beyond a limit are not examined, nor are
// negative ones if the scale was chosen explicitly, nor any if the declared missing-value codes include schema.None.
func (d *Data) CheckMissingCodes(scale density.Scale, limits density.Limits, formatter option.Formatter) error {
	if d.allowsCodes {
		return nil
	}
	if d.Panel != nil {
		return d.checkChannelCodes(scale, limits, formatter)
	}
	for _, cohort := range d.Cohorts {
		codeCounts, others := tallyCodes(cohort.Subjects)
		for i, code := range commonMissingCodes {
			isExempt := code <= 0 && (cmp.Or(scale, density.Auto) != density.Auto || limits.CensorBelow != nil) ||
				limits.CensorAbove != nil && code >= *limits.CensorAbove ||
				isTruncated(density.Interval{Lower: code, Upper: code}, limits)
			if codeCounts[i] == 0 || isExempt {
				continue
			}
			rest := others
			for j, smallCode := range commonMissingCodes { // -1 and 0 are ordinary values next to -99
				if math.Abs(code) > 1 && math.Abs(smallCode) <= 1 && codeCounts[j] > 0 {
					rest.addInterval(density.Interval{Lower: smallCode, Upper: smallCode, Count: codeCounts[j]})
				}
			}
			if !rest.isApart(code, codeCounts[i]) {
				continue
			}
			codeText := fmt.Sprint(code)
			message := option.Errorf(
				"%.0f of the values are %g, and the others run from %.6g to %.6g. If that is a code, "+
					"name it with %v, or with %v %v if it means no response in time. If it is a real value, add %v",
				codeCounts[i],
				code,
				rest.min,
				rest.max,
				option.Missing.With(codeText),
				option.Timeout.With(codeText),
				option.CensorAbove.With("DEADLINE"),
				option.Missing.With(schema.None),
			)
			if code != 0 {
				return message
			}
			d.Warnings = append(d.Warnings, option.Format(message, formatter))
		}
	}
	return nil
}

// A valueRange summarizes the values that are not codes.
type valueRange struct{ min, max, count float64 }

func (r *valueRange) addInterval(interval density.Interval) {
	r.min, r.max, r.count = min(r.min, interval.Lower), max(r.max, interval.Upper), r.count+interval.Count
}

// tallyCodes counts each member of commonMissingCodes, and summarizes the other values.
func tallyCodes(subjects []density.Subject) (codeCounts []float64, others valueRange) {
	codeCounts = make([]float64, len(commonMissingCodes))
	others = valueRange{min: math.Inf(1), max: math.Inf(-1)}
	for _, subject := range subjects {
		for interval := range subject.Sample.Intervals() {
			index := slices.Index(commonMissingCodes, interval.Lower)
			if index >= 0 && interval.Lower == interval.Upper {
				codeCounts[index] += interval.Count
			} else {
				others.addInterval(interval)
			}
		}
	}
	return codeCounts, others
}

// isApart reports whether a code that occurs codeCount times lies too far outside the range to be a measurement.
func (r *valueRange) isApart(code, codeCount float64) bool {
	const minValueCount = 10
	width := r.max - r.min
	gap := max(r.min-code, code-r.max)
	switch {
	case r.count < minValueCount || gap <= 0:
		return false
	case code == 0 || code == -1: // these continue a scale that starts at 1
		return r.min > 0 && r.min != 1 && gap > width/30 && (code != 0 || codeCount > 1)
	case code == 99: // an ordinary value, except next to a short scale such as a rating
		return codeCount > 1 && r.min >= 0 && r.max <= 10
	case code < 0 && r.min >= 0 && (code <= -99 || gap > width/30):
		return true
	}
	return gap > width || codeCount > 1 && gap > width/4
}
