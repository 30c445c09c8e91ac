package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/dirigo/dirigo/density"
	"github.com/dirigo/dirigo/screen"
)

// runCommandSuite times the user-facing operations on each benchmark cohort, on one thread: the fit
// through the library and the command, the cost of verdicts and of a report, and scoring compared with
// refitting.
func runCommandSuite(b *harness) error {
	if !b.ensurePeerTables() {
		return nil
	}
	printTableHeader(
		"Densities: CPU seconds at the defaults",
		"Data",
		"`screen.Fit`",
		"`fit --no-verdicts`",
		"`fit`",
		"`fit --report`",
		"`score`, each subject",
		"Fit over that",
	)
	modelPath := filepath.Join(b.workDirectory, "commands.dirigo")
	reportPath := filepath.Join(b.workDirectory, "report.html")
	for _, name := range []string{"hier_17x30", "hier_50x1000", "hier_100x20000"} {
		if !b.isRowSelected(name) {
			continue
		}
		path := filepath.Join(b.workDirectory, name+".csv")
		subjects, err := readSubjects(path)
		if err != nil {
			return err
		}
		var opts screen.Options
		opts.Threads = 1
		opts.Seed = 1
		start := time.Now()
		_, err = screen.Fit(context.Background(), subjects, opts)
		librarySeconds := time.Since(start).Seconds()
		measureCPU := func(args ...string) float64 {
			usage, runErr := b.runDirigo(
				append(append([]string{"density"}, args...), path, "--threads", "1", "--seed", "1", "--csv")...)
			err = errors.Join(err, runErr)
			return usage.cpuSeconds
		}
		noVerdictSeconds := measureCPU("fit", "--no-verdicts")
		fitSeconds := measureCPU("fit", "--save", modelPath)
		reportSeconds := measureCPU("fit", "--report", reportPath)
		secondsPerSubject := measureCPU("score", modelPath) / float64(len(subjects))
		err = errors.Join(err, os.Remove(modelPath), os.Remove(reportPath))
		if err != nil {
			return err
		}
		printTableRow(
			name,
			librarySeconds,
			noVerdictSeconds,
			fitSeconds,
			reportSeconds,
			secondsPerSubject,
			fitSeconds/secondsPerSubject,
		)
	}
	return nil
}

// readSubjects reads a table whose subjects are numbered from 1, in order.
func readSubjects(path string) (subjects []density.Subject, err error) {
	_, table, err := readNumericColumns(path)
	for from, to := 0, 0; err == nil && from < len(table[0]); from = to {
		for to < len(table[0]) && table[0][to] == table[0][from] {
			to++
		}
		s := density.Subject{Name: fmt.Sprint(table[0][from])}
		s.Sample, err = density.NewSample(table[1][from:to])
		subjects = append(subjects, s)
	}
	return subjects, err
}
