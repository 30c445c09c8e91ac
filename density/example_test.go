package density_test

import (
	"errors"
	"fmt"
	"log"
	"math"

	"github.com/dirigo/dirigo/density"
)

func ExampleBuilder() {
	var b density.Builder
	err := errors.Join(
		b.Add(310),
		b.AddCount(295, 2),
		b.AddInterval(400, 500, 6),          // a histogram's bin
		b.AddInterval(1000, math.Inf(1), 1), // no response by the deadline
	)
	if err != nil {
		log.Fatal(err)
	}
	sample := b.Sample()
	fmt.Println(sample.N(), "values")
	for interval := range sample.Intervals() {
		fmt.Println(interval.Lower, interval.Upper, interval.Count)
	}
	// Output:
	// 10 values
	// 295 295 2
	// 310 310 1
	// 400 500 6
	// 1000 +Inf 1
}
