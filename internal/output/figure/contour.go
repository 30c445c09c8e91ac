package figure

import "math"

// A gridEdge joins two adjacent nodes, each given as {column, row}. Only the first is at or above the level.
type gridEdge struct{ inside, outside [2]int }

// NewContour returns the closed curves on which a surface equals level, by marching squares. values[row][column]
// is its height on a regular grid that spans the unit square. A region that reaches the border is closed outside it.
func NewContour(values [][]float64, level float64, style Style) Mark {
	m := Mark{Geometry: Line, Style: style}
	getValue := func(node [2]int) float64 {
		if node[1] < 0 || node[1] >= len(values) || node[0] < 0 || node[0] >= len(values[0]) {
			return math.Inf(-1)
		}
		return values[node[1]][node[0]]
	}
	addCrossing := func(e gridEdge) {
		fraction := 1.0
		if !math.IsInf(getValue(e.outside), -1) {
			fraction = (getValue(e.inside) - level) / (getValue(e.inside) - getValue(e.outside))
		}
		m.X = append(m.X, (float64(e.inside[0])+fraction*float64(e.outside[0]-e.inside[0]))/float64(len(values[0])-1))
		m.Y = append(m.Y, (float64(e.inside[1])+fraction*float64(e.outside[1]-e.inside[1]))/float64(len(values)-1))
	}
	// findNextEdge returns the edge by which the curve leaves the cell that is counterclockwise from e.
	findNextEdge := func(e gridEdge) gridEdge {
		dx, dy := e.inside[1]-e.outside[1], e.outside[0]-e.inside[0]
		opposite := gridEdge{[2]int{e.inside[0] + dx, e.inside[1] + dy}, [2]int{e.outside[0] + dx, e.outside[1] + dy}}
		switch {
		case !(getValue(opposite.inside) >= level):
			return gridEdge{e.inside, opposite.inside}
		case getValue(opposite.outside) >= level:
			return gridEdge{opposite.outside, e.outside}
		}
		return opposite
	}
	// Every closed curve crosses an edge whose outside node is on the left.
	isVisited := map[gridEdge]bool{}
	for row := range values {
		for column, value := range values[row] {
			e := gridEdge{[2]int{column, row}, [2]int{column - 1, row}}
			if !(value >= level) || getValue(e.outside) >= level || isVisited[e] {
				continue
			}
			for ; !isVisited[e]; e = findNextEdge(e) {
				addCrossing(e)
				isVisited[e] = true
			}
			addCrossing(e)
			m.X, m.Y = append(m.X, math.NaN()), append(m.Y, math.NaN())
		}
	}
	return m
}
