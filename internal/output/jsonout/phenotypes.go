package jsonout

import (
	"io"

	"github.com/dirigo/dirigo/internal/analysis"
	"github.com/dirigo/dirigo/simplex"
)

type phenotypeFitJSON struct {
	Group      *string  `json:"group,omitempty"`
	Data       string   `json:"data"`
	Tilt       string   `json:"tilt"`
	Method     string   `json:"method"`
	Categories []string `json:"categories"`
	Phenotypes []string `json:"phenotypes"`
	Alpha      Numbers  `json:"alpha"`
	thetaJSON
	MCError     Number                `json:"mc_error"`
	Diagnostics diagnosticsJSON       `json:"diagnostics"`
	Samples     []phenotypeSampleJSON `json:"samples"`
	Warnings    *[]string             `json:"warnings,omitempty"`
}

type phenotypeSampleJSON struct {
	Sample      string  `json:"sample"`
	Individuals []int   `json:"individuals"` // by phenotype
	ML          Numbers `json:"ml"`
	Mean        Numbers `json:"mean"`
	Lower       Numbers `json:"lower"`
	Upper       Numbers `json:"upper"`
}

// WritePhenotypeFits writes one object, with the same structure as that of WriteSimplexFits.
func WritePhenotypeFits(w io.Writer, result analysis.PhenotypeResult) error {
	var fits []phenotypeFitJSON
	for _, f := range result.Fits {
		fit := phenotypeFitJSON{Data: "phenotypes", Tilt: result.FormatTilt(), Method: "posterior",
			Categories: f.Locus.Phenotypes.Alleles(), Phenotypes: f.Classes, Alpha: f.Alpha,
			MCError: Number(f.MCError), Diagnostics: newDiagnosticsJSON(f.Diagnostics)}
		if f.Learned {
			fit.Method = "hierarchical"
			fit.thetaJSON = newThetaJSON(
				&simplex.Theta{Value: f.Theta.Value, Lower: f.Theta.Lower, Upper: f.Theta.Upper},
			)
		}
		for j, name := range f.Locus.Samples {
			s := phenotypeSampleJSON{Sample: name, Individuals: f.Locus.Counts[j]}
			s.ML = f.EstimateMLFrequencies(j)
			for _, e := range f.Frequencies[j] {
				s.Mean = append(s.Mean, e.Value)
				s.Lower = append(s.Lower, e.Lower)
				s.Upper = append(s.Upper, e.Upper)
			}
			fit.Samples = append(fit.Samples, s)
		}
		if result.Grouped {
			fit.Group = &f.Locus.Name
		}
		fits = append(fits, fit)
	}
	warnings := append([]string{}, result.Warnings...)
	if result.Grouped {
		return WriteValue(w, map[string]any{"fits": fits, "warnings": warnings})
	}
	fits[0].Warnings = &warnings
	return WriteValue(w, fits[0])
}
