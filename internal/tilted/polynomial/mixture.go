package polynomial

import (
	"math"
	"math/big"
	"slices"

	"github.com/dirigo/dirigo/internal/formula"
	"github.com/dirigo/dirigo/internal/numeric/random"
	"github.com/dirigo/dirigo/internal/tilted"
)

// A dirichletMixture is the distribution under a polynomial. The term c·∏ pᵢ^kᵢ gives the component Dirichlet(b + k),
// with weight c·∏ (bᵢ)ₖᵢ / (B)ₖ, where k = Σ kᵢ. Weights of opposite sign cancel, and so do raw
// moments, so the sums are taken in high precision.
type dirichletMixture struct {
	b       []float64
	terms   []formula.Monomial // indexed like b
	degrees []*big.Float
	weights []*big.Float // they sum to 1
	total   *big.Float   // B
	logZ    float64
}

// NewMixture returns Dirichlet(b) tilted by terms. Parameter b[k] belongs to coordinate freeIndices[k], and terms in
// any other coordinate are 0.
func NewMixture(b []float64, freeIndices []int, terms []formula.Monomial) (tilted.Backend, error) {
	x := &dirichletMixture{b: b, total: formula.NewBigFloat(0)}
	for _, parameter := range b {
		x.total.Add(x.total, formula.NewBigFloat(parameter))
	}
	z := formula.NewBigFloat(0)
	magnitude := formula.NewBigFloat(0)
	for _, term := range terms {
		weight := term.Coefficient
		degree := formula.NewBigFloat(0)
		restricted := formula.Monomial{Coefficient: term.Coefficient}
		for _, factor := range term.Factors {
			k, isFree := slices.BinarySearch(freeIndices, factor.Index)
			if isFree {
				weight = multiplyBig(weight, computeRisingFactorial(formula.NewBigFloat(b[k]), factor.Power))
				degree.Add(degree, formula.NewBigFloat(factor.Power))
				restricted.Factors = append(restricted.Factors, formula.Factor{Index: k, Power: factor.Power})
			}
		}
		if len(restricted.Factors) < len(term.Factors) { // the term contains a coordinate that is fixed at 0
			continue
		}
		weight = divideBig(weight, computeRisingFactorial(x.total, convertToFloat(degree)))
		x.terms = append(x.terms, restricted)
		x.degrees = append(x.degrees, degree)
		x.weights = append(x.weights, weight)
		z.Add(z, weight)
		magnitude.Add(magnitude, new(big.Float).Abs(weight))
	}
	x.logZ = ComputeBigLog(z)
	if !(x.logZ > ComputeBigLog(magnitude)-0.6*formula.PrecisionBits) {
		return nil, tilted.ErrZeroOnFace
	}
	for t, weight := range x.weights {
		x.weights[t] = divideBig(weight, z)
	}
	return x, nil
}

func (*dirichletMixture) DescribeMethod() string      { return "exact: mixture of Dirichlets" }
func (x *dirichletMixture) GetLogNormalizer() float64 { return x.logZ }

// computeMomentSums returns Σ w/d and, for each coordinate, Σ w·kᵢ/d, where d = (B + k)(B + k + 1)... has order
// factors. It also returns each term's w/d.
func (x *dirichletMixture) computeMomentSums(order float64) (common *big.Float, coordinateSums, scaled []*big.Float) {
	common = formula.NewBigFloat(0)
	coordinateSums = make([]*big.Float, len(x.b))
	for i := range coordinateSums {
		coordinateSums[i] = formula.NewBigFloat(0)
	}
	for t, term := range x.terms {
		w := divideBig(x.weights[t], computeRisingFactorial(addBig(x.total, x.degrees[t]), order))
		common.Add(common, w)
		for _, f := range term.Factors {
			coordinateSums[f.Index].Add(coordinateSums[f.Index], multiplyBig(w, formula.NewBigFloat(f.Power)))
		}
		scaled = append(scaled, w)
	}
	return common, coordinateSums, scaled
}

func (x *dirichletMixture) computeHighPrecisionMean() []*big.Float {
	common, mean, _ := x.computeMomentSums(1)
	for i, b := range x.b {
		mean[i].Add(mean[i], multiplyBig(common, formula.NewBigFloat(b)))
	}
	return mean
}

func (x *dirichletMixture) ComputeMean() []float64 {
	mean := make([]float64, len(x.b))
	for i, value := range x.computeHighPrecisionMean() {
		mean[i] = convertToFloat(value)
	}
	return mean
}

// ComputeCovariance uses E[pᵢpⱼ] = Σ w (bᵢ+kᵢ)(bⱼ+kⱼ+δᵢⱼ) / ((B+k)(B+k+1)). Feng's section 3.2 omits the
// between-component covariance.
func (x *dirichletMixture) ComputeCovariance() [][]float64 {
	mean := x.computeHighPrecisionMean()
	common, coordinateSums, scaled := x.computeMomentSums(2)
	pairs := map[[2]int]*big.Float{}
	for t, term := range x.terms {
		for n, f := range term.Factors {
			for _, g := range term.Factors[n:] {
				product := multiplyBig(
					scaled[t],
					multiplyBig(formula.NewBigFloat(f.Power), formula.NewBigFloat(g.Power)),
				)
				previous := pairs[[2]int{f.Index, g.Index}]
				if previous != nil {
					product.Add(product, previous)
				}
				pairs[[2]int{f.Index, g.Index}] = product
			}
		}
	}
	b := make([]*big.Float, len(x.b))
	first := make([]*big.Float, len(x.b))
	for i := range b {
		b[i] = formula.NewBigFloat(x.b[i])
		first[i] = addBig(multiplyBig(b[i], common), coordinateSums[i])
	}
	var sum, part big.Float
	return tilted.NewSymmetricMatrix(len(b), func(i, j int) float64 {
		sum.Add(sum.Mul(first[i], b[j]), part.Mul(b[i], coordinateSums[j]))
		pair := pairs[[2]int{i, j}]
		if pair != nil {
			sum.Add(&sum, pair)
		}
		if i == j {
			sum.Add(&sum, first[i])
		}
		return convertToFloat(sum.Sub(&sum, part.Mul(mean[i], mean[j])))
	})
}

// GetMarginals groups the components by their increments to the two shape parameters of pᵢ's beta.
func (x *dirichletMixture) GetMarginals() func(int) tilted.Marginal {
	hasCancellation := HasNegativeCoefficient(x.terms)
	return func(i int) tilted.Marginal {
		var increments [][2]float64
		weights := map[[2]float64]*big.Float{}
		for t, term := range x.terms {
			key := [2]float64{0, convertToFloat(x.degrees[t])}
			n := slices.IndexFunc(term.Factors, func(f formula.Factor) bool { return f.Index == i })
			if n >= 0 {
				key = [2]float64{term.Factors[n].Power, key[1] - term.Factors[n].Power}
			}
			if weights[key] == nil {
				weights[key] = formula.NewBigFloat(0)
				increments = append(increments, key)
			}
			weights[key].Add(weights[key], x.weights[t])
		}
		a := formula.NewBigFloat(x.b[i])
		remainder := subtractBig(x.total, a)
		coefficients := make([]*big.Float, len(increments))
		logCoefficients := make([]float64, len(increments))
		for n, k := range increments {
			coefficients[n] = divideBig(
				multiplyBig(weights[k], computeRisingFactorial(x.total, k[0]+k[1])),
				multiplyBig(computeRisingFactorial(a, k[0]), computeRisingFactorial(remainder, k[1])),
			)
			logCoefficients[n] = ComputeBigLog(new(big.Float).Abs(coefficients[n]))
		}
		logs := make([]float64, len(increments))
		return tilted.Marginal{A: x.b[i], B: convertToFloat(remainder), LogFactor: func(p random.Proportion) float64 {
			for n, k := range increments {
				logs[n] = logCoefficients[n] + k[0]*p.LogX + k[1]*p.LogY
			}
			maximum := slices.Max(logs)
			sum := 0.0
			for n, coefficient := range coefficients {
				sum += float64(coefficient.Sign()) * math.Exp(logs[n]-maximum)
			}
			if hasCancellation && sum < 1e-3 && min(p.X, p.Y) > tilted.MinFrequency {
				return ComputeBigLog(sumInHighPrecision(coefficients, increments, p))
			}
			return maximum + math.Log(max(sum, 0))
		}}
	}
}

// sumInHighPrecision returns Σ coef·x^k₀·(1-x)^k₁ in high precision, for integer powers.
func sumInHighPrecision(coefficients []*big.Float, powers [][2]float64, p random.Proportion) *big.Float {
	bases := [2]*big.Float{formula.NewBigFloat(p.X), subtractBig(formula.NewBigFloat(1), formula.NewBigFloat(p.X))}
	if p.Y < p.X {
		bases = [2]*big.Float{subtractBig(formula.NewBigFloat(1), formula.NewBigFloat(p.Y)), formula.NewBigFloat(p.Y)}
	}
	tables := [2][]*big.Float{{formula.NewBigFloat(1)}, {formula.NewBigFloat(1)}}
	sum := formula.NewBigFloat(0)
	for n, term := range coefficients {
		for side, k := range powers[n] {
			for len(tables[side]) <= int(k) {
				tables[side] = append(tables[side], multiplyBig(tables[side][len(tables[side])-1], bases[side]))
			}
			term = multiplyBig(term, tables[side][int(k)])
		}
		sum.Add(sum, term)
	}
	return sum
}

// NewSampler proposes from the positive components, and accepts with probability g divided by the sum of the positive
// terms.
func (x *dirichletMixture) NewSampler(src *random.Source) tilted.ExactSampler {
	totals := make([]float64, len(x.weights))
	total := 0.0
	for t, w := range x.weights {
		total += max(convertToFloat(w), 0)
		totals[t] = total
	}
	if total*tilted.MinAcceptanceRate*10 > 1 {
		return nil
	}
	untilted := tilted.NewShapes(x.b)
	shapes := slices.Clone(untilted)
	drawPositive := func(g, scale []float64) bool {
		copy(shapes, untilted)
		for _, f := range x.terms[src.DrawCategorical(totals)].Factors {
			shapes[f.Index] = random.NewGammaSampler(x.b[f.Index] + f.Power)
		}
		return src.DrawGammas(shapes, g, scale)
	}
	if !HasNegativeCoefficient(x.terms) {
		return drawPositive
	}
	sum := NewEvaluator(x.terms)
	return tilted.NewRejectionSampler(src, len(x.b), drawPositive, func(p []float64) float64 {
		value, magnitude := sum.EvaluateAt(p)
		return 2 * value / (value + magnitude)
	})
}
