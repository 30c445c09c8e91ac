package jsonout

import (
	"io"
	"math"

	"github.com/dirigo/dirigo/density"
	"github.com/dirigo/dirigo/dpmix"
	"github.com/dirigo/dirigo/internal/analysis"
	"github.com/dirigo/dirigo/internal/output/numfmt"
	"github.com/dirigo/dirigo/screen"
)

// densityValues is encoded to six significant digits, which exceeds the Monte Carlo precision of a density.
type densityValues []float64

// MarshalJSON implements json.Marshaler.
func (c densityValues) MarshalJSON() ([]byte, error) {
	if c == nil {
		return []byte("null"), nil
	}
	out := append(make([]byte, 0, 2+12*len(c)), '[')
	for i, x := range c {
		if i > 0 {
			out = append(out, ',')
		}
		out = numfmt.AppendSixDigits(out, x)
	}
	return append(out, ']'), nil
}

type densityFitJSON struct {
	Group *string `json:"group,omitempty"`
	Value string  `json:"value"`
	Scale string  `json:"scale"`
	*mixtureJSON
	QuantileLevels Numbers        `json:"quantile_levels"`
	Subjects       []subjectJSON  `json:"subjects"`
	Subgroups      []subgroupJSON `json:"subgroups"`
}

// mixtureJSON holds the fields of a fit that are absent without densities.
type mixtureJSON struct {
	Model       dpmix.Kind             `json:"model"`
	Metric      string                 `json:"metric"`
	Alpha0      Number                 `json:"alpha0"`
	Alpha00     Number                 `json:"alpha00"`
	Bounds      Numbers                `json:"bounds"`
	Grid        Numbers                `json:"grid"`
	Common      densityValues          `json:"common"`
	Diagnostics densityDiagnosticsJSON `json:"diagnostics"`
}

type subgroupJSON struct {
	Subjects []string `json:"subjects"`
	Median   Number   `json:"median"`
}

type positionJSON struct {
	Location Number `json:"location"`
	Spread   Number `json:"spread"`
}

type densityDiagnosticsJSON struct {
	Converged  bool                 `json:"converged"`
	MaxRHat    Number               `json:"max_rhat"`
	MinESS     Number               `json:"min_ess"`
	Iterations int                  `json:"iterations"`
	Tolerated  int                  `json:"tolerated"`
	Shortfall  string               `json:"shortfall,omitempty"`
	Alpha0     *dpmix.Concentration `json:"alpha0"`
	Alpha00    *dpmix.Concentration `json:"alpha00"`
}

type subjectJSON struct {
	Subject    string         `json:"subject"`
	N          Number         `json:"n"`
	EffectiveN Number         `json:"effective_n"`
	Missing    int            `json:"missing"`
	Reasons    map[string]int `json:"missing_by_reason,omitempty"`
	Censored   Number         `json:"censored"`
	Reference  bool           `json:"reference"`
	Quantiles  Numbers        `json:"quantiles"`
	*estimateJSON
	*findingJSON
	*resemblanceJSON
}

// estimateJSON holds the fields of a subject that are absent without densities.
type estimateJSON struct {
	PointMasses []density.PointMass `json:"point_masses"`
	Density     densityValues       `json:"density"`
	Lower       densityValues       `json:"lower"`
	Upper       densityValues       `json:"upper"`
	Distance    Number              `json:"distance"`
	PDistance   Number              `json:"p_distance"`
	Misfit      Number              `json:"misfit"`
	FitsPoorly  bool                `json:"fits_poorly"`
}

type findingJSON struct {
	PValue   Number           `json:"p_value"`
	QValue   Number           `json:"q_value"`
	Verdict  screen.Verdict   `json:"verdict"`
	Reason   string           `json:"reason"`
	Facet    string           `json:"facet,omitempty"`
	Region   Numbers          `json:"region,omitempty"`
	Centile  positionJSON     `json:"centile"`
	Z        positionJSON     `json:"z"`
	Expected *expectationJSON `json:"expected,omitempty"`
}

type expectationJSON struct {
	Covariates string `json:"covariates"`
	Lower      Number `json:"lower"`
	Median     Number `json:"median"`
	Upper      Number `json:"upper"`
	Caveat     string `json:"caveat,omitempty"`
}

func newExpectationJSON(e *screen.Expectation) *expectationJSON {
	if e == nil {
		return nil
	}
	return &expectationJSON{e.Covariates, Number(e.Lower), Number(e.Median), Number(e.Upper), e.Caveat}
}

type resemblanceJSON struct {
	Resembles  any             `json:"resembles"`
	LogFactor  Number          `json:"log_bayes_factor"`
	References []referenceJSON `json:"references"`
}

type referenceJSON struct {
	Model       string `json:"model"`
	Probability Number `json:"probability"`
	PValue      Number `json:"p_value"`
}

// WriteDensities writes one object: the fit itself or, if the data were grouped, a list of fits.
func WriteDensities(w io.Writer, result analysis.DensityResult) error {
	var out struct {
		*densityFitJSON
		Fits     []densityFitJSON `json:"fits,omitempty"`
		Warnings []string         `json:"warnings"`
	}
	out.Warnings = append([]string{}, result.Warnings...)
	for _, fit := range result.Fits {
		out.Fits = append(out.Fits, newDensityFitJSON(result, fit))
	}
	if result.By == "" {
		out.densityFitJSON = &out.Fits[0]
		out.Fits = nil
	}
	return WriteValue(w, out)
}

func newMixtureJSON(fit analysis.DensityFit) *mixtureJSON {
	m := fit.Model.Mixture()
	diagnostics := fit.Diagnostics
	getMedian := func(c *dpmix.Concentration) Number {
		if c == nil {
			return Number(math.NaN())
		}
		return Number(c.Median)
	}
	return &mixtureJSON{
		Model:   m.Kind,
		Metric:  string(m.Metric),
		Alpha0:  getMedian(m.Alpha0),
		Alpha00: getMedian(m.Alpha00),
		Bounds:  Numbers{m.GetBounds().Lower, m.GetBounds().Upper},
		Grid:    fit.Grid,
		Common:  fit.Common,
		Diagnostics: densityDiagnosticsJSON{
			diagnostics.Converged,
			Number(diagnostics.MaxRHat),
			Number(
				diagnostics.MinESS,
			),
			diagnostics.Iterations,
			diagnostics.Tolerated,
			diagnostics.Shortfall,
			m.Alpha0,
			m.Alpha00,
		},
	}
}

func newDensityFitJSON(result analysis.DensityResult, fit analysis.DensityFit) densityFitJSON {
	encoded := densityFitJSON{Value: result.Value, Scale: string(fit.Model.Scale()), QuantileLevels: fit.QuantileLevels,
		Subjects: make([]subjectJSON, len(fit.Subjects)), Subgroups: make([]subgroupJSON, len(fit.Subgroups))}
	if !fit.Settings.NoDensities {
		encoded.mixtureJSON = newMixtureJSON(fit)
	}
	for i, group := range fit.Subgroups {
		encoded.Subgroups[i] = subgroupJSON{group.Subjects, Number(group.Median)}
	}
	if result.By != "" {
		encoded.Group = &fit.Group
	}
	for i := range fit.Subjects {
		s := &fit.Subjects[i]
		missing := fit.Subjects[i].Missing()
		subject := subjectJSON{
			Subject:    s.Name,
			N:          Number(s.N),
			EffectiveN: Number(s.EffectiveN),
			Missing:    analysis.CountMissing(s),
			Reasons:    missing,
			Censored:   Number(s.Censored),
			Reference:  s.Reference,
			Quantiles:  s.Quantiles,
		}
		if !fit.Settings.NoDensities {
			subject.estimateJSON = &estimateJSON{
				PointMasses: append([]density.PointMass{}, s.PointMasses...),
				Density:     s.Density,
				Lower:       s.Lower,
				Upper:       s.Upper,
				Distance:    Number(s.Distance),
				PDistance:   Number(s.PDistance),
				Misfit:      Number(s.Misfit),
				FitsPoorly:  s.FitsPoorly,
			}
		}
		if !fit.Settings.NoVerdicts {
			subject.findingJSON = &findingJSON{PValue: Number(s.PValue), QValue: Number(s.QValue), Verdict: s.Verdict,
				Reason: s.Reason, Facet: s.Facet, Expected: newExpectationJSON(s.Expected),
				Centile: positionJSON{Number(s.Centile.Location), Number(s.Centile.Spread)},
				Z:       positionJSON{Number(s.Z.Location), Number(s.Z.Spread)}}
			if s.Facet != "" {
				subject.Region = Numbers{s.From, s.To}
			}
		}
		if fit.Resemblances != nil {
			r := fit.Resemblances[i]
			subject.resemblanceJSON = &resemblanceJSON{
				Resembles: result.GetBestModelName(r),
				LogFactor: Number(r.LogFactor),
			}
			for k, name := range result.Models {
				subject.References = append(
					subject.References,
					referenceJSON{name, Number(r.Probabilities[k]), Number(r.PValues[k])},
				)
			}
		}
		encoded.Subjects[i] = subject
	}
	return encoded
}
