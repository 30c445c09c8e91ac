package raw

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// NormalizeLabel returns a cell as a string in Unicode normalization form NFC.
func NormalizeLabel(cell []byte) string { return norm.NFC.String(string(cell)) }

// FoldName normalizes a name for comparison, ignoring case, spaces and some punctuation: "RT (ms) " and "rt_ms" both
// become "rtms".
func FoldName(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || strings.ContainsRune("_.()[]", r) {
			return -1
		}
		return unicode.ToLower(r)
	}, norm.NFKC.String(name))
}

// QuoteText quotes text for a message, truncated to 100 bytes.
func QuoteText[T string | []byte](text T) string {
	if len(text) <= 100 {
		return strconv.Quote(string(text))
	}
	end := 97
	for end > 0 && !utf8.RuneStart(text[end]) {
		end--
	}
	return strconv.Quote(string(text[:end]) + "...")
}

// FormatList quotes and joins up to 30 names for a message, and counts the rest.
func FormatList(names []string) string {
	const maxListed = 30
	var quoted []string
	for _, name := range names[:min(maxListed, len(names))] {
		quoted = append(quoted, QuoteText(name))
	}
	if len(names) > maxListed {
		quoted = append(quoted, "and "+strconv.Itoa(len(names)-maxListed)+" more")
	}
	return strings.Join(quoted, ", ")
}

// SetStringIfChanged sets *s to text, and allocates only if they differ.
func SetStringIfChanged(s *string, text []byte) {
	if *s != string(text) {
		*s = string(text)
	}
}
