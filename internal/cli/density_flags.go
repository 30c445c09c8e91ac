package cli

import (
	"math"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/dirigo/dirigo/density"
	"github.com/dirigo/dirigo/dpmix"
)

// modelFlags are the flags that describe the instrument and the model.
type modelFlags struct {
	opts                     dpmix.Options
	censorBelow, censorAbove float64
	truncate                 []float64
	bounds                   string
	priors                   []string
}

func (f *modelFlags) registerFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	o := &f.opts
	flags.Float64Var(&f.censorBelow, "censor-below", 0, "a value of `X` or less is known only to be that low")
	flags.Float64Var(
		&f.censorAbove,
		"censor-above",
		0,
		"a value of `X` or more is known only to be that high: a deadline, or saturation",
	)
	flags.Float64SliceVar(
		&f.truncate,
		"truncate",
		nil,
		"the window `LO,HI` outside which nothing is seen; an end may be -inf or inf",
	)
	flags.Lookup("truncate").DefValue = "" // hides the default [] in the help
	flags.StringVar(&f.bounds, "bounds", "",
		"the range `LO,HI` of possible values; an end may be -inf or inf, or give none (default: from the data)")
	flags.StringVar((*string)(&o.Scale), "scale", "auto", "the kernels' `SCALE`: auto, linear, log or asinh")
	registerCofactorFlag(cmd)
	flags.StringVar((*string)(&o.Model), "model", "finite", "the `MODEL`: finite or dp")
	flags.StringVar(
		(*string)(&o.Metric),
		"distance",
		"hellinger",
		"the `MEASURE`: hellinger, tv, ks, wasserstein, or fit for the values' goodness of fit",
	)
	flags.Float64Var(
		&o.Prior.Alpha0,
		"alpha0",
		0,
		"fix alpha0 at `A`; the larger, the nearer subjects are to the common density",
	)
	flags.Float64Var(&o.Prior.Alpha00, "alpha00", 0, "fix alpha00 at `A`; the larger, the more components G0 has")
	flags.StringArrayVar(
		&f.priors,
		"prior",
		nil,
		"set a prior, as `NAME=MEAN,SD` for "+normalPriors+", or alpha00=SHAPE,RATE; repeatable",
	)
	flags.BoolVar(&o.Frequentist, "frequentist", false, "estimate G0 and alpha0 by maximum likelihood, with no prior")
}

const normalPriors = "log-alpha0, mean, log-variance, log-kappa or log-shape"

// buildOptions returns the validated model options, without RunOptions.
func (f *modelFlags) buildOptions(cmd *cobra.Command) (dpmix.Options, error) {
	o := f.opts
	flags := cmd.Flags()
	if flags.Changed("censor-below") {
		o.Limits.CensorBelow = &f.censorBelow
	}
	if flags.Changed("censor-above") {
		o.Limits.CensorAbove = &f.censorAbove
	}
	if flags.Changed("alpha0") && o.Prior.Alpha0 == 0 || flags.Changed("alpha00") && o.Prior.Alpha00 == 0 {
		return o, newUsageError("--alpha0 and --alpha00 must be above 0")
	}
	if f.truncate != nil {
		if len(f.truncate) != 2 {
			return o, newUsageError("--truncate takes two numbers, as in 200,2000 or 0.8,inf")
		}
		if !math.IsInf(f.truncate[0], -1) {
			o.Limits.TruncateBelow = &f.truncate[0]
		}
		if !math.IsInf(f.truncate[1], 1) {
			o.Limits.TruncateAbove = &f.truncate[1]
		}
	}
	if flags.Changed("bounds") {
		bounds, err := parseBounds(f.bounds)
		if err != nil {
			return o, err
		}
		o.Bounds = &bounds
	}
	if err := applyCofactorFlag(cmd, &o.Scale); err != nil {
		return o, err
	}
	for _, text := range f.priors {
		if err := setPrior(&o.Prior, text); err != nil {
			return o, err
		}
	}
	return o, wrapUsageError(o.Validate())
}

// parseBounds parses LO,HI or none. A lower end of inf means −∞.
func parseBounds(text string) (density.Bounds, error) {
	if text == "none" {
		return density.Bounds{Lower: math.Inf(-1), Upper: math.Inf(1)}, nil
	}
	lower, upper, ok := parseNumberPair(text)
	if !ok {
		return density.Bounds{}, newUsageError("--bounds %q is not two numbers, as in 0,100 or 0,inf, nor none", text)
	}
	if math.IsInf(lower, 1) {
		lower = -lower
	}
	return density.Bounds{Lower: lower, Upper: upper}, nil
}

func parseNumberPair(text string) (a, b float64, ok bool) {
	first, second, _ := strings.Cut(text, ",")
	a, errA := strconv.ParseFloat(strings.TrimSpace(first), 64)
	b, errB := strconv.ParseFloat(strings.TrimSpace(second), 64)
	return a, b, errA == nil && errB == nil
}

func setPrior(p *dpmix.Prior, text string) error {
	name, numbers, _ := strings.Cut(text, "=")
	a, b, ok := parseNumberPair(numbers)
	normal := map[string]**dpmix.Normal{"log-alpha0": &p.LogAlpha0, "mean": &p.Mean,
		"log-variance": &p.LogVariance, "log-kappa": &p.LogKappa, "log-shape": &p.LogShape}[name]
	switch {
	case !ok || normal == nil && name != "alpha00":
		return newUsageError("--prior %q is not NAME=MEAN,SD for %s, nor alpha00=SHAPE,RATE", text, normalPriors)
	case normal != nil:
		*normal = &dpmix.Normal{Mean: a, SD: b}
	default:
		p.Alpha00Gamma = &dpmix.Gamma{Shape: a, Rate: b}
	}
	return nil
}
