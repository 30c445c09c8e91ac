package analysis

import (
	"fmt"
	"math"
	"slices"

	"github.com/dirigo/dirigo/simplex"
)

// A DrawRequest is the input of [NewDrawStream].
type DrawRequest struct {
	Alpha, Counts []float64
	Tilt          simplex.Tilt
	Seed          uint64
	DrawCount     int
	LogScale      bool // draw the logarithms of the frequencies
}

// A DrawStream generates draws from a tilted Dirichlet on demand.
type DrawStream struct {
	DrawRequest
	PosteriorAlpha []float64 // Alpha plus Counts
	Columns        []string
	Independent    bool
	Warnings       []string

	draw   func([]float64) []float64
	peeked [][]float64
}

// NewDrawStream returns a stream of draws from the posterior after request.Counts.
func NewDrawStream(request DrawRequest) (*DrawStream, error) {
	prior, err := simplex.NewSeeded(request.Alpha, request.Tilt, request.Seed)
	if err != nil {
		return nil, err
	}
	posterior, err := prior.Update(request.Counts)
	if err != nil {
		return nil, err
	}
	sampler := posterior.Sampler(nil)
	stream := &DrawStream{
		DrawRequest: request,
		Independent: sampler.Independent(),
		Warnings:    []string{},
		draw:        sampler.Draw,
	}
	columnFormat := "p%d"
	if request.LogScale {
		columnFormat = "log_p%d"
		stream.draw = sampler.DrawLog
	}
	for i, alpha := range request.Alpha {
		stream.Columns = append(stream.Columns, fmt.Sprintf(columnFormat, i+1))
		stream.PosteriorAlpha = append(stream.PosteriorAlpha, alpha+request.Counts[i])
	}
	if !stream.Independent {
		stream.Warnings = append(
			stream.Warnings,
			"this tilt has no exact sampler here, so the draws come from a Markov chain and are correlated",
		)
	}
	return stream, nil
}

// GetNextDraw returns the next draw. It may reuse buffer.
func (s *DrawStream) GetNextDraw(buffer []float64) []float64 {
	if len(s.peeked) == 0 {
		return s.draw(buffer)
	}
	draw := s.peeked[0]
	s.peeked = s.peeked[1:]
	return draw
}

// PeekFrequencies returns the leading draws as frequencies, for plotting, without consuming them.
// Call it at most once, before GetNextDraw.
func (s *DrawStream) PeekFrequencies() (frequencies [][]float64) {
	const maxDraws, maxCells = 4000, 4_000_000
	for range min(s.DrawCount, maxDraws, 1+maxCells/len(s.Alpha)) {
		draw := slices.Clone(s.draw(nil))
		s.peeked = append(s.peeked, slices.Clone(draw))
		if s.LogScale {
			for i := range draw {
				draw[i] = math.Exp(draw[i])
			}
		}
		frequencies = append(frequencies, draw)
	}
	return frequencies
}
