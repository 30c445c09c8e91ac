//go:build !amd64 || purego

package matmul

const useAVX2 = false

func multiplyAVX2(_ *Row, _ *float32, _ *Row, _ int) {}

func applySoftmaxAVX2(_ *Row, _ int, _, _, _ *Row) {}

func accumulateProductsAVX2(_ *float64, _ int, _, _ *Row, _ int) {}
