package subjects

import (
	"fmt"
	"strings"
	"testing"

	"github.com/dirigo/dirigo/density"
	"github.com/dirigo/dirigo/internal/input/schema"
	"github.com/dirigo/dirigo/internal/input/table"
)

// generateRows joins rowCount rows below a header.
func generateRows(header string, rowCount int, formatRow func(i int) string) string {
	lines := []string{header}
	for i := range rowCount {
		lines = append(lines, formatRow(i))
	}
	return strings.Join(lines, "\n") + "\n"
}

func TestMixedMeasuresAreNotPooled(t *testing.T) {
	separated := generateRows("host,what,x", 20, func(i int) string {
		return fmt.Sprintf("a,%s,%d", []string{"cpu", "bytes"}[i%2], 40+i%2*9000+i*7%11)
	})
	overlapping := generateRows(
		"host,arm,x",
		20,
		func(i int) string { return fmt.Sprintf("a,%c,%d", 'p'+i%2, i%2+i/2%2) },
	)
	generateSorted := func(offset int) string {
		return generateRows(
			"host,what,value",
			3000,
			func(i int) string { return fmt.Sprintf("a,%c,%d", 'p'+i/1500, i%2+i/1500*offset) },
		)
	}
	checkCases(t, []readCase{
		{name: "sorted by measure", contents: generateSorted(9000), expected: `error: row 1502..."p" and "q"`},
		{name: "sorted by condition", contents: generateSorted(1), expected: "a: 0x750 1x1500 2x750"},
		{name: "by name", contents: "host,MetricName,x\na,p,1\na,q,1\n", expected: `error: "MetricName"...--where`},
		{name: "by a gap", contents: separated, expected: `error: "cpu" and "bytes"...--ignore "what"`},
		{name: "conditions overlap", contents: overlapping, expected: "a: 0x5 1x10 2x5"},
	})
}

func TestCovariatesInWideTables(t *testing.T) {
	generateTable := func(name string, step int) string {
		return generateRows(name+",a,b", 12, func(i int) string { return fmt.Sprintf("%d,%d,7", 500+i*step%1000, i%2) })
	}
	wide := schema.Layout{Wide: true}
	checkCases(t, []readCase{
		{name: "sorted time", contents: generateTable("Time", 60), layout: wide, expected: "a: 0x6 1x6; b: 7x12"},
		{name: "sorted only", contents: generateTable("t", 60), layout: wide, expected: `error: --ignore "t"`},
		{name: "named only", contents: generateTable("age", 500), layout: wide, expected: `error: --ignore "age"`},
		{
			name: "declared as data", contents: generateTable("age", 500),
			layout:   schema.Layout{Wide: true, Ignore: []string{schema.None}},
			expected: "age: 500x6 1000x6; a: 0x6 1x6; b: 7x12",
		},
		{
			name: "outside the series", contents: "id,weight,t1,t2\np,70,1,2\n",
			layout: schema.Layout{RowPerSubject: true}, expected: `error: --ignore "weight"`,
		},
		{
			name: "two columns of names", contents: "arm,who,t1,t2\nx,p,1,2\nx,q,3,4\n",
			layout: schema.Layout{RowPerSubject: true}, expected: "p: 1 2; q: 3 4",
		},
	})
}

func TestRowsThatAreNotData(t *testing.T) {
	wide := schema.Layout{Wide: true}
	longTable := "subject,x\n" + strings.Repeat("a,1\n", 3000)
	checkCases(t, []readCase{
		{name: "summaries", contents: "trial,a\n1,5\n2,7\nMean,6\nSD,1\nN,2\n", layout: wide, expected: "a: 5 7"},
		{
			name:     "summaries past the preview",
			contents: longTable + "Min,1\nMean,1\n\nSD,0\n# end\n",
			expected: "a: 1x3000",
		},
		{
			name: "summaries of each subject", expected: "a: 1x1800",
			contents: "subject,trial,x\n" + strings.Repeat("a,1,1\na,2,1\na,3,1\na,Mean,1\na,SD,0\n", 600),
		},
		{
			name:     "labels in column 2",
			contents: "day,subject,x\nm,a,1\nm,a,2\n,Mean,1.5\n,Std. Error,1\n",
			expected: "a: 1 2",
		},
		{
			name:     "a subject called Max",
			contents: "subject,x\nAnn,1\nBob,2\nMax,3\n",
			expected: "Ann: 1; Bob: 2; Max: 3",
		},
		{name: "a statistic before data", contents: "subject,x\nmean,1\nSD,2\nb,3\n", expected: "mean: 1; SD: 2; b: 3"},
		{name: "comments", contents: "subject,x\na,1\na,2\n#end\n#[n = 2, max = 2, s]\n", expected: "a: 1 2"},
		{name: "comments in columns", contents: "host x\na 1\na 2\n#[Max = 2]\n", expected: "a: 1 2"},
		{name: "names like comments", contents: "subject,x\n#a,1\n#a,2\n#b,3\n", expected: "#a: 1 2; #b: 3"},
		{name: "an error value", contents: "x\n1\n2\n#DIV/0!\n", expected: "error: row 4...not a number"},
		{
			name: "type rows", contents: "STRING,INT,INT\n1,1,2\nTask,Subject,RT\nq,1,300\nq,1,310\nq,2,320\nq,2,330\n",
			expected: "1: 300 310; 2: 320 330",
		},
		{
			name: "description rows", contents: "subject,rt,age\nWho,Time taken,Age in years\na,1,30\na,2,30\nb,3,40\n",
			layout: schema.Layout{Value: "rt"}, expected: "a: 1 2; b: 3",
		},
	})
}

func TestCellSyntax(t *testing.T) {
	checkCases(t, []readCase{
		{
			name:     "durations",
			contents: "host,t\na,1.5 s\na,790 ms\na,0\nb,2ms\nb,NA\n",
			expected: "a: 0 790 1500; b: 2 NA=1",
		},
		{
			name:     "a model's unit",
			contents: "t\n1.5 s\n2 s\n",
			layout:   schema.Layout{Unit: "ms"},
			expected: "stdin: 1500 2000",
		},
		{name: "beside a number", contents: "host,size,t\na,5,1 ms\na,9,2 ms\n", expected: `error: "size", "t"`},
		{name: "other units", contents: "w\n1 kg\n2 kg\n3 lb\n", expected: `error: row 4..."kg"`},
		{name: "one cell with a unit", contents: "t\n1\n2\n3 s\n", expected: "error: row 4...unit"},
		{name: "one cell without", contents: "t\n1 s\n2 s\n3\n", expected: "error: row 4...unit"},
		{name: "brackets", contents: "host,t\na,[2.34]\na,[]\na,[1]\n", expected: "a: 1 2.34 empty=1"},
		{name: "a longer list", contents: "host,t\na,[2]\na,[3]\na,\"[1,5]\"\n", expected: "error: row 4"},
		{name: "missing", contents: "host,t\na,1\na,None\na,#NULL!\n", expected: "a: 1 #NULL!=1 None=1"},
	})
}

func TestNestedJSON(t *testing.T) {
	const results = `{"tool": "x", "results": [{"host": "a", "mean": 2, "times": [1, 3]}, {"host": "b", "times": []},
		{"host": "c", "times": [4]}]}`
	times := schema.Layout{Value: "times"}
	checkCases(t, []readCase{
		{name: "lists in a list", contents: results, layout: times, expected: "a: 1 3; b: empty=1; c: 4"},
		{name: "a list is a candidate", contents: results, expected: `error: "mean", "times"`},
		{
			name:     "a wrapper",
			contents: `{"data": [{"host": "a", "x": 1}, {"host": "b", "x": 2}]}`,
			expected: "a: 1; b: 2",
		},
		{
			name:     "objects in each line",
			layout:   times,
			expected: "a: 1 2; b: 3",
			contents: `{"host": "a", "runs": [{"times": 1}, {"times": 2}]}` + "\n" + `{"runs": [{"times": 3}], "host": "b"}`,
		},
		{
			name:     "an unused list repeats no row",
			layout:   times,
			expected: "a: 1; b: 3",
			contents: `{"host": "a", "tags": [{"times": 5}, {"k": 2}], "times": 1}` + "\n" + `{"host": "b", "times": 3}`,
		},
		{name: "two lists", contents: `{"p": [{"x": 1}], "q": [{"x": 2}]}`, expected: `error: "p" and "q"`},
	})
}

func TestCumulativeCounts(t *testing.T) {
	const buckets = "host,le,count\na,10,4\na,+Inf,10\na,25,9\na,100,9\n"
	const unnamed = "value,seen\n1.5,2\n2,3\n3,5\n4,6\n5,8\n6,9\n"
	cumulative := schema.Layout{Cumulative: true}
	checkCases(t, []readCase{
		{name: "undeclared", contents: buckets, expected: "error: --cumulative"},
		{name: "declared", contents: buckets, layout: cumulative, expected: "a: -Inf..10x4 10..25x5 100..+Inf"},
		{name: "an unlisted name", contents: unnamed, expected: `error: --count "seen" --cumulative`},
		{
			name: "exact values", contents: unnamed, layout: schema.Layout{Value: "value", Cumulative: true},
			expected: "stdin: 1.5x2 2 3x2 4 5x2 6",
		},
		{
			name: "rising counts", contents: unnamed, layout: schema.Layout{Count: "seen", Heights: schema.Counts},
			expected: "stdin: 1.5x2 2x3 3x5 4x6 5x8 6x9",
		},
		{name: "wide", contents: "le,a,b\n1,2,3\nInf,5,3\n2,4,3\n", layout: schema.Layout{Wide: true, Cumulative: true},
			expected: "a: 0..1x2 1..2x2 2..+Inf; b: 0..1x3"},
		{
			name:     "a decrease",
			contents: "le,count\n1,5\n2,4\n",
			layout:   cumulative,
			expected: "error: falls from 5 to 4",
		},
	})
}

func TestCheckMissingCodes(t *testing.T) {
	for _, c := range []struct {
		minValue, step, code, codeCount int
		isRefused                       bool
	}{
		{1, 1, -99, 1, true}, {0, 1, -999, 3, true}, {-40, 4, -99, 3, true}, {-40, 4, -9999, 1, true},
		{-500, 10, 999, 1, true}, {300, 20, 999, 3, true}, {1, 100_000, -99, 1, true}, {300, 20, -1, 1, true},
		{-95, 10, -99, 2, false}, {300, 35, 999, 2, false}, {300, 100, 999, 5, false}, {0, 1, -1, 3, false},
		{5, 0, 99, 2, true}, {10, 2, 99, 2, false},
	} {
		contents := generateRows("x", 20, func(i int) string { return fmt.Sprint(c.minValue + i*c.step) }) +
			strings.Repeat(fmt.Sprintln(c.code), c.codeCount)
		data := requireValue(readText(t, contents, table.Options{}, schema.Layout{}))
		err := data.CheckMissingCodes(density.Auto, density.Limits{}, nil)
		if (err != nil) != c.isRefused {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}

func TestWhereComparisons(t *testing.T) {
	const contents = "subject,age,seen,x\na,9,2024-02-29 23:00:00,1\nb,10,2024-03-01T12:00:00Z,2\nc,NA,2024-03-02,3\n"
	for conditions, expected := range map[string]string{
		"age>9":                       "b: 2",
		"age>=9;age<10":               "a: 1",
		"seen<=2024-03-01":            "a: 1; b: 2",
		"seen>2024-03-01":             "c: 3",
		"seen<2024-03-01T12:30+01:00": "a: 1",
		"x>1;subject!=c":              "b: 2",
		"subject>1":                   `error: cannot compare "a"`,
		"age>2024-03-01":              `error: cannot compare "9"`,
	} {
		var opts table.Options
		for text := range strings.SplitSeq(conditions, ";") {
			opts.Where = append(opts.Where, requireValue(table.ParseCondition(text)))
		}
		checkResult(t, conditions, formatData(readText(t, contents, opts, schema.Layout{Value: "x"})), expected)
	}
	for _, text := range []string{"age>old", "day<01/02/2024", ">3", "age"} {
		if _, err := table.ParseCondition(text); err == nil {
			t.Errorf("%q: expected an error", text)
		}
	}
}

func TestSummaryCountsOmissions(t *testing.T) {
	contents := generateRows("subject,note,arm,x", 4000,
		func(i int) string { return fmt.Sprintf("s%d,n,%d,%d", i%2, i%4, i%10) }) + "s0,n,0,NA\n"
	opts := table.Options{Where: []table.Condition{{Column: "arm", Operator: "<", Value: "2"}}}
	data := requireValue(readText(t, contents, opts, schema.Layout{}))
	checkResult(t, "summary", data.Summarize(density.Limits{TruncateAbove: new(8.0)}, formatAsFlag),
		`read 2 subjects and 2000 values from 1 file (subject "subject", value "x"); left out 1 missing value, `+
			`200 values outside the truncation limits, 2000 rows by --where, 1 column ("note")`)
}
