# The paper's rival: Rumelhart, Hinton and Williams's logistic network for exclusive or, at their rate and
# momentum. The paper quotes 558 passes, from a single run. To see how much the start matters:
#   flavornet sweep xor-logistic --seeds 1000
description: A logistic network learns exclusive or with one hidden node.
engine: compiled

nodes:
  bit:    {size: 2, flavor: linear, learn: []}
  hidden: {size: 1, flavor: logistic}
  out:    {size: 1, flavor: logistic}

links:
  - {from: bit, to: hidden, weight: {uniform: [-0.5, 0.5]}}
  - {from: [bit, hidden], to: out, weight: {uniform: [-0.5, 0.5]}}

inputs: [bit]
outputs: [out]

examples:
  - {input: [1, 0], target: [1]}
  - {input: [1, 1], target: [0]}
  - {input: [0, 1], target: [1]}
  - {input: [0, 0], target: [0]}

train: {rule: sgd, learn: [weight, offset], rate: 0.5, momentum: 0.9, tolerance: 0.1, max_passes: 10000}
