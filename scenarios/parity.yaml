# Even parity of four bits: answer 1 when an even number of them are on.
#
# Flipping any one bit flips the answer. A sine does the same each time its input moves by pi, so the
# network has only to learn that every bit is worth an odd multiple of pi. No hidden node is needed.
description: Five sine nodes learn the parity of four bits.

nodes:
  # A group: bit.0 to bit.3. At rest they add up to pi/2, the top of the output's sine.
  bit:  {size: 4, resting_bias: pi/8}
  # 0.5 * sin(net) + 0.5 swings between 0 and 1.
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
  - {input: [0, 1, 0, 0], target: [0]}
  - {input: [0, 1, 0, 1], target: [1]}
  - {input: [0, 1, 1, 0], target: [1]}
  - {input: [0, 1, 1, 1], target: [0]}
  - {input: [1, 0, 0, 0], target: [0]}
  - {input: [1, 0, 0, 1], target: [1]}
  - {input: [1, 0, 1, 0], target: [1]}
  - {input: [1, 0, 1, 1], target: [0]}
  - {input: [1, 1, 0, 0], target: [1]}
  - {input: [1, 1, 0, 1], target: [0]}
  - {input: [1, 1, 1, 0], target: [0]}
  - {input: [1, 1, 1, 1], target: [1]}

# This takes 39 passes. A tolerance of 0.1 takes 3 and one of 0.001 takes 928, because the answers lie
# on the sine's crests and troughs, where it is flat:  flavornet run parity --set train.tolerance=0.1
train: {rule: paper, learn: [connection_bias], rate: 1, momentum: 0.2, tolerance: 0.01, max_passes: 1000}
