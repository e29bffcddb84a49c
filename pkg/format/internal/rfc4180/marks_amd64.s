#include "textflag.h"

// SPREAD sets every byte of a register to the lowest of AX.
#define SPREAD(into) \
	VMOVQ        AX, X0 \
	VPBROADCASTB X0, into

// MATCH stores a bit for each byte of Y0 and Y1 that is the wanted one.
#define MATCH(wanted, offset) \
	VPCMPEQB  wanted, Y0, Y2 \
	VPCMPEQB  wanted, Y1, Y3 \
	VPMOVMSKB Y2, AX         \
	VPMOVMSKB Y3, DX         \
	MOVL      AX, offset(DI) \
	MOVL      DX, (offset+4)(DI)

// func markAVX2(found []marks, text []byte, delimiter byte)
TEXT ·markAVX2(SB), NOSPLIT, $0-49
	MOVQ    found_base+0(FP), DI
	MOVQ    found_len+8(FP), CX
	MOVQ    text_base+24(FP), SI
	MOVBQZX delimiter+48(FP), AX
	SPREAD(Y5)
	MOVQ    $0x22, AX
	SPREAD(Y4)
	MOVQ    $0x0a, AX
	SPREAD(Y6)
	MOVQ    $0x0d, AX
	SPREAD(Y7)

stride:
	TESTQ   CX, CX
	JZ      done
	VMOVDQU (SI), Y0
	VMOVDQU 32(SI), Y1
	MATCH(Y4, 0)
	MATCH(Y5, 8)
	MATCH(Y6, 16)
	MATCH(Y7, 24)
	ADDQ    $64, SI
	ADDQ    $32, DI
	DECQ    CX
	JMP     stride

done:
	VZEROUPPER
	RET
