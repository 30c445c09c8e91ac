package csv

import (
	"encoding/csv"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/dirigo/dirigo/internal/input/raw"
)

// FuzzCSVAgainstStandard checks that whatever encoding/csv accepts has the same cells here.
func FuzzCSVAgainstStandard(f *testing.F) {
	f.Add("a,\"b\"\"\n,c\",\n\n1, 2 ,\"\"\r\n3333333333333333333,4")
	f.Fuzz(func(t *testing.T, contents string) {
		standard := csv.NewReader(strings.NewReader(contents))
		standard.FieldsPerRecord = -1
		records, err := standard.ReadAll()
		if err != nil || strings.ContainsAny(strings.ReplaceAll(contents, "\r\n", ""), "\r\x00\ufeff") ||
			strings.ToValidUTF8(contents, "") != contents {
			t.Skip("the input is invalid for encoding/csv, or has bytes that the text decoder normalizes")
		}
		var expected, actual [][]string
		for _, record := range records {
			var r raw.Row
			for _, cell := range record {
				r.Cells = append(r.Cells, []byte(cell))
			}
			if !r.IsBlank() {
				expected = append(expected, r.GetStrings())
			}
		}
		text, err := raw.NewText("input", io.NopCloser(strings.NewReader(contents)), "", 64)
		if err != nil {
			t.Fatal(err)
		}
		src := &Reader{Text: text, Separator: ','}
		var r raw.Row
		for err = src.Next(&r); err == nil; err = src.Next(&r) {
			if !r.IsBlank() {
				actual = append(actual, r.GetStrings())
			}
		}
		if !errors.Is(err, io.EOF) || !slices.EqualFunc(actual, expected, slices.Equal) {
			t.Errorf("got %q and %v, expected %q", actual, err, expected)
		}
	})
}
