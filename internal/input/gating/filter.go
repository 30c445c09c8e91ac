package gating

import (
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/dirigo/dirigo/internal/input/raw"
)

// Spillover is a data file's spillover matrix: the row vector of an event's measured values is that of its true
// values times Matrix.
type Spillover struct {
	Channels []int // the channel index of each row and column
	Matrix   mat.Matrix
}

// Filter is a Gate bound to the channels of one table. It is not safe for concurrent use: bind one per goroutine.
type Filter struct {
	nodes []node
	terms [][]term // each source is a linear combination of channels

	event       []float64
	eventNumber uint64
	memos       []memo // by node index
	offsets     [maxMatrixSize]float64
}

type term struct {
	channel int
	weight  float64
}

type memo struct {
	eventNumber uint64
	isInside    bool
}

// Bind resolves the gate's channels in names ($PnN), then in aliases ($PnS), which is nil or parallel to names.
// spillover is nil if the data file has no matrix; compensation-ref="FCS" then means uncompensated.
func (g *Gate) Bind(names, aliases []string, spillover *Spillover) (*Filter, error) {
	if len(g.nodes) == 0 {
		return nil, errUninitializedGate
	}
	b := binder{names: names, aliases: aliases[:min(len(aliases), len(names))], spillover: spillover}
	f := &Filter{nodes: g.nodes, terms: make([][]term, len(g.sources)), memos: make([]memo, len(g.nodes))}
	for i, s := range g.sources {
		var err error
		f.terms[i], err = b.bindSource(s)
		if err != nil {
			return nil, wrapElementError("gate", g.GetName(), err)
		}
	}
	return f, nil
}

// UsesFileCompensation reports whether a dimension has compensation-ref="FCS", so that Bind needs the spillover matrix.
func (g *Gate) UsesFileCompensation() bool {
	return slices.ContainsFunc(g.sources, func(s source) bool { return s.usesFCS })
}

// ListChannels returns the sorted indexes of the channels that ContainsEvent reads.
func (f *Filter) ListChannels() []int {
	var channels []int
	for _, t := range slices.Concat(f.terms...) {
		channels = append(channels, t.channel)
	}
	slices.Sort(channels)
	return slices.Compact(channels)
}

// ContainsEvent reports whether an event is in the gate. event holds uncompensated scale values, indexed like the
// names given to Bind. A NaN coordinate is outside every rectangle, polygon and ellipsoid. It does not allocate.
func (f *Filter) ContainsEvent(event []float64) bool {
	f.event = event
	f.eventNumber++
	return f.evaluateNode(len(f.nodes) - 1)
}

// evaluateNode short-circuits, and evaluates each node at most once per event.
func (f *Filter) evaluateNode(index int) bool {
	n := &f.nodes[index]
	if n.isShared && f.memos[index].eventNumber == f.eventNumber {
		return f.memos[index].isInside
	}
	isInside := (n.parentIndex < 0 || f.evaluateNode(n.parentIndex)) && n.region.containsEvent(f)
	if n.isShared {
		f.memos[index] = memo{f.eventNumber, isInside}
	}
	return isInside
}

func (f *Filter) computeSource(index int) float64 {
	sum := 0.0
	for _, t := range f.terms[index] {
		sum += t.weight * f.event[t.channel]
	}
	return sum
}

type binder struct {
	names, aliases   []string
	spillover        *Spillover
	spilloverInverse *mat.Dense // computed on first use
}

func (b *binder) bindSource(s source) ([]term, error) {
	if s.compensation != nil {
		outputIndex, err := s.compensation.findOutputIndex(s.name)
		if err != nil {
			return nil, err
		}
		if outputIndex >= 0 {
			return b.bindFluorochrome(s.compensation, outputIndex)
		}
	}
	channel, err := b.findChannel(s.name)
	if err != nil && s.compensation != nil {
		return nil, fmt.Errorf("%w, or of the fluorochromes %s", err, joinQuoted(s.compensation.listFluorochromes()))
	}
	if err != nil {
		return nil, err
	}
	if !s.usesFCS || b.spillover == nil || !slices.Contains(b.spillover.Channels, channel) {
		return []term{{channel, 1}}, nil
	}
	if b.spilloverInverse == nil {
		b.spilloverInverse, err = b.spillover.computeInverse(len(b.names))
		if err != nil {
			return nil, fmt.Errorf("the data file's spillover matrix: %w", err)
		}
	}
	return collectTerms(b.spillover.Channels, b.spilloverInverse, slices.Index(b.spillover.Channels, channel)), nil
}

func (b *binder) bindFluorochrome(c *compensation, outputIndex int) ([]term, error) {
	channels := make([]int, len(c.detectors))
	for i, detector := range c.detectors {
		var err error
		channels[i], err = b.findChannel(detector.Name)
		if err != nil {
			return nil, err
		}
	}
	return collectTerms(channels, c.weights, outputIndex), nil
}

func (s *Spillover) computeInverse(channelCount int) (*mat.Dense, error) {
	rowCount, columnCount := s.Matrix.Dims()
	if rowCount != len(s.Channels) || columnCount != rowCount {
		return nil, fmt.Errorf(
			"its size is %d by %d, but Channels has length %d",
			rowCount,
			columnCount,
			len(s.Channels),
		)
	}
	if slices.Min(s.Channels) < 0 || slices.Max(s.Channels) >= channelCount {
		return nil, fmt.Errorf("its Channels are %v; expected indexes in [0, %d)", s.Channels, channelCount)
	}
	return computePseudoinverse(s.Matrix)
}

// collectTerms returns the nonzero entries of a column of weights.
func collectTerms(channels []int, weights *mat.Dense, column int) []term {
	var terms []term
	for row, channel := range channels {
		weight := weights.At(row, column)
		if weight != 0 {
			terms = append(terms, term{channel, weight})
		}
	}
	return terms
}

func (b *binder) findChannel(name string) (int, error) {
	label := raw.NormalizeLabel([]byte(name))
	for _, labels := range [][]string{b.names, b.aliases} {
		index := slices.Index(labels, label)
		if index < 0 || label == "" {
			continue
		}
		if slices.Contains(labels[index+1:], label) {
			return 0, fmt.Errorf("%s matches several channels; use a unique channel name", raw.QuoteText(name))
		}
		return index, nil
	}
	knownNames := slices.Clone(b.names)
	for i, alias := range b.aliases {
		if alias != "" && alias != b.names[i] {
			knownNames = append(knownNames, alias)
		}
	}
	return 0, newUnknownNameError("channel", name, knownNames)
}
