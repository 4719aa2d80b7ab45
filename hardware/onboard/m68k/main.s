| The program around the controller. The BIOS keeps d2-d7 and a2-a5, and loses the rest.

| The 52 bytes that K-Team's toolchain puts first. What reads them is unknown, so all are here.
header:
    .long   0x60000032              | a branch to `start`
    .long   0x46555541              | FUUA
    .long   header,variables_end-header,variables_end,HEAP_END
    .long   0,0x01000000,0,1,header+4,0,0

| The image holds no call that turns a wheel. That call is made here, out of the image's CRC-32 and
| the seal that follows the image, so damage that skips this check still cannot move the robot.
| A damaged image says nothing either: its BIOS calls might be what was damaged.
start:
    lea     RAM_END,sp
    lea     header,a0
    move.l  #seal-header,d3
    moveq   #0,d0
    not.l   d0
.next_byte:
    move.b  (a0)+,d1
    eor.b   d1,d0
    moveq   #7,d2
.next_bit:
    lsr.l   #1,d0
    bcc.s   .even_bit
    eori.l  #0xEDB88320,d0
.even_bit:
    dbra    d2,.next_bit
    subq.l  #1,d3
    bne.s   .next_byte
    move.l  (a0),d1
    eor.l   d1,d0
    cmpi.l  #INVERTED_MOTOR_CALL,d0
.damaged:
    bne.s   .damaged
    not.l   d0
    move.l  d0,.motor_call

    lea     variables,a0
    move.w  #variables_end-variables-1,d0
.clear:
    clr.b   (a0)+
    dbra    d0,.clear

    trap    #COM_TRAP
    .word   0
    trap    #0
    .word   VAR_RESET
    trap    #0
    .word   SENS_RESET
    trap    #0
    .word   STR_RESET
    trap    #0
    .word   MOT_RESET
    moveq   #0,d2
    jsr     configure_motor
    moveq   #1,d2
    jsr     configure_motor
    jsr     stop_wheels
    trap    #0
    .word   SENS_GET_POINTER
    move.l  d0,sensor_block

    jsr     prove_clock             | this also gives the sensors time for their first readings
    jsr     prove_senses
    lea     say_READY,a2
    tst.l   clock_proven
    bne.s   .announce
    lea     say_READY_WITHOUT_CLOCK,a2
.announce:
    jsr     say
    move.l  delay_ms,d0
    jsr     sleep
    jsr     read_clock
    move.l  now,deadline

.step:
    jsr     sense
    jsr     think
    jsr     drive
    jsr     keep_period
    addq.l  #1,steps_done
    move.l  step_limit,d0
    beq.s   .step
    cmp.l   steps_done,d0
    bne.s   .step
    lea     say_FINISHED,a2

| Stops for good, with the message at a2.
finish:
    jsr     stop_wheels
    jsr     say
.idle:
    moveq   #100,d0
    jsr     sleep
    bra.s   .idle

stop_wheels:
    moveq   #0,d6
    moveq   #0,d7

| Sets the left wheel to d6 and the right to d7.
drive:
    move.l  d6,-(sp)
    move.l  d7,-(sp)                | the BIOS takes the right wheel first
.motor_call:
    nop                             | becomes trap #0
    nop                             | and MOT_NEW_SPEED_2M
    addq.l  #8,sp
    tst.l   d0
    bmi.s   drive
    rts

| Gives motor d2 K-Team's usual speed PID.
configure_motor:
    moveq   #100,d0
    move.l  d0,-(sp)
    move.l  #800,-(sp)
    move.l  #3800,-(sp)
    move.l  d2,-(sp)
    trap    #0
    .word   MOT_CONFIG_SPEED_1M
    addq.l  #8,sp
    addq.l  #8,sp
    tst.l   d0
    bmi.s   configure_motor
    rts

| Sends the text at a2. It gives up after a second, so that a pulled cable holds nothing up.
say:
    move.l  a2,a0
    moveq   #0,d2
.measure:
    addq.l  #1,d2
    tst.b   (a0)+
    bne.s   .measure
    subq.l  #1,d2
    trap    #0
    .word   SER_TAKE
    moveq   #99,d3
.send:
    move.l  d2,-(sp)
    move.l  a2,-(sp)
    trap    #0
    .word   SER_SEND
    addq.l  #8,sp
    tst.l   d0
    bpl.s   .sent
    moveq   #10,d0
    jsr     sleep
    dbra    d3,.send
.sent:
    trap    #0
    .word   SER_RELEASE
    rts
