// Package exponential selects between the series and Fourier inversion for the tilt exp(σH), by cost and accuracy.
package exponential
