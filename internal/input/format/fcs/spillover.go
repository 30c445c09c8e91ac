package fcs

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/dirigo/dirigo/internal/input/option"
	"github.com/dirigo/dirigo/internal/input/raw"

	"gonum.org/v1/gonum/mat"
)

const maxSpilloverChannels = 1000

// spilloverMatrix gives the fraction of each fluorochrome's signal in each detector: the row
// vector of an event's measured values is that of its true values times the matrix.
type spilloverMatrix struct {
	names    []string
	channels []int // for each name; -1 if the data set has no such channel
	matrix   *mat.Dense
}

var errSpilloverSyntax = errors.New("is not a count n, n names and n*n numbers")

// findSpillover returns the keyword that holds the spillover matrix and its value, or empty strings.
func (k keywords) findSpillover() (keyword, text string) {
	for _, keyword := range []string{"$SPILLOVER", "SPILLOVER", "SPILL", "$SPILL"} {
		if k[keyword] != "" && k[keyword] != "0" {
			return keyword, k[keyword]
		}
	}
	return "", ""
}

// FormatSpillover formats a row-major matrix of fractions or percentages in the syntax of $SPILLOVER. A name may
// have the form "detector :: marker".
func FormatSpillover(names []string, values []float64) (string, error) {
	n := len(names)
	if n == 0 || len(values) != n*n {
		return "", errors.New("a spillover matrix needs a header of n detectors and n rows of numbers")
	}
	parts := []string{strconv.Itoa(n)}
	for i, name := range names {
		diagonal := values[i*n+i]
		if diagonal != values[0] || diagonal != 1 && diagonal != 100 {
			return "", fmt.Errorf(
				"the diagonal entry of %s is %g; all must be 1, or all 100, so order the rows like the columns",
				raw.QuoteText(name),
				diagonal,
			)
		}
		detector, _, _ := strings.Cut(name, " :: ")
		parts = append(parts, detector)
	}
	for _, x := range values {
		parts = append(parts, strconv.FormatFloat(x/values[0], 'g', -1, 64))
	}
	return strings.Join(parts, ","), nil
}

// parseSpillover parses "n, n names, n·n numbers in row-major order". Its errors are predicates of the matrix.
func parseSpillover(text string, channels []channel) (*spilloverMatrix, error) {
	s := &spilloverMatrix{}
	parts := strings.SplitN(strings.TrimSuffix(text, ","), ",", 2*maxSpilloverChannels*maxSpilloverChannels)
	n, err := strconv.Atoi(strings.TrimSpace(parts[0]))
	if err != nil || n < 1 || n > maxSpilloverChannels || len(parts) != 1+n+n*n {
		return nil, errSpilloverSyntax
	}
	for _, name := range parts[1 : 1+n] {
		name = raw.NormalizeLabel([]byte(strings.TrimSpace(name)))
		i := slices.IndexFunc(channels, func(c channel) bool { return c.name == name })
		if i < 0 {
			number, _ := strconv.Atoi(name)
			if 1 <= number && number <= len(channels) {
				i = number - 1
			}
		}
		if i >= 0 && slices.Contains(s.channels, i) {
			return nil, fmt.Errorf("names %s twice", raw.QuoteText(name))
		}
		s.names = append(s.names, name)
		s.channels = append(s.channels, i)
	}
	s.matrix = mat.NewDense(n, n, nil)
	for i, text := range parts[1+n:] {
		x, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
		if err != nil || !(math.Abs(x) < 1e30) {
			return nil, errSpilloverSyntax
		}
		s.matrix.Set(i/n, i%n, x)
	}
	return s, nil
}

// A compensationTerm is a channel's weight in another's compensated value.
type compensationTerm struct {
	channel int
	weight  float64
}

// applyTo sets the terms of each channel in the matrix to its column of the inverse.
func (s *spilloverMatrix) applyTo(channels []channel) error {
	var inverse mat.Dense
	if err := inverse.Inverse(s.matrix); err != nil {
		return errors.New("has no inverse")
	}
	for to, index := range s.channels {
		for from, source := range s.channels {
			weight := inverse.At(from, to)
			switch {
			case index < 0 || weight == 0:
			case source < 0:
				channels[index].absentDetector = raw.QuoteText(s.names[from])
			default:
				channels[index].terms = append(channels[index].terms, compensationTerm{source, weight})
			}
		}
	}
	return nil
}

// configureCompensation applies the spillover matrix that the options select, and adds a note on the outcome.
func (s *Events) configureCompensation(k keywords) error {
	name, text := k.findSpillover()
	if s.opts.Spillover != "" {
		name, text = "the given spillover matrix", s.opts.Spillover
	}
	s.spilloverName, s.spilloverText = name, text
	switch {
	case s.opts.Uncompensated || s.opts.Stored:
		s.Notes = append(s.Notes, "not compensated")
		return nil
	case text == "" && s.opts.Compensate:
		return option.Errorf("%v needs the keyword $SPILLOVER or SPILL, and the data set has neither; "+
			"leave it out, or give a matrix with %v", optionCompensate, optionSpillover)
	case text == "":
		s.Notes = append(s.Notes, "not compensated here; the file has no spillover matrix")
		return nil
	}
	matrix, err := parseSpillover(text, s.channels)
	switch {
	case err != nil:
	case (s.opts.Spillover != "" || s.opts.Compensate) && slices.Contains(matrix.channels, -1):
		err = fmt.Errorf(
			"names %s, which is not a channel",
			raw.QuoteText(matrix.names[slices.Index(matrix.channels, -1)]),
		)
	case slices.Max(matrix.channels) < 0: // as in an export whose compensated channels were renamed
		s.Notes = append(s.Notes, "not compensated here; "+name+" names none of the channels")
		return nil
	default:
		err = matrix.applyTo(s.channels)
	}
	if err != nil {
		return option.Errorf("%s %w; give a valid matrix with %v, or leave it unapplied with %v",
			name, err, optionSpillover, optionUncompensated)
	}
	s.Notes = append(s.Notes, "compensated with "+name)
	return nil
}

// CheckChannel returns an error if a channel's compensation needs a detector that the data set lacks.
func (s *Events) CheckChannel(index int) error {
	c := &s.channels[index]
	if c.absentDetector == "" {
		return nil
	}
	return option.Errorf(
		"%s: the compensation of %s needs the detector %s, which is absent; give a matrix with %v, or add %v",
		s.fileName,
		raw.QuoteText(c.name),
		c.absentDetector,
		optionSpillover,
		optionUncompensated,
	)
}
