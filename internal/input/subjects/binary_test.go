package subjects

import (
	"bytes"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/xuri/excelize/v2"

	"github.com/dirigo/dirigo/internal/input/schema"
	"github.com/dirigo/dirigo/internal/input/table"
)

// buildWorkbook returns a workbook, written by excelize, with a sheet of notes and two sheets of data.
func buildWorkbook(t testing.TB) string {
	f := excelize.NewFile()
	requireValue(f.NewSheet("Times"))
	requireValue(f.NewSheet("Other"))
	padded := "000"
	requireNoError(
		t,
		f.SetCellValue("Sheet1", "A1", "Some notes"),
		f.SetCellValue("Sheet1", "A2", "and more"),
		f.SetSheetRow("Other", "A1", &[]any{"size"}),
		f.SetSheetRow("Other", "A2", &[]any{4}),
		f.SetCellValue("Times", "B1", "A title"),
		f.SetSheetRow("Times", "B3", &[]any{"subject", "day", "ok", "rt"}),
		f.SetSheetRow("Times", "B4", &[]any{"<a & b>", time.Date(2024, 3, 1, 0, 0, 0, 0, time.UTC), true, 1.23456789}),
		f.SetSheetRow("Times", "B5", &[]any{7, time.Date(2024, 3, 1, 0, 0, 0, 0, time.UTC), true, "2.5"}),
		f.SetSheetRow("Times", "B7", &[]any{"007", time.Date(2024, 3, 1, 0, 0, 0, 0, time.UTC), true}),
		f.SetSheetRow("Times", "B8", &[]any{nil, time.Date(2024, 3, 2, 6, 30, 0, 0, time.UTC), false, 0.256}),
		f.SetCellRichText(
			"Times",
			"B8",
			[]excelize.RichTextRun{{Text: "Zo"}, {Text: "ë", Font: &excelize.Font{Bold: true}}},
		),
		f.SetCellStyle("Times", "E4", "E8", requireValue(f.NewStyle(&excelize.Style{NumFmt: 9}))),
		f.SetCellStyle("Times", "B5", "B5", requireValue(f.NewStyle(&excelize.Style{CustomNumFmt: &padded}))),
	)
	return requireValue(f.WriteToBuffer()).String()
}

func TestWorkbooks(t *testing.T) {
	workbook := buildWorkbook(t)
	checkCases(t, []readCase{
		{
			name:     "the sheet with the column",
			contents: workbook,
			layout:   schema.Layout{Value: "rt", Attributes: []string{"day", "ok"}},
			expected: "<a & b>[2024-03-01][TRUE]: 1.23456789; 007[2024-03-01][TRUE]: 2.5 empty=1; Zoë[2024-03-02 06:30:00][FALSE]: 0.256",
		},
		{name: "ambiguous sheet", contents: workbook, expected: `error: --sheet with one of "Times", "Other"`},
		{name: "by name", contents: compressGzip(workbook), opts: table.Options{Sheet: "other"}, expected: "stdin: 4"},
		{name: "by number", contents: workbook, opts: table.Options{Sheet: "3"}, expected: "stdin: 4"},
		{
			name:     "no such sheet",
			contents: workbook,
			opts:     table.Options{Sheet: "x"},
			expected: `error: the sheets are "Sheet1", "Times", "Other"`,
		},
		{
			name:     "error location",
			contents: workbook,
			layout:   schema.Layout{Value: "ok"},
			expected: `error: sheet "Times", row 4, column "ok"`,
		},
		{name: "truncated", contents: workbook[:len(workbook)/2], expected: "error: not a whole xlsx"},
	})
}

type parquetRow struct {
	Subject string   `parquet:"subject,dict"`
	ID      int64    `parquet:"id"`
	Day     int32    `parquet:"day,date"`
	Single  float32  `parquet:"single"`
	Double  *float64 `parquet:"double,optional,snappy"`
	Money   int64    `parquet:"money,decimal(2:10)"`
	List    []int32  `parquet:"list"`
}

func buildParquet(t testing.TB, rows int) string {
	var file bytes.Buffer
	w := parquet.NewGenericWriter[parquetRow](&file, parquet.MaxRowsPerRowGroup(1700), parquet.PageBufferSize(1000))
	for i := range rows {
		row := parquetRow{
			Subject: fmt.Sprint("00", i%2),
			ID:      1<<60 + int64(i%2),
			Day:     19783,
			Single:  1.5,
			Money:   1234,
			List:    []int32{1, 2},
		}
		if i%4 < 2 {
			row.Double = new(float64(i % 8))
		}
		requireValue(w.Write([]parquetRow{row}))
	}
	requireNoError(t, w.Close())
	return file.String()
}

func TestParquet(t *testing.T) {
	file := buildParquet(t, 8000)
	checkCases(t, []readCase{
		{
			name:     "nulls",
			contents: file,
			layout:   schema.Layout{Value: "double"},
			expected: "000: 0x1000 4x1000 null=2000; 001: 1x1000 5x1000 null=2000",
		},
		{name: "singles, long labels", contents: file, layout: schema.Layout{Subject: []string{"id"}, Value: "single"},
			expected: "1152921504606846976: 1.5x4000; 1152921504606846977: 1.5x4000"},
		{
			name:     "decimals, dates",
			contents: file,
			opts:     table.Options{Where: []table.Condition{{Column: "subject", Value: "001"}}},
			layout:   schema.Layout{Subject: []string{"day"}, Value: "money"},
			expected: "2024-03-01: 12.34x4000",
		},
		{name: "truncated", contents: file[:len(file)-9], expected: "error: not a whole Parquet file"},
	})
}

func TestCorruptParquetHasBoundedAllocation(t *testing.T) {
	file := buildParquet(t, 8)
	for index := 4; index < len(file)-13; index += 3 {
		corrupt := file[:index] + "\xfc\xfe\xff\xff\x07" + file[index+5:]
		var err error
		size := measureAllocatedBytes(
			func() { _, err = readText(t, corrupt, table.Options{}, schema.Layout{Value: "double"}) },
		)
		if size > 64<<20 {
			t.Errorf("damage at byte %d: %d MB were allocated", index, size>>20)
		}
		if err != nil && !strings.Contains(err.Error(), "standard input") {
			t.Errorf("damage at byte %d: the error does not name the file: %v", index, err)
		}
	}
}

const (
	sampleZ2 = "[common]\r\nComment1=5 \xb5m\r\n[Z2]\r\nThCnts0=2.5,9,4,0\r\n[#Bindiam]\r\n 0\r\n 2\r\n 3\r\n 4\r\n[#Binheight]\r\n 0\r\n 4\r\n 5\r\n 0\r\n[end]\r\n"
	sampleM3 = "Multisizer 3,today,,\rSize bins:,2,,\r,,,\rBin Number,Bin Diameter,Diff.,Diff.\r,(Lower),Volume,Number\r,um,%,\r1,2,10,4\r2,3,90,5\r,4,,"
)

func TestCoulter(t *testing.T) {
	for _, contents := range []string{sampleZ2, sampleM3, strings.ReplaceAll(sampleM3, ",", "\t")} {
		data, err := readText(t, contents, table.Options{}, schema.Layout{})
		checkResult(t, contents[:8], formatData(data, err), "stdin: 2..3x4 3..4x5")
		if err == nil && *data.Window != [2]float64{2, 4} {
			t.Errorf("%s: the window is %v", contents[:8], *data.Window)
		}
	}
	checkCases(t, []readCase{
		{name: "truncated Z2", contents: sampleZ2[:len(sampleZ2)-15], expected: "error: incomplete"},
		{name: "percentages", contents: strings.Replace(sampleM3, "%,", "%,%", 1), expected: "error: plain counts"},
	})
}
