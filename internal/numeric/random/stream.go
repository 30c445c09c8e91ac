package random

import (
	"crypto/sha256"
	"encoding/binary"
	"math/rand/v2"
)

// NewStream returns the generator for one seed and one named purpose, such as a chain or a subject.
// Each name gives an independent stream, so a result does not depend on other streams or on scheduling.
func NewStream(seed uint64, name string) *rand.Rand {
	sum := sha256.Sum256(append(binary.LittleEndian.AppendUint64(nil, seed), name...))
	state := new(paddedPCG)
	state.Seed(binary.LittleEndian.Uint64(sum[:]), binary.LittleEndian.Uint64(sum[8:]))
	return rand.New(&state.PCG)
}

// A paddedPCG fills a cache line, which prevents false sharing between consecutively allocated generators.
type paddedPCG struct {
	rand.PCG
	_ [112]byte
}
