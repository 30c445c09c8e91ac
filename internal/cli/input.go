package cli

import (
	"bytes"
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/dirigo/dirigo/density"
	"github.com/dirigo/dirigo/internal/analysis"
	"github.com/dirigo/dirigo/internal/input/genotype"
	"github.com/dirigo/dirigo/internal/input/raw"
	"github.com/dirigo/dirigo/internal/input/schema"
	"github.com/dirigo/dirigo/internal/input/subjects"
	"github.com/dirigo/dirigo/internal/input/table"
	"github.com/dirigo/dirigo/internal/output/display"
)

// subjectFlags are the flags of every command that reads subjects. The app field must be set before register is
// called.
type subjectFlags struct {
	app *app
	// deadline is --censor-above, or nil. The command sets it before it calls read.
	deadline *float64
	// limits are those of the fit, whose truncation the summary line reports. The command sets them too.
	limits density.Limits

	table            tableFlags
	layout           schema.Layout
	values           []string
	binWidth, window string
	formats          formatFlags

	gateCounts *analysis.GateCounts // of the last reading; nil without a gate
}

func (f *subjectFlags) registerFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	layout := &f.layout
	flags.StringArrayVar(
		&layout.Subject,
		"subject",
		nil,
		"the `COL` or label that names a subject; repeat it to join several; none makes each file one",
	)
	flags.StringArrayVar(
		&f.values,
		"value",
		nil,
		"the `COL`, channel or metric that holds the values; repeat it, or give all, for a panel of channels",
	)
	flags.BoolVar(&layout.Wide, "wide", false, "each column of numbers is a subject")
	flags.BoolVar(&layout.RowPerSubject, "row-per-subject", false, "each row holds one subject's values")
	flags.StringSliceVar(
		&layout.Ignore,
		"ignore",
		nil,
		"`COLS` that play no part, such as a covariate in a --wide table; none if all are data",
	)
	flags.StringVar(&layout.Lower, "lower", "", "the `COL` of the intervals' lower ends")
	flags.StringVar(&layout.Upper, "upper", "", "the `COL` of the intervals' upper ends")
	flags.StringVar(&layout.Center, "centre", "", "the `COL` of the bins' centres")
	flags.StringVar(&layout.Bin, "bin", "", "the `COL` of bins written like 10-20, (10,20], <10 or 100+")
	flags.StringVar(
		&f.binWidth,
		"bin-width",
		"",
		"the `WIDTH` of bins given by one edge or their centres; gaps if each reaches the next",
	)
	flags.BoolVar(
		&layout.OpenEnds,
		"open-ends",
		false,
		"the first and last bins, given by one edge or their centres, hold everything beyond them",
	)
	flags.StringVar(&layout.Count, "count", "", "the `COL` of counts, for values or intervals; none if there is none")
	flags.BoolVar(&layout.Cumulative, "cumulative", false, "each count includes those of the bins below it")
	flags.StringVar(
		(*string)(&layout.Heights),
		"heights",
		"",
		"the `KIND` of a histogram's heights: counts, shares or density",
	)
	flags.StringVar(
		&layout.N,
		"n",
		"",
		"the number `N` of values behind each histogram's heights, or a column that holds it",
	)
	flags.StringSliceVar(
		&layout.Timeout,
		"timeout",
		nil,
		"`CODES` that mean no response by the --censor-above deadline, such as -1,empty",
	)
	flags.StringVar(
		&layout.Samples,
		"samples",
		"",
		"a `FILE` with a row per subject, whose columns can then be named in other flags",
	)
	flags.StringVar(
		&layout.SamplesKey,
		"samples-key",
		"",
		"the `COL` of --samples that names the subjects (default: found)",
	)
	flags.StringVar(&f.window, "window", "", "the `RANGE` of the rate() that gave a Prometheus result, such as 5m")
	f.formats.registerFlags(cmd)
	f.table.app = f.app
	f.table.registerFlags(cmd)
}

// readSubjects returns one cohort per combination of the splitBy columns' values, or one cohort if splitBy is empty. Each
// column in keep becomes a subject attribute of that name. It prints what was read; the caller prints the warnings.
func (f *subjectFlags) readSubjects(
	ctx context.Context,
	files, splitBy []string,
	keep ...string,
) (*subjects.Data, error) {
	if f.isPanel() {
		return nil, newUsageError("this analysis takes one channel; give --value once")
	}
	return f.readData(ctx, files, splitBy, keep...)
}

// isPanel reports whether --value selects several channels.
func (f *subjectFlags) isPanel() bool {
	return len(f.values) > 1 || slices.Contains(f.values, schema.AllChannels)
}

// readData is like readSubjects, but also reads a panel.
func (f *subjectFlags) readData(ctx context.Context, files, splitBy []string, keep ...string) (*subjects.Data, error) {
	opts, layout, err := f.buildOptions(splitBy, keep)
	if err != nil {
		return nil, err
	}
	data, err := subjects.ReadSubjects(ctx, files, opts, layout)
	if err != nil {
		return nil, err
	}
	fmt.Fprintln(f.app.stderr, display.EscapeControls(data.Summarize(f.limits, formatFlag)))
	f.gateCounts = convertGateCounts(data.Gate)
	return data, nil
}

func (f *subjectFlags) buildOptions(splitBy, keep []string) (opts table.Options, layout schema.Layout, err error) {
	layout = f.layout
	layout.By = splitBy
	layout.Attributes = keep
	layout.CensorAbove = f.deadline
	opts, err = f.table.buildOptions()
	if err != nil {
		return opts, layout, err
	}
	opts.DetectGenotypeFormat = detectGenotypeFormat
	if err := f.formats.applyTo(&opts); err != nil {
		return opts, layout, err
	}
	layout.Gate, err = f.formats.readGate()
	if err != nil {
		return opts, layout, err
	}
	if f.isPanel() {
		layout.Channels = f.values
	} else if len(f.values) == 1 && layout.Channels == nil {
		layout.Value = f.values[0]
	}
	if f.binWidth == "gaps" {
		layout.BinWidth = schema.WidthFromGaps
	} else if f.binWidth != "" {
		layout.BinWidth, err = strconv.ParseFloat(f.binWidth, 64)
		if err != nil || !(layout.BinWidth > 0) || math.IsInf(layout.BinWidth, 0) {
			return opts, layout, newUsageError("--bin-width %q is not a positive number, or gaps", f.binWidth)
		}
	}
	if f.window != "" {
		opts.Metrics.Window = parsePromQLDuration(f.window)
		if opts.Metrics.Window <= 0 {
			return opts, layout, newUsageError(
				"--window %q is not a length of time such as 30s, 5m, 1h or 7d",
				f.window,
			)
		}
	}
	return opts, layout, wrapUsageError(layout.Validate())
}

// parsePromQLDuration parses a duration such as "5m" or "7d", and returns 0 if text is invalid.
func parsePromQLDuration(text string) time.Duration {
	for suffix, hours := range map[string]time.Duration{"d": 24, "w": 168} {
		if number, ok := strings.CutSuffix(text, suffix); ok {
			length, _ := time.ParseDuration(number + "h")
			return length * hours
		}
	}
	length, _ := time.ParseDuration(text)
	return length
}

// detectGenotypeFormat returns the text's genotype format, or "". A single column of values resembles Genepop's
// list of loci, so Genepop also requires a "pop" line.
func detectGenotypeFormat(text *raw.Text) string {
	format := genotype.DetectFormat(text)
	if format == genotype.Genepop && !bytes.Contains(bytes.ToLower(text.PeekLines()), []byte("\npop")) {
		return ""
	}
	return string(format)
}
