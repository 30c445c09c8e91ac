package fcs

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"

	"github.com/dirigo/dirigo/internal/input/raw"
)

// keywords holds an FCS file's TEXT segment, by upper-case keyword.
type keywords map[string]string

// parseText splits TEXT at the delimiter, which is its first byte. A doubled delimiter is an escaped one, but some
// instruments use it for an empty value. The interpretation that yields more standard keywords is returned.
func parseText(text []byte) keywords {
	escaped, plain := splitText(text, true), splitText(text, false)
	if plain.countStandardKeywords(text[0]) > escaped.countStandardKeywords(text[0]) {
		return plain
	}
	return escaped
}

func splitText(text []byte, allowEscapes bool) keywords {
	keywords := keywords{}
	var word []byte
	var key string
	var isValue bool
	for i := 1; i <= len(text) && len(keywords) < 20*raw.MaxColumns; i++ {
		switch {
		case i < len(text) && text[i] != text[0]:
			word = append(word, text[i])
		case allowEscapes && i+1 < len(text) && text[i+1] == text[0]:
			word = append(word, text[i])
			i++
		default:
			token := strings.ToValidUTF8(string(bytes.TrimSpace(word)), "\ufffd")
			word = word[:0]
			isValue = !isValue
			if isValue {
				key = strings.ToUpper(token)
			} else {
				keywords[key] = token
			}
		}
	}
	return keywords
}

func (k keywords) countStandardKeywords(delimiter byte) (n int) {
	for key := range k {
		if strings.HasPrefix(key, "$") && strings.IndexByte(key, delimiter) < 0 {
			n++
		}
	}
	return n
}

// parseInteger parses a keyword's value as an integer of at least minimum.
func (k keywords) parseInteger(key string, minimum int64) (int64, error) {
	n, err := strconv.ParseInt(k[key], 10, 64)
	if err != nil || n < minimum {
		return 0, k.newValueError(key, fmt.Sprintf("an integer of %d or more", minimum))
	}
	return n, nil
}

func (k keywords) newValueError(key, expected string) error {
	if value, ok := k[key]; ok {
		return fmt.Errorf(
			"the keyword %s is %s, and must be %s; export the file again as FCS 3.1",
			key,
			raw.QuoteText(value),
			expected,
		)
	}
	return fmt.Errorf("the keyword %s is missing; export the file again as FCS 3.1", key)
}
