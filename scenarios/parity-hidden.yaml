# Parity with a layer of hidden sine nodes and learned weights: the two kinds of network in one.
description: Hidden sine nodes learn the parity of four bits.
engine: compiled

nodes:
  bit:    {size: 4}
  hidden: {size: 8}
  even:   {}

links:
  - {from: bit, to: hidden, weight: {uniform: [-2, 2]}}
  - {from: hidden, to: even}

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

train: {learn: [weight, offset], rate: 0.03, tolerance: 0.1, max_passes: 5000}
