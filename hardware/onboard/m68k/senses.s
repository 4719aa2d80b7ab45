| Each read_ routine returns sensor d0's reading in d0.

read_proximity:
    add.l   d0,d0
    add.l   sensor_block,d0
    move.l  d0,a0
    moveq   #0,d0
    move.w  (a0),d0
    rts

read_light:
    move.l  d0,-(sp)
    trap    #0
    .word   SENS_GET_AMBIENT_VALUE
    addq.l  #4,sp
    lea     say_LIGHT_DISAGREES,a2
    bra.s   require_reading

read_floor:
    move.l  d0,-(sp)
    trap    #0
    .word   SENS_GET_ANA_VALUE
    addq.l  #4,sp
    lea     say_FLOOR_DISAGREES,a2

require_reading:
    cmpi.l  #1023,d0
    bhi.s   .give_up                | the BIOS's failures are negative
    rts
.give_up:
    jmp     finish

| Each row of `proofs` is a read_ routine, a sensor, and the lowest and highest reading that prove
| the routine's BIOS call. A flickering lamp gets half a second to fall in that range.
prove_senses:
    lea     proofs,a3
.next_proof:
    move.l  (a3)+,d0
    beq.s   .proven
    move.l  d0,a4
    move.l  (a3)+,d4
    move.l  (a3)+,d5
    move.l  (a3)+,d6
    moveq   #20,d7
.try:
    move.l  d4,d0
    jsr     (a4)
    cmp.l   d5,d0
    bcs.s   .outside
    cmp.l   d6,d0
    bls.s   .next_proof
.outside:
    moveq   #23,d0
    jsr     sleep
    dbra    d7,.try
    bra.s   .give_up
.proven:
    rts
