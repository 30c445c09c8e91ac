package main

import (
	"encoding/binary"
	"fmt"
	"io"
	"math"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/dirigo/dirigo/internal/numeric/random"
)

const panelChannelCount, panelPopulationCount = 20, 12

// generatePanelFiles generates one FCS file for each subject, and returns their paths. An event takes 40 bytes.
func (b *harness) generatePanelFiles(fileCount, eventCount int) (paths []string, err error) {
	for i := range fileCount {
		path, err := b.generateInput(fmt.Sprintf("panel_%d_%03d.fcs", eventCount, i), func(w io.Writer) error {
			return writePanelFCS(w, uint64(i), eventCount)
		})
		if err != nil {
			return nil, err
		}
		paths = append(paths, path)
	}
	return paths, nil
}

// writePanelFCS writes one subject's events as 16-bit integers. Each population is low or high in each channel, and
// its weight and mean vary between the subjects.
func writePanelFCS(w io.Writer, subjectSeed uint64, eventCount int) error {
	const lowMean, highOffset, withinSD, betweenSD = 15_000, 25_000, 2500, 500
	templateRNG, rng := random.NewStream(1, "panel template"), random.NewStream(subjectSeed, "panel subject")
	var means [panelPopulationCount][panelChannelCount]float64
	weights := make([]float64, panelPopulationCount)
	for k := range means {
		weights[k] = math.Exp(0.3*rng.NormFloat64() - 0.4*float64(k))
		for c := range means[k] {
			means[k][c] = lowMean + highOffset*float64(templateRNG.IntN(2)) + betweenSD*rng.NormFloat64()
		}
	}
	populations := distuv.NewCategorical(weights, rng)
	writeFCSHeader(w, "I", 16, panelChannelCount, eventCount)
	var event [2 * panelChannelCount]byte
	for range eventCount {
		for c, mean := range &means[int(populations.Rand())] {
			binary.LittleEndian.PutUint16(
				event[2*c:],
				uint16(min(max(mean+withinSD*rng.NormFloat64(), 0), math.MaxUint16)),
			)
		}
		if _, err := w.Write(event[:]); err != nil {
			return err
		}
	}
	return nil
}
