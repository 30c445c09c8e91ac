package subjects

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"strings"
	"testing"

	hdrhistogram "github.com/HdrHistogram/hdrhistogram-go"
	"github.com/xuri/excelize/v2"

	"github.com/dirigo/dirigo/internal/input/format/prometheus"
	"github.com/dirigo/dirigo/internal/input/schema"
	"github.com/dirigo/dirigo/internal/input/table"
)

// buildMatrix returns a range result with the buckets le="1" and le="+Inf", from pairs of cumulative counts.
func buildMatrix(name string, counts ...[2]int) string {
	var results []string
	for i, bound := range []string{"1", "+Inf"} {
		var samples []string
		for step, pair := range counts {
			samples = append(samples, fmt.Sprintf(`[%d,"%d"]`, 60*step, pair[i]))
		}
		results = append(
			results,
			fmt.Sprintf(`{"metric":{"__name__":%q,"le":%q},"values":[%s]}`, name, bound, strings.Join(samples, ",")),
		)
	}
	return `{"data":{"resultType":"matrix","result":[` + strings.Join(results, ",") + `]}}`
}

func buildNativeMatrix(bucketLists ...string) string {
	var samples []string
	for step, buckets := range bucketLists {
		samples = append(samples, fmt.Sprintf(`[%d,{"buckets":[%s]}]`, step, buckets))
	}
	return `{"data":{"resultType":"matrix","result":[{"metric":{"__name__":"x"},"histograms":[` + strings.Join(
		samples,
		",",
	) + `]}]}}`
}

func TestPrometheusMetricTypes(t *testing.T) {
	falling := [][2]int{{10, 20}, {15, 30}, {2, 3}}
	withType := func(metricType prometheus.MetricType) table.Options {
		return table.Options{Metrics: prometheus.Options{Type: metricType}}
	}
	const twoTimes = "x_bucket{le=\"1\"}\t2\t1\nx_bucket{le=\"+Inf\"} 4 1\nx_bucket{le=\"1\"} 5 2\nx_bucket{le=\"+Inf\"} 9 2\n"
	checkCases(t, []readCase{
		{name: "falling expression", contents: buildMatrix("", falling...), expected: "error: --metric-type counter"},
		{
			name:     "constant expression",
			contents: buildMatrix("", [2]int{1, 2}, [2]int{1, 2}),
			expected: "error: --metric-type",
		},
		{
			name:     "given counter",
			contents: buildMatrix("", falling...),
			opts:     withType(prometheus.Counter),
			expected: "stdin: 0..1x7 1..+Infx6",
		},
		{
			name:     "given gauge",
			contents: buildMatrix("x_bucket", falling...),
			opts:     withType(prometheus.Gauge),
			expected: "stdin: 0..1x2 1..+Inf",
		},
		{
			name:     "rule of increases",
			contents: buildMatrix("le:x:increase5m", falling[:2]...),
			expected: "stdin: 0..1x15 1..+Infx15",
		},
		{
			name:     "frequent falls",
			contents: buildMatrix("x_bucket", append(falling, falling...)[1:]...),
			expected: "error: --metric-type",
		},
		{
			name:     "reset with a higher total",
			contents: buildMatrix("x_bucket", [2]int{50, 60}, [2]int{5, 70}),
			expected: "stdin: 0..1x5 1..+Infx65",
		},
		{name: "declared gauge", contents: "# TYPE x gaugehistogram\n" + twoTimes, expected: "stdin: 0..1x5 1..+Infx4"},
		{name: "declared counter", contents: "# TYPE x histogram\n" + twoTimes, expected: "stdin: 0..1x3 1..+Infx2"},
		{
			name:     "spellings in a rule",
			contents: "a:x:sum{le=\"1\"} 2\na:x:sum{le=\"1.0\"} 3\na:x:sum{le=\"+Inf\"} 7\n",
			expected: "stdin: 0..1x5 1..+Infx2",
		},
		{
			name:     "custom buckets",
			contents: buildNativeMatrix(`[0,"-10","10","8"],[0,"10","50","2"]`),
			expected: "stdin: -10..10x8 10..50x2",
		},
		{name: "first custom bucket", contents: buildNativeMatrix(`[3,"-Inf","10","8"]`), expected: "stdin: 0..10x8"},
		{
			name:     "zero bucket",
			contents: buildNativeMatrix(`[1,"-2","-1","2"],[3,"-0.5","0.5","3"]`),
			expected: "stdin: -2..-1x2 -0.5..0x3",
		},
		{
			name: "lower resolution",
			contents: buildNativeMatrix(
				`[0,"1","2","5"],[0,"2","4","5"]`,
				`[0,"1","2","7"],[0,"2","4","5"]`,
				`[0,"1","4","15"]`,
			),
			expected: "stdin: 1..4x5",
		},
		{
			name:     "higher resolution",
			contents: buildNativeMatrix(`[0,"1","4","5"]`, `[0,"1","2","7"]`),
			expected: "stdin: 1..2x7",
		},
	})
}

func TestMergedCells(t *testing.T) {
	f := excelize.NewFile()
	for i, row := range [][]any{{"subject", "rt", "age"}, {"a", 1.5, 30}, {nil, 2.5}, {"b", 3.5, 41}} {
		requireNoError(t, f.SetSheetRow("Sheet1", fmt.Sprint("A", i+1), &row))
	}
	requireNoError(t, f.MergeCell("Sheet1", "A2", "A3"), f.MergeCell("Sheet1", "C2", "C3"))
	workbook := requireValue(f.WriteToBuffer()).String()
	checkCases(t, []readCase{
		{
			name:     "labels",
			contents: workbook,
			layout:   schema.Layout{Value: "rt", Attributes: []string{"age"}},
			expected: "a[30]: 1.5 2.5; b[41]: 3.5",
		},
		{
			name:     "values",
			contents: workbook,
			layout:   schema.Layout{Value: "age"},
			expected: "error: merged cells C2:C3",
		},
	})
}

func TestGoBenchmarks(t *testing.T) {
	const text = "goos: linux\npkg: a\nBenchmarkX\nBenchmarkX-8 \t 100\t 1716 ns/op\t 16 B/op\nBenchmarkX-8 100 0.25 ns/op\n" +
		"BenchmarkY-8 a log line\nBenchmarkY/n=2-8 5 7 ns/op 32 B/op\nPASS\nok  \ta\t1.2s\n"
	makeLayout := func(unit string) schema.Layout { return schema.Layout{Subject: []string{"benchmark"}, Value: unit} }
	checkCases(t, []readCase{
		{
			name:     "time",
			contents: text,
			layout:   makeLayout("ns/op"),
			expected: "BenchmarkX-8: 0.25 1716; BenchmarkY/n=2-8: 7",
		},
		{
			name:     "memory",
			contents: text,
			layout:   makeLayout("B/op"),
			expected: "BenchmarkX-8: 16 empty=1; BenchmarkY/n=2-8: 32",
		},
		{name: "two units", contents: text, layout: makeLayout(""), expected: `error: "ns/op", "B/op"`},
		{
			name:     "two packages",
			contents: "pkg: a\nBenchmarkX 1 2 ns/op\npkg: b\nBenchmarkX 1 3 ns/op\n",
			layout:   makeLayout("ns/op"),
			expected: "a.BenchmarkX: 2; b.BenchmarkX: 3",
		},
	})
	warnings := requireValue(readText(t, text, table.Options{}, makeLayout("ns/op"))).Warnings
	if !strings.Contains(strings.Join(warnings, ""), "line 6") {
		t.Errorf("the warnings %q do not name the invalid line 6", warnings)
	}
}

func TestHdrHistograms(t *testing.T) {
	buildInterval := func(prefix string, values ...int64) string {
		histogram := hdrhistogram.New(1, 1e9, 3)
		for _, value := range values {
			requireNoError(t, histogram.RecordValue(value))
		}
		return prefix + "0.1,1.0,2.5," + string(
			requireValue(histogram.Encode(hdrhistogram.V2CompressedEncodingCookieBase)),
		) + "\n"
	}
	const header = "#[Histogram log format version 1.3]\n\"StartTimestamp\",\"Interval_Length\",\"Interval_Max\",\"Interval_Compressed_Histogram\"\n"
	const percentiles = "   Value   Percentile TotalCount 1/(1-Percentile)\n\n 1.5 0.0 1 1.00\n 2.5 0.5 5 2.00\n 4.0 1.0 10\n#[Mean = 2, StdDeviation = 1]\n"
	checkCases(t, []readCase{
		{
			name:     "intervals",
			contents: header + buildInterval("", 5, 5000) + buildInterval("", 5003),
			expected: "stdin: 5..6 5000..5004x2",
		},
		{
			name:     "tags",
			contents: buildInterval("Tag=get,", 5) + buildInterval("Tag=put,", 7) + buildInterval("Tag=get,", 5),
			layout:   schema.Layout{Subject: []string{"tag"}},
			expected: "get: 5..6x2; put: 7..8",
		},
		{
			name:     "truncated",
			contents: header + buildInterval("", 5)[:40],
			expected: "error: line 3...cannot be decoded",
		},
		{name: "percentiles", contents: percentiles, expected: "stdin: 1.5 1.5..2.5x4 2.5..4x5"},
		{name: "two distributions", contents: percentiles + percentiles, expected: "error: line 7...its own file"},
	})
}

func TestBGZFEndBlock(t *testing.T) {
	var block bytes.Buffer
	w := gzip.NewWriter(&block)
	w.Extra = []byte("BC\x02\x00\x00\x00")
	requireValue(w.Write([]byte("value\n1.5\n")))
	requireNoError(t, w.Close())
	endBlock := "\x1f\x8b\x08\x04\x00\x00\x00\x00\x00\xff\x06\x00BC\x02\x00\x1b\x00\x03" + strings.Repeat("\x00", 9)
	checkCases(t, []readCase{
		{name: "complete", contents: block.String() + endBlock, expected: "stdin: 1.5"},
		{name: "truncated", contents: block.String(), expected: "error: end-of-file block"},
	})
}

func TestUnsupportedFormats(t *testing.T) {
	checkCases(t, []readCase{
		{name: "E-Prime", contents: "*** Header Start ***\r\nSubject: 4\r\n", expected: "error: E-DataAid"},
		{name: "FSTAT", contents: "2 2 3 2\nla\nlb\n1 0101 0203\n", expected: "error: FSTAT...Genepop"},
		{name: "bzip2", contents: "BZh91AY&SY\x00", expected: "error: bzcat"},
		{name: "RDS", contents: compressGzip("X\n\x00\x00\x00\x03"), expected: "error: write.csv"},
		{name: "SQLite", contents: "SQLite format 3\x00", expected: "error: sqlite3"},
	})
}
