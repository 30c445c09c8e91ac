package cli

import (
	"reflect"
	"testing"

	"github.com/spf13/cobra"

	"github.com/dirigo/dirigo/internal/input/format/fcs"
	"github.com/dirigo/dirigo/internal/input/table"
)

func TestModelKeepsFCSFlags(t *testing.T) {
	parseFlags := func(args []string) *formatFlags {
		var f formatFlags
		cmd := &cobra.Command{}
		cmd.SetContext(t.Context())
		f.registerFlags(cmd)
		if err := cmd.ParseFlags(args); err != nil {
			t.Fatal(err)
		}
		return &f
	}
	matrixPath := writeTempFile(t, "matrix.csv", "A,B\n1,0.25\n0.5,1\n")
	for _, c := range []struct {
		fitArgs, scoreArgs []string
		expected           fcs.Options
	}{
		{},
		{fitArgs: []string{"--compensate"}, expected: fcs.Options{Compensate: true}},
		{fitArgs: []string{"--compensate=false", "--data-set=2"}, expected: fcs.Options{Uncompensated: true, DataSet: 2}},
		{fitArgs: []string{"--spillover", matrixPath}, expected: fcs.Options{Spillover: "2,A,B,1,0.25,0.5,1"}},
		{[]string{"--spillover", matrixPath}, []string{"--compensate=false"}, fcs.Options{Uncompensated: true}},
	} {
		var fitOptions, scoreOptions table.Options
		labels := map[string]string{}
		fit, score := parseFlags(c.fitArgs), parseFlags(c.scoreArgs)
		if err := fit.applyTo(&fitOptions); err != nil {
			t.Fatal(err)
		}
		saveFCSFlags(fit.cmd.Flags(), labels)
		if err := restoreFCSFlags(score.cmd.Flags(), labels); err != nil {
			t.Fatal(err)
		}
		if err := score.applyTo(&scoreOptions); err != nil || !reflect.DeepEqual(scoreOptions.FCS, c.expected) {
			t.Errorf(
				"fit %v, score %v: got %+v, %v; expected %+v",
				c.fitArgs,
				c.scoreArgs,
				scoreOptions.FCS,
				err,
				c.expected,
			)
		}
	}
}
