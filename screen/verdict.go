package screen

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/dirigo/dirigo/internal/numeric/special"
	"github.com/dirigo/dirigo/internal/outlier"
	"github.com/dirigo/dirigo/internal/outlier/constants"
	"github.com/dirigo/dirigo/internal/outlier/explain"
)

// VerdictOptions control the verdicts. The zero value works.
type VerdictOptions struct {
	Level      float64   // the false discovery rate; default 0.05
	Direction  Direction // default Either
	NoVerdicts bool      // give densities and distances only
	// NoDensities gives verdicts only, and runs no sampler. The p-values equal those of a full run.
	// Quantiles are the samples' own, and there is no grid, density, distance or draw.
	NoDensities bool
	// MinCount is the number of values below which a subject that is not flagged gets [TooLittleData]. If it
	// is 0, the threshold is the lesser of 100 and a twentieth of the references' median count.
	MinCount int
	// MinEffect is how far some quantile must be from the references' for a subject to be flagged.
	MinEffect Effect
}

// An Effect is a distance between quantiles. The zero value sets no minimum.
type Effect struct {
	Size     float64
	Relative bool // Size is a fraction of the references' quantile, and not in the data's units
}

// ParseEffect parses a relative effect such as "5%", or one in the data's units such as "20".
func ParseEffect(text string) (Effect, error) {
	number, relative := strings.CutSuffix(strings.TrimSpace(text), "%")
	size, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	if relative {
		size /= 100
	}
	effect := Effect{Size: size, Relative: relative}
	if err != nil || !effect.isValid() {
		return Effect{}, fmt.Errorf(
			"effect %q is not a finite, non-negative number or percentage, such as 20 or 5%%",
			text,
		)
	}
	return effect, nil
}

// String returns the effect in the syntax of [ParseEffect].
func (e Effect) String() string {
	if e.Relative {
		return fmt.Sprintf("%.12g%%", 100*e.Size)
	}
	return fmt.Sprint(e.Size)
}

func (e Effect) isValid() bool { return e.Size >= 0 && !math.IsInf(e.Size, 0) }

// A Direction selects a one-sided or a two-sided test.
type Direction string

// The directions.
const (
	Either Direction = "either"
	Higher Direction = "higher"
	Lower  Direction = "lower"
)

func (o VerdictOptions) validateVerdictOptions() error {
	if !(o.Level >= 0 && o.Level < 1) {
		return fmt.Errorf("the level %v is not between 0 and 1", o.Level)
	}
	if !slices.Contains([]Direction{"", Either, Higher, Lower}, o.Direction) {
		return fmt.Errorf("unknown direction %q; the directions are higher, lower and either", o.Direction)
	}
	switch {
	case o.NoDensities && o.NoVerdicts:
		return errors.New("NoDensities and NoVerdicts are mutually exclusive")
	case o.MinCount < 0:
		return fmt.Errorf("the minimum count %d is negative", o.MinCount)
	case !o.MinEffect.isValid():
		return fmt.Errorf("the minimum effect %v is negative or not finite", o.MinEffect)
	}
	return nil
}

func (o VerdictOptions) applyDefaults(saved VerdictOptions) VerdictOptions {
	o.Level = cmp.Or(o.Level, saved.Level, 0.05)
	o.Direction = cmp.Or(o.Direction, saved.Direction, Either)
	o.MinCount = cmp.Or(o.MinCount, saved.MinCount)
	o.MinEffect = cmp.Or(o.MinEffect, saved.MinEffect)
	return o
}

// A Verdict is the conclusion on one subject.
type Verdict string

// The verdicts.
const (
	Unusual       Verdict = "unusual" // its QValue is at most the level, and it reaches MinEffect
	Typical       Verdict = "typical"
	TooLittleData Verdict = "too little data" // fewer than 5 values, or not flagged and below MinCount
	NoData        Verdict = "no data"
	// TooFewSubjects replaces Typical when the test has too little power to detect even a large difference:
	// among fewer than 5 subjects that are tested against each other, against one reference, or if the references do not
	// cover the subject's covariates.
	TooFewSubjects Verdict = "too few subjects"
)

// A Finding holds a subject's p-value, its verdict and the explanation of it.
type Finding struct {
	// PValue is the probability that a typical subject shows at least as much evidence of being unusual.
	// QValue is its Benjamini–Hochberg adjustment for the number of subjects tested.
	PValue, QValue float64
	Verdict        Verdict
	Reason         string  // a sentence in the data's units
	Facet          string  // what differs most: location, spread, shape, lower tail or upper tail
	From, To       float64 // the region that differs most, in the data's units
	// The subject's position among the references: as a centile from 0 to 100, and as a z-score.
	Centile, Z Position
	Expected   *Expectation // nil without covariates

	inconclusive   bool
	belowMinEffect bool // no quantile is VerdictOptions.MinEffect from the references'
	// Adjust reports difference for an unusual subject, and neutral for any other.
	difference, neutral explain.Explanation
}

// A Position holds one statistic for a subject's location and one for its spread. NaN means undefined.
type Position struct{ Location, Spread float64 }

// A Subgroup is one of the separate groups into which the fitted subjects fall.
type Subgroup struct {
	Subjects []string // their names
	Median   float64  // in the data's units
}

func newEmptyFinding() Finding {
	nan := math.NaN()
	return Finding{PValue: nan, QValue: nan, From: nan, To: nan, Centile: Position{nan, nan}, Z: Position{nan, nan}}
}

func newFinding(result outlier.Result) Finding {
	return Finding{
		PValue: result.PValue, QValue: math.NaN(),
		Centile: Position{result.Centile[outlier.LocationIndex], result.Centile[outlier.SpreadIndex]},
		Z:       Position{result.Z[outlier.LocationIndex], result.Z[outlier.SpreadIndex]},

		inconclusive: result.Inconclusive, belowMinEffect: result.BelowMinEffect,
		difference: result.Finding, neutral: result.Neutral, Expected: newExpectation(result),
	}
}

// getCriteria returns the criteria of the outlier test.
func (o VerdictOptions) getCriteria() outlier.Criteria {
	const minExplainedLevel = 0.2 // so that Adjust still has reasons after a caller raises the level
	return outlier.Criteria{
		Direction: map[Direction]outlier.Direction{Higher: outlier.Higher, Lower: outlier.Lower}[o.Direction],
		Level:     max(o.Level, minExplainedLevel),
		MinEffect: o.MinEffect.Size, IsEffectRelative: o.MinEffect.Relative,
	}
}

// Adjust recomputes every QValue, Verdict and Reason, treating the results' subjects as one family of tests:
// the fits of several channels, for example, or the parts of a job that was split. References form a separate
// family.
func Adjust(results ...*Result) {
	for _, reference := range []bool{false, true} {
		var family []*Subject
		var familyResults []*Result
		var p []float64
		for _, r := range results {
			for i := 0; r != nil && !r.Settings.NoVerdicts && i < len(r.Subjects); i++ {
				s := &r.Subjects[i]
				if s.Reference == reference {
					family = append(family, s)
					familyResults = append(familyResults, r)
					p = append(p, s.PValue)
				}
			}
		}
		for i, q := range special.AdjustBenjaminiHochberg(p) {
			family[i].QValue = q
			familyResults[i].assignVerdict(family[i])
		}
	}
}

// assignVerdict sets a subject's Verdict and Reason from its QValue.
func (r *Result) assignVerdict(s *Subject) {
	explanation := s.neutral
	countReason := r.describeLowCount(s.N)
	switch {
	case s.N == 0:
		s.Verdict = NoData
	case math.IsNaN(s.QValue) && s.Expected.GetCaveat() == "":
		s.Verdict = TooLittleData
	case s.QValue <= r.Settings.Level && !s.belowMinEffect:
		s.Verdict = Unusual
		explanation = s.difference
		if s.Expected.GetCaveat() != "" {
			explanation.Reason += "; " + s.Expected.Caveat
		}
	case s.Expected.GetCaveat() != "":
		s.Verdict = TooFewSubjects
		explanation.Reason = s.Expected.Caveat
	case countReason != "":
		s.Verdict = TooLittleData
		explanation.Reason = countReason
	case s.inconclusive:
		s.Verdict = TooFewSubjects
	default:
		s.Verdict = Typical
	}
	if s.neutral.Reason != "" { // a Finding built by the caller keeps its own explanation
		s.Reason = explanation.Reason
		s.Facet = string(explanation.Facet)
		s.From = explanation.From
		s.To = explanation.To
	}
}

// describeLowCount returns why count values are too few to call a subject typical, or "" if they suffice.
func (r *Result) describeLowCount(count float64) string {
	minCount := r.Settings.MinCount
	medianCount := 0.0
	if r.Model != nil && r.Model.detector != nil {
		medianCount = r.Model.detector.GetMedianCount()
	}
	switch {
	case count < float64(minCount):
		return fmt.Sprintf("only %.6g values, below the minimum count of %d", count, minCount)
	case minCount == 0 && count < min(constants.SufficientCount, medianCount/constants.MaxCountRatio):
		return fmt.Sprintf("only %.6g values, under a twentieth of the references' median of %.0f", count, medianCount)
	}
	return ""
}
