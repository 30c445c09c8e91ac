package main

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/integrate"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/dirigo/dirigo/mcmc"
)

// A densityJob is one data set, fitted by Dirigo and by a peer.
type densityJob struct {
	data, model string
	peer        string
	peerData    string   // a 4-subject subset, if the full data are too slow for the peer
	peerArgs    []string // fewer iterations, for the same reason
}

// getSeedCount returns the number of Dirigo runs: 1 for slow jobs, otherwise 3.
func (j densityJob) getSeedCount() int {
	if j.model == "dp" || j.peerData != "" {
		return 1
	}
	return 3
}

var densityJobs = []densityJob{
	{"galaxies", "finite", "bnpmix-each", "", nil},
	{"single_1000", "finite", "bnpmix-each", "", nil},
	{"single_100000", "finite", "bnpmix-each", "", nil},
	{"hier_17x30", "finite", "bnpmix-each", "", nil},
	{"hier_50x1000", "finite", "bnpmix-each", "", []string{"warmup=250", "iter=1000"}},
	{"hier_100x20000", "finite", "bnpmix-each", "hier_4x20000", []string{"warmup=125", "iter=500"}},
	{"hier_17x30", "dp", "jags-hier", "", nil},
	{"hier_17x30", "dp", "nimble-hier", "", []string{"warmup=200", "iter=500"}},
	{"hier_50x1000", "dp", "", "", nil},
}

// runDensitySuite measures the bulk ESS per CPU second of each subject's density at five pooled
// quantiles, and takes the median, as the peers' script does.
func runDensitySuite(b *harness) error {
	if !b.ensurePeerTables() {
		return nil
	}
	printTableHeader(
		"Densities: bulk ESS per CPU second",
		"Data",
		"Model",
		"Peer",
		"Peer's ESS/s",
		"ESS/s",
		"Ratio",
		"CPU s",
		"Error",
		"Worst R-hat",
		"Least ESS",
	)
	for _, job := range densityJobs {
		if !b.isRowSelected(job.data + " " + job.model + " " + job.peer) {
			continue
		}
		dirigoResult, err := b.timeDensity(job)
		if err != nil {
			return err
		}
		var peerResult, ratio any = "absent", "-"
		var peer struct {
			Rate float64 `json:"median_ess_per_cpu_second"`
		}
		data := job.data
		scale := 1.0
		if job.peerData != "" { // the peer fits subjects independently, so its time is linear in their count
			data = job.peerData
			scale = 4 / float64(dirigoResult.subjectCount)
		}
		args := append([]string{job.peer, filepath.Join(b.workDirectory, data+".csv")}, job.peerArgs...)
		if job.peer == "" {
			peerResult = "-"
		} else if b.runPeerScript(&peer, strings.HasPrefix(job.peer, "nimble"), "density.R", args...) {
			peerResult = scale * peer.Rate
			ratio = dirigoResult.essPerSecond / (scale * peer.Rate)
		}
		printTableRow(
			job.data,
			job.model,
			job.peer,
			peerResult,
			dirigoResult.essPerSecond,
			ratio,
			dirigoResult.cpuSeconds,
			dirigoResult.hellingerError,
			fmt.Sprintf("%.3f", dirigoResult.maxRHat),
			dirigoResult.minESS,
		)
	}
	return nil
}

// densityRun holds the measurements of one fit. R-hat and ESS cover every column of its draws.
type densityRun struct {
	processUsage
	subjectCount                  int
	essPerSecond, maxRHat, minESS float64
	hellingerError                any // the median Hellinger distance to the true densities
}

// timeDensity returns the run of median rate among the seeds.
func (b *harness) timeDensity(job densityJob) (densityRun, error) {
	path := filepath.Join(b.workDirectory, job.data+".csv")
	drawsPath := filepath.Join(b.workDirectory, "draws.csv")
	_, table, err := readNumericColumns(path)
	if err != nil {
		return densityRun{}, err
	}
	var evaluationPoints []string
	slices.Sort(table[1])
	for p := 0.1; p < 1; p += 0.2 {
		evaluationPoints = append(evaluationPoints, fmt.Sprint(stat.Quantile(p, stat.LinInterp, table[1], nil)))
	}
	runs := make([]densityRun, job.getSeedCount())
	for seed := range runs {
		r := &runs[seed]
		r.processUsage, err = b.runDirigo(
			"density",
			"fit",
			path,
			"--subject",
			"subject",
			"--value",
			"value",
			"--model",
			job.model,
			"--no-verdicts",
			"--json",
			"--seed",
			fmt.Sprint(seed+1),
			"--draws",
			drawsPath,
			"--at",
			strings.Join(evaluationPoints, ","),
		)
		if err == nil {
			err = r.computeDiagnostics(drawsPath)
		}
		if err == nil {
			err = r.computeError(filepath.Join(b.workDirectory, job.data+".truth.csv"))
		}
		if err != nil {
			return densityRun{}, err
		}
	}
	slices.SortFunc(runs, func(a, b densityRun) int { return int(math.Copysign(1, a.essPerSecond-b.essPerSecond)) })
	return runs[len(runs)/2], nil
}

func (r *densityRun) computeDiagnostics(drawsPath string) error {
	names, columns, err := readNumericColumns(drawsPath)
	if err != nil {
		return err
	}
	var sizes []float64
	r.minESS = math.Inf(1)
	for j := 2; j < len(names); j++ {
		s := mcmc.Summarise(slices.Collect(slices.Chunk(columns[j], len(columns[j])/mcmc.Chains)))
		r.maxRHat = max(r.maxRHat, s.RHat)
		r.minESS = min(r.minESS, s.ESS)
		if strings.HasPrefix(names[j], "density") {
			sizes = append(sizes, s.ESS)
		}
	}
	slices.Sort(sizes)
	r.essPerSecond = sizes[len(sizes)/2] / r.cpuSeconds
	return nil
}

// computeError computes the median Hellinger distance to the true densities, if truthPath exists.
func (r *densityRun) computeError(truthPath string) error {
	var fit struct {
		Grid     []float64
		Subjects []struct{ Density []float64 }
	}
	if err := json.Unmarshal(r.stdout, &fit); err != nil {
		return err
	}
	r.subjectCount = len(fit.Subjects)
	r.hellingerError = "-"
	_, truth, err := readNumericColumns(truthPath) // subject, weight, mean, sd
	if os.IsNotExist(err) {
		return nil
	}
	var distances []float64
	for i := 0; i < len(fit.Subjects) && err == nil; i++ {
		integrand := make([]float64, len(fit.Grid))
		for j, x := range fit.Grid {
			for k, subject := range truth[0] {
				if int(subject) == i+1 {
					integrand[j] += truth[1][k] * distuv.Normal{Mu: truth[2][k], Sigma: truth[3][k]}.Prob(x)
				}
			}
			integrand[j] = math.Pow(math.Sqrt(integrand[j])-math.Sqrt(fit.Subjects[i].Density[j]), 2) / 2
		}
		distances = append(distances, math.Sqrt(integrate.Trapezoidal(fit.Grid, integrand)))
		slices.Sort(distances)
		r.hellingerError = distances[len(distances)/2]
	}
	return err
}

// readNumericColumns reads a CSV of numbers by columns.
func readNumericColumns(path string) (names []string, columns [][]float64, err error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, nil, err
	}
	records, err := csv.NewReader(bytes.NewReader(text)).ReadAll()
	if err != nil {
		return nil, nil, err
	}
	columns = make([][]float64, len(records[0]))
	for _, record := range records[1:] {
		for j, cell := range record {
			x, err := strconv.ParseFloat(cell, 64)
			if err != nil {
				return nil, nil, fmt.Errorf("%s: %w", path, err)
			}
			columns[j] = append(columns[j], x)
		}
	}
	return records[0], columns, nil
}
