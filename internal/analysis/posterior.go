package analysis

import (
	"fmt"
	"math"
	"slices"

	"github.com/dirigo/dirigo/simplex"
)

// mcErrorMultiplier is the number of standard errors in PosteriorResult.MCError.
const mcErrorMultiplier = 4

// PosteriorResult summarizes a tilted Dirichlet after counts are observed.
type PosteriorResult struct {
	Prior, Posterior     *simplex.Dist
	Alpha, Counts        []float64 // Alpha is the prior's
	Tilt, Method         string
	Mean                 []float64
	Covariance           [][]float64
	Lower, Median, Upper []float64   // the 2.5%, 50% and 97.5% quantiles
	PriorQuantiles       [][]float64 // at the same levels; nil unless requested
	LogMarginal          float64

	// The Monte Carlo errors. StdErrors is nil if every quantity is exact.
	StdErrors           *simplex.StdErrors
	LogMarginalStdError float64
	MCError             float64 // mcErrorMultiplier times the largest standard error
}

// ComputePosterior updates prior with counts, and summarizes the posterior.
func ComputePosterior(prior *simplex.Dist, counts []float64, withPriorQuantiles bool) (*PosteriorResult, error) {
	posterior, logMarginal, err := prior.Observe(counts)
	if err != nil {
		return nil, err
	}
	levels := []float64{0.025, 0.5, 0.975}
	quantiles, err := posterior.Quantiles(levels...)
	if err != nil {
		return nil, err
	}
	result := &PosteriorResult{
		Prior:       prior,
		Posterior:   posterior,
		Alpha:       prior.Alpha(),
		Counts:      counts,
		Tilt:        prior.Tilt().String(),
		Mean:        posterior.Mean(),
		Covariance:  posterior.Covariance(),
		Lower:       quantiles[0],
		Median:      quantiles[1],
		Upper:       quantiles[2],
		LogMarginal: logMarginal,
		Method:      posterior.Method(),
	}
	if err := result.addMonteCarloErrors(levels); err != nil {
		return nil, err
	}
	if withPriorQuantiles {
		result.PriorQuantiles, err = prior.Quantiles(levels...)
		if err != nil {
			return nil, fmt.Errorf("the prior's quantiles: %w", err)
		}
	}
	return result, nil
}

func (p *PosteriorResult) addMonteCarloErrors(levels []float64) error {
	stdErrors, err := p.Posterior.StdErrors(levels...)
	if err != nil || stdErrors == nil {
		return err
	}
	p.StdErrors = stdErrors
	switch {
	case stdErrors.Mean == nil && stdErrors.Covariance == nil:
		p.Method += "; quantiles from draws"
	case stdErrors.Mean == nil:
		p.Method += "; covariance and quantiles from draws"
	case p.Posterior != p.Prior:
		priorErrors, err := p.Prior.StdErrors()
		if err != nil {
			return err
		}
		p.LogMarginalStdError = math.Hypot(priorErrors.LogNormalizer, stdErrors.LogNormalizer)
	}
	largest := p.LogMarginalStdError
	for _, row := range slices.Concat(stdErrors.Quantiles, stdErrors.Covariance, [][]float64{stdErrors.Mean}) {
		for _, x := range row {
			largest = max(largest, x)
		}
	}
	p.MCError = mcErrorMultiplier * largest
	return nil
}
