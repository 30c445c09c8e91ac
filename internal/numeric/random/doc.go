// Package random provides seeded random streams, and variates that stay accurate at extreme parameters: gamma, beta,
// Dirichlet, binomial, multinomial and Poisson. It also has the gamma and beta distribution functions that samplers
// of truncated distributions need.
package random
