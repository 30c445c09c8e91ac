package joint

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

const (
	minWeight          = 1e-12 // keeps the logarithm and the mean of an empty component finite
	backgroundVariance = 9.0
)

// A Component is a weighted multivariate normal. Its covariance includes the ridge.
type Component struct {
	Weight     float64   `json:"weight"`
	Mean       []float64 `json:"mean"`
	Covariance []float64 `json:"covariance"`
}

// newBackground returns the fixed broad component, which takes the events that no other explains.
func newBackground(dimension int, weight float64) Component {
	c := Component{weight, make([]float64, dimension), make([]float64, dimension*dimension)}
	addDiagonal(c.Covariance, backgroundVariance, slices.Repeat([]float64{1}, dimension))
	return c
}

// Marginalize returns the components' marginal distributions on the given channels, and those channels' ridge.
func Marginalize(components []Component, ridge []float64, channels []int) ([]Component, []float64) {
	selectValues := func(result, values []float64) []float64 {
		for _, channel := range channels {
			result = append(result, values[channel])
		}
		return result
	}
	marginals := make([]Component, len(components))
	for k, c := range components {
		marginals[k] = Component{Weight: c.Weight, Mean: selectValues(nil, c.Mean)}
		for _, channel := range channels {
			marginals[k].Covariance = selectValues(marginals[k].Covariance, c.Covariance[channel*len(ridge):])
		}
	}
	return marginals, selectValues(nil, ridge)
}

// getPriorCount returns the number of events that the prior of a pooled covariance is worth.
func getPriorCount(dimension int) float64 { return float64(dimension + 5) }

// estimateComponent is the M-step of one component. Its correlations are shrunk towards 0.
func (s *statistics) estimateComponent(k int, totalCount float64, ridge []float64) Component {
	d, count, mean := s.dimension, s.getCount(k), s.computeMean(k)
	covariance := s.computeScatter(k, mean, ridge)
	priorCount := getPriorCount(d)
	for i := range d {
		covariance[i*d+i] *= 1 + priorCount/count
	}
	floats.Scale(1/(count+priorCount), covariance)
	return Component{count / totalCount, mean, covariance}
}

// runEM updates components in place, for at most maxSteps steps or until a step gains less than tolerance for each
// event. Those from index freeCount on keep their mean and covariance. It returns the log-likelihood before the
// last update.
func runEM(components []Component, freeCount int, points *Points, ridge []float64, maxSteps int) float64 {
	const tolerance = 2e-4
	logLikelihood, total := math.Inf(-1), float64(points.Count)
	for range maxSteps {
		s := NewEvaluator(components, ridge).computeStatistics(points)
		for k := range components {
			if k >= freeCount {
				components[k].Weight = (s.getCount(k) + 1) / (total + 1)
			} else if s.getCount(k) >= 1 {
				components[k] = s.estimateComponent(k, total, ridge)
			} else {
				components[k].Weight = s.getCount(k) / total
			}
		}
		gain := s.logLikelihood - logLikelihood
		logLikelihood = s.logLikelihood
		if gain < tolerance*total {
			break
		}
	}
	return logLikelihood
}

// fitNormal returns the single component that fits points.
func fitNormal(points *Points, weight float64, ridge []float64) Component {
	components := []Component{newBackground(points.Dimension, 1)}
	runEM(components, 1, points, ridge, 1)
	components[0].Weight = weight
	return components[0]
}

// computePenalty returns the Occam factor of a component with count of totalCount events, in nats: the BIC of its
// weight and mean, and for its covariance the information gained over the prior plus the optimism of the fit.
func computePenalty(dimension int, count, totalCount float64) float64 {
	d, priorCount := float64(dimension), getPriorCount(dimension)
	return (1+d/2)*math.Log(totalCount) + d*(d+1)/4*(math.Log1p(count/priorCount)+count/(count+priorCount))
}
