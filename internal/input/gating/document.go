package gating

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/htmlindex"

	"github.com/dirigo/dirigo/internal/input/raw"
	"github.com/dirigo/dirigo/internal/namelist"
)

const (
	gatingNamespace    = "http://www.isac-net.org/std/Gating-ML/v2.0/gating"
	maxDocumentBytes   = 32 << 20
	maxMatrixSize      = 256 // rows or columns of a spectrum or covariance matrix
	maxListedNames     = 100
	maxConditionNumber = 1e12
)

// document is the XML of a Gating-ML file, matched by local names. Numbers stay text until a gate is compiled,
// so that encoding is lossless.
type document struct {
	XMLName    xml.Name
	SelectedID string                  `xml:"selected,attr,omitempty"` // only in the text of a Gate
	Transforms []transformationElement `xml:"transformation"`
	Matrices   []matrixElement         `xml:"spectrumMatrix"`
	Gates      []gateElement           `xml:",any"`
}

// gateElement is the union of the gate types. XMLName is the discriminator.
type gateElement struct {
	XMLName      xml.Name
	ID           string `xml:"id,attr"`
	ParentID     string `xml:"parent_id,attr,omitempty"`
	Name         string `xml:"name,attr,omitempty"`
	CytobankName string `xml:"custom_info>cytobank>name,omitempty"`

	Dimensions     []dimensionElement `xml:"dimension"`
	Vertices       []pointElement     `xml:"vertex"`
	Mean           *pointElement      `xml:"mean"`
	Covariance     []rowElement       `xml:"covarianceMatrix>row"`
	DistanceSquare *valueElement      `xml:"distanceSquare"`
	Dividers       []dimensionElement `xml:"divider"`
	Quadrants      []quadrantElement  `xml:"Quadrant"`
	And            *operatorElement   `xml:"and"`
	Or             *operatorElement   `xml:"or"`
	Not            *operatorElement   `xml:"not"`
}

// dimensionElement is a gate's dimension, or a quadrant gate's divider.
type dimensionElement struct {
	ID             string        `xml:"id,attr,omitempty"`
	CompensationID string        `xml:"compensation-ref,attr,omitempty"`
	TransformID    string        `xml:"transformation-ref,attr,omitempty"`
	Min            string        `xml:"min,attr,omitempty"`
	Max            string        `xml:"max,attr,omitempty"`
	Channel        *nameElement  `xml:"fcs-dimension"`
	Ratio          *ratioElement `xml:"new-dimension"`
	Values         []string      `xml:"value"`
}

type nameElement struct {
	Name string `xml:"name,attr"`
}

type ratioElement struct {
	TransformID string `xml:"transformation-ref,attr"`
}

type valueElement struct {
	Value string `xml:"value,attr"`
}

type pointElement struct {
	Coordinates []valueElement `xml:"coordinate"`
}

// rowElement is a row of a covariance matrix (entry elements) or of a spectrum matrix (coefficient elements).
type rowElement struct {
	Entries      []valueElement `xml:"entry"`
	Coefficients []valueElement `xml:"coefficient"`
}

type quadrantElement struct {
	ID        string `xml:"id,attr"`
	Positions []struct {
		DividerID string `xml:"divider_ref,attr"`
		Location  string `xml:"location,attr"`
	} `xml:"position"`
}

type operatorElement struct {
	Operands []struct {
		GateID     string `xml:"ref,attr"`
		Complement bool   `xml:"use-as-complement,attr,omitempty"`
	} `xml:"gateReference"`
}

type transformationElement struct {
	ID         string            `xml:"id,attr"`
	BoundMin   string            `xml:"boundMin,attr,omitempty"`
	BoundMax   string            `xml:"boundMax,attr,omitempty"`
	CustomInfo *struct{}         `xml:"custom_info"` // excluded from Functions
	Functions  []functionElement `xml:",any"`
}

type functionElement struct {
	XMLName  xml.Name
	T        string        `xml:"T,attr,omitempty"`
	W        string        `xml:"W,attr,omitempty"`
	M        string        `xml:"M,attr,omitempty"`
	A        string        `xml:"A,attr,omitempty"`
	B        string        `xml:"B,attr,omitempty"`
	C        string        `xml:"C,attr,omitempty"`
	Channels []nameElement `xml:"fcs-dimension"`
}

type matrixElement struct {
	ID            string        `xml:"id,attr"`
	IsInverted    bool          `xml:"matrix-inverted-already,attr,omitempty"`
	Fluorochromes []nameElement `xml:"fluorochromes>fcs-dimension"`
	Detectors     []nameElement `xml:"detectors>fcs-dimension"`
	Rows          []rowElement  `xml:"spectrum"`
}

func decodeDocument(reader io.Reader) (*document, error) {
	limited := &io.LimitedReader{R: reader, N: maxDocumentBytes + 1}
	decoder := xml.NewDecoder(limited)
	decoder.CharsetReader = func(charset string, input io.Reader) (io.Reader, error) {
		encoding, err := htmlindex.Get(charset)
		if err != nil {
			return nil, err
		}
		return encoding.NewDecoder().Reader(input), nil
	}
	const advice = "export the gates as Gating-ML 2.0"
	var d document
	err := decoder.Decode(&d)
	switch {
	case limited.N == 0:
		return nil, fmt.Errorf("the file exceeds the limit of %d MiB; export fewer gates", maxDocumentBytes>>20)
	case errors.Is(err, io.EOF):
		return nil, errors.New("the file has no XML element; " + advice)
	case err != nil:
		return nil, fmt.Errorf("%w; %s", err, advice)
	case d.XMLName.Local != "Gating-ML":
		return nil, fmt.Errorf("the root element is %s, not Gating-ML; %s", raw.QuoteText(d.XMLName.Local), advice)
	case d.XMLName.Space != gatingNamespace:
		return nil, fmt.Errorf("the namespace is %q, not %q; %s", d.XMLName.Space, gatingNamespace, advice)
	}
	return &d, nil
}

// numberParser parses attribute values, and retains the first error.
type numberParser struct{ err error }

func (p *numberParser) parseFinite(attribute, text string) float64 {
	value, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	if p.err == nil && (err != nil || math.IsNaN(value) || math.IsInf(value, 0)) {
		p.err = fmt.Errorf("%s is %s; expected a finite number", attribute, raw.QuoteText(text))
	}
	return value
}

// parseBound parses an optional bound, which may be infinite.
func (p *numberParser) parseBound(attribute, text string, defaultValue float64) float64 {
	if text == "" {
		return defaultValue
	}
	value, _ := strconv.ParseFloat(strings.TrimSpace(text), 64)
	if math.IsInf(value, 0) {
		return value
	}
	return p.parseFinite(attribute, text)
}

// parseVector parses the values of an element, whose count must be length.
func (p *numberParser) parseVector(element string, values []valueElement, length int) []float64 {
	if p.err == nil && len(values) != length {
		p.err = fmt.Errorf("a %s has %d values; expected %d", element, len(values), length)
	}
	vector := make([]float64, len(values))
	for i, v := range values {
		vector[i] = p.parseFinite("a value of a "+element, v.Value)
	}
	return vector
}

// newUnknownNameError reports an undefined name, and lists the defined ones.
func newUnknownNameError(kind, name string, knownNames []string) error {
	if len(knownNames) == 0 {
		return fmt.Errorf("unknown %s %s; none is defined", kind, raw.QuoteText(name))
	}
	return fmt.Errorf("unknown %s %s; expected one of %s", kind, raw.QuoteText(name), joinQuoted(knownNames))
}

func joinQuoted(names []string) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = raw.QuoteText(name)
	}
	return namelist.Join(quoted, maxListedNames)
}
