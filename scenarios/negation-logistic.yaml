# The paper's rival: Rumelhart, Hinton and Williams's logistic network for negation, at their momentum.
# The paper quotes over 4,000 passes, from a single run. At their rate of 0.5, with the patterns in
# counting order, it does not settle at all; at 0.1 it needs about 500:
#   flavornet sweep negation-logistic --seeds 100 --vary train.rate=0.1,0.5
description: A logistic network learns negation with three hidden nodes.
engine: compiled

nodes:
  bit:    {size: 4, flavor: linear, learn: []}
  hidden: {size: 3, flavor: logistic}
  out:    {size: 3, flavor: logistic}

links:
  - {from: bit, to: hidden, weight: {uniform: [-0.5, 0.5]}}
  - {from: [bit, hidden], to: out, weight: {uniform: [-0.5, 0.5]}}

inputs: [bit]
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

train: {rule: sgd, learn: [weight, offset], rate: 0.1, momentum: 0.9, tolerance: 0.1, max_passes: 10000}
