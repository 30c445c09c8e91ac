package cli

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const positiveGate = `<Gating-ML xmlns="http://www.isac-net.org/std/Gating-ML/v2.0/gating"><RectangleGate id="Live">` +
	`<dimension compensation-ref="FCS" min="0"><fcs-dimension name="x"/></dimension></RectangleGate></Gating-ML>`

// generatePanelTable returns 24 subjects of 300 events. A third of the events have y near 20, or two thirds in the 4
// cases. Every tenth event has a negative x.
func generatePanelTable() string {
	rng := rand.New(rand.NewPCG(3, 4))
	var rows strings.Builder
	rows.WriteString("subject,status,site,x,y\n")
	for subject := range 24 {
		status, highCount := "control", 100
		if subject >= 20 {
			status, highCount = "case", 200
		}
		for i := range 300 {
			x, y := 10+rng.NormFloat64(), 10+rng.NormFloat64()
			if rng.IntN(300) < highCount {
				y += 10
			}
			if i%10 == 0 {
				x = -x
			}
			fmt.Fprintf(&rows, "s%d,%s,site%d,%.4f,%.4f\n", subject, status, subject%2, x, y)
		}
	}
	return rows.String()
}

type panelOutput struct {
	Channels []string
	Subjects []struct {
		Subject, Verdict string
		N                int
		PValue           float64 `json:"p_value"`
	}
	Fits        []struct{ Group, Scale string }
	Populations []struct {
		Mean     []float64
		Subjects []struct{ Share, Lower, Upper float64 }
	}
	Gate struct {
		Population string
		Subjects   []struct {
			Before int `json:"events_before"`
			After  int `json:"events_after"`
		}
	}
	Panels []struct{ Group string }
}

func TestPanelFitScoreAndSimulate(t *testing.T) {
	model, gates := filepath.Join(t.TempDir(), "model"), writeTempFile(t, "gates.xml", positiveGate)
	var fit, score, simulated panelOutput
	runJSON(t, &fit, generatePanelTable(), "density", "fit", "-", "--value", "all", "--reference", "status=control",
		"--gates", gates, "--population", "Live", "--no-densities", "--save", model)
	if !slices.Equal(fit.Channels, []string{"x", "y"}) || fit.Fits[1].Group != "y" ||
		fit.Subjects[23].Verdict != "unusual" ||
		fit.Gate.Population != "Live" ||
		fit.Gate.Subjects[0].Before != 300 ||
		fit.Gate.Subjects[0].After != 270 {
		t.Fatalf("got %+v", fit)
	}
	highShare := 0.0
	for _, population := range fit.Populations {
		if population.Mean[1] > 15 {
			highShare += population.Subjects[23].Share
		}
	}
	if math.Abs(highShare-2.0/3) > 4*math.Sqrt(2.0/9/270) {
		t.Errorf("a case has the share %g with y near 20, expected 2/3", highShare)
	}

	if err := os.Remove(gates); err != nil {
		t.Fatal(err)
	}
	withEmptyGate := generatePanelTable() + "dead,case,site0,-10,10\n"
	runJSON(t, &score, withEmptyGate, "density", "score", model, "-")
	if score.Subjects[23] != fit.Subjects[23] || score.Subjects[24].Verdict != "no data" {
		t.Errorf("got %+v, expected %+v and no data", score.Subjects[23:], fit.Subjects[23])
	}
	actual := runCommand(t, "subject,x,y\ndead,-10,10\n", "density", "score", model, "-", "--fail-on-unusual")
	if actual.status != statusUnusual || !strings.Contains(actual.stdout, "in gate Live") {
		t.Errorf("got %+v, expected no data and the gate's counts", actual)
	}
	actual = runCommand(t, withEmptyGate, "density", "score", model, "-", "--csv")
	if strings.Count(actual.stdout, "\n") != 26 || !strings.Contains(actual.stdout, `p_value: y,"share: `) {
		t.Errorf("got %+v, expected a header and 25 rows", actual)
	}

	actual = runCommand(t, "", "density", "simulate", model, "--subjects", "2", "-n", "50")
	runJSON(t, &simulated, actual.stdout, "density", "score", model, "-", "--gates", "")
	if len(simulated.Subjects) != 2 || simulated.Subjects[1].N != 50 || simulated.Gate.Population != "" {
		t.Errorf("got %+v, expected 2 subjects of 50 events and no gate", simulated)
	}
}

func TestPanelGroups(t *testing.T) {
	model := filepath.Join(t.TempDir(), "model")
	var fit, score panelOutput
	runJSON(t, &fit, generatePanelTable(),
		"density", "fit", "-", "--value", "x", "--value", "y", "--by", "site", "--no-densities", "--save", model)
	runJSON(t, &score, generatePanelTable(), "density", "score", model, "-", "--where", "site=site1")
	if len(fit.Panels) != 2 || len(score.Panels) != 1 || score.Panels[0].Group != "site1" {
		t.Errorf("got %+v and %+v", fit.Panels, score.Panels)
	}
}

func TestPanelCompare(t *testing.T) {
	var comparison struct {
		PValue float64 `json:"p_value"`
		Fits   []struct {
			Group  string
			QValue float64 `json:"q_value"`
		}
	}
	args := []string{"density", "compare", "-", "--value", "all", "--group", "status", "--no-distances"}
	runJSON(t, &comparison, generatePanelTable(), args...)
	if comparison.PValue > 0.01 || comparison.Fits[1].Group != "y" || comparison.Fits[1].QValue > 0.05 {
		t.Errorf("got %+v, expected a difference in y", comparison)
	}
	checkContains(t, runCommand(t, generatePanelTable(), args...).stdout, "The groups case and control differ")
	checkContains(t, runCommand(t, generatePanelTable(), append(args, "--csv")...).stdout, "population,first,second,")
}

func TestGateAppliesToOneChannel(t *testing.T) {
	gateArgs := []string{"--gates", writeTempFile(t, "gates.xml", positiveGate), "--population", "Live"}
	data, model := writeTempFile(t, "data.csv", generatePanelTable()), filepath.Join(t.TempDir(), "model")
	for _, args := range [][]string{
		append([]string{"density", "fit", data, "--value", "y", "--no-densities", "--save", model}, gateArgs...),
		{"density", "score", model, data},
		append([]string{"inspect", data}, gateArgs...),
	} {
		var output panelOutput
		runJSON(t, &output, "", args...)
		if len(output.Gate.Subjects) != 24 || output.Gate.Subjects[5].After != 270 ||
			args[0] != "inspect" && output.Subjects[5].N != 270 {
			t.Errorf("%v: got %+v, expected 270 events for each subject", args, output)
		}
	}
}

func TestCofactorIsSaved(t *testing.T) {
	model := filepath.Join(t.TempDir(), "model")
	var output panelOutput
	runJSON(
		t,
		&output,
		generatePanelTable(),
		"density",
		"fit",
		"-",
		"--value",
		"all",
		"--scale",
		"asinh",
		"--cofactor",
		"150",
		"--no-densities",
		"--save",
		model,
	)
	saved, err := os.ReadFile(model)
	if err != nil || output.Fits[0].Scale != "asinh" || !strings.Contains(string(saved), `"cofactor":150,`) {
		t.Errorf("got %+v and %v, expected a saved cofactor of 150", output.Fits, err)
	}
}

func TestPanelUsageErrors(t *testing.T) {
	for args, expected := range map[string]string{
		"fit - --value all --truncate 0,1":             "--truncate does not apply to a panel",
		"fit - --value all --wide":                     "--wide does not apply to a panel",
		"fit - --value all --value x":                  "selects every channel",
		"fit - --value x --population Live":            "--population needs",
		"fit - --value x --cofactor 0":                 "--cofactor 0 is not",
		"fit - --value x --cofactor 5 --scale log":     "only to --scale asinh",
		"compare - --value all --group site --by site": "--by does not apply to a panel",
	} {
		actual := runCommand(t, "", strings.Fields("density "+args)...)
		if actual.status != statusUsage || !strings.Contains(actual.stderr, expected) {
			t.Errorf("%s: got %+v, expected a usage error with %q", args, actual, expected)
		}
	}
}
