package gating

import (
	"fmt"
	"strings"
	"testing"
)

var channelNames = []string{"X", "Y", "Z"}

func formatDocument(elements string) string {
	return `<Gating-ML xmlns="` + gatingNamespace + `">` + elements + `</Gating-ML>`
}

func formatValues(element string, values ...float64) string {
	var text strings.Builder
	for _, value := range values {
		fmt.Fprintf(&text, `<%s value="%v"/>`, element, value)
	}
	return text.String()
}

func formatChannels(names string) string {
	var text strings.Builder
	for name := range strings.FieldsSeq(names) {
		fmt.Fprintf(&text, `<fcs-dimension name="%s"/>`, name)
	}
	return text.String()
}

// formatDimension defaults to compensation-ref="uncompensated".
func formatDimension(channel, attributes string) string {
	if !strings.Contains(attributes, "compensation-ref") {
		attributes += ` compensation-ref="uncompensated"`
	}
	return "<dimension " + attributes + ">" + formatChannels(channel) + "</dimension>"
}

func formatGate(kind, id, content string) string {
	return fmt.Sprintf(`<%sGate id="%s">%s</%[1]sGate>`, kind, id, content)
}

func formatRange(id, channel, attributes string) string {
	return formatGate("Rectangle", id, formatDimension(channel, attributes))
}

func formatBoolean(id, operator, operandIDs string) string {
	var operands strings.Builder
	for operandID := range strings.FieldsSeq(operandIDs) {
		operandID, isComplement := strings.CutPrefix(operandID, "!")
		fmt.Fprintf(&operands, `<gateReference ref="%s" use-as-complement="%t"/>`, operandID, isComplement)
	}
	return formatGate("Boolean", id, "<"+operator+">"+operands.String()+"</"+operator+">")
}

func formatPolygon(attributes string, coordinates ...float64) string {
	content := formatDimension("X", attributes) + formatDimension("Y", attributes)
	for i := 0; i < len(coordinates); i += 2 {
		content += "<vertex>" + formatValues("coordinate", coordinates[i:i+2]...) + "</vertex>"
	}
	return formatGate("Polygon", "g", content)
}

func formatEllipse(attributes string, center, variance, covariance float64) string {
	return formatGate("Ellipsoid", "g", formatDimension("X", attributes)+formatDimension("Y", attributes)+
		"<mean>"+formatValues("coordinate", center, center)+"</mean><covarianceMatrix><row>"+
		formatValues("entry", variance, covariance)+"</row><row>"+formatValues("entry", covariance, variance)+
		`</row></covarianceMatrix><distanceSquare value="4"/>`)
}

func formatTransform(attributes, function string) string {
	return `<transformation id="t" ` + attributes + "><custom_info/>" + function + "</transformation>"
}

// formatMatrix defines the matrix "m" of the fluorochromes A and B.
func formatMatrix(isInverted bool, detectors string, rows ...[]float64) string {
	text := fmt.Sprintf(`<spectrumMatrix id="m" matrix-inverted-already="%t"><fluorochromes>%s</fluorochromes>`+
		"<detectors>%s</detectors>", isInverted, formatChannels("A B"), formatChannels(detectors))
	for _, row := range rows {
		text += "<spectrum>" + formatValues("coefficient", row...) + "</spectrum>"
	}
	return text + "</spectrumMatrix>"
}

func selectGate(text, name string) (*Gate, error) {
	file, err := Parse(strings.NewReader(text))
	if err != nil {
		return nil, err
	}
	return file.SelectGate(name)
}

func requireNoError(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// roundTripGate encodes and decodes a gate, and checks that the encoding is stable.
func roundTripGate(t testing.TB, gate *Gate) *Gate {
	t.Helper()
	text, err := gate.MarshalText()
	requireNoError(t, err)
	var decoded Gate
	requireNoError(t, decoded.UnmarshalText(text))
	secondText, err := decoded.MarshalText()
	requireNoError(t, err)
	if string(text) != string(secondText) {
		t.Fatalf("the round trip changed %s to %s", text, secondText)
	}
	return &decoded
}

// bindGate binds the gate "g", after a round trip, to channelNames.
func bindGate(t testing.TB, elements string, spillover *Spillover) *Filter {
	t.Helper()
	gate, err := selectGate(formatDocument(elements), "g")
	requireNoError(t, err)
	filter, err := roundTripGate(t, gate).Bind(channelNames, []string{"CD4", "", "Z"}, spillover)
	requireNoError(t, err)
	return filter
}
