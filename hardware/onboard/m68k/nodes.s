| The arithmetic of docs/controller.md. `think`, which is written for each controller, calls these
| with a2 pointing into its table of numbers. Each takes what it needs from there, in order.

| The value of the input whose reading is in d0. Takes the offset and the gain.
input:
    sub.l   (a2)+,d0
    jsr     from_integer
    move.l  (a2)+,d1
    jsr     multiply
    jmp     clamp_to_unit

| A node's sum. Takes the bias and a count of links, then each link's source and weight.
sum:
    move.l  (a2)+,d6
    move.l  (a2)+,d7
    bra.s   .count_link
.link:
    jsr     (a4)                    | add_link
.count_link:
    dbra    d7,.link
    move.l  d6,d0
    rts

add_link:
    move.l  (a2)+,a0
    move.l  (a2)+,d1
    move.l  (a0),d0
    beq.s   .silent_source
    jsr     multiply
    move.l  d6,d1
    jsr     add
    move.l  d0,d6
.silent_source:
    rts

| One routine for each kind of node turns the sum in d0 into the node's value.
linear_node:
    move.l  d0,d2
    bclr    #31,d2
    cmpi.l  #SMALLEST,d2
    bcc.s   .large_enough
    moveq   #0,d0
.large_enough:
    move.l  #LARGEST,d1
    jmp     limit

sigmoid_node:
    jsr     linear_node
    move.l  #HALF,d1
    jsr     multiply
    jsr     tanh
    move.l  #HALF,d1
    jsr     multiply
    move.l  #HALF,d1
    jmp     add

tanh_node:
    jsr     linear_node
    jmp     tanh

ramp_node:
    jsr     linear_node
    jmp     clamp_to_unit

| a3 points at the node's value, which its charge follows. Takes decay_off, decay_on and minus the
| threshold.
threshold_node:
    move.l  d0,d6
    move.l  (a2)+,d1
    move.l  (a2)+,d0
    tst.l   (a3)+
    bne.s   .decay
    move.l  d1,d0
.decay:
    move.l  (a3),d1
    jsr     multiply
    move.l  d6,d1
    jsr     add
    jsr     linear_node
    move.l  d0,(a3)
    move.l  (a2)+,d1
    jsr     add                     | rounding never changes the sign of a difference
    move.l  d0,d1
    moveq   #0,d0
    tst.l   d1
    bmi.s   .below_threshold
    move.l  #ONE,d0
.below_threshold:
    rts

| The integer speed of a wheel whose node's value is in d0.
wheel:
    move.l  #ONE,d1
    jsr     limit
    move.l  #TOP_SPEED,d1
    jsr     multiply
    jmp     to_integer

clamp_to_unit:
    tst.l   d0
    bpl.s   .not_negative
    moveq   #0,d0
.not_negative:
    move.l  #ONE,d1
    jmp     limit

| ((q + 105) q + 945) x / ((15 q + 420) q + 945), where q is x squared.
tanh:
    move.l  #TANH_LIMIT,d1
    jsr     limit
    move.l  d0,d6                   | x
    move.l  d0,d1
    jsr     multiply
    move.l  d0,d7                   | q
    move.l  #FLOAT_105,d1
    jsr     polynomial_tail
    move.l  d6,d1
    jsr     multiply
    move.l  d0,d6                   | the numerator
    move.l  d7,d0
    move.l  #FLOAT_15,d1
    jsr     multiply
    move.l  #FLOAT_420,d1
    jsr     polynomial_tail
    move.l  d0,d1
    move.l  d6,d0
    jsr     divide
    move.l  #ONE,d1
    jmp     limit

| (d0 + d1) q + 945
polynomial_tail:
    jsr     add
    move.l  d7,d1
    jsr     multiply
    move.l  #FLOAT_945,d1
    jmp     add
