package numeral

// GetUnitNanoseconds returns the length of a unit of time such as "ms", or 0 if unit is not one.
func GetUnitNanoseconds(unit string) float64 { return nanosecondsPerUnit[unit] }

var nanosecondsPerUnit = map[string]float64{
	"ns": 1, "us": 1e3, "µs": 1e3, "μs": 1e3, "ms": 1e6, "msec": 1e6, "s": 1e9, "sec": 1e9,
	"min": 60e9, "mins": 60e9, "h": 3600e9, "hour": 3600e9, "hours": 3600e9,
}
