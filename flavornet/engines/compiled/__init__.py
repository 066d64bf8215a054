"""The compiled engine. Who fires when does not depend on values, so it is worked out once, as a tape.

`schedule` makes the tape, `kernel` emits the loops that walk it for one shape of network, and `driver` is
the model's own pass loop, compiled by Numba around those loops.
"""
