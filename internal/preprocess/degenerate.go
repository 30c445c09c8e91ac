package preprocess

import (
	"errors"
	"fmt"

	"github.com/dirigo/dirigo/density"
)

// ErrNoValues is the error for subjects that have no values inside the truncation window.
var ErrNoValues = errors.New("there are no values to fit")

// A ConstantError is the error for subjects whose values are all equal once the limits are applied.
type ConstantError struct{ Value float64 }

func (e *ConstantError) Error() string {
	return fmt.Sprintf("every value is %g, so there is no density to estimate", e.Value)
}

// AreConstant reports whether some subject has a value, and none has a second distinct value or a bin.
func AreConstant(subjects []density.Subject) bool {
	hasValues := false
	for _, s := range subjects {
		intervalCount := 0
		for interval := range s.Sample.Intervals() {
			intervalCount++
			if intervalCount > 1 || interval.Lower != interval.Upper {
				return false
			}
			hasValues = true
		}
	}
	return hasValues
}
