package regression

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/dirigo/dirigo/internal/numeric/random"
)

// newRows builds rows from a header and records, all separated by spaces. The first column is the subject, and "_"
// is a missing value.
func newRows(header, records string) (rows []Row) {
	columns := strings.Fields(header)
	for fields := range slices.Chunk(strings.Fields(records), len(columns)) {
		row := Row{Subject: fields[0], Values: map[string]string{}}
		for k, column := range columns {
			row.Values[column] = strings.Trim(fields[k], "_")
		}
		rows = append(rows, row)
	}
	return rows
}

func buildDesign(text string, rows []Row, baselines map[string]string) (*Design, error) {
	formula, err := Parse(text)
	if err != nil {
		return nil, err
	}
	return NewDesign(formula, rows, baselines)
}

func requireDesign(t *testing.T, text string, rows []Row) *Design {
	t.Helper()
	d, err := buildDesign(text, rows, nil)
	if err != nil {
		t.Fatal(err)
	}
	return d
}

// generateSplitPlot returns subjects in groups a and b, each with an age and with sessions 1 and 2.
func generateSplitPlot(subjectCount int) (rows []Row) {
	for i := range subjectCount {
		rows = append(rows, newRows("subject group age session", fmt.Sprintf(
			"s%03[1]d %[2]c %[3]d 1 s%03[1]d %[2]c %[3]d 2", i, 'a'+i%2, 20+i*7%31))...)
	}
	return rows
}

func TestFormulaExpandsAsInR(t *testing.T) {
	for text, expected := range map[string]string{
		"group * session":                "group=b session=2 group=b:session=2",
		"~ age:group + age + group":      "age group=b age:group=b",
		"group + group:age":              "group=b group=a:age group=b:age",
		"(age + group) * session":        "age group=b session=2 age:session=2 group=b:session=2",
		"`age` + numeric(session) + age": "age session",
		"s(age)":                         "s(age)=31 s(age)=45",
	} {
		d, err := buildDesign(text, generateSplitPlot(12), nil)
		if err != nil {
			t.Fatalf("%s: %v", text, err)
		}
		var names []string
		for _, c := range d.Columns[1:] {
			names = append(names, c.Name)
		}
		if strings.Join(names, " ") != expected {
			t.Errorf("%s has the columns %v, expected %s", text, names, expected)
		}
	}
}

func TestMessagesNameTheCause(t *testing.T) {
	rows := newRows("subject group batch site age months weight day", `
		s1 a x p 20 240 70 1   s2 a x p 31 372 _ 2   s3 a x q 25 300 65 4   s4 a x q 40 480 80 3
		s5 b y p 22 264 72 9   s6 b y q 35 420 61 8  s7 b y r 28 336 90 7   s8 b y p 50 600 77 9`)
	for text, expected := range map[string]string{
		"group + weight":    "left out where weight is missing: s2",
		"site":              "site=r (s7)",
		"age + months":      "months is collinear (completely confounded) with age",
		"group + age+batch": "batch is collinear (completely confounded) with group,",
		"group + day":       "group is confounded with day",
		"factor(age)":       "age needs 2 levels with at least 2 subjects each",
		"s(group)":          `group has the value "a", which is not a number`,
		"age * day * group": "8 between-subject coefficients",
		"age +":             "expected a column name",
		"(age":              "closing parenthesis",
		"log(age)":          `"log" is not one of the functions`,
		"age + s(age)":      "two forms",
		"age | subject":     "expected +, : or *",
		"a*b*c*d*e*f*g*h":   "more than 128 terms",
	} {
		d, err := buildDesign(text, rows, nil)
		message := fmt.Sprint(err)
		if err == nil {
			message = strings.Join(d.Warnings, "\n")
		}
		if !strings.Contains(message, expected) {
			t.Errorf("%s: the message is %q, expected %q", text, message, expected)
		}
	}
}

func TestFitRecoversExactCoefficientsWithMissingRows(t *testing.T) {
	rows := slices.Delete(generateSplitPlot(12), 3, 5)
	d, err := buildDesign("age + group * session", rows, map[string]string{"group": "b"})
	if err != nil {
		t.Fatal(err)
	}
	expected := []float64{5, 0.5, -2, 3, 7}
	y := make([]float64, len(rows))
	for k, c := range d.Columns {
		for i, x := range c.Values {
			y[i] += expected[k] * x
		}
	}
	fit := d.Fit([][]float64{y})
	for k, c := range d.Columns {
		weighted := 0.0
		for i, weight := range fit.ComputeWeights(k) {
			weighted += weight * y[i]
		}
		if math.Abs(fit.Coefficients[0][k]-expected[k])+math.Abs(weighted-expected[k]) > 1e-9 {
			t.Errorf(
				"%s is %v, and %v from its weights, expected %v",
				c.Name,
				fit.Coefficients[0][k],
				weighted,
				expected[k],
			)
		}
	}
	if d.Columns[2].Name != "group=a" {
		t.Errorf("the column is %s, expected group=a", d.Columns[2].Name)
	}
}

func TestOneResponseGivesThePairedTInterval(t *testing.T) {
	d := requireDesign(t, "session", generateSplitPlot(5))
	y := []float64{10, 11, 20, 22, 30, 33, 40, 44, 50, 55} // the differences have a variance of 2.5
	margins, err := d.Fit([][]float64{y}).ComputeMargins(t.Context(), Options{})
	expected := 2.7764451 * math.Sqrt(2.5/5)
	if err != nil || math.Abs(margins[1][0]-expected) > 1e-6 {
		t.Errorf("the margins are %v (%v), expected %v", margins, err, expected)
	}
}

func TestResultIsIndependentOfThreads(t *testing.T) {
	d := requireDesign(t, "age + group * session", generateSplitPlot(12))
	rng := random.NewStream(1, "threads")
	y := make([]float64, len(d.Rows))
	for i := range y {
		y[i] = rng.NormFloat64()
	}
	for term := range d.Terms {
		var results [2]TestResult
		for k := range results {
			var err error
			results[k], err = d.TestTerm(t.Context(), term, [][][]float64{{y}}, []float64{1}, Options{Threads: 1 + 2*k})
			if err != nil {
				t.Fatal(err)
			}
		}
		if results[0] != results[1] {
			t.Errorf("term %d: %v with 1 thread and %v with 3", term, results[0], results[1])
		}
	}
}
