package plots

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/dirigo/dirigo/internal/output/figure"
	"github.com/dirigo/dirigo/panel"
)

// GridCaption explains the grades of the grid of subjects by channels and populations.
const GridCaption = "A channel's cell is light, medium or dark if its own p-value is at most 0.05, 0.01 or 0.001. " +
	"A share's cell is light if the share is outside the reference range, medium if its whole 95% interval is, " +
	"and dark if the interval is beyond the range by a factor of 2."

// GradePValue returns the shade of a channel's cell, from 0 to 3.
func GradePValue(pValue float64) int {
	return countTrue(pValue <= 0.05, pValue <= 0.01, pValue <= 0.001)
}

// GradeShare returns the shade of a population's cell: 1 to 3 above the reference range, and −1 to −3 below it.
// It is 0 within the range, and for an excess or deficit of less than 0.01% of the events.
func GradeShare(share panel.Share, reference panel.Range) int {
	const minDifference = 1e-4
	switch {
	case share.Estimate > reference.Upper+minDifference:
		return 1 + countTrue(share.Lower > reference.Upper, share.Lower > 2*reference.Upper)
	case share.Estimate < reference.Lower-minDifference:
		return -1 - countTrue(share.Upper < reference.Lower, share.Upper < reference.Lower/2)
	}
	return 0
}

func countTrue(conditions ...bool) (count int) {
	for _, condition := range conditions {
		if condition {
			count++
		}
	}
	return count
}

// DrawPanelGrid shows the subjects at indices by channels, and by populations.
func DrawPanelGrid(result *panel.Result, indices []int) figure.Figure {
	var names, numbers []string
	for _, i := range indices {
		names = append(names, result.Subjects[i].Name)
	}
	for k := range result.Populations {
		numbers = append(numbers, strconv.Itoa(k+1))
	}
	const maxNamedChannels = 10 // more names would overlap
	channelLabels, caption := slices.Clone(result.Channels), GridCaption
	for c := 0; c < len(channelLabels) && len(channelLabels) > maxNamedChannels; c++ {
		channelLabels[c] = strconv.Itoa(c + 1)
		caption += fmt.Sprintf(" %d: %s.", c+1, result.Channels[c])
	}
	channels, populations := newGridPanel("channel", channelLabels, names), newGridPanel("population", numbers, names)
	addCell := func(p *figure.Panel, column, row, grade int, color figure.Color, legend string) {
		if grade <= 0 {
			return
		}
		x, y, halfHeight := float64(column), float64(row), 0.45
		if color == figure.Blue {
			halfHeight = 0.2 // distinguishes a deficit in grayscale
		}
		style := figure.Style{Color: color, Opacity: []float64{0.2, 0.5, 0.9}[grade-1]}
		p.AddMarks(figure.NewRectangle(x-0.47, y-halfHeight, x+0.47, y+halfHeight, style).WithLegend(legend))
	}
	for row, i := range indices {
		for c, fit := range result.Fits {
			addCell(&channels, c, row, GradePValue(fit.Subjects[i].PValue), figure.Purple, "channel differs")
		}
		for k, population := range result.Populations {
			grade := GradeShare(population.Shares[i], population.Reference)
			addCell(&populations, k, row, grade, figure.Vermilion, "share above the range")
			addCell(&populations, k, row, -grade, figure.Blue, "share below the range")
		}
	}
	return figure.Figure{
		Name:    "grid",
		Title:   fmt.Sprintf("The first %d of %d subjects, most unusual first", len(indices), len(result.Subjects)),
		Panels:  []figure.Panel{channels, populations},
		Caption: caption + " The populations are numbered as in the figure of their shares.",
	}
}

func newGridPanel(label string, columns, rows []string) figure.Panel {
	x := figure.Axis{Label: label, Min: -0.5, Max: float64(len(columns)) - 0.5}
	for k, name := range columns {
		x.Ticks = append(x.Ticks, figure.Tick{Position: float64(k), Label: name})
	}
	return figure.Panel{X: x, Y: figure.NewCategoricalAxis(rows...)}
}
