package popgen

import (
	"math"
	"math/rand/v2"

	"github.com/dirigo/dirigo/internal/numeric/special"
)

// A neutral sample is a sequence of n copies cut at k-1 of the positions 1, …, n-1, where a set of positions has
// probability proportional to ∏ 1/position (the Feller coupling). The segments are the alleles. Cuts are drawn in
// decreasing order, exactly and in time independent of n.

// maxTablePosition is the highest position in a cutTable.
const maxTablePosition = 4096

// A cutTable holds the distribution of the highest cut, for every n and k up to those given to newCutTable.
type cutTable struct {
	rows        []cutRow  // by the number of cuts
	logIntegers []float64 // logIntegers[i] = log i
}

// A cutRow holds, for j cuts, the logarithm of the total weight of the sets within 1, …, r. That is
// the unnormalized CDF of the highest cut.
type cutRow struct {
	logWeight []float64
	// Guide table: guide[int((maxLogWeight - x) * scale)] is at most the first position with logWeight ≥ x.
	guide               []uint16
	maxLogWeight, scale float64
}

func newCutTable(n, k int) *cutTable {
	positionCount := min(n-1, maxTablePosition)
	t := &cutTable{rows: make([]cutRow, min(k-1, positionCount)+1), logIntegers: make([]float64, positionCount+2)}
	for i := range t.logIntegers {
		t.logIntegers[i] = math.Log(float64(i))
	}
	t.rows[0].logWeight = make([]float64, positionCount+1)
	for j := 1; j < len(t.rows); j++ {
		w := make([]float64, positionCount+1)
		for r := range w {
			w[r] = math.Inf(-1)
			if r >= j {
				w[r] = special.LogAddExp(w[r-1], t.rows[j-1].logWeight[r-1]-t.logIntegers[r])
			}
		}
		row := cutRow{logWeight: w, guide: make([]uint16, 2*positionCount), maxLogWeight: w[positionCount]}
		row.scale = float64(len(row.guide)-1) / (row.maxLogWeight - w[j] + 1)
		r := j
		for cell := len(row.guide) - 1; cell >= 0; cell-- {
			for w[r] < row.maxLogWeight-float64(cell+1)/row.scale {
				r++
			}
			row.guide[cell] = uint16(r)
		}
		t.rows[j] = row
	}
	return t
}

// A partialSample has all its cuts at or above position drawn, and remainingCuts cuts left to draw below it.
type partialSample struct {
	testStatistics
	position, remainingCuts int
}

// ewensSampler draws from one Ewens distribution.
type ewensSampler struct {
	ewensDistribution
	table *cutTable
	rng   *rand.Rand
	// Above maxTablePosition each position is cut independently, with odds rate/position. The proposal is accepted
	// with probability acceptProbability[j], which is proportional to the probability that the remaining j cuts lie
	// in the table.
	rate              float64
	acceptProbability []float64
}

func (e ewensDistribution) newSampler(table *cutTable, rng *rand.Rand) *ewensSampler {
	s := &ewensSampler{ewensDistribution: e, table: table, rng: rng}
	if e.n-1 > maxTablePosition {
		s.rate = e.estimateTheta()
		s.acceptProbability = make([]float64, min(e.k-1, maxTablePosition)+1)
		maxLogWeight := math.Inf(-1)
		for j := range s.acceptProbability {
			s.acceptProbability[j] = table.rows[j].maxLogWeight + float64(j)*math.Log(s.rate)
			maxLogWeight = max(maxLogWeight, s.acceptProbability[j])
		}
		for j := range s.acceptProbability {
			s.acceptProbability[j] = math.Exp(s.acceptProbability[j] - maxLogWeight)
		}
	}
	return s
}

// drawBatch fills batch with independent samples. They advance together, one row of the table at a time.
func (s *ewensSampler) drawBatch(batch []partialSample) {
	for i := range batch {
		batch[i] = partialSample{position: s.n, remainingCuts: s.k - 1}
		if s.acceptProbability != nil {
			batch[i] = s.drawCutsAboveTable()
		}
	}
	for j := min(s.k-1, maxTablePosition); j > 0; j-- {
		row := &s.table.rows[j]
		for i := range batch {
			p := &batch[i]
			if p.remainingCuts < j {
				continue
			}
			x := row.logWeight[min(p.position-1, maxTablePosition)] - s.rng.ExpFloat64()
			r := int(row.guide[min(int((row.maxLogWeight-x)*row.scale), len(row.guide)-1)])
			for row.logWeight[r] < x {
				r++
			}
			s.applyCut(p, r)
		}
	}
	for i := range batch {
		s.applyCut(&batch[i], 0)
	}
}

func (s *ewensSampler) applyCut(p *partialSample, position int) {
	count := p.position - position
	if count < len(s.table.logIntegers) {
		p.sumSquares += float64(count * count)
		p.logProb -= s.table.logIntegers[count]
	} else {
		p.testStatistics = p.addCount(count)
	}
	p.position = position
}

// drawCutsAboveTable draws the cuts above maxTablePosition by thinning a Poisson process of intensity rate/t. Its mass
// over (r-1, r] exceeds log(1 + rate/r), the mass that gives position r the odds rate/r.
func (s *ewensSampler) drawCutsAboveTable() partialSample {
	for {
		p := partialSample{position: s.n, remainingCuts: s.k - 1}
		for t := float64(s.n - 1); p.remainingCuts >= 0; {
			t *= math.Exp(-s.rng.ExpFloat64() / s.rate)
			if t <= maxTablePosition {
				break
			}
			r := math.Ceil(t)
			u := s.rng.Float64()
			if u*r < r-1-s.rate/2 || -u*s.rate*math.Log1p(-1/r) < math.Log1p(s.rate/r) {
				s.applyCut(&p, int(r))
				p.remainingCuts--
				t = r - 1
			}
		}
		if p.remainingCuts >= 0 && p.remainingCuts < len(s.acceptProbability) &&
			s.rng.Float64() < s.acceptProbability[p.remainingCuts] {
			return p
		}
	}
}
