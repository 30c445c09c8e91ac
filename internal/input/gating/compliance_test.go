package gating

import (
	"bytes"
	"encoding/csv"
	"errors"
	"io"
	"os"
	"slices"
	"strconv"
	"testing"

	"github.com/dirigo/dirigo/internal/input/format/fcs"
	"github.com/dirigo/dirigo/internal/input/raw"
	"github.com/dirigo/dirigo/internal/testutil"
)

func readComplianceFile(t *testing.T, name string) io.Reader {
	t.Helper()
	data, err := os.ReadFile(testutil.GetSharedPath(t, "data/raw/gating-ml/"+name))
	requireNoError(t, err)
	return bytes.NewReader(data)
}

func TestComplianceCounts(t *testing.T) {
	file, err := Parse(readComplianceFile(t, "gml_all_gates.xml"))
	requireNoError(t, err)
	records, err := csv.NewReader(readComplianceFile(t, "expected-counts.csv")).ReadAll()
	requireNoError(t, err)
	if len(records[1:]) != 49 || len(file.ListGates()) != 49 {
		t.Fatalf("%d counts and %d gates; expected 49 of each", len(records[1:]), len(file.ListGates()))
	}
	sets, err := fcs.ListDataSets("data1.fcs", readComplianceFile(t, "data1.fcs"))
	requireNoError(t, err)
	reader, err := sets[0].OpenEvents(fcs.Options{})
	requireNoError(t, err)
	var events [][]float64
	var row raw.Row
	for err = reader.Next(&row); !errors.Is(err, io.EOF); err = reader.Next(&row) {
		requireNoError(t, err)
		events = append(events, slices.Clone(row.Numbers))
	}
	names, aliases := reader.GetChannelNames()
	for _, record := range records[1:] {
		gate, err := file.SelectGate(record[0])
		requireNoError(t, err)
		for _, gate := range []*Gate{gate, roundTripGate(t, gate)} {
			filter, err := gate.Bind(names, aliases, nil)
			requireNoError(t, err)
			eventCount := 0
			for _, event := range events {
				if filter.ContainsEvent(event) {
					eventCount++
				}
			}
			if strconv.Itoa(eventCount) != record[1] {
				t.Errorf("%s has %d events; expected %s", record[0], eventCount, record[1])
			}
		}
	}
}
