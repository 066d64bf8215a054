# The parity network from a random start, trained by Levenberg–Marquardt. The paper's rule needs 928
# passes for this tolerance, because the solution lies where the sine is flat.
description: Parity to 0.001 in about ten passes.

nodes:
  bit:  {size: 4, resting_bias: pi/8, connection_bias: {uniform: [-pi, pi]}}
  even: {resting_bias: 0.5, connection_bias: 0.5}

links:
  - {from: bit, to: even}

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

train: {rule: levenberg-marquardt, learn: [connection_bias], tolerance: 0.001, max_passes: 100}
