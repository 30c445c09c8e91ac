package simplex

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"

	"github.com/dirigo/dirigo/internal/numeric/special"
	"github.com/dirigo/dirigo/internal/tilted"
	"github.com/dirigo/dirigo/internal/tilted/importance"
	"github.com/dirigo/dirigo/internal/tilted/likelihood"
)

// The range of a positive alpha.
const (
	minAlpha = 1e-100
	maxAlpha = 1e18
)

// Dist is a tilted Dirichlet distribution, with density
//
//	g(p) ∏ pᵢ^(αᵢ-1) Γ(Σα) / (Z ∏ Γ(αᵢ))
//
// in its first m - 1 coordinates, where Z is the mean of g under Dirichlet(α). Make one with
// [New]. It never changes, and is safe for concurrent use. The zero Dist has no coordinates.
type Dist struct {
	face
	tilt      Tilt
	backend   tilted.Backend
	getSample func() *importance.WeightedSample // for Monte Carlo estimates; computed on first use
}

var errUninitializedDist = errors.New("the distribution is uninitialized; create it with New")

// New returns Dirichlet(alpha) tilted by tilt. An alpha of 0 fixes its coordinate at 0.
func New(alpha []float64, tilt Tilt) (*Dist, error) { return NewSeeded(alpha, tilt, 1) }

// NewSeeded is [New] with a seed for the Monte Carlo estimates.
func NewSeeded(alpha []float64, tilt Tilt, seed uint64) (*Dist, error) {
	if tilt == nil {
		tilt = None()
	}
	f, err := newFace(alpha, seed)
	if err == nil {
		err = tilt.validateParameters(f.categoryCount)
	}
	if err != nil {
		return nil, err
	}
	return newDist(f, tilt)
}

func newFace(alpha []float64, seed uint64) (face, error) {
	f := face{
		freeAlpha:     make([]float64, 0, len(alpha)),
		freeIndices:   make([]int, 0, len(alpha)),
		categoryCount: len(alpha),
		seed:          seed,
	}
	if f.categoryCount < 2 {
		return f, fmt.Errorf("alpha needs a value for each of at least 2 categories, and has %d", f.categoryCount)
	}
	for i, a := range alpha {
		if a == 0 {
			continue
		}
		if !(a >= minAlpha && a <= maxAlpha) {
			return f, fmt.Errorf("alpha %d is %g; it must be 0, or from %g to %g", i+1, a, minAlpha, maxAlpha)
		}
		f.freeAlpha = append(f.freeAlpha, a)
		f.freeIndices = append(f.freeIndices, i)
	}
	if len(f.freeAlpha) == 0 {
		return f, errors.New("every alpha is 0; at least one must be positive")
	}
	return f, nil
}

func newDist(f face, tilt Tilt) (d *Dist, err error) {
	d = &Dist{face: f, tilt: tilt}
	if len(f.freeAlpha) == 1 {
		d.backend = tilted.Vertex(tilt.evaluateLog(f.scatterValues(make([]float64, f.categoryCount), []float64{1})))
	} else {
		d.backend, err = tilt.newBackend(f)
	}
	if err != nil {
		return nil, err
	}
	logZ := d.backend.GetLogNormalizer()
	if math.IsNaN(logZ) || math.IsInf(logZ, 0) {
		return nil, tilted.ErrZeroOnFace
	}
	d.getSample = sync.OnceValue(d.drawSample)
	return d, nil
}

// Alpha returns the Dirichlet parameters. After an update they include the counts.
func (d *Dist) Alpha() []float64 {
	return d.scatterValues(make([]float64, d.categoryCount), d.freeAlpha)
}

// Tilt returns the tilt.
func (d *Dist) Tilt() Tilt { return d.tilt }

// Method names the method that computes the normalizer and the means.
func (d *Dist) Method() string {
	if d.categoryCount == 0 {
		return ""
	}
	return d.backend.DescribeMethod()
}

// LogNormalizer returns log Z, the log of the mean of g under the untilted Dirichlet.
func (d *Dist) LogNormalizer() float64 {
	if d.categoryCount == 0 {
		return math.NaN()
	}
	return d.backend.GetLogNormalizer()
}

// errImpossibleCounts is wrapped when a category with an alpha of 0 has a positive count.
var errImpossibleCounts = errors.New("the counts are impossible")

// Update returns the posterior after multinomial counts: the same tilt, on alpha + counts.
func (d *Dist) Update(counts []float64) (*Dist, error) {
	if d.categoryCount == 0 {
		return nil, errUninitializedDist
	}
	if len(counts) != d.categoryCount {
		return nil, fmt.Errorf("there are %d counts for %d categories; give one for each", len(counts), d.categoryCount)
	}
	for i, n := range counts {
		if !likelihood.IsCount(n) {
			return nil, fmt.Errorf("count %d is %g; it must be a whole number from 0 to 2^53", i+1, n)
		}
	}
	f := d.face
	f.freeAlpha = slices.Clone(d.freeAlpha)
	for i, n := range counts {
		k, isFree := slices.BinarySearch(f.freeIndices, i)
		if isFree {
			f.freeAlpha[k] += n
		} else if n > 0 {
			return nil, fmt.Errorf(
				"%w: alpha %d is 0, so that category cannot be observed; make it positive",
				errImpossibleCounts,
				i+1,
			)
		}
	}
	if slices.Equal(f.freeAlpha, d.freeAlpha) {
		return d, nil
	}
	return newDist(f, d.tilt)
}

// LogMarginal returns the log probability of the counts, given their total, with the multinomial
// coefficient. On a prior it is the marginal likelihood; on a posterior, the predictive
// distribution of new counts. Impossible counts give -Inf.
func (d *Dist) LogMarginal(counts []float64) (float64, error) {
	_, logMarginal, err := d.Observe(counts)
	if errors.Is(err, errImpossibleCounts) {
		return math.Inf(-1), nil
	}
	return logMarginal, err
}

// Observe returns the results of [Dist.Update] and [Dist.LogMarginal] for the cost of one.
func (d *Dist) Observe(counts []float64) (posterior *Dist, logMarginal float64, err error) {
	posterior, err = d.Update(counts)
	if err != nil {
		return nil, 0, err
	}
	return posterior, tilted.ComputeLogDirichletMultinomial(
		d.Alpha(),
		counts,
	) + (posterior.LogNormalizer() - d.LogNormalizer()), nil
}

// LogDensity returns the log density at p, with respect to all but one of the coordinates whose alpha is positive. It
// is -Inf if p is outside the simplex or has the wrong length. On the boundary it is +Inf if the mean alpha of the
// zero coordinates is below 1, and -Inf if it is above 1.
func (d *Dist) LogDensity(p []float64) float64 {
	if len(p) != d.categoryCount || d.categoryCount == 0 || !(slices.Min(p) >= 0 && math.Abs(floats.Sum(p)-1) < 1e-6) {
		return math.Inf(-1)
	}
	total := floats.Sum(d.freeAlpha)
	density := d.tilt.evaluateLog(p) - d.LogNormalizer() - special.LogGammaPeakDensity(total)
	order := 0.0
	for i, x := range p {
		k, isFree := slices.BinarySearch(d.freeIndices, i)
		switch {
		case !isFree:
			density += computeLogIndicator(x == 0)
		case x == 0:
			density += d.freeAlpha[k]*math.Log(total) - special.Lgamma(d.freeAlpha[k])
			order += d.freeAlpha[k] - 1
		default:
			density += special.LogGammaPeakDensity(
				d.freeAlpha[k],
			) - special.PoissonDeviance(
				d.freeAlpha[k],
				total*x,
			) - math.Log(
				x,
			)
		}
	}
	switch {
	case order > 0 || !(density > math.Inf(-1)):
		return math.Inf(-1)
	case order < 0:
		return math.Inf(1)
	}
	return density
}

// Mean returns E[p]. For a posterior it is the Bayes estimator under squared error, and the
// predictive probability of each category.
func (d *Dist) Mean() []float64 {
	if d.categoryCount == 0 {
		return nil
	}
	return d.scatterValues(make([]float64, d.categoryCount), d.backend.ComputeMean())
}

// Covariance returns the m × m covariance matrix.
func (d *Dist) Covariance() [][]float64 {
	if d.categoryCount == 0 {
		return nil
	}
	covariance := d.backend.ComputeCovariance()
	if covariance == nil {
		covariance = d.getSample().ComputeCovariance()
	}
	return d.scatterMatrix(covariance)
}

func (d *Dist) scatterMatrix(restricted [][]float64) [][]float64 {
	full := tilted.NewMatrix(d.categoryCount, d.categoryCount)
	for k, i := range d.freeIndices {
		d.scatterValues(full[i], restricted[k])
	}
	return full
}

// Quantiles returns, for each level in (0, 1), that quantile of every coordinate.
func (d *Dist) Quantiles(levels ...float64) ([][]float64, error) {
	if d.categoryCount == 0 {
		return nil, errUninitializedDist
	}
	if err := checkLevels(levels...); err != nil {
		return nil, err
	}
	quantiles := tilted.NewMatrix(len(levels), d.categoryCount)
	if len(d.freeAlpha) == 1 {
		for _, row := range quantiles {
			row[d.freeIndices[0]] = 1
		}
		return quantiles, nil
	}
	getMarginal := d.backend.GetMarginals()
	if getMarginal == nil {
		for l, row := range d.getSample().ComputeQuantiles(levels) {
			d.scatterValues(quantiles[l], row)
		}
		return quantiles, nil
	}
	indexByParameter := map[float64]int{} // under a symmetric tilt, a coordinate that has each parameter
	for k, i := range d.freeIndices {
		if duplicateIndex, ok := indexByParameter[d.freeAlpha[k]]; ok {
			for _, row := range quantiles {
				row[i] = row[duplicateIndex]
			}
			continue
		}
		integral := getMarginal(k).Integrate()
		for l, level := range levels {
			quantiles[l][i] = integral.ComputeQuantile(level)
		}
		if isSymmetric(d.tilt) {
			indexByParameter[d.freeAlpha[k]] = i
		}
	}
	return quantiles, nil
}

func isSymmetric(t Tilt) bool {
	switch t.(type) {
	case noTilt, selectionTilt, expTilt:
		return true
	}
	return false
}

func checkLevels(levels ...float64) error {
	for _, level := range levels {
		if !(level > 0 && level < 1) {
			return fmt.Errorf("the level %g is not between 0 and 1", level)
		}
	}
	return nil
}
