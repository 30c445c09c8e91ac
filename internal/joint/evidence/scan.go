package evidence

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/dirigo/dirigo/internal/joint"
)

// windowSizes are the numbers of neighboring cells in a window, which is a region that a reason can name.
var windowSizes = [...]int{1, 3, 8, 20}

// listWindows returns, for each size and each cell, the cells nearest to it.
func listWindows(cells joint.Cells) [][]int {
	count := len(cells.Centers)
	windows, distances := make([][]int, len(windowSizes)*count), make([]float64, count)
	for i, center := range cells.Centers {
		order := make([]int, count)
		for j, other := range cells.Centers {
			order[j], distances[j] = j, floats.Distance(center, other, 2)
		}
		slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(distances[a], distances[b]) })
		for s, size := range windowSizes {
			windows[s*count+i] = order[:min(size, (count+1)/2)]
		}
	}
	return windows
}

func sumWindow(values []float64, window []int) (sum float64) {
	for _, cell := range window {
		sum += values[cell]
	}
	return sum
}

func computeRoots(shares []float64) []float64 {
	roots := make([]float64, len(shares))
	for i, share := range shares {
		roots[i] = math.Sqrt(share)
	}
	return roots
}

// A Range holds the 2.5% and 97.5% points of a share among the ordinary references.
type Range struct {
	Lower float64 `json:"lower"`
	Upper float64 `json:"upper"`
}

// ComputeRange sorts shares, which must not be empty, and returns their range. Below 40 shares it is the extremes.
func ComputeRange(shares []float64) Range {
	slices.Sort(shares)
	rank := len(shares) / 40
	return Range{shares[rank], shares[len(shares)-1-rank]}
}

// ComputeDeviance returns the Poisson deviance, for each event, of a share from the nearest end of the range.
func (r Range) ComputeDeviance(share float64) float64 {
	const offset = 1e-3
	nearest := min(max(share, r.Lower), r.Upper)
	return (share+offset)*math.Log((share+offset)/(nearest+offset)) - share + nearest
}

// A Region is a window of cells in which a subject has more events than the references.
type Region struct {
	Cells     []int
	Share     float64
	Reference Range
}

// FindRegion returns the window with the greatest deviance above its range. Cells is nil if there is none.
func (r *Rule) FindRegion(f *Features) (best Region) {
	for i, window := range r.windows {
		region := Region{window, sumWindow(f.Cells, window), r.WindowRanges[i]}
		if region.Share > region.Reference.Upper &&
			region.Reference.ComputeDeviance(region.Share) > best.Reference.ComputeDeviance(best.Share) {
			best = region
		}
	}
	return best
}

// GetSparseShare returns the share of the events that [Measurer.MarkSparse] marks.
func (f *Features) GetSparseShare() float64 { return math.Pow(math.Sin(f.Scalars[Sparse][0].Value), 2) }

// MarkRegion reports for each event whether it lies mostly in the cells.
func (m *Measurer) MarkRegion(points *joint.Points, cells []int) []bool {
	marks := make([]bool, points.Count)
	m.cells.VisitBlocks(points, func(b *joint.Block) {
		for j := range b.Count {
			var membership float32
			for _, cell := range cells {
				membership += b.Responsibilities[cell][j]
			}
			marks[b.Start+j] = membership > 0.5
		}
	})
	return marks
}

// MarkSparse reports for each event whether the template's density there is below its 0.2% point.
func (m *Measurer) MarkSparse(points *joint.Points) []bool {
	marks := make([]bool, points.Count)
	for i, logDensity := range m.template.GetEvaluator().ComputeLogDensities(points, nil) {
		marks[i] = logDensity < m.Thresholds[0]
	}
	return marks
}
