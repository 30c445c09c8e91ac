package simplex

import "github.com/dirigo/dirigo/internal/tilted"

// None returns the tilt g = 1, which leaves the Dirichlet as it is.
func None() Tilt { return noTilt{} }

type noTilt struct{}

func (noTilt) String() string                            { return "none" }
func (noTilt) validateParameters(int) error              { return nil }
func (noTilt) evaluateLog([]float64) float64             { return 0 }
func (noTilt) newBackend(f face) (tilted.Backend, error) { return tilted.Dirichlet(f.freeAlpha), nil }
