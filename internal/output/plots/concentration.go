package plots

import (
	"fmt"
	"math"

	"github.com/dirigo/dirigo/dpmix"
	"github.com/dirigo/dirigo/internal/numeric/random"
	"github.com/dirigo/dirigo/internal/output/display"
	"github.com/dirigo/dirigo/internal/output/figure"
)

// DrawConcentrations plots subjects simulated at the fitted α0, and at Tomlinson and Escobar's values of 3
// and 90.
func (c *Cohort) DrawConcentrations() (figure.Figure, error) {
	f := figure.Figure{Name: "alpha0", Title: "New subjects at a small and a large alpha0", ColumnCount: 3}
	for _, alpha0 := range []float64{3, 90, 0} {
		curves, err := c.simulateDensities(12, alpha0)
		if err != nil {
			return f, err
		}
		p := figure.Panel{Title: fmt.Sprintf("alpha0 = %g", alpha0), X: c.xAxis, AspectRatio: 1.3}
		p.Y, _ = c.newDensityAxis(curves)
		if alpha0 == 0 {
			p.Title = "alpha0 as fitted"
		}
		for _, curve := range curves {
			p.AddMarks(
				newCurveMark(curve, getOverplotStyle(figure.Blue, 1, len(curves))).WithLegend("simulated subjects"),
			)
		}
		p.AddMarks(newCurveMark(c.rescaleDensity(c.Common), meanStyle).WithLegend("common density"))
		f.Panels = append(f.Panels, p)
	}
	shareYAxis(f.Panels)
	f.Caption = "Twelve densities drawn from the posterior at each alpha0. The larger it is, the more alike are the weights that subjects give to the components." + describeScale(
		c.xAxis.Scale,
	)
	return f, nil
}

// DrawStickBreaking plots stick-breaking weights of Dirichlet process draws at four concentrations, including the
// fitted α0.
func (c *Cohort) DrawStickBreaking() figure.Figure {
	f := figure.Figure{
		Name:        "stick-breaking",
		Title:       "Stick-breaking weights",
		ColumnCount: 2,
		Caption:     "Each bar is one draw from a Dirichlet process, broken into its weights in the order drawn. A small alpha puts nearly all the weight on a few components.",
	}
	alphas := []float64{0.1, 1, 5, 25}
	if c.model.Alpha0 != nil {
		alphas[3] = c.model.Alpha0.Median
	}
	rng := random.NewStream(c.opts.Seed, "figures: sticks")
	for k, alpha := range alphas {
		const drawCount = 5
		p := figure.Panel{
			Title:       "alpha = " + display.FormatNumber(display.RoundSignificant(alpha, 2)),
			X:           figure.Axis{Label: "cumulative weight", Max: 1},
			Y:           figure.Axis{Min: drawCount - 0.4, Max: -0.6, Ticks: []figure.Tick{}},
			AspectRatio: 3.2,
		}
		if k == 3 && c.model.Alpha0 != nil {
			p.Title += ", the fitted alpha0"
		}
		stickMarks := [2]figure.Mark{
			{Geometry: figure.Area, Style: figure.Style{Color: figure.Blue}},
			{Geometry: figure.Area, Style: figure.Style{Color: figure.SkyBlue, Opacity: 0.55}},
		}
		for row := range drawCount {
			y := float64(row)
			n := 0
			for weight, remainder := range dpmix.Sticks(rng, alpha) {
				isLast := remainder < 0.002 || n == 400
				if isLast { // merge the remaining weights, which are too small to resolve
					weight = weight + remainder
					remainder = 0
				}
				box := figure.NewRectangle(1-remainder-weight, y-0.36, 1-remainder, y+0.36, figure.Style{})
				m := &stickMarks[n%2]
				m.X, m.Y = append(append(m.X, box.X...), math.NaN()), append(append(m.Y, box.Y...), math.NaN())
				n++
				if isLast {
					break
				}
			}
		}
		p.AddMarks(stickMarks[:]...)
		f.Panels = append(f.Panels, p)
	}
	return f
}
