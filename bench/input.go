package main

import (
	"context"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"time"

	"github.com/dirigo/dirigo/internal/input/schema"
	"github.com/dirigo/dirigo/internal/input/subjects"
	"github.com/dirigo/dirigo/internal/input/table"
)

// inputCase is a generated file of one format, and the standard Go library for reading it.
type inputCase struct {
	name         string
	rowCount     int // at the base size; each case also runs at ten times this
	write        func(w io.Writer, rowCount int) error
	valueColumn  string
	peerName     string
	readWithPeer func(path string) error
}

func listInputCases() []inputCase {
	const standard = "encoding/csv, ParseFloat"
	return []inputCase{
		{"CSV", 1e6, newCSVGenerator("s%d,%.6f\n", false), "", standard, readWithCSV},
		{"CSV, whole numbers", 1e6, newCSVGenerator("s%d,%.0f\n", false), "", standard, readWithCSV},
		{"CSV, 17 digits", 1e6, newCSVGenerator("s%d,%v\n", false), "", standard, readWithCSV},
		{"CSV, shuffled", 1e6, newCSVGenerator("s%d,%.6f\n", true), "", standard, readWithCSV},
		{"CSV, quoted, CRLF", 1e6, newCSVGenerator("\"s%d\",%.6f\r\n", false), "", standard, readWithCSV},
		{
			"CSV, 8 columns",
			1e6,
			newCSVGenerator("s%d,2024-03-01,control,left hand,TRUE,%.0f,0.25,%.6[2]f\n", false),
			"value",
			standard,
			readWithCSV,
		},
		{"CSV, 20 subjects wide", 50_000, writeWide, "", "", nil},
		{"CSV, histograms", 25_000, writeHistograms, "", "", nil},
		{"CSV in gzip", 1e6, writeGzip, "", "compress/gzip, " + standard, readWithCSV},
		{"JSON Lines", 200_000, writeJSONLines, "", "encoding/json", readWithJSON},
		{"xlsx", 50_000, writeWorkbook, "", "excelize", readWithExcelize},
		{"Parquet", 1e6, writeParquet, "", "parquet-go, GenericReader", readWithParquet},
		{"FCS, 16 channels", 200_000, writeFCS, "C7", "", nil},
		{"Prometheus text", 20_000, writeExposition, "", "prometheus/common, expfmt", readWithExpfmt},
		{"Prometheus JSON", 20_000, writeQueryResult, "", "encoding/json", readWithJSON},
		{"Coulter Z2", 256, writeZ2, "", "", nil},
		{"Coulter Multisizer", 256, writeMultisizer, "", "", nil},
	}
}

// runInputSuite times each reader, from the file to finished samples, beside a library that only
// parses the file. Then it pipes 100 million rows through the command.
func runInputSuite(b *harness) error {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1)) // so that garbage collection counts
	printTableHeader("Reading", "Format", "Rows", "MB", "Dirigo, ms", "ns per row", "Peer", "Peer, ms", "Ratio")
	for _, c := range listInputCases() {
		for _, rowCount := range []int{c.rowCount, 10 * c.rowCount} {
			if b.isRowSelected(fmt.Sprint(c.name, " ", rowCount)) {
				if err := b.timeReader(c, rowCount); err != nil {
					return fmt.Errorf("%s: %w", c.name, err)
				}
			}
		}
	}
	printTableHeader("From a pipe, through dirigo inspect", "Rows", "Subjects", "CPU, s", "Peak, MB")
	for _, subjectCount := range []int{100, 5000} {
		if b.isRowSelected(fmt.Sprint("pipe ", subjectCount)) {
			const rowCount = 100_000_000
			cmd := exec.Command(b.dirigoPath, "inspect", "-", "--csv")
			cmd.Stdin = streamRepeatedRows(rowCount, subjectCount)
			usage, err := measureProcess(cmd)
			if err != nil {
				return err
			}
			printTableRow(rowCount, subjectCount, usage.cpuSeconds, usage.peakMB)
		}
	}
	return nil
}

func (b *harness) timeReader(c inputCase, rowCount int) error {
	path, err := b.generateInput(
		fmt.Sprintf("input %s %d", c.name, rowCount),
		func(w io.Writer) error { return c.write(w, rowCount) },
	)
	if err != nil {
		return err
	}
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	runs := []func() error{func() error {
		_, err := subjects.ReadSubjects(
			context.Background(),
			[]string{path},
			table.Options{},
			schema.Layout{Value: c.valueColumn},
		)
		return err
	}}
	if c.readWithPeer != nil {
		runs = append(runs, func() error { return c.readWithPeer(path) })
	}
	best, err := measureInterleaved(runs)
	if err != nil {
		return err
	}
	cells := []any{
		c.name,
		rowCount,
		float64(info.Size()) / 1e6,
		1e3 * best[0],
		1e9 * best[0] / float64(rowCount),
		"none",
		"",
		"",
	}
	if c.readWithPeer != nil {
		cells = append(cells[:5], c.peerName, 1e3*best[1], best[1]/best[0])
	}
	printTableRow(cells...)
	return nil
}

// measureInterleaved returns the minimum time in seconds of each of runs. They are interleaved for 3 to 9 rounds,
// so that drift in machine speed affects them equally.
func measureInterleaved(runs []func() error) ([]float64, error) {
	best := slices.Repeat([]float64{math.Inf(1)}, len(runs))
	for round, startTime := 0, time.Now(); round < 3 || round < 9 && time.Since(startTime) < time.Second; round++ {
		for i, run := range runs {
			runtime.GC()
			start := time.Now()
			if err := run(); err != nil {
				return nil, err
			}
			best[i] = min(best[i], time.Since(start).Seconds())
		}
	}
	return best, nil
}
