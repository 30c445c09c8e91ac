package schema

import (
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/dirigo/dirigo/internal/input/option"
	"github.com/dirigo/dirigo/internal/input/raw"
)

// A WindowLength is a parsed Layout.Every. Exactly one field is positive.
type WindowLength struct {
	Duration time.Duration // for timestamps
	Number   float64       // for a numeric column, in its own units
}

// ParseWindowLength parses a duration of at least 1ms, such as "1h", or a positive number.
func ParseWindowLength(text string) (WindowLength, error) {
	number, err := strconv.ParseFloat(text, 64)
	if err == nil && number > 0 && !math.IsInf(number, 0) {
		return WindowLength{Number: number}, nil
	}
	duration := ParseDuration(text)
	if duration < time.Millisecond {
		return WindowLength{}, option.Errorf(
			"%v is not a length of time such as 30s, 5m, 1h or 7d, or a positive number",
			option.Every.With(raw.QuoteText(text)),
		)
	}
	return WindowLength{Duration: duration}, nil
}

// ParseDuration parses a duration such as "5m" or "7d", and returns 0 if text is invalid.
func ParseDuration(text string) time.Duration {
	for suffix, hours := range map[string]time.Duration{"d": 24, "w": 168} {
		if number, ok := strings.CutSuffix(text, suffix); ok {
			length, _ := time.ParseDuration(number + "h")
			return length * hours
		}
	}
	length, _ := time.ParseDuration(text)
	return length
}

// validateWindows returns an error if Time and Every are invalid, or contradict another option.
func (layout *Layout) validateWindows() error {
	switch {
	case layout.Time == "" && layout.Every == "":
		return nil
	case layout.Time == "" || layout.Time == None || layout.Every == "":
		return option.Errorf("time windows need both %v and %v", option.Time.With("COL"), option.Every.With("1h"))
	case layout.Channels != nil:
		return option.Errorf("%v takes one channel; give %v once", option.Time, option.Value)
	case layout.Wide || layout.RowPerSubject:
		return option.Errorf("%v needs a row for each value or bin, so it excludes %v and %v",
			option.Time, option.Wide, option.RowPerSubject)
	}
	_, err := ParseWindowLength(layout.Every)
	return err
}
