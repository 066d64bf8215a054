# Exclusive or with one hidden step node, set by hand. The inputs reach the output directly, as for OR,
# and the hidden node overrules them when both are on.
description: One hidden perceptron and direct links compute exclusive or.

nodes:
  bit:  {size: 2, flavor: linear}
  both: {flavor: step, offset: -1.5}
  out:  {flavor: step, offset: -0.5}

links:
  - {from: bit, to: [both, out]}
  - {from: both, to: out, weight: -2}

inputs: [bit]
outputs: [out]

examples:
  - {input: [0, 0], target: [0]}
  - {input: [0, 1], target: [1]}
  - {input: [1, 0], target: [1]}
  - {input: [1, 1], target: [0]}
