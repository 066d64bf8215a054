# Exclusive or from two layers of step nodes, set by hand: either input is on, and not both.
description: Two layers of perceptrons compute exclusive or.

nodes:
  bit:    {size: 2, flavor: linear}
  either: {flavor: step, offset: -0.5}
  both:   {flavor: step, offset: -1.5}
  out:    {flavor: step, offset: -0.5}

links:
  - {from: bit, to: [either, both]}
  - {from: either, to: out}
  - {from: both, to: out, weight: -1}

inputs: [bit]
outputs: [out]

examples:
  - {input: [0, 0], target: [0]}
  - {input: [0, 1], target: [1]}
  - {input: [1, 0], target: [1]}
  - {input: [1, 1], target: [0]}
