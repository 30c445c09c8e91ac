//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// SPLAT fills a vector register with a 32-bit constant.
#define SPLAT(bits, x, y) MOVL $bits, AX; VMOVD AX, x; VPBROADCASTD x, y

// The Taylor coefficients of 2^f, from degree 6 down to 0; minExponent; and 1.5·2^23,
// adding which leaves a number's nearest integer in the low bits.
DATA exp2c<>+0(SB)/4, $0x39218489
DATA exp2c<>+4(SB)/4, $0x3aaec3ff
DATA exp2c<>+8(SB)/4, $0x3c1d955b
DATA exp2c<>+12(SB)/4, $0x3d635847
DATA exp2c<>+16(SB)/4, $0x3e75fdf0
DATA exp2c<>+20(SB)/4, $0x3f317218
DATA exp2c<>+24(SB)/4, $0x3f800000
DATA exp2c<>+28(SB)/4, $0xc2b40000
DATA exp2c<>+32(SB)/4, $0x4b400000
GLOBL exp2c<>(SB), RODATA|NOPTR, $36

// func evaluateMixtureAVX2(total, partialSums, z *float32, blocks int, components *GaussianKernel, n int)
TEXT ·evaluateMixtureAVX2(SB), NOSPLIT, $0-48
	MOVQ total+0(FP), DI
	MOVQ partialSums+8(FP), DX
	MOVQ z+16(FP), SI
	MOVQ blocks+24(FP), CX
	VBROADCASTSS exp2c<>+0(SB), Y15
	VBROADCASTSS exp2c<>+4(SB), Y14
	VBROADCASTSS exp2c<>+8(SB), Y13
	VBROADCASTSS exp2c<>+12(SB), Y12
	VBROADCASTSS exp2c<>+16(SB), Y11
	VBROADCASTSS exp2c<>+20(SB), Y10
	VBROADCASTSS exp2c<>+24(SB), Y9
	VBROADCASTSS exp2c<>+28(SB), Y8
	VBROADCASTSS exp2c<>+32(SB), Y7

block:
	VMOVUPS (SI), Y0
	VXORPS  Y1, Y1, Y1
	MOVQ    components+32(FP), BX
	MOVQ    n+40(FP), R8

component:
	VBROADCASTSS GaussianKernel_Mean(BX), Y2
	VBROADCASTSS GaussianKernel_Curvature(BX), Y3
	VBROADCASTSS GaussianKernel_Height(BX), Y6
	VSUBPS       Y2, Y0, Y2
	VMULPS       Y2, Y2, Y2
	VMULPS       Y3, Y2, Y2
	VMAXPS       Y8, Y2, Y2           // t
	VADDPS       Y7, Y2, Y3
	VSUBPS       Y7, Y3, Y4
	VSUBPS       Y4, Y2, Y2           // f = t - round(t)
	VPSLLD       $23, Y3, Y3          // round(t), as exponent bits
	VMOVAPS      Y15, Y4
	VFMADD213PS  Y14, Y2, Y4
	VFMADD213PS  Y13, Y2, Y4
	VFMADD213PS  Y12, Y2, Y4
	VFMADD213PS  Y11, Y2, Y4
	VFMADD213PS  Y10, Y2, Y4
	VFMADD213PS  Y9, Y2, Y4
	VPADDD       Y3, Y4, Y4
	VFMADD231PS  Y6, Y4, Y1
	VMOVUPS      Y1, (DX)
	ADDQ         $32, DX
	ADDQ         $GaussianKernel__size, BX
	DECQ         R8
	JNZ          component

	VMOVUPS Y1, (DI)
	ADDQ    $32, DI
	ADDQ    $32, SI
	DECQ    CX
	JNZ     block
	VZEROUPPER
	RET

// For each block, draw as many vectors of uniform integers below 2^30 as the largest count; those beyond a lane's
// count are set too large to be counted. A component's allocation is the number of integers below its cumulative
// probability times 2^30, minus the number below the previous component's.
//
// func allocateAVX2(a *Allocator, moments *Moments, partialSums, z *float32, counts *int32, blocks int, components *GaussianKernel, n int)
TEXT ·allocateAVX2(SB), NOSPLIT, $0-64
	MOVQ    a+0(FP), DI
	MOVQ    partialSums+16(FP), DX
	MOVQ    z+24(FP), SI
	MOVQ    counts+32(FP), R9
	MOVQ    blocks+40(FP), CX
	MOVQ    n+56(FP), R13
	SHLQ    $5, R13                       // the bytes of one block's partial sums
	VMOVDQU Allocator_state+0(DI), Y12
	VMOVDQU Allocator_state+32(DI), Y13
	VMOVDQU Allocator_state+64(DI), Y14
	VMOVDQU Allocator_state+96(DI), Y15
	SPLAT(const_MaxCount, X11, Y11)
	SPLAT(0x4e800000, X10, Y10)           // 2^30
	SPLAT(0x7fffffff, X9, Y9)
	VPCMPEQD Y8, Y8, Y8                   // -1

block:
	VMOVDQU      (R9), Y0
	VPCMPGTD     Y11, Y0, Y1
	VPANDN       Y0, Y1, Y0               // the counts, without the large ones
	VEXTRACTI128 $1, Y0, X1
	VPMAXSD      X0, X1, X1
	VPSHUFD      $0x4e, X1, X2
	VPMAXSD      X2, X1, X1
	VPSHUFD      $0xb1, X1, X2
	VPMAXSD      X2, X1, X1
	VMOVD        X1, R10
	INCL         R10
	SHRL         $1, R10                  // pairs of rounds
	JZ           next
	SHLQ         $6, R10
	LEAQ         Allocator_uniforms(DI)(R10*1), R11
	NEGQ         R10
	MOVQ         R10, AX
	VPADDD       Y8, Y0, Y1               // negative once a lane's count is exhausted

draw:
	VPADDD    Y12, Y15, Y2
	VPSLLD    $9, Y13, Y3
	VPXOR     Y12, Y14, Y14
	VPXOR     Y13, Y15, Y15
	VPXOR     Y14, Y13, Y13
	VPXOR     Y15, Y12, Y12
	VPXOR     Y3, Y14, Y14
	VPSLLD    $11, Y15, Y3
	VPSRLD    $21, Y15, Y15
	VPOR      Y3, Y15, Y15
	VPSRLD    $2, Y2, Y2
	VBLENDVPS Y1, Y9, Y2, Y2
	VMOVDQU   Y2, (R11)(AX*1)
	VPADDD    Y8, Y1, Y1
	ADDQ      $32, AX
	JNZ       draw

	VDIVPS  -32(DX)(R13*1), Y10, Y7       // 2^30 / total
	VPXOR   Y6, Y6, Y6                    // the count allocated to earlier components
	MOVQ    components+48(FP), BX
	MOVQ    moments+8(FP), R8
	XORQ    R12, R12

component:
	VMULPS  (DX)(R12*1), Y7, Y1
	VMOVDQA Y0, Y2                        // the last component gets the remaining count
	ADDQ    $32, R12
	CMPQ    R12, R13
	JEQ     accumulate
	VCVTPS2DQ Y1, Y1
	VPXOR   Y2, Y2, Y2
	VPXOR   Y5, Y5, Y5
	MOVQ    R10, AX

count:
	VPCMPGTD (R11)(AX*1), Y1, Y3
	VPCMPGTD 32(R11)(AX*1), Y1, Y4
	VPSUBD   Y3, Y2, Y2
	VPSUBD   Y4, Y5, Y5
	ADDQ     $64, AX
	JNZ      count
	VPADDD   Y5, Y2, Y2

accumulate:
	VPSUBD       Y6, Y2, Y1
	VMOVDQA      Y2, Y6
	VCVTDQ2PS    Y1, Y1
	VBROADCASTSS GaussianKernel_Mean(BX), Y2
	VMOVUPS      (SI), Y3
	VSUBPS       Y2, Y3, Y2
	VADDPS       Moments_Count(R8), Y1, Y3
	VMOVUPS      Y3, Moments_Count(R8)
	VMULPS       Y2, Y1, Y1
	VADDPS       Moments_Sum(R8), Y1, Y3
	VMOVUPS      Y3, Moments_Sum(R8)
	VFMADD213PS  Moments_Squares(R8), Y2, Y1
	VMOVUPS      Y1, Moments_Squares(R8)
	ADDQ         $GaussianKernel__size, BX
	ADDQ         $Moments__size, R8
	CMPQ         R12, R13
	JNE          component

next:
	ADDQ R13, DX
	ADDQ $32, SI
	ADDQ $32, R9
	DECQ CX
	JNZ  block

	VMOVDQU Y12, Allocator_state+0(DI)
	VMOVDQU Y13, Allocator_state+32(DI)
	VMOVDQU Y14, Allocator_state+64(DI)
	VMOVDQU Y15, Allocator_state+96(DI)
	VZEROUPPER
	RET

// Insertion step: each row keeps the more extreme of its value and the incoming one, and passes the other to the
// next row.
//
// func updateExtremesAVX2(lowest, highest, x *float32, blocks, rows int)
TEXT ·updateExtremesAVX2(SB), NOSPLIT, $0-40
	MOVQ lowest+0(FP), DI
	MOVQ highest+8(FP), DX
	MOVQ x+16(FP), SI
	MOVQ blocks+24(FP), CX
	SHLQ $5, CX              // the bytes of a row
	XORQ BX, BX

block:
	VMOVUPS (SI)(BX*1), Y0
	VMOVAPS Y0, Y1
	MOVQ    BX, AX
	MOVQ    rows+32(FP), R8

row:
	VMINPS  (DI)(AX*1), Y0, Y2
	VMAXPS  (DI)(AX*1), Y0, Y0
	VMOVUPS Y2, (DI)(AX*1)
	VMAXPS  (DX)(AX*1), Y1, Y3
	VMINPS  (DX)(AX*1), Y1, Y1
	VMOVUPS Y3, (DX)(AX*1)
	ADDQ    CX, AX
	DECQ    R8
	JNZ     row

	ADDQ $32, BX
	CMPQ BX, CX
	JNE  block
	VZEROUPPER
	RET

// The coefficients of 2 artanh, from degree 7 down to 1; then 1, log 2 and √½.
DATA logc<>+0(SB)/4, $0x3e924925
DATA logc<>+4(SB)/4, $0x3ecccccd
DATA logc<>+8(SB)/4, $0x3f2aaaab
DATA logc<>+12(SB)/4, $0x40000000
DATA logc<>+16(SB)/4, $0x3f800000
DATA logc<>+20(SB)/4, $0x3f317218
DATA logc<>+24(SB)/4, $0x3f3504f3
GLOBL logc<>(SB), RODATA|NOPTR, $28

// func sumLogRatiosAVX2(numerators, denominators *float32, counts *int32, blocks int) (sum, minRatio float32)
TEXT ·sumLogRatiosAVX2(SB), NOSPLIT, $0-40
	MOVQ numerators+0(FP), DI
	MOVQ denominators+8(FP), SI
	MOVQ counts+16(FP), DX
	MOVQ blocks+24(FP), CX
	SHLQ $5, CX
	XORQ BX, BX
	VBROADCASTSS logc<>+0(SB), Y14
	VBROADCASTSS logc<>+4(SB), Y13
	VBROADCASTSS logc<>+8(SB), Y12
	VBROADCASTSS logc<>+12(SB), Y11
	VBROADCASTSS logc<>+16(SB), Y10
	VBROADCASTSS logc<>+20(SB), Y9
	VBROADCASTSS logc<>+24(SB), Y8
	VXORPS       Y0, Y0, Y0           // the sum
	VMOVAPS      Y10, Y1              // the minimum ratio

block:
	VMOVUPS     (DI)(BX*1), Y2
	VDIVPS      (SI)(BX*1), Y2, Y2
	VMINPS      Y1, Y2, Y1
	VPSUBD      Y8, Y2, Y3
	VPSRAD      $23, Y3, Y3           // e
	VPSLLD      $23, Y3, Y4
	VPSUBD      Y4, Y2, Y2            // m
	VADDPS      Y10, Y2, Y4
	VSUBPS      Y10, Y2, Y2
	VDIVPS      Y4, Y2, Y2            // s
	VMULPS      Y2, Y2, Y4
	VMOVAPS     Y14, Y5
	VFMADD213PS Y13, Y4, Y5
	VFMADD213PS Y12, Y4, Y5
	VFMADD213PS Y11, Y4, Y5
	VCVTDQ2PS   Y3, Y3
	VMULPS      Y9, Y3, Y3
	VFMADD231PS Y2, Y5, Y3
	VCVTDQ2PS   (DX)(BX*1), Y4
	VFMADD231PS Y4, Y3, Y0
	ADDQ        $32, BX
	CMPQ        BX, CX
	JNE         block

	VEXTRACTF128 $1, Y0, X2
	VEXTRACTF128 $1, Y1, X3
	VADDPS       X2, X0, X0
	VMINPS       X3, X1, X1
	VPSHUFD      $0x4e, X0, X2
	VPSHUFD      $0x4e, X1, X3
	VADDPS       X2, X0, X0
	VMINPS       X3, X1, X1
	VPSHUFD      $0xb1, X0, X2
	VPSHUFD      $0xb1, X1, X3
	VADDPS       X2, X0, X0
	VMINPS       X3, X1, X1
	VMOVSS       X0, sum+32(FP)
	VMOVSS       X1, minRatio+36(FP)
	VZEROUPPER
	RET

// func computeExpectedMomentsAVX2(sums *ExpectedMoments, partialSums, z, weights *float32, blocks int, components *GaussianKernel, n int)
TEXT ·computeExpectedMomentsAVX2(SB), NOSPLIT, $0-56
	MOVQ   sums+0(FP), DI
	MOVQ   partialSums+8(FP), DX
	MOVQ   z+16(FP), SI
	MOVQ   weights+24(FP), R9
	MOVQ   blocks+32(FP), CX
	MOVQ   components+40(FP), BX
	MOVQ   n+48(FP), R8
	SHLQ   $5, CX
	MOVQ   R8, R13
	SHLQ   $5, R13                  // the bytes of one block's partial sums
	MOVQ   DX, R11                  // the partial sums before this component,
	VXORPS Y8, Y8, Y8               // and their factor: 0 for the first component
	SPLAT(0x3f800000, X9, Y9)

component:
	VBROADCASTSS GaussianKernel_Mean(BX), Y7
	VXORPS       Y0, Y0, Y0
	VXORPS       Y1, Y1, Y1
	VXORPS       Y2, Y2, Y2
	XORQ         AX, AX
	XORQ         R10, R10

block:
	VMOVUPS      (DX)(R10*1), Y3
	VFNMADD231PS (R11)(R10*1), Y8, Y3
	VMULPS       (R9)(AX*1), Y3, Y3
	VMOVUPS      (SI)(AX*1), Y4
	VSUBPS       Y7, Y4, Y4
	VADDPS       Y3, Y0, Y0
	VMULPS       Y4, Y3, Y3
	VADDPS       Y3, Y1, Y1
	VFMADD231PS  Y4, Y3, Y2
	ADDQ         R13, R10
	ADDQ         $32, AX
	CMPQ         AX, CX
	JNE          block

	VHADDPS      Y1, Y0, Y0
	VHADDPS      Y2, Y2, Y2
	VHADDPS      Y2, Y0, Y0
	VEXTRACTF128 $1, Y0, X1
	VADDPS       X1, X0, X0
	VMOVUPS      X0, (DI)
	VMOVAPS      Y9, Y8
	MOVQ         DX, R11
	ADDQ         $32, DX
	ADDQ         $ExpectedMoments__size, DI
	ADDQ         $GaussianKernel__size, BX
	DECQ         R8
	JNZ          component
	VZEROUPPER
	RET
