package screen

import (
	"compress/gzip"
	"os"
	"testing"
)

func TestFormat1ModelIsUncompensated(t *testing.T) {
	for name, expected := range map[string]string{"format-1": "false", "format-2": ""} {
		file, err := os.Open("testdata/" + name + ".dirigo.gz")
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = file.Close() })
		contents, err := gzip.NewReader(file)
		if err != nil {
			t.Fatal(err)
		}
		models, err := Load(contents)
		if err != nil {
			t.Fatal(err)
		}
		if models[0].Labels["--compensate"] != expected {
			t.Errorf("%s: got the labels %v, expected --compensate to be %q", name, models[0].Labels, expected)
		}
	}
}
