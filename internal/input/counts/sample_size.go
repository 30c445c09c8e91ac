package counts

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/dirigo/dirigo/internal/input/option"
	"github.com/dirigo/dirigo/internal/input/raw"
)

// OptionPloidy is the number of counts for each unit of the sample size.
const OptionPloidy option.Name = "Ploidy"

// recordSampleSize reads the current row's size of the sample at index.
func (r *countsReader) recordSampleSize(g *groupBuilder, index int) error {
	if r.sizeColumn < 0 {
		return nil
	}
	size, _, err := r.table.ParseNumber(r.sizeColumn)
	switch {
	case err != nil:
		return err
	case size < 1 || size > 1e12 || size != math.Trunc(size):
		return r.table.Errorf(r.sizeColumn, "the sample size must be a positive whole number")
	case index == len(g.sampleSizes):
		g.sampleSizes = append(g.sampleSizes, size)
	case g.sampleSizes[index] != size:
		return r.table.Errorf(r.sizeColumn, "the sample has the sizes %g and %g; separate the rows with %v or %v",
			g.sampleSizes[index], size, option.Sample, option.By)
	}
	return nil
}

// convertToCounts multiplies each frequency by its sample's size and the ploidy, and rounds it.
func (r *countsReader) convertToCounts() error {
	var products []float64
	for _, g := range r.groups {
		for k, row := range g.Rows {
			scale := g.sampleSizes[k]
			if floats.Sum(row) > 2 { // percentages
				scale /= 100
			}
			floats.Scale(scale, row)
			products = append(products, row...)
		}
	}
	r.ploidy = r.layout.Ploidy
	if r.ploidy == 0 {
		r.ploidy = inferPloidy(products)
	}
	if r.ploidy == 0 && r.layout.AreAlleles != nil && r.layout.AreAlleles(r.groups[0].Categories) {
		return raw.NewAmbiguousInputError(OptionPloidy, []string{"1", "2"},
			"%s: column %s may count gene copies or diploid individuals; add %v or %v",
			r.table.Name, r.table.QuoteColumn(r.sizeColumn), OptionPloidy.With("1"), OptionPloidy.With("2"))
	}
	r.ploidy = max(r.ploidy, 1)
	for _, g := range r.groups {
		for _, row := range g.Rows {
			for i, x := range row {
				row[i] = math.Round(x * float64(r.ploidy))
			}
		}
	}
	return nil
}

// inferPloidy returns 1 if the products of frequency and size are whole, 2 if they are multiples of 1/2, and
// otherwise 0. With fewer than 8 positive products, a diploid sample's may all be whole by chance.
func inferPloidy(products []float64) int {
	const tolerance = 0.1 // for the rounding of the frequencies
	products = slices.DeleteFunc(products, func(x float64) bool { return x == 0 })
	areMultiples := func(unit float64) bool {
		return allSatisfy(
			products,
			func(_ int, x float64) bool { return math.Abs(math.Remainder(x, unit)) <= tolerance },
		)
	}
	switch {
	case areMultiples(1) && len(products) >= 8:
		return 1
	case !areMultiples(1) && areMultiples(0.5) && len(products) >= 4:
		return 2
	}
	return 0
}
