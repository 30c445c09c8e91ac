// Package xlsx reads the rows of Excel workbooks with excelize, which holds each opened worksheet in memory.
package xlsx

import (
	"bytes"
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/dirigo/dirigo/internal/input/raw"
)

const maxSheets = 1000

// A Workbook is an opened xlsx file. It uses no temporary files, so it needs no closing.
type Workbook struct {
	Sheets []Sheet

	ctx           context.Context
	fileName      string
	file          *excelize.File
	parts         map[string][]byte // by lower-case name
	sharedStrings []string
	dateEpoch     time.Time            // the date of serial number 0
	numberFormats map[int]numberFormat // a cache, by style index
}

// A Sheet is an entry in the workbook's list of sheets.
type Sheet struct {
	Name  string
	State string // "visible" or "hidden"

	partName string
}

// OpenWorkbook opens a workbook and lists its sheets. fileName is used in errors.
func OpenWorkbook(ctx context.Context, fileName string, file *io.SectionReader) (*Workbook, error) {
	w := &Workbook{ctx: ctx, fileName: fileName, numberFormats: map[int]numberFormat{}}
	if err := w.runWithRecovery(func() error { return w.openFile(file) }); err != nil {
		return nil, err
	}
	return w, nil
}

func (w *Workbook) openFile(file *io.SectionReader) (err error) {
	sizeLimit := max(raw.MinDecompressionLimit, raw.MaxCompressionRatio*file.Size())
	if err := checkArchiveLimits(file, sizeLimit); err != nil {
		return err
	}
	// With equal limits, excelize extracts no part to a temporary file.
	w.file, err = excelize.OpenReader(
		file,
		excelize.Options{RawCellValue: true, UnzipSizeLimit: sizeLimit, UnzipXMLSizeLimit: sizeLimit},
	)
	if err != nil {
		return err
	}
	properties, err := w.file.GetWorkbookProps()
	if err != nil {
		return err
	}
	w.dateEpoch = time.Date(1899, 12, 30, 0, 0, 0, 0, time.UTC)
	if properties.Date1904 != nil && *properties.Date1904 {
		w.dateEpoch = time.Date(1904, 1, 1, 0, 0, 0, 0, time.UTC)
	}
	names := w.file.GetSheetList()
	if len(names) == 0 {
		return errors.New("it has no worksheet")
	}
	partNames, err := w.locateSheets()
	if err != nil {
		return err
	}
	for _, name := range names[:min(len(names), maxSheets)] {
		sheet := Sheet{Name: name, State: "visible", partName: partNames[name]}
		visible, err := w.file.GetSheetVisible(name)
		if err == nil && !visible { // an invalid name is reported when its sheet is opened
			sheet.State = "hidden"
		}
		w.Sheets = append(w.Sheets, sheet)
	}
	return nil
}

// OpenSheet returns an iterator over a sheet's rows.
func (w *Workbook) OpenSheet(sheet Sheet) (*Rows, error) {
	rows := &Rows{Location: w.fileName + ", sheet " + raw.QuoteText(sheet.Name), workbook: w}
	err := w.runWithRecovery(func() error {
		worksheet, err := w.getPart(sheet.partName)
		if err != nil {
			return err
		}
		rows.decoder = xml.NewDecoder(bytes.NewReader(worksheet))
		rows.decoder.CharsetReader = w.file.CharsetReader
		rows.merges, err = readMerges(worksheet)
		return errors.Join(err, w.loadSharedStrings(sheet.Name))
	})
	if err != nil {
		return nil, err
	}
	return rows, nil
}

// runWithRecovery calls run, converts a panic of excelize on a corrupt file into an error, and adds the file name.
func (w *Workbook) runWithRecovery(run func() error) (err error) {
	defer func() {
		cause := recover()
		if cause != nil {
			err = fmt.Errorf("%v", cause)
		}
		_, overLimit := errors.AsType[limitError](err)
		switch {
		case err == nil:
		case overLimit, errors.Is(err, w.ctx.Err()):
			err = raw.WrapFileError(w.fileName, err)
		default:
			err = fmt.Errorf(
				"%s: this is not a whole xlsx workbook (%s); save it again as xlsx or CSV, or if it is an archive unpack it",
				w.fileName,
				err.Error(),
			)
		}
	}()
	return run()
}
