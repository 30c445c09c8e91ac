package xlsx

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/dirigo/dirigo/internal/input/raw"
)

func reopenWorkbook(t *testing.T, file *excelize.File) (*Workbook, error) {
	t.Helper()
	var buffer bytes.Buffer
	if err := file.Write(&buffer); err != nil {
		t.Fatal(err)
	}
	return OpenWorkbook(
		t.Context(),
		"test.xlsx",
		io.NewSectionReader(bytes.NewReader(buffer.Bytes()), 0, int64(buffer.Len())),
	)
}

func TestCellTypes(t *testing.T) {
	file := excelize.NewFile()
	values := []any{1.234, "1.10", true, nil, time.Date(2024, 3, 1, 6, 30, 0, 0, time.UTC)}
	if err := errors.Join(
		file.SetWorkbookProps(&excelize.WorkbookPropsOptions{Date1904: new(true)}),
		file.SetSheetRow("Sheet1", "A3", &values),
	); err != nil {
		t.Fatal(err)
	}
	workbook, err := reopenWorkbook(t, file)
	if err != nil {
		t.Fatal(err)
	}
	rows, err := workbook.OpenSheet(workbook.Sheets[0])
	if err != nil {
		t.Fatal(err)
	}
	var row raw.Row
	if err := rows.Next(&row); err != nil {
		t.Fatal(err)
	}
	expected := []string{"1.234", "1.10", "TRUE", "", "2024-03-01 06:30:00"}
	if row.Number != 3 || row.Numbers[0] != 1.234 || !slices.Equal(row.GetStrings(), expected) {
		t.Errorf("got row %d with %q, expected row 3 with %q", row.Number, row.GetStrings(), expected)
	}
	if err := rows.Next(&row); !errors.Is(err, io.EOF) {
		t.Errorf("got %v after the last row, expected io.EOF", err)
	}
}

func TestSparseWorksheetExceedsGridLimit(t *testing.T) {
	var sheet strings.Builder
	for i := 1; i <= 400; i++ {
		fmt.Fprintf(&sheet, `<row r="%d"><c r="XFD%[1]d"><v>1</v></c></row>`, i)
	}
	_, _, err := readWorksheetXML(t, "<sheetData>"+sheet.String()+"</sheetData>")
	if _, ok := errors.AsType[limitError](err); !ok {
		t.Errorf("got %v, expected a limitError", err)
	}
}

// readWorksheetXML returns the cells of a worksheet with the given elements, joined by commas and semicolons.
func readWorksheetXML(t *testing.T, elements string) (string, *Rows, error) {
	t.Helper()
	workbook, err := reopenWorkbook(t, excelize.NewFile())
	if err != nil {
		t.Fatal(err)
	}
	workbook.parts[workbook.Sheets[0].partName] = []byte("<worksheet>" + elements + "</worksheet>")
	rows, err := workbook.OpenSheet(workbook.Sheets[0])
	var lines []string
	var row raw.Row
	for err == nil {
		err = rows.Next(&row)
		if errors.Is(err, io.EOF) {
			return strings.Join(lines, ";"), rows, nil
		}
		lines = append(lines, strings.Join(row.GetStrings(), ","))
	}
	return "", rows, err
}

func TestWorksheetXML(t *testing.T) {
	actual, rows, err := readWorksheetXML(t, `<sheetData>
<row><c t="inlineStr"><is><r><t><![CDATA[a&]]></t></r><r><t>_x0062_</t></r><rPh><t>x</t></rPh></is></c><c><f>1+1</f><v>2</v></c></row>
<row><c r="C2" t="d"><v>2024-03-01T00:00:00</v></c></row>
<row><c r="C3" t="d"><v>2024-03-01T06:30:00Z</v></c></row>
</sheetData><mergeCells><mergeCell ref="B1:B2"/><mergeCell ref="A1:A3"/></mergeCells>`)
	const expected = "a&b,2;a&b,2,2024-03-01;a&b,,2024-03-01 06:30:00"
	if err != nil || actual != expected {
		t.Fatalf("got %q, %v; expected %q", actual, err, expected)
	}
	if rows.GetMergedNumber(0) != "" || rows.GetMergedNumber(1) != "B1:B2" {
		t.Errorf("the merged numbers are %v, expected only B1:B2", rows.merges.repeatedNumbers)
	}
	if _, _, err := readWorksheetXML(t, "<sheetData><row>"); err == nil {
		t.Error("unclosed elements were accepted")
	}
}

func TestDurationFormats(t *testing.T) {
	for code, expected := range map[string]string{
		"[h]:mm:ss": "5400", "[SS].000": "5400", "mm:ss.0": "5400", "h:mm:ss": "01:30:00", "[Red]0.0": "0.0625", `0.0" s"`: "0.0625",
	} {
		text, number := new(Workbook).applyNumberFormat(0.0625, parseFormatCode(code))
		row := raw.Row{Cells: [][]byte{text}, Numbers: []float64{number}}
		if string(row.GetCell(0)) != expected {
			t.Errorf("format %s: got %s, expected %s", code, row.GetCell(0), expected)
		}
	}
}

// BenchmarkReadRows compares the reader with excelize's row iterator, on 50,000 rows.
func BenchmarkReadRows(b *testing.B) {
	file := excelize.NewFile()
	for i := range 50_000 {
		if err := file.SetSheetRow(
			"Sheet1",
			fmt.Sprint("A", i+1),
			&[]any{fmt.Sprint("s", i%50), float64(i) / 7},
		); err != nil {
			b.Fatal(err)
		}
	}
	buffer, err := file.WriteToBuffer()
	if err != nil {
		b.Fatal(err)
	}
	contents := buffer.Bytes()
	b.Run("dirigo", func(b *testing.B) {
		for b.Loop() {
			workbook, _ := OpenWorkbook(
				b.Context(),
				"",
				io.NewSectionReader(bytes.NewReader(contents), 0, int64(len(contents))),
			)
			rows, _ := workbook.OpenSheet(workbook.Sheets[0])
			for row := new(raw.Row); rows.Next(row) == nil; {
			}
		}
	})
	b.Run("excelize", func(b *testing.B) {
		for b.Loop() {
			workbook, _ := excelize.OpenReader(bytes.NewReader(contents))
			for rows, _ := workbook.Rows("Sheet1"); rows.Next(); {
				_, _ = rows.Columns(excelize.Options{RawCellValue: true})
			}
		}
	})
}
