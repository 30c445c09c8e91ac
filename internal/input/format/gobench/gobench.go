// Package gobench reads the output of go test -bench, with a row per result.
package gobench

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"

	"golang.org/x/perf/benchfmt"

	"github.com/dirigo/dirigo/internal/input/raw"
)

// maxColumns limits the units and the configuration keys, each of which is a cell of every row.
const maxColumns = 200

var resultPattern = regexp.MustCompile(`(?m)^Benchmark\S*[ \t]+\d+[ \t]+[-+.\deE]+ [^\s\d]\S*`)

// Detect reports whether the first lines of a file contain a benchmark result.
func Detect(head []byte) bool {
	return bytes.Contains(head, []byte("Benchmark")) && resultPattern.Match(head)
}

// Rows iterates over the results. The columns are the benchmark's name, the units, and the configuration keys.
type Rows struct {
	Units, Keys []string
	Warnings    []error

	results      []result
	packageNames map[string]string // by benchmark name, its first package
	isAmbiguous  bool              // a benchmark name occurs in several packages
	rowCount     int
}

type result struct {
	name, packageName string
	line              int
	values            []float64 // by index in Units; NaN if absent
	configuration     []string  // by index in Keys
}

// Read reads all results. fileName is used in messages.
func Read(fileName string, text io.Reader) (*Rows, error) {
	rows := &Rows{packageNames: map[string]string{}}
	reader := benchfmt.NewReader(text, fileName)
	var invalidCount int
	var firstInvalid string
	for reader.Scan() {
		switch record := reader.Result().(type) {
		case *benchfmt.SyntaxError:
			invalidCount++
			firstInvalid = cmp.Or(firstInvalid, fmt.Sprintf("line %d: %s", record.Line, record.Msg))
		case *benchfmt.Result:
			if len(record.Values) > maxColumns || len(record.Config) > maxColumns || !rows.addResult(record) {
				return nil, fmt.Errorf("%s: there are more than %d units and configuration keys, which is the limit; "+
					"keep logs out of the output", fileName, maxColumns)
			}
		}
	}
	if invalidCount > 0 {
		rows.Warnings = []error{
			fmt.Errorf(
				"%s: invalid benchmark lines were left out (%d; the first is %s)",
				fileName,
				invalidCount,
				firstInvalid,
			),
		}
	}
	return rows, reader.Err()
}

// addResult appends a result, and reports whether the columns are within the limit.
func (r *Rows) addResult(record *benchfmt.Result) bool {
	current := result{name: "Benchmark" + record.Name.String(), packageName: record.GetConfig("pkg")}
	_, current.line = record.Pos()
	for _, value := range record.Values {
		x := value.Value
		if value.OrigUnit != "" { // benchfmt converts ns/op to sec/op
			x = value.OrigValue
		}
		index := getOrAddIndex(&r.Units, cmp.Or(value.OrigUnit, value.Unit))
		for len(current.values) <= index {
			current.values = append(current.values, math.NaN())
		}
		current.values[index] = x
	}
	for _, setting := range record.Config {
		getOrAddIndex(&r.Keys, setting.Key)
	}
	for _, key := range r.Keys {
		current.configuration = append(current.configuration, record.GetConfig(key))
	}
	last := len(r.results) - 1
	if last >= 0 && slices.Equal(current.configuration, r.results[last].configuration) {
		current.configuration = r.results[last].configuration // share the memory
	}
	firstPackage, seen := r.packageNames[current.name]
	if !seen {
		r.packageNames[current.name] = current.packageName
	}
	r.isAmbiguous = r.isAmbiguous || seen && firstPackage != current.packageName
	r.results = append(r.results, current)
	return len(r.Units)+len(r.Keys) <= maxColumns
}

func getOrAddIndex(names *[]string, name string) int {
	index := slices.Index(*names, name)
	if index < 0 {
		index = len(*names)
		*names = append(*names, name)
	}
	return index
}

// Next fills a row, and returns io.EOF after the last.
func (r *Rows) Next(row *raw.Row) error {
	if r.rowCount == len(r.results) {
		return io.EOF
	}
	current := &r.results[r.rowCount]
	r.rowCount++
	columnCount := 1 + len(r.Units) + len(r.Keys)
	row.Number = current.line
	row.Cells = make([][]byte, columnCount)
	row.Numbers = slices.Repeat([]float64{math.NaN()}, columnCount)
	row.Cells[0] = []byte(current.name)
	if r.isAmbiguous {
		row.Cells[0] = []byte(current.packageName + "." + current.name)
	}
	copy(row.Numbers[1:], current.values)
	for i, value := range current.configuration {
		row.Cells[1+len(r.Units)+i] = []byte(value)
	}
	return nil
}
