package dataset_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/dirigo/dirigo/dataset"
)

func TestReadPanel(t *testing.T) {
	opts := dataset.SubjectOptions{Attributes: []string{"status"}}
	opts.Stdin = strings.NewReader("tube,status,time,CD4,CD8\na,ill,0.1,2.5,3\na,ill,0.2,NA,4\nb,well,0.1,5.5,6\n")
	actual, err := dataset.ReadPanel(t.Context(), []string{"-"}, []string{dataset.AllChannels}, opts)
	if err != nil {
		t.Fatal(err)
	}
	subjects := actual.Cohorts[0].Subjects
	if !slices.Equal(actual.Channels, []string{"CD4", "CD8"}) || len(subjects) != 2 ||
		subjects[0].Events.GetCount() != 1 ||
		subjects[1].Attributes["status"] != "well" ||
		!strings.Contains(actual.Summary, "1 incomplete event") {
		t.Errorf("got %+v", actual)
	}
	_, err = dataset.ReadPanel(t.Context(), []string{"-"}, nil, opts)
	if err == nil {
		t.Error("no channels were accepted")
	}
}
