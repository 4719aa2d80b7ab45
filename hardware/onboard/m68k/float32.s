| IEEE float32 arithmetic, rounded to nearest even. Operands come in d0 and d1, the result leaves
| in d0, and d1 to d5 are lost. A controller's numbers never become infinite, NaN or denormal, so
| there is no code for those. Zero is always +0.

    .equ SIGN,0x80000000
    .equ SIGN_AND_EXPONENT,0xFF800000
    .equ EXPONENT_STEP,0x00800000
    .equ ONE,0x3F800000

add:
    move.l  d0,d2
    add.l   d2,d2                   | the sizes, without their signs
    move.l  d1,d3
    add.l   d3,d3
    cmp.l   d3,d2
    bcc.s   .larger_first
    exg     d0,d1
    exg     d2,d3
.larger_first:
    tst.l   d3
    beq.s   .added
    rol.l   #8,d2
    rol.l   #8,d3
    sub.b   d3,d2
    move.b  d2,d4                   | how far apart the exponents are
    cmpi.b  #26,d4
    bcc.s   .added                  | less than a quarter of the last place changes nothing
    move.l  d0,d2
    andi.l  #SIGN_AND_EXPONENT,d2
    move.l  d1,d3
    eor.l   d0,d3                   | negative if the signs differ
    lsl.l   #8,d0
    bset    #31,d0
    lsr.l   #1,d0                   | room for a carry
    lsl.l   #8,d1
    bset    #31,d1
    addq.b  #1,d4
    move.l  d1,d5
    lsr.l   d4,d1
    neg.b   d4
    addi.b  #32,d4
    lsl.l   d4,d5                   | the bits that fell off
    beq.s   .aligned
    ori.b   #1,d1
.aligned:
    tst.l   d3
    bpl.s   .same_signs
    neg.l   d1
.same_signs:
    add.l   d1,d0
    beq.s   .added
    jmp     pack
.added:
    rts

multiply:
    tst.l   d1
    beq.s   .zero_product
    tst.l   d0
    beq.s   .zero_product
    move.l  d0,d2
    andi.l  #SIGN_AND_EXPONENT,d2
    move.l  d1,d3
    andi.l  #SIGN_AND_EXPONENT,d3
    add.l   d3,d2                   | adds the exponents, and the signs modulo 2
    subi.l  #ONE,d2
    lsl.l   #8,d0
    bset    #31,d0
    lsl.l   #8,d1
    bset    #31,d1
    mulu.l  d0,d0:d1
    tst.l   d1
    beq.s   .exact_product
    ori.b   #1,d0
.exact_product:
    jmp     pack
.zero_product:
    moveq   #0,d0
    rts

| d0 / d1, where d1 is not 0.
divide:
    tst.l   d0
    beq.s   .zero_quotient
    move.l  d0,d2
    andi.l  #SIGN_AND_EXPONENT,d2
    move.l  d1,d3
    andi.l  #SIGN_AND_EXPONENT,d3
    sub.l   d3,d2
    addi.l  #ONE-EXPONENT_STEP,d2
    move.l  d0,d3
    lsl.l   #8,d3
    bset    #31,d3
    lsr.l   #1,d3
    lsl.l   #8,d1
    bset    #31,d1
    moveq   #0,d0
    divu.l  d1,d3:d0
    tst.l   d3
    beq.s   .exact_quotient
    ori.b   #1,d0
.exact_quotient:
    jmp     pack
.zero_quotient:
    rts

| The float of an integer below 2^17 in size.
from_integer:
    move.l  #0x47800000,d2          | 2^16
    tst.l   d0
    beq.s   .converted
    bpl.s   .positive
    neg.l   d0
    bset    #31,d2
.positive:
    moveq   #14,d1
    lsl.l   d1,d0
    jmp     pack
.converted:
    rts

| The integer nearest to a float below 2^22 in size. Past 2^23 a float has no fraction.
to_integer:
    move.l  #0x4B400000,d1          | 1.5 * 2^23
    jsr     add
    subi.l  #0x4B400000,d0
    rts

| Makes a float of the significand d0, which is not 0, and the sign and exponent in d2. Bit 30 of
| d0 is worth 2^exponent. Bit 0 is set if anything below it was dropped.
pack:
    tst.l   d0
    bmi.s   .normal
.shift:
    subi.l  #EXPONENT_STEP,d2
    add.l   d0,d0
    bpl.s   .shift
.normal:
    move.b  d0,d1
    lsr.l   #8,d0
    add.l   d2,d0                   | the leading 1 goes into the exponent
    cmpi.b  #0x80,d1
    bcs.s   .packed
    bhi.s   .round_up
    btst    #0,d0                   | a tie
    beq.s   .packed
.round_up:
    addq.l  #1,d0
.packed:
    rts

| d0, clamped to -d1..d1. Positive floats sort as their bits do.
limit:
    move.l  d0,d2
    bclr    #31,d2
    cmp.l   d1,d2
    bls.s   .within
    andi.l  #SIGN,d0
    or.l    d1,d0
.within:
    rts
