package render

import (
	"bytes"
	"fmt"
	"io"

	"github.com/dirigo/dirigo/internal/output/figure"
)

// svgCanvas writes text as text elements, which are editable and support every script.
type svgCanvas struct{ bytes.Buffer }

func newSVGCanvas(width, height float64, f *figure.Figure) *svgCanvas {
	c := &svgCanvas{}
	fmt.Fprintf(c, `<svg xmlns="http://www.w3.org/2000/svg" width="%.0f" height="%.0f" viewBox="0 0 %.0[1]f %.0[2]f" `+
		`font-family="Helvetica, Arial, 'Liberation Sans', sans-serif" stroke-linecap="round" stroke-linejoin="round" role="img">`+"\n", width, height)
	fmt.Fprintf(
		c,
		"<title>%s</title>\n<desc>%s</desc>\n"+`<rect width="100%%" height="100%%" fill="#fff"/>`+"\n",
		escapeText(f.Title),
		escapeText(f.Caption),
	)
	return c
}

func formatHexColor(color figure.Color) string {
	light, _ := color.GetRGB()
	return fmt.Sprintf("#%06x", light)
}

func (c *svgCanvas) writePoints(points []figure.Point) {
	c.WriteString(` points="`)
	for _, p := range points {
		c.WriteString(formatDecimal(p[0]) + "," + formatDecimal(p[1]) + " ")
	}
	c.WriteString("\"/>\n")
}

func (c *svgCanvas) drawLine(points []figure.Point, style figure.Style) {
	fmt.Fprintf(c, `<polyline fill="none" stroke="%s"%s`, formatHexColor(style.Color), formatStrokeAttributes(style))
	c.writePoints(points)
}

func (c *svgCanvas) fillPolygon(points []figure.Point, style figure.Style) {
	fmt.Fprintf(
		c,
		`<polygon fill="%s" fill-opacity="%s"`,
		formatHexColor(style.Color),
		formatDecimal(style.GetOpacity()),
	)
	c.writePoints(points)
}

func (c *svgCanvas) drawDots(points []figure.Point, style figure.Style) {
	fmt.Fprintf(c, `<g fill="%s" fill-opacity="%s">`, formatHexColor(style.Color), formatDecimal(style.GetOpacity()))
	for _, p := range points {
		fmt.Fprintf(
			c,
			`<circle cx="%s" cy="%s" r="%s"/>`,
			formatDecimal(p[0]),
			formatDecimal(p[1]),
			formatDecimal(style.Width/2),
		)
	}
	c.WriteString("</g>\n")
}

func (c *svgCanvas) drawText(l label) {
	attributes := fmt.Sprintf(`x="%.1f" y="%.1f"`, l.position[0], l.position[1])
	if l.isVertical {
		attributes += fmt.Sprintf(` transform="rotate(-90 %.1f %.1f)"`, l.position[0], l.position[1])
	}
	anchor := [...]string{figure.AnchorMiddle: "middle", figure.AnchorStart: "start", figure.AnchorEnd: "end"}[l.anchor]
	fmt.Fprintf(
		c,
		`<text %s font-size="%g" text-anchor="%s" fill="%s">%s</text>`+"\n",
		attributes,
		l.fontSize,
		anchor,
		formatHexColor(l.color),
		escapeText(l.text),
	)
}

func (c *svgCanvas) writeOutput(w io.Writer) error {
	c.WriteString("</svg>\n")
	_, err := c.WriteTo(w)
	return err
}
