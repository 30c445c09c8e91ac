package table

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/dirigo/dirigo/internal/input/raw"
)

// Conventional column names, normalized as by raw.Fold. Column roles are inferred from them.
var (
	SubjectNames = []string{
		"subject",
		"subjectid",
		"subj",
		"subjectnr",
		"participant",
		"participantid",
		"patient",
		"patientid",
		"donor",
		"animal",
		"host",
		"hostname",
		"instance",
		"server",
		"tube",
		"specimen",
	}
	GenericSubjectNames = []string{"sample", "sampleid", "samplename", "id", "name", "file", "filename"}
	ValueNames          = []string{"value", "values"}
	CountNames          = []string{"count", "counts", "frequency", "freq", "n"}
	FrequencyNames      = []string{"frequency", "freq"} // which may also be a covariate, such as word frequency
	HeightNames         = []string{"height", "percent", "percentage", "%", "proportion", "share", "fraction", "density"}
	IndexNames          = []string{
		"trial",
		"trialnumber",
		"trialindex",
		"index",
		"row",
		"rownumber",
		"event",
		"obs",
		"observation",
		"#",
	}
	otherNames = []string{
		"group",
		"condition",
		"population",
		"locus",
		"allele",
		"country",
		"lower",
		"upper",
		"rt",
		"rtms",
		"latency",
	}
	MeasureNames = []string{
		"channel",
		"marker",
		"metric",
		"variable",
		"measure",
		"measurement",
		"parameter",
		"analyte",
		"field",
		"unit",
		"units",
	}
	// CovariateWords mark a column of a wide table that describes the rows, and holds no values.
	CovariateWords = []string{
		"time",
		"timestamp",
		"date",
		"datetime",
		"epoch",
		"year",
		"day",
		"age",
		"sex",
		"id",
		"session",
		"block",
	}
	HostLabels  = []string{"instance", "host", "hostname", "pod", "node", "server"} // in order of preference
	LowerWords  = []string{"lower", "low", "lo", "from", "left", "min"}
	UpperWords  = []string{"upper", "high", "hi", "to", "right", "max"}
	CenterWords = []string{"centre", "center", "mid", "midpoint", "mids"}
	unitNames   = []string{
		"s",
		"sec",
		"ms",
		"msec",
		"us",
		"μs",
		"ns",
		"mm",
		"um",
		"μm",
		"nm",
		"cm",
		"m",
		"km/s",
		"fl",
		"%",
		"au",
		"unit",
		"units",
	}
)

func isKnownColumnName(name string) bool {
	name = raw.FoldName(name)
	return slices.ContainsFunc(
		[][]string{SubjectNames, GenericSubjectNames, ValueNames, CountNames, IndexNames, otherNames},
		func(names []string) bool { return slices.Contains(names, name) },
	)
}

// RemoveWord removes the first word of name that is in words: "diameter_lower_um" becomes "diameter_um".
func RemoveWord(name string, words []string) string {
	parts := strings.FieldsFunc(name, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	i := slices.IndexFunc(parts, func(part string) bool { return slices.Contains(words, strings.ToLower(part)) })
	if i < 0 {
		return name
	}
	return strings.Join(slices.Delete(parts, i, i+1), "_")
}

// HasName reports whether a column's normalized header is in any of the lists of names.
func (t *Table) HasName(column int, names ...[]string) bool {
	return slices.Contains(slices.Concat(names...), raw.FoldName(t.Header[column]))
}

var wordPattern = regexp.MustCompile(`\p{Lu}?\p{Ll}+|\p{Lu}+|\p{L}+|\d+`)

// ListWords returns the lowercase words of a column's name: "MetricName" and "metric_name" both give "metric", "name".
func (t *Table) ListWords(column int) []string {
	words := wordPattern.FindAllString(t.Header[column], -1)
	for i, word := range words {
		words[i] = strings.ToLower(word)
	}
	return words
}
