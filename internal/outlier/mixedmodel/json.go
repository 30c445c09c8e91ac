package mixedmodel

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/dirigo/dirigo/internal/outlier/constants"
	"github.com/dirigo/dirigo/internal/outlier/histogram"
	"github.com/dirigo/dirigo/internal/outlier/linalg"
)

// Bounds on a saved model, far beyond any fitted one, within which the arithmetic stays finite.
const (
	maxSavedMagnitude = 1e4
	maxSavedLogScale  = 30
	minSavedVariance  = 1e-30
)

type modelJSON struct {
	Mean         []float64         `json:"mean"`
	Covariance   [][]float64       `json:"covariance"`
	Saturation   float64           `json:"saturation"`
	Ceiling      float64           `json:"ceiling"`
	SubjectCount int               `json:"subjects"`
	Summary      histogram.Summary `json:"usual"`
}

// MarshalJSON implements json.Marshaler.
func (m *Model) MarshalJSON() ([]byte, error) {
	covariance := linalg.AppendRows(nil, m.covariance)
	return json.Marshal(modelJSON{m.Mean, covariance, m.Saturation, m.Ceiling, m.SubjectCount, m.Summary})
}

// UnmarshalJSON implements json.Unmarshaler. It rejects a model that Fit could not have returned.
func (m *Model) UnmarshalJSON(text []byte) error {
	var saved modelJSON
	if err := json.Unmarshal(text, &saved); err != nil {
		return err
	}
	if err := saved.validateFields(); err != nil {
		return err
	}
	model := Model{
		Mean: saved.Mean, Saturation: saved.Saturation, Ceiling: saved.Ceiling,
		SubjectCount: saved.SubjectCount, Summary: saved.Summary,
	}
	if !model.setCovariance(mat.NewDense(len(saved.Mean), len(saved.Mean), slices.Concat(saved.Covariance...))) {
		return errors.New("model.covariance is not positive definite")
	}
	*m = model
	return nil
}

func (s *modelJSON) validateFields() error {
	size, componentCount := len(s.Mean), countComponents(s.Mean)
	summary := slices.Concat(s.Summary.Quantiles[:], s.Summary.Deviations[:], s.Summary.MedianRange[:])
	switch {
	case componentCount < 1 || componentCount > constants.MaxComponents || size != GetComponentOffset(componentCount):
		return fmt.Errorf("model.mean has an invalid length, %d", size)
	case len(s.Covariance) != size:
		return fmt.Errorf("model.covariance has %d rows, expected %d", len(s.Covariance), size)
	case !isBounded(s.Mean, maxSavedMagnitude) || math.Abs(s.Mean[ScaleEffect]) > maxSavedLogScale:
		return errors.New("model.mean is out of range")
	case !isBounded(summary, maxSavedMagnitude):
		return errors.New("model.usual is out of range")
	case s.Saturation < constants.MinSaturation || s.Saturation > constants.MaxSaturation:
		return fmt.Errorf("model.saturation is %g, out of range", s.Saturation)
	case s.Ceiling < constants.MinValueCount:
		return fmt.Errorf("model.ceiling is %g, below the minimum %d", s.Ceiling, constants.MinValueCount)
	case s.SubjectCount < 1:
		return fmt.Errorf("model.subjects is %d, below the minimum 1", s.SubjectCount)
	}
	for i, row := range s.Covariance {
		if len(row) != size || !isBounded(row, maxSavedMagnitude*maxSavedMagnitude) || row[i] < minSavedVariance {
			return fmt.Errorf("model.covariance[%d] has an invalid length or is out of range", i)
		}
	}
	return nil
}

func isBounded(values []float64, limit float64) bool {
	return !slices.ContainsFunc(values, func(x float64) bool { return !(math.Abs(x) <= limit) })
}
