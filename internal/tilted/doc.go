// Package tilted defines the interface of the numerical backends for a tilted Dirichlet distribution, which is
// Dirichlet(b) times a function g ≥ 0. It holds what the backends share: the closed forms, adaptive Gauss-Legendre
// quadrature of marginal distributions, and rejection sampling. Each subpackage implements one numerical method.
//
// Throughout, b holds the m positive Dirichlet parameters, B = Σ bᵢ, H = Σ pᵢ² is the homozygosity, and the normalizer
// Z is the mean of g under Dirichlet(b).
package tilted
