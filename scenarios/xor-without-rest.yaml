# Exclusive or with nothing to learn and no resting biases: the paper's second closed form.
#
# One input is worth pi/4 and the other 3*pi/4. Those have the same sine, and their sum has a sine of 0.
description: Exclusive or, set by hand with no resting biases.

nodes:
  # sin(1) = 0.8414709848078965
  a:   {connection_bias: pi/4/0.8414709848078965}
  b:   {connection_bias: 3*pi/4/0.8414709848078965}
  out: {connection_bias: 2**0.5}

links:
  - {from: [a, b], to: out}

inputs: [a, b]
outputs: [out]

examples:
  - {input: [1, 0], target: [1]}
  - {input: [1, 1], target: [0]}
  - {input: [0, 1], target: [1]}
  - {input: [0, 0], target: [0]}
