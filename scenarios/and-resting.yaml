# AND without a threshold. The network is that of xor, but its resting biases learn too, and so
# it can slide the four patterns along the sine until one of them stands apart.
description: Sine nodes learn AND by learning their resting biases too.

nodes:
  a:   {resting_bias: pi/4}
  b:   {resting_bias: pi/4}
  out: {resting_bias: pi/4}

links:
  - {from: [a, b], to: out}

inputs: [a, b]
outputs: [out]

examples:
  - {input: [1, 0], target: [0]}
  - {input: [1, 1], target: [1]}
  - {input: [0, 1], target: [0]}
  - {input: [0, 0], target: [0]}

# With fixed resting biases it fails:  flavornet run and-resting --set train.learn=connection_bias
train: {rule: paper, learn: [connection_bias, resting_bias], rate: 0.3, momentum: 0.2, tolerance: 0.1}
