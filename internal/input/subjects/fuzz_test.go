package subjects

import (
	"archive/zip"
	"bytes"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/dirigo/dirigo/internal/input/format/fcs"
	"github.com/dirigo/dirigo/internal/input/numeral"
	"github.com/dirigo/dirigo/internal/input/schema"
	"github.com/dirigo/dirigo/internal/input/table"
)

// checkRobustness inspects contents with the options that variant selects. Allocation must be bounded, and any
// error must name the file.
func checkRobustness(t *testing.T, contents string, variant uint8) {
	layouts := []schema.Layout{
		{},
		{Value: "1"},
		{Subject: []string{"1"}, Value: "2", Attributes: []string{"3"}},
		{Wide: true},
		{RowPerSubject: true},
		{Center: "1", Count: "2", N: "9"},
		{Lower: "1", OpenEnds: true},
		{Upper: "1", Wide: true},
	}
	opts := table.Options{
		Stdin:    strings.NewReader(contents),
		FCS:      fcs.Options{Compensate: variant&8 != 0},
		NoHeader: variant&48 == 48,
	}
	var err error
	size := measureAllocatedBytes(func() { _, err = Inspect(t.Context(), []string{"-"}, opts, layouts[variant%8]) })
	if err != nil && !strings.Contains(err.Error(), "standard input") {
		t.Errorf("the error does not name the file: %v", err)
	}
	if size > 64<<20+5000*uint64(len(contents)) {
		t.Errorf("%d MB were allocated for %d bytes", size>>20, len(contents))
	}
}

func FuzzFiles(f *testing.F) {
	for variant, seed := range []string{
		"Title\n\nsubject;rt;arm\n\"a\";1,5;x\nb;NA;y\nTotal;1,5\n", "1,2\n2,0.5\n4,3\n", "bin,count\n<1,2\n\"(1,2]\",3\n2+,1\n", "lower upper a\n0 1 2\n1 Inf 3\n",
		`{"subject":"a\n","x":{"y":1},"z":[1]}` + "\n" + `{"subject":null}`, `[{"value":1},{"value":2}]`,
		"# TYPE x histogram\nx_bucket{a=\"b\",le=\"1\"} 1 5\nx_bucket{a=\"b\",le=\"+Inf\"} 2.5 5\n",
		"# TYPE x histogram\nx {count:3,schema:1,zero_threshold:0,zero_count:0,negative_spans:[-1:2],negative_buckets:[1,2],bucket:[1:2,+Inf:3]}\n",
		`{"data":{"resultType":"matrix","result":[{"metric":{"le":"1"},"values":[[1,"1"],[2,"3"]]},{"metric":{"le":"+Inf"},"values":[[1,"2"],[2,"5"]]}]}}`,
		`{"data":{"resultType":"vector","result":[{"metric":{},"histogram":[1,{"buckets":[[0,"1","2","3"]]}]}]}}`,
		buildFCS(fcsIntegers, []uint16{0, 10, 512, 1023, 1023, 0}), buildFCS(fcsFloats, []float32{1, 2, 3, 4}), sampleZ2, sampleM3, buildParquet(f, 4),
	} {
		for _, variant := range []int{0, 1, 9, variant} {
			f.Add(seed, uint8(variant))
		}
	}
	f.Fuzz(checkRobustness)
}

// FuzzWorksheet builds a new archive from the fuzzed XML, since a mutated archive would only fail its checksum.
func FuzzWorksheet(f *testing.F) {
	f.Add(
		`<x:sheetData><row r="1"><c r="B1" t="s"><v>0</v></c><c t="inlineStr"><is><t>a&amp;_x0041_</t></is></c></row><row><c/><c s="0"><v>45000.5</v></c><c t="b"><v>1</v></c></row></x:sheetData>`,
		`<si><t>value</t><rPh><t>x</t></rPh></si>`,
		"yyyy",
		uint8(0),
	)
	f.Fuzz(func(t *testing.T, sheet, shared, code string, variant uint8) {
		var file bytes.Buffer
		w := zip.NewWriter(&file)
		for part := range slices.Chunk([]string{"workbook.xml", `<workbook><sheets><sheet name="s" id="1"/></sheets></workbook>`,
			"_rels/workbook.xml.rels", `<R><Relationship Id="1" Type="worksheet" Target="a"/><Relationship Type="sharedStrings" Target="b"/><Relationship Type="styles" Target="c"/></R>`,
			"a", sheet, "b", shared, "c", `<s><numFmts><numFmt formatCode="` + code + `"/></numFmts><cellXfs><xf/></cellXfs></s>`}, 2) {
			requireValue(io.WriteString(requireValue(w.CreateHeader(&zip.FileHeader{Name: "xl/" + part[0]})), part[1]))
		}
		requireNoError(t, w.Close())
		checkRobustness(t, file.String(), variant)
	})
}

func FuzzNumberAgainstStandard(f *testing.F) {
	for _, seed := range []string{"-0.000123456789012345678", "9007199254740993", "1.5e-7", ".5", "5.", "00000000000000000000018446744073709551616.0"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		expected, err := strconv.ParseFloat(text, 64)
		if actual, ok := numeral.ParsePlain(
			[]byte(text),
			'.',
		); ok &&
			(err != nil || math.Float64bits(actual) != math.Float64bits(expected)) {
			t.Errorf("%q was read as %v, expected %v and %v", text, actual, expected, err)
		}
		actual, length := numeral.ScanPlain([]byte(text+"\n12345678901234567890"), '.')
		if length == len(text) && length > 0 && (err != nil || actual != expected) {
			t.Errorf("%q was read from a line as %v, expected %v and %v", text, actual, expected, err)
		}
	})
}

// FuzzFastScanner compares the fast path with Inspect, which never uses it.
func FuzzFastScanner(f *testing.F) {
	for variant := range uint8(16) {
		f.Add(
			"a,x,1.5\n\"a\", y,\"-2\"\nb,x,1e3\na,x,NA\n\n\"b\"\"\",x,7\nsubject,arm,value\na,\"x\ny\",12345678.123456789\na ,x,-1\n",
			128+variant,
		)
		f.Add(
			strings.Repeat("a,x,1\n", 9)+"a,x,-1\na,x,2x\n"+strings.Repeat("\"a\",\"long label\", 3\n", 9),
			128+variant,
		)
		f.Add(
			strings.Repeat(
				"b,y,1\n",
				9,
			)+"b,y,-1\n"+strings.Repeat(
				"\"a\",\"long label\", 3\n",
				9,
			)+"\"a\",\"long labeL\", 4\n",
			128+variant,
		)
		f.Add("a,x,999\r\nTotal,x,3\r\n# a,x,1\r\n,,\r\n", variant)
	}
	f.Fuzz(func(t *testing.T, rows string, variant uint8) {
		contents := "subject,arm,value\n" + strings.Repeat(
			"a,x,0.5\nb,y,2\na,x,3\nb,y,1\n",
			table.MaxPreviewRows/4+1,
		) + rows + strings.Repeat(
			"\nb,y,2",
			8*int(variant>>7),
		)
		layout := []schema.Layout{{}, {Subject: []string{"arm"}}, {Subject: []string{"arm", "subject"}}, {Subject: []string{schema.None}}}[variant%4]
		opts := table.Options{
			Where:   [][]table.Condition{nil, {{Column: "arm", Value: "y", Not: true}}}[variant>>2&1],
			Missing: [][]string{nil, {"-1"}}[variant>>3&1],
		}
		fast := formatData(readText(t, contents, opts, layout))
		opts.Stdin = strings.NewReader(contents)
		inspection, err := Inspect(t.Context(), []string{"-"}, opts, layout)
		if inspection.Ambiguity != nil {
			err = inspection.Ambiguity
		}
		slow := formatData(inspection.Data, err)
		if fast != slow {
			t.Errorf("got %s, expected %s", fast, slow)
		}
	})
}
