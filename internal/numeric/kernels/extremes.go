package kernels

// UpdateExtremes adds the row x to running order statistics. lowest and highest are matrices with rows
// as long as x; row k holds, for each column, the k-th smallest or largest value seen so far.
func UpdateExtremes(lowest, highest, x []float32) {
	rowCount := len(lowest) / len(x)
	_, _ = lowest[0], highest[rowCount*len(x)-1]
	if useAVX2 {
		updateExtremesAVX2(&lowest[0], &highest[0], &x[0], len(x)/LaneCount, rowCount)
		return
	}
	updateExtremesPortable(lowest, highest, x)
}

func updateExtremesPortable(lowest, highest, x []float32) {
	for j, v := range x {
		last := len(lowest) - len(x) + j
		for index := last; index >= 0 && v < lowest[index]; index -= len(x) {
			lowest[index] = v
			if index >= len(x) {
				lowest[index] = max(v, lowest[index-len(x)])
			}
		}
		for index := last; index >= 0 && v > highest[index]; index -= len(x) {
			highest[index] = v
			if index >= len(x) {
				highest[index] = min(v, highest[index-len(x)])
			}
		}
	}
}
