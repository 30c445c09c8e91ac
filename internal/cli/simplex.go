package cli

import (
	"math"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
)

func (a *app) newSimplexCommand() *cobra.Command {
	cmd := newParentCommand("simplex", "Frequencies and counts of categories, under a tilted Dirichlet prior",
		a.newPosteriorCommand(), a.newSampleCommand(), a.newSimplexFitCommand(), a.newSelectionCommand())
	cmd.Long = formatLongHelp("dirigo simplex posterior --alpha 1,1 --counts 5,2 --tilt selection:-1", cmd.Short+".")
	return cmd
}

const tiltHelp = `The tilt g(p) multiplies the Dirichlet density. H is the sum of the squares of p.
  none                          1
  powers:2,3,2                  p1^2 + p2^3 + p3^2
  selection:S                   1 + S H, for S from -1 to inf
  exp-selection:S               exp(S H)
  ordered                       p1 >= p2 >= ...
  box:0.1..0.4,0..1,0.2..0.5    bounds on each coordinate
  formula:EXPR                  an expression in p1, p2, ... and H, such as 1 + 2.5*p1^2*p3`

// parseNumberList parses a flag's comma-separated numbers, which may be fractions such as 1/3. Empty text gives nil.
func parseNumberList(flag, text string) ([]float64, error) {
	if text == "" {
		return nil, nil
	}
	var numbers []float64
	for field := range strings.SplitSeq(text, ",") {
		numerator, denominator, isFraction := strings.Cut(field, "/")
		x, err := strconv.ParseFloat(strings.TrimSpace(numerator), 64)
		divisor := 1.0
		if isFraction && err == nil {
			divisor, err = strconv.ParseFloat(strings.TrimSpace(denominator), 64)
		}
		x /= divisor
		if err != nil || math.IsNaN(x) {
			return nil, newUsageError("%s: %q is not a number; write a list like 2,0.5,1", flag, field)
		}
		numbers = append(numbers, x)
	}
	return numbers, nil
}
