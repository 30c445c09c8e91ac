// Package inversion computes the normalizer and moments of a Dirichlet distribution that is truncated to a box or
// tilted by exp(σH) with σ < 0. It inverts the Laplace transform of a sum of independent variates by a Fourier series
// through the saddle point.
package inversion
