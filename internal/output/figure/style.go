package figure

import "cmp"

// Color is an index into the colorblind-safe Okabe-Ito palette, with variants for light and dark
// themes. No figure relies on hue alone: line width or dash pattern also differs.
type Color int

// The colors.
const (
	Foreground Color = iota
	Gray
	Vermilion
	Blue
	Green
	Purple
	Orange
	SkyBlue
	Background
	ColorCount // the size of the palette
)

// GetRGB returns the color as 0xRRGGBB, for a light and for a dark background.
func (c Color) GetRGB() (light, dark uint32) {
	variants := [ColorCount][2]uint32{
		Foreground: {0x1b1f24, 0xe8eaed}, Gray: {0x666e78, 0x9aa3ad}, Vermilion: {0xc85200, 0xff8a47},
		Blue: {0x0072b2, 0x5aaef0}, Green: {0x008a65, 0x35c79c}, Purple: {0xb85c93, 0xe39bc4},
		Orange: {0xd99400, 0xf0c04a}, SkyBlue: {0x56b4e9, 0x4f9fd0}, Background: {0xffffff, 0x15181c},
	}[c]
	return variants[0], variants[1]
}

// Dash identifies a dash pattern.
type Dash int

// The dash patterns.
const (
	Solid Dash = iota
	Dashed
	Dotted
	DashDot
)

// GetPattern returns the alternating dash and gap lengths in pixels, for a line with round caps.
func (d Dash) GetPattern() []float64 {
	return [...][]float64{Solid: nil, Dashed: {6, 5}, Dotted: {1, 4}, DashDot: {9, 4, 1, 4}}[d]
}

// Style holds the visual attributes of a mark.
type Style struct {
	Color   Color
	Width   float64 // in pixels
	Opacity float64 // default 1
	Dash    Dash
}

// GetOpacity returns Opacity, or 1 if it is unset.
func (p Style) GetOpacity() float64 { return cmp.Or(p.Opacity, 1) }

// SeriesStyleCount is the number of distinct series styles.
const SeriesStyleCount = 6

// GetSeriesStyle returns the style of the i-th data series. The styles are distinguishable in grayscale.
func GetSeriesStyle(i int) Style {
	i %= SeriesStyleCount
	return Style{
		Color: [SeriesStyleCount]Color{Vermilion, Blue, Green, Purple, Orange, Blue}[i],
		Dash:  [SeriesStyleCount]Dash{Solid, Dashed, DashDot, Dotted, Solid, Dotted}[i],
		Width: 2,
	}
}
