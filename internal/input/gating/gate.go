package gating

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"

	"github.com/dirigo/dirigo/internal/input/raw"
)

// Gate is one gate with all gates, transformations and matrices that it depends on. It is safe for concurrent use.
type Gate struct {
	document document // the dependencies only
	nodes    []node   // each after its dependencies; the last is the selected gate
	sources  []source
}

// A node is a compiled gate: the intersection of its parent, if any, and its region.
type node struct {
	parentIndex int // -1 without a parent
	region      region
	isShared    bool // referenced more than once, so memoized
}

// A source is a channel or fluorochrome under one compensation.
type source struct {
	name         string
	usesFCS      bool          // compensated by the data file's spillover matrix
	compensation *compensation // nil unless compensated by a spectrumMatrix
}

// GetName returns the gate's name, or its id if it has none.
func (g *Gate) GetName() string {
	if len(g.nodes) == 0 {
		return ""
	}
	element := g.document.Gates[len(g.nodes)-1]
	return cmp.Or(element.Name, element.ID)
}

// MarshalText encodes the gate as one line of XML. Equal texts imply equal gates.
func (g *Gate) MarshalText() ([]byte, error) {
	if len(g.nodes) == 0 {
		return nil, errUninitializedGate
	}
	return xml.Marshal(&g.document)
}

var errUninitializedGate = errors.New("the gate is uninitialized; use File.SelectGate or Gate.UnmarshalText")

// UnmarshalText decodes and validates the result of MarshalText.
func (g *Gate) UnmarshalText(text []byte) error {
	d, err := decodeDocument(bytes.NewReader(text))
	if err != nil {
		return err
	}
	file, err := indexDocument(d)
	if err != nil {
		return err
	}
	gate, err := file.SelectGate(d.SelectedID)
	if err != nil {
		return err
	}
	*g = *gate
	return nil
}

// A compiler builds a Gate. Its maps hold what is already compiled, by id.
type compiler struct {
	file           *File
	gate           *Gate
	nodeIndexes    map[string]int
	referenceCount map[string]int
	sourceIndexes  map[source]int
	transforms     map[string]*transform
	compensations  map[string]*compensation
}

func compileGate(file *File, id string) (*Gate, error) {
	elements, err := file.sortDependencies([]string{id})
	if err != nil {
		return nil, err
	}
	gate := &Gate{document: document{XMLName: xml.Name{Space: gatingNamespace, Local: "Gating-ML"}, SelectedID: id}}
	c := &compiler{
		file:           file,
		gate:           gate,
		nodeIndexes:    map[string]int{},
		referenceCount: map[string]int{},
		sourceIndexes:  map[source]int{},
		transforms:     map[string]*transform{},
		compensations:  map[string]*compensation{},
	}
	for i, element := range elements {
		compiled := node{parentIndex: -1}
		if element.ParentID != "" {
			compiled.parentIndex = c.referenceNode(element.ParentID)
		}
		compiled.region, err = c.compileRegion(element)
		if err != nil {
			return nil, wrapElementError("gate", element.ID, err)
		}
		c.nodeIndexes[element.ID] = i
		gate.nodes = append(gate.nodes, compiled)
		gate.document.Gates = append(gate.document.Gates, *element)
	}
	return gate, nil
}

// referenceNode counts a reference to a compiled gate, and returns its node's index.
func (c *compiler) referenceNode(id string) int {
	index := c.nodeIndexes[id]
	c.referenceCount[id]++
	c.gate.nodes[index].isShared = c.referenceCount[id] > 1
	return index
}

func (c *compiler) compileRegion(element *gateElement) (region, error) {
	if element.XMLName.Local == "BooleanGate" {
		return c.compileBoolean(element)
	}
	if len(element.Dimensions) == 0 {
		return nil, errors.New("no dimension is defined")
	}
	axes := make([]axis, len(element.Dimensions))
	for i, dimension := range element.Dimensions {
		var err error
		axes[i], err = c.compileAxis(dimension)
		if err != nil {
			return nil, err
		}
	}
	switch element.XMLName.Local {
	case "RectangleGate":
		return newRectangle(element, axes)
	case "PolygonGate":
		return newPolygon(element, axes)
	case "EllipsoidGate":
		return newEllipsoid(element, axes)
	}
	return nil, fmt.Errorf("%s is not a gate type of Gating-ML 2.0", raw.QuoteText(element.XMLName.Local))
}

func (c *compiler) compileBoolean(element *gateElement) (region, error) {
	operator := cmp.Or(element.And, element.Or, element.Not)
	hasSeveral := operator != cmp.Or(element.Not, element.Or, element.And)
	if operator == nil || hasSeveral || len(operator.Operands) == 0 {
		return nil, errors.New("expected exactly one of and, or and not, with a gateReference")
	}
	isNegation := element.Not != nil
	if isNegation && len(operator.Operands) != 1 {
		return nil, fmt.Errorf("not has %d operands; expected 1", len(operator.Operands))
	}
	result := &boolean{isUnion: element.Or != nil}
	for _, o := range operator.Operands {
		result.operands = append(result.operands, operand{c.referenceNode(o.GateID), o.Complement != isNegation})
	}
	return result, nil
}

func (c *compiler) compileAxis(dimension dimensionElement) (axis, error) {
	result := axis{scale: identityTransform}
	var channels []nameElement
	var err error
	switch {
	case (dimension.Channel == nil) == (dimension.Ratio == nil):
		return result, errors.New("a dimension needs exactly one of fcs-dimension and new-dimension")
	case dimension.Channel != nil:
		channels = []nameElement{*dimension.Channel}
	default:
		result.ratio, err = c.compileTransform(dimension.Ratio.TransformID, true)
		if err != nil {
			return result, err
		}
		channels = result.ratio.channels
	}
	for i, channel := range channels {
		result.sourceIndexes[i], err = c.compileSource(channel.Name, dimension.CompensationID)
		if err != nil {
			return result, err
		}
	}
	if dimension.TransformID != "" {
		result.scale, err = c.compileTransform(dimension.TransformID, false)
	}
	return result, err
}

func (c *compiler) compileTransform(id string, expectsRatio bool) (*transform, error) {
	if c.transforms[id] == nil {
		element, err := findElement(c.file.transforms, "transformation", id)
		if err != nil {
			return nil, err
		}
		c.transforms[id], err = newTransform(element)
		if err != nil {
			return nil, wrapElementError("transformation", id, err)
		}
		c.gate.document.Transforms = append(c.gate.document.Transforms, *element)
	}
	if (c.transforms[id].ratio != nil) != expectsRatio {
		return nil, wrapElementError("transformation", id,
			errors.New("new-dimension must reference an fratio, and dimension a scale transformation"))
	}
	return c.transforms[id], nil
}

func (c *compiler) compileSource(name, compensationID string) (int, error) {
	s := source{name: name, usesFCS: compensationID == "FCS"}
	if !s.usesFCS && compensationID != "uncompensated" {
		if compensationID == "" {
			return 0, errors.New("a dimension has no compensation-ref; expected uncompensated, FCS or a matrix id")
		}
		if c.compensations[compensationID] == nil {
			element, err := findElement(c.file.matrices, "spectrumMatrix", compensationID)
			if err != nil {
				return 0, err
			}
			c.compensations[compensationID], err = newCompensation(element)
			if err != nil {
				return 0, wrapElementError("spectrumMatrix", compensationID, err)
			}
			c.gate.document.Matrices = append(c.gate.document.Matrices, *element)
		}
		s.compensation = c.compensations[compensationID]
	}
	index, exists := c.sourceIndexes[s]
	if !exists {
		index = len(c.gate.sources)
		c.sourceIndexes[s] = index
		c.gate.sources = append(c.gate.sources, s)
	}
	return index, nil
}
