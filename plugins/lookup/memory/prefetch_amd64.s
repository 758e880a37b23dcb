#include "textflag.h"

// func prefetch(base unsafe.Pointer, indexes []uint32, scale, span uintptr)
TEXT ·prefetch(SB), NOSPLIT, $0-48
	MOVQ base+0(FP), DI
	MOVQ indexes_base+8(FP), SI
	MOVQ indexes_len+16(FP), CX
	MOVQ scale+32(FP), DX
	MOVQ span+40(FP), BX
	LEAQ -1(DI)(BX*1), BX
	JMP  more

next:
	MOVL       (SI), AX
	IMULQ      DX, AX
	PREFETCHT0 (DI)(AX*1)
	PREFETCHT0 (BX)(AX*1)
	ADDQ       $4, SI

more:
	DECQ CX
	JGE  next
	RET
