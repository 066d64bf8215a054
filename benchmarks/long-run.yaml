description: The xor network, for two million passes with an update after every example.
engine: compiled
nodes:
  bit: {size: 2, resting_bias: pi/4}
  out: {resting_bias: pi/4}
links:
  - {from: bit, to: out}
inputs: [bit]
outputs: [out]
examples:
  - {input: [1, 0], target: [1]}
  - {input: [1, 1], target: [0]}
  - {input: [0, 1], target: [1]}
  - {input: [0, 0], target: [0]}
train: {rule: paper, learn: [connection_bias], rate: 1, momentum: 0.2, max_passes: 2000000}
