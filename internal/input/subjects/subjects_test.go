package subjects

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/dirigo/dirigo/internal/input/option"
	"github.com/dirigo/dirigo/internal/input/raw"
	"github.com/dirigo/dirigo/internal/input/schema"
	"github.com/dirigo/dirigo/internal/input/table"
)

func TestLongTables(t *testing.T) {
	const study = "who,arm,day,rt\na,x,1,3\nb,y,1,NA\na,x,2,-1\nb,y,2,999.0\na,x,1,\nb,y,1,miss\n"
	who := []string{"who"}
	miss := table.Options{Missing: []string{"miss"}}
	checkCases(t, []readCase{
		{
			"codes",
			study,
			"a: 3 -1=1 empty=1; b: 999=1 NA=1 miss=1",
			table.Options{Missing: []string{"-1", "999", "miss"}},
			schema.Layout{Subject: who, Value: "rt"},
		},
		{
			"timeouts",
			study,
			"a: 3 900..+Infx2; b: 999 900..+Inf NA=1",
			table.Options{},
			schema.Layout{
				Subject:     who,
				Value:       "rt",
				Timeout:     []string{"-1", "empty", "MISS"},
				CensorAbove: new(900.0),
			},
		},
		{"split and keep", study, "1/a[x]: 3 empty=1; 1/b[y]: NA=1 miss=1 | 2/a[x]: -1; 2/b[y]: 999", miss,
			schema.Layout{Subject: who, By: []string{"day"}, Attributes: []string{"arm"}}},
		{
			"keep varies",
			study,
			`error: row 4, column "day"...subject "a"`,
			miss,
			schema.Layout{Subject: who, Value: "rt", Attributes: []string{"day"}},
		},
		{
			"two columns name it",
			study,
			"who=a,day=2: -1; who=b,day=2: 999",
			table.Options{Where: []table.Condition{{Column: "day", Value: "1", Not: true}}},
			schema.Layout{Subject: []string{"who,day"}, Value: "rt"},
		},
		{
			"alternatives",
			"subject,rt\na,1\nb,2\nc,3\n",
			"a: 1; c: 3",
			table.Options{Where: []table.Condition{{Column: "subject", Value: "a"}, {Column: "subject", Value: "c"}}},
			schema.Layout{},
		},
		{
			"no row passes",
			study,
			`error: --where leaves nothing..."x", "y"`,
			table.Options{Where: []table.Condition{{Column: "arm", Value: "z"}}},
			schema.Layout{Subject: who, Value: "rt"},
		},
		{
			name:     "two channels",
			contents: "subject,channel,value\n" + strings.Repeat("a,x,1\n", 2000) + "a,y,2\n",
			expected: `error: row 2002..."x" and "y"...--by "channel"`,
		},
		{
			name:     "pooled on request",
			contents: "subject,channel,value\na,x,1\na,y,2\n",
			layout:   schema.Layout{Ignore: []string{"channel"}},
			expected: "a: 1 2",
		},
		{
			name:     "labels stay text",
			contents: "subject,value\n01:01,1\n9.3,2\n9.30,3\n007,4\n7,5\nNA,6\n",
			expected: "01:01: 1; 9.3: 2; 9.30: 3; 007: 4; 7: 5; NA: 6",
		},
		{
			name:     "a subject called total",
			contents: "subject,value\ntotal,1\na,2\ntotal,3\n",
			expected: "total: 1 3; a: 2",
		},
		{
			name:     "references by name",
			contents: "who,x\na,1\na,2\nb,3\n",
			layout:   schema.Layout{Attributes: []string{"who"}},
			expected: "a[a]: 1 2; b[b]: 3",
		},
		{
			name:     "trials are not values",
			contents: "participant,trial,rt\n1,1,300\n1,2,310\n2,1,320\n",
			expected: "1: 300 310; 2: 320",
		},
		{name: "words are not subjects", contents: "word,rt\nowl,300\nmole,310\n", expected: "stdin: 300 310"},
		{
			name:     "no subject",
			contents: study,
			opts:     miss,
			layout:   schema.Layout{Subject: []string{schema.None}, Value: "rt"},
			expected: "stdin: -1 3 999 NA=1 empty=1 miss=1",
		},
		{
			name:     "nested JSON",
			contents: `{"tags":{"host":"a"},"ms":1}{"tags":{"host":"a"},"ms":null}{"tags":{"host":"b"}}`,
			layout:   schema.Layout{Subject: []string{"tags.host"}},
			expected: "a: 1 null=1; b: empty=1",
		},
	})
}

func TestFilterWarnsOfCaseMismatch(t *testing.T) {
	data := requireValue(
		readText(
			t,
			"subject,arm,value\na,ill,1\nb,Ill,2\nc,well,3\n",
			table.Options{Where: []table.Condition{{Column: "arm", Value: "ill"}}},
			schema.Layout{},
		),
	)
	checkResult(t, "kept", formatData(data, nil), "a: 1")
	if len(data.Warnings) != 1 || !strings.Contains(data.Warnings[0], `--where "arm=Ill"`) {
		t.Errorf("the warnings are %q", data.Warnings)
	}
}

func TestAmbiguousInputErrorListsCandidates(t *testing.T) {
	for _, c := range []struct {
		contents   string
		option     option.Name
		candidates []string
	}{
		{"subject,fsc,ssc\na,1.5,2\na,3,4\n", option.Value, []string{"fsc", "ssc"}},
		{"cage,arm,value\na,x,1\na,x,2\nb,y,3\n", option.Subject, []string{"cage", "arm"}},
		{"cage,value\n11,1.5\n11,2\n12,3\n12,4\n", option.Subject, []string{"cage"}},
	} {
		var ambiguity *raw.AmbiguousInputError
		_, err := readText(t, c.contents, table.Options{}, schema.Layout{})
		if !errors.As(err, &ambiguity) || ambiguity.Option != c.option ||
			!slices.Equal(ambiguity.Candidates, c.candidates) {
			t.Errorf("%q: got %v, expected a choice of %s among %v", c.contents, err, c.option, c.candidates)
		}
	}
}

func TestWideTables(t *testing.T) {
	checkCases(t, []readCase{
		{
			name:     "ragged",
			contents: "trial,a,b,c\n1,1,2,\n2,,3,\n3,4,,\n4,NA\n",
			layout:   schema.Layout{Wide: true},
			expected: "a: 1 4 NA=1 empty=1; b: 2 3; c:",
		},
		{
			name:     "a numbered series",
			contents: "S1,S2,S3,S4,S5\n1,2,3,4,5\n",
			expected: "error: --wide...--row-per-subject",
		},
		{
			name:     "a bad cell",
			contents: "a,b\n1,2\n3,x\n4,5\n",
			layout:   schema.Layout{Wide: true},
			expected: `error: row 3, column "b"`,
		},
		{
			name:     "split",
			contents: "day,a,b\nx,1,2\nx,3,\ny,4,5\n",
			layout:   schema.Layout{Wide: true, By: []string{"day"}},
			expected: "x/a: 1 3; x/b: 2 | y/a: 4; y/b: 5",
		},
		{
			name:     "other columns",
			contents: "id,age,t1,t2,Mean\n17,40,1,3,2\n",
			layout:   schema.Layout{RowPerSubject: true, Ignore: []string{"age"}},
			expected: "17: 1 3",
		},
		{
			name:     "by name",
			contents: "a,b\n1,2\n",
			layout:   schema.Layout{Wide: true, Attributes: []string{"subject"}},
			expected: "a[a]: 1; b[b]: 2",
		},
		{
			name:     "histograms",
			contents: "lower,upper,a,b\n0,1,2,\n1,2,3,4\n",
			layout:   schema.Layout{Wide: true},
			expected: "a: 0..1x2 1..2x3; b: 1..2x4",
		},
		{
			name:     "row per subject",
			contents: "name,t1,t2,t3\na,1,,2\nb,3,,\n",
			layout:   schema.Layout{RowPerSubject: true},
			expected: "a: 1 2 empty=1; b: 3",
		},
		{
			name:     "unnamed row per subject",
			contents: "Some times\n\n5 5 6 7\n8 9 9 9\n",
			layout:   schema.Layout{RowPerSubject: true},
			expected: "row 3: 5x2 6 7; row 4: 8 9x3",
		},
	})
}

func TestHistograms(t *testing.T) {
	checkCases(t, []readCase{
		{
			name:     "open ends",
			contents: "lower,upper,count\n,1,2\n1,2,0\n2,3,4\n3,Inf,5\n",
			expected: "stdin: -Inf..1x2 2..3x4 3..+Infx5",
		},
		{
			name:     "counted values",
			contents: "subject,value,count\na,1,2\na,2,3\na,NA,4\na,1,1\n",
			expected: "a: 1x3 2x3 NA=4",
		},
		{name: "intervals alone", contents: "lower,upper\n1,2\n1,2\n3,3\n", expected: "stdin: 3 1..2x2"},
		{name: "backwards", contents: "lower,upper,count\n2,1,2\n", expected: "error: row 2...above the upper end"},
		{name: "negative", contents: "value,count\n1,2\n2,-1\n", expected: `error: row 3, column "count"`},
		{
			name:     "labels",
			contents: "rt,count\n<-5,1\n-5--1,2\n\"(0,0.5]\",3\n1 to 2,4\n2+,5\n",
			expected: "stdin: -Inf..-5 -5..-1x2 0..0.5x3 1..2x4 2..+Infx5",
		},
		{name: "centers", contents: "mid,count\n5,1\n15,2\n55,3\n", expected: "stdin: 0..10 10..20x2 50..60x3"},
		{
			name:     "open centers",
			contents: "mid,count\n5,1\n15,2\n25,3\n",
			layout:   schema.Layout{OpenEnds: true},
			expected: "stdin: -Inf..10 10..20x2 20..+Infx3",
		},
		{name: "log centers", contents: "mid,count\n2,1\n8,2\n32,3\n", expected: "stdin: 1..4 4..16x2 16..64x3"},
		{
			name:     "single center",
			contents: "subject,mid,count\na,5,1\na,15,2\nb,15,3\n",
			expected: "a: 0..10 10..20x2; b: 10..20x3",
		},
		{
			name:     "lower edges",
			contents: "x,count\n0,1\n10,2\n20,3\n",
			layout:   schema.Layout{Lower: "x"},
			expected: "stdin: 0..10 10..20x2 20..30x3",
		},
		{
			name:     "upper edges",
			contents: "x,count\n1,1\n2.5,2\n10,3\nInf,4\n",
			layout:   schema.Layout{Upper: "x"},
			expected: "stdin: -Inf..1 1..2.5x2 2.5..10x3 10..+Infx4",
		},
		{
			name:     "omitted bins or uneven widths",
			contents: "x,count\n0,1\n10,2\n40,3\n",
			layout:   schema.Layout{Lower: "x"},
			expected: "error: --bin-width 10...--bin-width gaps",
		},
		{
			name:     "omitted bins",
			contents: "x,count\n0,1\n10,2\n40,3\n",
			layout:   schema.Layout{Lower: "x", BinWidth: 10},
			expected: "stdin: 0..10 10..20x2 40..50x3",
		},
		{
			name:     "widths",
			contents: "x,count\n0,1\n10,2\n40,3\n",
			layout:   schema.Layout{Lower: "x", BinWidth: schema.WidthFromGaps},
			expected: "stdin: 0..10 10..40x2 40..+Infx3",
		},
		{name: "fractions", contents: "lower,upper,count\n0,1,0.25\n1,3,0.75\n", expected: "error: row 2...--n"},
		{name: "whole percentages", contents: "lower,upper,percent\n0,1,25\n1,3,75\n", expected: "error: --n"},
		{
			name:     "shares",
			contents: "lower,upper,percent\n0,1,25\n1,3,75\n",
			layout:   schema.Layout{N: "8"},
			expected: "stdin: 0..1x2 1..3x6",
		},
		{
			name:     "density",
			contents: "lower,upper,density\n0,1,0.5\n1,3,0.25\n",
			layout:   schema.Layout{N: "8"},
			expected: "stdin: 0..1x4 1..3x4",
		},
		{name: "n in a column", contents: "subject,size,h,cells\na,1,0.5,10\na,2,0.5,10\nb,1,7,4\n",
			layout: schema.Layout{Value: "size", Count: "h", N: "cells"}, expected: "a: 1x5 2x5; b: 1x4"},
		{
			name:     "weights",
			contents: "value,count\n1,0.5\n",
			layout:   schema.Layout{Heights: schema.Counts},
			expected: "stdin: 1x0.5",
		},
	})
}

func TestCountColumnInference(t *testing.T) {
	const channels = "a,0,7\na,1,0\na,2,0\na,3,0\na,4,0\na,5,0\na,6,0\na,7,2\n"
	const words = "subject,word,frequency,rt\na,owl,9,410\na,mole,2,380\na,cat,70,350\n"
	checkCases(t, []readCase{
		{name: "values that go up by one", contents: "subject,value,count\n" + channels, expected: "a: 0x7 7x2"},
		{
			name:     "channels or days",
			contents: "subject,x,count\n" + channels,
			expected: `error: --value "x" if the table is a histogram, or else --value "count"`,
		},
		{
			name:     "channels",
			contents: "subject,x,count\n" + channels,
			layout:   schema.Layout{Value: "x"},
			expected: "a: 0x7 7x2",
		},
		{
			name:     "days",
			contents: "subject,x,count\n" + channels,
			layout:   schema.Layout{Value: "count"},
			expected: "a: 0x6 2 7",
		},
		{name: "trials", contents: "subject,trial,count\n" + channels, expected: "a: 0x6 2 7"},
		{
			name:     "heights",
			contents: "subject,x,percent\n" + channels,
			layout:   schema.Layout{Value: "x"},
			expected: `error: --count "percent"`,
		},
		{name: "a table of frequencies", contents: "size,frequency\n3,2\n5,4\n9,1\n", expected: "stdin: 3x2 5x4 9"},
		{
			name:     "the frequencies of words",
			contents: words,
			layout:   schema.Layout{Value: "rt"},
			expected: "error: --count none",
		},
		{
			name:     "explicit Count none",
			contents: words,
			layout:   schema.Layout{Value: "rt", Count: schema.None},
			expected: "a: 350 380 410",
		},
		{
			name:     "beside a covariate",
			contents: "subject,age,value,count\na,40,3,2\na,40,5,4\na,40,9,1\n",
			expected: `error: --count "count"`,
		},
		{
			name:     "bins with an unusual name",
			contents: "a,b,hits\n0,2,5\n2,4,9\n4,6,3\n",
			layout:   schema.Layout{Lower: "a", Upper: "b"},
			expected: `error: --count with one of "hits"`,
		},
		{
			name:     "empty count column",
			contents: "lower,upper,count\n0,2,\n2,4,\n",
			expected: `error: row 2, column "count"...missing`,
		},
		{
			name:     "intervals with a covariate",
			contents: "a,b,age\n0,2,50\n1,4,90\n",
			layout:   schema.Layout{Lower: "a", Upper: "b"},
			expected: "stdin: 0..2 1..4",
		},
	})
}

func TestDirectoriesAndSampleSheets(t *testing.T) {
	root := writeTempFiles(
		t,
		"ill/p1.csv",
		"cond,rt\nx,1\ny,2\nx,3\n",
		"ill/p2.csv.gz",
		compressGzip("RT,cond\n4,x\n"),
		"well/c1.csv",
		"cond,rt\nx,5\n",
		"well/c2.csv",
		"cond,rt\n",
		"well/.hidden",
		"junk",
		"well/_SUCCESS",
		"",
		"README.md",
		"words",
		"sheet.csv",
		"File;Age group\np1.csv;old\np2;young\nC:\\data\\c1.csv;old\nc2;old\nc3;old\n",
	)
	sheet := filepath.Join(root, "sheet.csv")
	read := func(opts table.Options, layout schema.Layout, paths ...string) (*Data, error) {
		for i := range paths {
			paths[i] = filepath.Join(root, paths[i])
		}
		return ReadSubjects(t.Context(), paths, opts, layout)
	}
	data, err := read(
		table.Options{},
		schema.Layout{Samples: sheet, Attributes: []string{"age_group"}, By: []string{"folder"}},
		".",
	)
	checkResult(
		t,
		"joined",
		formatData(data, err),
		"ill/p1[old]: 1 2 3; ill/p2[young]: 4 | well/c1[old]: 5; well/c2[old]:",
	)
	warnings := strings.Join(data.Warnings, "\n")
	if !strings.Contains(warnings, "README.md") || !strings.Contains(warnings, `"c3"`) {
		t.Errorf("the warnings do not name the skipped file and the unused subject: %s", warnings)
	}
	checkResult(
		t,
		"filtered by the sheet",
		formatData(
			read(
				table.Options{Where: []table.Condition{{Column: "age group", Value: "young"}}},
				schema.Layout{Samples: sheet},
				"ill",
				"well",
			),
		),
		"p2: 4",
	)
	checkResult(
		t,
		"filtered to nothing",
		formatData(read(table.Options{Where: []table.Condition{{Column: "cond", Value: "y"}}}, schema.Layout{}, "ill")),
		"p1: 2; p2:",
	)
	checkResult(
		t,
		"twice",
		formatData(read(table.Options{}, schema.Layout{}, "ill", "ill/p1.csv")),
		"error: given twice",
	)
	checkResult(
		t,
		"absent",
		formatData(read(table.Options{}, schema.Layout{}, "nothing.csv")),
		"error: nothing.csv...no such file",
	)
	checkResult(
		t,
		"not in the sheet",
		formatData(
			readText(
				t,
				"subject,rt\np1,1\nq,2\n",
				table.Options{},
				schema.Layout{Samples: sheet, Attributes: []string{"age group"}},
			),
		),
		`error: "q" has no row in...sheet.csv`,
	)

	root = writeTempFiles(
		t,
		"a/t.csv",
		"value\n1\n",
		"b/t.csv",
		"value\n2\n",
		"parts/host=h1/0.csv",
		"value\n1\n",
		"parts/host=h1/1.csv",
		"value\n2\n",
	)
	checkResult(
		t,
		"one name in two directories",
		formatData(read(table.Options{}, schema.Layout{}, "a", "b")),
		"a/t: 1; b/t: 2",
	)
	checkResult(t, "partitions", formatData(read(table.Options{}, schema.Layout{}, "parts")), "h1: 1 2")
}
