package plots

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/dirigo/dirigo/internal/output/display"
	"github.com/dirigo/dirigo/internal/output/figure"
	"github.com/dirigo/dirigo/internal/output/polyline"
)

// MaxSubjects is the maximum number of subjects plotted per fit, in rank order.
const MaxSubjects = 2500

// GetPlottedSubjects returns the indexes of the subjects that are plotted individually.
func (c *Cohort) GetPlottedSubjects() []int { return c.Ranked[:min(len(c.Ranked), MaxSubjects)] }

func (c *Cohort) isOverplotted() bool { return len(c.Ranked) > 500 }

// describeScale returns the caption sentence that explains density heights on a nonlinear axis.
func describeScale(scale figure.Scale) string {
	if scale.IsNonlinear() {
		return fmt.Sprintf(" Heights are densities on the %s scale, so equal areas hold equal shares.", scale.Kind)
	}
	return ""
}

func (c *Cohort) addReferenceBand(p *figure.Panel) {
	if !c.IsSingleSubject() {
		p.AddMarks(
			figure.NewBand(c.bandLower.X, c.bandLower.Y, c.bandUpper.Y, bandStyle).WithLegend("reference band (95%)"),
		)
	}
}

// addCensoringLimits adds a vertical line at each censoring limit.
func (c *Cohort) addCensoringLimits(p *figure.Panel) {
	preprocessor := c.model.GetPreprocessor()
	for _, limit := range []*float64{cmp.Or(preprocessor.Limits.CensorBelow, preprocessor.PileBelow), cmp.Or(preprocessor.Limits.CensorAbove, preprocessor.PileAbove)} {
		if limit != nil && *limit > p.X.Min && *limit < p.X.Max {
			p.AddMarks(
				figure.NewVerticalLine(*limit, figure.Style{Color: figure.Foreground, Width: 1.2, Dash: figure.Dotted}).
					WithLegend("censoring limit"),
			)
		}
	}
}

// newDensityAxis returns a y axis for the curves, clipped at 2.5 times the reference peak, and a caption
// sentence if it clips any.
func (c *Cohort) newDensityAxis(curves []polyline.Curve) (y figure.Axis, note string) {
	referencePeak := c.referencePeak
	yMax := max(referencePeak, findMaxHeight(c.xAxis, curves...))
	if yMax > 2.5*referencePeak && referencePeak > 0 {
		yMax = 2.5 * referencePeak
		note = " The tallest peaks are cut off."
	}
	return figure.NewZeroBasedAxis("density", yMax), note
}

func (c *Cohort) getSubjectCurves(subjects []int) []polyline.Curve {
	curves := make([]polyline.Curve, len(subjects))
	for k, i := range subjects {
		curves[k] = c.rescaleDensity(c.Subjects[i].Density)
	}
	return curves
}

// DrawOverview shows every subject's density over the band of the reference.
func (c *Cohort) DrawOverview() figure.Figure {
	subjects := c.GetPlottedSubjects()
	curves := c.getSubjectCurves(subjects)
	flaggedCount := 0
	for flaggedCount < len(subjects) && c.isUnusual(subjects[flaggedCount]) {
		flaggedCount++
	}
	y, note := c.newDensityAxis(curves)
	p := figure.Panel{X: c.xAxis, Y: y, AspectRatio: 1.7, LowResolution: c.isOverplotted()}
	c.addReferenceBand(&p)
	unflaggedLegend := "other subjects"
	if flaggedCount == 0 {
		unflaggedLegend = "subjects"
	}
	for k := flaggedCount; k < len(subjects); k++ {
		p.AddMarks(
			newCurveMark(
				curves[k],
				getOverplotStyle(figure.Gray, 1, len(subjects)-flaggedCount),
			).WithTableRow(subjects[k], c.Subjects[subjects[k]].Name).
				WithLegend(unflaggedLegend),
		)
	}
	if c.isOverplotted() { // an outline separates the common density from the overplotted lines
		p.AddMarks(
			newCurveMark(c.rescaleDensity(c.Common), figure.Style{Color: figure.Background, Width: 4, Opacity: 0.7}),
		)
	}
	p.AddMarks(newCurveMark(c.rescaleDensity(c.Common), meanStyle).WithLegend("common density"))
	for k, i := range subjects[:flaggedCount] {
		mark := newCurveMark(curves[k], figure.GetSeriesStyle(k)).WithLegend(c.Subjects[i].Name + " (unusual)")
		if flaggedCount > figure.SeriesStyleCount {
			mark = newCurveMark(
				curves[k],
				getOverplotStyle(figure.Vermilion, 1.6, flaggedCount/4),
			).WithLegend(fmt.Sprintf("unusual (%d)", flaggedCount))
		}
		p.AddMarks(mark.WithTableRow(i, c.Subjects[i].Name))
	}
	c.addCensoringLimits(&p)
	if len(subjects) < len(c.Ranked) {
		note += fmt.Sprintf(" The %d most notable of %d subjects are drawn.", len(subjects), len(c.Ranked))
	}
	return figure.Figure{
		Name:   "densities",
		Title:  "Every subject against the reference",
		Panels: []figure.Panel{p},
		Caption: "Each line is a subject's posterior mean density. At each value, the band holds 95% of new subjects simulated from the model." + describeScale(
			c.xAxis.Scale,
		) + note,
	}
}

// DrawDensitiesByGroup shows the subjects' densities with their mean, a panel for each group.
func (c *Cohort) DrawDensitiesByGroup() figure.Figure {
	f := figure.Figure{
		Name:        "densities-by-group",
		Title:       "The subjects' densities and their mean",
		ColumnCount: min(len(c.groups), 2),
	}
	y, note := c.newDensityAxis(c.getSubjectCurves(c.GetPlottedSubjects()))
	for _, g := range c.groups {
		const maxCurves = 300
		p := figure.Panel{Title: fmt.Sprintf("%s (%d)", g.name, len(g.members)), X: c.xAxis, Y: y}
		mean := make([]float64, len(c.Grid))
		stride := (len(g.members) + maxCurves - 1) / maxCurves
		for k, i := range g.members {
			s := &c.Subjects[i]
			for j, height := range s.Density {
				mean[j] += height / float64(len(g.members))
			}
			if k%stride == stride/2 {
				p.AddMarks(
					newCurveMark(
						c.rescaleDensity(s.Density),
						getOverplotStyle(figure.Blue, 1, len(g.members)/stride),
					).WithTableRow(i, s.Name).
						WithLegend("subjects"),
				)
			}
		}
		p.AddMarks(newCurveMark(c.rescaleDensity(mean), meanStyle).WithLegend("their mean"))
		if stride > 1 {
			p.Title += fmt.Sprintf(", 1 in %d drawn", stride)
		}
		f.Panels = append(f.Panels, p)
	}
	f.Caption = "Each subject's posterior mean density, and the mean across the subjects of its panel." + describeScale(
		c.xAxis.Scale,
	) + note
	return f
}

// DrawFarthestSubjects shows the four subjects at the greatest distances from the common density.
func (c *Cohort) DrawFarthestSubjects() figure.Figure {
	subjects := c.sortByDistance(c.Ranked)
	slices.Reverse(subjects)
	subjects = subjects[:min(len(subjects), 4)]
	curves := c.getSubjectCurves(subjects)
	y, note := c.newDensityAxis(curves)
	p := figure.Panel{X: c.xAxis, Y: y}
	p.AddMarks(newCurveMark(c.rescaleDensity(c.Common), meanStyle).WithLegend("common density"))
	for k, i := range subjects {
		s := &c.Subjects[i]
		p.AddMarks(
			newCurveMark(
				curves[k],
				figure.GetSeriesStyle(k),
			).WithTableRow(i, s.Name).
				WithLegend(fmt.Sprintf("%s (%s)", s.Name, display.FormatNumber(display.RoundSignificant(s.Distance, 2)))),
		)
	}
	return figure.Figure{
		Name:   "farthest",
		Title:  "The farthest subjects",
		Panels: []figure.Panel{p},
		Caption: fmt.Sprintf(
			"The subjects with the largest %s to the common density, which is in brackets.%s%s",
			c.GetDistanceName(),
			describeScale(c.xAxis.Scale),
			note,
		),
	}
}
