package figure

import (
	"math"
	"testing"
)

func TestContourOfRingIsTwoClosedCircles(t *testing.T) {
	const size, radius, halfWidth = 41, 0.3, 0.1
	values := make([][]float64, size)
	for row := range size {
		for column := range size {
			distance := math.Hypot(float64(column)/(size-1)-0.45, float64(row)/(size-1)-0.55)
			values[row] = append(values[row], -math.Abs(distance-radius))
		}
	}
	m := NewContour(values, -halfWidth, Style{})
	start, curveCount, length := 0, 0, 0.0
	for i := range m.X {
		if math.IsNaN(m.X[i]) {
			if m.X[start] != m.X[i-1] || m.Y[start] != m.Y[i-1] {
				t.Errorf("curve %d is not closed", curveCount)
			}
			start, curveCount = i+1, curveCount+1
			continue
		}
		offset := math.Abs(math.Hypot(m.X[i]-0.45, m.Y[i]-0.55) - radius)
		if math.Abs(offset-halfWidth) > 1e-3 {
			t.Errorf("point %d is %v from the ring, expected %v", i, offset, halfWidth)
		}
		if i > start {
			length += math.Hypot(m.X[i]-m.X[i-1], m.Y[i]-m.Y[i-1])
		}
	}
	if curveCount != 2 || math.Abs(length-4*math.Pi*radius) > 0.01 {
		t.Errorf("got %d curves of length %v, expected 2 of length %v", curveCount, length, 4*math.Pi*radius)
	}
}

func TestContourDoesNotFollowTheBorder(t *testing.T) {
	m := NewContour([][]float64{{1, 0}, {1, 0}}, 0.25, Style{})
	visibleCount := 0
	for i := range m.X {
		if m.X[i] >= 0 && m.X[i] <= 1 && m.Y[i] >= 0 && m.Y[i] <= 1 {
			visibleCount++
			if m.X[i] != 0.75 {
				t.Errorf("a visible point has x = %v, expected 0.75", m.X[i])
			}
		}
	}
	if visibleCount != 2 {
		t.Errorf("%d points are visible, expected 2", visibleCount)
	}
}
