// Package panel analyzes subjects that are measured in several channels at once, such as cytometry samples.
//
// [Fit] finds the populations that the subjects share, estimates each subject's share of them, and gives each
// subject one verdict from the evidence of every channel and of their joint distribution. The fitted [Model] can be
// saved with [Save], tests new subjects with [Model.Score], and simulates them with [Model.Simulate]. [Compare] finds
// the populations that differ between two groups. docs/panels.md describes the method and its limits.
package panel

import (
	"errors"
	"sync"

	"github.com/dirigo/dirigo/internal/joint"
	"github.com/dirigo/dirigo/internal/joint/evidence"
	"github.com/dirigo/dirigo/screen"
)

// Options control a fit, and are those of each channel's fit. The zero value works.
//
// Reference is called with a subject's name and attributes, and no sample. NoDensities skips the one-channel
// samplers, and not the joint model. Seed affects only those samplers. With a one-sided Direction the verdict rests
// on the channels' tests alone, and with MinEffect some channel must reach it. Truncation limits are not supported.
type Options = screen.Options

// ScoreOptions control scoring. The zero value works, and keeps the model's settings.
type ScoreOptions = screen.ScoreOptions

// A Model is a fitted panel, against which new subjects can be scored. It holds no subject's name or events, and is
// safe for concurrent use.
type Model struct {
	// Labels are saved with the model, and not interpreted by this package.
	Labels map[string]string

	channels    []channel
	marginals   []*screen.Model
	template    *joint.Template
	populations []Population       // without Shares
	measurer    *evidence.Measurer // nil, as rule is, without verdicts
	rule        *evidence.Rule
	unitCount   int // of the references, if they were grouped into units

	pairHistograms     []pairHistogram // computed by the first call of Project
	pairHistogramsOnce sync.Once
}

var errNotFitted = errors.New("the model has not been fitted")

// GetChannels returns the names of the channels, in the order of every vector and matrix of the results.
func (m *Model) GetChannels() []string {
	if m == nil {
		return nil
	}
	names := make([]string, len(m.channels))
	for c := range names {
		names[c] = m.channels[c].Name
	}
	return names
}

// A Result holds the populations and the subjects' verdicts.
type Result struct {
	Model       *Model
	Channels    []string
	Subjects    []SubjectResult  // in the order given
	Fits        []*screen.Result // for each channel, adjusted together, with the subjects in the same order
	Populations []Population     // largest first
	// Settings are the options of the verdicts, with defaults applied.
	Settings screen.VerdictOptions
	Warnings []string // those of Fits are prefixed by their channels
}

// A SubjectResult is the verdict on one subject. Undefined numbers are NaN.
type SubjectResult struct {
	Subject
	Reference bool
	// PValue is the probability that a typical subject shows at least as much evidence of being unusual, in all
	// channels together. QValue is its Benjamini-Hochberg adjustment. References form a separate family.
	PValue, QValue float64
	Verdict        screen.Verdict
	Reason         string // names the population or the channel
	// Unassigned is the share of its events that belong to no population.
	Unassigned Share

	test   evidence.Result
	region evidence.Region
}

// A Population is a cluster of events that the references share. It need not be normal.
type Population struct {
	Name string `json:"name"` // by its markers, such as "CD34 high, CD45 dim, SS low"; unique in a model
	// The moments of the references' pooled events in it, in the data's units.
	Mean       []float64   `json:"mean"`
	Covariance [][]float64 `json:"covariance"`
	Reference  Range       `json:"reference"`
	Shares     []Share     `json:"-"` // for each subject
}

// A Share is the fraction of a subject's events in a population, with its 95% interval. It is NaN without events.
type Share struct{ Estimate, Lower, Upper float64 }

// A Range describes a share among the references that are not outlying: its median, and its 2.5% and 97.5% points.
// With fewer than 40 references, those are the minimum and the maximum.
type Range struct {
	Lower  float64 `json:"lower"`
	Median float64 `json:"median"`
	Upper  float64 `json:"upper"`
}
