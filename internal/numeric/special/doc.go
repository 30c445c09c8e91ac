// Package special provides special functions that keep their relative accuracy at extreme arguments (log-gamma,
// polygamma, rising factorials, the Poisson deviance and log-sum-exp), and the Benjamini-Hochberg adjustment.
package special
