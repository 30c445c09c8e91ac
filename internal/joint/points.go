// Package joint fits a two-level mixture of multivariate normals to events on a standardized working scale.
// docs/panels.md describes the model. Nothing in the fit is random: its inputs come in the order of their hashes.
//
// A matrix is a []float64 in row-major order.
package joint

import (
	"slices"

	"github.com/dirigo/dirigo/internal/numeric/matmul"
)

const blockSize = matmul.ColumnCount

// Points are events on the working scale. They are stored in blocks, each with one row for each channel.
type Points struct {
	Dimension, Count int
	rows             []matmul.Row
}

// NewPoints returns an empty set with room for capacity events.
func NewPoints(dimension, capacity int) *Points {
	return &Points{Dimension: dimension, rows: make([]matmul.Row, 0, (capacity+blockSize-1)/blockSize*dimension)}
}

// Append adds one event.
func (p *Points) Append(event []float64) {
	if p.Count%blockSize == 0 {
		p.rows = append(p.rows, make([]matmul.Row, p.Dimension)...)
	}
	block := p.rows[len(p.rows)-p.Dimension:]
	for c, value := range event {
		block[c][p.Count%blockSize] = float32(value)
	}
	p.Count++
}

// Reset removes every event, and keeps the storage.
func (p *Points) Reset() { p.Count, p.rows = 0, p.rows[:0] }

// GetValue returns the value of an event in one channel.
func (p *Points) GetValue(index, channel int) float64 {
	return float64(p.rows[index/blockSize*p.Dimension+channel][index%blockSize])
}

// CopyEvent copies an event to buffer, and returns buffer.
func (p *Points) CopyEvent(buffer []float64, index int) []float64 {
	for c := range buffer {
		buffer[c] = p.GetValue(index, c)
	}
	return buffer
}

// GetPrefix returns a read-only view of at most count leading events.
func (p *Points) GetPrefix(count int) *Points {
	return &Points{p.Dimension, min(p.Count, count), p.rows}
}

// SelectEvents returns a copy of the events at indices.
func (p *Points) SelectEvents(indices []int) *Points {
	selected, event := NewPoints(p.Dimension, len(indices)), make([]float64, p.Dimension)
	for _, index := range indices {
		selected.Append(p.CopyEvent(event, index))
	}
	return selected
}

// SortChannel returns a channel's values in increasing order.
func (p *Points) SortChannel(channel int) []float64 {
	values := make([]float64, p.Count)
	for i := range values {
		values[i] = p.GetValue(i, channel)
	}
	slices.Sort(values)
	return values
}

// PoolPoints interleaves the subjects' leading events until it has capacity events, so that large subjects have
// equal weight. It also returns the index of each pooled event's subject, and the event's index in that subject.
func PoolPoints(subjects []*Points, capacity int) (pool *Points, owners, indices []int) {
	pool = NewPoints(subjects[0].Dimension, 0)
	event := make([]float64, pool.Dimension)
	for index, previousCount := 0, -1; pool.Count > previousCount && pool.Count < capacity; index++ {
		previousCount = pool.Count
		for owner, points := range subjects {
			if index < points.Count {
				pool.Append(points.CopyEvent(event, index))
				owners, indices = append(owners, owner), append(indices, index)
			}
		}
	}
	return pool, owners, indices
}
