package screen

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/dirigo/dirigo/density"
	"github.com/dirigo/dirigo/dpmix"
	"github.com/dirigo/dirigo/internal/modelfile"
	"github.com/dirigo/dirigo/internal/numeric/random"
)

// readReleasedModel returns the model that was saved in a released format. It was fitted to 12 simulated
// subjects of 200 normal values, with means near 100 and a standard deviation of 10.
func readReleasedModel(t *testing.T, format int) []byte {
	t.Helper()
	file, err := os.Open(fmt.Sprintf("testdata/format-%d.dirigo.gz", format))
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = file.Close() }()
	decompressed, err := gzip.NewReader(file)
	if err != nil {
		t.Fatal(err)
	}
	text, err := io.ReadAll(decompressed)
	if err != nil {
		t.Fatal(err)
	}
	return text
}

// newNormalSubject returns a subject whose values are the quantiles of a normal distribution.
func newNormalSubject(name string, mean, sd float64) density.Subject {
	values := make([]float64, 200)
	for i := range values {
		values[i] = mean + sd*math.Sqrt2*math.Erfinv((float64(i)+0.5)/100-1)
	}
	sample, _ := density.NewSample(values)
	return density.Subject{Name: name, Sample: sample}
}

func TestEveryReleasedFormatLoads(t *testing.T) {
	subjects := []density.Subject{
		newNormalSubject(
			"usual",
			100,
			10,
		),
		newNormalSubject("high", 106, 10),
		newNormalSubject("wide", 100, 25),
		newNormalSubject("gross", 400, 10),
	}
	expectedPValues := map[int][]float64{
		1: {1, 0.18231, 9.3442e-05, 7.741e-09},
		2: {1, 0.10008, 7.4944e-08, 1.8328e-15},
	}
	for test := 1; test <= modelfile.FormatVersion; test++ {
		text := readReleasedModel(t, test)
		models, err := Load(bytes.NewReader(text))
		if err != nil {
			t.Fatal(err)
		}
		var saved bytes.Buffer
		if err := Save(
			&saved,
			models...); err != nil ||
			test == modelfile.FormatVersion && !bytes.Equal(saved.Bytes(), text) {
			t.Errorf("format %d does not save as it was read: %v", test, err)
		}
		reloaded, err := Load(&saved)
		if err != nil {
			t.Fatal(err)
		}
		for _, model := range []*Model{models[0], reloaded[0]} {
			r, err := model.Score(t.Context(), subjects, ScoreOptions{})
			if err != nil {
				t.Fatal(err)
			}
			if r.Subjects[0].Verdict != Typical || r.Subjects[2].Verdict != Unusual ||
				r.Subjects[3].Verdict != Unusual ||
				r.Subjects[2].PDistance > 0.05 ||
				model.Labels["value"] != "value" {
				t.Errorf("format %d: %+v", test, r.Subjects)
			}
			for i, s := range r.Subjects {
				expected := expectedPValues[test][i]
				if !(math.Abs(s.PValue/expected-1) < 1e-3) {
					t.Errorf("format %d: %s has p = %.5g, expected %.5g", test, s.Name, s.PValue, expected)
				}
			}
		}
	}
}

func TestModelHasOnePreprocessor(t *testing.T) {
	loaded, err := Load(bytes.NewReader(readReleasedModel(t, modelfile.FormatVersion)))
	if err != nil {
		t.Fatal(err)
	}
	fitted := mustFit(t, newNormalCohort()[:5], Options{}).Model
	for name, model := range map[string]*Model{"loaded": loaded[0], "fitted": fitted} {
		if model.preprocessor != model.mixture.GetPreprocessor() || model.preprocessor != model.detector.Frame {
			t.Errorf("the %s model's mixture and detector do not share its preprocessor", name)
		}
	}
}

func TestCorruptModels(t *testing.T) {
	text := string(readReleasedModel(t, modelfile.FormatVersion))
	for expected, corrupted := range map[string]string{
		"truncated":         text[:len(text)/2],
		"not a saved model": "subject,value\na,1\n",
		"checksum":          strings.Replace(text, `"level":0.05`, `"level":0.06`, 1),
		"has format 99":     strings.Replace(text, fmt.Sprintf(`"format":%d`, modelfile.FormatVersion), `"format":99`, 1),
		"covariates":        strings.Replace(text, `"requires":[]`, `"requires":["covariates"]`, 1),
	} {
		if _, err := Load(strings.NewReader(corrupted)); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("got %v, expected %q", err, expected)
		}
	}
}

// A file with an altered number and a valid checksum is rejected, or scores without a panic.
func TestAlteredModelsDoNotPanic(t *testing.T) {
	var file struct{ Fits json.RawMessage }
	if err := json.Unmarshal(readReleasedModel(t, modelfile.FormatVersion), &file); err != nil {
		t.Fatal(err)
	}
	fits := string(file.Fits)
	rng := random.NewStream(1, "altered")
	rejectedCount := 0
	numberRanges := regexp.MustCompile(`[:\[]-?[0-9][0-9.e-]*`).
		FindAllStringIndex(fits[:strings.Index(fits, `"populations"`)+400], -1)
	for _, numberRange := range numberRanges {
		altered := fits[1:numberRange[0]+1] + []string{"0", "-1", "1e30"}[rng.IntN(3)] + fits[numberRange[1]:len(fits)-1]
		var text bytes.Buffer
		if err := modelfile.Write(&text, []json.RawMessage{[]byte(altered)}); err != nil {
			t.Fatal(err)
		}
		models, err := Load(&text)
		if err != nil {
			rejectedCount++
			continue
		}
		_, _ = models[0].Score(
			t.Context(),
			[]density.Subject{newNormalSubject("a", 100, 10)},
			ScoreOptions{MaxIterations: 20},
		)
	}
	if rejectedCount == 0 {
		t.Error("no altered model was refused")
	}
}

func TestZeroValuesAreErrors(t *testing.T) {
	var model Model
	_, fitErr := Fit(t.Context(), nil, Options{})
	_, emptyErr := Fit(t.Context(), []density.Subject{{}, {}}, Options{})
	_, scoreErr := model.Score(t.Context(), nil, ScoreOptions{})
	_, resembleErr := Resemble(t.Context(), []*Model{nil, &model}, nil, ScoreOptions{})
	_, simulateErr := new(dpmix.Model).Simulate(nil, 0)
	for i, err := range []error{fitErr, emptyErr, scoreErr, resembleErr, simulateErr, Save(io.Discard, &model), Save(io.Discard)} {
		if err == nil {
			t.Errorf("call %d gave no error", i)
		}
	}
}
