package figure

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"
)

// computeRoundTicks returns about n ticks at round values.
func (a Axis) computeRoundTicks(n int) []Tick {
	if !(a.Max > a.Min) || math.IsInf(a.Max-a.Min, 0) {
		return nil
	}
	derivatives := []float64{
		a.Scale.GetJacobian(a.Min),
		a.Scale.GetJacobian(a.Max),
		a.Scale.GetJacobian(max(a.Min, min(a.Scale.Origin, a.Max))),
	}
	if slices.Max(derivatives) > 2.5*slices.Min(derivatives) {
		return a.computeNonlinearTicks(n)
	}
	var ticks []Tick
	step := roundToNiceStep((a.Max - a.Min) / float64(n))
	for k := range 2*n + 1 {
		x := (math.Ceil(a.Min/step-1e-9) + float64(k)) * step
		if x <= a.Max+1e-9*step {
			ticks = append(ticks, Tick{x, formatTickLabel(x, step)})
		}
	}
	return ticks
}

// computeNonlinearTicks selects the roundest number in each of 60 segments of a nonlinear axis, and accepts
// these candidates in order of increasing cost unless they overlap an accepted tick.
func (a Axis) computeNonlinearTicks(n int) (ticks []Tick) {
	type candidate struct{ x, step, cost float64 }
	var candidates []candidate
	const segmentCount = 60
	for k := range segmentCount {
		from, to := a.DenormalizePosition(float64(k)/segmentCount), a.DenormalizePosition(float64(k+1)/segmentCount)
		step := math.Pow10(int(math.Ceil(math.Log10(max(-from, to)))))
		for attempt := 0; math.Ceil(from/step)*step > to && attempt < 17; attempt++ {
			step /= 10
		}
		multiple := math.Ceil(from / step)
		cost := [10]float64{0, 3.2, 1, 2, 2.8, 1, 2.8, 2.4, 2.8, 3.2}[int(math.Mod(math.Abs(multiple), 10))]
		if math.Abs(multiple) == 1 {
			cost = 0.5
		}
		candidates = append(
			candidates,
			candidate{multiple * step, step, cost + 3*math.Floor(math.Log10(max(1, math.Abs(multiple))))},
		)
	}
	slices.SortStableFunc(candidates, func(p, q candidate) int { return cmp.Compare(p.cost, q.cost) })
	for i, c := range candidates {
		if len(ticks) >= max(3, n-3) && c.cost > candidates[i-1].cost {
			break
		}
		overlaps := func(t Tick) bool {
			return math.Abs(a.NormalizeValue(t.Position)-a.NormalizeValue(c.x)) < 0.62/float64(n)
		}
		if !slices.ContainsFunc(ticks, overlaps) {
			ticks = append(ticks, Tick{c.x, formatTickLabel(c.x, c.step)})
		}
	}
	slices.SortFunc(ticks, func(p, q Tick) int { return cmp.Compare(p.Position, q.Position) })
	return ticks
}

// roundToNiceStep returns the 1, 2 or 5 times a power of ten that is nearest to x.
func roundToNiceStep(x float64) float64 {
	power := math.Pow10(int(math.Floor(math.Log10(x))))
	for _, step := range []struct{ threshold, multiplier float64 }{{1.42, 1}, {3.17, 2}, {7.08, 5}} {
		if x < step.threshold*power {
			return step.multiplier * power
		}
	}
	return 10 * power
}

// formatTickLabel formats x, a multiple of step, with the minimum number of digits that resolves step.
func formatTickLabel(x, step float64) string {
	if math.Abs(x) < step/2 {
		return "0"
	}
	lastDigitPower := int(math.Floor(math.Log10(step) + 1e-9))
	text := strconv.FormatFloat(x, 'f', max(0, -lastDigitPower), 64)
	firstDigitPower := int(math.Floor(math.Log10(math.Abs(x)) + 1e-9))
	if firstDigitPower < -4 || lastDigitPower >= 6 || firstDigitPower >= 12 {
		digits, exponent, _ := strings.Cut(strconv.FormatFloat(x, 'e', firstDigitPower-lastDigitPower, 64), "e")
		power, _ := strconv.Atoi(exponent) // FormatFloat always produces a valid exponent
		text = digits + "e" + strconv.Itoa(power)
	}
	return strings.ReplaceAll(text, "-", "−")
}
