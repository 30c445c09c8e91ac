package jsonout

import (
	"context"
	"io"

	"github.com/dirigo/dirigo/internal/analysis"
	"github.com/dirigo/dirigo/internal/output/numfmt"
)

type posteriorJSON struct {
	Alpha       Numbers              `json:"alpha"` // the prior's
	Counts      Numbers              `json:"counts"`
	Tilt        string               `json:"tilt"`
	Mean        Numbers              `json:"mean"`
	Covariance  []Numbers            `json:"covariance"`
	Lower       Numbers              `json:"lower"`
	Median      Numbers              `json:"median"`
	Upper       Numbers              `json:"upper"`
	LogMarginal Number               `json:"log_marginal"`
	Method      string               `json:"method"`
	MCError     *Number              `json:"mc_error,omitempty"`
	StdErrors   *posteriorErrorsJSON `json:"standard_errors,omitempty"`
	Warnings    []string             `json:"warnings"`
}

// posteriorErrorsJSON omits the quantities that are exact.
type posteriorErrorsJSON struct {
	Mean        Numbers   `json:"mean,omitempty"`
	Covariance  []Numbers `json:"covariance,omitempty"`
	Lower       Numbers   `json:"lower"`
	Median      Numbers   `json:"median"`
	Upper       Numbers   `json:"upper"`
	LogMarginal Number    `json:"log_marginal,omitempty"`
}

func convertRows(rows [][]float64) (out []Numbers) {
	for _, row := range rows {
		out = append(out, row)
	}
	return out
}

// WritePosterior writes one object.
func WritePosterior(w io.Writer, p *analysis.PosteriorResult) error {
	encoded := posteriorJSON{
		Alpha:       p.Alpha,
		Counts:      p.Counts,
		Tilt:        p.Tilt,
		Mean:        p.Mean,
		Covariance:  convertRows(p.Covariance),
		Lower:       p.Lower,
		Median:      p.Median,
		Upper:       p.Upper,
		LogMarginal: Number(p.LogMarginal),
		Method:      p.Method,
		Warnings:    []string{},
	}
	e := p.StdErrors
	if e != nil {
		encoded.MCError = new(Number(p.MCError))
		encoded.StdErrors = &posteriorErrorsJSON{
			e.Mean,
			convertRows(e.Covariance),
			e.Quantiles[0],
			e.Quantiles[1],
			e.Quantiles[2],
			Number(p.LogMarginalStdError),
		}
	}
	return WriteValue(w, encoded)
}

// WriteDrawStream writes one object, in constant memory.
func WriteDrawStream(ctx context.Context, w io.Writer, stream *analysis.DrawStream) error {
	prefix, err := openArrayMember(struct {
		Columns     []string `json:"columns"`
		Independent bool     `json:"independent"`
		Warnings    []string `json:"warnings"`
	}{stream.Columns, stream.Independent, stream.Warnings}, "draws")
	if err != nil {
		return err
	}
	format := numfmt.RowFormat{
		Prefix:       string(prefix) + "[",
		Separator:    "],[",
		Suffix:       "]]}\n",
		AppendNumber: appendNumber,
	}
	return format.WriteRows(ctx, w, stream.DrawCount, stream.GetNextDraw)
}
