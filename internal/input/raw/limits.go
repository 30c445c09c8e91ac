package raw

import (
	"fmt"
)

// Limits on input. Each is far above real use, and docs/input.md lists them.
const (
	MaxLineBytes = 64 << 20 // bytes in a line of text or a row
	MaxColumns   = 200_000
	MaxSubjects  = 200_000

	MaxBufferedBytes = 128 << 20 // bytes buffered for a part that cannot be streamed
	MaxBins          = 5_000_000 // in histograms that are buffered until their last row

	// Compressed input may expand to the larger of MinDecompressionLimit bytes and MaxCompressionRatio times its size.
	MinDecompressionLimit = 256 << 20
	MaxCompressionRatio   = 500
)

// ErrTooManyColumns reports a table with more than MaxColumns columns.
var ErrTooManyColumns = fmt.Errorf(
	"there are more than %d columns, which is the limit; give the table a row per value",
	MaxColumns,
)

// ErrDecompressedSize reports compressed data that exceed the decompression limits.
var ErrDecompressedSize = fmt.Errorf("it unpacks to more than %d MB and %d times its size, which is the limit; "+
	"if it is genuine, unpack it first", MinDecompressionLimit>>20, MaxCompressionRatio)
