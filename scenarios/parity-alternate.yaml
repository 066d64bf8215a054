# The parity network, trained on every other pattern.
#
# The last bit is never on in training, so its connection bias keeps its starting value. The unseen
# answers are right only if that start suits. From pi it nearly does; from 1 it does not:
#   flavornet run parity-alternate --set nodes.bit.connection_bias=1
description: Parity learned from every other pattern.

nodes:
  bit:  {size: 4, resting_bias: pi/8, connection_bias: pi}
  even: {resting_bias: 0.5, connection_bias: 0.5}

links:
  - {from: bit, to: even}

inputs: [bit]
outputs: [even]

examples:
  - {input: [0, 0, 0, 0], target: [1]}
  - {input: [0, 0, 1, 0], target: [0]}
  - {input: [0, 1, 0, 0], target: [0]}
  - {input: [0, 1, 1, 0], target: [1]}
  - {input: [1, 0, 0, 0], target: [0]}
  - {input: [1, 0, 1, 0], target: [1]}
  - {input: [1, 1, 0, 0], target: [1]}
  - {input: [1, 1, 1, 0], target: [0]}

train: {rule: paper, learn: [connection_bias], rate: 1, momentum: 0.2, tolerance: 0.0001, max_passes: 20000}

# The patterns that were left out.
test:
  - {input: [0, 0, 0, 1], target: [0]}
  - {input: [0, 0, 1, 1], target: [1]}
  - {input: [0, 1, 0, 1], target: [1]}
  - {input: [0, 1, 1, 1], target: [0]}
  - {input: [1, 0, 0, 1], target: [1]}
  - {input: [1, 0, 1, 1], target: [0]}
  - {input: [1, 1, 0, 1], target: [0]}
  - {input: [1, 1, 1, 1], target: [1]}
