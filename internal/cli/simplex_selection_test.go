package cli

import (
	"cmp"
	"encoding/csv"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/dirigo/dirigo/internal/testutil"
)

type selectionResult struct {
	Tests []struct {
		Group, Sample string
		N, K          int
		FObserved     float64  `json:"f_observed"`
		FExpected     float64  `json:"f_expected"`
		Fnd           *float64 `json:"fnd"`
		P             *float64 `json:"p_value"`
		Slatkin       *float64 `json:"p_slatkin"`
		Q             *float64 `json:"q_value"`
	}
	Loci []struct {
		Group       string
		MeanFnd     float64                                 `json:"mean_fnd"`
		Effective   float64                                 `json:"effective_samples"`
		Exponential *struct{ Median, Lower, Upper float64 } `json:"exp_selection"`
	}
	Warnings []string
}

func runSelection(t *testing.T, stdin string, args ...string) (result selectionResult) {
	t.Helper()
	runJSON(t, &result, stdin, append([]string{"simplex", "selection"}, args...)...)
	return result
}

const (
	twoLociGenepop = "title\nL1\nL2\npop\nx, 0101 0101\nx, 0102 0101\nx, 0102 0100\npop\ny, 0202 0102\ny, 0102 0202\n"
	twoLociVCF     = "##fileformat=VCFv4.2\n#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT\ta\tb\tc\td\te\n" +
		"L\t1\t.\tA\tC\t.\t.\t.\tGT\t0/0\t0/1\t1|0\t1/1\t0/1\nL\t2\t.\tA\tC\t.\t.\t.\tGT\t0/0\t0/0\t0/.\t0/1\t1/1\n"
)

// Each case encodes the same gene copies in another format or layout.
func TestAllFormatsGiveEqualAlleleCounts(t *testing.T) {
	populations := writeTempFile(t, "populations.tsv", "a\tx\nb\tx\nc\tx\nd\ty\ne\ty\n")
	for name, c := range map[string]struct {
		text string
		args []string
	}{
		"Genepop": {twoLociGenepop, nil},
		"VCF":     {twoLociVCF, []string{"--populations", populations}},
		"long":    {"Locus;Population;Allele;Count\nL1;x;01;4\nL1;x;02;2\nL1;y;01;1\nL1;y;02;3\nL2;x;01;5\nL2;y;01;1\nL2;y;02;3\n", nil},
		"long, named": {"gene,site,type,seen\nL1,x,a,4\nL1,x,b,2\nL1,y,a,1\nL1,y,b,3\nL2,x,a,5\nL2,y,a,1\nL2,y,b,3\n",
			strings.Fields("--by gene --sample site --category type --count seen")},
		"wide":           {"locus,pop,A,C\nL1,x,4,2\nL1,y,1,3\nL2,x,5,0\nL2,y,1,3\n", nil},
		"wide genotypes": {"locus,pop,A/A,A/C,C/C,A/.\nL1,x,1,2,0,0\nL1,y,0,1,1,0\nL2,x,2,0,0,1\nL2,y,0,1,1,0\n", nil},
		"individuals": {"pop,locus,genotype\nx,L1,AA\nx,L1,AC\nx,L1,CA\ny,L1,CC\ny,L1,AC\n" +
			"x,L2,A/A\nx,L2,A/A\nx,L2,A/.\ny,L2,A/C\ny,L2,C/C\n", nil},
	} {
		var sizes []string
		for _, test := range runSelection(t, c.text, append(c.args, "-")...).Tests {
			sizes = append(
				sizes,
				fmt.Sprintf("%s %d %d %.3f %v", test.Sample, test.N, test.K, test.FObserved, test.Fnd != nil),
			)
		}
		actual := strings.Join(sizes, ", ")
		const expected = "x 6 2 0.556 true, y 4 2 0.625 true, x 5 1 1.000 false, y 4 2 0.625 true"
		if actual != expected {
			t.Errorf("%s: selection gives %s, expected %s", name, actual, expected)
		}
		var fit struct {
			Fits []struct{ Samples []struct{ Counts []int } }
		}
		runJSON(t, &fit, c.text, append([]string{"simplex", "fit", "-"}, c.args...)...)
		actual = fmt.Sprint(fit.Fits)
		const expectedCounts = "[{[{[4 2]} {[1 3]}]} {[{[5 0]} {[1 3]}]}]"
		if actual != expectedCounts {
			t.Errorf("%s: fit gives %s, expected %s", name, actual, expectedCounts)
		}
	}
}

// At n = 4 and k = 2 the Ewens formula gives (3, 1) probability 8/11, and (2, 2) 3/11.
func TestSelectionMatchesExactEwensValues(t *testing.T) {
	result := runSelection(t, "pop,a,b\nx,2,2\ny,1,3\n", "-")
	test := result.Tests[0]
	mean := (8*0.625 + 3*0.5) / 11
	actual := []float64{test.FExpected, *test.Fnd, *test.P, *test.Slatkin, *test.Q}
	for i, expected := range []float64{mean, -math.Sqrt(8.0 / 3), 6.0 / 11, 6.0 / 11, 1} {
		if math.Abs(actual[i]-expected) > 1e-9 {
			t.Errorf("statistic %d is %v, expected %v", i, actual[i], expected)
		}
	}
}

func TestSelectionOutputsAgree(t *testing.T) {
	const table = "locus,pop,a,b,c\n=L\x1b1,x,20,21,19\n=L\x1b1,y,50,2,0\nfixed,x,9,0,0\nfixed,y,0,0,0\n"
	result := runSelection(t, table, "-")
	if result.Loci[0].Exponential == nil || result.Loci[1].Exponential != nil || result.Tests[3].N != 0 {
		t.Errorf("got %+v", result)
	}
	for args, expected := range map[string]string{
		"--csv":              fmt.Sprint(*result.Tests[0].P),
		"--csv --table loci": fmt.Sprint(result.Loci[0].Exponential.Median),
		"":                   "Demography mimics both",
		"--sigma-for y":      "Posterior of sigma in y",
	} {
		actual := runCommand(t, table, strings.Fields("simplex selection - "+args)...)
		if actual.status != 0 || !strings.Contains(actual.stdout, expected) ||
			strings.ContainsAny(actual.stdout, "\x1b") ||
			strings.Contains(actual.stdout, "NaN") {
			t.Errorf("%q: got %+v, expected %q", args, actual, expected)
		}
		rows, err := csv.NewReader(strings.NewReader(actual.stdout)).ReadAll()
		if strings.HasPrefix(args, "--csv") && (err != nil || rows[1][0] != `'=L\x1b1`) {
			t.Errorf("%q: got %q, %v", args, rows, err)
		}
	}
}

func TestSelectionWarnsOfAssumptions(t *testing.T) {
	for table, expected := range map[string]string{
		"pop,AA,AS,SS\nx,80,18,2\n":                        "turned into gene copies of A, S",
		"pop,O,A,B,AB\nx,41,44,11,4\n":                     "as with --dominance ABO",
		"pop,allele,count\nBay,a,3\nbay,b,4\n":             `"Bay" and "bay" were kept apart`,
		"a,b,c\n" + strings.Repeat("5000,5000,5000\n", 99): "ends where the prior does",
	} {
		actual := runSelection(t, table, "-", "--data", "counts").Warnings
		if !strings.Contains(fmt.Sprint(actual), expected) {
			t.Errorf("%.30q: got %q, expected %q", table, actual, expected)
		}
	}
}

func TestGeneticsInputErrors(t *testing.T) {
	const abo = "pop,O,A,B,AB\nx,41,44,11,4\n"
	for _, c := range []struct {
		stdin, args, expected string
		status                int
	}{
		{"pop,a,b\nx,0.3,0.7\n", "selection -", "the tests need counts", statusError},
		{"pop,a,b\nx,3,-1\n", "selection -", "row 2", statusError},
		{"pop,a,b\nx,3,9000000000\n", "selection -", "which is the limit", statusError},
		{"pop,AA,AS\nx,80,18\n", "selection -", "--genotypes yes or --genotypes no", statusError},
		{"pop,a,b\nx,3,4\n", "selection - --sigma-for z", `no sample is named "z"`, statusError},
		{"pop,a,b\nx,3,4\n", "selection - --level 2", "between 0 and 1", statusUsage},
		{"pop,a,b\nx,3,4\n", "selection - --populations p.csv", "goes with a VCF", statusUsage},
		{twoLociGenepop, "selection - --locus L3", `no locus is named "L3"`, statusError},
		{twoLociGenepop, "selection - --where locus=L1", "use --locus", statusUsage},
		{twoLociGenepop + "y, 0102\n", "fit -", "standard input, line 11", statusError},
		{twoLociVCF, "fit - --dominance ABO", "leave out the options", statusUsage},
		{twoLociVCF, "fit - --populations -", "not both", statusUsage},
		{abo, "fit - --data counts --dominance A>O", `no genotype looks like "B"`, statusError},
		{abo, "fit - --data counts --dominance ABO --tilt selection", "give sigma", statusUsage},
		{abo, "fit - --data counts --dominance ABO --alpha 1,1", "each of the alleles [A B O]", statusError},
		{abo, "fit - --data counts --dominance ABO --max-iterations 20", "not converged", statusNotConverged},
		{"pop,O,A,B,AB\nx,0.41,0.44,0.11,0.04\n", "fit - --dominance ABO", "give counts of individuals", statusError},
	} {
		actual := runCommand(t, c.stdin, strings.Fields("simplex "+c.args)...)
		if actual.status != c.status || !strings.Contains(actual.stderr, c.expected) {
			t.Errorf(
				"%s: got status %d and %q, expected %d and %q",
				c.args,
				actual.status,
				actual.stderr,
				c.status,
				c.expected,
			)
		}
	}
}

func TestFitHandlesMissingAndMonomorphicLoci(t *testing.T) {
	var fit struct {
		Fits []struct {
			Group string
			Theta *float64
		}
		Warnings []string
	}
	runJSON(
		t,
		&fit,
		"t\nnone\nfixed\ntwo\npop\na, 0000 0101 0101\npop\nb, 0000 0101 0202\npop\nc, 0000 0000 0102\n",
		"simplex",
		"fit",
		"-",
	)
	if len(fit.Fits) != 2 || fit.Fits[0].Theta != nil || fit.Fits[1].Theta == nil ||
		!strings.Contains(fmt.Sprint(fit.Warnings), "none") {
		t.Errorf("got %+v", fit)
	}
}

func TestABOAlleleFrequencyEstimates(t *testing.T) {
	var fit struct {
		Categories []string
		Samples    []struct{ ML, Mean, Lower, Upper []float64 }
	}
	for _, tilt := range []string{"none", "exp-selection:-5", "box:0..1,0..1,0.5..1"} {
		runJSON(t, &fit, "A,B,AB,O\n440,110,40,410\n", "simplex", "fit", "-", "--dominance", "ABO", "--tilt", tilt)
		s := fit.Samples[0]
		actual := fmt.Sprintf("%v %.4f %.2f", fit.Categories, s.ML, s.Mean)
		const expected = "[A B O] [0.2793 0.0782 0.6426] [0.28 0.08 0.64]"
		if actual != expected {
			t.Errorf("%s: got %s, expected %s", tilt, actual, expected)
		}
		observedAlleleWidth := 2 * 1.96 * math.Sqrt(0.6426*0.3574/2000)
		if s.Upper[2]-s.Lower[2] < 1.02*observedAlleleWidth {
			t.Errorf(
				"%s: the interval for O, %v to %v, is no wider than if the alleles were counted",
				tilt,
				s.Lower[2],
				s.Upper[2],
			)
		}
	}
}

// The references are from dirmult 0.1.3-5, on gene copies.
func TestThetaAgreesWithDirmult(t *testing.T) {
	assertTheta := func(expected float64, args ...string) {
		var fit struct {
			Theta    float64
			Interval []float64 `json:"theta_interval"`
		}
		runJSON(t, &fit, "", append([]string{"simplex", "fit"}, args...)...)
		if math.Abs(fit.Theta/expected-1) > 1e-6 ||
			!slices.Contains(args, "--no-intervals") && !(fit.Interval[0] < expected && expected < fit.Interval[1]) {
			t.Errorf("%v: got %+v, expected %v", args, fit, expected)
		}
	}
	assertTheta(0.0009602469436, "../../examples/genetics/genotypes.csv")
	assertTheta(
		0.01706969901,
		testutil.GetSharedPath(t, "data/hbs-uganda-districts.csv"),
		"--columns",
		"AA,AS,SS",
		"--no-intervals",
	)
	assertTheta(
		0.03440816619,
		testutil.GetSharedPath(t, "data/mn-mourant.csv"),
		"--columns",
		"MM,MN,NN",
		"--no-intervals",
	)
	assertTheta(
		0.09447425951,
		testutil.GetSharedPath(t, "data/hla-solberg.csv"),
		"--where",
		"locus=DQA1",
		"--no-intervals",
	)
}

// Solberg et al. (2008): balancing selection is strongest at DQA1 and C, and DPB1 is compatible with neutrality.
func TestHLAMatchesPublishedResults(t *testing.T) {
	result := runSelection(t, "", testutil.GetSharedPath(t, "data/hla-solberg.csv"), "--no-sigma")
	mean := map[string]float64{}
	var order []string
	for _, locus := range result.Loci {
		mean[locus.Group] = locus.MeanFnd
		order = append(order, locus.Group)
	}
	slices.SortFunc(order, func(a, b string) int { return cmp.Compare(mean[a], mean[b]) })
	if len(order) != 8 || order[0] != "DQA1" || !slices.Contains(order[:3], "C") || math.Abs(mean["DPB1"]) > 0.1 {
		t.Errorf("the mean Fnd is %v", mean)
	}
}
