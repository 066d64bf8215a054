"""The compiled engine. Who fires when does not depend on values, so it is worked out once, as a tape.

`plan` sorts a network into kinds of cohort and has `scheduler` write the tape. `kernel` then makes one machine-code
function for that shape of network: the pass loop of `network.passes`, put through `translate`, around the loops that
`forward`, `backward` and `update` emit. `engine` binds the two to a run, and `streams` does so a page at a time.
"""
