package plots

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/dirigo/dirigo/density"
	"github.com/dirigo/dirigo/dpmix"
	"github.com/dirigo/dirigo/internal/output/figure"
	"github.com/dirigo/dirigo/screen"
)

// DecilePlots makes the figures of a result without densities, from the samples' own deciles.
type DecilePlots struct {
	// Ranked lists the subjects that have data: the unusual ones first, and then by p-value.
	Ranked []int

	subjects []screen.Subject
	value    string
	scale    figure.Scale
	levels   []float64
	// The baseline subjects' central 95% range and median at each of baselineLevels.
	baselineName                         string
	baselineLevels, lower, median, upper []float64
}

// NewDecilePlots prepares the figures of a result. value is the measured variable's name.
func NewDecilePlots(result *screen.Result, value string) *DecilePlots {
	d := &DecilePlots{subjects: result.Subjects, value: cmp.Or(value, "value"),
		levels: dpmix.RunOptions{}.GetQuantileLevels()}
	isPositive := true
	for i := range d.subjects {
		if d.subjects[i].Deciles != nil {
			d.Ranked = append(d.Ranked, i)
		}
		isPositive = isPositive && !slices.ContainsFunc(d.subjects[i].Deciles, func(x float64) bool { return x <= 0 })
	}
	if isPositive && result.Model.Scale() == density.Log {
		d.scale.Kind = density.Log
	}
	slices.SortStableFunc(d.Ranked, func(i, j int) int {
		return cmp.Compare(getRankKey(&d.subjects[i]), getRankKey(&d.subjects[j]))
	})
	d.computeBaseline()
	return d
}

// getRankKey returns a sort key that orders unusual subjects first, then by p-value, with NaN p-values
// last.
func getRankKey(s *screen.Subject) float64 {
	switch {
	case math.IsNaN(s.PValue):
		return 2
	case s.Verdict == screen.Unusual:
		return s.PValue - 2
	}
	return s.PValue
}

// computeBaseline summarizes the unflagged references, or all unflagged subjects if there are no references.
func (d *DecilePlots) computeBaseline() {
	hasReferences := slices.ContainsFunc(d.Ranked, func(i int) bool { return d.subjects[i].Reference })
	d.baselineName = "unflagged subjects"
	if hasReferences {
		d.baselineName = "unflagged references"
	}
	for k, level := range d.levels {
		var values []float64
		for _, i := range d.Ranked {
			s := &d.subjects[i]
			if s.Reference == hasReferences && s.Verdict != screen.Unusual && !math.IsNaN(s.Deciles[k]) {
				values = append(values, s.Expected.ConvertToBaseline(s.Deciles[k]))
			}
		}
		if len(values) == 0 {
			continue
		}
		slices.Sort(values)
		d.baselineLevels = append(d.baselineLevels, level)
		d.median = append(d.median, computeQuantile(values, 0.5))
		d.lower = append(d.lower, computeQuantile(values, 0.025))
		d.upper = append(d.upper, computeQuantile(values, 0.975))
	}
}

// drawPanel draws the subjects at some indexes over the baseline, the first one on top.
func (d *DecilePlots) drawPanel(indexes []int) figure.Panel {
	p := figure.Panel{X: newLevelAxis("decile", d.levels), LowResolution: len(d.Ranked) > 500}
	// With covariates, one subject's band is mapped to its own, and several subjects to the average ones.
	lower, median, upper := d.lower, d.median, d.upper
	if len(indexes) == 1 && isAdjusted(&d.subjects[indexes[0]]) {
		s := &d.subjects[indexes[0]]
		lower = convertFromBaseline(s, lower)
		median = convertFromBaseline(s, median)
		upper = convertFromBaseline(s, upper)
	}
	if len(d.baselineLevels) > 0 {
		p.AddMarks(figure.NewBand(d.baselineLevels, lower, upper, bandStyle).WithLegend(d.baselineName+" (95%)"),
			figure.NewLine(d.baselineLevels, median, referenceLineStyle).WithLegend("their median"))
	}
	values := slices.Concat(lower, upper)
	for _, i := range slices.Backward(indexes) {
		s := &d.subjects[i]
		style := getOverplotStyle(figure.Green, 1.5, len(indexes))
		legend := "not flagged"
		if s.Verdict == screen.Unusual {
			style = figure.Style{Color: figure.Vermilion, Width: 2.2}
			legend = "unusual"
		}
		deciles := s.Deciles
		if len(indexes) > 1 {
			deciles = convertToBaseline(s, deciles)
		}
		mark := figure.NewLine(d.levels, deciles, style).WithLegend(legend)
		if len(indexes) > 1 {
			mark = mark.WithTableRow(i, s.Name)
		}
		p.AddMarks(mark)
		values = append(values, deciles...)
	}
	p.Y = figure.NewAxis(formatAxisLabel(d.value, d.scale.Kind), d.scale, values...)
	return p
}

func (d *DecilePlots) describeBaseline() string {
	text := " A decile beyond a censoring limit is not drawn."
	if len(d.baselineLevels) > 0 {
		text = fmt.Sprintf(" At each decile, the band holds 95%% of the %s in this run.%s", d.baselineName, text)
	}
	if slices.ContainsFunc(d.subjects, func(s screen.Subject) bool { return isAdjusted(&s) }) {
		text += " One subject's band is for its covariates; several subjects are drawn at the references' average ones."
	}
	return text
}

// DrawOverview shows the deciles of up to MaxSubjects subjects over the baseline.
func (d *DecilePlots) DrawOverview() figure.Figure {
	return figure.Figure{Name: "sample-deciles", Title: "Each subject's deciles",
		Caption: "Each line is one subject's sample deciles." + d.describeBaseline(),
		Panels:  []figure.Panel{d.drawPanel(d.Ranked[:min(len(d.Ranked), MaxSubjects)])}}
}

// DrawSubject shows one subject's deciles over the baseline.
func (d *DecilePlots) DrawSubject(index int) figure.Figure {
	return figure.Figure{Name: fmt.Sprintf("subject-%0*d", countDigits(len(d.subjects)), index+1),
		Title:   d.subjects[index].Name,
		Caption: "The solid line is the subject's sample deciles." + d.describeBaseline(),
		Panels:  []figure.Panel{d.drawPanel([]int{index})}}
}
