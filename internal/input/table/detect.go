package table

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"sync"

	"github.com/dirigo/dirigo/internal/input/format/coulter"
	"github.com/dirigo/dirigo/internal/input/format/csv"
	"github.com/dirigo/dirigo/internal/input/format/fcs"
	"github.com/dirigo/dirigo/internal/input/format/gobench"
	"github.com/dirigo/dirigo/internal/input/format/hdr"
	"github.com/dirigo/dirigo/internal/input/format/prometheus"
	"github.com/dirigo/dirigo/internal/input/option"
	"github.com/dirigo/dirigo/internal/input/raw"
)

// OpenTable opens path, or standard input for "-", as a table. The format is detected from the contents, never from
// the file name.
func OpenTable(ctx context.Context, path string, opts Options) (*Table, error) {
	if opts.FCS.OpenedDataSet != nil {
		return openDataSet(opts.FCS.OpenedDataSet, opts)
	}
	f, err := OpenFile(ctx, path, opts.Stdin)
	if err != nil {
		return nil, err
	}
	t, err := f.OpenTable(opts)
	if err != nil {
		_ = f.Close()
	}
	return t, err
}

// OpenTable detects the file's format and opens it as a table. Closing the table closes the file.
func (f *File) OpenTable(opts Options) (*Table, error) {
	if err := checkBinarySignature(f.Name, f.peekBytes(512)); err != nil {
		return nil, err
	}
	head := f.peekBytes(16)
	switch {
	case bytes.HasPrefix(head, []byte("PK\x03\x04")):
		return f.attachTable(openWorkbook(f, opts.WithFilterColumns()))
	case bytes.HasPrefix(head, []byte("PAR1")) && slices.Min(head) < '\t', bytes.HasPrefix(head, []byte("PAR1\x15")):
		return f.attachTable(openParquet(f, opts))
	case len(head) > 9 && bytes.HasPrefix(head, []byte("FCS")) && head[4] == '.' && string(head[6:10]) == "    ":
		return f.attachTable(openFCS(f, opts))
	case opts.Encoding == "" && (bytes.HasPrefix(head, []byte("[common]")) || bytes.HasPrefix(head, []byte("Multisizer"))):
		opts.Encoding = "windows-1252" // Coulter's encoding; only numbers are read from the text
	}
	text, err := f.DecodeText(opts.Encoding)
	if err != nil {
		return nil, err
	}
	if opts.Separator == 0 {
		if err := checkTextSignature(f.Name, text.PeekLines()); err != nil {
			return nil, err
		}
	}
	if opts.DetectGenotypeFormat != nil {
		format := opts.DetectGenotypeFormat(text)
		if format != "" {
			return nil, GenotypeFileError{f.Name, format}
		}
	}
	return f.attachTable(openTextTable(text, opts))
}

// openTextTable detects the format of a text file, and opens it as a table.
func openTextTable(text *raw.Text, opts Options) (*Table, error) {
	head := bytes.TrimLeft(text.PeekLines(), " \t\n")
	head = head[:min(len(head), 64<<10)]
	switch {
	case opts.Separator != 0:
	case bytes.HasPrefix(head, []byte("[common]\n")):
		return openCoulter(coulter.ReadZ2, text, opts)
	case bytes.HasPrefix(head, []byte("Multisizer")) && bytes.Contains(head, []byte("Bin Diameter")):
		return openCoulter(coulter.ReadMultisizer, text, opts)
	case hdr.DetectLog(head):
		return openHdrLog(text, opts)
	case hdr.DetectPercentiles(head):
		return openHdrPercentiles(text, opts)
	case gobench.Detect(head):
		return openGoBenchmarks(text, opts)
	case hasJSONPrefix(head) && isQueryResult(head):
		return openMetrics(prometheus.ReadQuery, text, opts)
	case hasJSONPrefix(head) && !hasMetricsPrefix(head):
		return openJSONRows(text, opts)
	case hasMetricsPrefix(head):
		return openMetrics(prometheus.ReadExposition, text, opts)
	}
	src := csv.NewReader(text, opts.Separator)
	t := &Table{Name: text.Name, Format: describeDelimitedFormat(src.Separator), Source: src, separator: src.Separator}
	return t, t.initializeColumns(opts.WithFilterColumns())
}

// attachTable makes t close the file. If err is an ambiguity, it records the file's name and format in it.
func (f *File) attachTable(t *Table, err error) (*Table, error) {
	if ambiguity, ok := errors.AsType[*raw.AmbiguousInputError](err); ok {
		ambiguity.FileName = f.Name
		switch ambiguity.Option {
		case option.Sheet:
			ambiguity.Format = "xlsx"
		case fcs.OptionDataSet:
			ambiguity.Format = "FCS"
		default:
			ambiguity.Format = "Prometheus histograms"
		}
	}
	if err != nil {
		return nil, err
	}
	t.closeFile = f.Close
	if f.IsGzip {
		t.Format += ", in gzip"
	}
	return t, nil
}

func describeDelimitedFormat(separator byte) string {
	if name, ok := map[byte]string{',': "CSV", '\t': "TSV", ';': "CSV with semicolons", ' ': "text in columns", csv.NoSeparator: "text, one column"}[separator]; ok {
		return name
	}
	return "text separated by " + raw.QuoteText([]byte{separator})
}

// A GenotypeFileError reports that a file opened as a table is in a genotype format.
type GenotypeFileError struct{ FileName, Format string }

func (e GenotypeFileError) Error() string {
	return fmt.Sprintf(
		"%s: this is a %s file of genotypes; give it to 'dirigo simplex selection'",
		e.FileName,
		e.Format,
	)
}

func hasJSONPrefix(head []byte) bool {
	rest := bytes.TrimLeft(head, "[ \t\n")
	return bytes.HasPrefix(rest, []byte("{")) && bytes.HasPrefix(bytes.TrimLeft(rest, "{}, \t\n"), []byte(`"`))
}

func isQueryResult(head []byte) bool {
	head = head[:min(len(head), 300)]
	return bytes.Contains(head, []byte(`"resultType"`)) || bytes.Contains(head, []byte(`"errorType"`)) ||
		bytes.Contains(head, []byte(`"status"`)) && bytes.Contains(head, []byte(`"result"`)) &&
			bytes.Contains(head, []byte(`"metric"`))
}

var getMetricsPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)^(# (HELP|TYPE) ("|[\w:]+ )|[\w:]+\{ *\w+ *= *"|\{"[^"]+", *\w+=")`)
})

func hasMetricsPrefix(head []byte) bool {
	head = head[:min(len(head), 4<<10)]
	return (bytes.Contains(head, []byte(`="`)) || bytes.Contains(head, []byte("# "))) && getMetricsPattern().Match(head)
}
