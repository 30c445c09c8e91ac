package subjects

import (
	"maps"
	"slices"
	"testing"
)

func TestSavedOptionsLabelFormat(t *testing.T) {
	expected := map[string]string{"--missing": `["-1","a,b"]`, "--timeout": "[]", "--stored-values": "false"}
	saved, err := ParseSavedOptions(expected)
	requireNoError(t, err)
	actual := map[string]string{}
	saved.AddToLabels(actual)
	if !maps.Equal(actual, expected) || !slices.Equal(saved.Missing, []string{"-1", "a,b"}) {
		t.Errorf("got labels %v from %+v, expected %v", actual, saved, expected)
	}
	if _, err := ParseSavedOptions(map[string]string{"--stored-values": "x"}); err == nil {
		t.Error("an invalid label was accepted")
	}
}
