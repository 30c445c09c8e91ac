package xlsx

import (
	"archive/zip"
	"fmt"
	"io"
	"path"
	"strings"

	"github.com/dirigo/dirigo/internal/input/raw"
)

// A row includes every cell to the left of its last stored cell. A worksheet may need
// baseGridCells such cells, plus gridCellsPerStoredCell for each cell that the file stores.
const (
	baseGridCells          = 5_000_000
	gridCellsPerStoredCell = 10
)

var errSparseGrid = limitError{fmt.Errorf(
	"a sheet spans more than %d cells, nearly all empty; delete its unused columns, or save it as CSV", baseGridCells)}

// A limitError reports a valid workbook that exceeds a size limit.
type limitError struct{ error }

func (e limitError) Unwrap() error { return e.error }

// checkArchiveLimits bounds what excelize will allocate. sizeLimit is on the total uncompressed size.
// The declared sizes are reliable, since archive/zip does not read beyond them.
func checkArchiveLimits(file *io.SectionReader, sizeLimit int64) error {
	archive, err := zip.NewReader(file, file.Size())
	if err != nil {
		return err
	}
	remainingSize := uint64(sizeLimit)
	for _, part := range archive.File {
		if part.UncompressedSize64 > remainingSize {
			return limitError{raw.ErrDecompressedSize}
		}
		remainingSize -= part.UncompressedSize64
		name := path.Base(strings.ToLower(strings.ReplaceAll(part.Name, `\`, "/")))
		if name == "sharedstrings.xml" && part.UncompressedSize64 > raw.MaxBufferedBytes {
			return limitError{
				fmt.Errorf(
					"its shared strings exceed the limit of %d MB; save the sheet as CSV",
					raw.MaxBufferedBytes>>20,
				),
			}
		}
	}
	return nil
}
