package cli

import (
	"io"
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

func TestSubjectFlagsSplitAndKeep(t *testing.T) {
	f := subjectFlags{
		app: &app{
			stderr: io.Discard,
			stdin:  strings.NewReader("My study\n\nWho;Arm;Day;RT\na;x;1;1,5\nb;y;1;NA\na;x;2;2,5\na;x;1;3\n"),
		},
	}
	var cmd cobra.Command
	f.registerFlags(&cmd)
	if err := cmd.ParseFlags([]string{"--subject", "who", "--value", "rt"}); err != nil {
		t.Fatal(err)
	}
	data, err := f.readSubjects(t.Context(), []string{"-"}, []string{"day"}, "arm")
	if err != nil {
		t.Fatal(err)
	}
	first := data.Cohorts[0]
	if len(data.Cohorts) != 2 || first.Values[0] != "1" || first.Subjects[0].Sample.N() != 2 ||
		first.Subjects[1].Attributes["arm"] != "y" || first.Subjects[1].Sample.Missing()["NA"] != 1 {
		t.Errorf("got %+v", data)
	}
}
