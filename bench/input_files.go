package main

import (
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"iter"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"

	"github.com/parquet-go/parquet-go"
	"github.com/xuri/excelize/v2"
)

// These generators write to a bufio.Writer, which retains its first error, so they ignore write errors.

// generateRows yields 100 subjects' log-normal values, subject by subject or shuffled.
func generateRows(rowCount int, shuffled bool) iter.Seq2[int, float64] {
	return func(yield func(int, float64) bool) {
		rng := rand.New(rand.NewPCG(1, 1))
		for i := range rowCount {
			subject := 100 * i / rowCount
			if shuffled {
				subject = rng.IntN(100)
			}
			if !yield(subject, 400*math.Exp(0.3*rng.NormFloat64())) {
				return
			}
		}
	}
}

func newCSVGenerator(format string, shuffled bool) func(io.Writer, int) error {
	return func(w io.Writer, rowCount int) error {
		fmt.Fprint(w, "subject,")
		for i := range strings.Count(format, ",") - 1 {
			fmt.Fprintf(w, "x%d,", i)
		}
		fmt.Fprintln(w, "value")
		for subject, x := range generateRows(rowCount, shuffled) {
			fmt.Fprintf(w, format, subject, x)
		}
		return nil
	}
}

func writeWide(w io.Writer, rowCount int) error {
	delimiters := strings.Repeat(",", 19) + "\n"
	cellIndex := 0
	for i, delimiter := range delimiters {
		fmt.Fprintf(w, "s%d%c", i+1, delimiter)
	}
	for _, x := range generateRows(len(delimiters)*rowCount, false) {
		fmt.Fprintf(w, "%.6f%c", x, delimiters[cellIndex%len(delimiters)])
		cellIndex++
	}
	return nil
}

func writeHistograms(w io.Writer, rowCount int) error {
	fmt.Fprintln(w, "subject,lower,upper,count")
	for i := range rowCount {
		fmt.Fprintf(w, "s%d,%g,%g,%d\n", i/250, float64(i%250)/4, float64(i%250+1)/4, 1+i%97)
	}
	return nil
}

func writeMultisizer(w io.Writer, binCount int) error {
	fmt.Fprint(w, "Multisizer 3,,\rBin Number,Bin Diameter,Diff.\r,(Lower),Number\r")
	for i := range binCount {
		fmt.Fprintf(w, "%d,%.6g,120\r", i+1, math.Exp(float64(i)/1000))
	}
	fmt.Fprint(w, ",27.1,")
	return nil
}

func writeGzip(w io.Writer, rowCount int) error {
	compressor := gzip.NewWriter(w)
	return errors.Join(newCSVGenerator("s%d,%.6f\n", false)(compressor, rowCount), compressor.Close())
}

func writeJSONLines(w io.Writer, rowCount int) error {
	for subject, x := range generateRows(rowCount, false) {
		fmt.Fprintf(w, "{\"subject\": \"s%d\", \"value\": %.6f}\n", subject, x)
	}
	return nil
}

func writeWorkbook(w io.Writer, rowCount int) error {
	book := excelize.NewFile()
	sheet, err := book.NewStreamWriter("Sheet1")
	if err != nil {
		return err
	}
	rowNumber := 1
	err = sheet.SetRow("A1", []any{"subject", "value"})
	for subject, x := range generateRows(rowCount, false) {
		rowNumber++
		err = errors.Join(err, sheet.SetRow(fmt.Sprint("A", rowNumber), []any{fmt.Sprint("s", subject), x}))
	}
	return errors.Join(err, sheet.Flush(), book.Write(w), book.Close())
}

type inputRow struct {
	Subject string  `parquet:"subject,dict,snappy" json:"subject"`
	Value   float64 `parquet:"value,snappy"        json:"value"`
}

func writeParquet(w io.Writer, rowCount int) error {
	var all []inputRow
	for subject, x := range generateRows(rowCount, false) {
		all = append(all, inputRow{fmt.Sprint("s", subject), x})
	}
	return parquet.Write(w, all, parquet.MaxRowsPerRowGroup(1<<20))
}

// writeFCSHeader writes everything before the events of a little-endian FCS file with the given $DATATYPE and $PnB.
func writeFCSHeader(w io.Writer, dataType string, bitCount, channelCount, eventCount int) {
	const dataStart = 4096
	var text strings.Builder
	fmt.Fprintf(&text,
		"/$BYTEORD/1,2,3,4/$DATATYPE/%s/$MODE/L/$PAR/%d/$TOT/%d/$BEGINDATA/%d/$ENDDATA/%d/",
		dataType,
		channelCount,
		eventCount,
		dataStart,
		dataStart+bitCount/8*channelCount*eventCount-1,
	)
	for i := range channelCount {
		fmt.Fprintf(&text, "$P%dN/C%[1]d/$P%[1]dB/%[2]d/$P%[1]dR/%[3]d/", i+1, bitCount, 1<<min(bitCount, 18))
	}
	fmt.Fprintf(w, "FCS3.1    %8d%8d%8d%8d%16s%-*s", 58, 57+len(text.String()), 0, 0, "", dataStart-58, text.String())
}

func writeFCS(w io.Writer, eventCount int) error {
	const channels = 16
	writeFCSHeader(w, "F", 32, channels, eventCount)
	var values []byte
	for _, x := range generateRows(channels*eventCount, false) {
		values = binary.LittleEndian.AppendUint32(values, math.Float32bits(float32(x)))
	}
	_, err := w.Write(values)
	return err
}

// generateBuckets yields rowCount cumulative histogram buckets, 20 per host.
func generateBuckets(rowCount int, yield func(host int, bound string, count int)) {
	for i := range rowCount {
		bound := fmt.Sprint(0.001 * math.Exp2(float64(i%20)))
		if i%20 == 19 {
			bound = "+Inf"
		}
		yield(i/20, bound, (i%20)*(1000+i/20))
	}
}

func writeExposition(w io.Writer, rowCount int) error {
	fmt.Fprintln(w, "# TYPE request_duration_seconds histogram")
	generateBuckets(rowCount, func(host int, bound string, count int) {
		fmt.Fprintf(
			w,
			"request_duration_seconds_bucket{instance=\"10.0.0.%d:80\",job=\"api\",method=\"GET\",le=%q} %d\n",
			host,
			bound,
			count,
		)
	})
	return nil
}

func writeQueryResult(w io.Writer, rowCount int) error {
	prefix := `{"status":"success","data":{"resultType":"vector","result":[`
	generateBuckets(rowCount, func(host int, bound string, count int) {
		fmt.Fprintf(
			w,
			`%s{"metric":{"instance":"10.0.0.%d:80","job":"api","le":%q},"value":[1700000000,"%d"]}`,
			prefix,
			host,
			bound,
			count,
		)
		prefix = ","
	})
	fmt.Fprintln(w, "]}}")
	return nil
}

func writeZ2(w io.Writer, binCount int) error {
	fmt.Fprint(w, "[common]\r\n[#Bindiam]\r\n")
	for i := range binCount + 1 {
		fmt.Fprintf(w, " %.5f\r\n", math.Cbrt(10*float64(i)))
	}
	fmt.Fprint(w, "[#Binheight]\r\n", strings.Repeat(" 120\r\n", binCount), "[end]\r\n")
	return nil
}

// streamRepeatedRows streams a CSV of rowCount rows. Each subject receives thousands of distinct values, so
// its sample reaches its maximum size.
func streamRepeatedRows(rowCount, subjectCount int) io.Reader {
	const lines = 100_000
	var values [][]byte
	for _, x := range generateRows(lines+1, false) {
		values = append(values, fmt.Appendf(nil, ",%.6f\n", x))
	}
	reader, writer := io.Pipe()
	go func() {
		block := bytes.NewBufferString("subject,value\n")
		for i := range rowCount {
			block.Write(
				append(
					strconv.AppendInt(append(block.AvailableBuffer(), 's'), int64(i%subjectCount), 10),
					values[i%len(values)]...),
			)
			if block.Len() > 1<<16 || i == rowCount-1 {
				if _, err := block.WriteTo(writer); err != nil {
					break
				}
			}
		}
		_ = writer.Close()
	}()
	return reader
}
