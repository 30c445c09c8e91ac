package subjects

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/dirigo/dirigo/internal/input/format/prometheus"
	"github.com/dirigo/dirigo/internal/input/schema"
	"github.com/dirigo/dirigo/internal/input/table"
)

func TestExpositionText(t *testing.T) {
	const scrape = `# HELP d_seconds Time, as d_seconds_bucket.
# TYPE d_seconds histogram
d_seconds_bucket{host="a",code="200",le="1"} 2 # {trace_id="x"} 0.5 1700000000
d_seconds_bucket{host="a",code="200",le="2.0"} 5
d_seconds_bucket{host="a",code="200",le="+Inf"} 6e0
d_seconds_created{host="a",code="200"} 1700000000
d_seconds_bucket{le="+Inf",code="500",host="a",} 1
d_seconds_bucket{le="1.0",host="a",code="500"} 1
d_seconds_bucket{host="b\"\\",code="200",le="0.5"} 0
d_seconds_bucket{host="b\"\\",code="200",le="+Inf"} 0
token_bucket{host="a"} 17
# EOF`
	buckets := func(counts ...string) (text string) {
		for i, count := range counts {
			text += fmt.Sprintf("x_bucket{le=%q} %s\n", []string{"1", "2", "+Inf"}[i], count)
		}
		return text
	}
	checkCases(t, []readCase{
		{name: "by host", contents: scrape, expected: `a: 0..1x3 1..2x3 2..+Inf; b"\:`},
		{
			name:     "CRLF",
			contents: strings.ReplaceAll(scrape, "\n", "\r\n"),
			layout:   schema.Layout{Subject: []string{"code"}, Value: "d_seconds_bucket"},
			expected: "200: 0..1x2 1..2x3 2..+Inf; 500: 0..1",
		},
		{
			name:     "the labels that vary",
			contents: scrape,
			opts:     table.Options{Where: []table.Condition{{Column: "host", Value: "a"}}},
			expected: "200: 0..1x2 1..2x3 2..+Inf; 500: 0..1",
		},
		{
			name:     "two families",
			contents: scrape + "\n" + buckets("1", "1", "1"),
			expected: "error: --value with one of \"d_seconds\", \"x\"",
		},
		{
			name:     "no such family",
			contents: scrape,
			layout:   schema.Layout{Value: "y"},
			expected: `error: no histogram "y"...d_seconds`,
		},
		{
			name:     "small decrease",
			contents: buckets("100.5", "100.49", "120.5"),
			expected: "stdin: 0..1x100.5 2..+Infx20",
		},
		{
			name:     "large decrease",
			contents: buckets("10", "5", "12"),
			expected: `error: series {}...falls from 10 to 5 at le="2"`,
		},
		{name: "no +Inf bucket", contents: buckets("1", "2"), expected: `error: le="+Inf"`},
		{
			name:     "two scrapes",
			contents: buckets("1", "2", "3") + buckets("1", "2", "3"),
			expected: "error: there twice",
		},
		{
			name:     "two times",
			contents: buckets("1 10", "2 10", "3 10") + buckets("2 20", "5 20", "6 20"),
			expected: "stdin: 0..1 1..2x2",
		},
		{name: "a bad label", contents: buckets("1") + "x_bucket{le=2} 1\n", expected: `error: line 2...name="value"`},
		{
			name:     "a quoted name",
			contents: `{"a.b_bucket",le="1"} 1` + "\n" + `{"a.b_bucket",le="+Inf"} 3`,
			expected: "stdin: 0..1 1..+Infx2",
		},
		{
			name:     "on one line",
			contents: "# TYPE x histogram\nx {count:3,sum:1,bucket:[1:2,+Inf:3]} 5 st@1\n",
			expected: "stdin: 0..1x2 1..+Inf",
		},
		{
			name:     "native",
			contents: `x{host="a"} {count:9,sum:1,schema:0,zero_threshold:0.001,zero_count:1,positive_spans:[0:2,1:1],positive_buckets:[2,3,3]}`,
			expected: "stdin: 0..0.001 0.5..1x2 1..2x3 4..8x3",
		},
	})
}

func TestQueryResults(t *testing.T) {
	response := func(kind string, results ...string) string {
		return `{"status":"success","data":{"resultType":"` + kind + `","result":[` + strings.Join(results, ",") + `]}}`
	}
	vector := func(host string, low, pooledPositions any) string {
		return fmt.Sprintf(
			`{"metric":{"instance":%q,"le":"1"},"value":[9,"%v"]},{"value":[9,"%v"],"metric":{"le":"+Inf","instance":%[1]q}}`,
			host,
			low,
			pooledPositions,
		)
	}
	matrix := func(name string, low, pooledPositions [3]float64) string {
		const series = `{"metric":{"__name__":%q,"le":%q},"values":[[0,"%v"],[60,"%v"],[120,"%v"]]}`
		return response(
			"matrix",
			fmt.Sprintf(series, name, "1", low[0], low[1], low[2]),
			fmt.Sprintf(series, name, "+Inf", pooledPositions[0], pooledPositions[1], pooledPositions[2]),
		)
	}
	checkCases(t, []readCase{
		{
			name:     "increase",
			contents: response("vector", vector("a", 20.5, 30.75), vector("b", "NaN", "NaN")),
			expected: "a: 0..1x20.5 1..+Infx10.25; b:",
		},
		{name: "rate", contents: response("vector", vector("a", 0.25, 0.3)), expected: "error: rate()...--window"},
		{
			name:     "rate, with its window",
			contents: response("vector", vector("a", 0.25, 0.3)),
			opts:     table.Options{Metrics: prometheus.Options{Window: 5 * time.Minute}},
			expected: "stdin: 0..1x75 1..+Infx15",
		},
		{
			name:     "counters that restart",
			contents: matrix("x_bucket", [3]float64{100, 110, 5}, [3]float64{200, 220, 7}),
			expected: "stdin: 0..1x15 1..+Infx12",
		},
		{
			name:     "rates over a range",
			contents: matrix("", [3]float64{0.5, 1, 2}, [3]float64{0.5, 1, 3}),
			opts:     table.Options{Metrics: prometheus.Options{Window: 5 * time.Minute}},
			expected: "stdin: 0..1x330 1..+Infx60",
		},
		{
			name: "native",
			contents: response(
				"vector",
				`{"metric":{"pod":"p"},"histogram":[9,{"count":"6","sum":"1","buckets":[[1,"-2","-1","1"],[3,"-0.5","0.5","2"],[0,"1","2","3"]]}]}`,
			),
			layout:   schema.Layout{Subject: []string{"pod"}},
			expected: "p: -2..-1 -0.5..0.5x2 1..2x3",
		},
		{
			name:     "failed",
			contents: `{"status":"error","errorType":"bad_data","error":"parse error"}`,
			expected: `error: failed with "parse error"`,
		},
		{name: "empty", contents: response("vector"), expected: "error: no histogram"},
		{name: "truncated", contents: response("vector", vector("a", 1, 2))[:120], expected: "error: line 1"},
	})
}
