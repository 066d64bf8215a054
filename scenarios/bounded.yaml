# A sine node's output falls again once its net input passes pi/2. Here are two ways to stop that.
# Read each column downwards: only `plain` turns back. Nothing is learned.
description: Two ways to make a sine node monotonic, beside one that is not.

nodes:
  source:  {size: 2, connection_bias: [2, 3]}
  plain:   {}
  divided: {}
  bounded: {bounded: true}  # squeezes any net input into ±pi/2, whatever the weights and memory

links:
  - {from: source, to: [plain, bounded]}
  # The paper's way: divide by the sum of the senders' connection biases, which is the most that they send.
  - {from: source, to: divided, weight: 1/5}

inputs: [source]
outputs: [plain, divided, bounded]

examples:
  - {input: [-1.5, -1.5]}
  - {input: [-1, -1]}
  - {input: [-0.5, -0.5]}
  - {input: [-0.25, -0.25]}
  - {input: [0, 0]}
  - {input: [0.25, 0.25]}
  - {input: [0.5, 0.5]}
  - {input: [1, 1]}
  - {input: [1.5, 1.5]}
