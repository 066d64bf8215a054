description: A 4-8-1 sine network learns parity, for 100 passes from each seed.
nodes:
  bit: {size: 4}
  hidden: {size: 8}
  even: {}
links:
  - {from: bit, to: hidden, weight: {uniform: [-2, 2]}}
  - {from: hidden, to: even, weight: {uniform: [-0.3, 0.3]}}
inputs: [bit]
outputs: [even]
examples:  # the benchmark replaces these with all the patterns
  - {input: [0, 0, 0, 0], target: [1]}
  - {input: [0, 0, 0, 1], target: [0]}
train: {learn: [connection_bias, weight], rate: 0.02, max_passes: 100}
