# The parity network, trained without the patterns 4 to 11.
#
# In the rest the first two bits are always equal, so nothing says what one of them does alone. The paper
# found the unseen answers exactly reversed. That depends on the start: try --seed 0, 1, 2 and so on.
description: Parity learned without the middle eight patterns, which may come out reversed.

nodes:
  bit:  {size: 4, resting_bias: pi/8, connection_bias: {uniform: [-pi, pi]}}
  even: {resting_bias: 0.5, connection_bias: 0.5}

links:
  - {from: bit, to: even}

inputs: [bit]
outputs: [even]

examples:
  - {input: [0, 0, 0, 0], target: [1]}
  - {input: [0, 0, 0, 1], target: [0]}
  - {input: [0, 0, 1, 0], target: [0]}
  - {input: [0, 0, 1, 1], target: [1]}
  - {input: [1, 1, 0, 0], target: [1]}
  - {input: [1, 1, 0, 1], target: [0]}
  - {input: [1, 1, 1, 0], target: [0]}
  - {input: [1, 1, 1, 1], target: [1]}

train: {rule: paper, learn: [connection_bias], rate: 1, momentum: 0.2, tolerance: 0.01, max_passes: 1000}

# The patterns that were left out.
test:
  - {input: [0, 1, 0, 0], target: [0]}
  - {input: [0, 1, 0, 1], target: [1]}
  - {input: [0, 1, 1, 0], target: [1]}
  - {input: [0, 1, 1, 1], target: [0]}
  - {input: [1, 0, 0, 0], target: [0]}
  - {input: [1, 0, 0, 1], target: [1]}
  - {input: [1, 0, 1, 0], target: [1]}
  - {input: [1, 0, 1, 1], target: [0]}
