package jsonout

import (
	"bufio"
	"encoding/json"
	"io"
	"strconv"

	"github.com/dirigo/dirigo/internal/analysis"
	"github.com/dirigo/dirigo/internal/output/memo"
	"github.com/dirigo/dirigo/internal/output/numfmt"
	"github.com/dirigo/dirigo/internal/output/tabular"
	"github.com/dirigo/dirigo/popgen"
)

type locusJSON struct {
	Group    *string `json:"group"`
	Samples  int     `json:"samples"`
	Tested   int     `json:"tested"`
	MeanFnd  Number  `json:"mean_fnd"`
	SDFnd    Number  `json:"sd_fnd"`
	Negative int     `json:"negative"`
	Even     int     `json:"even"`
	Uneven   int     `json:"uneven"`
	*evidenceJSON
}

type evidenceJSON struct {
	Alleles     int        `json:"alleles"`
	Effective   Number     `json:"effective_samples"`
	Exponential *sigmaJSON `json:"exp_selection"`
	Linear      *sigmaJSON `json:"selection"`
}

type sigmaJSON struct {
	Median      Number  `json:"median"`
	Lower       Number  `json:"lower"`
	Upper       Number  `json:"upper"`
	Negative    Number  `json:"p_negative"`
	Factor      Number  `json:"log10_bayes_factor"`
	Sensitivity Numbers `json:"sensitivity"`
	AtBound     bool    `json:"at_bound"`
}

func newSigmaJSON(e popgen.Evidence, s popgen.Sigma) *sigmaJSON {
	if e.Alleles < 2 || e.Samples == 0 || s.Unresolved {
		return nil
	}
	return &sigmaJSON{
		Number(s.Median),
		Number(s.Lower),
		Number(s.Upper),
		Number(s.Negative),
		Number(s.Log10BayesFactor),
		s.Sensitivity[:],
		s.AtBound,
	}
}

func convertEmptyToNull(s string) *string {
	if s == "" {
		return nil
	}
	return &s
}

func newLocusJSON(s *analysis.SelectionResult, l int) locusJSON {
	tests := s.Tests[l]
	even, uneven := tests.Rejected(s.Level)
	encoded := locusJSON{
		convertEmptyToNull(s.Loci[l].Name),
		len(tests.Tests),
		tests.Tested,
		Number(tests.MeanFnd),
		Number(tests.SDFnd),
		tests.Negative,
		even,
		uneven,
		nil,
	}
	if s.Evidence != nil {
		e := s.Evidence[l]
		encoded.evidenceJSON = &evidenceJSON{
			e.Alleles,
			Number(e.Effective),
			newSigmaJSON(e, e.Exponential),
			newSigmaJSON(e, e.Linear),
		}
	}
	return encoded
}

// WriteSelection writes one object. It streams the tests, of which there may be millions.
func WriteSelection(w io.Writer, result *analysis.SelectionResult) error {
	encodeValue := func(v any) []byte {
		buffer, _ := json.Marshal(v) // strings and Numbers always encode
		return buffer
	}
	encodeSample := memo.Wrap(func(name string) []byte { return append([]byte(`,"sample":`), encodeValue(name)...) })
	encodeStatistics := memo.Wrap(func(t *popgen.Test) (buffer []byte) {
		for i, x := range tabular.GetTestStatistics(t) {
			buffer = strconv.AppendQuote(append(buffer, ','), tabular.TestColumns[i])
			buffer = appendNumber(append(buffer, ':'), x)
		}
		return append(buffer, '}')
	})
	out := bufio.NewWriterSize(w, numfmt.BufferSize)
	separator := ""
	writeFragments := func(prefix string, fragments ...[]byte) { // out.Flush reports a failure
		_, _ = out.WriteString(prefix)
		for _, fragment := range fragments {
			_, _ = out.Write(fragment)
		}
	}
	writeFragments(`{"tests":[`)
	for l, locus := range result.Loci {
		group := append([]byte(`{"group":`), encodeValue(convertEmptyToNull(locus.Name))...)
		for j, t := range result.Tests[l].Tests {
			writeFragments(separator, group, encodeSample(locus.Samples[j]), encodeStatistics(t))
			separator = ","
		}
	}
	writeFragments(`],"loci":[`)
	for l := range result.Loci {
		writeFragments("", appendComma(nil, l), encodeValue(newLocusJSON(result, l)))
	}
	writeFragments(`],"level":`, encodeValue(result.Level))
	if result.Evidence != nil {
		writeFragments(`,"sigma_for":`, encodeValue(convertEmptyToNull(result.SigmaFor)))
		writeFragments(
			`,"priors":`,
			encodeValue(map[string]any{"alpha": popgen.AlphaPrior, "exp_selection": popgen.ExponentialPrior,
				"selection": popgen.LinearPrior, "sensitivity": popgen.Alternatives()}),
		)
	}
	writeFragments(`,"warnings":`, encodeValue(append([]string{}, result.Warnings...)), []byte("}\n"))
	return out.Flush()
}
