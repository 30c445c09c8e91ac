package jsonout

import (
	"bytes"
	"encoding/json"
	"io"

	"github.com/dirigo/dirigo/internal/analysis"
	"github.com/dirigo/dirigo/panel"
	"github.com/dirigo/dirigo/screen"
)

type panelJSON struct {
	Group       *string            `json:"group,omitempty"`
	Channels    []string           `json:"channels"`
	Subjects    []panelSubjectJSON `json:"subjects"`
	Populations []populationJSON   `json:"populations"`
	Fits        []densityFitJSON   `json:"fits"`
}

type panelSubjectJSON struct {
	Subject    string         `json:"subject"`
	N          int            `json:"n"`
	Missing    int            `json:"missing"`
	Reasons    map[string]int `json:"missing_by_reason,omitempty"`
	Reference  bool           `json:"reference"`
	Unassigned shareJSON      `json:"unassigned"`
	*panelVerdictJSON
}

type panelVerdictJSON struct {
	PValue  Number         `json:"p_value"`
	QValue  Number         `json:"q_value"`
	Verdict screen.Verdict `json:"verdict"`
	Reason  string         `json:"reason"`
}

type momentsJSON struct {
	Name       string    `json:"name"`
	Mean       Numbers   `json:"mean"`
	Covariance []Numbers `json:"covariance"`
}

type populationJSON struct {
	momentsJSON
	Reference referenceRangeJSON `json:"reference"`
	Subjects  []shareJSON        `json:"subjects"`
}

type referenceRangeJSON struct {
	Lower  Number `json:"lower"`
	Median Number `json:"median"`
	Upper  Number `json:"upper"`
}

type shareJSON struct {
	Subject string `json:"subject,omitempty"`
	Share   Number `json:"share"`
	Lower   Number `json:"lower"`
	Upper   Number `json:"upper"`
}

func newShareJSON(subject string, share panel.Share) shareJSON {
	return shareJSON{subject, Number(share.Estimate), Number(share.Lower), Number(share.Upper)}
}

func newMomentsJSON(name string, mean []float64, covariance [][]float64) momentsJSON {
	moments := momentsJSON{Name: name, Mean: mean}
	for _, row := range covariance {
		moments.Covariance = append(moments.Covariance, row)
	}
	return moments
}

// WritePanels writes one object: the panel itself or, if the data were grouped, a list of panels.
func WritePanels(w io.Writer, result analysis.PanelResult) error {
	var out struct {
		*panelJSON
		Panels   []*panelJSON `json:"panels,omitempty"`
		Warnings []string     `json:"warnings"`
	}
	out.Warnings = append([]string{}, result.Warnings...)
	for _, fit := range result.Panels {
		encoded := newPanelJSON(fit)
		if result.By == "" {
			out.panelJSON = encoded
		} else {
			encoded.Group = &fit.Group
			out.Panels = append(out.Panels, encoded)
		}
	}
	return WriteValue(w, out)
}

func newPanelJSON(fit analysis.PanelFit) *panelJSON {
	encoded := &panelJSON{Channels: fit.Channels}
	for _, s := range fit.Subjects {
		subject := panelSubjectJSON{
			Subject: s.Name, N: s.Events.GetCount(), Reference: s.Reference, Unassigned: newShareJSON("", s.Unassigned),
			Missing: analysis.CountIncompleteEvents(s.Subject), Reasons: s.Events.GetMissing(),
		}
		if !fit.Settings.NoVerdicts {
			subject.panelVerdictJSON = &panelVerdictJSON{Number(s.PValue), Number(s.QValue), s.Verdict, s.Reason}
		}
		encoded.Subjects = append(encoded.Subjects, subject)
	}
	for _, p := range fit.Populations {
		population := populationJSON{
			momentsJSON: newMomentsJSON(p.Name, p.Mean, p.Covariance),
			Reference: referenceRangeJSON{
				Number(p.Reference.Lower),
				Number(p.Reference.Median),
				Number(p.Reference.Upper),
			},
		}
		for i, share := range p.Shares {
			population.Subjects = append(population.Subjects, newShareJSON(fit.Subjects[i].Name, share))
		}
		encoded.Populations = append(encoded.Populations, population)
	}
	channelFits := fit.GetChannelFits()
	for _, channelFit := range channelFits.Fits {
		channelFits.Value = channelFit.Group
		encoded.Fits = append(encoded.Fits, newDensityFitJSON(channelFits, channelFit))
	}
	return encoded
}

type panelComparisonJSON struct {
	Channels    []string                   `json:"channels"`
	Groups      [2]string                  `json:"groups"`
	Subjects    [2]int                     `json:"subjects"`
	Paired      bool                       `json:"paired"`
	PValue      Number                     `json:"p_value"`
	Populations []populationDifferenceJSON `json:"populations"`
	Fits        []json.RawMessage          `json:"fits"`
	Warnings    []string                   `json:"warnings"`
}

type populationDifferenceJSON struct {
	momentsJSON
	Shares     Numbers `json:"shares"`
	Difference Number  `json:"difference"`
	Lower      Number  `json:"lower"`
	Upper      Number  `json:"upper"`
	PValue     Number  `json:"p_value"`
	QValue     Number  `json:"q_value"`
}

// WritePanelComparison writes one object, whose fits are the channels' comparisons as WriteComparisons encodes them.
func WritePanelComparison(w io.Writer, c *panel.Comparison) error {
	out := panelComparisonJSON{
		Channels: c.Channels, Groups: c.Groups, Subjects: c.SubjectCounts, Paired: c.Paired, PValue: Number(c.PValue),
		Warnings: append([]string{}, c.Warnings...),
	}
	for _, p := range c.Populations {
		out.Populations = append(out.Populations, populationDifferenceJSON{
			newMomentsJSON(p.Name, p.Mean, p.Covariance), p.Shares[:],
			Number(p.Difference), Number(p.Lower), Number(p.Upper), Number(p.PValue), Number(p.QValue),
		})
	}
	channels := analysis.GetChannelComparisons(c)
	for i, channel := range c.Channels {
		var buffer bytes.Buffer
		var decoded struct{ Fits []json.RawMessage }
		err := WriteComparisons(
			&buffer,
			analysis.ComparisonResult{Value: channel, By: channels.By, Fits: channels.Fits[i : i+1]},
		)
		if err != nil {
			return err
		}
		if err := json.Unmarshal(buffer.Bytes(), &decoded); err != nil {
			return err
		}
		out.Fits = append(out.Fits, decoded.Fits...)
	}
	return WriteValue(w, out)
}
