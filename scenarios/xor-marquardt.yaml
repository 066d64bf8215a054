# The xor network from a random start, trained by Levenberg–Marquardt in place of the paper's rule.
#
# Each step uses the curvature of the error over all patterns, so near the solution the number of right
# digits doubles with every pass. The paper's best start needs 55 passes for the same tolerance.
description: Exclusive or to 1e-15 in about ten passes.

nodes:
  a:   {resting_bias: pi/4, connection_bias: {uniform: [-pi, pi]}}
  b:   {resting_bias: pi/4, connection_bias: {uniform: [-pi, pi]}}
  out: {resting_bias: pi/4, connection_bias: {uniform: [-pi, pi]}}

links:
  - {from: [a, b], to: out}

inputs: [a, b]
outputs: [out]

examples:
  - {input: [1, 0], target: [1]}
  - {input: [1, 1], target: [0]}
  - {input: [0, 1], target: [1]}
  - {input: [0, 0], target: [0]}

# Under this rule the rate is the starting damping.
train: {rule: levenberg-marquardt, learn: [connection_bias], tolerance: 1e-15, max_passes: 100}
