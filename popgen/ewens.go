package popgen

import (
	"math"
	"math/cmplx"

	"gonum.org/v1/gonum/mathext"

	"github.com/dirigo/dirigo/internal/numeric/special"
)

// ewensDistribution is the Ewens sampling distribution of a neutral sample of n gene copies, given k alleles:
//
//	P(n₁, …, n_k) ∝ 1 / (n₁ ⋯ n_k)
//
// It does not depend on the mutation rate θ, because k is sufficient for θ.
type ewensDistribution struct{ n, k int }

// isDegenerate reports whether only one spectrum is possible, which leaves nothing to test.
func (e ewensDistribution) isDegenerate() bool { return e.k <= 1 || e.k >= e.n-1 }

// estimateTheta returns, by bisection, approximately the θ at which k alleles are expected. Its callers are exact
// for any θ, and are most efficient at this one.
func (e ewensDistribution) estimateTheta() float64 {
	lo, hi := 1e-3, 1e12
	for range 30 {
		theta := math.Sqrt(lo * hi)
		if 1+theta*math.Log1p(float64(e.n-1)/(theta+0.5)) < float64(e.k) {
			lo = theta
		} else {
			hi = theta
		}
	}
	return lo
}

// computeHomozygosityMoments returns the exact mean and standard deviation of F = Σ (nᵢ/n)², for 1 < k < n-1.
//
// Given θ, two copies are identical with probability 1/(1+θ), three with 2/((1+θ)(2+θ)), and two
// separate pairs with (6+θ)/((1+θ)(2+θ)(3+θ)). Conditioning on k takes the coefficient of θᵏ after
// multiplying by θ(θ+1)⋯(θ+n-1). Cauchy's integral evaluates it on a circle, in time independent of n.
func (e ewensDistribution) computeHomozygosityMoments() (mean, sd float64) {
	theta := e.estimateTheta()
	// The nodes span 12 standard deviations of the number of alleles. An odd number of them
	// avoids the poles on the negative axis.
	nodeCount := int(12*math.Sqrt(float64(min(e.k, e.n-e.k)))+30) | 1
	var total, two, three, twoPairs complex128
	for l := range nodeCount {
		angle := 2 * math.Pi / float64(nodeCount)
		z := cmplx.Rect(theta, angle*float64(l))
		w := computeRisingFactorialRatio(z, theta, e.n) * cmplx.Rect(1, -angle*float64(l*e.k%nodeCount))
		total += w
		w /= 1 + z
		two += w
		w /= 2 + z
		three += 2 * w
		twoPairs += w * (6 + z) / (3 + z)
	}
	n := float64(e.n)
	pairs := n * (n - 1) * real(two/total) // the mean of Σ nᵢ(nᵢ-1)
	square := n*(n-1)*(n-2)*((n-3)*real(twoPairs/total)+4*real(three/total)) + 2*pairs
	return (pairs + n) / (n * n), math.Sqrt(square-pairs*pairs) / (n * n)
}

// computeRisingFactorialRatio returns ∏ (z+i)/(θ+i) over i < n, for |z| = θ.
func computeRisingFactorialRatio(z complex128, theta float64, n int) complex128 {
	direct := int(min(float64(n), 2*theta+64))
	product := complex(1, 0)
	for i := range direct {
		x := float64(i)
		product *= complex((real(z)+x)/(theta+x), imag(z)/(theta+x))
		if math.Abs(real(product))+math.Abs(imag(product)) < 1e-100 {
			return 0
		}
	}
	// log Γ(x+z) by Stirling's series, without the terms that are independent of z.
	logGamma := func(x float64, z complex128) complex128 {
		u, w := z/complex(x, 0), z+complex(x, 0)
		log1p := complex(math.Log1p(real(u)*(2+real(u))+imag(u)*imag(u))/2, math.Atan2(imag(u), 1+real(u)))
		return (w-0.5)*log1p + z*complex(math.Log(x)-1, 0) + (1.0/12-(1.0/360-1/(1260*w*w))/(w*w))/w
	}
	ratio := func(x int) complex128 { return logGamma(float64(x), z) - logGamma(float64(x), complex(theta, 0)) }
	return product * cmplx.Exp(ratio(n)-ratio(direct))
}

// computeMinorCountCDF returns, for k = 2, the probability that the minor allele has c copies or fewer.
// A count i has weight 1/i + 1/(n-i), so the sum is one of harmonic numbers.
func (e ewensDistribution) computeMinorCountCDF(c int) float64 {
	if c >= e.n/2 {
		return 1
	}
	harmonic := func(i int) float64 { return mathext.Digamma(float64(i+1)) - mathext.Digamma(1) }
	return 1 + (harmonic(c)-harmonic(e.n-1-c))/harmonic(e.n-1)
}

// An testStatistics holds the two statistics of a spectrum. Both order samples from even to uneven.
type testStatistics struct {
	sumSquares float64 // Σ nᵢ², for Watterson's test
	logProb    float64 // -Σ log nᵢ, for Slatkin's
}

func (o testStatistics) addCount(count int) testStatistics {
	c := float64(count)
	return testStatistics{o.sumSquares + c*c, o.logProb - math.Log(c)}
}

// maxEnumeratedSpectra is the maximum number of spectra that are enumerated, which covers every n up to 50.
const maxEnumeratedSpectra = 20_000

// isEnumerable reports whether there are at most maxEnumeratedSpectra spectra. They correspond to the partitions of
// n-k into parts of at most k.
func (e ewensDistribution) isEnumerable() bool {
	excessCopies := e.n - e.k
	if excessCopies > 2*maxEnumeratedSpectra {
		return false
	}
	partitionCounts := make([]int, excessCopies+1)
	partitionCounts[0] = 1
	for part := 1; part <= min(e.k, excessCopies) && partitionCounts[excessCopies] <= maxEnumeratedSpectra; part++ {
		for sum := part; sum <= excessCopies; sum++ {
			partitionCounts[sum] += partitionCounts[sum-part]
		}
	}
	return partitionCounts[excessCopies] <= maxEnumeratedSpectra
}

// enumerateSpectra lists every spectrum with the logarithm of its weight.
func (e ewensDistribution) enumerateSpectra() (outcomes []testStatistics, logWeights []float64) {
	// allocate partitions copies among alleles, each with a count of at most largest, which is the count of the
	// previous ties alleles. Each run of t equal counts divides the number of orderings by t!.
	var allocate func(copies, alleles, largest, ties int, o testStatistics, logOrderings float64)
	allocate = func(copies, alleles, largest, ties int, o testStatistics, logOrderings float64) {
		if copies == alleles {
			o.sumSquares += float64(copies)
			outcomes = append(outcomes, o)
			logWeights = append(logWeights, o.logProb+logOrderings-special.Lgamma(float64(copies+1)))
			return
		}
		for c := min(largest, copies-alleles+1); c*alleles >= copies; c-- {
			run := 1
			if c == largest {
				run = ties + 1
			}
			allocate(copies-c, alleles-1, c, run, o.addCount(c), logOrderings-math.Log(float64(run)))
		}
	}
	allocate(e.n, e.k, e.n, 0, testStatistics{}, 0)
	return outcomes, logWeights
}
