package jsonout

import (
	"bytes"
	"encoding/json"
	"io"

	"github.com/dirigo/dirigo/internal/analysis"
)

// Gate is the JSON of a gate's counts.
type Gate struct {
	Population string          `json:"population"`
	Subjects   []gateCountJSON `json:"subjects"`
}

type gateCountJSON struct {
	Subject string `json:"subject"`
	Group   string `json:"group,omitempty"`
	Before  int    `json:"events_before"`
	After   int    `json:"events_after"`
}

// NewGate returns the JSON of counts, or nil if counts is nil.
func NewGate(counts *analysis.GateCounts) *Gate {
	if counts == nil {
		return nil
	}
	gate := &Gate{Population: counts.Population}
	for _, count := range counts.Subjects {
		gate.Subjects = append(gate.Subjects, gateCountJSON(count))
	}
	return gate
}

// WriteWithGate writes the non-empty object of writeObject, with the member "gate" added.
func WriteWithGate(w io.Writer, counts *analysis.GateCounts, writeObject func(io.Writer) error) error {
	var object bytes.Buffer
	if err := writeObject(&object); err != nil {
		return err
	}
	gate, err := json.Marshal(NewGate(counts))
	if err != nil {
		return err
	}
	_, err = w.Write(bytes.Replace(object.Bytes(), []byte("{"), []byte(`{"gate":`+string(gate)+","), 1))
	return err
}
