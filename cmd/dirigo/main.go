// Command dirigo does Bayesian inference when each thing observed is itself a distribution.
package main

import "github.com/dirigo/dirigo/internal/cli"

func main() { cli.Main() }
