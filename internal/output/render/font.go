package render

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"codeberg.org/go-fonts/liberation/liberationsansregular"
	"golang.org/x/image/font"
	"golang.org/x/image/font/sfnt"
	"golang.org/x/image/math/fixed"
	"golang.org/x/text/unicode/norm"

	"github.com/dirigo/dirigo/internal/output/display"
)

// fontMetrics measures text in Liberation Sans, which is metric-compatible with Arial and Helvetica
// and covers the Latin, Greek and Cyrillic scripts.
type fontMetrics struct {
	font               *sfnt.Font
	buffer             sfnt.Buffer
	supportsAllScripts bool // the viewer's fonts render the text, so no escaping is needed
	escapedTexts       []string
}

func newFontMetrics(supportsAllScripts bool) (*fontMetrics, error) {
	f, err := sfnt.Parse(liberationsansregular.TTF)
	return &fontMetrics{font: f, supportsAllScripts: supportsAllScripts}, err
}

// getGlyphIndex returns the glyph index of r, or 0 if the font lacks it.
func (t *fontMetrics) getGlyphIndex(r rune) sfnt.GlyphIndex {
	index, _ := t.font.GlyphIndex(&t.buffer, r) // an error leaves it 0
	return index
}

// escapeMissingGlyphs replaces each character that the font lacks with <U+XXXX>, and records the affected text.
// Hebrew is also replaced, because right-to-left layout is not supported.
func (t *fontMetrics) escapeMissingGlyphs(text string) string {
	text = display.EscapeControls(text)
	if t.supportsAllScripts {
		return text
	}
	var b strings.Builder
	for _, r := range norm.NFC.String(text) {
		if t.getGlyphIndex(r) != 0 && r <= 0xffff && !unicode.Is(unicode.Hebrew, r) {
			b.WriteRune(r)
			continue
		}
		fmt.Fprintf(&b, "<U+%04X>", r)
		if !slices.Contains(t.escapedTexts, text) {
			t.escapedTexts = append(t.escapedTexts, text)
		}
	}
	return b.String()
}

// measureWidth returns the text's width in pixels. A missing glyph counts as one em.
func (t *fontMetrics) measureWidth(text string, size float64) (total float64) {
	const em = 1000
	for _, r := range text {
		index := t.getGlyphIndex(r)
		advance, err := t.font.GlyphAdvance(&t.buffer, index, fixed.I(em), font.HintingNone)
		if index == 0 || err != nil {
			advance = fixed.I(em)
		}
		total += float64(advance.Round()) * size / em
	}
	return total
}

// truncateText shortens text to maxWidth with an ellipsis in the middle, because long names often differ in
// their suffix.
func (t *fontMetrics) truncateText(text string, size, maxWidth float64) string {
	runes := []rune(text)
	for keptCount := min(len(runes), 400) - 1; keptCount > 1 && t.measureWidth(text, size) > maxWidth+0.01; keptCount-- {
		text = string(runes[:(keptCount+1)/2]) + "…" + string(runes[len(runes)-keptCount/2:])
	}
	return text
}
