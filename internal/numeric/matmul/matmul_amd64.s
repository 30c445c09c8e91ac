//go:build !purego

#include "textflag.h"

// ROW is the size of a Row in bytes.
#define ROW 768

// SPLAT fills a vector register with a 32-bit constant.
#define SPLAT(bits, x, y) MOVL $bits, AX; VMOVD AX, x; VPBROADCASTD x, y

#define CLEAR3(a, b, c) VXORPS a, a, a; VXORPS b, b, b; VXORPS c, c, c
#define CLEAR_TILE CLEAR3(Y0, Y1, Y2); CLEAR3(Y3, Y4, Y5); CLEAR3(Y6, Y7, Y8); CLEAR3(Y9, Y10, Y11)

// FMA3 adds Y15 times Y12, Y13 and Y14 to one row of the tile.
#define FMA3(a, b, c) VFMADD231PS Y12, Y15, a; VFMADD231PS Y13, Y15, b; VFMADD231PS Y14, Y15, c

#define STORE3(offset, a, b, c) VMOVUPS a, (offset)(DI); VMOVUPS b, (offset+32)(DI); VMOVUPS c, (offset+64)(DI)

// func multiplyAVX2(scores *Row, coefficients *float32, features *Row, featureCount int)
// A tile is 4 components by 24 events.
TEXT ·multiplyAVX2(SB), NOSPLIT, $0-32
	MOVQ scores+0(FP), DI
	MOVQ features+16(FP), SI
	MOVQ featureCount+24(FP), R8
	LEAQ (R8)(R8*2), R9
	MOVQ $8, R10

tile:
	CLEAR_TILE
	MOVQ coefficients+8(FP), BX
	MOVQ SI, DX
	MOVQ R8, CX
	PCALIGN $32

feature:
	VMOVUPS      (DX), Y12
	VMOVUPS      32(DX), Y13
	VMOVUPS      64(DX), Y14
	VBROADCASTSS (BX), Y15
	FMA3(Y0, Y1, Y2)
	VBROADCASTSS (BX)(R8*4), Y15
	FMA3(Y3, Y4, Y5)
	VBROADCASTSS (BX)(R8*8), Y15
	FMA3(Y6, Y7, Y8)
	VBROADCASTSS (BX)(R9*4), Y15
	FMA3(Y9, Y10, Y11)
	ADDQ         $4, BX
	ADDQ         $ROW, DX
	DECQ         CX
	JNZ          feature

	STORE3(0, Y0, Y1, Y2)
	STORE3(ROW, Y3, Y4, Y5)
	STORE3(2*ROW, Y6, Y7, Y8)
	STORE3(3*ROW, Y9, Y10, Y11)
	ADDQ $96, DI
	ADDQ $96, SI
	DECQ R10
	JNZ  tile
	VZEROUPPER
	RET

// EXP2 replaces the scores at offset(DX) by 2^(score - maximum), and adds them to sum. Adding 1.5·2^23 leaves the
// nearest integer in the low bits; 2^fraction is a Taylor polynomial of degree 5, with a relative error under 4e-6.
#define EXP2(offset, maximum, sum) \
	VMOVUPS     offset(DX), Y4; \
	VSUBPS      maximum, Y4, Y4; \
	VMAXPS      Y9, Y4, Y4; \
	VADDPS      Y8, Y4, Y5; \
	VSUBPS      Y8, Y5, Y6; \
	VSUBPS      Y6, Y4, Y4; \
	VPSLLD      $23, Y5, Y5; \
	VMOVAPS     Y15, Y6; \
	VFMADD213PS Y14, Y4, Y6; \
	VFMADD213PS Y13, Y4, Y6; \
	VFMADD213PS Y12, Y4, Y6; \
	VFMADD213PS Y11, Y4, Y6; \
	VFMADD213PS Y10, Y4, Y6; \
	VPADDD      Y5, Y6, Y6; \
	VMOVUPS     Y6, offset(DX); \
	VADDPS      Y6, sum, sum

// func applySoftmaxAVX2(scores *Row, rowCount int, weights, maxima, sums *Row)
TEXT ·applySoftmaxAVX2(SB), NOSPLIT, $0-40
	MOVQ scores+0(FP), DI
	MOVQ rowCount+8(FP), R8
	MOVQ weights+16(FP), R9
	MOVQ maxima+24(FP), R10
	MOVQ sums+32(FP), R11
	SPLAT(0x3aaec3ff, X15, Y15)
	SPLAT(0x3c1d955b, X14, Y14)
	SPLAT(0x3d635847, X13, Y13)
	SPLAT(0x3e75fdf0, X12, Y12)
	SPLAT(0x3f317218, X11, Y11)
	SPLAT(0x3f800000, X10, Y10)
	SPLAT(0xc2700000, X9, Y9) // minExponent
	SPLAT(0x4b400000, X8, Y8)
	XORQ BX, BX

columns:
	LEAQ    (DI)(BX*1), DX
	MOVQ    R8, CX
	VMOVUPS (DX), Y0
	VMOVUPS 32(DX), Y1

maximum:
	VMAXPS (DX), Y0, Y0
	VMAXPS 32(DX), Y1, Y1
	ADDQ   $ROW, DX
	DECQ   CX
	JNZ    maximum

	LEAQ   (DI)(BX*1), DX
	MOVQ   R8, CX
	VXORPS Y2, Y2, Y2
	VXORPS Y3, Y3, Y3

exponential:
	EXP2(0, Y0, Y2)
	EXP2(32, Y1, Y3)
	ADDQ $ROW, DX
	DECQ CX
	JNZ  exponential

	VMOVUPS Y0, (R10)(BX*1)
	VMOVUPS Y1, 32(R10)(BX*1)
	VMOVUPS Y2, (R11)(BX*1)
	VMOVUPS Y3, 32(R11)(BX*1)
	VMOVUPS (R9)(BX*1), Y0
	VMOVUPS 32(R9)(BX*1), Y1
	VDIVPS  Y2, Y0, Y0
	VDIVPS  Y3, Y1, Y1
	LEAQ    (DI)(BX*1), DX
	MOVQ    R8, CX

normalize:
	VMULPS  (DX), Y0, Y2
	VMULPS  32(DX), Y1, Y3
	VMOVUPS Y2, (DX)
	VMOVUPS Y3, 32(DX)
	ADDQ    $ROW, DX
	DECQ    CX
	JNZ     normalize

	ADDQ $64, BX
	CMPQ BX, $ROW
	JLT  columns
	VZEROUPPER
	RET

// REDUCE adds the horizontal sums of four registers to the four float64 at DI, and advances DI by one feature.
#define REDUCE(a, b, c, d) \
	VHADDPS      b, a, Y12; \
	VHADDPS      d, c, Y13; \
	VHADDPS      Y13, Y12, Y12; \
	VEXTRACTF128 $1, Y12, X13; \
	VADDPS       X13, X12, X12; \
	VCVTPS2PD    X12, Y12; \
	VADDPD       (DI), Y12, Y12; \
	VMOVUPD      Y12, (DI); \
	LEAQ         (DI)(R8*8), DI

// func accumulateProductsAVX2(sums *float64, stride int, weights, features *Row, tileCount int)
// A tile is 4 components by 3 features.
TEXT ·accumulateProductsAVX2(SB), NOSPLIT, $0-40
	MOVQ sums+0(FP), DI
	MOVQ stride+8(FP), R8
	MOVQ features+24(FP), SI
	MOVQ tileCount+32(FP), R9

tile:
	CLEAR_TILE
	MOVQ weights+16(FP), BX
	MOVQ $24, CX
	PCALIGN $32

events:
	VMOVUPS (SI), Y12
	VMOVUPS ROW(SI), Y13
	VMOVUPS (2*ROW)(SI), Y14
	VMOVUPS (BX), Y15
	FMA3(Y0, Y1, Y2)
	VMOVUPS ROW(BX), Y15
	FMA3(Y3, Y4, Y5)
	VMOVUPS (2*ROW)(BX), Y15
	FMA3(Y6, Y7, Y8)
	VMOVUPS (3*ROW)(BX), Y15
	FMA3(Y9, Y10, Y11)
	ADDQ    $32, SI
	ADDQ    $32, BX
	DECQ    CX
	JNZ     events

	REDUCE(Y0, Y3, Y6, Y9)
	REDUCE(Y1, Y4, Y7, Y10)
	REDUCE(Y2, Y5, Y8, Y11)
	ADDQ $(2*ROW), SI
	DECQ R9
	JNZ  tile
	VZEROUPPER
	RET
