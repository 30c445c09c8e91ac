//go:build !purego

package matmul

import "golang.org/x/sys/cpu"

var useAVX2 = cpu.X86.HasAVX2 && cpu.X86.HasFMA

//go:noescape
func multiplyAVX2(scores *Row, coefficients *float32, features *Row, featureCount int)

//go:noescape
func applySoftmaxAVX2(scores *Row, rowCount int, weights, maxima, sums *Row)

//go:noescape
func accumulateProductsAVX2(sums *float64, stride int, weights, features *Row, tileCount int)
