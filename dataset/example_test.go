package dataset_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/dirigo/dirigo/dataset"
)

func ExampleReadSubjects() {
	var opts dataset.SubjectOptions
	opts.Stdin = strings.NewReader("subject;rt_ms\nann;312,5\nann;287\nbob;NA\nbob;455\n")
	data, err := dataset.ReadSubjects(context.Background(), []string{"-"}, opts)
	if err != nil {
		log.Fatal(err)
	}
	for _, subject := range data.Cohorts[0].Subjects {
		fmt.Println(subject.Name, data.ValueName, subject.Sample.N())
	}
	// Output:
	// ann rt_ms 2
	// bob rt_ms 1
}

func ExampleReadCounts() {
	var opts dataset.CountOptions
	opts.Stdin = strings.NewReader("site,oak,ash,elm\nnorth,12,3,0\nsouth,4,9,2\n")
	data, err := dataset.ReadCounts(context.Background(), "-", opts)
	if err != nil {
		log.Fatal(err)
	}
	group := data.Groups[0]
	fmt.Println(group.Samples, group.Categories, group.Rows)
	// Output: [north south] [oak ash elm] [[12 3 0] [4 9 2]]
}
