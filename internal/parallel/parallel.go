// Package parallel runs independent tasks on a bounded number of goroutines.
package parallel

import (
	"context"
	"runtime"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

// GetWorkerCount returns the number of goroutines used for taskCount tasks. threads ≤ 0 means GOMAXPROCS.
func GetWorkerCount(threads, taskCount int) int {
	if threads <= 0 {
		threads = runtime.GOMAXPROCS(0)
	}
	return max(1, min(threads, taskCount))
}

// RunTasks runs task for each i below taskCount, and stops at the first error or when ctx is canceled.
// worker is an index below GetWorkerCount(threads, taskCount), which lets tasks reuse buffers.
func RunTasks(ctx context.Context, threads, taskCount int, task func(worker, i int) error) error {
	var nextIndex atomic.Int64
	group, ctx := errgroup.WithContext(ctx)
	for worker := range GetWorkerCount(threads, taskCount) {
		group.Go(func() error {
			for {
				i := int(nextIndex.Add(1)) - 1
				if i >= taskCount {
					return nil
				}
				if err := ctx.Err(); err != nil {
					return err
				}
				if err := task(worker, i); err != nil {
					return err
				}
			}
		})
	}
	return group.Wait()
}
