# Copy three bits, or invert them if the first input is on.
#
# Each output is the exclusive or of one bit with that first input, so this is three xor networks that
# share a node. The paper reports 21 passes to 1e-15; these settings take 22.
description: Three exclusive ors side by side learn to negate a word of bits.

nodes:
  negate: {resting_bias: pi/4}
  bit:    {size: 3, resting_bias: pi/4}
  out:    {size: 3, resting_bias: pi/4}

links:
  - {from: negate, to: out}
  - {from: bit, to: out, pattern: one_to_one}

inputs: [negate, bit]
outputs: [out]

examples:
  - {input: [0, 0, 0, 0], target: [0, 0, 0]}
  - {input: [0, 0, 0, 1], target: [0, 0, 1]}
  - {input: [0, 0, 1, 0], target: [0, 1, 0]}
  - {input: [0, 0, 1, 1], target: [0, 1, 1]}
  - {input: [0, 1, 0, 0], target: [1, 0, 0]}
  - {input: [0, 1, 0, 1], target: [1, 0, 1]}
  - {input: [0, 1, 1, 0], target: [1, 1, 0]}
  - {input: [0, 1, 1, 1], target: [1, 1, 1]}
  - {input: [1, 0, 0, 0], target: [1, 1, 1]}
  - {input: [1, 0, 0, 1], target: [1, 1, 0]}
  - {input: [1, 0, 1, 0], target: [1, 0, 1]}
  - {input: [1, 0, 1, 1], target: [1, 0, 0]}
  - {input: [1, 1, 0, 0], target: [0, 1, 1]}
  - {input: [1, 1, 0, 1], target: [0, 1, 0]}
  - {input: [1, 1, 1, 0], target: [0, 0, 1]}
  - {input: [1, 1, 1, 1], target: [0, 0, 0]}

train: {rule: paper, learn: [connection_bias], rate: 1, momentum: 0.2, tolerance: 1e-15}
