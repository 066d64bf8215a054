# Among 100 random symbols there is an X or a Y somewhere in places 10 to 20, and another in 50 to 60.
# At the end the network must say which two they were, and in which order.
#
# A slow memory node counts the Xs and Ys, and a faster one, in which the second mark outweighs the first,
# tells their order. For the control, take the long half-lives away:
#   flavornet run temporal-order --set nodes.memory.half_life=1
description: Recalls the order of two marks among 100 symbols.
engine: compiled

nodes:
  symbol: {names: [a, b, c, d, X, Y], flavor: linear, learn: []}
  memory: {size: 16, flavor: linear, half_life: {geometric: [2, 400]}, learn: [half_life]}
  hidden: {size: 16}
  order:  {names: from-data}

links:
  - {from: symbol, to: memory, weight: {uniform: [-0.05, 0.05]}}
  - {from: memory, to: hidden}
  - {from: hidden, to: order}

inputs: [symbol]
outputs: [order]

# Made by flavornet.experiments.tasks.temporal_order.
examples: {file: data/temporal-order.tsv, text: text, target: order}

train: {rule: adam, loss: softmax, learn: [weight, offset], rate: 0.003, shuffle: true, max_passes: 2}

test: {split: 0.33}
