| Time. `now`, `deadline` and `period` are milliseconds with 16 bits of fraction, and may wrap.

| Waits d0 milliseconds.
sleep:
    tst.l   d0
    beq.s   .slept
    move.l  d0,-(sp)
    trap    #0
    .word   TIM_SUSPEND_TASK
    addq.l  #4,sp
.slept:
    rts

| Trusts the tick counter only if it measures a sleep of 200 ms as 196 to 212.
prove_clock:
    trap    #0
    .word   TIM_GET_TICCOUNT
    move.l  d0,d2
    move.l  #200,d0
    jsr     sleep
    trap    #0
    .word   TIM_GET_TICCOUNT
    sub.l   d2,d0
    subi.l  #196,d0
    cmpi.l  #16,d0
    bhi.s   .unproven
    addq.l  #1,clock_proven
.unproven:
    rts

| Brings `now` up to date after a step: from the tick counter, or else by the step's estimated time.
read_clock:
    move.l  now,d0
    add.l   step_time,d0
    tst.l   clock_proven
    beq.s   .estimated
    trap    #0
    .word   TIM_GET_TICCOUNT
    swap    d0
    clr.w   d0
.estimated:
    move.l  d0,now
    rts

| Sleeps to the end of this period. Fractions of a millisecond carry over, so nothing drifts.
keep_period:
    jsr     read_clock
    move.l  deadline,d0
    add.l   period,d0
    move.l  d0,deadline
    sub.l   now,d0
    bmi.s   .late
    clr.w   d0
    move.l  now,d1
    add.l   d0,d1
    move.l  d1,now
    swap    d0
    jmp     sleep
.late:
    move.l  now,deadline            | lost time is not made up with hurried steps
    rts
