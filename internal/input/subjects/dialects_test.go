package subjects

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"testing/iotest"

	"golang.org/x/text/encoding/unicode"

	"github.com/dirigo/dirigo/internal/input/numeral"
	"github.com/dirigo/dirigo/internal/input/raw"
	"github.com/dirigo/dirigo/internal/input/schema"
	"github.com/dirigo/dirigo/internal/input/table"
)

func TestTableDialects(t *testing.T) {
	const clean, expected = "subject,rt\nZoë,1.5\nZoë,1200.25\n007,-3\n", "Zoë: 1.5 1200.25; 007: -3"
	replace := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(clean) }
	for name, contents := range map[string]string{
		"clean":                 clean,
		"tabs":                  replace(",", "\t"),
		"bars":                  replace(",", "|"),
		"blanks":                replace(",", "   "),
		"decimal commas":        replace(",", ";", ".", ","),
		"quoted decimal commas": replace("1.5", `"1,5"`, "1200.25", `"1.200,25"`),
		"thousands":             replace("1200", `"1,200`, ".25", `.25"`),
		"typeset":               replace("1200", "1\u202f200", "-3", "−3"),
		"CRLF":                  replace("\n", "\r\n"),
		"CR":                    replace("\n", "\r"),
		"no last line end":      strings.TrimSpace(clean),
		"byte-order mark":       "\ufeff" + clean,
		"UTF-16":                requireValue(unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(clean)),
		"gzip":                  compressGzip(clean[:20]) + compressGzip(clean[20:]),
		"title":                 "Study 2, May\n\n" + clean,
		"padded title":          "Study 2,\n,\n" + clean,
		"comments":              "# made on Monday, by hand\n# 3,4\n" + clean + "# end\n",
		"settings":              "Operator,someone\nRun,3\nGain,4\n\n" + clean,
		"declared separator":    "sep=;\n" + replace(",", ";"),
		"empty rows, columns":   "," + replace("\n", ",,\n,,,\n \n,"),
		"header's case":         replace("subject,rt", " Subject , RT "),
		"units":                 replace("rt\n", "rt\n,(ms)\n"),
		"quotes and spaces":     replace("Zoë", ` "Zoë" `, ",", ", "),
		"repeated header":       replace("007", "subject,rt\n007"),
		"totals":                clean + "Total,1198.75\n\n",
		"decomposed accent":     replace("\nZoë,1.5", "\nZoe\u0308,1.5"),
		"pandas index":          ",subject,rt\n0,Zoë,1.5\n1,Zoë,1200.25\n2,007,-3\n",
		"R's write.table":       "\"subject\" \"rt\"\n\"1\" \"Zoë\" 1.5\n\"2\" \"Zoë\" 1200.25\n\"3\" \"007\" -3\n",
		"JSON Lines":            `{"subject":"Zo\u00eb","rt":1.5}` + "\n\n" + `{"rt":"1200.25","subject":"Zoë","x":[{}]}` + "\n" + `{"subject":"007","rt":-3e0}`,
		"JSON array":            `[{"subject":"Zoë","rt":1.5},` + "\n" + `{"subject"` + "\n" + `:"Zoë","rt":1200.25},{"subject":"007","rt":-3}]`,
	} {
		checkResult(t, name, formatData(readText(t, contents, table.Options{}, schema.Layout{})), expected)
		opts := table.Options{Stdin: iotest.OneByteReader(strings.NewReader(contents))}
		checkResult(
			t,
			name+", a byte at a time",
			formatData(
				ReadSubjects(
					t.Context(),
					[]string{"-"},
					opts,
					schema.Layout{Subject: []string{"subject"}, Value: "rt"},
				),
			),
			expected,
		)
	}
}

func TestAmbiguousDialects(t *testing.T) {
	checkCases(t, []readCase{
		{
			name:     "one or a thousand",
			contents: "subject;rt\na;980\na;1,234\n",
			expected: `error: row 3, column "rt"..."1,234"...--decimal`,
		},
		{
			name:     "as a thousand",
			contents: "subject;rt\na;980\na;1,234\n",
			opts:     table.Options{Decimal: '.'},
			expected: "a: 980 1234",
		},
		{
			name:     "as one",
			contents: "subject;rt\na;980\na;1,234\n",
			opts:     table.Options{Decimal: ','},
			expected: "a: 1.234 980",
		},
		{name: "resolved by a later row", contents: "subject;rt\na;1,234\na;0,987\n", expected: "a: 0.987 1.234"},
		{name: "points among semicolons", contents: "subject;rt\na;980\na;1.234\n", expected: "error: --decimal"},
		{name: "points among tabs", contents: "subject\trt\na\t980\na\t1.234\n", expected: "error: --decimal"},
		{name: "points among commas", contents: "subject,rt\na,980\na,1.234\n", expected: "a: 1.234 980"},
		{name: "both marks", contents: "subject;rt\na;1,5\na;2.5\n", expected: "error: row 3...decimal commas"},
		{name: "one column of decimal commas", contents: "rt\n1,5\n2\n2,25\n", expected: "stdin: 1.5 2 2.25"},
		{
			name:     "bare decimal comma",
			contents: "subject,rt\na,1\na,2\na,1,5\n",
			expected: "error: row 4...3 cells...decimal comma",
		},
		{
			name:     "code page",
			contents: "subject,rt\na,1\nZo\xeb,2\n",
			expected: "error: line 3...--encoding windows-1252",
		},
		{
			name:     "code page named",
			contents: "subject,rt\nZo\xeb,2\n",
			opts:     table.Options{Encoding: "windows-1252"},
			expected: "Zoë: 2",
		},
		{name: "unmarked UTF-16", contents: "r\x00t\x00\n\x001\x00\n\x00", expected: "error: --encoding utf-16le"},
		{
			name:     "header of numbers",
			contents: "101,102\n5,6\n7,8\n",
			layout:   schema.Layout{Wide: true},
			expected: "error: --header-row 1 or --no-header",
		},
		{
			name:     "header of numbers named",
			contents: "101,102\n5,6\n7,8\n",
			opts:     table.Options{HeaderRow: 1},
			layout:   schema.Layout{Wide: true},
			expected: "101: 5 7; 102: 6 8",
		},
		{name: "no header", contents: "3\n1\n2\n", expected: "stdin: 1 2 3"},
		{name: "no header, with subjects", contents: "a,3\na,1\nb,2\n", expected: "a: 1 3; b: 2"},
		{
			name:     "labels that turn to numbers",
			contents: "tag,x\nA,1.5\nB,2\n3,3\n4,4\n5,5\n",
			layout:   schema.Layout{Subject: []string{"1"}},
			expected: "A: 1.5; B: 2; 3: 3; 4: 4; 5: 5",
		},
		{
			name:     "duplicate column names",
			contents: "subject,rt,rt\na,1,2\n",
			layout:   schema.Layout{Value: "rt"},
			expected: "error: columns 2 and 3",
		},
	})
}

func TestErrorsReportCellLocation(t *testing.T) {
	checkCases(t, []readCase{
		{
			name:     "text in the first row",
			contents: "who,x\na,oops\na,2\na,3\n",
			expected: `error: standard input, row 2, column "x"..."oops"...--missing`,
		},
		{name: "infinite", contents: "subject,rt\na,1\n\na,1e999\n", expected: `error: row 4, column "rt"...infinite`},
		{name: "hexadecimal", contents: "subject,rt\na,1.5\na,2\na,0x1p2\n", expected: "error: row 4...not a number"},
		{name: "underscores", contents: "subject,rt\na,1.5\na,2\na,1_000\n", expected: "error: row 4...not a number"},
		{
			name:     "open quote",
			contents: "subject,rt\na,1\n\"b,2\nc,3\n",
			expected: "error: row 3, column 1...quotation mark",
		},
		{
			name:     "no subject",
			contents: "subject,rt\na,1\n,2\n",
			expected: `error: row 3, column "subject"...no subject`,
		},
		{
			name:     "unknown column",
			contents: "subject,rt\na,1\n",
			layout:   schema.Layout{Value: "time"},
			expected: `error: no column "time"..."subject", "rt"`,
		},
		{
			name:     "nothing usable",
			contents: "subject,rt\na,NA\na,\n",
			layout:   schema.Layout{Value: "rt"},
			expected: "error: no usable value...NA, empty",
		},
		{name: "empty", contents: "", expected: "error: no rows"},
		{name: "header only", contents: "subject,rt\n", expected: "error: no rows of data"},
		{name: "truncated gzip", contents: compressGzip("subject,rt\na,1\na,2\n")[:30], expected: "error: cut short"},
		{name: "truncated JSON", contents: `{"value":1}` + "\n" + `{"value":2`, expected: "error: line 2...cut short"},
		{
			name:     "unquoted JSON string",
			contents: `{"value":1}` + "\n\n" + `{"value":hello}`,
			expected: "error: line 3...JSON is invalid",
		},
		{name: "trailing JSON comma", contents: `{"value":1,}`, expected: "error: line 1...JSON is invalid"},
		{name: "unclosed JSON array", contents: `[{"value":1}`, expected: "error: line 1...cut short"},
		{
			name:     "object after JSON array",
			contents: `[{"value":1}]{"value":2}`,
			expected: "error: line 1...unexpected {",
		},
		{
			name:     "JSON row that is not an object",
			contents: `[{"value":1},[2]]`,
			expected: "error: line 1...unexpected [",
		},
		{
			name:     "JSON line number",
			contents: `{"value":1}` + "\n\n" + `{"value":"x"}` + "\n" + `{"value":2}`,
			expected: `error: row 3, column "value"`,
		},
		{name: "deep JSON", contents: strings.Repeat(`{"a":`, 1000), expected: "error: 100 levels"},
		{name: "old Excel", contents: "\xd0\xcf\x11\xe0\xa1", expected: "error: save it as plain xlsx"},
	})
}

// repeatingReader repeats its text without end.
type repeatingReader struct {
	text   string
	offset int
}

func (r *repeatingReader) Read(p []byte) (int, error) {
	n := copy(p, r.text[r.offset:])
	r.offset = (r.offset + n) % len(r.text)
	return n, nil
}

func TestLimitsStopUnboundedInput(t *testing.T) {
	newInfiniteReader := func(start, text string) io.Reader {
		return io.MultiReader(strings.NewReader(start), &repeatingReader{text: strings.Repeat(text, 1+4096/len(text))})
	}
	var subjects strings.Builder
	for i := range raw.MaxSubjects + 1 {
		fmt.Fprintf(&subjects, "s%d,1\n", i)
	}
	for expected, stdin := range map[string]io.Reader{
		"line 2...limit of 64 MB":  newInfiniteReader("value\n", "1"),
		"none closes it":           newInfiniteReader("value\n\"", "1234567890123456789\n"),
		"more than 200000 columns": strings.NewReader(strings.Repeat("a,", raw.MaxColumns) + "a\n1,2\n"),
		"200000 subjects":          strings.NewReader("subject,value\n" + subjects.String()),
		"unpacks to more than":     newInfiniteReader(compressGzip("value\n"), compressGzip(strings.Repeat(strings.Repeat(" ", 1<<16)+"\n", 100))),
	} {
		checkResult(
			t,
			expected,
			formatData(ReadSubjects(t.Context(), []string{"-"}, table.Options{Stdin: stdin}, schema.Layout{})),
			"error: "+expected,
		)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := ReadSubjects(
		ctx,
		[]string{"-"},
		table.Options{Stdin: newInfiniteReader("value\n", "1\n")},
		schema.Layout{},
	)
	if !errors.Is(err, context.Canceled) {
		t.Errorf("after cancellation: %v", err)
	}
}

func TestAllocationsAreIndependentOfRowCount(t *testing.T) {
	countAllocations := func(rows int) float64 {
		contents := "subject,group,rt\n" + strings.Repeat("s1,\"x\",0.25\ns2,\"y\",NA\ns1,\"x\",12\n", rows/3)
		return testing.AllocsPerRun(
			2,
			func() {
				requireValue(readText(t, contents, table.Options{}, schema.Layout{Attributes: []string{"group"}}))
			},
		)
	}
	smallInputCount := countAllocations(30_000)
	largeInputCount := countAllocations(300_000)
	if largeInputCount > smallInputCount+100 {
		t.Errorf("%v allocations for 30,000 rows, and %v for 300,000", smallInputCount, largeInputCount)
	}
}

func TestFastNumberParserMatchesStrconv(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	assigned := 0
	const n = 300_000
	for i := range n {
		x := rng.NormFloat64() * math.Pow10(rng.IntN(9)-4)
		text := strconv.FormatFloat(x, "fge"[i%3], rng.IntN(19)-1, 64)
		if i%5 == 0 { // at or near a rounding tie
			text = fmt.Sprintf("%d.%s", 1<<52+rng.Uint64N(1<<52), []string{"5", "50", "499", "501"}[rng.IntN(4)])
		}
		actual, length := numeral.ScanPlain([]byte(text+strings.Repeat(",", 20*(i%2))), '.')
		if length == len(text) {
			assigned++
			if math.Float64bits(actual) != math.Float64bits(requireValue(strconv.ParseFloat(text, 64))) {
				t.Fatalf("%s was read as %v", text, actual)
			}
		}
	}
	if assigned < n*8/10 {
		t.Errorf("only %d of %d numbers took the fast path", assigned, n)
	}
}
