package panel

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/dirigo/dirigo/internal/joint"
	"github.com/dirigo/dirigo/internal/joint/evidence"
	"github.com/dirigo/dirigo/internal/numeric/special"
	"github.com/dirigo/dirigo/screen"
)

// combinePValues returns a weighted harmonic mean of the joint p-value and the channels' own.
//
// The joint p-value includes the channels' evidence, but m references resolve it only to about 1/m. A channel's test
// is parametric, so it is added for gross departures, with a weight that falls as the references grow in number.
func (r *Result) combinePValues(index int) float64 {
	const maxChannelWeight, referenceScale, grossPValue = 0.25, 10, 3e-4
	pValues := slices.DeleteFunc(r.getChannelPValues(index), math.IsNaN)
	if r.Settings.Direction != screen.Either && len(pValues) > 0 {
		return computeSimesPValue(pValues)
	}
	ratio := min(referenceScale/r.Model.rule.CellNull.Weight, 1)
	weight := maxChannelWeight * ratio * ratio
	sum := weight + (1-weight)/r.Subjects[index].test.PValue
	for _, p := range pValues {
		sum += weight / float64(len(pValues)) / (max(p, 1e-300) * (1 + p/grossPValue))
	}
	return min(1/sum, 1)
}

// computeSimesPValue tests that all of the hypotheses are true.
func computeSimesPValue(pValues []float64) float64 {
	return slices.Min(special.AdjustBenjaminiHochberg(pValues))
}

// Adjust recomputes every QValue, Verdict and Reason, treating the results' subjects as one family of tests.
// References form a separate family. It does not change the results' Fits.
func Adjust(results ...*Result) {
	for _, isReference := range []bool{false, true} {
		var owners []*Result
		var indices []int
		var pValues []float64
		for _, r := range results {
			for i := 0; r.isComplete() && !r.Settings.NoVerdicts && i < len(r.Subjects); i++ {
				if r.Subjects[i].Reference == isReference {
					owners = append(owners, r)
					indices = append(indices, i)
					pValues = append(pValues, r.Subjects[i].PValue)
				}
			}
		}
		for j, qValue := range special.AdjustBenjaminiHochberg(pValues) {
			owners[j].Subjects[indices[j]].QValue = qValue
			owners[j].assignVerdict(indices[j])
		}
	}
}

// isComplete reports whether the result has the shape that Fit and Score give it.
func (r *Result) isComplete() bool {
	return r != nil && r.Model != nil && r.Model.template != nil && len(r.Fits) == len(r.Model.channels) &&
		!slices.ContainsFunc(
			r.Fits,
			func(fit *screen.Result) bool { return fit == nil || len(fit.Subjects) != len(r.Subjects) },
		)
}

// judgeChannel returns the finding that one channel would give a subject if its p-value were pValue.
func (r *Result) judgeChannel(channel, index int, pValue float64) screen.Finding {
	fit := *r.Fits[channel]
	fit.Subjects, fit.Settings = []screen.Subject{fit.Subjects[index]}, r.Settings
	fit.Subjects[0].PValue = pValue
	screen.Adjust(&fit)
	return fit.Subjects[0].Finding
}

// assignVerdict sets a subject's Verdict and Reason from its QValue. The verdicts other than Unusual depend only on
// the numbers of events and of references, so they are those of a channel that shows no difference.
func (r *Result) assignVerdict(index int) {
	s := &r.Subjects[index]
	reachesMinEffect := r.Settings.MinEffect.Size == 0
	for c := 0; c < len(r.Fits) && !reachesMinEffect; c++ {
		reachesMinEffect = r.Fits[c].Subjects[index].PValue <= r.Settings.Level &&
			r.judgeChannel(c, index, 0).Verdict == screen.Unusual
	}
	if s.QValue <= r.Settings.Level && reachesMinEffect {
		s.Verdict, s.Reason = screen.Unusual, r.explainSubject(index)
		return
	}
	neutral := r.judgeChannel(0, index, 1+0*s.PValue) // NaN stays NaN
	s.Verdict, s.Reason = neutral.Verdict, neutral.Reason
	if s.Verdict == screen.Typical {
		s.Reason = "no difference shown"
	}
	caveat, _ := findCaveat(r.Fits, index)
	if caveat != "" {
		s.Verdict, s.Reason = screen.TooFewSubjects, caveat
	}
}

// explainSubject describes a gross excess or deficit of events if there is one, and otherwise the leading statistic.
func (r *Result) explainSubject(index int) string {
	const grossDeviance, maxChannelPValue = 0.02, 0.05
	s := &r.Subjects[index]
	pValues := r.getChannelPValues(index)
	bestChannel := 0
	for c, p := range pValues {
		if p < pValues[bestChannel] || math.IsNaN(pValues[bestChannel]) {
			bestChannel = c
		}
	}
	channelReason := r.Channels[bestChannel] + ": " + r.judgeChannel(bestChannel, index, 0).Reason
	if r.Settings.Direction != screen.Either {
		return channelReason
	}
	shareReason, deviance := r.explainShares(index)
	leading := evidence.Statistic(slices.Index(s.test.Scores[:], slices.Max(s.test.Scores[:])))
	leadingChannel := r.Channels[s.test.Channels[leading]%len(r.Channels)]
	isShareLeading := slices.Contains(
		[]evidence.Statistic{evidence.Sparse, evidence.Shares, evidence.CellExcess, evidence.ComponentExcess},
		leading,
	)
	switch {
	case deviance > grossDeviance, deviance > 0 && isShareLeading:
		return shareReason
	case leading == evidence.Decoupled:
		return leadingChannel + " depends less on the other channels than in the references"
	case pValues[bestChannel] <= maxChannelPValue:
		return channelReason
	case leading == evidence.Shifts || leading == evidence.Medians:
		return "the populations are displaced, most of all in " + leadingChannel
	}
	if deviance > 0 {
		return shareReason
	}
	return "several channels differ slightly, most of all " + r.Channels[bestChannel]
}

// explainShares describes the region or population whose share is furthest outside its reference range, and returns
// its deviance, which is 0 if there is none. An excess is preferred, as it causes deficits elsewhere.
func (r *Result) explainShares(index int) (reason string, deviance float64) {
	const deficitWeight = 0.25
	s, m := &r.Subjects[index], r.Model
	consider := func(name string, share float64, reference evidence.Range, weight float64) {
		if weight*reference.ComputeDeviance(share) > deviance {
			deviance = weight * reference.ComputeDeviance(share)
			reason = fmt.Sprintf("%s%% of events are %s (reference %s to %s%%)",
				formatPercent(share), name, formatPercent(reference.Lower), formatPercent(reference.Upper))
		}
	}
	for _, p := range r.Populations {
		share, weight := p.Shares[index].Estimate, 1.0
		if share < p.Reference.Lower {
			weight = deficitWeight
		}
		consider(p.Name, share, evidence.Range{Lower: p.Reference.Lower, Upper: p.Reference.Upper}, weight)
	}
	if m.rule == nil || s.Events.GetCount() == 0 {
		return reason, deviance
	}
	points := m.transformSample(s.Events)
	name, share := m.nameEvents(points, m.measurer.MarkRegion(points, s.region.Cells))
	if share > 0 {
		consider(name, s.region.Share, s.region.Reference, 1)
	}
	name, share = m.nameEvents(points, m.measurer.MarkSparse(points))
	if share > m.rule.SparseRange.Upper {
		consider("outside the usual populations, centered on "+name, share, m.rule.SparseRange, 1)
	}
	return reason, deviance
}

// nameEvents returns the markers of the marked events' mean, and their share of the events.
func (m *Model) nameEvents(points *joint.Points, marks []bool) (name string, share float64) {
	mean, count := make([]float64, points.Dimension), 0.0
	for i, isMarked := range marks {
		if isMarked {
			count++
			for c := range mean {
				mean[c] += (points.GetValue(i, c) - mean[c]) / count
			}
		}
	}
	return m.nameLocation(mean, defaultMarkerCount), count / float64(points.Count)
}

// formatPercent writes 100 × share with two significant digits, and at most two decimals.
func formatPercent(share float64) string {
	decimals := 2
	for threshold := 0.00995; share >= threshold && decimals > 0; threshold *= 10 {
		decimals--
	}
	if share < 0.00005 {
		return "0"
	}
	return strconv.FormatFloat(100*share, 'f', decimals, 64)
}
