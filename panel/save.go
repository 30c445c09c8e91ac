package panel

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/dirigo/dirigo/internal/joint"
	"github.com/dirigo/dirigo/internal/joint/evidence"
	"github.com/dirigo/dirigo/internal/modelfile"
	"github.com/dirigo/dirigo/screen"
)

// A Kind is the kind of the fits in a saved model.
type Kind string

// The kinds.
const (
	DensityKind Kind = "density" // read by [screen.Load]
	PanelKind   Kind = "panel"   // read by [Load]
)

// panelVersion changes when a saved panel would be scored differently.
const panelVersion = 1

// A savedFit is described in docs/panels.md.
type savedFit struct {
	Kind   Kind              `json:"kind"`
	Labels map[string]string `json:"labels,omitempty"`
	Panel  *savedPanel       `json:"panel"`
}

type savedPanel struct {
	Version     int                `json:"version"`
	Channels    []channel          `json:"channels"`
	Marginals   json.RawMessage    `json:"marginals"`
	Template    *joint.Template    `json:"template"`
	Populations []Population       `json:"populations"`
	Measurer    *evidence.Measurer `json:"features,omitempty"`
	Rule        *evidence.Rule     `json:"rule,omitempty"`
	UnitCount   int                `json:"unit_count,omitzero"`
}

// ReadKind returns the kind of a saved model. It consumes r.
func ReadKind(r io.Reader) (Kind, error) {
	fits, _, err := modelfile.Read[struct {
		Kind Kind `json:"kind"`
	}](r)
	if err != nil {
		return "", err
	}
	return fits[0].Kind, nil
}

// Save writes one or more models as one self-contained file, which every later release can load.
func Save(w io.Writer, models ...*Model) error {
	fits := make([]savedFit, len(models))
	for i, m := range models {
		if m == nil || m.template == nil {
			return errNotFitted
		}
		var marginals bytes.Buffer
		if err := screen.Save(&marginals, m.marginals...); err != nil {
			return err
		}
		fits[i] = savedFit{
			PanelKind,
			m.Labels,
			&savedPanel{
				panelVersion,
				m.channels,
				marginals.Bytes(),
				m.template,
				m.populations,
				m.measurer,
				m.rule,
				m.unitCount,
			},
		}
	}
	return modelfile.Write(w, fits)
}

// Load reads the models that [Save] wrote.
func Load(r io.Reader) ([]*Model, error) {
	fits, _, err := modelfile.Read[savedFit](r)
	if err != nil {
		return nil, err
	}
	models := make([]*Model, len(fits))
	for i, fit := range fits {
		switch {
		case fit.Kind == DensityKind:
			return nil, errors.New("the model has one channel, and is not a panel; read it with screen.Load")
		case fit.Kind != PanelKind:
			return nil, modelfile.NewVersionError(fmt.Sprintf("has a fit of kind %q", fit.Kind))
		case fit.Panel != nil && fit.Panel.Version > panelVersion:
			return nil, modelfile.NewVersionError(fmt.Sprintf("has a panel of version %d", fit.Panel.Version))
		}
		models[i], err = fit.Panel.restoreModel()
		if err != nil {
			return nil, modelfile.NewCorruptionError(err)
		}
		models[i].Labels = fit.Labels
	}
	return models, nil
}

func (p *savedPanel) restoreModel() (*Model, error) {
	if p == nil || p.Template == nil || (p.Rule == nil) != (p.Measurer == nil) {
		return nil, errors.New("panel, template, features or rule is missing")
	}
	marginals, err := screen.Load(bytes.NewReader(p.Marginals))
	if err != nil {
		return nil, fmt.Errorf("marginals: %w", err)
	}
	m := &Model{
		channels:    p.Channels,
		marginals:   marginals,
		template:    p.Template,
		populations: p.Populations,
		rule:        p.Rule,
		unitCount:   p.UnitCount,
	}
	if err := errors.Join(validateChannels(m.GetChannels()), m.template.Restore()); err != nil {
		return nil, err
	}
	d := len(m.channels)
	if len(marginals) != d || len(m.template.Ridge) != d || len(m.populations) != len(m.template.Populations) {
		return nil, errors.New("channels, marginals, template and populations differ in size")
	}
	if slices.ContainsFunc(m.channels, func(c channel) bool { return c.Transform.Spread <= 0 || c.Floor > c.Ceiling }) {
		return nil, errors.New("a channel's spread is not positive, or its floor exceeds its ceiling")
	}
	if m.rule != nil {
		m.measurer, err = m.rule.Restore(p.Measurer, m.template)
	}
	return m, err
}
