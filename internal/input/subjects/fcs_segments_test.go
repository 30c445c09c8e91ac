package subjects

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/dirigo/dirigo/internal/input/format/fcs"
	"github.com/dirigo/dirigo/internal/input/schema"
	"github.com/dirigo/dirigo/internal/input/table"
)

const fcsPlainFloats = "$DATATYPE/F/$P1B/32/$P2B/32/$TOT/2/"

// fcsMixedEvents are the events (100, 8) and (0, 40), as the matrix of fcsFloats mixes them.
var fcsMixedEvents = []float32{102, 58, 10, 40}

// buildFCSWithLength returns an FCS file in whose keywords each LENGTH## is the file's length.
func buildFCSWithLength(keywords string, data any) string {
	file := buildFCS(keywords, data)
	return strings.ReplaceAll(file, "LENGTH##", fmt.Sprintf("%08d", len(file)))
}

func TestFCSSegments(t *testing.T) {
	layout := schema.Layout{Value: "FL1-A"}
	plain := buildFCS(fcsPlainFloats, fcsMixedEvents)
	setHeaderOffsets := func(begin, end int) string {
		return plain[:26] + fmt.Sprintf("%8d%8d", len(plain)+begin, len(plain)+end) + plain[42:]
	}
	supplemented := buildFCSWithLength(fcsPlainFloats+"$BEGINSTEXT/LENGTH##/$ENDSTEXT/999/", fcsMixedEvents) +
		"/$SPILLOVER/2,FL2-A,FL1-A,1,0.25,0.5,1/" + strings.Repeat(" ", 999)
	twoSets := buildFCSWithLength(fcsPlainFloats+"$NEXTDATA/LENGTH##/", fcsMixedEvents) +
		buildFCS(fcsPlainFloats+"$P2N/PE-A/", []float32{1, 2, 3, 4})
	selectSet := func(number int) table.Options { return table.Options{FCS: fcs.Options{DataSet: number}} }
	lacksDetector := buildFCS(fcsPlainFloats+"$SPILLOVER/2,FL1-A,FL9-A,1,0.1,0.1,1/", fcsMixedEvents)
	cases := []readCase{
		{
			name:     "compensated by default",
			contents: buildFCS(fcsFloats, fcsMixedEvents),
			layout:   layout,
			expected: "stdin: 0 100",
		},
		{
			name:     "absent detector",
			contents: lacksDetector,
			layout:   layout,
			expected: `error: needs the detector "FL9-A"`,
		},
		{
			name:     "absent detector, not needed",
			contents: lacksDetector,
			layout:   schema.Layout{Value: "FL2-A"},
			expected: "stdin: 40 58",
		},
		{name: "supplemental TEXT", contents: supplemented, layout: layout, expected: "stdin: 0 100"},
		{
			name:     "offsets disagree",
			contents: setHeaderOffsets(-20, -5),
			layout:   layout,
			expected: "error: offsets disagree",
		},
		{name: "only TEXT fits $TOT", contents: setHeaderOffsets(-24, -1), layout: layout, expected: "stdin: 10 102"},
		{
			name:     "10 and 12 bits",
			contents: buildFCS("$DATATYPE/I/$P1B/10/$P2B/12/$P1R/65536/$TOT/2/", []uint16{0x8000 | 700, 1, 9, 2}),
			layout:   layout,
			expected: "stdin: 9 700",
		},
		{
			name:     "3.2 time",
			contents: "FCS3.2" + buildFCS(fcsPlainFloats+"$P1TYPE/Time/$P1DATATYPE/I/$TIMESTEP/0.01/", []uint32{50, 0, 120, 0})[6:],
			layout:   layout,
			expected: "stdin: 0.5 1.2",
		},
		{name: "ambiguous data set", contents: twoSets, layout: layout, expected: "error: --data-set all"},
		{name: "data set by channel", contents: twoSets, layout: schema.Layout{Value: "PE-A"}, expected: "stdin: 2 4"},
		{name: "data set 1", contents: twoSets, opts: selectSet(1), layout: layout, expected: "stdin: 10 102"},
		{name: "data set 3", contents: twoSets, opts: selectSet(3), layout: layout, expected: "error: from 1 to 2"},
		{
			name:     "all data sets",
			contents: twoSets,
			opts:     selectSet(fcs.AllDataSets),
			layout:   layout,
			expected: "stdin:1: 10 102; stdin:2: 1 3",
		},
	}
	checkCases(t, cases)
	for _, c := range cases { // a regular file has random access
		c.opts.FormatOption = formatAsFlag
		root := writeTempFiles(t, "stdin.fcs", c.contents)
		checkResult(
			t,
			c.name+", in a file",
			formatData(ReadSubjects(t.Context(), []string{root}, c.opts, c.layout)),
			c.expected,
		)
	}
}

func TestFCSMarkersAcrossFiles(t *testing.T) {
	for marker, expected := range map[string]string{"cd3": "a: 40 58; b: 40 58", " ": "a: 40 58; b: 40 58", "CD19": `error: "CD19"..."CD3"`} {
		root := writeTempFiles(t, "a.fcs", buildFCS(fcsPlainFloats+"$P2S/CD3/", fcsMixedEvents),
			"b.fcs", buildFCS(fcsPlainFloats+"$P2S/"+marker+"/", fcsMixedEvents))
		checkResult(
			t,
			marker,
			formatData(ReadSubjects(t.Context(), []string{root}, table.Options{}, schema.Layout{Value: "FL2-A"})),
			expected,
		)
	}
}

func TestSpilloverFile(t *testing.T) {
	for contents, expected := range map[string]string{
		"FL2-A,FL1-A\n1,0.25\n0.5,1\n":                      "stdin: 0 100",
		",FL2-A :: CD3,FL1-A\nFL2-A,100,25\nFL1-A,50,100\n": "stdin: 0 100",
		"FL2-A,FL1-A\n0.5,1\n1,0.25\n":                      "error: diagonal",
		"FL2-A,FL1-A\n1,0.25\n":                             "error: n rows",
		"FL2-A,FL9-A\n1,0.25\n0.5,1\n":                      `error: "FL9-A", which is not a channel`,
	} {
		matrix, err := table.ReadSpillover(t.Context(), filepath.Join(writeTempFiles(t, "m.csv", contents), "m.csv"))
		var data *Data
		if err == nil {
			opts := table.Options{FCS: fcs.Options{Spillover: matrix}}
			data, err = readText(t, buildFCS(fcsPlainFloats, fcsMixedEvents), opts, schema.Layout{Value: "FL1-A"})
		}
		checkResult(t, contents, formatData(data, err), expected)
	}
}
