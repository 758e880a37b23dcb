//go:build !purego

#include "textflag.h"

#define SPREAD(x, y) \
	VMOVD        AX, x \
	VPBROADCASTB x, y

// HALF classifies 32 bytes into the halves of a block's three words that lie at offset.
#define HALF(from, offset) \
	VMOVDQU   from(SI), Y4 \
	VPCMPEQB  Y4, Y0, Y5 \
	VPMOVMSKB Y5, AX \
	MOVL      AX, (0+offset)(DI) \
	VPCMPEQB  Y4, Y2, Y5 \
	VPCMPEQB  Y4, Y3, Y6 \
	VPOR      Y5, Y6, Y5 \
	VPMOVMSKB Y5, AX \
	MOVL      AX, (8+offset)(DI) \
	VPCMPEQB  Y4, Y1, Y5 \
	VPMOVMSKB Y5, AX \
	MOVL      AX, (16+offset)(DI)

// func classifyAVX2(blocks []block, data []byte, delimiter, quote byte)
TEXT ·classifyAVX2(SB), NOSPLIT, $0-50
	MOVQ    blocks_base+0(FP), DI
	MOVQ    blocks_len+8(FP), CX
	MOVQ    data_base+24(FP), SI
	MOVBLZX delimiter+48(FP), AX
	SPREAD(X0, Y0)
	MOVBLZX quote+49(FP), AX
	SPREAD(X1, Y1)
	MOVL    $10, AX
	SPREAD(X2, Y2)
	MOVL    $13, AX
	SPREAD(X3, Y3)
	TESTQ   CX, CX
	JZ      done

loop:
	HALF(0, 0)
	HALF(32, 4)
	ADDQ $64, SI
	ADDQ $24, DI
	DECQ CX
	JNZ  loop

done:
	VZEROUPPER
	RET
