description: Irregularly timed words reach 64 decaying sine nodes, with an update after each example.
engine: compiled
nodes:
  word: {size: 5000, flavor: linear}
  memory: {size: 64, half_life: {geometric: [0.5, 8]}}
  out: {size: 2, flavor: linear}
links:
  - {from: word, to: memory, weight: {uniform: [-0.5, 0.5]}}
  - {from: memory, to: out}
inputs: [word]
outputs: [out]
examples:  # the benchmark replaces these with 10,000 of ten words each
  - {events: [{at: 0, input: word.17}, {at: 1.3, input: word.4021}], target: [1, 0]}
train: {learn: [weight], rate: 0.003, max_passes: 50}
