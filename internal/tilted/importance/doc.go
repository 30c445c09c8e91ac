// Package importance approximates a Dirichlet distribution with an arbitrary tilt by adaptive importance sampling.
package importance
