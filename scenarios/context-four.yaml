# The paper's larger context network. Every sequence ends in ones, and the answer is its first vector.
#
# Each step halves what is left of that vector, so longer sequences are harder. The paper got no further
# than three; `flavornet replicate context-four` measures each length, and `long-context` reaches 102.
description: Four nodes recall the first of three vectors.
seed: 65  # one start in four converges, mostly after wandering; this is the first that does so whatever the rounding

nodes:
  in:  {size: 2, resting_bias: pi/4, half_life: 1}
  out: {size: 2, resting_bias: pi/4, half_life: 1}

links:
  - {from: in, to: out, weight: {uniform: [-pi, pi]}}

inputs: [in]
outputs: [out]

examples:
  - {events: [{at: 0, input: [1, 0]}, {at: 1, input: [1, 1]}, {at: 2, input: [1, 1]}], target: [1, 0]}
  - {events: [{at: 0, input: [0, 1]}, {at: 1, input: [1, 1]}, {at: 2, input: [1, 1]}], target: [0, 1]}

train: {rule: paper, learn: [connection_bias, weight], rate: 0.3, momentum: 0.2, tolerance: 0.1}
