package subjects

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/dirigo/dirigo/internal/input/schema"
	"github.com/dirigo/dirigo/internal/input/table"
)

func TestSubjectsAcrossFiles(t *testing.T) {
	reusedID := []string{"1.csv", "subject,rt\na,1\n", "2.csv", "subject,rt\nb,2\n", "3.csv", "subject,rt\nb,3\n"}
	blocks := generateRows("who,rt", 24, func(i int) string { return fmt.Sprintf("w%d,%d", i/4, i%4) })
	aborted := []string{"1.csv", "subject,welcome\na,9\n", "2.csv", "subject,welcome,rt\nb,8,2\n"}
	for _, c := range []struct {
		name                      string
		files                     []string
		layout                    schema.Layout
		where                     []table.Condition
		expected, expectedWarning string
	}{
		{
			name:     "levels nested in files",
			files:    []string{"1.csv", "who,rt\na,1\nb,2\na,3\nb,4\n", "2.csv", "who,rt\nc,1\nd,2\nc,3\nd,4\n"},
			expected: `error: --subject with one of "who"`,
		},
		{
			name:     "levels shared by files",
			files:    []string{"1.csv", "arm,rt\na,1\nb,2\na,3\nb,4\n", "2.csv", "arm,rt\na,1\nb,2\na,3\nb,5\n"},
			expected: "1: 1 2 3 4; 2: 1 2 3 5",
		},
		{
			name:     "an identifier that varies past the preview",
			files:    []string{"1.csv", "WorkerId,rt\n" + strings.Repeat("a,1\n", 1500) + "b,2\n", "2.csv", "WorkerId,rt\na,1\n"},
			expected: `error: --subject with one of "WorkerId"`,
		},
		{
			name: "many blocks", expected: `error: --subject with one of "who"`,
			files: []string{"1.csv", blocks, "2.csv", blocks},
		},
		{name: "a reused identifier", files: reusedID, expected: `error: "b"...2.csv...3.csv...--subject "subject"`},
		{
			name: "merged on request", files: reusedID, layout: schema.Layout{Subject: []string{"subject"}},
			expected: "a: 1; b: 2 3", expectedWarning: `"b": the rows come from several files`,
		},
		{
			name: "an aborted session", files: aborted, layout: schema.Layout{Value: "rt"},
			expected: "a: empty=1; b: 2", expectedWarning: `no column "rt"`,
		},
		{name: "no file has the column", files: aborted, layout: schema.Layout{Value: "x"}, expected: `error: no column "x"`},
		{
			name:     "named by the sample sheet",
			files:    []string{"t1.csv", "rt\n1\n", "t2.csv", "rt\n2\n", "sheet.csv", "donor,visit,path\nd,pre,t1.csv\nd,post,t2.csv\n"},
			layout:   schema.Layout{Subject: []string{"donor"}, By: []string{"visit"}, Samples: "sheet.csv"},
			expected: "pre/d: 1 | post/d: 2",
		},
		{
			name:     "joined through a shared column",
			files:    []string{"all.csv", "well,rt\nA1,1\nA2,2\nA3,3\n", "sheet.csv", "donor,well\nd,A1\nd,A2\ne,A3\n"},
			layout:   schema.Layout{Subject: []string{"donor"}, Samples: "sheet.csv"},
			expected: "d: 1 2; e: 3",
		},
		{
			name: "percent-encoded partitions",
			files: []string{
				"host=a%2Fb/0.csv", "x\n1\n", "host=c%20d/0.csv", "x\n2\n", "host=5%/0.csv", "x\n3\n",
				"host=__HIVE_DEFAULT_PARTITION__/0.csv", "x\n4\n",
			},
			where:    []table.Condition{{Column: "host", Value: "c d", Not: true}, {Column: "host", Value: "null", Not: true}},
			expected: "5%: 3; a/b: 1",
		},
		{name: "a null partition", files: []string{"host=__HIVE_DEFAULT_PARTITION__/0.csv", "x\n4\n"}, expected: "error: no subject"},
		{name: "a null subject", files: []string{"1.json", `{"host": "a", "x": 1}{"host": null, "x": 2}`}, expected: "error: no subject"},
		{name: "a subject called NA", files: []string{"1.csv", "host,x\nNA,1\nEU,2\n"}, expected: "NA: 1; EU: 2", expectedWarning: `"NA"`},
	} {
		root := writeTempFiles(t, c.files...)
		if c.layout.Samples != "" {
			c.layout.Samples = filepath.Join(root, c.layout.Samples)
		}
		data, err := ReadSubjects(t.Context(), []string{root}, table.Options{Where: c.where}, c.layout)
		checkResult(t, c.name, formatData(data, err), c.expected)
		if err != nil {
			continue
		}
		warnings := strings.Join(data.Warnings, "\n")
		if !strings.Contains(warnings, c.expectedWarning) || c.expectedWarning == "" && warnings != "" {
			t.Errorf("%s: the warnings are %q, expected %q", c.name, warnings, c.expectedWarning)
		}
	}
}
