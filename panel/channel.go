package panel

import (
	"fmt"
	"math"
	"slices"

	"github.com/dirigo/dirigo/density"
	"github.com/dirigo/dirigo/internal/joint"
	"github.com/dirigo/dirigo/internal/preprocess"
)

// A channel holds the working scale of one channel.
type channel struct {
	Name      string               `json:"name"`
	Transform preprocess.Transform `json:"transform"`
	// Values are clamped to these, which are censoring limits, point masses at a limit, or ±density.MaxValue.
	Floor   float64 `json:"floor"`
	Ceiling float64 `json:"ceiling"`
	// The shares of the pooled events at Floor and at Ceiling.
	FloorShare   float64 `json:"floor_share"`
	CeilingShare float64 `json:"ceiling_share"`
	// The 0.5%, 50% and 99.5% points of the pooled events, on the working scale.
	Low    float64 `json:"low"`
	Median float64 `json:"median"`
	High   float64 `json:"high"`
}

// maxWorkingValue bounds the working scale, so that the quadratic forms are accurate in single precision.
const maxWorkingValue = 30

// newChannel returns a channel's working scale, and the variance that is added to it in every component.
func newChannel(name string, references []density.Subject, opts Options) (channel, float64, error) {
	const minRidge, pileRidge = 1e-3, 0.03
	frame, _, err := preprocess.New(references, opts.Scale, opts.Limits)
	// The log scale would put zeros far below the small values, as a population of their own.
	if err == nil && frame.Transform.Scale == density.Log && opts.Scale != density.Log &&
		slices.ContainsFunc(references, hasNonpositiveValue) {
		frame, _, err = preprocess.New(references, density.Asinh, opts.Limits)
	}
	if err != nil {
		return channel{}, 0, fmt.Errorf("%s: %w", name, err)
	}
	if frame.Transform.Scale == density.Asinh && frame.Transform.Origin == 0 && opts.Scale != density.Asinh {
		frame.Transform = widenCofactor(frame.Transform, references)
	}
	c := channel{Name: name, Transform: frame.Transform, Floor: -density.MaxValue, Ceiling: density.MaxValue}
	for _, limit := range []*float64{frame.PileBelow, frame.Limits.CensorBelow} {
		if limit != nil {
			c.Floor = max(c.Floor, *limit)
		}
	}
	for _, limit := range []*float64{frame.PileAbove, frame.Limits.CensorAbove} {
		if limit != nil {
			c.Ceiling = min(c.Ceiling, *limit)
		}
	}
	ridge := minRidge
	if c.Floor > -density.MaxValue || c.Ceiling < density.MaxValue {
		ridge = pileRidge
	}
	if c.Transform.Scale == density.Log && c.Floor <= 0 {
		c.Floor = frame.LogFloor
	}
	// An SD of half a rounding step makes adjacent levels one mode.
	step := frame.RoundingStep * c.Transform.ComputeJacobian(c.Transform.ApplyInverse(0))
	return c, max(ridge, min(step*step/4, 1)), nil
}

// widenCofactor raises the cofactor to 1.5 SDs of the population around 0, as estimated from the negative values. A
// cofactor below its SD would make that population bimodal.
func widenCofactor(t preprocess.Transform, references []density.Subject) preprocess.Transform {
	const sdCount, medianDeviation = 1.5, 0.6745
	var medians []float64
	for _, s := range references {
		var negatives []density.Interval
		for interval := range s.Sample.Intervals() {
			if interval.Upper < 0 {
				negatives = append(negatives, interval)
			}
		}
		if len(negatives) > 0 {
			medians = append(medians, -preprocess.ComputeQuantiles(negatives, []float64{0.5})[0].Value)
		}
	}
	cofactor := sdCount * preprocess.ComputeLowerMedian(medians, 0) / medianDeviation
	if cofactor <= t.Cofactor {
		return t
	}
	convert := func(z float64) float64 { return math.Asinh(t.ApplyInverse(z) / cofactor) }
	return preprocess.Transform{
		Scale:    density.Asinh,
		Cofactor: cofactor,
		Center:   convert(0),
		Spread:   (convert(1) - convert(-1)) / 2,
	}
}

func hasNonpositiveValue(s density.Subject) bool {
	for lowest := range s.Sample.Intervals() {
		return lowest.Lower <= 0
	}
	return false
}

func (c *channel) toWorkingScale(x float64) float64 {
	return min(max(c.Transform.ApplyForward(min(max(x, c.Floor), c.Ceiling)), -maxWorkingValue), maxWorkingValue)
}

func (c *channel) toDataUnits(z float64) float64 {
	return min(max(c.Transform.ApplyInverse(z), c.Floor), c.Ceiling)
}

// setQuantiles sets Low, Median and High from the sorted pooled values.
func (c *channel) setQuantiles(sorted []float64) {
	tail := len(sorted) / 200
	c.Low, c.Median, c.High = sorted[tail], sorted[len(sorted)/2], sorted[len(sorted)-1-tail]
}

// setPointMasses sets FloorShare and CeilingShare from the sorted pooled values, which are in single precision.
func (c *channel) setPointMasses(sorted []float64) {
	floor, ceiling := float64(float32(c.toWorkingScale(c.Floor))), float64(float32(c.toWorkingScale(c.Ceiling)))
	floorCount, _ := slices.BinarySearch(sorted, math.Nextafter(floor, math.Inf(1)))
	interiorEnd, _ := slices.BinarySearch(sorted, ceiling)
	count := float64(len(sorted))
	if c.Floor > -density.MaxValue {
		c.FloorShare = float64(floorCount) / count
	}
	if c.Ceiling < density.MaxValue {
		c.CeilingShare = 1 - float64(interiorEnd)/count
	}
}

// getPosition returns 0 at Low and 1 at High.
func (c *channel) getPosition(z float64) float64 { return (z - c.Low) / math.Max(c.High-c.Low, 1) }

// validateSubjects returns an error for a subject that has events but lacks one of the channels.
func validateSubjects(channels []string, subjects []Subject) error {
	if err := validateChannels(channels); err != nil {
		return err
	}
	for _, s := range subjects {
		for _, name := range channels {
			if s.Events != nil && !slices.Contains(s.Events.channels, name) {
				return fmt.Errorf("subject %q has no channel %q; its channels are %q", s.Name, name, s.Events.channels)
			}
		}
	}
	return nil
}

// findColumns returns the index of each of the model's channels in an event.
func (m *Model) findColumns(events *Events) []int {
	columns := make([]int, len(m.channels))
	for c := range columns {
		columns[c] = slices.Index(events.channels, m.channels[c].Name)
	}
	return columns
}

// newAppender returns a function that appends one of events to points, on the working scale.
func (m *Model) newAppender(events *Events, points *joint.Points) func(event []float64) {
	columns, buffer := m.findColumns(events), make([]float64, len(m.channels))
	return func(event []float64) {
		for c, column := range columns {
			buffer[c] = m.channels[c].toWorkingScale(events.convertValue(column, &m.channels[c], event[column]))
		}
		points.Append(buffer)
	}
}

// transformSample returns the sampled events on the working scale.
func (m *Model) transformSample(events *Events) *joint.Points {
	points := joint.NewPoints(len(m.channels), len(events.sample)/len(events.channels))
	appendEvent := m.newAppender(events, points)
	for event := range slices.Chunk(events.sample, len(events.channels)) {
		appendEvent(event)
	}
	return points
}

// selectMarginals returns the subjects with the values of one channel.
func selectMarginals(subjects []Subject, name string) []density.Subject {
	marginals := make([]density.Subject, len(subjects))
	for i, s := range subjects {
		marginals[i] = density.Subject{Name: s.Name, Attributes: s.Attributes, Sample: s.Events.GetMarginal(name)}
	}
	return marginals
}
