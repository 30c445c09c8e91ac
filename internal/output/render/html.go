// Package render draws figures: as responsive HTML, and as SVG, PNG and PDF files.
package render

import (
	"fmt"
	"html"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/dirigo/dirigo/internal/output/display"
	"github.com/dirigo/dirigo/internal/output/figure"
)

// viewBoxSize is the side length of the unit square in a panel's SVG viewBox, which is scaled to the panel's
// size. Stroke widths do not scale, and all text is overlaid as HTML.
const viewBoxSize = 3000

// escapeText escapes user text for element content and quoted attributes, in HTML and XML.
func escapeText(text string) string {
	return html.EscapeString(strings.Map(func(r rune) rune {
		if r == 0xfffe || r == 0xffff { // invalid in XML
			return utf8.RuneError
		}
		return r
	}, display.EscapeControls(text)))
}

// FormatPaletteCSS returns the CSS rules that define a variable and a class for each color.
func FormatPaletteCSS() string {
	var light, dark, classes string
	for c := range figure.ColorCount {
		lightRGB, darkRGB := c.GetRGB()
		light += fmt.Sprintf("--c%d:#%06x;", c, lightRGB)
		dark += fmt.Sprintf("--c%d:#%06x;", c, darkRGB)
		classes += fmt.Sprintf(".c%d{color:var(--c%[1]d)}", c)
	}
	return ":root{" + light + "}@media screen and (prefers-color-scheme:dark){:root{" + dark + "}}" + classes
}

// FormatHTML returns a figure as HTML fragments to concatenate. An element that two figures share, such as
// an axis or a reference band, yields identical fragments, which a report can deduplicate.
func FormatHTML(f *figure.Figure) []string {
	class := ""
	if f.ColumnCount > 1 && !f.Compact {
		class = ` class="wide"`
	}
	fragments := []string{
		`<figure` + class + ` data-figure="` + f.Name + `"><h3>`,
		escapeText(f.Title),
		`</h3><ul class="legend">`,
	}
	for _, m := range f.GetLegendEntries() {
		fragments = append(
			fragments,
			`<li><svg viewBox="0 0 24 12" aria-hidden="true">`+formatLegendSymbol(
				m,
			)+`</svg><bdi>`+escapeText(
				m.Legend,
			)+`</bdi></li>`,
		)
	}
	fragments = append(fragments, fmt.Sprintf(`</ul><div class="panels of%d">`, max(f.ColumnCount, 1)))
	for i := range f.Panels {
		fragments = appendPanel(fragments, &f.Panels[i], f.ColumnCount)
	}
	fragments = append(fragments, "</div><figcaption>")
	for _, sentence := range strings.SplitAfter(f.Caption, ". ") {
		fragments = append(fragments, escapeText(sentence))
	}
	return append(fragments, "</figcaption></figure>")
}

func formatLegendSymbol(m figure.Mark) string {
	m.Style.Opacity = getLegendOpacity(m)
	d := map[figure.Geometry]string{figure.Line: "M1 6H23", figure.Area: "M1 0H23V12H1z", figure.Dots: "M12 6h.01"}[m.Geometry]
	return formatPathStartTag(&m) + ` d="` + d + `"/>`
}

// getLegendOpacity returns the opacity of a legend symbol: at least 0.6 for lines and dots, so that it
// stays visible.
func getLegendOpacity(m figure.Mark) float64 {
	if m.Geometry == figure.Area {
		return m.Style.GetOpacity()
	}
	return max(m.Style.GetOpacity(), 0.6)
}

func appendPanel(fragments []string, p *figure.Panel, columnCount int) []string {
	layout := p.ComputeLayout(columnCount)
	gutter := 0
	for _, t := range layout.YTicks {
		gutter = max(gutter, (utf8.RuneCountInString(t.Label)+len(t.Label)+1)/2) // wide scripts take more bytes
	}
	fragments = append(fragments, fmt.Sprintf(`<div class="panel" style="--gutter:%dch">`, min(gutter, 30)+1))
	if p.Title != "" {
		fragments = append(fragments, "<h4>"+escapeText(p.Title)+"</h4>")
	}
	if p.Y.Label != "" {
		fragments = append(fragments, `<div class="ylabel">`+escapeText(p.Y.Label)+"</div>")
	}
	class := "plot"
	size := fmt.Sprintf("aspect-ratio:%.3g", layout.AspectRatio)
	if layout.CategoryCount > 0 {
		class = "plot rows"
		size = fmt.Sprintf("height:%dpx", getCategoricalHeight(layout.CategoryCount))
	} else if p.HideAxes {
		class = "plot bare"
	}
	fragments = append(
		fragments,
		fmt.Sprintf(
			`<div class="%s" style="%s"><svg viewBox="0 0 %d %[3]d" preserveAspectRatio="none" aria-hidden="true">`,
			class,
			size,
			viewBoxSize,
		),
		formatGridLines(layout.XTicks, "M%d 0V%d", false),
		formatGridLines(layout.YTicks, "M0 %dH%d", true),
	)
	var texts []string
	for _, shape := range layout.Shapes {
		if shape.Geometry == figure.Text {
			position := shape.Paths[0][0]
			texts = append(texts, fmt.Sprintf(`<bdi class="note a%d c%d" style="left:%.1f%%;bottom:%.1f%%">%s</bdi>`,
				shape.Anchor, shape.Style.Color, 100*position[0], 100*position[1], escapeText(shape.Text)))
			continue
		}
		end := `"/>`
		if shape.TableRow > 0 {
			end = `" data-row="` + strconv.Itoa(shape.TableRow) + end
		}
		if shape.Text != "" {
			end = strings.TrimSuffix(end, "/>") + "><title>" + escapeText(shape.Text) + "</title></path>"
		}
		fragments = append(fragments, formatPathStartTag(shape.Mark)+` d="`, formatPathData(shape)+end)
	}
	fragments = append(append(fragments, "</svg>"), texts...)
	return append(
		fragments,
		formatXTicks(layout.XTicks, min(gutter, 16)),
		formatYTicks(layout.YTicks),
		`</div><div class="xlabel">`+escapeText(p.X.Label)+"</div></div>",
	)
}

// getCategoricalHeight returns the height in pixels of a panel with rowCount categories.
func getCategoricalHeight(rowCount int) int { return max(rowCount*20, min(rowCount*56, 260), 90) }

func formatGridLines(ticks []figure.Tick, format string, flipped bool) string {
	var d strings.Builder
	for _, t := range ticks {
		if flipped {
			t.Position = 1 - t.Position
		}
		fmt.Fprintf(&d, format, int(math.Round(viewBoxSize*t.Position)), viewBoxSize)
	}
	return `<path class="grid" d="` + d.String() + `"/>`
}

// formatXTicks returns the x tick labels. If they would overlap in a narrow panel, every second one gets the
// CSS class "spare".
func formatXTicks(ticks []figure.Tick, gutter int) (text string) {
	const narrowPanelWidth, digitWidth = 290, 7 // pixels
	overlaps := false
	for i := 1; i < len(ticks); i++ {
		runeCount := utf8.RuneCountInString(ticks[i-1].Label + ticks[i].Label)
		overlaps = overlaps ||
			float64(
				narrowPanelWidth-digitWidth*gutter,
			)*(ticks[i].Position-ticks[i-1].Position) < digitWidth*(float64(runeCount)/2+0.5)
	}
	for i, t := range ticks {
		class := "x"
		if overlaps && i%2 == 1 {
			class = "x spare"
		}
		text += fmt.Sprintf(
			`<span class="%s" style="left:%.1f%%">%s</span>`,
			class,
			100*t.Position,
			escapeText(t.Label),
		)
	}
	return text
}

func formatYTicks(ticks []figure.Tick) string {
	var b strings.Builder
	for _, t := range ticks {
		fmt.Fprintf(
			&b,
			`<span class="y" style="bottom:%.2f%%" title="%s">%[2]s</span>`,
			100*t.Position,
			escapeText(t.Label),
		)
	}
	return b.String()
}

func formatPathStartTag(m *figure.Mark) string {
	tag := `<path class="c` + strconv.Itoa(int(m.Style.Color))
	if m.Geometry == figure.Area {
		return tag + ` area" fill-opacity="` + formatDecimal(m.Style.GetOpacity()) + `"`
	}
	return tag + `"` + formatStrokeAttributes(m.Style)
}

func formatStrokeAttributes(style figure.Style) string {
	text := ` stroke-width="` + formatDecimal(style.Width) + `"`
	if style.GetOpacity() < 1 {
		text += ` stroke-opacity="` + formatDecimal(style.GetOpacity()) + `"`
	}
	if style.Dash != figure.Solid {
		text += ` stroke-dasharray="` + strings.Trim(fmt.Sprint(style.Dash.GetPattern()), "[]") + `"`
	}
	return text
}

func formatDecimal(x float64) string { return strconv.FormatFloat(math.Round(100*x)/100, 'f', -1, 64) }

// formatPathData returns SVG path data in relative integer coordinates. A dot is a short segment with round
// caps.
func formatPathData(shape figure.Shape) string {
	var d []byte
	appendCommand := func(command byte, numbers ...int) {
		for _, n := range numbers {
			if command != ' ' || n >= 0 {
				d = append(d, command)
			}
			d = strconv.AppendInt(d, int64(n), 10)
			command = ' '
		}
	}
	for _, path := range shape.Paths {
		var lastX, lastY int
		for i, p := range path {
			x, y := int(viewBoxSize*p[0]+0.5), int(viewBoxSize*(1-p[1])+0.5)
			switch {
			case shape.Geometry == figure.Dots:
				appendCommand('M', x, y)
				d = append(d, "h.1"...)
			case i == 0:
				appendCommand('M', x, y)
			case x == lastX:
				appendCommand('v', y-lastY)
			case y == lastY:
				appendCommand('h', x-lastX)
			default:
				appendCommand('l', x-lastX, y-lastY)
			}
			lastX, lastY = x, y
		}
	}
	return string(d)
}
