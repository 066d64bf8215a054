# Exclusive or with nothing to learn: the paper's first closed form.
#
# The inputs rest at pi/2 together, the crest of the output's sine. Their connection biases are equal and
# opposite, so two inputs cancel, and either one alone moves the net input the same distance off the crest.
description: Exclusive or, set by hand with opposite connection biases.

nodes:
  # sin(1) = 0.8414709848078965, so each input moves the net input by pi/2.
  a:   {resting_bias: pi/4, connection_bias: pi/2/0.8414709848078965}
  b:   {resting_bias: pi/4, connection_bias: -pi/2/0.8414709848078965}
  out: {resting_bias: 1, connection_bias: -1}

links:
  - {from: [a, b], to: out}

inputs: [a, b]
outputs: [out]

examples:
  - {input: [1, 0], target: [1]}
  - {input: [1, 1], target: [0]}
  - {input: [0, 1], target: [1]}
  - {input: [0, 0], target: [0]}
