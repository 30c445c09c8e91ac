package render

import (
	"io"
	"slices"
	"time"

	"codeberg.org/go-fonts/liberation/liberationsansregular"
	"codeberg.org/go-pdf/fpdf"

	"github.com/dirigo/dirigo/internal/output/figure"
)

// pointsPerPixel is the size of a pixel in PDF points.
const pointsPerPixel = 0.75

// pdfCanvas draws a PDF with an embedded font, which journals require.
type pdfCanvas struct{ *fpdf.Fpdf }

func newPDFCanvas(width, height float64, title string) pdfCanvas {
	c := pdfCanvas{
		fpdf.NewCustom(
			&fpdf.InitType{UnitStr: "pt", Size: fpdf.SizeType{Wd: pointsPerPixel * width, Ht: pointsPerPixel * height}},
		),
	}
	// Fixed dates and a sorted catalog make the output reproducible.
	c.SetCreationDate(time.Unix(0, 0).UTC())
	c.SetModificationDate(time.Unix(0, 0).UTC())
	c.SetCatalogSort(true)
	c.SetTitle(title, true)
	c.AddUTF8FontFromBytes("sans", "", slices.Clone(liberationsansregular.TTF)) // fpdf modifies the slice
	c.AddPage()
	c.SetLineCapStyle("round")
	c.SetLineJoinStyle("round")
	return c
}

func (c pdfCanvas) applyStyle(style figure.Style) {
	c.SetDrawColor(getRGBComponents(style.Color))
	c.SetFillColor(getRGBComponents(style.Color))
	c.SetAlpha(style.GetOpacity(), "Normal")
}

func (c pdfCanvas) paintPath(path []figure.Point, style figure.Style, paint string) {
	c.applyStyle(style)
	c.MoveTo(pointsPerPixel*path[0][0], pointsPerPixel*path[0][1])
	for _, p := range path[1:] {
		c.LineTo(pointsPerPixel*p[0], pointsPerPixel*p[1])
	}
	c.DrawPath(paint)
}

func (c pdfCanvas) drawLine(path []figure.Point, style figure.Style) {
	dashes := style.Dash.GetPattern()
	for i := range dashes {
		dashes[i] *= pointsPerPixel
	}
	c.SetDashPattern(dashes, 0)
	c.SetLineWidth(pointsPerPixel * style.Width)
	c.paintPath(path, style, "D")
}

func (c pdfCanvas) fillPolygon(path []figure.Point, style figure.Style) {
	c.paintPath(path, style, "F")
}

func (c pdfCanvas) drawDots(centers []figure.Point, style figure.Style) {
	c.applyStyle(style)
	for _, p := range centers {
		c.Circle(pointsPerPixel*p[0], pointsPerPixel*p[1], pointsPerPixel*style.Width/2, "F")
	}
}

func (c pdfCanvas) drawText(l label) {
	x, y := pointsPerPixel*l.position[0], pointsPerPixel*l.position[1]
	c.applyStyle(figure.Style{Color: l.color})
	c.SetTextColor(getRGBComponents(l.color))
	c.SetFont("sans", "", pointsPerPixel*l.fontSize)
	if l.isVertical {
		c.TransformBegin()
		defer c.TransformEnd()
		c.TransformRotate(90, x, y)
	}
	c.Text(x-getAnchorFraction(l.anchor)*c.GetStringWidth(l.text), y, l.text)
}

func (c pdfCanvas) writeOutput(w io.Writer) error { return c.Output(w) }
