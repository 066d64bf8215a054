# A layer of four perceptrons over four inputs. Each output learns for itself whether at least
# one, two, three or all four of the inputs are on.
description: A layer of four perceptrons learns to count.

nodes:
  bit:      {size: 4, flavor: linear}
  at_least: {names: [one, two, three, four], flavor: step, offset: -1}

links:
  - {from: bit, to: at_least, weight: 0}

inputs: [bit]
outputs: [at_least]

examples:
  - {input: [0, 0, 0, 0], target: [0, 0, 0, 0]}
  - {input: [0, 0, 0, 1], target: [1, 0, 0, 0]}
  - {input: [0, 0, 1, 0], target: [1, 0, 0, 0]}
  - {input: [0, 0, 1, 1], target: [1, 1, 0, 0]}
  - {input: [0, 1, 0, 0], target: [1, 0, 0, 0]}
  - {input: [0, 1, 0, 1], target: [1, 1, 0, 0]}
  - {input: [0, 1, 1, 0], target: [1, 1, 0, 0]}
  - {input: [0, 1, 1, 1], target: [1, 1, 1, 0]}
  - {input: [1, 0, 0, 0], target: [1, 0, 0, 0]}
  - {input: [1, 0, 0, 1], target: [1, 1, 0, 0]}
  - {input: [1, 0, 1, 0], target: [1, 1, 0, 0]}
  - {input: [1, 0, 1, 1], target: [1, 1, 1, 0]}
  - {input: [1, 1, 0, 0], target: [1, 1, 0, 0]}
  - {input: [1, 1, 0, 1], target: [1, 1, 1, 0]}
  - {input: [1, 1, 1, 0], target: [1, 1, 1, 0]}
  - {input: [1, 1, 1, 1], target: [1, 1, 1, 1]}

train: {rule: perceptron, learn: [weight, offset], rate: 1, tolerance: 0.5, max_passes: 100}
