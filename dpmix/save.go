package dpmix

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/dirigo/dirigo/internal/grid"
	"github.com/dirigo/dirigo/internal/preprocess"
	"github.com/dirigo/dirigo/mcmc"
)

// savedModel is a model's JSON form. Package screen wraps it in a versioned file.
type savedModel struct {
	Description
	Channels []savedChannel `json:"channels"`
	Null     []float32      `json:"null_distances"`
	// By chain, draw and component: α0 π, m, s², κ and a. The first component is the broad one.
	Populations [mcmc.Chains][][][5]float32 `json:"populations"`
}

type savedChannel struct {
	*preprocess.Preprocessor
	Grid       []float32 `json:"grid"`
	Common     []float32 `json:"common"`
	Deciles    []float32 `json:"deciles"`
	KnownBelow *float64  `json:"known_below,omitempty"`
	KnownAbove *float64  `json:"known_above,omitempty"`
	// Support is the sampler's preprocessor, if there are bounds or point masses. It defines the working scale.
	Support           *preprocess.Preprocessor `json:"support,omitempty"`
	CommonPointMasses pointMasses              `json:"common_point_masses,omitempty"`
	PointMassSets     []pointMasses            `json:"point_mass_sets,omitempty"`
	Spikes            []spikeSummary           `json:"spikes,omitempty"`
}

// MarshalJSON implements json.Marshaler.
func (m *Model) MarshalJSON() ([]byte, error) {
	if m.grid == nil {
		return nil, errNotFitted
	}
	saved := savedModel{
		Description: m.Description,
		Null:        m.nullDistances,
		Channels: []savedChannel{
			{
				Preprocessor:      m.sharedPreprocessor,
				Grid:              m.grid.GetNodes(),
				Common:            m.common[:len(m.grid.X)],
				Deciles:           m.deciles,
				KnownBelow:        m.lowerCensorLimit,
				KnownAbove:        m.upperCensorLimit,
				CommonPointMasses: m.commonPointMasses,
				PointMassSets:     m.pointMassSets,
				Spikes:            m.spikes,
			},
		},
	}
	if m.preprocessor != m.sharedPreprocessor {
		saved.Channels[0].Support = m.preprocessor
	}
	for k, chain := range m.populations {
		for _, p := range chain {
			rows := make([][5]float32, len(p.components))
			for i := range rows {
				for j, x := range p.components[i].getParameterPointers() {
					rows[i][j] = float32(*x)
				}
			}
			saved.Populations[k] = append(saved.Populations[k], rows)
		}
	}
	return json.Marshal(saved)
}

// UnmarshalJSON implements json.Unmarshaler. It returns an error for parameters that no fit could produce.
func (m *Model) UnmarshalJSON(text []byte) error {
	var saved savedModel
	if err := json.Unmarshal(text, &saved); err != nil {
		return err
	}
	if len(saved.Channels) != 1 || saved.Channels[0].Preprocessor == nil {
		return errors.New("mixture.channels must hold exactly one channel, with a transform")
	}
	channel := saved.Channels[0]
	support := cmp.Or(channel.Support, channel.Preprocessor)
	if err := errors.Join(
		channel.Validate(),
		support.Validate(),
		validateSpikes(channel.Spikes),
		validatePointMasses(append(channel.PointMassSets, channel.CommonPointMasses)),
		Options{Model: saved.Kind}.Validate(),
		validateMetric(saved.Metric),
	); err != nil {
		return err
	}
	restoredGrid, err := grid.Restore(support, channel.Grid)
	if err != nil {
		return err
	}
	restored := Model{
		Description:        saved.Description,
		sharedPreprocessor: channel.Preprocessor,
		preprocessor:       support,
		commonPointMasses:  channel.CommonPointMasses,
		pointMassSets:      channel.PointMassSets,
		spikes:             channel.Spikes,
		grid:               restoredGrid,
		common:             make([]float32, len(restoredGrid.Z)),
		deciles:            channel.Deciles,
		lowerCensorLimit:   channel.KnownBelow,
		upperCensorLimit:   channel.KnownAbove,
		nullDistances:      saved.Null,
	}
	total := 0.0
	for _, mass := range channel.Common {
		total += math.Abs(float64(mass))
	}
	copy(restored.common, channel.Common)
	if len(channel.Common) != len(restoredGrid.X) || math.Abs(total-1) > 1e-3 || slices.Min(restored.common) < 0 {
		return errors.New("mixture.channels[0].common must hold one non-negative mass per grid node, summing to 1")
	}
	switch {
	case saved.Subjects < 1:
		return fmt.Errorf("mixture.subjects is %d, and must be positive", saved.Subjects)
	case saved.Subjects > 1 && len(saved.Null) == 0:
		return errors.New("mixture.null_distances is empty")
	case !slices.IsSorted(saved.Null):
		return errors.New("mixture.null_distances is not sorted")
	case len(channel.Deciles) > 9:
		return fmt.Errorf("mixture.channels[0].deciles has %d elements, above the maximum 9", len(channel.Deciles))
	}
	for k, chain := range saved.Populations {
		restored.populations[k] = restorePopulations(chain, saved.Kind == Finite && saved.Subjects > 1)
		if restored.populations[k] == nil {
			return fmt.Errorf("mixture.populations[%d] is empty or has a parameter out of range", k)
		}
	}
	*m = restored
	m.initializeDerivedFields()
	return nil
}

// restorePopulations returns one chain's populations, or nil if any is not valid.
func restorePopulations(chain [][][5]float32, hasSlots bool) (populations []population) {
	for _, rows := range chain {
		p := population{make([]component, len(rows))}
		for k, row := range rows {
			c := &p.components[k]
			for j, x := range c.getParameterPointers() {
				*x = float64(row[j])
			}
			if c.share < 0 || math.Abs(c.mean) > 1e6 || min(c.variance, c.kappa) <= 0 || c.shape < 0.5 ||
				c.shape > 2*maxShape {
				return nil
			}
			if hasSlots {
				c.slotCount = finiteSlotCount
			}
		}
		if len(rows) < 2 || !(p.sumShares() > p.components[0].share && p.sumShares() <= 2*maxAlpha0) {
			return nil
		}
		if hasSlots {
			p.components[0].slotCount = broadSlotCount
		}
		populations = append(populations, p.roundToFloat32())
	}
	return populations
}
