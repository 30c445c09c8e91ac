package dataset

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func writeTableFile(t *testing.T, contents string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "table.csv")
	if err := os.WriteFile(path, []byte(contents), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestReadSubjectsAppliesOptions(t *testing.T) {
	path := writeTableFile(t, "who,arm,day,rt\na,x,1,300\na,x,1,-1\nb,y,2,400\nc,z,2,500\nd,Z,2,1\n")
	data, err := ReadSubjects(t.Context(), []string{path}, SubjectOptions{
		Where:       []string{"arm=x", "arm=y", "arm=Z", "who!=d"},
		Subject:     []string{"who"},
		Value:       "rt",
		By:          []string{"day"},
		Attributes:  []string{"arm"},
		Timeout:     []string{"-1"},
		CensorAbove: new(900.0),
	})
	if err != nil {
		t.Fatal(err)
	}
	var actual []string
	for _, cohort := range data.Cohorts {
		for _, s := range cohort.Subjects {
			actual = append(
				actual,
				fmt.Sprintf("%s %s %s %g", cohort.Values[0], s.Name, s.Attributes["arm"], s.Sample.N()),
			)
		}
	}
	expected := []string{"1 a x 2", "2 b y 1"}
	if !slices.Equal(actual, expected) {
		t.Errorf("got %q, expected %q", actual, expected)
	}
	if len(data.Warnings) != 1 || !strings.Contains(data.Warnings[0], `option Where = "arm=z"`) {
		t.Errorf("warnings = %q, expected one that names option Where", data.Warnings)
	}
}

func TestReadSubjectsReturnsAmbiguousInputError(t *testing.T) {
	_, err := ReadSubjects(t.Context(), []string{writeTableFile(t, "subject,fsc,ssc\na,1.5,2\n")}, SubjectOptions{})
	ambiguity, ok := errors.AsType[*AmbiguousInputError](err)
	if !ok || ambiguity.Option != "Value" || !slices.Equal(ambiguity.Candidates, []string{"fsc", "ssc"}) {
		t.Fatalf("got %#v, expected an ambiguity of Value between fsc and ssc", err)
	}
	if !strings.Contains(err.Error(), "option Value") {
		t.Errorf("the message %q does not name option Value", err)
	}
}

func TestReadSubjectsRejectsMissingCode(t *testing.T) {
	contents := "rt\n-1\n"
	for i := range 20 {
		contents += fmt.Sprintln(300 + 7*i)
	}
	paths := []string{writeTableFile(t, contents)}
	_, err := ReadSubjects(t.Context(), paths, SubjectOptions{})
	if err == nil || !strings.Contains(err.Error(), "option Missing = -1") {
		t.Errorf("got %v, expected an error that suggests option Missing", err)
	}
	data, err := ReadSubjects(t.Context(), paths, SubjectOptions{Missing: []string{None}})
	if err != nil || !strings.HasPrefix(data.Summary, "read 1 subject and 21 values") {
		t.Errorf("got %+v and %v, expected 21 values", data, err)
	}
}

func TestReadSubjectsReturnsInstrumentWindow(t *testing.T) {
	path := writeTableFile(t, "[common]\n[#Bindiam]\n2\n3\n4\n[#Binheight]\n4\n5\n")
	data, err := ReadSubjects(t.Context(), []string{path}, SubjectOptions{})
	if err != nil || *data.Limits.TruncateBelow != 2 || *data.Limits.TruncateAbove != 4 {
		t.Errorf("got %+v and %v, expected truncation to [2, 4]", data, err)
	}
}

func TestReadSubjectsRejectsInvalidOptions(t *testing.T) {
	path := writeTableFile(t, "value\n1\n")
	for name, opts := range map[string]SubjectOptions{
		"Decimal":      {TableOptions: TableOptions{Decimal: "x"}},
		"HeaderRow":    {TableOptions: TableOptions{HeaderRow: -1}},
		"Separator":    {TableOptions: TableOptions{Separator: '"'}},
		"Where":        {TableOptions: TableOptions{Where: []string{"a"}}},
		"BinWidth":     {BinWidth: -2},
		"StoredValues": {Compensate: true, StoredValues: true},
		"CensorAbove":  {Timeout: []string{"-1"}},
		"Heights":      {Heights: "x"},
	} {
		if _, err := ReadSubjects(
			t.Context(),
			[]string{path},
			opts,
		); err == nil ||
			!strings.Contains(err.Error(), name) {
			t.Errorf("got %v, expected an error that names %s", err, name)
		}
	}
}

func TestReadCountsGroupsLongTable(t *testing.T) {
	path := writeTableFile(t, "year,site,tree,n\n1,a,oak,2\n1,a,ash,3\n1,b,oak,NA\n2,a,elm,4\n")
	opts := CountOptions{Sample: "site", Category: "tree", By: []string{"year"}}
	if _, err := ReadCounts(
		t.Context(),
		path,
		opts,
	); err == nil ||
		!strings.Contains(err.Error(), "option Incomplete = drop") {
		t.Errorf("got %v, expected an error that suggests option Incomplete", err)
	}
	opts.Incomplete = "drop"
	data, err := ReadCounts(t.Context(), path, opts)
	const expected = "[{1 [a] [oak ash] [[2 3]] false} {2 [a] [elm] [[4]] false}]"
	if err != nil || fmt.Sprint(data.Groups) != expected || len(data.Warnings) != 1 {
		t.Errorf("got %+v and %v, expected %s and one warning", data, err, expected)
	}
}

func TestModelPackagesDoNotLinkReaders(t *testing.T) {
	output, err := exec.CommandContext(t.Context(), "go", "list", "-deps", "../screen", "../simplex").Output()
	if err != nil {
		t.Fatal(err)
	}
	for dependency := range strings.FieldsSeq(string(output)) {
		if strings.HasSuffix(dependency, "dirigo/dataset") || strings.Contains(dependency, "dirigo/internal/input") {
			t.Errorf("screen or simplex imports %s", dependency)
		}
	}
}
