package screen

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"reflect"

	"github.com/dirigo/dirigo/dpmix"
	"github.com/dirigo/dirigo/internal/modelfile"
	"github.com/dirigo/dirigo/internal/outlier"
)

type savedFit struct {
	Kind        string            `json:"kind"`
	Labels      map[string]string `json:"labels,omitempty"`
	Level       float64           `json:"level"`
	Direction   Direction         `json:"direction"`
	MinCount    int               `json:"min_count,omitzero"`
	MinEffect   savedEffect       `json:"min_effect,omitzero"`
	Mixture     *dpmix.Model      `json:"mixture,omitempty"`
	RuleVersion int               `json:"rule_version,omitempty"`
	Rule        json.RawMessage   `json:"rule,omitempty"`
}

type savedEffect struct {
	Size     float64 `json:"size"`
	Relative bool    `json:"relative"`
}

const fitKind = "density"

// Save writes one or more models as one self-contained file, which every later release can load.
func Save(w io.Writer, models ...*Model) error {
	fits := make([]savedFit, len(models))
	for i, m := range models {
		if m == nil || m.preprocessor == nil {
			return errNotFitted
		}
		fits[i] = savedFit{Kind: fitKind, Labels: m.Labels, Level: m.settings.Level, Direction: m.settings.Direction,
			MinCount: m.settings.MinCount, MinEffect: savedEffect(m.settings.MinEffect), Mixture: m.mixture}
		if m.detector != nil {
			rule, err := json.Marshal(m.detector)
			if err != nil {
				return err
			}
			fits[i].RuleVersion = outlier.Version
			fits[i].Rule = rule
		}
	}
	return modelfile.Write(w, fits)
}

// Load reads the models that [Save] wrote.
func Load(r io.Reader) ([]*Model, error) {
	fits, format, err := modelfile.Read[savedFit](r)
	if err != nil {
		return nil, err
	}
	models := make([]*Model, len(fits))
	for i, fit := range fits {
		if format == 1 {
			addFormat1Labels(fit.Labels)
		}
		models[i], err = fit.restoreModel()
		if err != nil {
			return nil, err
		}
	}
	return models, nil
}

func (fit savedFit) restoreModel() (m *Model, err error) {
	if fit.Kind == "panel" {
		return nil, errors.New("the model is a panel of several channels; read it with panel.Load")
	}
	if fit.Kind != fitKind || fit.RuleVersion > outlier.Version {
		return nil, modelfile.NewVersionError(
			fmt.Sprintf("has a fit of kind %q with verdict rule %d", fit.Kind, fit.RuleVersion),
		)
	}
	m = &Model{Labels: fit.Labels, mixture: fit.Mixture, settings: VerdictOptions{
		Level: fit.Level, Direction: fit.Direction, MinCount: fit.MinCount, MinEffect: Effect(fit.MinEffect)}}
	if fit.Rule != nil {
		m.detector, err = outlier.Unmarshal(fit.Rule, fit.RuleVersion)
		if err != nil {
			return nil, modelfile.NewCorruptionError(err)
		}
		m.preprocessor = m.detector.Frame
	}
	if fit.Mixture != nil {
		m.preprocessor = fit.Mixture.GetPreprocessor()
	} else if m.detector == nil {
		return nil, modelfile.NewCorruptionError(errors.New("a fit has neither mixture nor rule"))
	}
	if m.detector != nil {
		// The file holds the preprocessor twice; the mixture and the detector share one copy.
		if !reflect.DeepEqual(m.detector.Frame, m.preprocessor) {
			return nil, modelfile.NewCorruptionError(errors.New("rule.frame differs from mixture.channels[0]"))
		}
		m.detector.Frame = m.preprocessor
	}
	if err := errors.Join(m.settings.validateVerdictOptions(), m.preprocessor.Validate()); err != nil {
		return nil, modelfile.NewCorruptionError(err)
	}
	return m, nil
}
