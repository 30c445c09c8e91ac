package subjects

import (
	"encoding/json"
	"fmt"
)

// SavedOptions are the options that change which values a file yields. A model stores them in its labels, so that
// new files are read in the same way as its references. A nil field was not set.
type SavedOptions struct {
	Missing, Timeout []string
	StoredValues     *bool
	Windows          *SavedWindows
}

// SavedWindows are the Time and Every of a schema.Layout, and the Subject columns that the windows divide.
type SavedWindows struct {
	Time    string   `json:"time"`
	Every   string   `json:"every"`
	Subject []string `json:"subject,omitempty"`
}

// The label keys, which are part of the saved model format. Each label's value is JSON.
const (
	missingLabel      = "--missing"
	timeoutLabel      = "--timeout"
	storedValuesLabel = "--stored-values"
	windowsLabel      = "--time"
)

type savedField struct {
	label   string
	pointer any
}

func (o *SavedOptions) listFields() []savedField {
	return []savedField{
		{missingLabel, &o.Missing},
		{timeoutLabel, &o.Timeout},
		{storedValuesLabel, &o.StoredValues},
		{windowsLabel, &o.Windows},
	}
}

// AddToLabels stores the options that are set in a model's labels.
func (o *SavedOptions) AddToLabels(labels map[string]string) {
	for _, field := range o.listFields() {
		encoded, _ := json.Marshal(field.pointer) // strings and booleans cannot fail
		if string(encoded) != "null" {
			labels[field.label] = string(encoded)
		}
	}
}

// ParseSavedOptions returns the options that AddToLabels stored.
func ParseSavedOptions(labels map[string]string) (SavedOptions, error) {
	var saved SavedOptions
	for _, field := range saved.listFields() {
		if labels[field.label] == "" {
			continue
		}
		if err := json.Unmarshal([]byte(labels[field.label]), field.pointer); err != nil {
			return SavedOptions{}, fmt.Errorf("the model's %s is not valid: %w", field.label, err)
		}
	}
	return saved, nil
}
