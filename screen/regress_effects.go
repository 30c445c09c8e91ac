package screen

import (
	"fmt"
	"math"
	"regexp"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/dirigo/dirigo/internal/regression"
)

// A SubjectEffect is a within-subject coefficient, estimated from one unit's samples alone.
type SubjectEffect struct {
	Subject     string // or the unit, with RegressOptions.Unit
	Coefficient string
	Estimates   []float64 // at Regression.Levels; NaN where one of its quantiles is censored
}

// A Reliability describes how well the units' own effects in one session agree with those in another.
type Reliability struct {
	// Coefficient names the effect. It is "(mean)" for the units' quantiles, averaged over the other factors.
	Coefficient string
	Column      string    // the session factor
	Sessions    [2]string // its baseline, and another level
	Subjects    int       // the units that have the effect in both
	// At Regression.Levels: Pearson's correlation, and the intraclass correlation for absolute agreement, ICC(2,1).
	Correlations, ICCs []float64
}

var sessionPattern = regexp.MustCompile(`(?i)session|visit|occasion|wave|retest`)

// estimateSubjectEffects sets r.Effects, r.Reliabilities and the coefficients' Partials.
func (r *Regression) estimateSubjectEffects(data *regressionData, fit *regression.Fit, session string) error {
	design := data.design
	responses := data.extractQuantiles(0, len(r.Levels))
	for j, y := range responses {
		for i, p := range data.profiles {
			if p.quantiles[j].CensoredSide != 0 {
				y[i] = math.NaN()
			}
		}
	}
	columns, estimates := design.FitEachUnit(responses, -1, 0)
	for t, term := range design.Terms {
		v := design.Variables[term.Variables[0]]
		if len(term.Variables) == 1 && v.Levels == nil && !v.IsWithin {
			trend := &Trend{Column: v.Column}
			trend.Values, trend.Effects, trend.PartialResiduals = fit.ComputeTrend(t)
			r.Terms[t].Trend = trend
		}
		for k, column := range term.Columns {
			c := &r.Terms[t].Coefficients[k]
			position := slices.Index(columns, column)
			if position < 0 {
				c.Partials = fit.ComputePartialResiduals(column)
				continue
			}
			for g, unit := range estimates {
				if unit != nil {
					c.Partials = append(c.Partials, unit[position])
					r.Effects = append(r.Effects, SubjectEffect{design.Units[g], c.Name, unit[position]})
				}
			}
		}
	}
	index := slices.IndexFunc(design.Variables, func(v *regression.Variable) bool {
		return v.IsWithin && v.Levels != nil &&
			(v.Column == session || session == "" && sessionPattern.MatchString(v.Column))
	})
	if index >= 0 {
		r.estimateReliabilities(design, responses, index)
	} else if session != "" {
		return fmt.Errorf("the session column %q is not a within-subject factor of the formula", session)
	}
	return nil
}

func (r *Regression) estimateReliabilities(design *regression.Design, responses [][]float64, index int) {
	session := design.Variables[index]
	columns, first := design.FitEachUnit(responses, index, 0)
	for level := 1; level < len(session.Levels); level++ {
		_, second := design.FitEachUnit(responses, index, level)
		for position, column := range columns {
			result := Reliability{
				Coefficient: design.Columns[column].Name,
				Column:      session.Column,
				Sessions:    [2]string{session.Levels[0], session.Levels[level]},
			}
			if column == 0 {
				result.Coefficient = "(mean)"
			}
			for j := range r.Levels {
				var x, y []float64
				for g := range first {
					if first[g] != nil && second[g] != nil {
						x, y = append(x, first[g][position][j]), append(y, second[g][position][j])
					}
				}
				result.Subjects = len(x)
				correlation, icc := computeAgreement(x, y)
				result.Correlations, result.ICCs = append(result.Correlations, correlation), append(result.ICCs, icc)
			}
			if result.Subjects >= 3 {
				r.Reliabilities = append(r.Reliabilities, result)
			}
		}
	}
}

// computeAgreement returns Pearson's correlation and Shrout and Fleiss's (1979) ICC(2,1) for two sessions.
func computeAgreement(x, y []float64) (correlation, icc float64) {
	meanChange, changeVariance := stat.MeanVariance(floats.SubTo(make([]float64, len(x)), y, x), nil)
	total := stat.Variance(x, nil) + stat.Variance(y, nil) + meanChange*meanChange - changeVariance/float64(len(x))
	return stat.Correlation(x, y, nil), 2 * stat.Covariance(x, y, nil) / total
}
