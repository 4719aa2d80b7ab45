"""Runs many episodes side by side, in the lanes of the processor's vector registers.

A lane is one episode. `lanes` gives numba a type that holds a number for each of 32 lanes, so that
a scalar formula works on all of them. A block is the state of those 32 episodes, as named fields in
one buffer (`block`). A phase is a compiled function of a block's address (`jit`), which Python and
other compiled code can both call.
"""
