package panel

import (
	"compress/gzip"
	"encoding/csv"
	"os"
	"slices"
	"strconv"
	"testing"

	"github.com/dirigo/dirigo/density"
	"github.com/dirigo/dirigo/internal/testutil"
	"github.com/dirigo/dirigo/screen"
)

// readCohort reads a table whose first 4 columns are the subject and its attributes, and whose others are channels.
func readCohort(t *testing.T, name string) (channels []string, subjects []Subject) {
	t.Helper()
	const attributeCount = 4
	file, err := os.Open(testutil.GetSharedPath(t, "data/"+name))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = file.Close() })
	text, err := gzip.NewReader(file)
	if err != nil {
		t.Fatal(err)
	}
	records, err := csv.NewReader(text).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	header, rows, attributes := records[0], map[string][][]float64{}, map[string]map[string]string{}
	for _, record := range records[1:] {
		row := make([]float64, len(record)-attributeCount)
		for c := range row {
			row[c], err = strconv.ParseFloat(record[attributeCount+c], 64)
			if err != nil {
				t.Fatal(err)
			}
		}
		rows[record[0]] = append(rows[record[0]], row)
		attributes[record[0]] = map[string]string{header[1]: record[1], header[2]: record[2], header[3]: record[3]}
	}
	for name := range rows {
		subject := newSubject(t, name, header[attributeCount:], rows[name])
		subject.Attributes = attributes[name]
		subjects = append(subjects, subject)
	}
	return header[attributeCount:], subjects
}

func selectPValues(result *Result, isSelected func(SubjectResult) bool) (pValues []float64) {
	for _, s := range result.Subjects {
		if isSelected(s) {
			pValues = append(pValues, s.PValue)
		}
	}
	return pValues
}

func assertAUC(t *testing.T, patients, controls []float64, minAUC float64) {
	t.Helper()
	auc := 0.0
	for _, patient := range patients {
		for _, control := range controls {
			if patient < control {
				auc += 1 / float64(len(patients)*len(controls))
			}
		}
	}
	t.Logf("AUC %.3f", auc)
	if auc < minAUC {
		t.Errorf("the AUC is %.3f, expected at least %v", auc, minAUC)
	}
}

func TestRealCohortsOfTubes(t *testing.T) {
	_, subjects := readCohort(t, "tube-qc.csv.gz")
	for _, set := range []string{"fs1", "fs2"} {
		tubes := slices.DeleteFunc(slices.Clone(subjects), func(s Subject) bool { return s.Attributes["panel"] != set })
		for _, s := range fitSubjects(t, []string{"FS", "SS", "CD45"}, tubes, newOptions("")).Subjects {
			if (s.Verdict == screen.Unusual) != (s.Name == "fs2_tube5") {
				t.Errorf("%s is %s, with p = %.2g", s.Name, s.Verdict, s.PValue)
			}
		}
	}
}

func TestRealCohortsWithFewEvents(t *testing.T) {
	channels, subjects := readCohort(t, "covid-cd8.csv.gz")
	result := fitSubjects(t, channels, subjects, newOptions("CTR"))
	assertAUC(t, selectPValues(result, func(s SubjectResult) bool { return !s.Reference }),
		selectPValues(result, func(s SubjectResult) bool { return s.Reference }), 0.7)
}

func TestRealCohortsOfLeukemia(t *testing.T) {
	if !testutil.IsLongRun() {
		t.Skip("set DIRIGO_LONG=1")
	}
	channels, subjects := readCohort(t, "aml-tube6.csv.gz")
	opts := newOptions("")
	opts.Reference = func(s density.Subject) bool { return s.Attributes["role"] == "reference" }
	result := fitSubjects(t, channels, subjects, opts)
	healthy := selectPValues(
		result,
		func(s SubjectResult) bool { return !s.Reference && s.Attributes["label"] == "normal" },
	)
	assertAUC(
		t,
		selectPValues(result, func(s SubjectResult) bool { return s.Attributes["label"] == "aml" }),
		healthy,
		0.993,
	)
	count := len(healthy)
	alarmCount := len(slices.DeleteFunc(healthy, func(p float64) bool { return p > 0.05 }))
	t.Logf("%d of %d healthy subjects have p ≤ 0.05", alarmCount, count)
	testutil.AssertProportionAtMost(t, "false alarms", alarmCount, count, 0.05)
}
