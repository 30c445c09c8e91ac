package main

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/dirigo/dirigo/mcmc"
	"github.com/dirigo/dirigo/simplex"
)

// timePeerScript runs a script in bench/peers, and returns the CPU time it reports, or NaN on failure.
func (b *harness) timePeerScript(program, script string, args ...string) float64 {
	var result struct {
		CPU float64 `json:"cpu_seconds"`
	}
	usage, err := measureProcess(
		exec.Command(program, append([]string{filepath.Join(b.repositoryRoot, "bench", "peers", script)}, args...)...),
	)
	if err == nil {
		err = json.Unmarshal(usage.stdout, &result)
	}
	if err != nil {
		log.Printf("the peer %s is absent: %v", script, err)
		return math.NaN()
	}
	return result.CPU
}

// timeDirichletDraws times filling a matrix with draws, against numpy. $PYTHON names an interpreter that
// has numpy.
func (b *harness) timeDirichletDraws() error {
	printTableHeader("Dirichlet draws: millions a second", "Alpha", "numpy", "Dirigo", "Ratio")
	for _, alpha := range [][]float64{{2, 5, 3}, makeLinearAlphas(3), {0.2, 0.3, 0.5}, {0.05, 0.05, 0.05}, {1, 1, 1}, makeLinearAlphas(100), slices.Repeat([]float64{1}, 100), slices.Repeat([]float64{0.01}, 100)} {
		m := len(alpha)
		name := joinWithCommas(alpha)
		if m > 3 {
			name = fmt.Sprintf("%d from %g to %g", m, alpha[0], alpha[m-1])
		}
		if !b.isRowSelected("dirichlet " + name) {
			continue
		}
		d, err := simplex.New(alpha, nil)
		if err != nil {
			return err
		}
		n := 1_500_000 / m
		sampler := d.Sampler(nil)
		cells := make([]float64, n*m)
		seconds, err := measureMinSeconds(func() error {
			for k := range n {
				sampler.Draw(cells[k*m : (k+1)*m])
			}
			return nil
		})
		if err != nil {
			return err
		}
		peer := b.timePeerScript(
			cmp.Or(os.Getenv("PYTHON"), "python3"),
			"dirichlet_numpy.py",
			joinWithCommas(alpha),
			strconv.Itoa(n),
		)
		printTableRow(name, 1e-6/peer, 1e-6*float64(n)/seconds, peer*float64(n)/seconds)
	}
	return nil
}

// peerDrawCount is the number of draws a peer makes, and the number of Dirigo's draws used to estimate
// ESS.
const peerDrawCount = 30_000

// computeESSPerDraw returns the median over the coordinates of the bulk ESS, divided by the number of draws.
func computeESSPerDraw(text []byte) (float64, error) {
	reader := csv.NewReader(bytes.NewReader(text))
	reader.Comment = '#'
	names, err := reader.Read()
	columns := make([][]float64, len(names))
	for n := 0; n < peerDrawCount && err == nil; n++ {
		var record []string
		record, err = reader.Read()
		for i, cell := range record {
			x, parseErr := strconv.ParseFloat(cell, 64)
			columns[i] = append(columns[i], x)
			err = cmp.Or(err, parseErr)
		}
	}
	if err != nil {
		return 0, err
	}
	var essFractions []float64
	for i, name := range names {
		if strings.HasPrefix(name, "p") {
			essFractions = append(essFractions, mcmc.Summarise([][]float64{columns[i]}).ESS/peerDrawCount)
		}
	}
	slices.Sort(essFractions)
	return essFractions[len(essFractions)/2], nil
}

func (b *harness) timeTiltedDraws() error {
	printTableHeader(
		"Tilted draws: thousands of bulk ESS per CPU second",
		"m",
		"Tilt",
		"JAGS",
		"Stan",
		"Command",
		"Ratio to the better",
	)
	for _, m := range []int{3, 20} {
		for _, tilt := range []string{"selection:5", "exp-selection:-20", "exp-selection:10"} {
			if !b.isRowSelected(fmt.Sprint("tilted ", m, " ", tilt)) {
				continue
			}
			alpha := joinWithCommas(makeLinearAlphas(m))
			n := 3_000_000 / m
			args := []string{"simplex", "sample", "--alpha", alpha, "--tilt", tilt, "-n", strconv.Itoa(n)}
			usage, err := b.runDirigo(args...)
			if err != nil {
				return err
			}
			essFraction, err := computeESSPerDraw(usage.stdout)
			if err != nil {
				return err
			}
			kind, sigma, _ := strings.Cut(tilt, ":")
			outputPath := filepath.Join(b.workDirectory, "tilted-draws.csv")
			computeESSRate := func(seconds float64) float64 {
				text, err := os.ReadFile(outputPath)
				essFraction, essErr := computeESSPerDraw(text)
				if errors.Join(err, essErr, os.Remove(outputPath)) != nil {
					return math.NaN()
				}
				return essFraction * peerDrawCount / seconds / 1e3
			}
			jags := computeESSRate(
				b.timePeerScript(
					"Rscript",
					"tilted_jags.R",
					alpha,
					kind,
					sigma,
					strconv.Itoa(peerDrawCount),
					outputPath,
				),
			)
			stan := computeESSRate(
				b.timeStan(
					fmt.Sprintf(
						`{"m": %d, "alpha": [%s], "sigma": %s, "exponential": %d}`,
						m,
						alpha,
						sigma,
						strings.Count(kind, "exp"),
					),
					outputPath,
				),
			)
			dirigoResult := essFraction * float64(n) / usage.cpuSeconds / 1e3
			bestPeerRate := jags
			if stan > jags || math.IsNaN(jags) {
				bestPeerRate = stan
			}
			printTableRow(m, tilt, jags, stan, dirigoResult, dirigoResult/bestPeerRate)
		}
	}
	return nil
}

// compileStan builds the Stan model, with the CmdStan that the variable CMDSTAN names.
func (b *harness) compileStan(program string) error {
	cmdstan := os.Getenv("CMDSTAN")
	if cmdstan == "" {
		return errors.New("CMDSTAN is not set")
	}
	model, err := os.ReadFile(filepath.Join(b.repositoryRoot, "bench", "peers", "tilted.stan"))
	if err == nil {
		err = os.WriteFile(program+".stan", model, 0o666)
	}
	if err != nil {
		return err
	}
	args := []string{"-C", cmdstan, program}
	// A CmdStan from conda links only with the compiler beside it.
	compilers, _ := filepath.Glob(filepath.Join(cmdstan, "..", "*-conda-*-c++"))
	if compilers != nil {
		args = append(args, "CXX="+compilers[0])
	}
	_, err = measureProcess(exec.Command("make", args...))
	return err
}

// timeStan runs the Stan model, and returns its CPU time (excluding compilation), or NaN on
// failure.
func (b *harness) timeStan(data, outputPath string) float64 {
	program := filepath.Join(b.workDirectory, "tilted")
	var err error
	if _, statErr := os.Stat(program); statErr != nil {
		err = b.compileStan(program)
	}
	var usage processUsage
	if err == nil {
		err = os.WriteFile(program+".json", []byte(data), 0o666)
	}
	if err == nil {
		usage, err = measureProcess(
			exec.Command(program, "sample", fmt.Sprint("num_samples=", peerDrawCount), "random", "seed=1",
				"data", "file="+program+".json", "output", "file="+outputPath, "refresh=0"),
		)
	}
	if err != nil {
		log.Printf("the peer Stan is absent: %v", err)
		return math.NaN()
	}
	return usage.cpuSeconds
}
