package tabular

import (
	"cmp"
	"math"
	"slices"

	"github.com/dirigo/dirigo/internal/analysis"
	"github.com/dirigo/dirigo/internal/output/display"
	"github.com/dirigo/dirigo/screen"
)

// GetQuantile returns quantiles[index], or NaN for a subject that has no quantiles.
func GetQuantile(quantiles []float64, index int) float64 {
	if quantiles == nil {
		return math.NaN()
	}
	return quantiles[index]
}

// GetDecile returns a subject's quantile at k/10.
func GetDecile(s *screen.Subject, k int) float64 { return GetQuantile(s.Deciles, k-1) }

// A QuantileColumn is one quantile in a table of subjects.
type QuantileColumn struct {
	Name     string
	GetValue func(*screen.Subject) float64
	level    float64
}

// GetQuantileColumns returns, by increasing level, the median and either the requested levels or 10% and 90%.
func GetQuantileColumns(fit analysis.DensityFit) []QuantileColumn {
	columns := []QuantileColumn{{"median", func(s *screen.Subject) float64 { return GetDecile(s, 5) }, 0.5}}
	isDefault := display.AreDeciles(fit.QuantileLevels)
	for i, level := range fit.QuantileLevels {
		if level != 0.5 && (!isDefault || level == 0.1 || level == 0.9) {
			getValue := func(s *screen.Subject) float64 { return GetQuantile(s.Quantiles, i) }
			columns = append(columns, QuantileColumn{display.FormatLevel(level), getValue, level})
		}
	}
	slices.SortFunc(columns, func(a, b QuantileColumn) int { return cmp.Compare(a.level, b.level) })
	return columns
}

// GetTableReason returns the reason that a table shows: that of a subject that is unusual or has too little data.
func GetTableReason(s *screen.Subject) string {
	if s.Verdict == screen.Unusual || s.Verdict == screen.TooLittleData {
		return s.Reason
	}
	return ""
}
