package plots

import (
	"context"
	"fmt"
	"slices"

	"github.com/dirigo/dirigo/internal/output/figure"
)

// DrawSubjectMap shows the classical scaling of the distances between subjects. It is empty for fewer than 3.
func (c *Cohort) DrawSubjectMap(ctx context.Context) (figure.Figure, error) {
	const aspectRatio = 1.5
	if len(c.Ranked) < 3 {
		return figure.Figure{}, nil
	}
	subjectMap, err := c.MapSubjects(ctx)
	if err != nil {
		return figure.Figure{}, err
	}
	p := figure.Panel{AspectRatio: aspectRatio}
	var x, y []float64
	for _, i := range c.GetPlottedSubjects() {
		point := subjectMap.Points[i]
		x, y = append(x, point[0]), append(y, point[1])
		style, legend := getDotStyle(c.isUnusual(i), len(c.Ranked)), ""
		if c.isUnusual(i) {
			legend = "unusual"
		} else if c.Subjects[i].Reference {
			style.Color, legend = figure.Blue, "reference"
		}
		p.AddMarks(figure.NewDot(point[0], point[1], style).WithLegend(legend).WithTableRow(i, c.Subjects[i].Name))
	}
	p.X = figure.NewAxis(fmt.Sprintf("axis 1 (%.0f%%)", 100*subjectMap.Shares[0]), figure.Scale{}, x...)
	p.Y = figure.NewAxis(fmt.Sprintf("axis 2 (%.0f%%)", 100*subjectMap.Shares[1]), figure.Scale{}, y...)
	// Both axes get the same units per pixel.
	halfHeight := max((p.X.Max-p.X.Min)/aspectRatio, 1.06*(slices.Max(y)-slices.Min(y))) / 2
	centerX, centerY := (p.X.Min+p.X.Max)/2, (p.Y.Min+p.Y.Max)/2
	p.X.Min, p.X.Max = centerX-aspectRatio*halfHeight, centerX+aspectRatio*halfHeight
	p.Y.Min, p.Y.Max = centerY-halfHeight, centerY+halfHeight
	return figure.Figure{
		Name:   "subject-map",
		Title:  "A map of the subjects",
		Panels: []figure.Panel{p},
		Caption: "Classical scaling of the distances between the subjects' estimated distributions: similar subjects " +
			"are close. Each axis's label gives its share of the variation.",
	}, nil
}
