package cli

import (
	"regexp"
	"strings"

	"github.com/dirigo/dirigo/internal/input/option"
)

var wordBoundary = regexp.MustCompile(`([a-z0-9])([A-Z])`)

// irregularFlags lists the options whose flag is not their name in kebab case.
var irregularFlags = map[option.Name]string{option.Center: "--centre", "Uncompensated": "--compensate=false"}

// formatFlag formats an input option as its flag: CensorAbove becomes --censor-above.
func formatFlag(setting option.Setting) string {
	flag, ok := irregularFlags[setting.Name]
	if !ok {
		flag = "--" + strings.ToLower(wordBoundary.ReplaceAllString(string(setting.Name), "$1-$2"))
	}
	return strings.TrimSpace(flag + " " + setting.Value)
}

// formatError returns the message of an error or warning, with its options formatted as flags.
func formatError(err error) string { return option.Format(err, formatFlag) }
