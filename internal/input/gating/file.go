// Package gating evaluates the gates of Gating-ML 2.0 files on cytometry events.
//
// [Parse] reads a file, [File.SelectGate] extracts one gate with its dependencies, [Gate.Bind] resolves the gate's
// channels in one table, and [Filter.ContainsEvent] tests an event.
package gating

import (
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/dirigo/dirigo/internal/input/raw"
)

// File is a parsed Gating-ML file. Its gates' references to each other are defined and acyclic.
type File struct {
	gateIDs    []string // in file order
	gates      map[string]*gateElement
	transforms map[string]*transformationElement
	matrices   map[string]*matrixElement
}

// GateInfo identifies a selectable gate. Name and ParentID may be empty.
type GateInfo struct {
	ID, Name, ParentID string
}

// Parse reads a Gating-ML 2.0 file. The caller adds the file's name to errors. A gate's geometry, transformations
// and matrices are validated on selection, so that an invalid gate does not affect the others.
func Parse(reader io.Reader) (*File, error) {
	d, err := decodeDocument(reader)
	if err != nil {
		return nil, err
	}
	return indexDocument(d)
}

func indexDocument(d *document) (*File, error) {
	f := &File{
		gates:      map[string]*gateElement{},
		transforms: map[string]*transformationElement{},
		matrices:   map[string]*matrixElement{},
	}
	for i, element := range d.Transforms {
		if err := insertUnique(f.transforms, "transformation", element.ID, &d.Transforms[i]); err != nil {
			return nil, err
		}
	}
	for i, element := range d.Matrices {
		if err := insertUnique(f.matrices, "spectrumMatrix", element.ID, &d.Matrices[i]); err != nil {
			return nil, err
		}
	}
	for _, element := range d.Gates {
		if err := f.addGateElement(element); err != nil {
			return nil, err
		}
	}
	if len(f.gateIDs) == 0 {
		return nil, errors.New("the file defines no gate; export it again with its gates")
	}
	_, err := f.sortDependencies(f.gateIDs)
	if err != nil {
		return nil, err
	}
	return f, nil
}

func insertUnique[T any](elements map[string]*T, kind, id string, element *T) error {
	if id == "" {
		return fmt.Errorf("a %s has no id attribute", kind)
	}
	if elements[id] != nil {
		return fmt.Errorf("duplicate %s id %s", kind, raw.QuoteText(id))
	}
	elements[id] = element
	return nil
}

func findElement[T any](elements map[string]*T, kind, id string) (*T, error) {
	if elements[id] == nil {
		return nil, newUnknownNameError(kind, id, slices.Sorted(maps.Keys(elements)))
	}
	return elements[id], nil
}

func wrapElementError(kind, id string, err error) error {
	return fmt.Errorf("%s %s: %w", kind, raw.QuoteText(id), err)
}

func (f *File) addGateElement(element gateElement) error {
	if !strings.HasSuffix(element.XMLName.Local, "Gate") {
		return nil // metadata, such as custom_info
	}
	element.Name, element.CytobankName = cmp.Or(element.Name, strings.TrimSpace(element.CytobankName)), ""
	gates := []gateElement{element}
	if element.XMLName.Local == "QuadrantGate" {
		var err error
		gates, err = expandQuadrants(&element)
		if err != nil {
			return wrapElementError("gate", element.ID, err)
		}
	}
	for _, gate := range gates {
		gate.XMLName.Space = ""
		if err := insertUnique(f.gates, "gate", gate.ID, &gate); err != nil {
			return err
		}
		f.gateIDs = append(f.gateIDs, gate.ID)
	}
	return nil
}

// expandQuadrants converts each quadrant to a rectangle: on each divider, the interval that contains its location.
func expandQuadrants(element *gateElement) ([]gateElement, error) {
	var parser numberParser
	dividers := map[string]*dimensionElement{}
	boundaries := map[string][]float64{}
	for _, divider := range element.Dividers {
		if err := insertUnique(dividers, "divider", divider.ID, &divider); err != nil {
			return nil, err
		}
		if len(divider.Values) == 0 {
			return nil, fmt.Errorf("divider %s has no value", raw.QuoteText(divider.ID))
		}
		for _, text := range divider.Values {
			boundaries[divider.ID] = append(boundaries[divider.ID], parser.parseFinite("a divider's value", text))
		}
		slices.Sort(boundaries[divider.ID])
		boundaries[divider.ID] = slices.Compact(boundaries[divider.ID])
	}
	var gates []gateElement
	for _, quadrant := range element.Quadrants {
		gate := gateElement{XMLName: xml.Name{Local: "RectangleGate"}, ID: quadrant.ID, ParentID: element.ParentID}
		for _, position := range quadrant.Positions {
			divider, err := findElement(dividers, "divider", position.DividerID)
			if err != nil {
				return nil, err
			}
			values := boundaries[divider.ID]
			upperIndex, isOnBoundary := slices.BinarySearch(values, parser.parseFinite("location", position.Location))
			if isOnBoundary {
				upperIndex++
			}
			dimension := *divider
			dimension.ID, dimension.Values, dimension.Min, dimension.Max = "", nil, "", ""
			if upperIndex > 0 {
				dimension.Min = strconv.FormatFloat(values[upperIndex-1], 'g', -1, 64)
			}
			if upperIndex < len(values) {
				dimension.Max = strconv.FormatFloat(values[upperIndex], 'g', -1, 64)
			}
			gate.Dimensions = append(gate.Dimensions, dimension)
		}
		gates = append(gates, gate)
	}
	return gates, parser.err
}

// listDependencies returns the ids of the gate's parent and operands.
func (g *gateElement) listDependencies() []string {
	var ids []string
	if g.ParentID != "" {
		ids = append(ids, g.ParentID)
	}
	for _, operator := range []*operatorElement{g.And, g.Or, g.Not} {
		if operator != nil {
			for _, operand := range operator.Operands {
				ids = append(ids, operand.GateID)
			}
		}
	}
	return ids
}

// sortDependencies returns the gates of rootIDs and their transitive dependencies, each after its dependencies.
func (f *File) sortDependencies(rootIDs []string) ([]*gateElement, error) {
	var sorted []*gateElement
	var path []string
	isComplete := map[string]bool{} // false for the gates in path
	var visitGates func(ids []string) error
	visitGates = func(ids []string) error {
		for _, id := range ids {
			complete, visited := isComplete[id]
			switch {
			case complete:
				continue
			case visited:
				return fmt.Errorf("cyclic parent_id or gateReference among the gates %s",
					joinQuoted(path[slices.Index(path, id):]))
			case f.gates[id] == nil:
				return wrapElementError("gate", path[len(path)-1], newUnknownNameError("gate", id, f.gateIDs))
			}
			isComplete[id], path = false, append(path, id)
			if err := visitGates(f.gates[id].listDependencies()); err != nil {
				return err
			}
			isComplete[id], path = true, path[:len(path)-1]
			sorted = append(sorted, f.gates[id])
		}
		return nil
	}
	err := visitGates(rootIDs)
	return sorted, err
}

// ListGates returns the gates in file order. A quadrant gate is represented by its quadrants.
func (f *File) ListGates() []GateInfo {
	gates := make([]GateInfo, len(f.gateIDs))
	for i, id := range f.gateIDs {
		gates[i] = GateInfo{ID: id, Name: f.gates[id].Name, ParentID: f.gates[id].ParentID}
	}
	return gates
}

// SelectGate returns the gate with the given id or, if there is none, the only gate with that name.
func (f *File) SelectGate(name string) (*Gate, error) {
	if f.gates[name] != nil {
		return compileGate(f, name)
	}
	var matchingIDs, knownNames []string
	for _, gate := range f.ListGates() {
		if name != "" && gate.Name == name {
			matchingIDs = append(matchingIDs, gate.ID)
		}
		knownNames = append(knownNames, cmp.Or(gate.Name, gate.ID))
	}
	switch len(matchingIDs) {
	case 0:
		return nil, newUnknownNameError("gate", name, knownNames)
	case 1:
		return compileGate(f, matchingIDs[0])
	}
	return nil, fmt.Errorf("the gate name %s is ambiguous; use one of the ids %s",
		raw.QuoteText(name), joinQuoted(matchingIDs))
}
