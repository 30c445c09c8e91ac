// Package simplex is the tilted Dirichlet family: a Dirichlet density times any function g ≥ 0
// of the frequencies p. It is conjugate to the multinomial (X. Feng, "A Class of Conjugate Priors
// Defined on the Unit Simplex").
//
// [New] joins the parameters alpha to a [Tilt]. The resulting [Dist] is updated with counts, and
// gives moments, quantiles, marginal likelihoods and draws. All the built-in tilts are computed
// by series, closed forms or quadrature; any other g is simulated, and [Dist.StdErrors] gives the error.
//
// [FitFrequencies] and [FitCounts] estimate alpha and the selection strength sigma from many
// samples, by maximum likelihood. [Fit.Hierarchical] gives their posterior distribution.
//
// Throughout, m is the number of coordinates and H = Σ pᵢ² is the homozygosity.
package simplex
