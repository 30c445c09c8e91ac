package density

import (
	"fmt"
	"strconv"
	"strings"
)

// NewAsinhScale returns the scale asinh(x/cofactor). It is valid if cofactor is in [1/MaxValue, MaxValue]. With
// [Asinh], a fit chooses the cofactor.
func NewAsinhScale(cofactor float64) Scale { return Scale(fmt.Sprintf("asinh(x/%g)", cofactor)) }

// GetCofactor returns the cofactor of a valid result of [NewAsinhScale], and 0 for any other scale.
func (s Scale) GetCofactor() float64 {
	cofactor, _ := strconv.ParseFloat(strings.TrimSuffix(strings.TrimPrefix(string(s), "asinh(x/"), ")"), 64)
	if s == NewAsinhScale(cofactor) && cofactor >= 1/MaxValue && cofactor <= MaxValue {
		return cofactor
	}
	return 0
}
