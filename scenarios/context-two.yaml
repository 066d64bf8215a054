# The paper's smallest context network. Both sequences end in 1, and the answer is what came before.
#
# A half-life equal to the gap is the paper's averaging rule: half of each firing is left at the next.
description: Two nodes tell "0 then 1" from "1 then 1".
seed: 4

nodes:
  in:  {resting_bias: pi/4, half_life: 1}
  out: {resting_bias: pi/4, half_life: 1}

links:
  - {from: in, to: out, weight: {uniform: [-pi, pi]}}

inputs: [in]
outputs: [out]

examples:
  - {name: 0 then 1, events: [{at: 0, input: [0]}, {at: 1, input: [1]}], target: [0]}
  - {name: 1 then 1, events: [{at: 0, input: [1]}, {at: 1, input: [1]}], target: [1]}

train: {rule: paper, learn: [connection_bias, weight], rate: 0.3, momentum: 0.2, tolerance: 0.1}
