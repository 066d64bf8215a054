# AND does not rise and fall as a sine does, and with xor's resting biases three sine nodes cannot learn it.
# The paper's remedy is a threshold: below it, a node puts out only its resting bias.
description: Sine nodes learn AND with the help of a threshold.

nodes:
  a: {}
  b: {}
  # One input brings sin(1) = 0.84, and two bring 1.68. Without the threshold it fails:
  #   flavornet run and-threshold --set nodes.out.threshold=null
  out: {threshold: 1.2, connection_bias: 0.2}

links:
  - {from: [a, b], to: out}

inputs: [a, b]
outputs: [out]

examples:
  - {input: [1, 0], target: [0]}
  - {input: [1, 1], target: [1]}
  - {input: [0, 1], target: [0]}
  - {input: [0, 0], target: [0]}

train: {rule: paper, learn: [connection_bias], rate: 1, momentum: 0.2, tolerance: 0.1}
