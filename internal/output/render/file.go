package render

import (
	"fmt"
	"io"
	"strings"

	"github.com/dirigo/dirigo/internal/output/figure"
)

// Format is an output file format, identified by its extension.
type Format string

// The formats.
const (
	SVG Format = "svg"
	PNG Format = "png"
	PDF Format = "pdf"
)

// canvas is a drawing backend, with pixel coordinates from the top left corner. The text it receives
// is already escaped and truncated.
type canvas interface {
	drawLine(points []figure.Point, style figure.Style)
	fillPolygon(points []figure.Point, style figure.Style)
	drawDots(points []figure.Point, style figure.Style)
	drawText(l label)
	writeOutput(w io.Writer) error
}

// label is text whose baseline passes through position.
type label struct {
	text       string
	position   figure.Point
	fontSize   float64
	anchor     figure.Anchor
	color      figure.Color
	isVertical bool // rotated 90° counterclockwise
}

// displayList lays out a figure at a fixed width. It records the drawing operations for replay, because
// creating a canvas requires the final height.
type displayList struct {
	*fontMetrics
	operations []func(canvas)
}

const (
	figureWidth = 720.0 // 190 mm, a journal's full width
	margin      = 14.0
	textSize    = 12.0
	tickSize    = 11.0
	lineHeight  = 18.0
)

// WriteFigure writes f to w in format. It returns the strings with characters that the font lacks, which were
// drawn as <U+XXXX> escapes.
func WriteFigure(w io.Writer, f *figure.Figure, format Format) (escapedTexts []string, err error) {
	metrics, err := newFontMetrics(format == SVG)
	if err != nil {
		return nil, err
	}
	s := &displayList{fontMetrics: metrics}
	height := s.layOutFigure(f)
	var c canvas
	switch format {
	case SVG:
		c = newSVGCanvas(figureWidth, height, f)
	case PNG:
		c = newPNGCanvas(figureWidth, height, metrics)
	case PDF:
		c = newPDFCanvas(figureWidth, height, f.Title)
	default:
		return nil, fmt.Errorf("unknown figure format %q; expected svg, png or pdf", format)
	}
	for _, operation := range s.operations {
		operation(c)
	}
	return metrics.escapedTexts, c.writeOutput(w)
}

// addLabel records a label, truncated to maxWidth.
func (s *displayList) addLabel(l label, maxWidth float64) {
	l.text = s.truncateText(s.escapeMissingGlyphs(l.text), l.fontSize, maxWidth)
	if l.text != "" {
		s.operations = append(s.operations, func(c canvas) { c.drawText(l) })
	}
}

func (s *displayList) addShape(kind figure.Geometry, style figure.Style, points ...figure.Point) {
	s.operations = append(s.operations, func(c canvas) {
		switch kind {
		case figure.Area:
			c.fillPolygon(points, style)
		case figure.Dots:
			c.drawDots(points, style)
		default:
			c.drawLine(points, style)
		}
	})
}

// layOutFigure records the whole figure, and returns its height.
func (s *displayList) layOutFigure(f *figure.Figure) float64 {
	const maxWidth = figureWidth - 2*margin
	y := margin + 12
	s.addLabel(
		label{text: f.Title, position: figure.Point{margin, y}, fontSize: 15, anchor: figure.AnchorStart},
		maxWidth,
	)
	if f.Warning != "" {
		y += lineHeight
		s.addLabel(
			label{
				text:     f.Warning,
				position: figure.Point{margin, y},
				fontSize: textSize,
				anchor:   figure.AnchorStart,
				color:    figure.Vermilion,
			},
			maxWidth,
		)
	}
	y = s.layOutLegend(f.GetLegendEntries(), y+3) + 8
	columnCount := max(f.ColumnCount, 1)
	width := maxWidth / float64(columnCount)
	layouts := make([]figure.Layout, len(f.Panels))
	gutter := 0.0
	for i := range f.Panels {
		layouts[i] = f.Panels[i].ComputeLayout(columnCount)
		for _, t := range layouts[i].YTicks {
			gutter = max(gutter, min(s.measureWidth(s.escapeMissingGlyphs(t.Label), tickSize), 0.4*width))
		}
	}
	bottom := y
	for i := range f.Panels {
		if i%columnCount == 0 {
			y = bottom
		}
		bottom = max(
			bottom,
			s.layOutPanel(
				&f.Panels[i],
				layouts[i],
				figure.Point{margin + float64(i%columnCount)*width, y},
				width,
				gutter,
			),
		)
	}
	return bottom + margin/2
}

// layOutLegend records the entries below y, with line wrapping, and returns the last baseline.
func (s *displayList) layOutLegend(entries []figure.Mark, y float64) float64 {
	const symbolWidth, gap, maxLabelWidth = 22.0, 14.0, 420.0
	x := figureWidth
	for _, m := range entries {
		width := symbolWidth + 5 + min(s.measureWidth(s.escapeMissingGlyphs(m.Legend), tickSize), maxLabelWidth)
		if x+width > figureWidth-margin {
			x, y = margin, y+lineHeight
		}
		m.Style.Opacity = getLegendOpacity(m)
		s.addShape(m.Geometry, m.Style, map[figure.Geometry][]figure.Point{
			figure.Line: {{x, y - 4}, {x + symbolWidth, y - 4}},
			figure.Area: {{x, y - 9}, {x + symbolWidth, y - 9}, {x + symbolWidth, y + 1}, {x, y + 1}},
			figure.Dots: {{x + symbolWidth/2, y - 4}},
		}[m.Geometry]...)
		s.addLabel(
			label{
				text:     m.Legend,
				position: figure.Point{x + symbolWidth + 5, y},
				fontSize: tickSize,
				anchor:   figure.AnchorStart,
			},
			maxLabelWidth,
		)
		x += width + gap
	}
	return y
}

// layOutPanel records a panel with its top left at corner, and returns the y of its bottom edge.
func (s *displayList) layOutPanel(
	p *figure.Panel,
	layout figure.Layout,
	corner figure.Point,
	maxWidth, gutter float64,
) float64 {
	left, right := corner[0]+gutter+6, corner[0]+maxWidth-16
	top := corner[1] + 6
	if p.Y.Label != "" {
		left += lineHeight
	}
	height := (right - left) / layout.AspectRatio
	if layout.CategoryCount > 0 {
		height = float64(getCategoricalHeight(layout.CategoryCount))
	} else if p.HideAxes && height > 440 {
		excessWidth := right - left - 440*layout.AspectRatio
		left, right = left+excessWidth/2, right-excessWidth/2
		height = 440
	}
	if p.Title != "" {
		s.addLabel(
			label{
				text:     p.Title,
				position: figure.Point{left, top + 10},
				fontSize: textSize,
				anchor:   figure.AnchorStart,
			},
			right-left+10,
		)
		top += lineHeight
	}
	toPixels := func(q figure.Point) figure.Point {
		return figure.Point{left + q[0]*(right-left), top + (1-q[1])*height}
	}
	bottom := top + height
	gridStyle := figure.Style{Color: figure.Gray, Width: 0.6, Opacity: 0.22}
	previousLabelEnd := 0.0 // right edge of the previous label
	for _, t := range layout.XTicks {
		tickPosition := toPixels(figure.Point{t.Position, 0})
		s.addShape(figure.Line, gridStyle, tickPosition, toPixels(figure.Point{t.Position, 1}))
		halfWidth := s.measureWidth(t.Label, tickSize) / 2
		if tickPosition[0]-halfWidth > previousLabelEnd+4 {
			s.addLabel(
				label{text: t.Label, position: figure.Point{tickPosition[0], bottom + 15}, fontSize: tickSize},
				maxWidth,
			)
			previousLabelEnd = tickPosition[0] + halfWidth
		}
	}
	for _, t := range layout.YTicks {
		tickPosition := toPixels(figure.Point{0, t.Position})
		s.addShape(figure.Line, gridStyle, tickPosition, toPixels(figure.Point{1, t.Position}))
		s.addLabel(
			label{
				text:     t.Label,
				position: figure.Point{left - 5, tickPosition[1] + 4},
				fontSize: tickSize,
				anchor:   figure.AnchorEnd,
			},
			gutter,
		)
	}
	for _, shape := range layout.Shapes {
		for _, path := range shape.Paths {
			for i := range path {
				path[i] = toPixels(path[i])
			}
			if shape.Geometry != figure.Text {
				s.addShape(shape.Geometry, shape.Style, path...)
				continue
			}
			position := figure.Point{path[0][0], path[0][1] + 4}
			position[0] += map[figure.Anchor]float64{figure.AnchorStart: 6, figure.AnchorEnd: -6}[shape.Anchor]
			s.addLabel(
				label{
					text:     shape.Text,
					position: position,
					fontSize: tickSize,
					anchor:   shape.Anchor,
					color:    shape.Style.Color,
				},
				min(maxWidth/2, 190),
			)
		}
	}
	if p.HideAxes {
		return bottom + 6
	}
	s.addShape(
		figure.Line,
		figure.Style{Color: figure.Gray, Width: 1},
		toPixels(figure.Point{0, 0}),
		toPixels(figure.Point{1, 0}),
	)
	s.addLabel(
		label{
			text:       p.Y.Label,
			position:   figure.Point{corner[0] + 11, top + height/2},
			fontSize:   textSize,
			isVertical: true,
		},
		height+3*lineHeight,
	)
	if strings.TrimSpace(p.X.Label) != "" {
		bottom += lineHeight
		s.addLabel(
			label{text: p.X.Label, position: figure.Point{(left + right) / 2, bottom + 14}, fontSize: textSize},
			maxWidth-margin,
		)
	}
	return bottom + 22
}
