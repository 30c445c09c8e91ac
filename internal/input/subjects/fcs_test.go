package subjects

import (
	"encoding/binary"
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/dirigo/dirigo/internal/input/format/fcs"
	"github.com/dirigo/dirigo/internal/input/schema"
	"github.com/dirigo/dirigo/internal/input/table"
)

const fcsHeaderLength = 58

// buildFCS returns an FCS 3.1 file. Later keywords override earlier ones.
func buildFCS(keywords string, data any) string {
	events := requireValue(binary.Append(nil, binary.LittleEndian, data))
	text := "/$BYTEORD/1,2,3,4/$MODE/L/$PAR/2/$P1N/FL1-A/$P1S/CD4//CD8/$P2N/FL2-A/$P1R/1024/$P2R/1024/" + keywords
	begin := fcsHeaderLength + len(text) + len("$BEGINDATA/00000000/$ENDDATA/00000000/")
	text += fmt.Sprintf("$BEGINDATA/%08d/$ENDDATA/%08d/", begin, begin+len(events)-1)
	return fmt.Sprintf("FCS3.1    %8d%8d%8d%8d%8d%8d", fcsHeaderLength, begin-1, 0, 0, 0, 0) + text + string(events)
}

const (
	fcsIntegers = "$DATATYPE/I/$P1B/16/$P2B/16/$P1E/4,0/$P2E/0,0/$P2G/2/$TOT/3/"
	fcsFloats   = "$DATATYPE/F/$P1B/32/$P2B/32/$P1E/4,1/$TOT/2/$SPILLOVER/2,FL2-A,FL1-A,1,0.25,0.5,1/"
)

func TestFCS(t *testing.T) {
	integers := []uint16{0, 10, 0x8000 | 512, 1023, 1023, 0}
	// The true events (100, 8) and (0, 40), as the matrix mixes them.
	floats := []float32{102, 58, 10, 40}
	first := schema.Layout{Value: "cd4/cd8"}
	second := schema.Layout{Value: "FL2-A"}
	checkCases(t, []readCase{
		{
			name:     "log, masked and saturated",
			contents: buildFCS(fcsIntegers, integers),
			layout:   first,
			expected: "stdin: 100 -Inf..1 9910.458562..+Inf",
		},
		{
			name:     "gain",
			contents: compressGzip(buildFCS(fcsIntegers, integers)),
			layout:   second,
			expected: "stdin: 0 5 511.5..+Inf",
		},
		{
			name:     "stored",
			contents: buildFCS(fcsIntegers, integers),
			opts:     table.Options{FCS: fcs.Options{Stored: true}},
			layout:   first,
			expected: "stdin: 512 -Inf..0 1023..+Inf",
		},
		{
			name:     "floats are linear",
			contents: buildFCS(fcsFloats, floats),
			opts:     table.Options{FCS: fcs.Options{Uncompensated: true}},
			layout:   first,
			expected: "stdin: 10 102",
		},
		{
			name:     "compensated",
			contents: buildFCS(fcsFloats, floats),
			opts:     table.Options{FCS: fcs.Options{Compensate: true}},
			layout:   second,
			expected: "stdin: 8 40",
		},
		{
			name:     "doubles",
			contents: buildFCS("$DATATYPE/D/$P1B/64/$P2B/64/", []float64{0.1, 2}),
			layout:   first,
			expected: "stdin: 0.1",
		},
		{
			name:     "ASCII",
			contents: buildFCS("$DATATYPE/A/$P1B/3/$P2B/2/", []byte(" 1234005 6")),
			layout:   first,
			expected: "stdin: 5 12",
		},
		{
			name:     "no channel",
			contents: buildFCS(fcsFloats, floats),
			expected: `error: which channel..."FL1-A (CD4/CD8)", "FL2-A"`,
		},
		{
			name:     "no matrix",
			contents: buildFCS(fcsIntegers, integers),
			opts:     table.Options{FCS: fcs.Options{Compensate: true}},
			layout:   first,
			expected: "error: $SPILLOVER",
		},
		{
			name:     "singular",
			contents: buildFCS(fcsFloats+"$SPILLOVER/2,FL1-A,FL2-A,1,1,1,1/", floats),
			opts:     table.Options{FCS: fcs.Options{Compensate: true}},
			layout:   first,
			expected: "error: no inverse",
		},
		{
			name:     "truncated",
			contents: strings.TrimSuffix(buildFCS(fcsIntegers, integers), "\x00\x00"),
			layout:   first,
			expected: "error: $TOT is 3...after 2 events",
		},
		{
			name:     "packed bits",
			contents: buildFCS(fcsIntegers+"$P2B/10/", integers[:5]),
			layout:   first,
			expected: `error: $P2B is "10"`,
		},
		{
			name:     "mixed order",
			contents: buildFCS(fcsIntegers+"$BYTEORD/3,4,1,2/", integers),
			layout:   first,
			expected: "error: $BYTEORD",
		},
	})
	for expected, layout := range map[string]schema.Layout{"CD4/CD8": first, "FL1-A": {Value: "cd4/cd8", LikelyValue: "FL1-A"}, "FL2-A": {LikelyValue: "FL2-A"}} {
		checkResult(
			t,
			"the channel's name",
			requireValue(readText(t, buildFCS(fcsFloats, floats), table.Options{}, layout)).Value,
			expected,
		)
	}
}

// measureAllocatedBytes returns how many bytes run allocates.
func measureAllocatedBytes(run func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	run()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

func TestFCSValidatesDeclaredSizes(t *testing.T) {
	for expected, contents := range map[string]string{
		"$TOT":      buildFCS(fcsIntegers+"$TOT/999999999999/", []uint16{1, 2}),
		"$PAR":      buildFCS(fcsIntegers+"$PAR/999999999/", []uint16{1, 2}),
		"$P3B":      buildFCS(fcsIntegers+"$PAR/9999/", []uint16{1, 2}),
		"cut short": "FCS3.1          5899999999       0       0       0       0/$PAR/1/",
	} {
		if size := measureAllocatedBytes(func() {
			checkResult(
				t,
				expected,
				formatData(readText(t, contents, table.Options{}, schema.Layout{Value: "1"})),
				"error: "+expected,
			)
		}); size > 1<<20 {
			t.Errorf("%s: %d bytes were allocated", expected, size)
		}
	}
}
