package jsonout

import (
	"io"

	"github.com/dirigo/dirigo/internal/analysis"
	"github.com/dirigo/dirigo/screen"
)

type regressionJSON struct {
	Value        string               `json:"value"`
	Formula      string               `json:"formula"`
	Subjects     int                  `json:"subjects"`
	Samples      int                  `json:"samples"`
	Units        int                  `json:"units"`
	Permutations int                  `json:"permutations"`
	Levels       Numbers              `json:"levels"`
	RSquared     Number               `json:"r_squared"`
	Intercept    coefficientJSON      `json:"intercept"`
	Terms        []regressionTermJSON `json:"terms"`
	Predictions  []predictionJSON     `json:"predictions"`
	Effects      []subjectEffectJSON  `json:"subject_effects"`
	Reliability  []reliabilityJSON    `json:"reliability"`
	Warnings     []string             `json:"warnings"`
}

type regressionTermJSON struct {
	Term         string            `json:"term"`
	IsWithin     bool              `json:"within"`
	PValue       Number            `json:"p_value"`
	Aspect       string            `json:"aspect,omitempty"`
	Coefficients []coefficientJSON `json:"coefficients"`
}

type coefficientJSON struct {
	Name      string                    `json:"name"`
	Quantiles []coefficientQuantileJSON `json:"quantiles"`
}

type coefficientQuantileJSON struct {
	Level    Number `json:"level"`
	Estimate Number `json:"estimate"`
	Lower    Number `json:"lower"`
	Upper    Number `json:"upper"`
}

type predictionJSON struct {
	Column    string  `json:"column"`
	Value     string  `json:"value"`
	Quantiles Numbers `json:"quantiles"`
}

type subjectEffectJSON struct {
	Subject     string  `json:"subject"`
	Coefficient string  `json:"coefficient"`
	Estimates   Numbers `json:"estimates"`
}

type reliabilityJSON struct {
	Coefficient  string    `json:"coefficient"`
	Column       string    `json:"column"`
	Sessions     [2]string `json:"sessions"`
	Subjects     int       `json:"subjects"`
	Correlations Numbers   `json:"correlation"`
	ICCs         Numbers   `json:"icc"`
}

func newCoefficientJSON(c screen.Coefficient) coefficientJSON {
	out := coefficientJSON{Name: c.Name}
	for _, q := range c.Quantiles {
		out.Quantiles = append(out.Quantiles,
			coefficientQuantileJSON{Number(q.Level), Number(q.Estimate), Number(q.Lower), Number(q.Upper)})
	}
	return out
}

// WriteRegression writes a regression as one object.
func WriteRegression(w io.Writer, result analysis.RegressionResult) error {
	out := regressionJSON{
		Value:        result.Value,
		Formula:      result.Formula,
		Subjects:     result.Subjects,
		Samples:      result.Samples,
		Units:        result.Units,
		Permutations: result.Permutations,
		Levels:       result.Levels,
		RSquared:     Number(result.RSquared),
		Intercept:    newCoefficientJSON(result.Intercept),
		Effects:      []subjectEffectJSON{},
		Reliability:  []reliabilityJSON{},
		Warnings:     append([]string{}, result.Warnings...),
	}
	for _, term := range result.Terms {
		encoded := regressionTermJSON{
			Term:     term.Name,
			IsWithin: term.IsWithin,
			PValue:   Number(term.PValue),
			Aspect:   term.Aspect,
		}
		for _, c := range term.Coefficients {
			encoded.Coefficients = append(encoded.Coefficients, newCoefficientJSON(c))
		}
		out.Terms = append(out.Terms, encoded)
	}
	for _, p := range result.Predictions {
		out.Predictions = append(out.Predictions, predictionJSON{p.Column, p.Value, p.Quantiles})
	}
	for _, effect := range result.Effects {
		out.Effects = append(out.Effects, subjectEffectJSON{effect.Subject, effect.Coefficient, effect.Estimates})
	}
	for _, r := range result.Reliabilities {
		out.Reliability = append(out.Reliability,
			reliabilityJSON{r.Coefficient, r.Column, r.Sessions, r.Subjects, r.Correlations, r.ICCs})
	}
	return WriteValue(w, out)
}
