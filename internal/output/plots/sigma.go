package plots

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/dirigo/dirigo/density"
	"github.com/dirigo/dirigo/internal/output/figure"
	"github.com/dirigo/dirigo/mcmc"
	"github.com/dirigo/dirigo/simplex"
)

// likelihoodRatioThreshold is half the 95% quantile of χ² with one degree of freedom.
const likelihoodRatioThreshold = 1.9207

// compactifySigma maps the σ of the tilt 1 + σH from [−1, +∞] to [0, 1].
func compactifySigma(sigma float64) float64 { return 1 - 1/(2+sigma) }

func newCompactSigmaAxis() figure.Axis {
	a := figure.Axis{Label: "sigma", Min: -0.02, Max: 1.02}
	for k, sigma := range []float64{-1, -0.5, 0, 1, 3, 8, math.Inf(1)} {
		a.Ticks = append(
			a.Ticks,
			figure.Tick{Position: compactifySigma(sigma), Label: []string{"−1", "−0.5", "0", "1", "3", "8", "∞"}[k]},
		)
	}
	return a
}

// newSigmaAxis returns an axis for the σ of exp(σH). It uses the asinh scale if the range of values is
// 200 or more.
func newSigmaAxis(values ...float64) figure.Axis {
	values = append(values, 0)
	a := figure.NewAxis("sigma", figure.Scale{}, values...)
	if a.Max-a.Min < 200 {
		return a
	}
	return figure.NewAxis("sigma (asinh scale)", figure.Scale{Kind: density.Asinh, Cofactor: 5}, values...)
}

// DrawProfileLikelihood plots the profile likelihood of σ up to its boundaries. isLinearTilt selects the tilt 1 +
// σH. If the curve's range is much smaller or larger than the 95% threshold, a second panel shows it
// at another scale.
func DrawProfileLikelihood(points []simplex.ProfilePoint, isLinearTilt bool) figure.Figure {
	points = slices.DeleteFunc(
		slices.Clone(points),
		func(p simplex.ProfilePoint) bool { return math.IsNaN(p.Sigma) || !(math.Abs(p.LogLik) < math.Inf(1)) },
	)
	if len(points) < 2 {
		return figure.Figure{}
	}
	var xs, ys []float64
	for _, p := range points {
		xs, ys = append(xs, p.Sigma), append(ys, p.LogLik)
	}
	maxIndex := floats.MaxIdx(ys)
	floats.AddConst(-ys[maxIndex], ys)
	f := figure.Figure{
		Name:    "sigma-profile",
		Title:   "The profile likelihood of sigma",
		Caption: "The highest log-likelihood at each sigma, less the highest of all. The 95% interval holds every sigma whose curve is above the dashed line.",
	}
	x := newSigmaAxis(xs...)
	neutral := 0.0
	if isLinearTilt {
		x = newCompactSigmaAxis()
		neutral = compactifySigma(0)
		for k := range xs {
			xs[k] = compactifySigma(xs[k])
		}
		f.Caption += " The axis is even in (1 + sigma)/(2 + sigma), so that it reaches both boundaries."
	}
	newPanel := func(title string, logLikRange float64) figure.Panel {
		return figure.Panel{
			Title: title,
			X:     x,
			Y:     figure.Axis{Label: "log-likelihood", Min: -1.06 * logLikRange, Max: 0.06 * logLikRange},
			Marks: []figure.Mark{
				figure.NewVerticalLine(
					neutral,
					figure.Style{Color: figure.Gray, Width: 1},
				),
				figure.NewLine(xs, ys, estimateStyle),
				figure.NewHorizontalLine(-likelihoodRatioThreshold, referenceLineStyle).WithLegend("95% limit"),
				figure.NewDot(xs[maxIndex], 0, figure.Style{Color: figure.Foreground, Width: 8}).
					WithLegend("highest point"),
			},
		}
	}
	logLikRange := -slices.Min(ys)
	switch {
	case logLikRange > 20:
		f.ColumnCount = 2
		f.Panels = []figure.Panel{newPanel("the whole curve", logLikRange), newPanel("its top", 5)}
	case logLikRange < 0.7 && logLikRange > 1e-6:
		f.ColumnCount = 2
		f.Panels = []figure.Panel{newPanel("against the 95% limit", 2.2), newPanel("magnified", logLikRange)}
	default:
		f.Panels = []figure.Panel{newPanel("", max(logLikRange, 2.2))}
	}
	return f
}

// DrawHierarchyRankPlots shows rank plots of a hierarchical fit's σ, its sum of α, and its first few α.
func DrawHierarchyRankPlots(h *simplex.Hierarchy, categories []string) figure.Figure {
	var traces []chainTrace
	drawsPerChain := len(h.Alpha) / mcmc.Chains
	addTrace := func(name string, value func(draw int) float64) {
		t, ok := newChainTrace(name, func(chain, i int) float64 {
			if i == drawsPerChain {
				return math.NaN()
			}
			return value(chain*drawsPerChain + i)
		})
		if ok {
			traces = append(traces, t)
		}
	}
	addTrace("sigma", func(draw int) float64 { return h.Sigma[draw] })
	addTrace("sum of alpha", func(draw int) float64 { return floats.Sum(h.Alpha[draw]) })
	for i := 0; i < len(categories) && len(traces) < 6; i++ {
		addTrace("alpha of "+categories[i], func(draw int) float64 { return h.Alpha[draw][i] })
	}
	return newRankFigure(traces)
}
