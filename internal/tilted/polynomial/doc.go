// Package polynomial implements a Dirichlet distribution tilted by a polynomial, as a finite mixture of Dirichlets.
package polynomial
