# "Water" or "eat", then 100 distracting words, then "well". The paper's context lasted for three.
#
# The memory nodes forget at speeds spread from one word to hundreds, and learn both what to listen to
# and how long to keep it. For the control, take the long half-lives away:
#   flavornet run long-context --set nodes.memory.half_life=1
description: The cue comes 100 distracting words before "well".
engine: compiled

nodes:
  word:   {names: from-data, learn: []}
  memory: {size: 16, flavor: linear, half_life: {geometric: [2, 400]}, learn: [half_life]}
  hidden: {size: 16}
  sense:  {names: from-data}

links:
  - {from: word, to: memory, weight: {uniform: [-0.05, 0.05]}}
  - {from: memory, to: hidden}
  - {from: hidden, to: sense}

inputs: [word]
outputs: [sense]

# Made by flavornet.experiments.tasks.long_context.
examples: {file: data/long-context.tsv, text: text, target: sense}

train: {rule: adam, loss: softmax, learn: [weight, offset], rate: 0.003, shuffle: true, max_passes: 2}

test: {split: 0.4}
