package jsonout

import (
	"bufio"
	"encoding/json"
	"io"
	"math"

	"github.com/dirigo/dirigo/internal/analysis"
	"github.com/dirigo/dirigo/internal/output/numfmt"
	"github.com/dirigo/dirigo/mcmc"
	"github.com/dirigo/dirigo/simplex"
)

type simplexFitJSON struct {
	Group           *string          `json:"group,omitempty"`
	Data            string           `json:"data"`
	Tilt            string           `json:"tilt"`
	Method          string           `json:"method"`
	Categories      []string         `json:"categories"`
	Alpha           Numbers          `json:"alpha"`
	Sigma           *Number          `json:"sigma"`
	SigmaIdentified *bool            `json:"sigma_identified,omitempty"`
	LogLik          Number           `json:"loglik"`
	Status          simplex.Status   `json:"status"`
	Note            string           `json:"note,omitempty"`
	AlphaLower      Numbers          `json:"alpha_lower,omitempty"`
	AlphaUpper      Numbers          `json:"alpha_upper,omitempty"`
	TotalInterval   Numbers          `json:"alpha_sum_interval,omitempty"`
	SigmaInterval   Numbers          `json:"sigma_interval,omitempty"`
	Gain            *simplexGainJSON `json:"gain,omitempty"`
	Diagnostics     *diagnosticsJSON `json:"diagnostics,omitempty"`
	Warnings        *[]string        `json:"warnings,omitempty"`
	thetaJSON
}

type simplexGainJSON struct {
	LogLik     Number `json:"loglik"`
	PValue     Number `json:"p_value"`
	Replicates int    `json:"replicates"`
}

type diagnosticsJSON struct {
	Converged bool   `json:"converged"`
	MaxRHat   Number `json:"max_rhat"`
	MinESS    Number `json:"min_ess"`
}

func newDiagnosticsJSON(d mcmc.Diagnostics) diagnosticsJSON {
	return diagnosticsJSON{d.Converged, Number(d.MaxRHat), Number(d.MinESS)}
}

func splitIntervals(intervals []simplex.Interval) (lower, upper Numbers) {
	for _, interval := range intervals {
		lower, upper = append(lower, interval.Lower), append(upper, interval.Upper)
	}
	return lower, upper
}

type thetaJSON struct {
	Theta    *Number `json:"theta,omitempty"`
	Interval Numbers `json:"theta_interval,omitempty"`
}

// newThetaJSON omits theta if it is nil, and its interval if that is NaN.
func newThetaJSON(theta *simplex.Theta) (encoded thetaJSON) {
	if theta == nil {
		return encoded
	}
	encoded.Theta = new(Number(theta.Value))
	if !math.IsNaN(theta.Lower) {
		encoded.Interval = Numbers{theta.Lower, theta.Upper}
	}
	return encoded
}

// newSimplexFitJSON returns every member of a fit except its samples.
func newSimplexFitJSON(f *analysis.SimplexFit) simplexFitJSON {
	encoded := simplexFitJSON{
		Data:       f.GetDataKind(),
		Tilt:       f.GetTiltName(),
		Method:     f.GetMethodName(),
		Categories: f.Categories,
		Alpha:      f.Alpha,
		LogLik:     Number(f.Fit.LogLik),
		Status:     f.Fit.Status,
		Note:       f.Fit.Note,
		thetaJSON:  newThetaJSON(f.Theta),
	}
	if f.IsTilted() {
		encoded.Sigma = new(Number(f.Sigma))
	}
	if f.Options.FreeSigma {
		encoded.SigmaIdentified = &f.Fit.SigmaIdentified
	}
	if f.Intervals != nil {
		encoded.AlphaLower, encoded.AlphaUpper = splitIntervals(f.Intervals.Alpha)
		encoded.TotalInterval = Numbers{f.Intervals.Total.Lower, f.Intervals.Total.Upper}
		if f.Options.FreeSigma {
			encoded.SigmaInterval = Numbers{f.Intervals.Sigma.Lower, f.Intervals.Sigma.Upper}
		}
	}
	if f.Gain != nil {
		encoded.Gain = &simplexGainJSON{Number(f.Gain.LogLik), Number(f.Gain.PValue), f.Gain.Replicates}
	}
	if f.Hierarchy != nil {
		encoded.Diagnostics = new(newDiagnosticsJSON(f.Hierarchy.Diagnostics))
	}
	return encoded
}

// WriteSimplexFits writes one object. It streams the samples, which may hold millions of numbers.
func WriteSimplexFits(w io.Writer, result analysis.SimplexResult) error {
	out := bufio.NewWriterSize(w, numfmt.BufferSize)
	warnings := append([]string{}, result.Warnings...)
	var buffer []byte
	var err error
	if result.Grouped {
		buffer, err = openArrayMember(map[string]any{"warnings": warnings}, "fits")
		if err != nil {
			return err
		}
	}
	for n, f := range result.Fits {
		encoded := newSimplexFitJSON(&f)
		if result.Grouped {
			encoded.Group = &f.Group
		} else {
			encoded.Warnings = &warnings
		}
		prefix, err := openArrayMember(encoded, "samples")
		if err != nil {
			return err
		}
		buffer = append(appendComma(buffer, n), prefix...)
		for k := range f.Samples {
			buffer, err = appendSample(appendComma(buffer, k), &f, k)
			if err == nil {
				_, err = out.Write(buffer)
			}
			buffer = buffer[:0]
			if err != nil {
				return err
			}
		}
		buffer = append(buffer, "]}"...)
	}
	if result.Grouped {
		buffer = append(buffer, "]}"...)
	}
	if _, err := out.Write(append(buffer, '\n')); err != nil {
		return err
	}
	return out.Flush()
}

func appendSample(buffer []byte, f *analysis.SimplexFit, k int) ([]byte, error) {
	name, err := json.Marshal(f.Samples[k])
	buffer = append(append(buffer, `{"sample":`...), name...)
	appendArray := func(key string, numbers []float64) {
		buffer = append(buffer, `,"`+key+`":[`...)
		for i, x := range numbers {
			buffer = numfmt.AppendProportion(appendComma(buffer, i), x, appendNumber)
		}
		buffer = append(buffer, ']')
	}
	if f.Means != nil {
		appendArray("counts", f.Rows[k])
		appendArray("mean", f.Means[k])
	}
	if f.SampleIntervals != nil {
		lower, upper := splitIntervals(f.SampleIntervals[k])
		appendArray("lower", lower)
		appendArray("upper", upper)
	}
	if f.PValues != nil {
		buffer = appendNumber(append(buffer, `,"p_value":`...), f.PValues[k])
		buffer = appendNumber(append(buffer, `,"q_value":`...), f.QValues[k])
	}
	return append(buffer, '}'), err
}
