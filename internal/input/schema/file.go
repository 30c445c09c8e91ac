package schema

import (
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/dirigo/dirigo/internal/input/raw"
)

// A File is one input file.
type File struct {
	Path       string
	Subject    string // the subject name, if the file is one subject
	IsOnlyFile bool   // no other file is read
}

// GetAttribute returns the value of a pseudo-column derived from the path: "file", "folder", or the key of a Hive
// partition directory such as "day=3", as Spark and DuckDB write them.
func (f File) GetAttribute(name string) (string, bool) {
	directory := filepath.Dir(f.Path)
	switch raw.FoldName(name) {
	case "file":
		return f.Subject, true
	case "folder":
		if absolute, err := filepath.Abs(directory); err == nil {
			directory = absolute
		}
		return raw.NormalizeLabel([]byte(filepath.Base(directory))), true
	}
	for part := range strings.SplitSeq(filepath.ToSlash(directory), "/") {
		if key, value, ok := strings.Cut(
			part,
			"=",
		); ok &&
			raw.FoldName(decodePartitionName(key)) == raw.FoldName(name) {
			return decodePartitionName(value), true
		}
	}
	return "", false
}

// decodePartitionName decodes a partition's key or value. Text that is not valid percent-encoding is literal.
func decodePartitionName(text string) string {
	if text == "__HIVE_DEFAULT_PARTITION__" {
		return "null"
	}
	if decoded, err := url.PathUnescape(text); err == nil && utf8.ValidString(decoded) {
		text = decoded
	}
	return raw.NormalizeLabel([]byte(text))
}

// TrimDataExtensions removes the known data extensions and ".gz" from a file name. Others, as in "tube.002",
// distinguish files and are kept.
func TrimDataExtensions(name string) string {
	for {
		extension := filepath.Ext(name)
		lower := strings.ToLower(extension)
		if extension == name || lower != ".gz" && !slices.Contains(dataExtensions, lower) {
			return name
		}
		name = strings.TrimSuffix(name, extension)
	}
}

var dataExtensions = []string{
	".csv",
	".tsv",
	".txt",
	".dat",
	".xlsx",
	".parquet",
	".json",
	".jsonl",
	".ndjson",
	".fcs",
	".lmd",
	".prom",
	".hlog",
	".hgrm",
	".=#z2",
	".#m3",
}
