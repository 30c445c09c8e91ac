// Package likelihood evaluates and maximizes the log-likelihood of a tilted Dirichlet distribution, for rows of
// frequencies or counts, and samples the posterior of its parameters by Hamiltonian Monte Carlo.
package likelihood
