package jsonout

import (
	"io"

	"github.com/dirigo/dirigo/internal/analysis"
	"github.com/dirigo/dirigo/screen"
)

type comparisonJSON struct {
	Group       *string              `json:"group,omitempty"`
	Value       string               `json:"value"`
	Groups      []string             `json:"groups"`
	Subjects    []int                `json:"subjects"`
	Paired      bool                 `json:"paired"`
	Unit        string               `json:"sampling_unit"`
	N           Numbers              `json:"n,omitempty"`
	EffectiveN  Numbers              `json:"effective_n,omitempty"`
	Differs     bool                 `json:"differs"`
	PValue      Number               `json:"p_value"`
	QValue      *Number              `json:"q_value,omitempty"`
	Aspect      string               `json:"aspect,omitempty"`
	Quantiles   []differenceJSON     `json:"quantiles,omitempty"`
	Contrasts   []contrastJSON       `json:"contrasts,omitempty"`
	Covariates  []string             `json:"adjusted_for,omitempty"`
	Distances   []groupDistancesJSON `json:"distances"`
	Diagnostics diagnosticsJSON      `json:"diagnostics"`
}

type contrastJSON struct {
	Groups    [2]string        `json:"groups"`
	Quantiles []differenceJSON `json:"quantiles"`
}

type differenceJSON struct {
	Level      Number  `json:"level"`
	Difference Number  `json:"difference"`
	Lower      Number  `json:"lower"`
	Upper      Number  `json:"upper"`
	Means      Numbers `json:"means"`
	Censored   [2]int  `json:"censored"`
}

type groupDistancesJSON struct {
	Group  string  `json:"group"`
	Own    Numbers `json:"own"`
	Other  Numbers `json:"other"`
	Beyond Number  `json:"beyond"`
}

// WriteComparisons writes one object: the comparison itself or, if the data were stratified, a list of them.
func WriteComparisons(w io.Writer, result analysis.ComparisonResult) error {
	var out struct {
		*comparisonJSON
		Fits     []*comparisonJSON `json:"fits,omitempty"`
		Warnings []string          `json:"warnings"`
	}
	out.Warnings = append([]string{}, result.Warnings...)
	for _, c := range result.Fits {
		encoded := &comparisonJSON{
			Value:       result.Value,
			Covariates:  c.Covariates,
			Paired:      c.Paired,
			Unit:        "subject",
			Differs:     c.Differs(),
			PValue:      Number(c.PValue),
			Aspect:      c.Aspect,
			Diagnostics: newDiagnosticsJSON(c.Diagnostics),
		}
		encoded.Groups, encoded.Subjects = c.ListGroups()
		encoded.N, encoded.EffectiveN = c.ListSampleSizes()
		if c.Samples != nil {
			encoded.Unit = "value"
		}
		if c.Contrasts == nil {
			encoded.Quantiles = encodeDifferences(c.Quantiles)
		}
		for _, contrast := range c.Contrasts {
			encoded.Contrasts = append(
				encoded.Contrasts,
				contrastJSON{contrast.Groups, encodeDifferences(contrast.Quantiles)},
			)
		}
		for _, d := range c.Distances {
			encoded.Distances = append(
				encoded.Distances,
				groupDistancesJSON{d.Group, d.Own[:], d.Other[:], Number(d.Beyond)},
			)
		}
		if result.By == "" {
			out.comparisonJSON = encoded
		} else {
			encoded.Group = &c.Group
			encoded.QValue = new(Number(c.QValue))
			out.Fits = append(out.Fits, encoded)
		}
	}
	return WriteValue(w, out)
}

func encodeDifferences(quantiles []screen.QuantileDifference) (encoded []differenceJSON) {
	for _, q := range quantiles {
		encoded = append(
			encoded,
			differenceJSON{
				Number(q.Level),
				Number(q.Difference),
				Number(q.Lower),
				Number(q.Upper),
				q.Means[:],
				q.Censored,
			},
		)
	}
	return encoded
}
