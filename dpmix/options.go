package dpmix

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/dirigo/dirigo/density"
	"github.com/dirigo/dirigo/internal/preprocess"
)

// A Kind is one of the two-level models. A single sample is fitted with one level whatever the Kind.
type Kind string

// The models. The empty Kind means Finite.
const (
	// Finite gives each subject one atom from each component of G0, with Dirichlet(α0 π) weights, and a few
	// from a broad component for outlying values.
	Finite Kind = "finite"
	// DP is Tomlinson and Escobar's model, in which a subject has any number of atoms from each.
	DP Kind = "dp"
)

// Options control a fit. The zero value works.
type Options struct {
	// Reference selects the subjects to fit; the others are scored against them, as by [Model.Score]. When it
	// is nil, all are fitted.
	Reference func(density.Subject) bool

	Model  Kind
	Scale  density.Scale
	Limits density.Limits
	// Bounds states the range outside which no value can lie. When it is nil, bounds are estimated from the fitted
	// subjects; two infinite ends disable that.
	Bounds *density.Bounds
	Metric density.Metric
	Prior  Prior
	// Frequentist drops the priors on G0 and α0, and estimates them by maximum likelihood.
	Frequentist bool
	RunOptions
}

// RunOptions control the sampling and its output. The zero value works.
type RunOptions struct {
	Seed          uint64
	Threads       int  // default: every core; the result does not depend on it
	MaxIterations int  // per chain; default 2,000 to 500,000, more for less data
	NoCurves      bool // omit each subject's Density, Lower and Upper, to save memory
	// Thorough allows more iterations for every quantity, including α0 and α00, to meet the R-hat and ESS
	// thresholds. Set it when the draws themselves will be used.
	Thorough  bool
	KeepDraws bool // fill in Result.Draws
	// Independent ignores serial dependence, so that Estimate.EffectiveN is N.
	Independent bool
	// At lists points, in the data's units, at which Result.Draws holds each subject's density.
	At []float64
	// Quantiles lists the levels of Estimate.Quantiles: distinct, and in (0, 1). Default: the deciles.
	Quantiles []float64
	// Progress, if set, is called from one goroutine at a time with the work done in a stage
	// ("fitting" or "scoring") and the amount that it is now expected to need.
	Progress func(stage string, done, expected int)
}

// GetQuantileLevels returns a copy of Quantiles, or 0.1, 0.2, … 0.9 if it is empty.
func (o RunOptions) GetQuantileLevels() []float64 {
	if len(o.Quantiles) == 0 {
		return []float64{0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9}
	}
	return slices.Clone(o.Quantiles)
}

// A Normal is a normal prior. An SD of 0 fixes the parameter at Mean.
type Normal struct{ Mean, SD float64 }

// A Gamma is a gamma prior.
type Gamma struct{ Shape, Rate float64 }

// A Prior overrides the default priors; its zero fields keep them. Under a component, an atom has
// v ~ InvGamma(a, a·s²) and μ | v ~ N(m, v/κ), on the working scale, where the pooled values have
// a median of 0 and a spread of 1. G00 is the prior of (m, s², κ); all components share a.
type Prior struct {
	Alpha0, Alpha00 float64 // a positive value fixes the concentration
	LogAlpha0       *Normal
	Alpha00Gamma    *Gamma
	Mean            *Normal // of m
	LogVariance     *Normal // of log s²
	LogKappa        *Normal
	LogShape        *Normal // of log a, which is also kept between 2 and 1,000
}

// resolvedPrior is a Prior with its defaults applied, and the structure of the model.
type resolvedPrior struct {
	logAlpha0, mean, logVariance, logKappa, logShape Normal

	alpha00      Gamma
	fixedAlpha00 float64
	isOneLevel   bool    // G0 is a single component
	slotCount    int     // atoms per subject and component; 0 means no limit
	broadShare   float64 // the concentration added for the broad component
}

const (
	minShape, maxShape = 2, 1000
	maxAlpha0          = 1e5
	defaultBroadShare  = 0.04
	finiteSlotCount    = 1
)

// applyDefaults returns the prior for subjectCount subjects with median standard deviation withinSD and median
// peak width peakWidth. The prior of s covers both widths.
func (p Prior) applyDefaults(kind Kind, subjectCount int, withinSD, peakWidth float64) resolvedPrior {
	sharpness := max(math.Log(0.55*withinSD/peakWidth), 0)
	r := resolvedPrior{
		logAlpha0: Normal{
			math.Log(15),
			1.5,
		},
		alpha00:      Gamma{2, 2},
		fixedAlpha00: p.Alpha00,
		slotCount:    finiteSlotCount,
		broadShare:   defaultBroadShare,
		mean:         Normal{0, 1.5},
		logVariance:  Normal{math.Log(0.3*withinSD*withinSD) - sharpness, 1.5 + sharpness/3},
		logKappa:     Normal{1, 2},
		logShape:     Normal{math.Log(10), 1.2},
	}
	if subjectCount == 1 {
		r.isOneLevel = true
		r.logAlpha0 = Normal{0, 0.75}
		r.mean = Normal{0, 1}
		r.logKappa = Normal{-1.5, 1.2}
		r.logShape = Normal{math.Log(minShape), 0}
	} else if kind == DP {
		r.logAlpha0 = Normal{math.Log(4), 1}
	}
	if kind == DP || subjectCount == 1 {
		r.slotCount = 0
		r.broadShare = 0
	}
	r.logAlpha0 = *cmp.Or(p.LogAlpha0, &r.logAlpha0)
	r.alpha00 = *cmp.Or(p.Alpha00Gamma, &r.alpha00)
	r.mean = *cmp.Or(p.Mean, &r.mean)
	r.logVariance = *cmp.Or(p.LogVariance, &r.logVariance)
	r.logKappa = *cmp.Or(p.LogKappa, &r.logKappa)
	r.logShape = *cmp.Or(p.LogShape, &r.logShape)
	if p.Alpha0 > 0 {
		r.logAlpha0 = Normal{math.Log(p.Alpha0), 0}
	}
	return r
}

// computeLogDensity returns the log density at x, up to a constant.
func (n Normal) computeLogDensity(x float64) float64 {
	return -0.5 * (x - n.Mean) * (x - n.Mean) / (n.SD * n.SD)
}

// Validate returns an error for options that are invalid regardless of the data.
func (o Options) Validate() error {
	if !slices.Contains([]Kind{"", Finite, DP}, o.Model) {
		return fmt.Errorf("unknown model %q; the models are finite and dp", o.Model)
	}
	if o.Bounds != nil {
		if err := preprocess.ValidateBounds(*o.Bounds); err != nil {
			return err
		}
	}
	return errors.Join(
		validateMetric(cmp.Or(o.Metric, density.Hellinger)),
		preprocess.ValidateSettings(cmp.Or(o.Scale, density.Auto), o.Limits),
		o.Prior.validatePrior(),
		o.validateRunOptions(),
	)
}

func validateMetric(metric density.Metric) error {
	metrics := []density.Metric{
		density.Hellinger,
		density.TotalVariation,
		density.KolmogorovSmirnov,
		density.Wasserstein,
		density.GoodnessOfFit,
	}
	if !slices.Contains(metrics, metric) {
		return fmt.Errorf("unknown distance %q; the distances are %v", metric, metrics)
	}
	return nil
}

func (o RunOptions) validateRunOptions() error {
	if o.MaxIterations < 0 {
		return fmt.Errorf("the maximum number of iterations is %d, and must not be negative", o.MaxIterations)
	}
	for i, level := range o.Quantiles {
		if !(level > 0 && level < 1) {
			return fmt.Errorf("quantile level %v is not strictly between 0 and 1", level)
		}
		if slices.Contains(o.Quantiles[:i], level) {
			return fmt.Errorf("quantile level %v is given twice", level)
		}
	}
	for _, x := range o.At {
		if !(math.Abs(x) <= density.MaxValue) {
			return fmt.Errorf("the point %v is not a finite number", x)
		}
	}
	return nil
}

func (p Prior) validatePrior() error {
	var errs []error
	checkRange := func(name string, x, minimum, maximum float64) {
		if !(x >= minimum && x <= maximum) {
			errs = append(errs, fmt.Errorf("%s is %v, and must be from %.3g to %.3g", name, x, minimum, maximum))
		}
	}
	checkRange("alpha0", cmp.Or(p.Alpha0, 1), 0.001, 1000)
	checkRange("alpha00", cmp.Or(p.Alpha00, 1), 0.001, 100)
	g := p.Alpha00Gamma
	if g != nil {
		checkRange("the prior shape of alpha00", g.Shape, 0.1, 1e6)
		checkRange("the prior mean of alpha00", g.Shape/g.Rate, 0.001, 100)
	}
	for _, n := range []struct {
		name             string
		prior            *Normal
		minimum, maximum float64
	}{{"log alpha0", p.LogAlpha0, -7, 7}, {"m", p.Mean, -20, 20}, {"log s²", p.LogVariance, -20, 10},
		{"log κ", p.LogKappa, -15, 15}, {"log a", p.LogShape, math.Log(minShape) - 1e-3, math.Log(maxShape)}} {
		if n.prior != nil {
			checkRange("the prior mean of "+n.name, n.prior.Mean, n.minimum, n.maximum)
			checkRange("the prior sd of "+n.name, n.prior.SD, 0, 10)
		}
	}
	return errors.Join(errs...)
}
