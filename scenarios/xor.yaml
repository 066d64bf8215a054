# Exclusive or: answer 1 when exactly one input is on.
#
# A perceptron cannot learn this, and a logistic network needs a hidden node. A sine rises and then
# falls again, so here one output node is enough. It takes 60 passes to get every error below 1e-15.
description: Three sine nodes learn exclusive or.

# A node puts out  connection_bias * sin(net input) + resting_bias.
nodes:
  a:   {resting_bias: pi/4}
  b:   {resting_bias: pi/4}
  out: {resting_bias: pi/4}

# No weight is given and none is learned, so each is 1.
links:
  - {from: [a, b], to: out}

inputs: [a, b]
outputs: [out]

# The order matters: the network learns after each example.
examples:
  - {input: [1, 0], target: [1]}
  - {input: [1, 1], target: [0]}
  - {input: [0, 1], target: [1]}
  - {input: [0, 0], target: [0]}

# Only three numbers change, one in each node.
# Try another start:  flavornet run xor --set nodes.a.connection_bias=pi
train: {rule: paper, learn: [connection_bias], rate: 1, momentum: 0.2, tolerance: 1e-15, max_passes: 1000}
