package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestPanelFigures(t *testing.T) {
	for _, command := range []string{"fit --no-densities", "compare --group status --no-distances"} {
		directory := t.TempDir()
		report, plots := filepath.Join(directory, "report.html"), filepath.Join(directory, "plots")
		args := append(strings.Fields("density "+command), "-", "--value", "all", "--report", report, "--plots", plots)
		actual := runCommand(t, generatePanelTable(), args...)
		page, err := os.ReadFile(report)
		figures, _ := filepath.Glob(filepath.Join(plots, "*.svg"))
		if actual.status != 0 || err != nil || !strings.Contains(string(page), "y high") || len(figures) == 0 {
			t.Errorf("%s: got %+v, %v and the figures %v", command, actual, err, figures)
		}
	}
}
