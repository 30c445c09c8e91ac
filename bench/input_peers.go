package main

import (
	"bufio"
	"compress/gzip"
	"encoding/csv"
	"encoding/json"
	"errors"
	"io"
	"os"
	"strconv"
	"strings"

	"github.com/parquet-go/parquet-go"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
	"github.com/xuri/excelize/v2"
)

// Each peer parses its file in the fastest way that its library documents, and discards the values.

// readFile opens path and calls read on it. io.EOF is treated as success.
func readFile(path string, read func(f *os.File) error) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	err = read(f)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return errors.Join(err, f.Close())
}

func readWithCSV(path string) error {
	return readFile(path, func(f *os.File) (err error) {
		var text io.Reader = bufio.NewReaderSize(f, 64<<10)
		if strings.Contains(path, "gzip") {
			text, err = gzip.NewReader(text)
			if err != nil {
				return err
			}
		}
		r := csv.NewReader(text)
		r.ReuseRecord = true
		for _, err = r.Read(); err == nil; {
			var record []string
			record, err = r.Read()
			if err == nil {
				_, err = strconv.ParseFloat(record[len(record)-1], 64)
			}
		}
		return err
	})
}

func readWithJSON(path string) error {
	return readFile(path, func(f *os.File) (err error) {
		var result struct {
			inputRow
			Data struct {
				Result []struct {
					Metric map[string]string
					Value  [2]json.RawMessage
				}
			}
		}
		for decoder := json.NewDecoder(f); err == nil; {
			err = decoder.Decode(&result)
		}
		return err
	})
}

func readWithExcelize(path string) error {
	return readFile(path, func(f *os.File) error {
		book, err := excelize.OpenReader(f, excelize.Options{RawCellValue: true})
		if err != nil {
			return err
		}
		rows, err := book.Rows("Sheet1")
		for err == nil && rows.Next() {
			_, err = rows.Columns(excelize.Options{RawCellValue: true})
		}
		return errors.Join(err, book.Close())
	})
}

func readWithParquet(path string) error {
	return readFile(path, func(f *os.File) (err error) {
		r := parquet.NewGenericReader[inputRow](f)
		batch := make([]inputRow, 1024)
		for err == nil {
			_, err = r.Read(batch)
		}
		return err
	})
}

func readWithExpfmt(path string) error {
	return readFile(path, func(f *os.File) error {
		parser := expfmt.NewTextParser(model.UTF8Validation)
		_, err := parser.TextToMetricFamilies(f)
		return err
	})
}
