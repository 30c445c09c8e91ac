// Package subjects reads tables, instrument files and metrics as subjects, each with a sample of values.
package subjects

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dirigo/dirigo/density"
	"github.com/dirigo/dirigo/internal/input/option"
	"github.com/dirigo/dirigo/internal/input/raw"
	"github.com/dirigo/dirigo/internal/input/schema"
	"github.com/dirigo/dirigo/internal/input/table"
)

// Data is the subjects read from a set of files.
type Data struct {
	Cohorts []Cohort // in order of first appearance
	Value   string   // the name of the measured quantity
	// Subject is the column that named the subjects, None if each file was one, and otherwise empty.
	Subject string
	// Window is the range that the instrument covered in every file, for formats that state it.
	Window   *[2]float64
	Unit     string // the unit of the values, if their cells state it
	Warnings []string
	// SplitUnitColumn is a column such as donor, if it is one of several that name the subjects and some share its value.
	SplitUnitColumn string
	Panel           *Panel      // nil unless Layout.Channels is set; each subject in Cohorts then has its first channel
	Gate            *GateCounts // nil unless Layout.Gate is set

	provenance  provenance
	allowsCodes bool // the missing-value codes include schema.None
}

// A Cohort is the subjects of the rows that have the same values in the Layout.By columns.
type Cohort struct {
	Values   []string          // of the By columns
	Subjects []density.Subject // in order of first appearance
}

// reader accumulates the subjects of a set of files.
type reader struct {
	opts     table.Options
	layout   schema.Layout
	files    []schema.File
	resolver schema.Resolver

	timeouts    table.CodeSet
	checker     table.ValueChecker
	fileMapping *schema.Mapping // the last mapping in which the whole file was one subject

	data                Data
	cohorts             map[string]int
	subjects            map[subjectKey]*subjectBuilder
	subjectsByUnit      map[string]string // see detectSplitUnit
	orderedSubjects     []*subjectBuilder
	bufferedBinCount    int
	hasMultiSubjectFile bool
	countTrend          countTrend
	filesWithoutValues  []string // the files that lack the value column
	firstHeader         []string // of the first of them
	dataSetNumber       int      // of the data set being read, with fcs.AllDataSets
	valueCount          int      // the values of a panel read so far
	restoreGC           func()
	emptyFiles          []emptyFile
	inspection          *Inspection // nil unless the files are being inspected
}

type emptyFile struct {
	schema.File
	err error
}

// ReadSubjects reads files, and the files below directories, as subjects. Memory use grows with the number of
// subjects, not of rows. The error wraps a *raw.AmbiguousInputError if an option must resolve an ambiguity.
func ReadSubjects(ctx context.Context, paths []string, opts table.Options, layout schema.Layout) (*Data, error) {
	if layout.Covariates != nil {
		return readWithCovariates(ctx, paths, opts, layout)
	}
	return (&reader{opts: opts, layout: layout}).readFiles(ctx, paths)
}

func (r *reader) readFiles(ctx context.Context, paths []string) (_ *Data, err error) {
	if err := errors.Join(r.layout.Validate(), r.listFiles(paths)); err != nil {
		return nil, err
	}
	defer func() {
		if r.restoreGC != nil {
			r.restoreGC()
		}
	}()
	r.addWindowColumn()
	r.timeouts = table.NewCodeSet(r.layout.Timeout)
	r.resolver = schema.Resolver{
		Layout:     r.layout,
		Where:      r.opts.Where,
		FileCount:  len(r.files),
		AddWarning: r.addWarning,
		Filters:    map[string]*table.Filter{},
	}
	r.data.provenance = provenance{fileCount: len(r.files), filteredSubjects: map[string]bool{}}
	r.data.allowsCodes = slices.Contains(r.opts.Missing, schema.None)
	r.cohorts = map[string]int{}
	r.subjects = map[subjectKey]*subjectBuilder{}
	if r.layout.Samples != "" {
		r.resolver.SampleSheet, err = schema.ReadSampleSheet(ctx, r.opts, &r.layout)
		if err != nil {
			return nil, err
		}
	}
	for _, file := range r.files {
		err := r.readDataSets(ctx, file)
		if errors.As(err, new(raw.NoRowsError)) {
			r.emptyFiles = append(r.emptyFiles, emptyFile{file, err})
		} else if err != nil {
			return nil, err
		}
	}
	if err := r.checkFiles(); err != nil {
		return nil, err
	}
	r.data.Unit = r.resolver.Unit
	if err := r.buildCohorts(); err != nil {
		return nil, err
	}
	return &r.data, nil
}

// checkFiles makes the checks that need all the files.
func (r *reader) checkFiles() error {
	if r.filesWithoutValues != nil && r.data.Value == "" {
		return fmt.Errorf("%s: there is no column %s; the columns are %s",
			r.describeFiles(), raw.QuoteText(r.layout.Value), raw.FormatList(r.firstHeader))
	}
	if r.filesWithoutValues != nil {
		r.addWarning("these files have no column %s, and so no data: %s",
			raw.QuoteText(r.data.Value), raw.FormatList(r.filesWithoutValues))
	}
	for _, name := range slices.Sorted(maps.Keys(r.resolver.Filters)) {
		if err := r.resolver.Filters[name].CheckComparable(r.describeFiles(), name); err != nil {
			return err
		}
	}
	if !r.layout.Cumulative && r.layout.Heights == "" {
		if err := r.countTrend.checkNotCumulative(r.describeFiles()); err != nil {
			return err
		}
	}
	if err := r.checkMergedSubjects(); err != nil {
		return err
	}
	return r.resolver.CheckFileSubjects(r.describeFiles())
}

func (r *reader) readFile(ctx context.Context, file schema.File) error {
	opts := r.opts
	opts.ExpectedColumns = append(r.layout.ListNamedColumns(), opts.WithFilterColumns().ExpectedColumns...)
	opts.Where = nil
	opts.Metrics.Metric = r.layout.Value
	opts.Metrics.Counts = r.layout.Heights == schema.Counts
	// A textual timeout code must not make its column non-numeric.
	opts.Missing = slices.Concat(opts.Missing, r.layout.Timeout)
	opts.FCS.KeepScaleValues = r.layout.Gate != nil
	t, err := table.OpenTable(ctx, file.Path, opts)
	if err != nil {
		return err
	}
	defer func() { _ = t.Close() }()
	if err := t.SetGate(r.layout.Gate); err != nil {
		return err
	}
	header := t.Header
	m, err := r.resolver.ResolveColumns(t, file)
	var profile *tableProfile
	if r.inspection != nil && len(r.inspection.Files) == 0 {
		profile = newTableProfile(t)
		t.OnRow = profile.addRow
	}
	if err == nil && m.LacksValueColumn {
		if r.filesWithoutValues == nil {
			r.firstHeader = header
		}
		r.filesWithoutValues = append(r.filesWithoutValues, t.Name)
	}
	if err == nil && m.Channels != nil {
		err = r.readEvents(ctx, m, file, opts)
	} else if err == nil {
		err = r.readRows(m, file)
	}
	r.data.provenance.filteredRowCount += t.FilteredRowCount
	r.data.provenance.summaryRowCount += t.SummaryRowCount
	if r.inspection != nil {
		err = r.inspection.addTable(t, m, profile, err)
	}
	if err != nil || m.LacksValueColumn {
		return err
	}
	r.data.provenance.addTable(m, &r.layout)
	return r.mergeFileMetadata(m)
}

// mergeFileMetadata merges a file's warnings, measure name and instrument window into r.data.
func (r *reader) mergeFileMetadata(m *schema.Mapping) error {
	t := m.Table
	if err := r.checker.CheckColumns(
		t,
		slices.Concat([]int{m.Value, m.Count}, m.WideColumns, m.Channels)...); err != nil {
		return err
	}
	for _, warning := range t.GetWarnings() {
		r.addWarning("%s", warning)
	}
	for _, column := range append([]int{m.Value}, m.Channels...) {
		if t.GetColumnWarning != nil && column >= 0 && t.GetColumnWarning(column) != "" {
			r.addWarning("%s", t.GetColumnWarning(column))
		}
	}
	switch {
	case r.data.Value == "":
		r.data.Value = cmp.Or(strings.Join(r.resolver.Channels, ", "), m.GetMeasureName(&r.layout))
		r.data.Subject = m.GetSubjectColumnName(&r.layout)
		r.data.Window = t.Window
	case t.MeasureName != "" && r.data.Value != t.MeasureName && r.layout.Value == "":
		return fmt.Errorf(
			"%s holds %s, and the files before it hold %s; give files of one measure",
			t.Name,
			raw.QuoteText(t.MeasureName),
			raw.QuoteText(r.data.Value),
		)
	case t.Window == nil:
	case r.data.Window == nil:
		r.data.Window = t.Window
	case *t.Window != *r.data.Window:
		r.data.Window = &[2]float64{max(t.Window[0], r.data.Window[0]), min(t.Window[1], r.data.Window[1])}
		if r.data.Window[0] >= r.data.Window[1] {
			return fmt.Errorf("%s covers a range of sizes that the files before it do not; fit them separately", t.Name)
		}
		r.addWarning("the files cover different ranges of size, and can be compared only where all overlap")
	}
	return nil
}

// addWarning adds a warning, unless it is a duplicate or there are already 20.
func (r *reader) addWarning(format string, args ...any) {
	const maxCount = 20
	text := r.opts.FormatOption.Sprintf(format, args...)
	if len(r.data.Warnings) < maxCount && !slices.Contains(r.data.Warnings, text) {
		r.data.Warnings = append(r.data.Warnings, text)
	}
}

// buildCohorts converts the subject builders to r.data.Cohorts.
func (r *reader) buildCohorts() error {
	if len(r.orderedSubjects) == 0 {
		return r.newNoSubjectsError()
	}
	for _, file := range r.emptyFiles {
		m := r.fileMapping
		if m != nil && len(m.ListKeyColumns()) == 0 {
			if err := r.addEmptyFile(m, file.File); err != nil {
				return err
			}
		} else if len(r.opts.Where) == 0 {
			r.addWarning("%v", file.err)
		}
	}
	if err := r.flushHistograms(); err != nil {
		return err
	}
	if err := r.buildPanel(); err != nil {
		return err
	}
	hasUsableValue := r.collectGateCounts() // an empty gate gives subjects with no data
	missing := map[string]int{}
	spellings := map[string]string{}
	for _, s := range r.orderedSubjects {
		sample := s.builder.Sample()
		if s.events != nil {
			sample = s.events.built.GetMarginal(r.resolver.Channels[0])
		}
		cohort := &r.data.Cohorts[s.cohortIndex]
		cohort.Subjects = append(
			cohort.Subjects,
			density.Subject{Name: s.name, Attributes: s.attributes, Sample: sample},
		)
		hasUsableValue = hasUsableValue || sample.N() > 0
		if !hasUsableValue {
			maps.Copy(missing, sample.Missing())
		}
		if other, ok := spellings[strings.ToLower(s.name)]; ok && other != s.name {
			r.addWarning(
				"%s and %s were read as two subjects; if they are one, spell them alike",
				raw.QuoteText(other),
				raw.QuoteText(s.name),
			)
		}
		spellings[strings.ToLower(s.name)] = s.name
	}
	for _, name := range slices.Sorted(maps.Keys(r.resolver.Filters)) {
		r.data.Warnings = append(r.data.Warnings, r.resolver.Filters[name].GetWarnings(name, r.opts.FormatOption)...)
	}
	if r.resolver.SampleSheet != nil && len(r.opts.Where) == 0 {
		names := r.resolver.SampleSheet.ListUnusedSubjects()
		if names != nil {
			r.addWarning(
				"%s lists subjects that are not in the data: %s",
				r.resolver.SampleSheet.Name,
				raw.FormatList(names),
			)
		}
	}
	if hasUsableValue || r.inspection != nil {
		return nil
	}
	reason := "every count is 0"
	if len(missing) > 0 {
		reason = "every one is missing (" + strings.Join(slices.Sorted(maps.Keys(missing)), ", ") + ")"
	}
	return fmt.Errorf(
		"%s: there is no usable value of %s, since %s; check the file and the choice of columns",
		r.describeFiles(),
		raw.QuoteText(r.data.Value),
		reason,
	)
}

func (r *reader) newNoSubjectsError() error {
	for _, name := range slices.Sorted(maps.Keys(r.resolver.Filters)) {
		if err := r.resolver.Filters[name].CheckMatched(r.describeFiles(), name); err != nil {
			return err
		}
	}
	if len(r.emptyFiles) > 0 {
		return r.emptyFiles[0].err
	}
	return option.Errorf(
		"%s: no row has a subject and meets every %v; check the file and the conditions",
		r.describeFiles(),
		option.Where,
	)
}

// describeFiles returns a short description of all the files, for a message.
func (r *reader) describeFiles() string { return DescribeFiles(r.files[0].Path, len(r.files)) }

// DescribeFiles describes n files by the first one's path, for a message: "a.csv and 2 more".
func DescribeFiles(first string, n int) string {
	if first == "-" {
		first = "standard input"
	}
	if n > 1 {
		return fmt.Sprintf("%s and %d more", first, n-1)
	}
	return first
}
