// Package series computes the normalizer, moments and exact draws of a Dirichlet distribution tilted by exp(σH), from
// power series in σ whose coefficients follow from stick breaking.
package series
