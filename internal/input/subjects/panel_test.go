package subjects

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"strconv"
	"strings"
	"testing"

	"github.com/dirigo/dirigo/internal/input/format/fcs"
	"github.com/dirigo/dirigo/internal/input/gating"
	"github.com/dirigo/dirigo/internal/input/schema"
	"github.com/dirigo/dirigo/internal/input/table"
	"github.com/dirigo/dirigo/internal/testutil"
	"github.com/dirigo/dirigo/panel"
)

var allChannels = []string{schema.AllChannels}

// newRangeGate returns the gate minimum <= channel.
func newRangeGate(channel, compensation string, minimum float64) *gating.Gate {
	text := fmt.Sprintf(`<Gating-ML xmlns="http://www.isac-net.org/std/Gating-ML/v2.0/gating"><RectangleGate id="g">`+
		`<dimension compensation-ref="%s" min="%g"><fcs-dimension name="%s"/></dimension></RectangleGate></Gating-ML>`,
		compensation, minimum, channel)
	return requireValue(requireValue(gating.Parse(strings.NewReader(text))).SelectGate("g"))
}

// writePanelFiles writes the files 0.csv, 1.csv and so on, and returns their directory.
func writePanelFiles(t *testing.T, contents ...string) string {
	t.Helper()
	directory := t.TempDir()
	for i, text := range contents {
		requireNoError(t, os.WriteFile(filepath.Join(directory, strconv.Itoa(i)+".csv"), []byte(text), 0o666))
	}
	return directory
}

func formatPanel(data *Data, err error) string {
	if err != nil {
		return err.Error()
	}
	text := fmt.Sprint(data.Panel.Channels)
	for _, s := range data.Panel.Subjects[0] {
		text += fmt.Sprintf(" %s:%d:%v", s.Name, s.Events.GetCount(), s.Events.GetMissing())
	}
	return text
}

func TestReadPanel(t *testing.T) {
	const rows = "subject,Time,event_number,x,y,role\na,0.1,5,1.5,2,r\na,0.2,7,NA,3,r\nb,0.3,9,2.5,4,r\n"
	for _, c := range []struct {
		files, channels []string
		where           []table.Condition
		expected        string
	}{
		{[]string{rows}, allChannels, nil, "[x y] a:1:map[NA:1] b:1:map[]"},
		{[]string{rows + "a,0.4,11,7,8,r\nb,0.5,13,1,2,r\n"}, allChannels, nil, "[x y] a:2:map[NA:1] b:2:map[]"},
		{[]string{rows}, []string{"y", "2"}, nil, "[y Time] a:2:map[] b:1:map[]"},
		{[]string{rows}, allChannels, []table.Condition{{Column: "y", Operator: ">", Value: "3"}}, "[x y] b:1:map[]"},
		{[]string{rows}, []string{"x", "X"}, nil, `the channel "x" is named twice`},
		{[]string{rows + "c,0.4,11,,5,r\n"}, allChannels, nil, `the subject "c" has no value in the channel "x"`},
		{[]string{rows + ",0.4,11,1,5,r\n"}, allChannels, nil, "the row has a value but no subject"},
		{[]string{rows + "c,0.4,11,inf,5,r\n"}, allChannels, nil, `row 5, column "x": "inf" is not within`},
		{[]string{"x,y\n2,3\n", "y,x\n4,5\n", "x,y\n"}, allChannels, nil, "[x y] 0:1:map[] 1:1:map[] 2:0:map[]"},
		{[]string{"x,y\n2,3\n", "x,z\n4,5\n"}, []string{"x", "y"}, nil, `the subject "1" has no channel "y"`},
		{[]string{"x,y\n2,3\n", "x,y,z\n4,5,6\n"}, allChannels, nil, `0.csv has no channel "z"`},
		{[]string{buildFCS(fcsFloats, []float32{1, 2, 3, 4})}, allChannels, nil, "[CD4/CD8 FL2-A] 0:2:map[]"},
		{
			[]string{buildFCS(fcsFloats, []float32{1, 2, 3, 4}), buildFCS(fcsFloats+"$P1S/CD3/", []float32{1, 2, 3, 4})},
			[]string{"FL2-A", "FL1-A"}, nil, `has the marker ($PnS) "CD3"`,
		},
	} {
		actual := formatPanel(ReadSubjects(t.Context(), []string{writePanelFiles(t, c.files...)},
			table.Options{Where: c.where}, schema.Layout{Channels: c.channels}))
		if !strings.Contains(actual, c.expected) {
			t.Errorf("got %s, expected %s", actual, c.expected)
		}
	}
}

// The events have more rows than a panel's sample, so the fit reads the files again. Subject a spans two files.
func TestRereadFilesEqualStandardInput(t *testing.T) {
	const header, rowCount = "subject,keep,x,y\n", 30_000
	rng := rand.New(rand.NewPCG(1, 2))
	var files []string
	var combined strings.Builder
	for _, subject := range []string{"a", "b", "a"} {
		var rows strings.Builder
		for i := range rowCount {
			fmt.Fprintf(
				&rows,
				"%s,%t,%.4f,%.4f\n",
				subject,
				i%10 != 0,
				rng.NormFloat64(),
				rng.NormFloat64()+float64(8*(i%2)),
			)
		}
		rows.WriteString(subject + ",true,1,NA\n")
		files = append(files, header+rows.String())
		combined.WriteString(rows.String())
	}
	directory := writePanelFiles(t, files...)
	layout := schema.Layout{Subject: []string{"subject"}, Channels: allChannels, Gate: newRangeGate("x", "FCS", -1)}
	opts := table.Options{
		Where: []table.Condition{{Column: "keep", Value: "true"}},
		Stdin: strings.NewReader(header + combined.String()),
	}
	fromFiles := requireValue(ReadSubjects(t.Context(), []string{directory}, opts, layout))
	fromStdin := requireValue(ReadSubjects(t.Context(), []string{"-"}, opts, layout))
	if formatPanel(fromFiles, nil) != formatPanel(fromStdin, nil) ||
		!reflect.DeepEqual(fromFiles.Gate, fromStdin.Gate) {
		t.Fatalf(
			"got %s from files, and %s from standard input",
			formatPanel(fromFiles, nil),
			formatPanel(fromStdin, nil),
		)
	}
	fitOptions := panel.Options{NoDensities: true}
	actual := requireValue(panel.Fit(t.Context(), fromFiles.Panel.Channels, fromFiles.Panel.Subjects[0], fitOptions))
	expected := requireValue(panel.Fit(t.Context(), fromStdin.Panel.Channels, fromStdin.Panel.Subjects[0], fitOptions))
	if !reflect.DeepEqual(actual.Populations, expected.Populations) {
		t.Errorf("got %v, expected %v", actual.Populations, expected.Populations)
	}
	requireNoError(t, os.Remove(filepath.Join(directory, "1.csv")))
	_, err := actual.Model.Score(t.Context(), fromFiles.Panel.Subjects[0], panel.ScoreOptions{})
	if err == nil {
		t.Error("scoring succeeded without 1.csv, so its events were retained")
	}
}

// The matrix makes the compensated FL1-A equal to (FL1-A - 0.25 FL2-A) / 0.875: 0 and 8 for these events.
func TestGateCompensationIsIndependentOfOptions(t *testing.T) {
	directory := writePanelFiles(t, buildFCS(fcsFloats, []float32{10, 40, 8, 4}))
	for _, opts := range []fcs.Options{{}, {Uncompensated: true}, {Stored: true}} {
		for compensation, expected := range map[string]int{"FCS": 1, "uncompensated": 2} {
			layout := schema.Layout{Value: "FL2-A", Gate: newRangeGate("FL1-A", compensation, 5)}
			data := requireValue(ReadSubjects(t.Context(), []string{directory}, table.Options{FCS: opts}, layout))
			count := data.Gate.Subjects[0]
			if count.Before != 2 || count.After != expected ||
				data.Cohorts[0].Subjects[0].Sample.N() != float64(expected) {
				t.Errorf("%+v, %s: got %+v, expected %d of 2", opts, compensation, count, expected)
			}
		}
	}
}

func TestReaderMatchesComplianceCounts(t *testing.T) {
	directory := testutil.GetSharedPath(t, "data/raw/gating-ml")
	lines := strings.Fields(string(requireValue(os.ReadFile(filepath.Join(directory, "expected-counts.csv")))))
	for _, line := range lines[1:] {
		fields := strings.Split(line, ",")
		gate := requireValue(table.ReadGate(t.Context(), filepath.Join(directory, "gml_all_gates.xml"), fields[0]))
		data := requireValue(ReadSubjects(t.Context(), []string{filepath.Join(directory, "data1.fcs")}, table.Options{},
			schema.Layout{Value: "FSC-H", Gate: gate}))
		if strconv.Itoa(data.Gate.Subjects[0].After) != fields[1] {
			t.Errorf("%s: got %+v, expected %s", fields[0], data.Gate.Subjects[0], fields[1])
		}
	}
}
