// Package figure describes figures as data, and lays them out.
//
// A [Figure] consists of panels of marks in data units. Layout converts each [Panel] to ticks and clipped
// shapes in the unit square, which are a renderer's only input. Package plots builds the figures, and
// package render draws them.
package figure

// A Figure is one or more panels under one title and legend.
type Figure struct {
	Name        string // the file name without its extension; never derived from user input
	Title       string
	Caption     string
	Warning     string // drawn inside the figure, so that every exported file includes it
	ColumnCount int    // panels per row; default 1
	Compact     bool   // several columns fit in half a page
	Panels      []Panel
}

// A Panel holds marks on a pair of axes. The marks are drawn in order.
type Panel struct {
	Title         string
	X, Y          Axis
	AspectRatio   float64 // width over height; default 1.8. Ignored if Y is categorical
	HideAxes      bool    // true for a ternary plot
	LowResolution bool    // simplify lines to a 1-pixel tolerance, to reduce the size of large reports
	Marks         []Mark
}

// Geometry is the geometry with which a mark's points are drawn.
type Geometry int

// The mark geometries.
const (
	Line Geometry = iota
	Area          // the polygon through the points
	Dots          // the style's Width is their diameter
	Text          // Mark.Text at the first point
)

// Anchor is the horizontal alignment of text relative to its point.
type Anchor int

// The text alignments.
const (
	AnchorMiddle Anchor = iota
	AnchorStart
	AnchorEnd
)

// Mark is a sequence of points in data units. A NaN coordinate separates lines or polygons.
type Mark struct {
	Geometry Geometry
	X, Y     []float64
	Style    Style
	Legend   string // marks with the same legend share one entry
	Text     string // the content of a Text mark; the tooltip of any other kind
	Anchor   Anchor
	TableRow int // the 1-based index of the linked row of the report's table; 0 for none
}

// AddMarks appends marks to the panel.
func (p *Panel) AddMarks(marks ...Mark) { p.Marks = append(p.Marks, marks...) }

// WithLegend returns a copy of the mark with the given legend entry.
func (m Mark) WithLegend(legend string) Mark {
	m.Legend = legend
	return m
}

// WithTableRow returns a copy of the mark that is linked to the 0-based table row and has name as its tooltip.
func (m Mark) WithTableRow(row int, name string) Mark {
	m.TableRow = row + 1
	m.Text = name
	return m
}

// GetLegendEntries returns the first mark of each entry in the legend.
func (f *Figure) GetLegendEntries() (entries []Mark) {
	seen := map[string]bool{"": true}
	for _, p := range f.Panels {
		for _, m := range p.Marks {
			if !seen[m.Legend] {
				seen[m.Legend] = true
				entries = append(entries, m)
			}
		}
	}
	return entries
}
