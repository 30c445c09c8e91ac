package popgen

import (
	"math"

	"gonum.org/v1/gonum/lapack/gonum"

	"github.com/dirigo/dirigo/internal/numeric/special"
)

// The likelihood of σ needs E[exp(σH)] under each sample's posterior Dirichlet, for many σ. The posterior variance
// of H is small, so one Gauss quadrature rule of a few nodes covers them all, at a thousandth of the cost of the
// exact series. Stick-breaking of one allele with frequency V ~ Beta(b, sum of the other parameters) gives
//
//	H = V² + (1-V)² H'
//
// with V and H' independent. Lanczos' recurrence on that operator turns the orthogonal
// polynomials of H' into those of H, exactly and without computing moments.

// jacobiMatrix holds the recurrence x·pₖ = off[k-1]·pₖ₋₁ + diag[k]·pₖ + off[k]·pₖ₊₁ of a distribution's
// orthonormal polynomials.
type jacobiMatrix struct{ diag, off []float64 }

// An alleleGroup is a set of alleles, with the distribution of the homozygosity within it.
type alleleGroup struct {
	jacobiMatrix
	concentration float64 // the sum of the Dirichlet parameters; 0 for no alleles
}

// lanczosWorkspace is the workspace of the Lanczos iteration that adds alleles to groups, for rules of nodeCount
// nodes.
type lanczosWorkspace struct {
	nodeCount      int
	betaRecurrence jacobiMatrix
	// Each Lanczos vector is a matrix with a column for each polynomial in H' and a row for each polynomial in V,
	// with a border of zeros.
	previous, current, next []float64
	sumBuffer, innerBuffer  []float64
}

func newLanczosWorkspace(nodeCount, alleleCount int) *lanczosWorkspace {
	height := 2*nodeCount + 3
	size := height * (nodeCount + 3)
	if alleleCount == 2 {
		size = height * 3
	}
	buffer := make([]float64, 3*size+4*height)
	takeSlice := func(n int) (part []float64) {
		part, buffer = buffer[:n], buffer[n:]
		return part
	}
	return &lanczosWorkspace{
		nodeCount,
		jacobiMatrix{takeSlice(height), takeSlice(height)},
		takeSlice(size),
		takeSlice(size),
		takeSlice(size),
		takeSlice(height),
		takeSlice(height),
	}
}

// setBetaRecurrence sets the recurrence coefficients of Beta(a, b) from its canonical moments. Coefficient k is at
// index k+1, after the padding.
func (l *lanczosWorkspace) setBetaRecurrence(a, b float64) {
	even, rest := 0.0, 1.0
	for k := range 2*l.nodeCount + 1 {
		x := float64(k)
		first, second := 1/(a+b+2*x), 1/(a+b+2*x+1)
		odd := rest * (a + x) * first
		l.betaRecurrence.diag[k+1] = even + odd
		even = (b + x) * first * (x + 1) * second
		rest = (a + b + x) * second
		l.betaRecurrence.off[k+1] = math.Sqrt(odd * even)
	}
}

// addAllele returns the group with one more allele, whose Dirichlet parameter is b.
func (l *lanczosWorkspace) addAllele(g alleleGroup, b float64) alleleGroup {
	buffer := make([]float64, 2*l.nodeCount)
	joined := alleleGroup{jacobiMatrix{buffer[:l.nodeCount], buffer[l.nodeCount:]}, g.concentration + b}
	if g.concentration == 0 {
		joined.diag[0] = 1
		return joined
	}
	l.setBetaRecurrence(b, g.concentration)
	height := len(l.sumBuffer)
	clear(l.previous)
	clear(l.current)
	clear(l.next)
	l.current[height+1] = 1
	off := 0.0
	for k := range l.nodeCount {
		rowCount, columnCount := 2*k+3, k+2
		if g.off[0] == 0 { // H' is a constant
			columnCount = 1
		}
		diag, norm := 0.0, 0.0
		for s := range columnCount {
			diag += l.applyOperator(g.jacobiMatrix, s, rowCount)
		}
		for s := 1; s <= columnCount; s++ {
			previous, current, next := l.previous[s*height+1:][:rowCount], l.current[s*height+1:][:rowCount], l.next[s*height+1:][:rowCount]
			for r := range next {
				next[r] -= diag*current[r] + off*previous[r]
				norm += next[r] * next[r]
			}
		}
		off = math.Sqrt(norm)
		joined.diag[k], joined.off[k] = diag, off
		if off == 0 {
			break
		}
		scale := 1 / off
		for s := 1; s <= columnCount; s++ {
			next := l.next[s*height+1:][:rowCount]
			for r := range next {
				next[r] *= scale
			}
		}
		l.previous, l.current, l.next = l.current, l.next, l.previous
	}
	return joined
}

// applyOperator sets column s of next to that of H·current, and returns its dot product with column s of current.
// With z = H'·current, H·current = V(V(current + z) - 2z) + z.
func (l *lanczosWorkspace) applyOperator(h jacobiMatrix, s, rowCount int) (dotProduct float64) {
	height := len(l.sumBuffer)
	getColumn := func(v []float64, s int) []float64 { return v[(s+1)*height:][:rowCount+2] }
	left, current, right := getColumn(l.current, s-1), getColumn(l.current, s), getColumn(l.current, s+1)
	z := getColumn(l.next, s)
	sum, inner := l.sumBuffer[:rowCount+2], l.innerBuffer[:rowCount+2]
	diag, off := l.betaRecurrence.diag[:rowCount+2], l.betaRecurrence.off[:rowCount+2]
	var subdiagonal, diagonal, superdiagonal float64
	if s > 0 {
		subdiagonal = h.off[s-1]
	}
	if s < l.nodeCount {
		diagonal, superdiagonal = h.diag[s], h.off[s]
	}
	for r := range z {
		z[r] = subdiagonal*left[r] + diagonal*current[r] + superdiagonal*right[r]
		sum[r] = current[r] + z[r]
	}
	inner[rowCount+1] = 0
	for r := 1; r <= rowCount; r++ {
		inner[r] = off[r-1]*sum[r-1] + diag[r]*sum[r] + off[r]*sum[r+1] - 2*z[r]
	}
	for r := 1; r <= rowCount; r++ {
		z[r] += off[r-1]*inner[r-1] + diag[r]*inner[r] + off[r]*inner[r+1]
		dotProduct += z[r] * current[r]
	}
	return dotProduct
}

// ruleTolerance bounds the leading term of a rule's error in log E[exp(σH)].
const ruleTolerance = 1e-4

// A gaussRule is a Gauss quadrature rule for H. Every even derivative of exp(σH) is positive, so the rule never
// overestimates a likelihood.
type gaussRule struct {
	nodes, weights     []float64 // in increasing order of the nodes
	minSigma, maxSigma float64   // the range of σ in which the error is within ruleTolerance
}

// buildGaussRule computes the nodes as the eigenvalues of the Jacobi matrix (Golub-Welsch). If that fails it returns
// the zero rule.
func (j jacobiMatrix) buildGaussRule() gaussRule {
	q := len(j.diag)
	logNorm := 0.0
	for k, off := range j.off {
		logNorm += 2 * math.Log(off)
		if off == 0 {
			q = k + 1
			break
		}
	}
	buffer := make([]float64, 2*q)
	r := gaussRule{nodes: buffer[:q], weights: buffer[q:]}
	copy(r.nodes, j.diag)
	copy(r.weights, j.off)
	if !(gonum.Implementation{}).Dsterf(q, r.nodes, r.weights) {
		return gaussRule{}
	}
	for i, x := range r.nodes { // Christoffel's formula keeps the relative accuracy of tiny weights
		previous, current := 0.0, 1.0
		off := 0.0
		sum := 1.0
		for k := range q - 1 {
			previous, current = current, ((x-j.diag[k])*current-off*previous)/j.off[k]
			off = j.off[k]
			sum += current * current
		}
		r.weights[i] = 1 / sum
	}
	// The leading error term is σ^2q ∏ off² / (2q)!. In the direction of a gamma-like tail of scale t, σ is
	// replaced by σ/(1 - σt/2); in the other direction t is negative. For σ·sd > √q the mass of exp(σH) approaches
	// the last node.
	sigmaLimit := math.Exp((math.Log(ruleTolerance) + special.Lgamma(float64(2*q+1)) - logNorm) / float64(2*q))
	below, above := math.Inf(-1), math.Inf(-1)
	for k := 1; k < q; k++ {
		t := (j.diag[k] - j.diag[0]) / float64(2*k)
		below, above = max(below, -t), max(above, t)
	}
	computeSigmaBound := func(t float64) float64 {
		return 1 / max(j.off[0]/math.Sqrt(float64(q)), 1/sigmaLimit+t/2, 0.4/sigmaLimit)
	}
	r.minSigma, r.maxSigma = -computeSigmaBound(below), computeSigmaBound(above)
	return r
}

// computeLogMGF returns log E[exp(σH)].
func (r *gaussRule) computeLogMGF(sigma float64) float64 {
	maxExponent := max(sigma*r.nodes[0], sigma*r.nodes[len(r.nodes)-1])
	sum := 0.0
	for i, x := range r.nodes {
		sum += r.weights[i] * math.Exp(sigma*x-maxExponent)
	}
	return maxExponent + math.Log(sum)
}
