package figure

import (
	"slices"
)

func isInUnitSquare(p Point) bool {
	const tolerance = 1e-9
	return min(p[0], p[1]) >= -tolerance && max(p[0], p[1]) <= 1+tolerance
}

// clipAndSimplify clips points to the unit square, and simplifies lines and polygons to within tolerance.
func clipAndSimplify(kind Geometry, points []Point, tolerance float64) (paths [][]Point) {
	switch kind {
	case Line:
		for _, path := range clipLine(points) {
			paths = append(paths, simplifyLine(path, tolerance))
		}
	case Area:
		polygon := clipPolygon(points)
		if len(polygon) > 2 {
			paths = append(paths, simplifyLine(polygon, tolerance))
		}
	default:
		points = slices.DeleteFunc(points, func(p Point) bool { return !isInUnitSquare(p) })
		if len(points) > 0 {
			paths = append(paths, points)
		}
	}
	return paths
}

// getEdgeDistance returns the signed distance from p to edge 0 to 3 of the unit square; it is positive inside.
func getEdgeDistance(p Point, edge int) float64 {
	if edge < 2 {
		return p[edge]
	}
	return 1 - p[edge-2]
}

func interpolatePoint(p, q Point, t float64) Point {
	return Point{p[0] + t*(q[0]-p[0]), p[1] + t*(q[1]-p[1])}
}

// clipLine applies Liang-Barsky clipping to each segment, and starts a new path after each gap.
func clipLine(line []Point) (paths [][]Point) {
	isConnected := false
	for i := 1; i < len(line); i++ {
		p, q := line[i-1], line[i]
		from, to := 0.0, 1.0
		for edge := range 4 {
			a, b := getEdgeDistance(p, edge), getEdgeDistance(q, edge)
			switch {
			case a < 0 && b < 0:
				to = -1
			case a < 0:
				from = max(from, a/(a-b))
			case b < 0:
				to = min(to, a/(a-b))
			}
		}
		if from < to {
			if !isConnected {
				paths = append(paths, []Point{interpolatePoint(p, q, from)})
			}
			paths[len(paths)-1] = append(paths[len(paths)-1], interpolatePoint(p, q, to))
		}
		isConnected = from < to && to == 1
	}
	return paths
}

// clipPolygon applies Sutherland-Hodgman clipping to the unit square.
func clipPolygon(polygon []Point) []Point {
	for edge := range 4 {
		if !slices.ContainsFunc(polygon, func(p Point) bool { return getEdgeDistance(p, edge) < 0 }) {
			continue
		}
		kept := make([]Point, 0, len(polygon)+2)
		for i, p := range polygon {
			q := polygon[(i+1)%len(polygon)]
			a, b := getEdgeDistance(p, edge), getEdgeDistance(q, edge)
			if a >= 0 {
				kept = append(kept, p)
			}
			if (a < 0) != (b < 0) {
				kept = append(kept, interpolatePoint(p, q, a/(a-b)))
			}
		}
		polygon = kept
	}
	return polygon
}

// simplifyLine applies the Douglas-Peucker algorithm: it removes the points within tolerance of the
// simplified line.
func simplifyLine(line []Point, tolerance float64) []Point {
	kept := []Point{line[0]}
	var splitRange func(from, to int)
	splitRange = func(from, to int) {
		p, q := line[from], line[to]
		farthestIndex := 0
		maxSquaredDistance := tolerance * tolerance
		dx, dy := q[0]-p[0], q[1]-p[1]
		inverseSquaredLength := 1 / max(dx*dx+dy*dy, 1e-30)
		for i := from + 1; i < to; i++ {
			x, y := line[i][0]-p[0], line[i][1]-p[1]
			t := max(0, min((x*dx+y*dy)*inverseSquaredLength, 1))
			squaredDistance := (x-t*dx)*(x-t*dx) + (y-t*dy)*(y-t*dy)
			if squaredDistance > maxSquaredDistance {
				farthestIndex = i
				maxSquaredDistance = squaredDistance
			}
		}
		if farthestIndex == 0 {
			kept = append(kept, q)
			return
		}
		splitRange(from, farthestIndex)
		splitRange(farthestIndex, to)
	}
	splitRange(0, len(line)-1)
	return kept
}
