package main

import (
	"context"
	"errors"
	"math"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/dirigo/dirigo/internal/input/counts"
	"github.com/dirigo/dirigo/internal/input/table"
	"github.com/dirigo/dirigo/simplex"
)

func runSimplexSuite(b *harness) error {
	return errors.Join(
		b.timeSimplexFits(),
		b.timeDirichletDraws(),
		b.timeTiltedDraws(),
		b.timeHighDimensionalSelection(),
		b.timeSelectionFits(),
		b.timePosteriors(),
	)
}

// measureMinSeconds returns the seconds per call of task: the minimum of five timings of at least 50 ms
// each.
func measureMinSeconds(task func() error) (float64, error) {
	minimum := math.Inf(1)
	for range 5 {
		start := time.Now()
		repeats := 0.0
		for ; time.Since(start) < 50*time.Millisecond; repeats++ {
			if err := task(); err != nil {
				return 0, err
			}
		}
		minimum = min(minimum, time.Since(start).Seconds()/repeats)
	}
	return minimum, nil
}

func readCategories(path string) ([][]float64, error) {
	table, err := table.OpenTable(context.Background(), path, table.Options{})
	if err != nil {
		return nil, err
	}
	result, err := counts.ReadCounts(table, counts.Layout{})
	err = errors.Join(err, table.Close())
	if err != nil {
		return nil, err
	}
	return result.Tables[0].Rows, nil
}

// timeSimplexFits times the estimate and its log-likelihood, and then the whole command against the peer's whole run.
func (b *harness) timeSimplexFits() error {
	if !b.ensurePeerTables() {
		return nil
	}
	printTableHeader(
		"Maximum likelihood",
		"Data",
		"Peer",
		"Peer's fit, ms",
		"Fit, ms",
		"Ratio",
		"Log-likelihood above the peer's",
		"Peer's whole run, ms",
		"Command, ms",
		"With --json, ms",
		"Ratio with --json",
	)
	for _, job := range []struct{ dataset, peer string }{{"dir_50x3", "rfast"}, {"dir_100000x10", "rfast"}, {"dir_2000x1000", "rfast"}, {"dm_100x10", "dmn"}, {"dm_10000x100", "dmn"}} {
		path := filepath.Join(b.workDirectory, job.dataset+".csv")
		fitter := simplex.FitFrequencies
		if !b.isRowSelected("fit " + job.dataset) {
			continue
		}
		if job.peer == "dmn" {
			fitter = simplex.FitCounts
		}
		rows, err := readCategories(path)
		if err != nil {
			return err
		}
		var fit *simplex.Fit
		seconds, err := measureMinSeconds(func() (err error) {
			fit, err = fitter(context.Background(), rows, simplex.FitOptions{Threads: 1})
			return err
		})
		if err != nil {
			return err
		}
		peer := struct {
			CPU    float64 `json:"cpu_seconds"`
			LogLik float64 `json:"log_likelihood"`
		}{math.NaN(), math.NaN()}
		b.runPeerScript(&peer, job.peer == "rfast", "simplex.R", job.peer, path)
		peerSeconds := b.timePeerProcess(job.peer, path)
		textSeconds, textErr := b.measureMinCPU("simplex", "fit", path)
		jsonSeconds, err := b.measureMinCPU("simplex", "fit", path, "--json")
		err = errors.Join(textErr, err)
		if err != nil {
			return err
		}
		printTableRow(
			job.dataset,
			job.peer,
			1e3*peer.CPU,
			1e3*seconds,
			peer.CPU/seconds,
			fit.LogLik-peer.LogLik,
			1e3*peerSeconds,
			1e3*textSeconds,
			1e3*jsonSeconds,
			peerSeconds/jsonSeconds,
		)
	}
	return nil
}

// timePeerProcess returns the CPU time that R takes to start, read a table and fit it once, or NaN.
func (b *harness) timePeerProcess(peer, path string) float64 {
	rscript := b.getRscriptPath(peer == "rfast")
	fit := "DirichletMultinomial::dmn(x, 1)"
	if peer == "rfast" {
		fit = "Rfast::diri.nr2(x)"
	}
	usage, err := measureProcess(
		exec.Command(
			rscript,
			"-e",
			`x <- as.matrix(read.csv(commandArgs(TRUE), colClasses = "numeric")); fit <- `+fit,
			path,
		),
	)
	if err != nil {
		return math.NaN()
	}
	return usage.cpuSeconds
}

// measureMinCPU returns the minimum CPU time of three runs of dirigo with args.
func (b *harness) measureMinCPU(args ...string) (float64, error) {
	minimum := math.Inf(1)
	for range 3 {
		usage, err := b.runDirigo(args...)
		if err != nil {
			return 0, err
		}
		minimum = min(minimum, usage.cpuSeconds)
	}
	return minimum, nil
}

// makeLinearAlphas returns m alphas from 0.5 to 5, as in the peers' tables.
func makeLinearAlphas(m int) []float64 { return floats.Span(make([]float64, m), 0.5, 5) }

func joinWithCommas(xs []float64) string {
	fields := make([]string, len(xs))
	for i, x := range xs {
		fields[i] = strconv.FormatFloat(x, 'g', -1, 64)
	}
	return strings.Join(fields, ",")
}

func (b *harness) timePosteriors() error {
	printTableHeader("The posterior command at m = 10", "Tilt", "CPU ms")
	for _, tilt := range []string{"none", "selection:-1", "exp-selection:-200", "exp-selection:200", "powers:1,2,3,4,5,1,2,3,4,5", "ordered",
		"box:" + strings.Repeat("0.02..0.2,", 9) + "0..1", "formula:(p1-p2)^2", "formula:exp(-5*p1*p2)"} {
		if b.isRowSelected("posterior " + tilt) {
			seconds, err := b.measureMinCPU(
				"simplex",
				"posterior",
				"--counts",
				"9,0,4,7,1,3,0,2,5,1",
				"--alpha",
				joinWithCommas(makeLinearAlphas(10)),
				"--tilt",
				tilt,
			)
			if err != nil {
				return err
			}
			printTableRow(tilt[:min(len(tilt), 26)], 1e3*seconds)
		}
	}
	return nil
}
