package preprocess

import (
	"cmp"
	"math"
	"slices"

	"github.com/dirigo/dirigo/density"
)

// A Spike is an isolated cluster of values that is too narrow for the sampler's cells. It is estimated separately, as
// one normal kernel on the working scale.
type Spike struct {
	Intervals       []density.Interval // all the values in the spike's window
	Count           float64            // their count, less BackgroundCount
	BackgroundCount float64            // the count that the surrounding density predicts
	From, To        float64            // the window
	Mean, SD        float64            // moment estimates
}

const (
	// maxSpikeWidth is the widest window of a spike, as a fraction of the subject's spread.
	maxSpikeWidth = 1.0 / 16
	// flankWidth is the width of the range on each side of a window in which the background is measured, in windows.
	flankWidth = 6
	// minSpikeContrast is the minimum ratio of the density in a window to that in either flank.
	minSpikeContrast = 8
	// spikeLevel bounds the probability that a subject's smooth density gives a spike.
	spikeLevel = 1e-3
)

// A countIndex gives the count of sorted intervals in any range, by their midpoints.
type countIndex struct{ midpoints, cumulative []float64 }

func (c countIndex) countBetween(from, to float64) float64 {
	first, _ := slices.BinarySearch(c.midpoints, from)
	end, _ := slices.BinarySearch(c.midpoints, to)
	return c.cumulative[end] - c.cumulative[first]
}

// findSpikeWindow returns the indices of the intervals in the most significant isolated window, by a scan statistic.
// end is 0 if there is none.
func (d *Data) findSpikeWindow() (first, end int, backgroundDensity float64) {
	sd := d.ComputeRobustSD()
	index := countIndex{make([]float64, len(d.Intervals)), make([]float64, len(d.Intervals)+1)}
	for j, interval := range d.Intervals {
		index.midpoints[j], index.cumulative[j+1] = GetMidpoint(interval), index.cumulative[j]+interval.Count
	}
	bestScore := math.Log(d.N / spikeLevel)
	for width := maxSpikeWidth * sd; width > maxSpikeWidth*sd/20; width /= 2 {
		for i, j := 0, 0; i < len(d.Intervals); i++ {
			for j = max(j, i); j < len(d.Intervals) && d.Intervals[j].Upper <= d.Intervals[i].Lower+width; {
				j++
			}
			count := index.cumulative[j] - index.cumulative[i]
			if j-i < 2 || count < max(3, minOwnShare*d.N) || count > 0.6*d.N {
				continue
			}
			from, to, flank := d.Intervals[i].Lower, d.Intervals[j-1].Upper, flankWidth*maxSpikeWidth*sd
			// Both the near and the far flanks must be sparse, so that a wider peak is left to the sampler.
			near := max(index.countBetween(from-width, from), index.countBetween(math.Nextafter(to, to+1), to+width))
			far := max(index.countBetween(from-flank, from), index.countBetween(math.Nextafter(to, to+1), to+flank))
			background := far / flank
			if count < minSpikeContrast*max(background*width, near-1) || near > 3*background*width+3 {
				continue
			}
			// The log Poisson probability of the count − 1 values after the first, at a density of at least a normal's.
			expected := max(background, 0.3*(d.N-count)/sd) * (to - from)
			logFactorial, _ := math.Lgamma(count)
			score := logFactorial + expected - (count-1)*math.Log(expected)
			if count > minSpikeContrast*expected && score > bestScore && to > from {
				bestScore, first, end, backgroundDensity = score, i, j, background
			}
		}
	}
	return first, end, backgroundDensity
}

// separateSpike moves the subject's most significant spike, if it has one, from Intervals to Spike. The background
// within its window stays in Intervals.
func (d *Data) separateSpike() {
	if d.N < 10 {
		return
	}
	first, end, backgroundDensity := d.findSpikeWindow()
	if end == 0 {
		return
	}
	computeMoments := func() (count, mean, sd float64) {
		var sum, squares float64
		origin := d.Intervals[first].Lower
		for _, interval := range d.Intervals[first:end] {
			offset, width := GetMidpoint(interval)-origin, interval.Upper-interval.Lower
			count += interval.Count
			sum += interval.Count * offset
			squares += interval.Count * (offset*offset + width*width/12)
		}
		return count, origin + sum/count, math.Sqrt(squares/count - sum/count*sum/count)
	}
	// The scan's window omits the spike's tails.
	_, mean, sd := computeMoments()
	for first > 0 && d.Intervals[first-1].Lower > mean-5*sd {
		first--
	}
	for end < len(d.Intervals) && d.Intervals[end].Upper < mean+5*sd {
		end++
	}
	count, mean, sd := computeMoments()
	if !(sd > 2e-6*max(1, math.Abs(mean))) { // the resolution of single precision
		return
	}
	spike := &Spike{Intervals: slices.Clone(d.Intervals[first:end]), Mean: mean, SD: sd,
		From: d.Intervals[first].Lower, To: d.Intervals[end-1].Upper}
	spike.BackgroundCount = backgroundDensity * (spike.To - spike.From)
	spike.Count = count - spike.BackgroundCount
	background := density.Interval{Lower: spike.From, Upper: spike.To, Count: spike.BackgroundCount}
	if background.Count > 0 {
		d.Intervals = slices.Concat(d.Intervals[:first], []density.Interval{background}, d.Intervals[end:])
	} else {
		d.Intervals = slices.Concat(d.Intervals[:first], d.Intervals[end:])
	}
	d.N -= spike.Count
	d.Spike = spike
}

// maxSpikeLocations is the number of separate spikes that one grid can resolve.
const maxSpikeLocations = 32

// separateSpikes separates each subject's spike, unless they lie at more than maxSpikeLocations.
func separateSpikes(data []*Data) {
	var spikes []*Spike
	for _, d := range data {
		d.separateSpike()
		if d.Spike != nil {
			spikes = append(spikes, d.Spike)
		}
	}
	slices.SortFunc(spikes, func(a, b *Spike) int { return cmp.Compare(a.From, b.From) })
	locationCount, end := 0, math.Inf(-1)
	for _, spike := range spikes {
		if spike.Mean > end {
			locationCount++
			end = spike.Mean + 6*spike.SD
		}
	}
	if locationCount > maxSpikeLocations {
		for i, d := range data {
			data[i] = d.RestoreSpike()
		}
	}
}

// RestoreSpike returns the data with the spike's values put back, or d if there is no spike.
func (d *Data) RestoreSpike() *Data {
	if d.Spike == nil {
		return d
	}
	restored := *d
	restored.Intervals = slices.Concat(d.Spike.Intervals, slices.DeleteFunc(slices.Clone(d.Intervals),
		func(interval density.Interval) bool {
			return interval.Lower == d.Spike.From && interval.Upper == d.Spike.To
		}))
	restored.sortIntervals()
	restored.N += d.Spike.Count
	restored.Spike = nil
	return &restored
}
