//go:build ignore

// Simulate writes the files of the cytometry, reaction-time and latency guides. Run it in this directory:
//
//	go run simulate.go
package main

import (
	"encoding/binary"
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
)

func writeFile(path, contents string) {
	if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
		log.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(contents), 0o600); err != nil {
		log.Fatal(err)
	}
}

func drawNormal(rng *rand.Rand, mean, sd float64) float64 { return mean + sd*rng.NormFloat64() }

// A donor holds the mixture weights of one tube's lymphocytes.
type donor struct {
	helperFraction float64 // of CD4-bright cells
	blastFraction  float64 // of cells with high forward scatter
}

var healthy = donor{helperFraction: 0.45}

// simulateTube returns an FCS 3.1 file of two 10-bit channels: forward scatter, and CD4 on four decades.
func simulateTube(rng *rand.Rand, d donor) string {
	const events, textStart, dataStart = 1000, 58, 512
	scatterMean := drawNormal(rng, 400, 10)
	brightMean := drawNormal(rng, 680, 10)
	helperFraction := drawNormal(rng, d.helperFraction, 0.03)
	var data []byte
	for range events {
		scatter, cd4 := drawNormal(rng, scatterMean, 50), drawNormal(rng, 250, 60)
		if rng.Float64() < d.blastFraction {
			scatter = drawNormal(rng, 720, 60)
		}
		if rng.Float64() < helperFraction {
			cd4 = drawNormal(rng, brightMean, 40)
		}
		for _, x := range []float64{scatter, cd4} {
			data = binary.LittleEndian.AppendUint16(data, uint16(min(max(x, 0), 1023)))
		}
	}
	dataEnd := dataStart + len(data) - 1
	text := fmt.Sprintf("/$BEGINANALYSIS/0/$ENDANALYSIS/0/$BEGINSTEXT/0/$ENDSTEXT/0/$BEGINDATA/%d/$ENDDATA/%d"+
		"/$NEXTDATA/0/$MODE/L/$DATATYPE/I/$BYTEORD/1,2,3,4/$PAR/2/$TOT/%d/$COM/Simulated"+
		"/$P1N/FSC-H/$P1B/16/$P1R/1024/$P1E/0,0/$P2N/FL1-H/$P2S/CD4/$P2B/16/$P2R/1024/$P2E/4,1/", dataStart, dataEnd, events)
	header := fmt.Sprintf("FCS3.1    %8d%8d%8d%8d%8d%8d", textStart, textStart+len(text)-1, dataStart, dataEnd, 0, 0)
	return fmt.Sprintf("%-*s%s%s", dataStart, header+text, data, "00000000") // zeros mean no checksum
}

func writeCytometryFiles(rng *rand.Rand) {
	sheet := "file,status\n"
	for i := range 12 {
		name := fmt.Sprintf("H%02d.fcs", i+1)
		writeFile("cytometry/tubes/"+name, simulateTube(rng, healthy))
		sheet += name + ",healthy\n"
	}
	for i, d := range []donor{healthy, {helperFraction: 0.12}, {helperFraction: 0.45, blastFraction: 0.1}} {
		name := fmt.Sprintf("P%02d.fcs", i+1)
		writeFile("cytometry/tubes/"+name, simulateTube(rng, d))
		sheet += name + ",patient\n"
	}
	writeFile("cytometry/sheet.csv", sheet)
	writeFile("cytometry/today/P04.fcs", simulateTube(rng, donor{helperFraction: 0.15}))
	writeFile("cytometry/today/P05.fcs", simulateTube(rng, healthy))
}

// writeReactionTimes draws ex-Gaussian times. The incongruent condition increases only the exponential mean tau.
func writeReactionTimes(rng *rand.Rand) {
	const trials, deadline = 60, 1500
	guessRates, lapseRates := map[int]float64{7: 0.3}, map[int]float64{12: 0.3}
	var out strings.Builder
	fmt.Fprintln(&out, "participant,condition,rt_ms")
	for p := 1; p <= 16; p++ {
		mu, tau := drawNormal(rng, 450, 25), drawNormal(rng, 100, 10)
		for i, condition := range []string{"congruent", "incongruent"} {
			for range trials {
				rt := drawNormal(rng, mu, 45) + (tau+60*float64(i))*rng.ExpFloat64()
				if rng.Float64() < guessRates[p] {
					rt = drawNormal(rng, 200, 30)
				}
				if rt >= deadline || rng.Float64() < max(lapseRates[p], 0.01) {
					rt = -1
				}
				fmt.Fprintf(&out, "p%02d,%s,%.0f\n", p, condition, rt)
			}
		}
	}
	writeFile("reaction-times/stroop.csv", out.String())
}

// A host has log-normal latencies scaled by latencyFactor, plus about 3 s with probability stallProbability.
type host struct {
	name                            string
	requests                        int
	latencyFactor, stallProbability float64
}

// simulateScrape returns the hosts' histograms as Prometheus text.
func simulateScrape(rng *rand.Rand, hosts ...host) string {
	const metric = "http_request_duration_seconds"
	bounds := []float64{0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, math.Inf(1)}
	var out strings.Builder
	fmt.Fprintf(&out, "# HELP %s Simulated request durations.\n# TYPE %[1]s histogram\n", metric)
	for _, h := range hosts {
		median := 0.04 * h.latencyFactor * math.Exp(drawNormal(rng, 0, 0.05))
		sum := 0.0
		cumulativeCounts := make([]int, len(bounds))
		for range h.requests {
			seconds := median * math.Exp(drawNormal(rng, 0, 0.7))
			if rng.Float64() < h.stallProbability {
				seconds += 3 * math.Exp(drawNormal(rng, 0, 0.3))
			}
			sum += seconds
			for i, bound := range bounds {
				if seconds <= bound {
					cumulativeCounts[i]++
				}
			}
		}
		for i, bound := range bounds {
			fmt.Fprintf(&out, "%s_bucket{instance=%q,le=\"%v\"} %d\n", metric, h.name, bound, cumulativeCounts[i])
		}
		fmt.Fprintf(
			&out,
			"%s_sum{instance=%q} %.3f\n%[1]s_count{instance=%[2]q} %[4]d\n",
			metric,
			h.name,
			sum,
			h.requests,
		)
	}
	return out.String()
}

func writeLatencyFiles(rng *rand.Rand) {
	fleet := make([]host, 16)
	for i := range fleet {
		fleet[i] = host{name: fmt.Sprintf("web-%02d", i+1), requests: 2000 + rng.IntN(2000), latencyFactor: 1}
	}
	writeFile("latency/last-week.prom", simulateScrape(rng, fleet...))
	fleet[2].latencyFactor = 1.8
	fleet[6].stallProbability = 0.02
	fleet[10].latencyFactor = 0.6
	fleet[14].requests = 0
	writeFile("latency/fleet.prom", simulateScrape(rng, fleet...))
	writeFile("latency/canary-good.prom", simulateScrape(rng, host{"canary", 1500, 1, 0}))
	writeFile("latency/canary-bad.prom", simulateScrape(rng, host{"canary", 1500, 1.5, 0}))
}

func main() {
	for stream, simulate := range []func(*rand.Rand){writeCytometryFiles, writeReactionTimes, writeLatencyFiles} {
		simulate(rand.New(rand.NewPCG(1, uint64(stream))))
	}
}
