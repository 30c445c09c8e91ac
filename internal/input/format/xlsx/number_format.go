package xlsx

import (
	"bytes"
	"math"
	"strings"
	"time"
)

// maxDateSerial is just above the serial number of 9999-12-31, Excel's last date.
const maxDateSerial = 3e6

const timestampLayout = "2006-01-02 15:04:05.999"

// A numberFormat is the part of a cell's style that changes how its number is interpreted.
type numberFormat struct {
	isDate, isDuration bool
	paddedWidth        int // of a format such as 000, which pads an identifier with zeros; otherwise 0
}

func (w *Workbook) getNumberFormat(styleIndex int) numberFormat {
	format, cached := w.numberFormats[styleIndex]
	if !cached {
		format = w.lookUpNumberFormat(styleIndex)
		w.numberFormats[styleIndex] = format
	}
	return format
}

// lookUpNumberFormat prefers the workbook's own format codes, which may redefine a built-in identifier.
// An undefined style has the General format.
func (w *Workbook) lookUpNumberFormat(styleIndex int) numberFormat {
	styles := w.file.Styles
	if styles == nil || styles.CellXfs == nil || styleIndex < 0 || styleIndex >= len(styles.CellXfs.Xf) {
		return numberFormat{}
	}
	id := styles.CellXfs.Xf[styleIndex].NumFmtID
	if id == nil {
		return numberFormat{}
	}
	if styles.NumFmts != nil {
		for _, custom := range styles.NumFmts.NumFmt {
			if custom.NumFmtID == *id {
				return parseFormatCode(custom.FormatCode)
			}
		}
	}
	return numberFormat{isDate: isBuiltInDateFormat(*id), isDuration: 45 <= *id && *id <= 47}
}

func isBuiltInDateFormat(id int) bool {
	return 14 <= id && id <= 22 || 27 <= id && id <= 36 || 50 <= id && id <= 58
}

// parseFormatCode classifies a number format code. It skips quoted, bracketed and escaped characters. A duration
// has an elapsed unit such as [h], or has seconds but neither hours nor a date.
func parseFormatCode(code string) numberFormat {
	if len(code) > 1 && len(code) < 20 && strings.Trim(code, "0") == "" {
		return numberFormat{paddedWidth: len(code)}
	}
	code = strings.ToLower(code)
	var units []byte
	for i := 0; i < len(code); i++ {
		switch code[i] {
		case '\\', '_', '*':
			i++
		case '"':
			i += 1 + strings.IndexByte(code[i+1:], '"')
		case '[':
			length := strings.IndexByte(code[i+1:], ']')
			if length > 0 && strings.Trim(code[i+1:i+1+length], "hms") == "" {
				return numberFormat{isDuration: true}
			}
			i += 1 + length
		case 'y', 'm', 'd', 'h', 's':
			units = append(units, code[i])
		}
	}
	isDuration := bytes.ContainsRune(units, 's') && !bytes.ContainsAny(units, "ydh")
	return numberFormat{isDate: units != nil && !isDuration, isDuration: isDuration}
}

// formatDate formats a serial number, in days since epoch, as an ISO date, a time of day, or both.
func formatDate(epoch time.Time, serial float64) string {
	days, dayFraction := math.Modf(serial)
	timestamp := epoch.AddDate(0, 0, int(days)).Add(time.Duration(math.Round(dayFraction*864e5)) * time.Millisecond)
	switch {
	case days == 0:
		return timestamp.Format("15:04:05.999")
	case dayFraction == 0:
		return timestamp.Format(time.DateOnly)
	}
	return timestamp.Format(timestampLayout)
}
