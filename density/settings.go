package density

// A Scale is the scale on which a fit's kernels are normal. Results are always in the data's units.
type Scale string

// The scales. The empty Scale means Auto.
const (
	Auto   Scale = "auto" // the scale that needs the simplest mixture
	Linear Scale = "linear"
	Log    Scale = "log"
	Asinh  Scale = "asinh" // linear in the middle and logarithmic in both tails
)

// Limits describe the instrument. A nil field means no limit.
type Limits struct {
	// A value at or beyond a censoring limit is known only to be beyond it.
	CensorBelow *float64 `json:"censor_below,omitempty"`
	CensorAbove *float64 `json:"censor_above,omitempty"`
	// Values beyond a truncation limit are unobservable. Any that occur count as missing, and
	// densities are renormalized to the truncation interval.
	TruncateBelow *float64 `json:"truncate_below,omitempty"`
	TruncateAbove *float64 `json:"truncate_above,omitempty"`
}

// Bounds are the range outside which no value can lie. An end may be infinite.
type Bounds struct{ Lower, Upper float64 }

// A PointMass is a value that has a positive probability, Share.
type PointMass struct {
	Value float64 `json:"value"`
	Share float64 `json:"share"`
}

// A Metric is a distance between two densities.
type Metric string

// The metrics. The empty Metric means Hellinger. All but Wasserstein lie between 0 and 1, and do
// not change under a monotone transform.
const (
	Hellinger         Metric = "hellinger"   // √(1 − ∫√(fg))
	TotalVariation    Metric = "tv"          // ½∫|f − g|
	KolmogorovSmirnov Metric = "ks"          // sup|F − G|
	Wasserstein       Metric = "wasserstein" // ∫|F − G|, in the data's units
	// GoodnessOfFit is sup|F − G| with a subject's empirical CDF in place of its fitted CDF.
	GoodnessOfFit Metric = "fit"
)
