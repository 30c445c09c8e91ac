package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"

	"github.com/dirigo/dirigo/dataset"
)

// A realCohort is a published data set. An empty subjectColumn denotes a format that names its own subjects.
type realCohort struct{ path, subjectColumn, valueColumn string }

// listRealCohorts returns the example flights, and the cohorts in the data directory.
func (b *harness) listRealCohorts() []realCohort {
	cohorts := []realCohort{
		{"lexdec.csv", "subject", "rt_ms"},
		{"flow-hiv.csv", "subject", "fsc"},
		{"seattle-rtt.csv", "host", "rtt"},
		{"ec2-latency-by-day.csv", "day", "latency"},
		{"raw/prometheus/traefik.txt", "", ""},
		{"../faults/cpu-step.csv", "day", "value"},
		{"hedge-stroop-retest.csv.gz", "subject", "rt_ms"},
		{"glucose-hall.csv.gz", "subject", "glucose"},
	}
	for _, channel := range []string{"FS", "SS", "HLA-DR", "CD117", "CD45", "CD34", "CD38"} {
		cohorts = append(cohorts, realCohort{"aml-tube6.csv.gz", "subject", channel})
	}
	for i := range cohorts {
		cohorts[i].path = filepath.Join(b.dataDirectory, cohorts[i].path)
	}
	flights := realCohort{filepath.Join(b.repositoryRoot, "examples", "flights.csv"), "day", "arr_delay"}
	return append([]realCohort{flights}, cohorts...)
}

// runCohortSuite fits each real cohort at the defaults, and reports the diagnostics of the slowest quantity.
func runCohortSuite(b *harness) error {
	printTableHeader("Densities: real cohorts", "Cohort", "Converged", "CPU s", "Maximum R-hat", "Minimum ESS",
		"Minimum ESS/s", "BNPmix: CPU s", "Maximum R-hat", "Minimum ESS")
	for _, cohort := range b.listRealCohorts() {
		name := filepath.Base(cohort.path) + " " + cohort.valueColumn
		if !b.isRowSelected(name) {
			continue
		}
		if _, err := os.Stat(cohort.path); errors.Is(err, os.ErrNotExist) {
			printTableRow(name, "absent")
			continue
		}
		args := []string{"density", "fit", cohort.path, "--no-verdicts", "--json"}
		if cohort.subjectColumn != "" {
			args = append(args, "--subject", cohort.subjectColumn, "--value", cohort.valueColumn)
		}
		usage, err := b.runDirigo(args...)
		if err != nil {
			return err
		}
		var fit struct {
			Diagnostics struct {
				Converged bool
				MaxRHat   float64 `json:"max_rhat"`
				MinESS    float64 `json:"min_ess"`
			}
		}
		if err := json.Unmarshal(usage.stdout, &fit); err != nil {
			return err
		}
		peerCells, err := b.timeCohortPeer(cohort, name)
		if err != nil {
			return err
		}
		d := fit.Diagnostics
		printTableRow(append([]any{name, d.Converged, usage.cpuSeconds, fmt.Sprintf("%.3f", d.MaxRHat), d.MinESS,
			d.MinESS / usage.cpuSeconds}, peerCells...)...)
	}
	return nil
}

// peerSubjectCount is the number of subjects that BNPmix fits. It fits each alone, so its time is scaled.
const peerSubjectCount = 8

// timeCohortPeer returns BNPmix's CPU time, maximum R-hat and minimum ESS, as table cells.
func (b *harness) timeCohortPeer(cohort realCohort, name string) ([]any, error) {
	if cohort.subjectColumn == "" { // BNPmix does not fit histograms
		return []any{"-", "-", "-"}, nil
	}
	input, err := dataset.ReadSubjects(context.Background(), []string{cohort.path},
		dataset.SubjectOptions{Subject: []string{cohort.subjectColumn}, Value: cohort.valueColumn})
	if err != nil {
		return nil, err
	}
	subjects := input.Cohorts[0].Subjects
	subset := subjects[:min(len(subjects), peerSubjectCount)]
	path, err := b.generateInput(name+".csv", func(w io.Writer) error {
		fmt.Fprintln(w, "subject,value")
		for i, subject := range subset {
			for interval := range subject.Sample.Intervals() {
				for range int(math.Round(interval.Count)) {
					fmt.Fprintf(w, "%d,%v\n", i+1, (interval.Lower+interval.Upper)/2)
				}
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	var peer struct {
		CPUSeconds float64 `json:"cpu_seconds"`
		MaxRHat    float64 `json:"max_rhat"`
		MinRate    float64 `json:"min_ess_per_cpu_second"`
	}
	if !b.runPeerScript(&peer, false, "density.R", "bnpmix-each", path) {
		return []any{"absent", "-", "-"}, nil
	}
	scale := float64(len(subjects)) / float64(len(subset))
	return []any{scale * peer.CPUSeconds, fmt.Sprintf("%.3f", peer.MaxRHat), peer.MinRate * peer.CPUSeconds}, nil
}
