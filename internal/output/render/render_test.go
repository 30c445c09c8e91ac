package render

import (
	"bytes"
	"encoding/xml"
	"image/png"
	"slices"
	"strings"
	"testing"

	"github.com/dirigo/dirigo/internal/output/figure"
)

func newCategoricalFigure(names ...string) *figure.Figure {
	p := figure.Panel{X: figure.Axis{Label: "x", Max: 1}, Y: figure.NewCategoricalAxis(names...)}
	p.AddMarks(figure.NewRectangle(0, -1, 1, 99, figure.Style{Color: figure.Blue}).WithLegend(names[0]))
	return &figure.Figure{Name: "test", Title: names[0], Panels: []figure.Panel{p}}
}

func renderFigure(t *testing.T, f *figure.Figure, format Format) (file []byte, escapedTexts []string) {
	t.Helper()
	var b bytes.Buffer
	escapedTexts, err := WriteFigure(&b, f, format)
	if err != nil {
		t.Fatal(err)
	}
	return b.Bytes(), escapedTexts
}

func TestSVGKeepsEveryNameAsText(t *testing.T) {
	names := []string{`</text><script>"&`, "東京", "محمد", "Ünal", "🙂"}
	file, escapedTexts := renderFigure(t, newCategoricalFigure(append(names, "a\x00\uffff\xffb")...), SVG)
	var svg struct {
		Texts []string `xml:"text"`
	}
	if err := xml.Unmarshal(file, &svg); err != nil || escapedTexts != nil {
		t.Fatal(err, escapedTexts)
	}
	for _, name := range names {
		if !slices.Contains(svg.Texts, name) {
			t.Errorf("%q is not among %q", name, svg.Texts)
		}
	}
}

func TestPNGAndPDFReportEscapedTexts(t *testing.T) {
	for _, format := range []Format{PNG, PDF} {
		f := newCategoricalFigure("Müller", "Mu\u0308ller", "Σοφία", "Иван", "東京", "שרה", "🙂")
		file, escapedTexts := renderFigure(t, f, format)
		expected := []string{"東京", "שרה", "🙂"}
		if !slices.Equal(escapedTexts, expected) {
			t.Errorf("%s: escaped texts are %q, expected %q", format, escapedTexts, expected)
		}
		secondFile, _ := renderFigure(t, f, format)
		if !bytes.Equal(file, secondFile) {
			t.Errorf("%s: rendering the same figure twice gave different bytes", format)
		}
	}
}

func TestPNGShowsTheMarks(t *testing.T) {
	file, _ := renderFigure(t, newCategoricalFigure("a", "b", "c"), PNG)
	decoded, err := png.Decode(bytes.NewReader(file))
	if err != nil {
		t.Fatal(err)
	}
	size := decoded.Bounds().Size()
	r, g, b, _ := decoded.At(size.X/2, size.Y/2).RGBA()
	if size.X != 2250 || [3]uint32{r >> 8, g >> 8, b >> 8} != [3]uint32{0, 0x72, 0xb2} {
		t.Errorf("size %v, center pixel %x %x %x; expected width 2250 and 0 72 b2", size, r>>8, g>>8, b>>8)
	}
}

func TestTruncationKeepsPrefixAndSuffix(t *testing.T) {
	file, _ := renderFigure(t, newCategoricalFigure("a", "first"+strings.Repeat("-", 5000)+"last"), SVG)
	text := string(file)
	if !strings.Contains(text, ">first--") || !strings.Contains(text, "-…-") || !strings.Contains(text, "--last<") {
		t.Errorf("got %s", text)
	}
}
