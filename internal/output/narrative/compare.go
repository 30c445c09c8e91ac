package narrative

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dirigo/dirigo/internal/analysis"
	"github.com/dirigo/dirigo/internal/output/display"
	"github.com/dirigo/dirigo/screen"
)

// SummarizeComparison returns the conclusion of a comparison. It includes the q-value if isAdjusted.
func SummarizeComparison(c analysis.Comparison, isAdjusted bool) string {
	evidence := "p = " + display.FormatNumber(display.RoundHalfAway(c.PValue, 2))
	if isAdjusted {
		evidence += ", q = " + display.FormatNumber(display.RoundHalfAway(c.QValue, 2))
	}
	evidence += "; " + describeGroupSizes(c.Comparison)
	if len(c.Covariates) > 0 {
		evidence += "; adjusted for " + joinItems("%s", c.Covariates)
	}
	groups := ListComparedGroups(c.Comparison)
	switch {
	case c.Differs():
		return fmt.Sprintf("The groups %s differ, most clearly in %s (%s).", groups, c.Aspect, evidence)
	case c.IsSignificant():
		return fmt.Sprintf("The groups %s differ in %s, but not in the given direction or by the minimum effect (%s).",
			groups, c.Aspect, evidence)
	}
	return fmt.Sprintf("No clear difference between the groups %s (%s).", groups, evidence)
}

// ListComparedGroups returns the names of a comparison's groups, as in "a, b and c".
func ListComparedGroups(c *screen.Comparison) string {
	names, _ := c.ListGroups()
	return joinItems("%s", names)
}

// joinItems formats items, which must not be empty, as in "a, b and c".
func joinItems[T any](format string, items []T) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = display.EscapeControls(fmt.Sprintf(format, item))
	}
	last := len(texts) - 1
	if last == 0 {
		return texts[0]
	}
	return strings.Join(texts[:last], ", ") + " and " + texts[last]
}

func describeGroupSizes(c *screen.Comparison) string {
	_, subjectCounts := c.ListGroups()
	n, effectiveN := c.ListSampleSizes()
	switch {
	case !slices.Equal(n, effectiveN):
		return joinItems("%.0f", n) + " values, effectively " + joinItems("%.0f", effectiveN)
	case n != nil:
		return joinItems("%.0f", n) + " values"
	case c.Paired && slices.Min(subjectCounts) == slices.Max(subjectCounts):
		return display.FormatCount(subjectCounts[0], "subject") + ", paired"
	case c.Paired:
		return joinItems("%d", subjectCounts) + " subjects, paired"
	}
	return joinItems("%d", subjectCounts) + " subjects"
}

// DescribeComparedQuantiles returns a sentence that explains the table of a contrast.
func DescribeComparedQuantiles(c *screen.Comparison) string {
	subject, interval := "Means of the subjects' own", "its 95% interval"
	if c.Samples != nil {
		subject = "The samples'"
	}
	if len(c.Covariates) > 0 {
		subject = "Adjusted means of the subjects' own"
	}
	if c.IsRegression {
		interval = "its simultaneous 95% band"
	}
	return fmt.Sprintf("%s %ss; the difference is %s less %s, with %s.", subject, display.GetLevelNoun(c),
		display.EscapeControls(c.Groups[1]), display.EscapeControls(c.Groups[0]), interval)
}

// SummarizeSuite returns the conclusion of several comparisons.
func SummarizeSuite(result analysis.ComparisonResult) string {
	return fmt.Sprintf("The groups differ in %d of %d comparisons, one for each %s, at a false discovery rate of 5%%.",
		result.CountDifferences(), len(result.Fits), display.EscapeControls(result.By))
}
