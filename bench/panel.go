package main

import (
	"cmp"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
)

// runPanelSuite times the joint model of several channels, on one thread.
func runPanelSuite(b *harness) error {
	for _, measure := range []func() error{b.timePanelCommand, b.timeEMStep, b.timePanelGrowth} {
		if err := measure(); err != nil {
			return err
		}
	}
	return nil
}

// runPanelFit runs density fit on a panel, on one thread and without the one-channel samplers. GOMAXPROCS confines
// the garbage collector and the readers to that thread too.
func (b *harness) runPanelFit(args ...string) (processUsage, error) {
	cmd := exec.Command(
		b.dirigoPath, append([]string{"density", "fit", "--no-densities", "--threads", "1", "--csv"}, args...)...)
	cmd.Env = append(os.Environ(), "GOMAXPROCS=1")
	return measureProcess(cmd)
}

// timePanelCommand times the whole command on the AML cohort, against kohonen's training and mapping alone.
func (b *harness) timePanelCommand() error {
	const name = "aml-tube6"
	if !b.isRowSelected(name) {
		return nil
	}
	path := filepath.Join(b.peersDirectory, "..", "data", name+".csv.gz")
	if _, err := os.Stat(path); err != nil {
		log.Printf("the cohort %s is absent: %v", name, err)
		return nil
	}
	channels := []string{"FS", "SS", "HLA-DR", "CD117", "CD45", "CD34", "CD38"}
	args := []string{path, "--subject", "subject", "--reference", "role=reference"}
	for _, channel := range channels {
		args = append(args, "--value", channel)
	}
	usage, err := b.runPanelFit(args...)
	if err != nil {
		return err
	}
	reportUsage, err := b.runPanelFit(append(args, "--report", filepath.Join(b.workDirectory, "panel.html"))...)
	if err != nil {
		return err
	}
	peerSeconds := b.timePeerScript("Rscript", "panel_kohonen.R", append([]string{path}, channels...)...)
	printTableHeader("Panels: CPU seconds", "Data", "`kohonen`", "`fit`", "Ratio", "Peak MB", "`fit --report`")
	printTableRow(
		name,
		peerSeconds,
		usage.cpuSeconds,
		peerSeconds/usage.cpuSeconds,
		usage.peakMB,
		reportUsage.cpuSeconds,
	)
	return nil
}

// timeEMStep runs BenchmarkEMStep of internal/joint, against scikit-learn. $PYTHON names an interpreter that has it.
func (b *harness) timeEMStep() error {
	// These are the sizes in BenchmarkEMStep.
	const componentCount, channelCount, eventCount = 40, 7, 1_000_000
	// Two 256-bit fused multiply-adds in a cycle are 32 single-precision operations.
	const operationsPerCycle = 32
	if !b.isRowSelected("EM step") {
		return nil
	}
	usage, err := measureProcess(exec.Command("go", "-C", b.repositoryRoot, "test", "./internal/joint",
		"-run", "^$", "-bench", "^BenchmarkEMStep$", "-cpu", "1"))
	if err != nil {
		return err
	}
	var nanoseconds, gigaflops float64
	metrics := regexp.MustCompile(`\S+ ns/op\s+\S+ GFLOP/s`).Find(usage.stdout)
	if _, err := fmt.Sscanf(string(metrics), "%g ns/op %g", &nanoseconds, &gigaflops); err != nil {
		return fmt.Errorf("the output of BenchmarkEMStep lacks ns/op and GFLOP/s: %q", usage.stdout)
	}
	clockRate, err := measureClockRate()
	if err != nil {
		return err
	}
	peerSeconds := b.timePeerScript(cmp.Or(os.Getenv("PYTHON"), "python3"), "panel_sklearn.py",
		strconv.Itoa(componentCount), strconv.Itoa(channelCount), strconv.Itoa(eventCount))
	printTableHeader("Panels: seconds for one EM step",
		"Components", "Channels", "Events", "scikit-learn", "Dirigo", "Ratio", "GFLOP/s", "AVX2 limit, GFLOP/s")
	printTableRow(componentCount, channelCount, eventCount, peerSeconds, nanoseconds/1e9, peerSeconds*1e9/nanoseconds,
		gigaflops, operationsPerCycle*clockRate/1e9)
	return nil
}

// timePanelGrowth times the command on generated FCS files, as the events grow in number.
func (b *harness) timePanelGrowth() error {
	printTableHeader(fmt.Sprintf("Panels: growth, with %d channels", panelChannelCount),
		"Files", "Events each", "CPU s", "Added ns for each added event", "Peak MB")
	const fileCount = 100
	var previousSeconds float64
	var previousEventCount int
	for _, eventCount := range []int{10_000, 100_000, 300_000, 1_000_000} {
		if !b.isRowSelected(fmt.Sprintf("growth %d events", eventCount)) {
			continue
		}
		paths, err := b.generatePanelFiles(fileCount, eventCount)
		if err != nil {
			return err
		}
		usage, err := b.runPanelFit(append(paths, "--value", "all")...)
		if err != nil {
			return err
		}
		var slope any = "–"
		if previousEventCount > 0 {
			slope = 1e9 * (usage.cpuSeconds - previousSeconds) / float64(fileCount*(eventCount-previousEventCount))
		}
		printTableRow(fileCount, eventCount, usage.cpuSeconds, slope, usage.peakMB)
		previousSeconds, previousEventCount = usage.cpuSeconds, eventCount
	}
	return nil
}
