package render

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"image/png"
	"io"
	"math"
	"slices"

	"git.sr.ht/~sbinet/gg"
	"golang.org/x/image/font/opentype"

	"github.com/dirigo/dirigo/internal/output/figure"
)

// rasterScale is the scale factor from CSS pixels (96 dpi) to the 300 dpi that journals require.
const rasterScale = 300.0 / 96

type pngCanvas struct {
	*gg.Context
	metrics *fontMetrics
	err     error
}

func newPNGCanvas(width, height float64, metrics *fontMetrics) *pngCanvas {
	c := &pngCanvas{Context: gg.NewContext(int(width*rasterScale), int(height*rasterScale)), metrics: metrics}
	c.SetRGB(1, 1, 1)
	c.Clear()
	c.SetFillRuleWinding()
	return c
}

func getRGBComponents(color figure.Color) (r, g, b int) {
	light, _ := color.GetRGB()
	return int(light >> 16), int(light >> 8 & 255), int(light & 255)
}

// getAnchorFraction returns the fraction of a text's width that lies left of its anchor.
func getAnchorFraction(anchor figure.Anchor) float64 {
	return [...]float64{figure.AnchorMiddle: 0.5, figure.AnchorStart: 0, figure.AnchorEnd: 1}[anchor]
}

func (c *pngCanvas) buildPath(points []figure.Point, style figure.Style) {
	r, g, b := getRGBComponents(style.Color)
	c.SetRGBA255(r, g, b, int(255*style.GetOpacity()))
	for _, p := range points {
		c.LineTo(rasterScale*p[0], rasterScale*p[1])
	}
}

func (c *pngCanvas) drawLine(points []figure.Point, style figure.Style) {
	dashes := style.Dash.GetPattern()
	for i := range dashes {
		dashes[i] *= rasterScale
	}
	c.SetDash(dashes...)
	c.SetLineWidth(rasterScale * style.Width)
	c.buildPath(points, style)
	c.Stroke()
}

func (c *pngCanvas) fillPolygon(points []figure.Point, style figure.Style) {
	c.buildPath(points, style)
	c.Fill()
}

func (c *pngCanvas) drawDots(points []figure.Point, style figure.Style) {
	c.buildPath(nil, style)
	for _, p := range points {
		c.DrawCircle(rasterScale*p[0], rasterScale*p[1], rasterScale*style.Width/2)
		c.Fill()
	}
}

func (c *pngCanvas) drawText(l label) {
	face, err := opentype.NewFace(c.metrics.font, &opentype.FaceOptions{Size: rasterScale * l.fontSize, DPI: 72})
	if err != nil {
		c.err = errors.Join(c.err, err)
		return
	}
	x, y := math.Round(rasterScale*l.position[0]), math.Round(rasterScale*l.position[1])
	c.Push()
	defer c.Pop()
	if l.isVertical {
		c.RotateAbout(-math.Pi/2, x, y)
	}
	c.SetFontFace(face)
	c.SetRGB255(getRGBComponents(l.color))
	c.DrawStringAnchored(l.text, x, y, getAnchorFraction(l.anchor), 0)
}

// writeOutput encodes the image, and inserts the pHYs (resolution) chunk that package png omits.
func (c *pngCanvas) writeOutput(w io.Writer) error {
	const headerEndOffset, pixelsPerMeter = 33, 11811
	var file bytes.Buffer
	encoder := png.Encoder{CompressionLevel: png.BestSpeed}
	if err := errors.Join(c.err, encoder.Encode(&file, c.Image())); err != nil {
		return err
	}
	byteOrder := binary.BigEndian
	chunk := append(
		byteOrder.AppendUint32(byteOrder.AppendUint32([]byte("\x00\x00\x00\x09pHYs"), pixelsPerMeter), pixelsPerMeter),
		1,
	)
	chunk = byteOrder.AppendUint32(chunk, crc32.ChecksumIEEE(chunk[4:]))
	_, err := w.Write(slices.Insert(file.Bytes(), headerEndOffset, chunk...))
	return err
}
